/* Python code that SQLite calls: functions, aggregates, collations, and the connection's hooks.
 *
 * An exception can't pass through SQLite. It becomes an error of the query, and is reported as unraisable if the
 * program asked for that. */
#include "modules/sqlite/sqlite.h"

#include "object/codec.h"

#include <stdio.h>

/* What SQLite keeps for a function or a collation. */
typedef struct Callback {
    Object object;
    REF(Connection) connection;
    Field callable;
} Callback;

static const TypeSpec callback_spec = {
    .name = "sqlite3.Callback",
    .size = sizeof(Callback),
    .flags = TYPE_INTERNAL,
    .traced = TRACED(Callback, connection, callable),
};

/* One call from SQLite. Each kind uses the few fields that it needs. */
typedef struct Invocation {
    Connection *connection;
    Value callable; /* EMPTY for the hooks, which are read once the VM's lock is held */
    void (*run)(Vm *vm, struct Invocation *invocation);

    sqlite3_context *context;
    sqlite3_value **values;
    int count;
    const char *method;  /* of an aggregate */
    const char *failure; /* what to say of it if the call raises */

    const char *texts[4];
    int sizes[2];
    sqlite3_stmt *statement;
    int number; /* an argument going in, and the result coming out */
} Invocation;

static void run_invocation(Vm *vm, void *data)
{
    ((Invocation *)data)->run(vm, data);
}

static void fail_query(Vm *vm, const Invocation *invocation, Value error)
{
    const Sqlite *api = invocation->connection->api;
    char message[80] = "user-defined function raised exception";

    if (invocation->method)
        snprintf(message, sizeof message, "user-defined aggregate's '%s' method %s", invocation->method,
                 invocation->failure);
    if (exception_is(vm, error, EXC_MemoryError))
        api->result_error_nomem(invocation->context);
    else if (exception_is(vm, error, EXC_OverflowError))
        api->result_error_toobig(invocation->context);
    else
        api->result_error(invocation->context, message, -1);
}

static void run_reporting(Vm *vm, void *data)
{
    const Invocation *invocation = data;
    Value error = protect(vm, run_invocation, data);

    if (!error)
        return;
    if (invocation->context)
        fail_query(vm, invocation, error);
    if (sqlite_state(vm)->reports_callback_errors)
        report_unraisable(vm, error, NULL, invocation->callable);
    rethrow(vm, error);
}

/* False if it raised. */
static bool invoke(Invocation *invocation)
{
    return connection_call_back(invocation->connection, run_reporting, invocation);
}

static void invoke_in_context(sqlite3_context *context, Invocation invocation)
{
    const Callback *callback = sqlite_user_data(context);

    invocation.connection = callback->connection;
    invocation.callable = callback->callable;
    invocation.context = context;
    invoke(&invocation);
}

/* ---- Functions and aggregates ---- */

static Value call_with_values(Vm *vm, Value callable, const Invocation *invocation)
{
    Tuple *arguments = tuple_new(vm, (size_t)invocation->count);

    for (size_t i = 0; i < arguments->len; i++)
        tuple_set(vm, arguments, i, value_from_sqlite(vm, invocation->connection->api, invocation->values[i]));
    return call(vm, callable, &(Args){arguments->items, arguments->len});
}

static void run_function(Vm *vm, Invocation *invocation)
{
    result_set(vm, invocation->connection->api, invocation->context,
               call_with_values(vm, invocation->callable, invocation));
}

static void on_function(sqlite3_context *context, int count, sqlite3_value **values)
{
    invoke_in_context(context, (Invocation){.run = run_function, .values = values, .count = count});
}

/* An aggregate's instance is kept with the connection, under the address that SQLite gives this run of it. EMPTY if
 * there is none yet, unless `size` asks for one. */
static Value aggregate_key(Vm *vm, const Invocation *invocation, int size)
{
    void *address = invocation->connection->api->aggregate_context(invocation->context, size);

    if (!address && size)
        raise_no_memory(vm);
    return address ? int_from_uint64(vm, (uintptr_t)address) : EMPTY;
}

static Value call_aggregate(Vm *vm, Invocation *invocation, Value instance)
{
    invocation->failure = "not defined";
    Value method = get_attr(vm, instance, static_name(vm, invocation->method));

    invocation->failure = "raised error";
    return call_with_values(vm, method, invocation);
}

static Value call_live_aggregate(Vm *vm, Invocation *invocation)
{
    const char *method = invocation->method;

    invocation->method = "__init__";
    invocation->failure = "raised error";

    Value key = aggregate_key(vm, invocation, 1), instance = dict_get(vm, invocation->connection->callbacks, key);
    if (!instance) {
        instance = call(vm, invocation->callable, NO_ARGS);
        dict_set(vm, invocation->connection->callbacks, key, instance);
    }
    invocation->method = method;
    return call_aggregate(vm, invocation, instance);
}

static void run_accumulation(Vm *vm, Invocation *invocation)
{
    call_live_aggregate(vm, invocation);
}

static void run_value(Vm *vm, Invocation *invocation)
{
    result_set(vm, invocation->connection->api, invocation->context, call_live_aggregate(vm, invocation));
}

static void run_final(Vm *vm, Invocation *invocation)
{
    Value key = aggregate_key(vm, invocation, 0);
    Value instance = key ? dict_pop(vm, invocation->connection->callbacks, key) : EMPTY;

    if (instance)
        result_set(vm, invocation->connection->api, invocation->context, call_aggregate(vm, invocation, instance));
}

static void on_step(sqlite3_context *context, int count, sqlite3_value **values)
{
    invoke_in_context(context, (Invocation){.run = run_accumulation, .method = "step", .values = values, count});
}

static void on_inverse(sqlite3_context *context, int count, sqlite3_value **values)
{
    invoke_in_context(context, (Invocation){.run = run_accumulation, .method = "inverse", .values = values, count});
}

static void on_value(sqlite3_context *context)
{
    invoke_in_context(context, (Invocation){.run = run_value, .method = "value"});
}

static void on_final(sqlite3_context *context)
{
    invoke_in_context(context, (Invocation){.run = run_final, .method = "finalize", .failure = "raised error"});
}

/* ---- Collations ---- */

static void run_collation(Vm *vm, Invocation *invocation)
{
    Value left = to_value(str_decode_utf8(vm, invocation->texts[0], (size_t)invocation->sizes[0], NULL, NULL));
    Value right = to_value(str_decode_utf8(vm, invocation->texts[1], (size_t)invocation->sizes[1], NULL, NULL));

    invocation->number = int_sign(to_index(vm, CALL(vm, invocation->callable, left, right)));
}

static int on_collation(void *data, int left_size, const void *left, int right_size, const void *right)
{
    const Callback *callback = data;
    Invocation invocation = {callback->connection, callback->callable, run_collation, .texts = {left, right},
                             .sizes = {left_size, right_size}};

    invoke(&invocation);
    return invocation.number;
}

/* ---- Registering them ---- */

typedef enum CallbackKind { SCALAR, AGGREGATE, WINDOW, COLLATION } CallbackKind;

/* A null callback removes the definition. */
static int define(const Connection *connection, CallbackKind kind, const char *name, int count, int flags,
                  Callback *callback)
{
    const Sqlite *api = connection->api;
    sqlite3 *database = connection->database;

    if (kind == COLLATION)
        return api->create_collation_v2(database, name, flags, callback, callback ? on_collation : NULL, NULL);
    if (kind == SCALAR || !callback)
        return api->create_function_v2(database, name, count, flags, callback, callback ? on_function : NULL, NULL,
                                       NULL, NULL);
    return api->create_window_function(database, name, count, flags, callback, on_step, on_final,
                                       kind == WINDOW ? on_value : NULL, kind == WINDOW ? on_inverse : NULL, NULL);
}

static Value register_callback(Vm *vm, Value self, CallbackKind kind, Str *name, int count, int flags, Value callable)
{
    Connection *connection = connection_check(vm, self);
    Value key = TUPLE(vm, to_value(str_exact(vm, name)), kind == COLLATION ? NONE : small_int(count));
    Callback *callback = callable == NONE && kind >= WINDOW ? NULL : NEW(vm, callback_spec);
    Visit visit;

    if (callback) {
        gc_set(vm, callback, connection, connection);
        gc_set(vm, callback, callable, callable);
    }
    connection_enter(vm, connection, &visit);
    dict_set_default(vm, connection->callbacks, key, NONE);

    int status = define(connection, kind, sql_text(vm, name), count, SQLITE_UTF8 | flags, callback);
    if (status != SQLITE_OK && kind < WINDOW)
        RAISE_SQLITE(vm, OperationalError, kind == SCALAR ? "Error creating function" : "Error creating aggregate");
    if (status != SQLITE_OK && kind == WINDOW)
        RAISE_SQLITE(vm, ProgrammingError, "%s", connection->api->errstr(status));
    check_status(vm, connection, status);
    dict_set(vm, connection->callbacks, key, to_value_or_none(callback));
    connection_leave(vm, &visit);
    return NONE;
}

static Value create_function(Vm *vm, Value self, const Arg *arg)
{
    return register_callback(vm, self, SCALAR, arg[0].str, (int)arg[1].index, arg[3].flag ? SQLITE_DETERMINISTIC : 0,
                             arg[2].value);
}

static Value create_aggregate(Vm *vm, Value self, const Arg *arg)
{
    return register_callback(vm, self, AGGREGATE, arg[0].str, (int)arg[1].index, 0, arg[2].value);
}

Value connection_create_window_function(Vm *vm, Value self, const Arg *arg)
{
    return register_callback(vm, self, WINDOW, arg[0].str, (int)arg[1].index, 0, arg[2].value);
}

Value connection_create_collation(Vm *vm, Value self, const Arg *arg)
{
    if (arg[1].value != NONE && !is_callable(vm, arg[1].value))
        raise_error(vm, EXC_TypeError, "parameter must be callable");
    return register_callback(vm, self, COLLATION, arg[0].str, 0, 0, arg[1].value);
}

/* ---- Hooks ---- */

static void run_authorizer(Vm *vm, Invocation *invocation)
{
    Value arguments[5] = {small_int(invocation->number)};

    invocation->callable = invocation->connection->authorizer;
    for (size_t i = 0; i < 4; i++)
        arguments[i + 1] = text_from_sqlite(vm, invocation->texts[i]);

    Value answer = call(vm, invocation->callable, &(Args){arguments, 5});
    invocation->number = is_int(answer) ? to_c_int(vm, answer) : SQLITE_DENY;
}

static int on_authorize(void *connection, int action, const char *first, const char *second, const char *database,
                        const char *trigger)
{
    Invocation invocation = {connection, EMPTY, run_authorizer, .texts = {first, second, database, trigger},
                             .number = action};

    if (is_sandboxed(invocation.connection->vm) && sandbox_objects_to(connection, action, first, second))
        return SQLITE_DENY;
    if (!invocation.connection->has_authorizer)
        return SQLITE_OK;
    return invoke(&invocation) ? invocation.number : SQLITE_DENY;
}

void connection_install_authorizer(Connection *connection)
{
    bool is_needed = connection->has_authorizer || is_sandboxed(connection->vm);

    connection->api->set_authorizer(connection->database, is_needed ? on_authorize : NULL, connection);
}

static Value set_authorizer(Vm *vm, Value self, const Arg *arg)
{
    Connection *connection = connection_check(vm, self);
    Visit visit;

    connection_enter(vm, connection, &visit);
    gc_set(vm, connection, authorizer, arg[0].value);
    connection->has_authorizer = arg[0].value != NONE;
    connection_install_authorizer(connection);
    connection_leave(vm, &visit);
    return NONE;
}

static void run_progress_handler(Vm *vm, Invocation *invocation)
{
    invocation->callable = invocation->connection->progress_handler;
    invocation->number = value_truth(vm, call(vm, invocation->callable, NO_ARGS));
}

bool progress_handler_objects(Connection *connection)
{
    Invocation invocation = {connection, EMPTY, run_progress_handler};

    return !invoke(&invocation) || invocation.number;
}

static Value set_progress_handler(Vm *vm, Value self, const Arg *arg)
{
    Connection *connection = connection_check(vm, self);
    bool is_set = arg[0].value != NONE && arg[1].index > 0;
    Visit visit;

    connection_enter(vm, connection, &visit);
    gc_set(vm, connection, progress_handler, is_set ? arg[0].value : EMPTY);
    connection_set_progress_interval(connection, is_set ? (int)arg[1].index : 0);
    connection_leave(vm, &visit);
    return NONE;
}

static void report_long_statement(Vm *vm, void *data)
{
    RAISE_SQLITE(vm, DataError, "Expanded SQL string exceeds the maximum string length");
}

static void run_tracer(Vm *vm, Invocation *invocation)
{
    const Sqlite *api = invocation->connection->api;
    char *expanded;
    SqliteMemory memory;

    ON_ACCOUNT(vm, expanded = api->expanded_sql(invocation->statement));
    invocation->callable = invocation->connection->tracer;
    sqlite_memory_own(vm, &memory, expanded);
    if (!expanded && sqlite_state(vm)->reports_callback_errors)
        report_unraisable(vm, protect(vm, report_long_statement, NULL), NULL, invocation->callable);

    Value sql = text_from_sqlite(vm, expanded ?: invocation->texts[0]);
    cleanup_run(vm, &memory.cleanup);
    CALL(vm, invocation->callable, sql);
}

static int on_trace(unsigned event, void *connection, void *statement, void *sql)
{
    invoke(&(Invocation){connection, EMPTY, run_tracer, .texts = {sql}, .statement = statement});
    return 0;
}

static Value set_trace_callback(Vm *vm, Value self, const Arg *arg)
{
    Connection *connection = connection_check(vm, self);
    Visit visit;

    connection_enter(vm, connection, &visit);
    gc_set(vm, connection, tracer, arg[0].value);
    connection->api->trace_v2(connection->database, arg[0].value == NONE ? 0 : SQLITE_TRACE_STMT, on_trace, connection);
    connection_leave(vm, &visit);
    return NONE;
}

/* ---- Methods whose first parameters may still be passed by keyword, with a warning ---- */

static Value call_deprecating_keywords(Vm *vm, Value self, const Args *args, size_t count, const char *names,
                                       const Method *method)
{
    const char *plural = count > 1 ? "s" : "";

    if (args->count < count && args->keywords)
        warn(vm, EXC_DeprecationWarning, 1,
             "Passing keyword argument%s %s to _sqlite3.Connection.%.*s() is deprecated. Parameter%s %s will become "
             "positional-only in Python 3.15.",
             plural, names, (int)strcspn(method->signature, "("), method->signature, plural, names);
    return method_call(vm, method, type_of(vm, self), self, args);
}

#define DEPRECATES_KEYWORDS(name, parameters, count, names)                             \
    Value connection_##name(Vm *vm, Value self, const Arg *arg)                         \
    {                                                                                   \
        static const Method method = {#name parameters, name};                          \
        return call_deprecating_keywords(vm, self, arg[0].rest, count, names, &method); \
    }

DEPRECATES_KEYWORDS(create_function, "(name: str, narg: int, func, *, deterministic: bool = False)", 3,
                    "'name', 'narg' and 'func'")
DEPRECATES_KEYWORDS(create_aggregate, "(name: str, n_arg: int, aggregate_class)", 3,
                    "'name', 'n_arg' and 'aggregate_class'")
DEPRECATES_KEYWORDS(set_authorizer, "(authorizer_callback)", 1, "'authorizer_callback'")
DEPRECATES_KEYWORDS(set_progress_handler, "(progress_handler, n: int)", 1, "'progress_handler'")
DEPRECATES_KEYWORDS(set_trace_callback, "(trace_callback)", 1, "'trace_callback'")
