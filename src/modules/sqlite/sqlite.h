/* _sqlite3: what its files share.
 *
 * A thread talks to SQLite only between connection_enter and connection_leave, which keep other threads out of that
 * connection. So SQLite's own mutex is never waited for with the VM's lock in hand, and a call that may take long can
 * give that lock up (connection_call) and take it again in a callback. Being alone also makes it safe to read the
 * values that SQLite calls unprotected.
 *
 * The connection owns every statement and blob, through a Handle, and closes them with itself. A Guard lends a Handle
 * to a cursor or blob object, and gives it back if its holder is dropped. */
#pragma once

#include "heap/mortal.h"
#include "modules/shared_library.h"
#include "object/gate.h"
#include "object/module.h"
#include "object/object.h"
#include "object/set.h"
#include "os/os.h"

#include <sqlite3.h>

// clang-format off
#define SQLITE_FUNCTIONS(X) \
    X(config) X(initialize) X(libversion) X(threadsafe) X(complete) X(malloc64) X(free) X(errstr) \
    X(open_v2) X(close_v2) X(errmsg) X(system_errno) X(extended_errcode) X(interrupt) X(limit) X(db_config) X(get_autocommit) \
    X(changes) X(total_changes) X(last_insert_rowid) X(serialize) X(deserialize) X(db_status) X(file_control) \
    X(busy_handler) X(progress_handler) X(set_authorizer) X(trace_v2) X(create_collation_v2) \
    X(create_window_function) X(create_function_v2) X(user_data) X(aggregate_context) \
    X(prepare_v2) X(step) X(reset) X(finalize) X(exec) X(stmt_readonly) X(expanded_sql) \
    X(bind_parameter_count) X(bind_parameter_name) \
    X(bind_null) X(bind_int64) X(bind_double) X(bind_text64) X(bind_blob64) \
    X(result_null) X(result_int64) X(result_double) X(result_text64) X(result_blob64) \
    X(result_error) X(result_error_nomem) X(result_error_toobig) \
    X(column_count) X(column_name) X(column_decltype) X(column_value) \
    X(value_type) X(value_int64) X(value_double) X(value_text) X(value_blob) X(value_bytes) \
    X(backup_init) X(backup_step) X(backup_finish) X(backup_remaining) X(backup_pagecount) \
    X(blob_open) X(blob_close) X(blob_bytes) X(blob_read) X(blob_write)
// clang-format on

typedef struct Sqlite {
#define X(name) __typeof__(sqlite3_##name) *(name);
    SQLITE_FUNCTIONS(X)
#undef X
} Sqlite;

/* Each exception class and its base, bases first. */
#define SQLITE_ERRORS(X)               \
    X(Error, Exception)                \
    X(Warning, Exception)              \
    X(InterfaceError, Error)           \
    X(DatabaseError, Error)            \
    X(InternalError, DatabaseError)    \
    X(OperationalError, DatabaseError) \
    X(ProgrammingError, DatabaseError) \
    X(IntegrityError, DatabaseError)   \
    X(DataError, DatabaseError)        \
    X(NotSupportedError, DatabaseError)

typedef struct SqliteState {
    Sqlite api;
    Type *Exception;
#define X(name, base) Type *name;
    SQLITE_ERRORS(X)
#undef X
    Dict *adapters, *converters;
    bool adapts_plain_types, reports_callback_errors;
    size_t open_connections;
    struct AccountOwner *account_owner; /* of a sandbox, from its first connection on */
} SqliteState;

SqliteState *sqlite_state(Vm *vm);

/* sqlite3_user_data, for callbacks that have no VM at hand until it has answered. */
void *sqlite_user_data(sqlite3_context *context);

#define RAISE_SQLITE(vm, class, ...) raise_error_of(vm, sqlite_state(vm)->class, __VA_ARGS__)

/* Of a timeout in seconds: none if that is negative, and at most about a month. */
static inline int64_t sqlite_nanoseconds(double seconds)
{
    return seconds > 0 ? (int64_t)(MIN(seconds, 3e6) * 1e9) : 0;
}

enum { PARSE_DECLARED_TYPES = 1, PARSE_COLUMN_NAMES = 2 };

typedef enum Autocommit { AUTOCOMMIT_LEGACY = -1, AUTOCOMMIT_OFF, AUTOCOMMIT_ON } Autocommit;

typedef struct Connection {
    Object object;
    Field row_factory, text_factory;
    Field authorizer, progress_handler, tracer; /* or EMPTY */
    Field interruption;                         /* what a signal handler raised inside SQLite, or EMPTY */
    REF(Set) handles;
    REF(List) returned;   /* handles whose Guard died while the connection was in use */
    REF(Dict) statements; /* the idle ones by their SQL, least recently used first */
    REF(Tuple) images;    /* the names, as bytes, of the databases that may be files in memory; or NULL */
    REF(Dict) callbacks;  /* keeps alive what SQLite points to */

    Vm *vm;
    const Sqlite *api; /* NULL until __init__ */
    sqlite3 *database; /* NULL once closed */
    Thread *holder;    /* the thread that has entered, or NULL */
    size_t depth;      /* how often it has */
    bool defers_signals, has_authorizer, is_deserializing;
    int polls_per_report, polls; /* how often SQLite polls for each call of the progress handler, and has since one */
    size_t backups;              /* how many are reading from it */

    uint64_t creator; /* the only thread that may use it, or 0 */
    int64_t timeout, busy_since;
    size_t cache_size, noted_size;
    int detected_types;
    Autocommit autocommit;
    const char *isolation_level; /* NULL for None */
} Connection;

typedef struct Handle {
    Object object;
    REF(Str) sql; /* NULL for a blob */
    const Sqlite *api;
    void *pointer; /* a sqlite3_stmt or sqlite3_blob; NULL once closed, and for SQL that has no statement */
    bool changes_rows;
} Handle;

typedef struct Guard {
    Object object;
    REF(Connection) connection;
    REF(Handle) handle;
} Guard;

/* ---- access.c ---- */

/* ProgrammingError unless it is open, and this thread may use it. */
Connection *connection_check(Vm *vm, Value connection);
void connection_check_thread(Vm *vm, const Connection *connection);

typedef struct Visit {
    Cleanup cleanup;
    Connection *connection;
} Visit;

/* Waits for other threads to leave. The visit also ends if an exception passes. */
void connection_enter(Vm *vm, Connection *connection, Visit *visit);
void connection_leave(Vm *vm, Visit *visit);

/* The arguments of a call that may take long. Each call uses the few that it needs. */
typedef struct Request {
    const Sqlite *api;
    sqlite3 *database;
    void *pointer, *data;
    const char *text, *other_text, *schema;
    int64_t number, size;
    int flags;
} Request;

/* Runs without the VM's lock, and gives SQLite's status. */
typedef int SqliteCall(Request *request);
int connection_call(Vm *vm, Connection *connection, SqliteCall *call, Request *request);

/* From one of SQLite's callbacks: runs `work` with the VM's lock, and gives false if it raised. */
bool connection_call_back(Connection *connection, void (*work)(Vm *vm, void *data), void *data);

/* The same, but what `work` raises is kept for when SQLite has given up. True if it raised. */
bool connection_interrupt_by(Connection *connection, void (*work)(Vm *vm, void *connection));

/* Raises the connection's last error. */
NORETURN void raise_database_error(Vm *vm, Connection *connection);
NORETURN void raise_status(Vm *vm, int status, const char *message);

static inline void check_status(Vm *vm, Connection *connection, int status)
{
    if (status != SQLITE_OK)
        raise_database_error(vm, connection);
}

/* Runs SQL that has no parameters and whose rows are not wanted. */
void connection_execute(Vm *vm, Connection *connection, const char *sql);
bool connection_in_transaction(Vm *vm, Connection *connection);

/* Lets signals and limits into long queries, and waits for locks that others hold. */
void connection_set_progress_interval(Connection *connection, int instructions);
void connection_install_handlers(Connection *connection);

extern const TypeSpec handle_spec;
Handle *handle_new(Vm *vm, Connection *connection, Str *sql);
void handle_close(Vm *vm, Connection *connection, Handle *handle);
Guard *guard_new(Vm *vm, Connection *connection, Handle *handle);

/* connection_check, for a method that is about to use the database. An unfinished query holds locks, so this first ends
 * those that were dropped. The subject is as in heap/mortal.h. */
Connection *connection_settle(Vm *vm, Value connection, Value subject);

/* Closes the handles of dead guards, unless SQLite is further up the stack. */
void connection_close_returned(Vm *vm, Connection *connection);

/* ---- memory.c ---- */

enum { EMPTY_CONNECTION_SIZE = 16 << 10 };

/* How many bytes SQLite holds for a connection. It may wait for a shared cache, so it belongs in a SqliteCall. */
size_t database_measure(const Request *request, const Tuple *images);

/* Measures the connection, which must have been entered, and tells the collector. */
void connection_note_size(Vm *vm, Connection *connection);

/* From now on, this database counts for the size of its file, if that is in memory. */
void connection_watch_image(Vm *vm, Connection *connection, const char *schema);

/* ---- account.c ---- */

void sqlite_install_allocator(const Sqlite *api);

/* For a sandbox, before its first connection. PermissionError if it has a memory limit that could not be kept. */
void account_open(Vm *vm);

/* Between these two, what SQLite allocates on this thread is the VM's. They don't raise, and nor may what is between.
 */
void account_begin(Vm *vm);
void account_end(Vm *vm);

/* Makes a call of SQLite's that may allocate much. */
#define ON_ACCOUNT(vm, statement) \
    do {                          \
        if (is_sandboxed(vm))     \
            account_begin(vm);    \
        statement;                \
        if (is_sandboxed(vm))     \
            account_end(vm);      \
    } while (0)

/* Changes who pays on this thread, around a callback. NULL is nobody. Gives who did. */
struct Account *account_swap(struct Account *account);

/* Whether this thread's payer has much more than the heap knows of. Settling tells it, and may raise MemoryError. */
bool account_is_behind(void);
void account_settle(Vm *vm, void *unused);

/* Tells the heap of what has been freed. It neither collects nor raises. */
void account_refund(Vm *vm);

/* ---- sandbox.c. These are for a sandboxed VM only. ---- */

/* What to open for this name, or PermissionError. */
const char *sandbox_database_path(Vm *vm, const char *path);

/* For a connection that has just been opened. It is closed again if this raises. */
void sandbox_confine_connection(Vm *vm, Connection *connection);

/* For the authorizer. If the action is denied, the connection then holds the PermissionError. */
bool sandbox_objects_to(Connection *connection, int action, const char *first, const char *second);

/* ---- statement.c. The connection must have been entered. ---- */

/* A prepared statement that nobody else is using, until it is given back. */
Handle *statement_take(Vm *vm, Connection *connection, Str *sql);
void statement_give_back(Vm *vm, Connection *connection, Handle *statement);

/* False at the end, where the statement is ready to run again. */
bool statement_step(Vm *vm, Connection *connection, Handle *statement);

/* The same for the first step. */
bool statement_start(Vm *vm, Connection *connection, Handle *statement);
void statement_reset(Vm *vm, Connection *connection, Handle *statement);

/* ---- values.c ---- */

extern const TypeSpec prepare_protocol_spec;

/* `otherwise` may be EMPTY. */
Value value_adapt(Vm *vm, Value value, Value protocol, Value otherwise);

/* One adapted value for each of the statement's placeholders. */
List *parameters_gather(Vm *vm, Connection *connection, const Handle *statement, Value parameters);
void parameters_bind(Vm *vm, Connection *connection, const Handle *statement, const List *values);

void result_set(Vm *vm, const Sqlite *api, sqlite3_context *context, Value value);
Value value_from_sqlite(Vm *vm, const Sqlite *api, sqlite3_value *value);

/* Any value as SQLite would give it in bytes. */
Span value_bytes(Vm *vm, const Sqlite *api, sqlite3_value *value);

/* Standard UTF-8 with a NUL after it, which is the only one in it. */
const char *sql_text(Vm *vm, Str *text);
Value text_from_sqlite(Vm *vm, const char *text); /* None for NULL */

/* ---- callbacks.c ---- */

NativeFunction connection_create_function, connection_create_aggregate, connection_create_window_function,
    connection_create_collation, connection_set_authorizer, connection_set_progress_handler,
    connection_set_trace_callback;

/* Has SQLite ask before each action, if there is a sandbox or an authorizer to ask. */
void connection_install_authorizer(Connection *connection);

/* Calls the program's progress handler, and gives whether it wants the query stopped. */
bool progress_handler_objects(Connection *connection);

/* ---- transfer.c and blob.c ---- */

/* Memory from SQLite's allocator, freed when the cleanup runs. */
typedef struct SqliteMemory {
    Cleanup cleanup;
    void *data;
} SqliteMemory;

void sqlite_memory_own(Vm *vm, SqliteMemory *memory, void *data);

NativeFunction connection_backup, connection_serialize, connection_deserialize, connection_open_blob;

/* ---- The types ---- */

extern const TypeSpec sqlite_connection_spec, cursor_spec, row_spec, blob_spec;

/* Whether a query or a blob is open. */
bool connection_has_live_handles(const Connection *connection);

Value cursor_description(Value cursor);
void cursor_set_row_factory(Vm *vm, Value cursor, Value factory);

/* The warning for a call of connect() or Connection() with its options by position. */
void warn_of_positional_options(Vm *vm, const Args *args, const char *function);
