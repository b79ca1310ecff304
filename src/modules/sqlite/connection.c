/* Connection: opening and closing, transactions and settings. */
#include "modules/sqlite/sqlite.h"

#include "heap/inspect.h"
#include "modules/io/io.h"
#include "modules/system.h"
#include "runtime/sys.h"

#include <errno.h>
#include <stdio.h>
#include <strings.h>

/* ---- Transactions ---- */

static void end_transaction(Vm *vm, Connection *connection, const char *verb)
{
    if (connection->autocommit == AUTOCOMMIT_ON)
        return;
    if (connection->autocommit == AUTOCOMMIT_OFF || connection_in_transaction(vm, connection))
        connection_execute(vm, connection, verb);
    if (connection->autocommit == AUTOCOMMIT_OFF)
        connection_execute(vm, connection, "BEGIN");
}

static void commit(Vm *vm, void *connection)
{
    end_transaction(vm, connection, "COMMIT");
}

static void roll_back(Vm *vm, void *connection)
{
    end_transaction(vm, connection, "ROLLBACK");
}

static Value connection_commit(Vm *vm, Value self, const Arg *arg)
{
    commit(vm, connection_settle(vm, self, self));
    return NONE;
}

static Value connection_rollback(Vm *vm, Value self, const Arg *arg)
{
    roll_back(vm, connection_settle(vm, self, self));
    return NONE;
}

static Value connection_enter_block(Vm *vm, Value self, const Arg *arg)
{
    return to_value(connection_check(vm, self));
}

/* A commit that fails must not leave the database locked. */
static Value connection_exit_block(Vm *vm, Value self, const Arg *arg)
{
    Connection *connection = connection_settle(vm, self, self);
    bool has_failed = arg[0].value != NONE || arg[1].value != NONE || arg[2].value != NONE;
    Value error = has_failed ? EMPTY : protect(vm, commit, connection);

    if (has_failed || error)
        roll_back(vm, connection);
    if (error)
        rethrow(vm, error);
    return FALSE;
}

static const char *isolation_level_of(Vm *vm, Value level)
{
    static const char *const levels[] = {"", "DEFERRED", "IMMEDIATE", "EXCLUSIVE"};

    if (level == NONE)
        return NULL;
    if (!is_str(level))
        raise_error(vm, EXC_TypeError, "isolation_level must be str or None");

    const char *text = sql_text(vm, as_str(level));
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        if (strcasecmp(text, levels[i]) == 0)
            return levels[i];
    }
    raise_error(vm, EXC_ValueError, "isolation_level string must be '', 'DEFERRED', 'IMMEDIATE', or 'EXCLUSIVE'");
}

static Autocommit autocommit_of(Vm *vm, Value mode)
{
    if (is_bool(mode))
        return mode == TRUE ? AUTOCOMMIT_ON : AUTOCOMMIT_OFF;
    if (mode != small_int(AUTOCOMMIT_LEGACY))
        raise_error(vm, EXC_ValueError, "autocommit must be True, False, or sqlite3.LEGACY_TRANSACTION_CONTROL");
    return AUTOCOMMIT_LEGACY;
}

/* For what another thread may do too. */
static Connection *open_connection(Vm *vm, Value self)
{
    Connection *connection = (Connection *)self;

    return connection->database ? connection : connection_check(vm, self);
}

static Value get_isolation_level(Vm *vm, Value self)
{
    return text_from_sqlite(vm, open_connection(vm, self)->isolation_level);
}

static void set_isolation_level(Vm *vm, Value self, Value level)
{
    if (!level)
        raise_error(vm, EXC_AttributeError, "cannot delete attribute");
    ((Connection *)self)->isolation_level = isolation_level_of(vm, level);
    if (level == NONE)
        commit(vm, connection_settle(vm, self, self));
}

static Value get_autocommit(Vm *vm, Value self)
{
    Autocommit mode = connection_check(vm, self)->autocommit;

    return mode == AUTOCOMMIT_LEGACY ? small_int(mode) : bool_value(mode == AUTOCOMMIT_ON);
}

static void set_autocommit(Vm *vm, Value self, Value value)
{
    if (!value)
        raise_error(vm, EXC_AttributeError, "cannot delete attribute");

    Autocommit mode = autocommit_of(vm, value);
    Connection *connection = connection_settle(vm, self, self);
    connection->autocommit = mode;
    if (mode != AUTOCOMMIT_LEGACY && connection_in_transaction(vm, connection) == (mode == AUTOCOMMIT_ON))
        connection_execute(vm, connection, mode == AUTOCOMMIT_ON ? "COMMIT" : "BEGIN");
}

static Value get_in_transaction(Vm *vm, Value self)
{
    return bool_value(connection_in_transaction(vm, open_connection(vm, self)));
}

static Value get_total_changes(Vm *vm, Value self)
{
    const Connection *connection = open_connection(vm, self);

    return small_int(connection->api->total_changes(connection->database));
}

/* ---- Closing ---- */

bool connection_has_live_handles(const Connection *connection)
{
    return set_len(connection->handles) > dict_len(connection->statements);
}

static int call_close(Request *request)
{
    return request->api->close_v2(request->pointer);
}

static void close_database(Vm *vm, Connection *connection)
{
    Visit visit;

    if (!connection->database)
        return;
    connection_enter(vm, connection, &visit);
    if (connection->depth > 1)
        RAISE_SQLITE(vm, ProgrammingError, "Cannot close the database from inside one of its callbacks.");
    dict_clear(vm, connection->statements);
    FOR_EACH(vm, handle, to_value(list_from_iterable(vm, to_value(connection->handles))))
    handle_close(vm, connection, (Handle *)handle);
    if (connection->autocommit == AUTOCOMMIT_OFF && connection_in_transaction(vm, connection))
        connection_execute(vm, connection, "ROLLBACK");

    Request request = {.pointer = connection->database};
    connection->database = NULL;
    sqlite_state(vm)->open_connections--;
    object_note_closed(vm, &connection->object);
    heap_note_outside_memory(vm, &connection->noted_size, 0);
    connection_call(vm, connection, call_close, &request);
    connection_leave(vm, &visit);
}

static Value connection_close(Vm *vm, Value self, const Arg *arg)
{
    connection_check_thread(vm, (Connection *)self);
    close_database(vm, (Connection *)self);
    return NONE;
}

static void connection_finalize(Vm *vm, Value self)
{
    Connection *connection = (Connection *)self;

    if (!connection->database || connection->holder)
        return;
    close_database(vm, connection);
    warn(vm, EXC_ResourceWarning, 1, "unclosed database in %R", self);
}

/* SQLite waits with this until the handles have been released too. */
static void connection_release(Vm *vm, Object *object)
{
    Connection *connection = (Connection *)object;

    if (connection->database && !connection->holder)
        connection->api->close_v2(connection->database);
    account_refund(vm);
    heap_note_outside_memory(vm, &connection->noted_size, 0);
}

/* ---- Opening ---- */

static int call_open(Request *request)
{
    return request->api->open_v2(request->text, request->data, request->flags, request->other_text);
}

static sqlite3 *open_database(Vm *vm, const char *path, bool is_uri)
{
    Connection *connection = &(Connection){.api = &sqlite_state(vm)->api};
    sqlite3 *database = NULL;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | (is_uri ? SQLITE_OPEN_URI : 0);
    Request request = {.text = path, .data = &database, .flags = flags};

    /* Whatever file SQLite might still want for a sandbox, this VFS keeps in memory. */
    request.other_text = is_sandboxed(vm) ? "memdb" : NULL;
    io_settle_path(vm, path, EMPTY);
    for (bool is_first = true;; is_first = false) {
        int status = connection_call(vm, connection, call_open, &request);
        if (status == SQLITE_OK)
            return database;

        /* There may be a handle even now, to carry the message. */
        char message[200];
        snprintf(message, sizeof message, "%s", connection->api->errmsg(database));
        int cause = connection->api->system_errno(database);
        connection->api->close_v2(database);
        errno = cause;
        if (!is_first || !descriptors_reclaim(vm))
            raise_status(vm, status, message);
    }
}

static void start_afresh(Vm *vm, Connection *connection)
{
    close_database(vm, connection);
    connection->api = NULL;
    connection->vm = vm;
    connection->has_authorizer = false;
    gc_set(vm, connection, handles, set_new(vm, EMPTY));
    gc_set(vm, connection, returned, list_new(vm, 0));
    gc_set(vm, connection, statements, dict_new(vm));
    gc_set(vm, connection, callbacks, dict_new(vm));
    gc_set(vm, connection, text_factory, to_value(CORE_TYPE(vm, STR)));
    gc_clear(vm, connection, row_factory);
    gc_clear(vm, connection, progress_handler);
}

static Value open_with_options(Vm *vm, Value self, const Arg *arg)
{
    Connection *connection = (Connection *)self;
    const char *level = isolation_level_of(vm, arg[3].value), *path = path_bytes(vm, path_from_value(vm, arg[0].value));
    Autocommit autocommit = autocommit_of(vm, arg[8].value);

    audit(vm, "sqlite3.connect", ARGS(arg[0].value));
    start_afresh(vm, connection);
    connection->database = open_database(vm, is_sandboxed(vm) ? sandbox_database_path(vm, path) : path, arg[7].flag);
    connection->api = &sqlite_state(vm)->api;
    sqlite_state(vm)->open_connections++;
    gc_register_finalizer(vm, connection, STAKE_RESOURCE);
    connection->timeout = sqlite_nanoseconds(arg[1].real);
    connection->detected_types = (int)arg[2].index;
    connection->isolation_level = level;
    connection->creator = arg[4].flag ? vm->thread->identifier : 0;
    connection->cache_size = (size_t)MAX(arg[6].index, 0);
    connection->autocommit = autocommit;
    if (is_sandboxed(vm))
        sandbox_confine_connection(vm, connection);
    connection_install_handlers(connection);
    if (arg[7].flag)
        connection_watch_image(vm, connection, "main");
    heap_note_outside_memory(vm, &connection->noted_size, EMPTY_CONNECTION_SIZE);
    audit(vm, "sqlite3.connect/handle", ARGS(self));
    if (autocommit == AUTOCOMMIT_OFF)
        connection_execute(vm, connection, "BEGIN");
    return NONE;
}

void warn_of_positional_options(Vm *vm, const Args *args, const char *function)
{
    if (args->count > 1)
        warn(vm, EXC_DeprecationWarning, 1,
             "Passing more than 1 positional argument to %s() is deprecated. Parameters 'timeout', 'detect_types', "
             "'isolation_level', 'check_same_thread', 'factory', 'cached_statements' and 'uri' will become "
             "keyword-only parameters in Python 3.15.",
             function);
}

static Value connection_init(Vm *vm, Value self, const Arg *arg)
{
    static const Method open = {
        "Connection(database, timeout: float = 5.0, detect_types: int = 0, isolation_level = '', "
        "check_same_thread: bool = True, factory = ?, cached_statements: int = 128, "
        "uri: bool = False, *, autocommit = -1)",
        open_with_options};

    warn_of_positional_options(vm, arg[0].rest, "_sqlite3.Connection");
    return method_call(vm, &open, NULL, self, arg[0].rest);
}

/* ---- Cursors ---- */

static Value new_cursor(Vm *vm, Value self, Value factory)
{
    const Connection *connection = connection_settle(vm, self, self);
    Value cursor = CALL(vm, factory ?: to_value(type_from_spec(vm, &cursor_spec)), self);

    if (!has_spec(vm, cursor, &cursor_spec))
        raise_error(vm, EXC_TypeError, "factory must return a cursor, not %T", cursor);
    if (connection->row_factory && connection->row_factory != NONE)
        cursor_set_row_factory(vm, cursor, connection->row_factory);
    return cursor;
}

static Value connection_cursor(Vm *vm, Value self, const Arg *arg)
{
    return new_cursor(vm, self, arg[0].value);
}

/* The cursor would settle too, but only here can stale words on the C stack be ignored. */
static Value cursor_for_shortcut(Vm *vm, Value self)
{
    gc_settle(vm, STAKE_ACTION, self);
    return new_cursor(vm, self, EMPTY);
}

static Value connection_execute_one(Vm *vm, Value self, const Arg *arg)
{
    return call_method(vm, cursor_for_shortcut(vm, self), NAME("execute"), ARGS(arg[0].value, arg[1].value));
}

static Value connection_execute_many(Vm *vm, Value self, const Arg *arg)
{
    return call_method(vm, cursor_for_shortcut(vm, self), NAME("executemany"), ARGS(arg[0].value, arg[1].value));
}

static Value connection_execute_script(Vm *vm, Value self, const Arg *arg)
{
    return call_method(vm, cursor_for_shortcut(vm, self), NAME("executescript"), ARGS(arg[0].value));
}

static Value prepare_statement(Vm *vm, Value self, const Arg *arg)
{
    Connection *connection = (Connection *)self;
    Visit visit;

    connection_enter(vm, connection, &visit);

    Handle *statement = statement_take(vm, connection, arg[0].str);
    statement_give_back(vm, connection, statement);
    connection_leave(vm, &visit);
    return to_value(statement);
}

static Value connection_call_slot(Vm *vm, Value self, const Args *args)
{
    static const Method prepare = {"Connection(sql: str, /)", prepare_statement};

    return method_call(vm, &prepare, NULL, to_value(connection_check(vm, self)), args);
}

static Value connection_iterate_dump(Vm *vm, Value self, const Arg *arg)
{
    Args args = {(const Value[]){self, arg[0].value}, 1, as_tuple(TUPLE(vm, to_value(NAME("filter"))))};

    open_connection(vm, self);
    return call(vm, import_attribute(vm, "sqlite3.dump", "_iterdump"), &args);
}

/* ---- Settings ---- */

static Value connection_interrupt(Vm *vm, Value self, const Arg *arg)
{
    const Connection *connection = open_connection(vm, self);

    connection->api->interrupt(connection->database);
    return NONE;
}

/* A negative limit changes nothing. Gives the one before. */
static Value exchange_limit(Vm *vm, Value self, int category, int limit)
{
    Connection *connection = connection_check(vm, self);
    Visit visit;

    if (category == SQLITE_LIMIT_WORKER_THREADS && limit > 0)
        require_grant(vm, GRANT_ALL, "SQLite's worker threads");
    connection_enter(vm, connection, &visit);
    limit = connection->api->limit(connection->database, category, limit);
    if (limit < 0)
        RAISE_SQLITE(vm, ProgrammingError, "'category' is out of bounds");
    connection_leave(vm, &visit);
    return small_int(limit);
}

static Value connection_set_limit(Vm *vm, Value self, const Arg *arg)
{
    return exchange_limit(vm, self, (int)arg[0].index, (int)arg[1].index);
}

static Value connection_get_limit(Vm *vm, Value self, const Arg *arg)
{
    return exchange_limit(vm, self, (int)arg[0].index, -1);
}

/* A negative setting changes nothing. Only the options in this range are switches; others take other arguments. */
static bool configure(Vm *vm, Value self, ptrdiff_t option, int setting)
{
    Connection *connection = connection_check(vm, self);
    int current = 0;
    Visit visit;

    if (option < SQLITE_DBCONFIG_ENABLE_FKEY || option > SQLITE_DBCONFIG_TRUSTED_SCHEMA)
        raise_error(vm, EXC_ValueError, "unknown config 'op': %td", option);
    connection_enter(vm, connection, &visit);
    check_status(vm, connection, connection->api->db_config(connection->database, (int)option, setting, &current));
    connection_leave(vm, &visit);
    return current;
}

static Value connection_set_config(Vm *vm, Value self, const Arg *arg)
{
    if (configure(vm, self, arg[0].index, arg[1].flag) != arg[1].flag)
        RAISE_SQLITE(vm, OperationalError, "Unable to set config");
    return NONE;
}

static Value connection_get_config(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(configure(vm, self, arg[0].index, -1));
}

/* ---- The type ---- */

static const Method connection_methods[] = {
    {"cursor(factory = ?)", connection_cursor, "Return a new cursor."},
    {"execute(sql: str, parameters = (), /)", connection_execute_one, "Run one statement on a new cursor."},
    {"executemany(sql: str, parameters, /)", connection_execute_many,
     "Run one statement with each set of parameters, on a new cursor."},
    {"executescript(sql_script, /)", connection_execute_script, "Run any number of statements on a new cursor."},
    {"commit()", connection_commit, "Make the open transaction's changes last."},
    {"rollback()", connection_rollback, "Undo the open transaction's changes."},
    {"close()", connection_close, "Close the database. An open transaction is rolled back."},
    {"__enter__()", connection_enter_block, "Return the connection."},
    {"__exit__(type, value, traceback, /)", connection_exit_block, "Commit, or roll back after an exception."},
    {"create_function(*args, **)", connection_create_function,
     "create_function(name, narg, func, *, deterministic=False) is the way to define an SQL function."},
    {"create_aggregate(*args, **)", connection_create_aggregate,
     "create_aggregate(name, n_arg, aggregate_class) is the way to define an aggregate by a class with step and "
     "finalize."},
    {"create_window_function(name: str, num_params: int, aggregate_class, /)", connection_create_window_function,
     "Define a window function by a class with step, inverse, value and finalize; None removes it."},
    {"create_collation(name: str, callback, /)", connection_create_collation,
     "Define an order of text by a function that compares two strs; None removes it."},
    {"set_authorizer(*args, **)", connection_set_authorizer,
     "set_authorizer(authorizer_callback) is the way to have a function allow or deny each thing that a statement "
     "would do."},
    {"set_progress_handler(*args, **)", connection_set_progress_handler,
     "set_progress_handler(progress_handler, n) is the way to call a function every n instructions; a true result ends "
     "the query."},
    {"set_trace_callback(*args, **)", connection_set_trace_callback,
     "set_trace_callback(trace_callback) is the way to call a function with each statement that runs."},
    {"blobopen(table: str, column: str, row: index, /, *, readonly: bool = False, name: str = 'main')",
     connection_open_blob, "Open one value of one row, to read and write in place."},
    {"backup(target, *, pages: int = -1, progress = None, name: str = 'main', sleep: float = 0.25)", connection_backup,
     "Copy a database to another connection, so many pages at a time."},
    {"serialize(*, name: str = 'main')", connection_serialize, "Return a database as the bytes of its file."},
    {"deserialize(data: buffer, /, *, name: str = 'main')", connection_deserialize,
     "Replace a database by one in memory, made from the bytes of a file."},
    {"iterdump(*, filter = None)", connection_iterate_dump, "Iterate over SQL that would make the database again."},
    {"interrupt()", connection_interrupt, "From any thread: end the queries that are running."},
    {"setlimit(category: int, limit: int, /)", connection_set_limit, "Set a limit, and return what it was."},
    {"getlimit(category: int, /)", connection_get_limit, "Return a limit."},
    {"setconfig(op: int, enable: bool = True, /)", connection_set_config, "Turn an option on or off."},
    {"getconfig(op: int, /)", connection_get_config, "Return whether an option is on."},
    {0},
};

static const Accessor connection_accessors[] = {
    {"isolation_level", get_isolation_level, set_isolation_level, "How an implicit transaction begins; None for none."},
    {"autocommit", get_autocommit, set_autocommit, "True, False, or LEGACY_TRANSACTION_CONTROL."},
    {"in_transaction", get_in_transaction, NULL, "Whether a transaction is open."},
    {"total_changes", get_total_changes, NULL, "How many rows have been changed since the database was opened."},
    {0},
};

static const Member connection_members[] = {
    {"row_factory", offsetof(Connection, row_factory), MEMBER_WRITABLE, "The row_factory of new cursors."},
    {"text_factory", offsetof(Connection, text_factory), MEMBER_WRITABLE, "Makes a value from the bytes of text."},
    {0},
};

static void connection_populate(Vm *vm, Type *type, Dict *dict)
{
#define X(name, base) dict_set_str(vm, dict, NAME(#name), to_value(sqlite_state(vm)->name));
    SQLITE_ERRORS(X)
#undef X
    dict_set_str(vm, dict, NAME("__text_signature__"), to_value(NAME("(sql, /)"))); /* of a call of an instance */
}

const TypeSpec sqlite_connection_spec = {
    .name = "sqlite3.Connection",
    .size = sizeof(Connection),
    .flags = TYPE_SUBCLASSABLE | TYPE_FINALIZES_ON_REQUEST,
    .traced = TRACED(Connection, row_factory, callbacks),
    .release = connection_release,
    .init = {"Connection(*args, **)", connection_init, "An open database. It takes the arguments of connect()."},
    .slots = {.call = connection_call_slot, .finalize = connection_finalize},
    .methods = connection_methods,
    .accessors = connection_accessors,
    .members = connection_members,
    .populate = connection_populate,
};
