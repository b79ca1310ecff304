/* _sqlite3: the module's functions, constants and exceptions. The library is loaded when it is imported. */
#include "modules/sqlite/sqlite.h"

#include "modules/error_class.h"
#include "modules/system.h"
#include "object/descriptor.h"

VM_STATE(SqliteState, own_state)

SqliteState *sqlite_state(Vm *vm)
{
    return own_state(vm);
}

/* The one thing here that VMs share: the address of a function, which each of them finds the same. */
static __typeof__(sqlite3_user_data) *user_data_function;

void *sqlite_user_data(sqlite3_context *context)
{
    return __atomic_load_n(&user_data_function, __ATOMIC_RELAXED)(context);
}

// clang-format off
#define C(name) {"SQLITE_" #name, SQLITE_##name}

static const IntConstant statuses[] = {
    C(ABORT), C(ABORT_ROLLBACK), C(AUTH), C(AUTH_USER), C(BUSY), C(BUSY_RECOVERY), C(BUSY_SNAPSHOT),
    C(BUSY_TIMEOUT), C(CANTOPEN), C(CANTOPEN_CONVPATH), C(CANTOPEN_DIRTYWAL), C(CANTOPEN_FULLPATH),
    C(CANTOPEN_ISDIR), C(CANTOPEN_NOTEMPDIR), C(CANTOPEN_SYMLINK), C(CONSTRAINT), C(CONSTRAINT_CHECK),
    C(CONSTRAINT_COMMITHOOK), C(CONSTRAINT_FOREIGNKEY), C(CONSTRAINT_FUNCTION), C(CONSTRAINT_NOTNULL),
    C(CONSTRAINT_PINNED), C(CONSTRAINT_PRIMARYKEY), C(CONSTRAINT_ROWID), C(CONSTRAINT_TRIGGER),
    C(CONSTRAINT_UNIQUE), C(CONSTRAINT_VTAB), C(CORRUPT), C(CORRUPT_INDEX), C(CORRUPT_SEQUENCE), C(CORRUPT_VTAB),
    C(DONE), C(EMPTY), C(ERROR), C(ERROR_MISSING_COLLSEQ), C(ERROR_RETRY), C(ERROR_SNAPSHOT), C(FORMAT), C(FULL),
    C(INTERNAL), C(INTERRUPT), C(IOERR), C(IOERR_ACCESS), C(IOERR_AUTH), C(IOERR_BEGIN_ATOMIC), C(IOERR_BLOCKED),
    C(IOERR_CHECKRESERVEDLOCK), C(IOERR_CLOSE), C(IOERR_COMMIT_ATOMIC), C(IOERR_CONVPATH), C(IOERR_CORRUPTFS),
    C(IOERR_DATA), C(IOERR_DELETE), C(IOERR_DELETE_NOENT), C(IOERR_DIR_CLOSE), C(IOERR_DIR_FSYNC), C(IOERR_FSTAT),
    C(IOERR_FSYNC), C(IOERR_GETTEMPPATH), C(IOERR_LOCK), C(IOERR_MMAP), C(IOERR_NOMEM), C(IOERR_RDLOCK),
    C(IOERR_READ), C(IOERR_ROLLBACK_ATOMIC), C(IOERR_SEEK), C(IOERR_SHMLOCK), C(IOERR_SHMMAP), C(IOERR_SHMOPEN),
    C(IOERR_SHMSIZE), C(IOERR_SHORT_READ), C(IOERR_TRUNCATE), C(IOERR_UNLOCK), C(IOERR_VNODE), C(IOERR_WRITE),
    C(LOCKED), C(LOCKED_SHAREDCACHE), C(LOCKED_VTAB), C(MISMATCH), C(MISUSE), C(NOLFS), C(NOMEM), C(NOTADB),
    C(NOTFOUND), C(NOTICE), C(NOTICE_RECOVER_ROLLBACK), C(NOTICE_RECOVER_WAL), C(OK), C(OK_LOAD_PERMANENTLY),
    C(OK_SYMLINK), C(PERM), C(PROTOCOL), C(RANGE), C(READONLY), C(READONLY_CANTINIT), C(READONLY_CANTLOCK),
    C(READONLY_DBMOVED), C(READONLY_DIRECTORY), C(READONLY_RECOVERY), C(READONLY_ROLLBACK), C(ROW), C(SCHEMA),
    C(TOOBIG), C(WARNING), C(WARNING_AUTOINDEX),
    {0},
};

static const IntConstant other_constants[] = {
    C(ALTER_TABLE), C(ANALYZE), C(ATTACH), C(CREATE_INDEX), C(CREATE_TABLE), C(CREATE_TEMP_INDEX),
    C(CREATE_TEMP_TABLE), C(CREATE_TEMP_TRIGGER), C(CREATE_TEMP_VIEW), C(CREATE_TRIGGER), C(CREATE_VIEW),
    C(CREATE_VTABLE), C(DBCONFIG_DEFENSIVE), C(DBCONFIG_DQS_DDL), C(DBCONFIG_DQS_DML), C(DBCONFIG_ENABLE_FKEY),
    C(DBCONFIG_ENABLE_FTS3_TOKENIZER), C(DBCONFIG_ENABLE_LOAD_EXTENSION), C(DBCONFIG_ENABLE_QPSG),
    C(DBCONFIG_ENABLE_TRIGGER), C(DBCONFIG_ENABLE_VIEW), C(DBCONFIG_LEGACY_ALTER_TABLE),
    C(DBCONFIG_LEGACY_FILE_FORMAT), C(DBCONFIG_NO_CKPT_ON_CLOSE), C(DBCONFIG_RESET_DATABASE),
    C(DBCONFIG_TRIGGER_EQP), C(DBCONFIG_TRUSTED_SCHEMA), C(DBCONFIG_WRITABLE_SCHEMA), C(DELETE), C(DENY), C(DETACH),
    C(DROP_INDEX), C(DROP_TABLE), C(DROP_TEMP_INDEX), C(DROP_TEMP_TABLE), C(DROP_TEMP_TRIGGER), C(DROP_TEMP_VIEW),
    C(DROP_TRIGGER), C(DROP_VIEW), C(DROP_VTABLE), C(FUNCTION), C(IGNORE), C(INSERT), C(LIMIT_ATTACHED),
    C(LIMIT_COLUMN), C(LIMIT_COMPOUND_SELECT), C(LIMIT_EXPR_DEPTH), C(LIMIT_FUNCTION_ARG), C(LIMIT_LENGTH),
    C(LIMIT_LIKE_PATTERN_LENGTH), C(LIMIT_SQL_LENGTH), C(LIMIT_TRIGGER_DEPTH), C(LIMIT_VARIABLE_NUMBER),
    C(LIMIT_VDBE_OP), C(LIMIT_WORKER_THREADS), C(PRAGMA), C(READ), C(RECURSIVE), C(REINDEX), C(SAVEPOINT),
    C(SELECT), C(TRANSACTION), C(UPDATE),
    {"PARSE_DECLTYPES", PARSE_DECLARED_TYPES}, {"PARSE_COLNAMES", PARSE_COLUMN_NAMES},
    {"LEGACY_TRANSACTION_CONTROL", AUTOCOMMIT_LEGACY},
    {0},
};

#undef C
// clang-format on

/* ---- Errors ---- */

static Type *error_class_for(const SqliteState *state, int status)
{
    switch (status & 0xff) {
    case SQLITE_INTERNAL:
    case SQLITE_NOTFOUND:
        return state->InternalError;
    case SQLITE_ERROR:
    case SQLITE_PERM ... SQLITE_LOCKED:
    case SQLITE_READONLY ... SQLITE_IOERR:
    case SQLITE_FULL ... SQLITE_SCHEMA:
        return state->OperationalError;
    case SQLITE_TOOBIG:
        return state->DataError;
    case SQLITE_CONSTRAINT:
    case SQLITE_MISMATCH:
        return state->IntegrityError;
    case SQLITE_MISUSE:
    case SQLITE_RANGE:
        return state->InterfaceError;
    default:
        return state->DatabaseError;
    }
}

void raise_status(Vm *vm, int status, const char *message)
{
    const IntConstant *known = statuses;

    if ((status & 0xff) == SQLITE_NOMEM)
        raise_no_memory(vm);
    while (known->name && known->value != status)
        known++;

    Value error = CALL(vm, to_value(error_class_for(sqlite_state(vm), status)), text_from_sqlite(vm, message));
    set_attr(vm, error, NAME("sqlite_errorcode"), small_int(status));
    set_attr(vm, error, NAME("sqlite_errorname"), text_from_sqlite(vm, known->name ?: "unknown"));
    raise_value(vm, error);
}

/* ---- Functions ---- */

static Value connect_database(Vm *vm, Value self, const Arg *arg)
{
    enum { FACTORY_POSITION = 5 };
    const Args *args = arg[0].rest;
    Value factory = args->count > FACTORY_POSITION ? args->values[FACTORY_POSITION] : EMPTY;

    warn_of_positional_options(vm, args, "sqlite3.connect");
    factory = factory ?: dict_get_str(vm, args_keyword_dict(vm, args), NAME("factory"));
    return call(vm, factory ?: to_value(type_from_spec(vm, &sqlite_connection_spec)), args);
}

static Value complete_statement(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(sqlite_state(vm)->api.complete(sql_text(vm, arg[0].str)));
}

static Value prepare_protocol(Vm *vm)
{
    return to_value(type_from_spec(vm, &prepare_protocol_spec));
}

static Value register_adapter(Vm *vm, Value self, const Arg *arg)
{
    SqliteState *state = sqlite_state(vm);
    Value type = arg[0].value;

    state->adapts_plain_types |= is_type(type) && !(as_type(type)->flags & TYPE_IS_CLASS);
    dict_set(vm, state->adapters, TUPLE(vm, type, prepare_protocol(vm)), arg[1].value);
    return NONE;
}

static Value register_converter(Vm *vm, Value self, const Arg *arg)
{
    dict_set(vm, sqlite_state(vm)->converters, call_method(vm, arg[0].value, NAME("upper"), NO_ARGS), arg[1].value);
    return NONE;
}

static Value adapt(Vm *vm, Value self, const Arg *arg)
{
    return value_adapt(vm, arg[0].value, arg[1].value ?: prepare_protocol(vm), arg[2].value);
}

static Value enable_callback_tracebacks(Vm *vm, Value self, const Arg *arg)
{
    sqlite_state(vm)->reports_callback_errors = arg[0].index;
    return NONE;
}

static const Method functions[] = {
    {"connect(*args, **)", connect_database,
     "connect(database, timeout=5.0, detect_types=0, isolation_level='', check_same_thread=True, factory=Connection, "
     "cached_statements=128, uri=False, *, autocommit=LEGACY_TRANSACTION_CONTROL)\n\n"
     "Open a database file, or a new database in memory if its name is ':memory:'."},
    {"complete_statement(statement: str)", complete_statement, "Return whether the text ends with a whole statement."},
    {"register_adapter(type, adapter, /)", register_adapter,
     "Have a function turn parameters of exactly this type into values that SQLite can store."},
    {"register_converter(typename: str, converter, /)", register_converter,
     "Have a function make values from the bytes in columns of this SQL type."},
    {"adapt(obj, proto = ?, alt = ?, /)", adapt, "Return obj as it would be passed to SQLite, or else alt."},
    {"enable_callback_tracebacks(enable: int, /)", enable_callback_tracebacks,
     "Choose whether exceptions in functions that SQLite calls go to sys.unraisablehook."},
    {0},
};

static void populate(Vm *vm, Module *module)
{
    /* The DB-API's level of thread safety for each of SQLite's: single-threaded, serialized, multi-threaded. */
    static const int thread_safety[] = {0, 3, 1};
    static const TypeSpec *const types[] = {&sqlite_connection_spec, &cursor_spec, &row_spec, &blob_spec,
                                            &prepare_protocol_spec};
    SqliteState *state = sqlite_state(vm);

#define X(name) "sqlite3_" #name,
    shared_library_bind(vm, "_sqlite3", "libsqlite3.so.0", (const char *const[]){SQLITE_FUNCTIONS(X) NULL},
                        &state->api);
#undef X
    sqlite_install_allocator(&state->api);
    __atomic_store_n(&user_data_function, state->api.user_data, __ATOMIC_RELAXED);

    state->Exception = exception_type(vm, EXC_Exception);
#define X(name, base) state->name = module_add_error(vm, module, "sqlite3." #name, state->base);
    SQLITE_ERRORS(X)
#undef X
    for (size_t i = 0; i < COUNT_OF(types); i++)
        module_add(vm, module, strchr(types[i]->name, '.') + 1, to_value(type_from_spec(vm, types[i])));

    module_add(vm, module, "adapters", to_value(state->adapters = dict_new(vm)));
    module_add(vm, module, "converters", to_value(state->converters = dict_new(vm)));
    module_add(vm, module, "sqlite_version", text_from_sqlite(vm, state->api.libversion()));
    module_add(vm, module, "_deprecated_version", to_value(NAME("2.6.0")));
    module_add_int(vm, module, "threadsafety", thread_safety[state->api.threadsafe()]);
    module_add_constants(vm, module, statuses);
    module_add_constants(vm, module, other_constants);
}

const ModuleSpec sqlite_module = {
    .name = "_sqlite3",
    .doc = "The native part of the sqlite3 package.",
    .functions = functions,
    .populate = populate,
};
