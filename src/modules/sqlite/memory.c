/* How much memory SQLite holds for a connection, so that the collector can keep pace with dropped ones. */
#include "modules/sqlite/sqlite.h"

#include "heap/inspect.h"
#include "object/bytes.h"

/* The pages of ":memory:" are all in the cache. A deserialized database is a file, which the "memdb" VFS holds. */
static size_t image_size(const Request *request, const char *schema)
{
    sqlite3_vfs *system = NULL;
    sqlite3_file *file = NULL;
    sqlite3_int64 size = 0;

    request->api->file_control(request->database, schema, SQLITE_FCNTL_VFS_POINTER, (void *)&system);
    request->api->file_control(request->database, schema, SQLITE_FCNTL_FILE_POINTER, (void *)&file);
    if (system && strcmp(system->zName, "memdb") == 0 && file && file->pMethods)
        file->pMethods->xFileSize(file, &size);
    return (size_t)size;
}

size_t database_measure(const Request *request, const Tuple *images)
{
    int cached = 0, unused;

    request->api->db_status(request->database, SQLITE_DBSTATUS_CACHE_USED, &cached, &unused, false);

    size_t size = EMPTY_CONNECTION_SIZE + (size_t)(unsigned)cached;
    for (size_t i = 0; images && i < images->len; i++)
        size += image_size(request, as_bytes(images->items[i])->data);
    return size;
}

static int call_measure(Request *request)
{
    request->size = (int64_t)database_measure(request, request->data);
    return SQLITE_OK;
}

void connection_note_size(Vm *vm, Connection *connection)
{
    Request request = {.data = connection->images};

    connection_call(vm, connection, call_measure, &request);
    heap_note_outside_memory(vm, &connection->noted_size, (size_t)request.size);
}

void connection_watch_image(Vm *vm, Connection *connection, const char *schema)
{
    Value name = to_value(bytes_new(vm, schema, strlen(schema)));
    Value known = to_value(connection->images ?: vm->roots.empty_tuple);

    if (!value_contains(vm, known, name))
        gc_set(vm, connection, images, as_tuple(binary_op(vm, BINARY_ADD, known, TUPLE(vm, name))));
}
