/* Preparing statements, keeping them for reuse, and stepping them. */
#include "modules/sqlite/sqlite.h"

#include "heap/inspect.h"

#include <strings.h>

/* Past white space and comments. */
static const char *skip_blanks(const char *sql)
{
    for (;;) {
        sql += strspn(sql, " \t\f\n\r");
        if (sql[0] == '-' && sql[1] == '-') {
            sql += strcspn(sql, "\n");
        } else if (sql[0] == '/' && sql[1] == '*') {
            const char *end = strstr(sql + 2, "*/");
            sql = end ? end + 2 : "";
        } else {
            return sql;
        }
    }
}

static bool changes_rows(const char *sql)
{
    static const char *const verbs[] = {"insert", "update", "delete", "replace"};

    sql = skip_blanks(sql);
    for (size_t i = 0; i < COUNT_OF(verbs); i++) {
        if (strncasecmp(sql, verbs[i], strlen(verbs[i])) == 0)
            return true;
    }
    return false;
}

static int call_prepare(Request *request)
{
    return request->api->prepare_v2(request->database, request->text, -1, request->data, &request->other_text);
}

static Handle *prepare(Vm *vm, Connection *connection, Str *sql)
{
    if (sql->size > (size_t)connection->api->limit(connection->database, SQLITE_LIMIT_SQL_LENGTH, -1))
        RAISE_SQLITE(vm, DataError, "query string is too large");
    if (memchr(sql->data, 0, sql->size))
        RAISE_SQLITE(vm, ProgrammingError, "the query contains a null character");

    Request request = {.text = sql_text(vm, sql)};
    Handle *statement = handle_new(vm, connection, sql);
    request.data = &statement->pointer;
    statement->changes_rows = changes_rows(request.text);

    int status = connection_call(vm, connection, call_prepare, &request);
    if (status == SQLITE_OK && !*skip_blanks(request.other_text))
        return statement;
    handle_close(vm, connection, statement);
    check_status(vm, connection, status);
    RAISE_SQLITE(vm, ProgrammingError, "You can only execute one statement at a time.");
}

Handle *statement_take(Vm *vm, Connection *connection, Str *sql)
{
    sql = str_exact(vm, sql);
    return (Handle *)dict_pop(vm, connection->statements, to_value(sql)) ?: prepare(vm, connection, sql);
}

void statement_give_back(Vm *vm, Connection *connection, Handle *statement)
{
    Value sql = to_value(statement->sql), oldest;

    if (!statement->pointer ||
        dict_set_default(vm, connection->statements, sql, to_value(statement)) != to_value(statement)) {
        handle_close(vm, connection, statement);
    } else if (dict_len(connection->statements) > connection->cache_size) {
        dict_next(connection->statements, &(size_t){0}, &oldest, NULL);
        handle_close(vm, connection, (Handle *)dict_pop(vm, connection->statements, oldest));
    }
}

/* ---- Running ---- */

static int call_reset(Request *request)
{
    return request->api->reset(request->pointer);
}

void statement_reset(Vm *vm, Connection *connection, Handle *statement)
{
    if (statement->pointer)
        connection_call(vm, connection, call_reset, &(Request){.pointer = statement->pointer});
}

/* A reset leaves the step's error with the connection. The connection is measured at a statement's first step, which
 * `flags` marks, and at its last. */
static int call_step(Request *request)
{
    int status = request->api->step(request->pointer);

    if (status != SQLITE_ROW)
        request->api->reset(request->pointer);
    if (status != SQLITE_ROW || request->flags)
        request->size = (int64_t)database_measure(request, request->data);
    return status;
}

static int step(Vm *vm, Connection *connection, Handle *statement, bool is_first)
{
    const Sqlite *api = connection->api;
    Request request = {.pointer = statement->pointer, .data = connection->images, .flags = is_first};

    if (!statement->pointer)
        return SQLITE_DONE;

    /* SQLite answers an interrupted write by rolling back the whole transaction, which Ctrl-C should not do. */
    connection->defers_signals = !api->get_autocommit(connection->database) && !api->stmt_readonly(statement->pointer);

    int status = connection_call(vm, connection, call_step, &request);
    if (request.size)
        heap_note_outside_memory(vm, &connection->noted_size, (size_t)request.size);
    return status;
}

static bool has_row(Vm *vm, Connection *connection, int status)
{
    if (status != SQLITE_ROW && status != SQLITE_DONE)
        raise_database_error(vm, connection);
    return status == SQLITE_ROW;
}

bool statement_step(Vm *vm, Connection *connection, Handle *statement)
{
    return has_row(vm, connection, step(vm, connection, statement, false));
}

bool statement_start(Vm *vm, Connection *connection, Handle *statement)
{
    return has_row(vm, connection, step(vm, connection, statement, true));
}
