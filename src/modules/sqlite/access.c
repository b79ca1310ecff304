/* Taking turns at a connection, calling SQLite and being called by it, its errors, and the life of its handles. */
#include "modules/sqlite/sqlite.h"

#include "heap/inspect.h"
#include "heap/interrupt.h"
#include "runtime/threads.h"

enum {
    POLL_INTERVAL = 10000,      /* instructions of SQLite's machine */
    SANDBOX_POLL_INTERVAL = 32, /* there, any of them may be made to take long */
    MILLISECOND = 1000000,
    LONGEST_BUSY_SLEEP = 50, /* milliseconds */
};

/* ---- Turns ---- */

void connection_check_thread(Vm *vm, const Connection *connection)
{
    if (!connection->api)
        RAISE_SQLITE(vm, ProgrammingError, "Base Connection.__init__ not called.");
    if (connection->creator && connection->creator != vm->thread->identifier)
        RAISE_SQLITE(vm, ProgrammingError,
                     "SQLite objects created in a thread can only be used in that same thread. The object was created "
                     "in thread id %lu and this is thread id %lu.",
                     connection->creator, vm->thread->identifier);
}

static void require_open(Vm *vm, const Connection *connection)
{
    if (!connection->database)
        RAISE_SQLITE(vm, ProgrammingError, "Cannot operate on a closed database.");
}

Connection *connection_check(Vm *vm, Value connection)
{
    connection_check_thread(vm, (Connection *)connection);
    require_open(vm, (Connection *)connection);
    return (Connection *)connection;
}

static void end_visit(Vm *vm, Cleanup *cleanup)
{
    Connection *connection = ((Visit *)cleanup)->connection;

    if (--connection->depth)
        return;
    connection->holder = NULL;
    thread_wake(vm, &connection->holder);
}

void connection_close_returned(Vm *vm, Connection *connection)
{
    while (connection->depth == 1 && connection->returned->len) {
        Handle *handle = (Handle *)connection->returned->items[--connection->returned->len];

        if (handle->sql) {
            statement_reset(vm, connection, handle);
            statement_give_back(vm, connection, handle);
        } else {
            handle_close(vm, connection, handle);
        }
    }
}

/* The connection can't be the key, as that would make it the subject of a wait in the middle of an operation. */
void connection_enter(Vm *vm, Connection *connection, Visit *visit)
{
    while (connection->holder && connection->holder != vm->thread)
        thread_wait(vm, &connection->holder, OS_NEVER);
    connection->holder = vm->thread;
    connection->depth++;
    visit->connection = connection;
    cleanup_push(vm, &visit->cleanup, end_visit);
    require_open(vm, connection);
}

void connection_leave(Vm *vm, Visit *visit)
{
    connection_close_returned(vm, visit->connection);
    cleanup_run(vm, &visit->cleanup);
}

/* ---- Calls and callbacks ---- */

typedef struct Call {
    SqliteCall *function;
    Request *request;
    int status;
} Call;

static void run_call(void *data)
{
    Call *call = data;

    call->status = call->function(call->request);
}

int connection_call(Vm *vm, Connection *connection, SqliteCall *function, Request *request)
{
    Call call = {function, request};

    request->api = connection->api;
    request->database = connection->database;
    ON_ACCOUNT(vm, vm_blocking(vm, run_call, &call));
    return call.status;
}

bool connection_call_back(Connection *connection, void (*work)(Vm *vm, void *data), void *data)
{
    struct Account *payer = account_swap(NULL);

    /* With nobody there, the collector is releasing what no finalizer closed. */
    bool has_returned = connection->holder && thread_call_back(connection->holder, work, data);
    account_swap(payer);
    return has_returned;
}

/* ---- Errors ---- */

void raise_database_error(Vm *vm, Connection *connection)
{
    Value interruption = connection->interruption;

    gc_clear(vm, connection, interruption);
    if (vm_is_stopped(vm))
        raise_stop(vm);
    if (interruption)
        rethrow(vm, interruption);
    raise_status(vm, connection->api->extended_errcode(connection->database),
                 connection->api->errmsg(connection->database));
}

/* ---- Long waits ---- */

typedef struct Pause {
    Connection *connection;
    void (*work)(Vm *vm, void *connection);
} Pause;

static void run_pause(Vm *vm, void *data)
{
    const Pause *pause = data;
    Value error = protect(vm, pause->work, pause->connection);

    if (!error)
        return;
    gc_set(vm, pause->connection, interruption, error);
    rethrow(vm, error);
}

bool connection_interrupt_by(Connection *connection, void (*work)(Vm *vm, void *connection))
{
    return !connection_call_back(connection, run_pause, &(Pause){connection, work});
}

static void poll_vm(Vm *vm, void *connection)
{
    vm_poll_signals(vm);
}

static int on_progress(void *data)
{
    Connection *connection = data;
    uint32_t reasons = __atomic_load_n(&connection->vm->poll, __ATOMIC_RELAXED);

    if (reasons & (POLL_STOP | POLL_METERED | (connection->defers_signals ? 0 : POLL_SIGNAL)) &&
        connection_interrupt_by(connection, poll_vm))
        return true;
    if (account_is_behind() && connection_interrupt_by(connection, account_settle))
        return true;
    if (!connection->progress_handler || ++connection->polls < connection->polls_per_report)
        return false;
    connection->polls = 0;
    return progress_handler_objects(connection);
}

static void wait_for_lock(Vm *vm, void *data)
{
    Connection *connection = data;
    int64_t now = os_monotonic_time(), waited = now - connection->busy_since;
    int64_t pause = MIN(MAX(waited / 2, MILLISECOND), LONGEST_BUSY_SLEEP * MILLISECOND);

    thread_wait(vm, &connection->timeout, now + MIN(pause, connection->timeout - waited));
}

/* Gives whether to try again. */
static int on_busy(void *data, int tries)
{
    Connection *connection = data;

    if (tries == 0)
        connection->busy_since = os_monotonic_time();
    if (os_monotonic_time() - connection->busy_since >= connection->timeout)
        return false;
    return !connection_interrupt_by(connection, wait_for_lock);
}

void connection_set_progress_interval(Connection *connection, int instructions)
{
    int longest = is_sandboxed(connection->vm) ? SANDBOX_POLL_INTERVAL : POLL_INTERVAL,
        wanted = instructions ?: longest;

    connection->polls = 0;
    connection->polls_per_report = (wanted - 1) / longest + 1;
    connection->api->progress_handler(connection->database, wanted / connection->polls_per_report, on_progress,
                                      connection);
}

void connection_install_handlers(Connection *connection)
{
    connection_set_progress_interval(connection, 0);
    connection->api->busy_handler(connection->database, on_busy, connection);
}

/* ---- Plain statements ---- */

static int call_exec(Request *request)
{
    return request->api->exec(request->database, request->text, NULL, NULL, NULL);
}

void connection_execute(Vm *vm, Connection *connection, const char *sql)
{
    Visit visit;

    connection_enter(vm, connection, &visit);
    connection->defers_signals = false;
    check_status(vm, connection, connection_call(vm, connection, call_exec, &(Request){.text = sql}));
    connection_note_size(vm, connection);
    connection_leave(vm, &visit);
}

bool connection_in_transaction(Vm *vm, Connection *connection)
{
    require_open(vm, connection);
    return !connection->api->get_autocommit(connection->database);
}

/* ---- Handles ---- */

static int call_close_handle(Request *request)
{
    return request->flags ? request->api->finalize(request->pointer) : request->api->blob_close(request->pointer);
}

static void handle_release(Vm *vm, Object *object)
{
    const Handle *handle = (Handle *)object;

    if (handle->pointer)
        call_close_handle(&(Request){handle->api, .pointer = handle->pointer, .flags = handle->sql != NULL});
    account_refund(vm);
}

const TypeSpec handle_spec = {
    .name = "sqlite3.Statement",
    .size = sizeof(Handle),
    .traced = TRACED(Handle, sql, sql),
    .release = handle_release,
};

Handle *handle_new(Vm *vm, Connection *connection, Str *sql)
{
    Handle *handle = NEW(vm, handle_spec);

    gc_set(vm, handle, sql, sql);
    handle->api = connection->api;
    set_add(vm, connection->handles, to_value(handle));
    return handle;
}

void handle_close(Vm *vm, Connection *connection, Handle *handle)
{
    Request request = {.pointer = handle->pointer, .flags = handle->sql != NULL};

    handle->pointer = NULL;
    set_discard(vm, connection->handles, to_value(handle));
    if (request.pointer)
        connection_call(vm, connection, call_close_handle, &request);
}

/* A finalizer may run on any thread, even inside a callback, so it waits for nobody. */
static void guard_finalize(Vm *vm, Value self)
{
    Connection *connection = ((Guard *)self)->connection;
    Visit visit;

    if (!connection->database || !((Guard *)self)->handle->pointer)
        return;
    list_append(vm, connection->returned, to_value(((Guard *)self)->handle));
    if (connection->holder)
        return;
    connection_enter(vm, connection, &visit);
    connection_leave(vm, &visit);
}

static const TypeSpec guard_spec = {
    .name = "sqlite3.Guard",
    .size = sizeof(Guard),
    .flags = TYPE_INTERNAL,
    .traced = TRACED(Guard, connection, handle),
    .slots = {.finalize = guard_finalize},
};

Guard *guard_new(Vm *vm, Connection *connection, Handle *handle)
{
    Guard *guard = NEW(vm, guard_spec);

    gc_set(vm, guard, connection, connection);
    gc_set(vm, guard, handle, handle);
    return guard;
}

/* A doubt can matter only if some connection has a query or a blob that may have been dropped, or there is another
 * connection that may have been. */
Connection *connection_settle(Vm *vm, Value connection, Value subject)
{
    const Connection *own = (Connection *)connection;

    gc_settle(vm, STAKE_ACTION, subject);
    if (UNLIKELY(gc_has_doubts(vm, STAKE_ACTION)) && own->database &&
        (sqlite_state(vm)->open_connections > 1 || connection_has_live_handles(own)))
        gc_settle_thoroughly(vm, STAKE_ACTION, subject);
    return connection_check(vm, connection);
}
