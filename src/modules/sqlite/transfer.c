/* Copying a whole database: to another connection, to bytes and back. */
#include "modules/sqlite/sqlite.h"

#include "object/bytes.h"
#include "runtime/threads.h"

static void free_memory(Vm *vm, Cleanup *cleanup)
{
    sqlite_state(vm)->api.free(((SqliteMemory *)cleanup)->data);
}

void sqlite_memory_own(Vm *vm, SqliteMemory *memory, void *data)
{
    memory->data = data;
    cleanup_push(vm, &memory->cleanup, free_memory);
}

/* ---- Bytes ---- */

static int call_serialize(Request *request)
{
    sqlite3_int64 size = -1;

    request->data = request->api->serialize(request->database, request->schema, &size, 0);
    request->size = size;
    return request->data || size == 0 ? SQLITE_OK : SQLITE_ERROR;
}

Value connection_serialize(Vm *vm, Value self, const Arg *arg)
{
    Connection *connection = connection_settle(vm, self, self);
    Request request = {.schema = sql_text(vm, arg[0].str)};
    SqliteMemory memory;
    Visit visit;

    connection_enter(vm, connection, &visit);
    if (connection_call(vm, connection, call_serialize, &request) != SQLITE_OK)
        RAISE_SQLITE(vm, OperationalError, "unable to serialize '%s'", request.schema);
    sqlite_memory_own(vm, &memory, request.data);

    Value bytes = to_value(bytes_new(vm, request.data, (size_t)request.size));
    cleanup_run(vm, &memory.cleanup);
    connection_leave(vm, &visit);
    return bytes;
}

/* SQLite takes over the copy, even if it fails. */
static int call_deserialize(Request *request)
{
    void *copy = request->api->malloc64((uint64_t)request->size + 1);

    if (!copy)
        return SQLITE_NOMEM;
    if (request->size)
        memcpy(copy, request->data, (size_t)request->size);
    return request->api->deserialize(request->database, request->schema, copy, request->size, request->size,
                                     SQLITE_DESERIALIZE_FREEONCLOSE | SQLITE_DESERIALIZE_RESIZEABLE);
}

Value connection_deserialize(Vm *vm, Value self, const Arg *arg)
{
    Connection *connection = connection_settle(vm, self, self);
    Request request = {
        .data = arg[0].span->data, .size = (int64_t)arg[0].span->size, .schema = sql_text(vm, arg[1].str)};
    Visit visit;

    connection_enter(vm, connection, &visit);

    /* SQLite would free the pages that a backup or a running statement is using. */
    if (connection->backups || connection->depth > 1)
        raise_status(vm, SQLITE_BUSY, "cannot deserialize during a backup or from a callback");
    if (connection_has_live_handles(connection))
        raise_status(vm, SQLITE_BUSY, "cannot deserialize while a query or blob is open");

    connection->is_deserializing = true;
    int status = connection_call(vm, connection, call_deserialize, &request);
    connection->is_deserializing = false;
    if (status != SQLITE_OK)
        raise_status(vm, status, connection->api->errstr(status));
    connection_watch_image(vm, connection, request.schema);
    connection_note_size(vm, connection);
    connection_leave(vm, &visit);
    return NONE;
}

/* ---- Another connection ---- */

typedef struct Backup {
    Cleanup cleanup;
    Connection *source, *target;
    sqlite3_backup *handle;
    int status;
} Backup;

static int call_backup_finish(Request *request)
{
    return request->api->backup_finish(request->pointer);
}

static void backup_finish(Vm *vm, Cleanup *cleanup)
{
    Backup *backup = (Backup *)cleanup;

    backup->status = connection_call(vm, backup->target, call_backup_finish, &(Request){.pointer = backup->handle});
    backup->source->backups--;
}

static int call_backup_step(Request *request)
{
    return request->api->backup_step(request->pointer, (int)request->number);
}

/* The source stays free between steps, for other threads and for `progress`. */
static bool backup_step(Vm *vm, Connection *source, sqlite3_backup *handle, const Arg *arg)
{
    Visit visit;

    connection_enter(vm, source, &visit);

    int status =
        connection_call(vm, source, call_backup_step, &(Request){.pointer = handle, .number = arg[1].index ?: -1});
    connection_leave(vm, &visit);
    if (arg[2].value != NONE)
        CALL(vm, arg[2].value, small_int(status), small_int(source->api->backup_remaining(handle)),
             small_int(source->api->backup_pagecount(handle)));

    bool is_blocked = status == SQLITE_BUSY || status == SQLITE_LOCKED;
    if (is_blocked)
        thread_wait(vm, handle, os_monotonic_time() + sqlite_nanoseconds(arg[4].real));
    vm_poll(vm);
    return is_blocked || status == SQLITE_OK;
}

Value connection_backup(Vm *vm, Value self, const Arg *arg)
{
    if (!has_spec(vm, arg[0].value, &sqlite_connection_spec))
        raise_error(vm, EXC_TypeError, "backup() argument 'target' must be sqlite3.Connection, not %T", arg[0].value);

    Connection *source = connection_settle(vm, self, self), *target = (Connection *)arg[0].value;
    const char *schema = sql_text(vm, arg[3].str);
    Visit at_target, at_source;
    Backup backup = {.source = source, .target = target};

    if (target == source)
        raise_error(vm, EXC_ValueError, "target cannot be the same connection instance");
    if (arg[2].value != NONE && !is_callable(vm, arg[2].value))
        raise_error(vm, EXC_TypeError, "progress argument must be a callable");
    connection_enter(vm, target, &at_target);
    connection_enter(vm, source, &at_source);
    backup.handle = source->api->backup_init(target->database, "main", source->database, schema);
    if (!backup.handle)
        raise_database_error(vm, target);
    cleanup_run(vm, &at_source.cleanup);
    source->backups++;
    cleanup_push(vm, &backup.cleanup, backup_finish);
    while (backup_step(vm, source, backup.handle, arg))
        ;
    cleanup_run(vm, &backup.cleanup);
    check_status(vm, target, backup.status);
    connection_note_size(vm, target);
    connection_leave(vm, &at_target);
    return NONE;
}
