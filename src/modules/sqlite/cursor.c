/* Cursor: runs a statement and gives its rows.
 *
 * The statement is always one row ahead, so it ends, and lets go of its locks, as soon as the last row is fetched.
 * Adapters, converters and factories run outside the connection's turn. */
#include "modules/sqlite/sqlite.h"

#include "base/utf8.h"
#include "interp/frame.h"
#include "object/bytes.h"
#include "object/codec.h"

typedef struct Cursor {
    Object object;
    REF(Connection) connection; /* NULL until __init__ */
    REF(Guard) query;           /* the statement, while it has a row to give */
    REF(Tuple) description;
    REF(Tuple) converters; /* one, or None, for each column; NULL if types are not detected */
    Field last_row_id, row_factory;
    ptrdiff_t row_count;
    int array_size;
    bool is_closed, is_busy;
} Cursor;

Value cursor_description(Value cursor)
{
    return to_value_or_none(((Cursor *)cursor)->description);
}

void cursor_set_row_factory(Vm *vm, Value cursor, Value factory)
{
    gc_set(vm, (Cursor *)cursor, row_factory, factory);
}

static Cursor *cursor_check_idle(Vm *vm, Value self)
{
    if (((Cursor *)self)->is_busy)
        RAISE_SQLITE(vm, ProgrammingError, "Recursive use of cursors not allowed.");
    return (Cursor *)self;
}

static Cursor *cursor_check_started(Vm *vm, Value self)
{
    if (!((Cursor *)self)->connection)
        RAISE_SQLITE(vm, ProgrammingError, "Base Cursor.__init__ not called.");
    return cursor_check_idle(vm, self);
}

static Cursor *cursor_check(Vm *vm, Value self)
{
    Cursor *cursor = cursor_check_started(vm, self);

    if (cursor->is_closed)
        RAISE_SQLITE(vm, ProgrammingError, "Cannot operate on a closed cursor.");
    connection_check(vm, to_value(cursor->connection));
    return cursor;
}

/* cursor_check, before a new statement. */
static Cursor *cursor_settle(Vm *vm, Value self)
{
    connection_settle(vm, to_value(cursor_check(vm, self)->connection), self);
    return cursor_check(vm, self);
}

/* ---- The query in progress ---- */

static Handle *query_take(Vm *vm, Cursor *cursor)
{
    Guard *query = cursor->query;

    gc_cancel_finalizer(vm, query);
    gc_clear(vm, cursor, query);
    return query->handle;
}

static void statement_end(Vm *vm, Connection *connection, Handle *statement)
{
    Visit visit;

    if (!connection->database)
        return;
    connection_enter(vm, connection, &visit);
    statement_reset(vm, connection, statement);
    statement_give_back(vm, connection, statement);
    connection_leave(vm, &visit);
}

static void query_end(Vm *vm, Cursor *cursor)
{
    if (cursor->query)
        statement_end(vm, cursor->connection, query_take(vm, cursor));
}

/* While this stands the cursor refuses other calls. If an exception passes, its statement is given back. */
typedef struct Operation {
    Cleanup cleanup;
    Cursor *cursor;
    Handle *statement; /* or NULL */
} Operation;

static void give_back_statement(Vm *vm, void *data)
{
    const Operation *operation = data;

    statement_end(vm, operation->cursor->connection, operation->statement);
}

static void end_operation(Vm *vm, Cleanup *cleanup)
{
    Operation *operation = (Operation *)cleanup;
    Value raised = vm->run.raised;

    if (operation->statement) {
        if (operation->cursor->query)
            query_take(vm, operation->cursor);
        operation->cursor->row_count = -1;
        protect(vm, give_back_statement, operation);
        vm->run.raised = raised;
    }
    operation->cursor->is_busy = false;
}

static void begin_operation(Vm *vm, Cursor *cursor, Operation *operation)
{
    *operation = (Operation){.cursor = cursor};
    cursor->is_busy = true;
    cleanup_push(vm, &operation->cleanup, end_operation);
}

/* After a step that gave no row. */
static void count_changes(Cursor *cursor, const Handle *statement)
{
    if (statement->changes_rows)
        cursor->row_count += cursor->connection->api->changes(cursor->connection->database);
}

/* ---- Columns ---- */

static Value find_converter(Vm *vm, const char *name, size_t size)
{
    Value key = call_method(vm, to_value(str_decode_utf8(vm, name, size, "replace", NULL)), NAME("upper"), NO_ARGS);

    return dict_get(vm, sqlite_state(vm)->converters, key);
}

/* By the type in brackets in the column's name, or else by the first word of its declared type. */
static Value column_converter(Vm *vm, int detected, const char *name, const char *declared)
{
    const char *close = detected & PARSE_COLUMN_NAMES ? strchr(strchr(name, '[') ?: "", ']') : NULL;
    const char *open = close ? memrchr(name, '[', (size_t)(close - name)) : NULL;
    Value converter = open ? find_converter(vm, open + 1, (size_t)(close - open - 1)) : EMPTY;

    if (!converter && declared && detected & PARSE_DECLARED_TYPES)
        converter = find_converter(vm, declared, strcspn(declared, " ("));
    return converter ?: NONE;
}

static Value column_description(Vm *vm, int detected, const char *name)
{
    size_t size = detected & PARSE_COLUMN_NAMES ? strcspn(name, "[") : strlen(name);

    size -= name[size] && size && name[size - 1] == ' ';
    return TUPLE(vm, to_value(str_decode_utf8(vm, name, size, NULL, NULL)), NONE, NONE, NONE, NONE, NONE, NONE);
}

static void describe_columns(Vm *vm, Cursor *cursor, sqlite3_stmt *statement)
{
    const Sqlite *api = cursor->connection->api;
    int count = api->column_count(statement), detected = cursor->connection->detected_types;

    if (count == 0)
        return;

    Tuple *description = tuple_new(vm, (size_t)count), *converters = detected ? tuple_new(vm, (size_t)count) : NULL;
    for (int i = 0; i < count; i++) {
        const char *name = api->column_name(statement, i);
        if (!name)
            raise_no_memory(vm);
        tuple_set(vm, description, (size_t)i, column_description(vm, detected, name));
        if (converters)
            tuple_set(vm, converters, (size_t)i,
                      column_converter(vm, detected, name, api->column_decltype(statement, i)));
    }
    gc_set(vm, cursor, description, description);
    gc_set(vm, cursor, converters, converters);
}

/* ---- Executing ---- */

static void begin_implicitly(Vm *vm, Connection *connection, const Handle *statement)
{
    if (statement->changes_rows && connection->autocommit == AUTOCOMMIT_LEGACY && connection->isolation_level &&
        !connection_in_transaction(vm, connection))
        connection_execute(vm, connection, str_text(vm, str_format(vm, "BEGIN %s", connection->isolation_level)));
}

static void prepare(Vm *vm, Operation *operation, Str *sql, bool is_repeated)
{
    Cursor *cursor = operation->cursor;
    Connection *connection = cursor->connection;
    Visit visit;

    gc_clear(vm, cursor, description);
    query_end(vm, cursor);
    cursor->row_count = -1;
    connection_enter(vm, connection, &visit);
    operation->statement = statement_take(vm, connection, sql);
    if (is_repeated && connection->api->stmt_readonly(operation->statement->pointer))
        RAISE_SQLITE(vm, ProgrammingError, "executemany() can only execute DML statements.");
    cursor->row_count = operation->statement->changes_rows ? 0 : -1;
    begin_implicitly(vm, connection, operation->statement);
    connection_leave(vm, &visit);
}

static void run(Vm *vm, Operation *operation, Value parameters, bool is_repeated)
{
    Cursor *cursor = operation->cursor;
    Connection *connection = cursor->connection;
    Handle *statement = operation->statement;
    List *values = parameters_gather(vm, connection, statement, parameters);
    Visit visit;

    connection_enter(vm, connection, &visit);
    parameters_bind(vm, connection, statement, values);

    bool has_row = statement_start(vm, connection, statement);
    if (!cursor->description)
        describe_columns(vm, cursor, statement->pointer);
    while (is_repeated && has_row)
        has_row = statement_step(vm, connection, statement);
    if (!has_row)
        count_changes(cursor, statement);
    if (!is_repeated) {
        gc_set(vm, cursor, last_row_id, int_from_int64(vm, connection->api->last_insert_rowid(connection->database)));
        if (has_row)
            gc_set(vm, cursor, query, guard_new(vm, connection, statement));
        else
            statement_give_back(vm, connection, statement);
        operation->statement = NULL;
    }
    connection_leave(vm, &visit);
}

static Value cursor_execute(Vm *vm, Value self, const Arg *arg)
{
    Operation operation;

    begin_operation(vm, cursor_settle(vm, self), &operation);
    prepare(vm, &operation, arg[0].str, false);
    run(vm, &operation, arg[1].value, false);
    cleanup_run(vm, &operation.cleanup);
    return self;
}

static Value cursor_execute_many(Vm *vm, Value self, const Arg *arg)
{
    Operation operation;

    begin_operation(vm, cursor_settle(vm, self), &operation);

    Value iterator = get_iter(vm, arg[1].value);
    prepare(vm, &operation, arg[0].str, true);
    for (Value parameters; (parameters = iter_next(vm, iterator));)
        run(vm, &operation, parameters, true);
    give_back_statement(vm, &operation);
    operation.statement = NULL;
    cleanup_run(vm, &operation.cleanup);
    return self;
}

static Value cursor_execute_script(Vm *vm, Value self, const Arg *arg)
{
    const char *script = sql_text(vm, arg[0].str);
    Connection *connection = cursor_settle(vm, self)->connection;
    Visit visit;

    connection_enter(vm, connection, &visit);
    if (arg[0].str->size > (size_t)connection->api->limit(connection->database, SQLITE_LIMIT_SQL_LENGTH, -1))
        RAISE_SQLITE(vm, DataError, "query string is too large");
    connection_leave(vm, &visit);
    if (connection->autocommit == AUTOCOMMIT_LEGACY && connection_in_transaction(vm, connection))
        connection_execute(vm, connection, "COMMIT");
    connection_execute(vm, connection, script);
    return self;
}

/* ---- Fetching ---- */

static Value column_text(Vm *vm, const Sqlite *api, sqlite3_stmt *statement, int column, Span text)
{
    if (utf8_valid_prefix(text.data, text.size, false) == text.size)
        return to_value(str_from_utf8(vm, text.data, text.size));
    RAISE_SQLITE(vm, OperationalError, "Could not decode to UTF-8 column '%S' with text '%U'",
                 text_from_sqlite(vm, api->column_name(statement, column)),
                 str_decode(vm, text.data, MIN(text.size, 150), "ascii", "replace"));
}

/* What is to be called with the bytes of a value of this type; NONE if the value needs no call. */
static Value text_maker(Vm *vm, const Cursor *cursor, int type)
{
    Value factory = cursor->connection->text_factory ?: NONE;

    return type == SQLITE_TEXT && factory != to_value(CORE_TYPE(vm, STR)) ? factory : NONE;
}

/* The current row. A value that Python code has yet to convert is bytes, and has its converter in *makers. */
static Tuple *read_row(Vm *vm, const Cursor *cursor, sqlite3_stmt *statement, Tuple **makers)
{
    const Sqlite *api = cursor->connection->api;
    Tuple *row = tuple_new(vm, (size_t)api->column_count(statement));

    for (size_t i = 0; i < row->len; i++) {
        sqlite3_value *value = api->column_value(statement, (int)i);
        int type = api->value_type(value);
        Value converter = cursor->converters && i < cursor->converters->len ? cursor->converters->items[i] : NONE;
        Value maker = converter == NONE ? text_maker(vm, cursor, type) : converter;

        if (converter != NONE && value_bytes(vm, api, value).size == 0) {
            tuple_set(vm, row, i, NONE);
        } else if (maker != NONE) {
            Span bytes = value_bytes(vm, api, value);
            tuple_set(vm, row, i, to_value(bytes_new(vm, bytes.data, bytes.size)));
            *makers = *makers ?: tuple_new(vm, row->len);
            tuple_set(vm, *makers, i, maker);
        } else if (type == SQLITE_TEXT) {
            tuple_set(vm, row, i, column_text(vm, api, statement, (int)i, value_bytes(vm, api, value)));
        } else {
            tuple_set(vm, row, i, value_from_sqlite(vm, api, value));
        }
    }
    return row;
}

static Tuple *take_row(Vm *vm, Operation *operation, Tuple **makers)
{
    Cursor *cursor = operation->cursor;
    Connection *connection = cursor->connection;
    Handle *statement = cursor->query->handle;
    Visit visit;

    connection_enter(vm, connection, &visit);
    if (!statement->pointer)
        RAISE_SQLITE(vm, ProgrammingError, "Cannot fetch from a query that has been ended.");

    Tuple *row = read_row(vm, cursor, statement->pointer, makers);
    operation->statement = statement;
    if (!statement_step(vm, connection, statement)) {
        count_changes(cursor, statement);
        statement_give_back(vm, connection, query_take(vm, cursor));
    }
    operation->statement = NULL;
    connection_leave(vm, &visit);
    return row;
}

static Value cursor_next(Vm *vm, Value self)
{
    Cursor *cursor = cursor_check(vm, self);
    Tuple *makers = NULL;
    Operation operation;

    if (!cursor->query)
        return EMPTY;
    begin_operation(vm, cursor, &operation);

    Tuple *row = take_row(vm, &operation, &makers);
    for (size_t i = 0; makers && i < row->len; i++) {
        if (makers->items[i])
            tuple_set(vm, row, i, CALL(vm, makers->items[i], row->items[i]));
    }
    cleanup_run(vm, &operation.cleanup);

    Value factory = cursor->row_factory ?: NONE;
    return factory == NONE ? to_value(row) : CALL(vm, factory, self, to_value(row));
}

static Value fetch(Vm *vm, Value self, size_t limit)
{
    List *rows = list_new(vm, 0);

    for (Value row; rows->len < limit && (row = cursor_next(vm, self)); vm_poll(vm))
        list_append(vm, rows, row);
    return to_value(rows);
}

static Value cursor_fetch_one(Vm *vm, Value self, const Arg *arg)
{
    return cursor_next(vm, self) ?: NONE;
}

static Value cursor_fetch_many(Vm *vm, Value self, const Arg *arg)
{
    int size = arg[0].value ? to_c_int(vm, arg[0].value) : ((Cursor *)self)->array_size;

    return fetch(vm, self, size > 0 ? (size_t)size : SIZE_MAX);
}

static Value cursor_fetch_all(Vm *vm, Value self, const Arg *arg)
{
    return fetch(vm, self, SIZE_MAX);
}

/* ---- The type ---- */

static Value cursor_init(Vm *vm, Value self, const Arg *arg)
{
    if (!has_spec(vm, arg[0].value, &sqlite_connection_spec))
        raise_error(vm, EXC_TypeError, "Cursor() argument 1 must be sqlite3.Connection, not %T", arg[0].value);

    Cursor *cursor = cursor_check_idle(vm, self);
    connection_check_thread(vm, (Connection *)arg[0].value);
    query_end(vm, cursor);
    gc_set(vm, cursor, connection, (Connection *)arg[0].value);
    gc_clear(vm, cursor, description);
    gc_clear(vm, cursor, last_row_id);
    gc_clear(vm, cursor, row_factory);
    cursor->array_size = 1;
    cursor->row_count = -1;
    return NONE;
}

static Value cursor_close(Vm *vm, Value self, const Arg *arg)
{
    Cursor *cursor = cursor_check_started(vm, self);

    connection_check(vm, to_value(cursor->connection));
    query_end(vm, cursor);
    cursor->is_closed = true;
    return NONE;
}

static Value do_nothing(Vm *vm, Value self, const Arg *arg)
{
    return NONE;
}

static const Method cursor_methods[] = {
    {"execute(sql: str, parameters = (), /)", cursor_execute, "Run one statement, and return the cursor."},
    {"executemany(sql: str, seq_of_parameters, /)", cursor_execute_many,
     "Run one statement with each set of parameters."},
    {"executescript(sql_script: str, /)", cursor_execute_script, "Run any number of statements."},
    {"fetchone()", cursor_fetch_one, "Return the next row, or None."},
    {"fetchmany(size = ?)", cursor_fetch_many, "Return a list of the next rows: size of them, or arraysize."},
    {"fetchall()", cursor_fetch_all, "Return a list of the rows that are left."},
    {"close()", cursor_close, "End the query, and refuse any more."},
    {"setinputsizes(sizes, /)", do_nothing, "Do nothing: the DB-API asks for this method."},
    {"setoutputsize(size, column = None, /)", do_nothing, "Do nothing: the DB-API asks for this method."},
    {0},
};

static const Member cursor_members[] = {
    {"connection", offsetof(Cursor, connection)},
    {"description", offsetof(Cursor, description), 0, "For each column of the last query, its name and six Nones."},
    {"lastrowid", offsetof(Cursor, last_row_id)},
    {"rowcount", offsetof(Cursor, row_count), MEMBER_INDEX, "How many rows the last statement changed, or -1."},
    {"arraysize", offsetof(Cursor, array_size), MEMBER_INT | MEMBER_WRITABLE},
    {"row_factory", offsetof(Cursor, row_factory), MEMBER_WRITABLE},
    {0},
};

const TypeSpec cursor_spec = {
    .name = "sqlite3.Cursor",
    .size = sizeof(Cursor),
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE,
    .traced = TRACED(Cursor, connection, row_factory),
    .init = {"Cursor(connection, /)", cursor_init, "Runs statements on a connection, and gives their rows."},
    .slots = {.iter = iter_self, .next = cursor_next},
    .methods = cursor_methods,
    .members = cursor_members,
};
