/* What SQLite may do in a sandbox. It has its own way to files, so it gets databases in memory and nothing else. */
#include "modules/sqlite/sqlite.h"

#include <strings.h>

#include "object/gate.h"

/* A URI could name another VFS, or a cache that other VMs share. The empty name is a temporary database. */
static bool is_in_memory(const char *name)
{
    return name && (!*name || strcmp(name, ":memory:") == 0);
}

static void deny_files(Vm *vm, void *unused)
{
    require_grant(vm, GRANT_ALL, "a SQLite database other than ':memory:'");
}

const char *sandbox_database_path(Vm *vm, const char *path)
{
    if (!is_in_memory(path))
        deny_files(vm, NULL);
    account_open(vm);
    return ":memory:";
}

/* These reach files, threads or the settings of the whole process. */
static bool is_forbidden_pragma(const char *name, const char *value)
{
    static const char *const names[] = {"temp_store_directory", "data_store_directory", "soft_heap_limit",
                                        "hard_heap_limit", "threads"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(name, names[i]) == 0)
            return true;
    }
    return value && strcasecmp(name, "temp_store") == 0 && strcasecmp(value, "memory") != 0 && strcmp(value, "2") != 0;
}

static void deny_pragma(Vm *vm, void *unused)
{
    require_grant(vm, GRANT_ALL, "this PRAGMA");
}

/* VACUUM INTO attaches its file too. Deserializing attaches "x", which the connection's VFS keeps in memory. */
bool sandbox_objects_to(Connection *connection, int action, const char *first, const char *second)
{
    bool is_image = connection->is_deserializing && first && strcmp(first, "x") == 0;

    if (action == SQLITE_ATTACH && !is_in_memory(first) && !is_image)
        return connection_interrupt_by(connection, deny_files);
    return action == SQLITE_PRAGMA && is_forbidden_pragma(first, second) &&
           connection_interrupt_by(connection, deny_pragma);
}

/* fts3_tokenizer takes an address to call. */
void sandbox_confine_connection(Vm *vm, Connection *connection)
{
    static const char *const removed[] = {"fts3_tokenizer", "load_extension"};
    const Sqlite *api = connection->api;
    int status = api->exec(connection->database, "PRAGMA temp_store = MEMORY", NULL, NULL, NULL);

    connection_install_authorizer(connection);
    for (int i = 0; i < 2 * (int)COUNT_OF(removed) && status == SQLITE_OK; i++)
        status = api->create_function_v2(connection->database, removed[i / 2], 1 + i % 2, SQLITE_UTF8, NULL, NULL, NULL,
                                         NULL, NULL);
    api->limit(connection->database, SQLITE_LIMIT_WORKER_THREADS, 0);
    if (status == SQLITE_OK)
        return;
    api->close_v2(connection->database);
    connection->database = NULL;
    sqlite_state(vm)->open_connections--;
    raise_status(vm, status, api->errstr(status));
}
