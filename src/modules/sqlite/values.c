/* Values between Python and SQLite: adapters, parameters, and the results of functions. */
#include "modules/sqlite/sqlite.h"

#include "base/utf8.h"
#include "object/buffer.h"
#include "object/bytes.h"
#include "object/codec.h"
#include "object/descriptor.h"

/* ---- From SQLite ---- */

Span value_bytes(Vm *vm, const Sqlite *api, sqlite3_value *value)
{
    /* The pointer comes first, as asking for it may convert the value. Text is in UTF-8 whatever the file has. */
    int type = api->value_type(value);
    bool is_due = type == SQLITE_BLOB && api->value_bytes(value); /* A failure to expand a blob turns it into NULL. */
    const void *data;

    ON_ACCOUNT(vm, data = type == SQLITE_TEXT ? api->value_text(value) : api->value_blob(value));

    size_t size = (size_t)api->value_bytes(value);
    if (!data && (size || is_due || type == SQLITE_TEXT))
        raise_no_memory(vm);
    return (Span){(char *)(data ?: ""), size};
}

Value value_from_sqlite(Vm *vm, const Sqlite *api, sqlite3_value *value)
{
    int type = api->value_type(value);

    if (type == SQLITE_NULL)
        return NONE;
    if (type == SQLITE_INTEGER)
        return int_from_int64(vm, api->value_int64(value));
    if (type == SQLITE_FLOAT)
        return float_new(vm, api->value_double(value));

    Span bytes = value_bytes(vm, api, value);
    if (type == SQLITE_TEXT)
        return to_value(str_decode_utf8(vm, bytes.data, bytes.size, NULL, NULL));
    return to_value(bytes_new(vm, bytes.data, bytes.size));
}

Value text_from_sqlite(Vm *vm, const char *text)
{
    return text ? to_value(str_decode_utf8(vm, text, strlen(text), "replace", NULL)) : NONE;
}

/* ---- To SQLite ---- */

static void refuse_surrogates(Vm *vm, Str *text)
{
    if (!str_is_ascii(text) && utf8_find_surrogate(text->data, text->size) < text->size)
        str_encode(vm, text, NULL, NULL);
}

const char *sql_text(Vm *vm, Str *text)
{
    refuse_surrogates(vm, text);
    return str_text(vm, text);
}

/* A value in one of SQLite's five classes. */
typedef struct Datum {
    int type; /* 0 if it has no such form */
    int64_t integer;
    double real;
    Span bytes;
} Datum;

static Datum datum_of(Vm *vm, Value value)
{
    Datum datum = {SQLITE_INTEGER};

    if (is_int(value)) {
        if (!int_to_int64(value, &datum.integer))
            raise_error(vm, EXC_OverflowError, "Python int too large to convert to SQLite INTEGER");
        return datum;
    }
    if (is_float(value))
        return (Datum){SQLITE_FLOAT, .real = as_float(value)};
    if (is_str(value)) {
        refuse_surrogates(vm, as_str(value));
        return (Datum){SQLITE_TEXT, .bytes = {(char *)as_str(value)->data, as_str(value)->size}};
    }
    if (has_buffer(vm, value)) {
        /* SQLite would take a null pointer for NULL. */
        Span bytes = buffer_span(vm, value);
        return (Datum){SQLITE_BLOB, .bytes = {bytes.data ?: "", bytes.size}};
    }
    return (Datum){value == NONE ? SQLITE_NULL : 0};
}

void result_set(Vm *vm, const Sqlite *api, sqlite3_context *context, Value value)
{
    Datum datum = datum_of(vm, value);

    if (datum.type == SQLITE_NULL)
        api->result_null(context);
    else if (datum.type == SQLITE_INTEGER)
        api->result_int64(context, datum.integer);
    else if (datum.type == SQLITE_FLOAT)
        api->result_double(context, datum.real);
    else if (datum.type == SQLITE_TEXT)
        ON_ACCOUNT(vm, api->result_text64(context, datum.bytes.data, datum.bytes.size, SQLITE_TRANSIENT, SQLITE_UTF8));
    else if (datum.type == SQLITE_BLOB)
        ON_ACCOUNT(vm, api->result_blob64(context, datum.bytes.data, datum.bytes.size, SQLITE_TRANSIENT));
    else
        RAISE_SQLITE(vm, ProgrammingError, "User-defined functions cannot return '%T' values to SQLite", value);
}

static int bind(Vm *vm, const Sqlite *api, sqlite3_stmt *statement, int position, Value value)
{
    Datum datum = datum_of(vm, value);
    int status;

    switch (datum.type) {
    case SQLITE_NULL:
        return api->bind_null(statement, position);
    case SQLITE_INTEGER:
        return api->bind_int64(statement, position, datum.integer);
    case SQLITE_FLOAT:
        return api->bind_double(statement, position, datum.real);
    case SQLITE_TEXT:
        ON_ACCOUNT(vm, status = api->bind_text64(statement, position, datum.bytes.data, datum.bytes.size,
                                                 SQLITE_TRANSIENT, SQLITE_UTF8));
        return status;
    case SQLITE_BLOB:
        ON_ACCOUNT(vm, status =
                           api->bind_blob64(statement, position, datum.bytes.data, datum.bytes.size, SQLITE_TRANSIENT));
        return status;
    default:
        RAISE_SQLITE(vm, ProgrammingError, "Error binding parameter %d: type '%T' is not supported", position, value);
    }
}

void parameters_bind(Vm *vm, Connection *connection, const Handle *statement, const List *values)
{
    for (size_t i = 0; i < values->len; i++) {
        int status = bind(vm, connection->api, statement->pointer, (int)i + 1, values->items[i]);
        if (status != SQLITE_OK)
            raise_status(vm, status, connection->api->errstr(status));
    }
}

/* ---- Adapting ---- */

static Value prepare_protocol_init(Vm *vm, Value self, const Arg *arg)
{
    return NONE;
}

const TypeSpec prepare_protocol_spec = {
    .name = "sqlite3.PrepareProtocol",
    .init = {"PrepareProtocol(*args, **)", prepare_protocol_init, "What __conform__ is given, to adapt to SQLite."},
};

/* EMPTY if the object has no such method, or if that declines with None or a TypeError. */
static Value ask_to_adapt(Vm *vm, Value object, Str *name, Value other)
{
    Value method = get_attr_optional(vm, object, name);
    Value adapted = method ? call_catching(vm, EXC_TypeError, method, ARGS(other)) : EMPTY;

    return adapted == NONE ? EMPTY : adapted;
}

Value value_adapt(Vm *vm, Value value, Value protocol, Value otherwise)
{
    Value adapter = dict_get(vm, sqlite_state(vm)->adapters, TUPLE(vm, to_value(type_of(vm, value)), protocol));

    if (adapter)
        return CALL(vm, adapter, value);

    Value adapted = ask_to_adapt(vm, protocol, NAME("__adapt__"), value);
    adapted = adapted ?: ask_to_adapt(vm, value, NAME("__conform__"), protocol) ?: otherwise;
    if (!adapted)
        RAISE_SQLITE(vm, ProgrammingError, "can't adapt");
    return adapted;
}

static Value adapt_parameter(Vm *vm, Value value)
{
    bool is_plain = is_exact_int(value) || is_exact_float(value) || is_exact_str(value) || is_exact_bytes(value) ||
                    is_exact_bytearray(value) || value == NONE;

    if (is_plain && !sqlite_state(vm)->adapts_plain_types)
        return value;
    return value_adapt(vm, value, to_value(type_from_spec(vm, &prepare_protocol_spec)), value);
}

/* ---- Parameters ---- */

/* Python code may have closed the connection since the last call, and then there are none. */
static const char *placeholder_name(const Handle *statement, size_t index)
{
    return statement->pointer ? statement->api->bind_parameter_name(statement->pointer, (int)index + 1) : NULL;
}

static Value positional_parameter(Vm *vm, const Handle *statement, Value parameters, size_t index)
{
    const char *name = placeholder_name(statement, index);

    if (name && name[0] != '?')
        warn(vm, EXC_DeprecationWarning, 1,
             "Binding %zu ('%s') is a named parameter, but you supplied a sequence which requires nameless (qmark) "
             "placeholders. Starting with Python 3.14 an sqlite3.ProgrammingError will be raised.",
             index + 1, name);
    return get_item(vm, parameters, small_int((int64_t)index));
}

static Value named_parameter(Vm *vm, const Handle *statement, Value parameters, size_t index)
{
    const char *text = placeholder_name(statement, index);

    if (!text)
        RAISE_SQLITE(vm, ProgrammingError,
                     "Binding %zu has no name, but you supplied a dictionary (which has only names).", index + 1);

    Value name = text_from_sqlite(vm, text + 1), value = get_item_optional(vm, parameters, name);
    if (!value)
        RAISE_SQLITE(vm, ProgrammingError, "You did not supply a value for binding parameter :%S.", name);
    return value;
}

List *parameters_gather(Vm *vm, Connection *connection, const Handle *statement, Value parameters)
{
    size_t count = (size_t)connection->api->bind_parameter_count(statement->pointer);
    List *values = list_new(vm, count);
    bool by_name = is_dict(parameters);

    if (!by_name && !is_sequence(vm, parameters))
        RAISE_SQLITE(vm, ProgrammingError, "parameters are of unsupported type");

    size_t given = by_name ? count : value_len(vm, parameters);
    if (given != count)
        RAISE_SQLITE(vm, ProgrammingError,
                     "Incorrect number of bindings supplied. The current statement uses %zu, and there are %zu "
                     "supplied.",
                     count, given);
    for (size_t i = 0; i < count; i++) {
        Value value = (by_name ? named_parameter : positional_parameter)(vm, statement, parameters, i);
        list_append(vm, values, adapt_parameter(vm, value));
    }
    return values;
}
