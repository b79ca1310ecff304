/* SSLSession: what a client keeps in order to resume a connection. Each holds a copy of its own, because OpenSSL
 * spoils the original when a connection is dropped. */
#include "modules/ssl/ssl.h"

typedef struct Session {
    Object object;
    REF(TlsContext) context;
    SSL_SESSION *native;
    size_t noted_size;
} Session;

static SSL_SESSION *native_of(Value self)
{
    return ((Session *)self)->native;
}

Value connection_get_session(Vm *vm, Value self)
{
    const Connection *connection = (Connection *)self;
    const SSL_SESSION *original = openssl.SSL_get_session(connection->native);

    if (!original)
        return NONE;

    Session *session = NEW(vm, session_spec);
    gc_set(vm, session, context, connection->context);
    if (!(session->native = openssl.SSL_SESSION_dup(original)))
        raise_no_memory(vm);
    heap_note_outside_memory(vm, &session->noted_size, SESSION_WEIGHT);
    return to_value(session);
}

void connection_set_session(Vm *vm, Value self, Value session)
{
    const Connection *connection = (Connection *)self;

    if (!session || !has_spec(vm, session, &session_spec))
        raise_error(vm, EXC_TypeError, "Value is not a SSLSession.");
    if (((Session *)session)->context != connection->context)
        raise_error(vm, EXC_ValueError, "Session refers to a different SSLContext.");
    if (connection->is_server)
        raise_error(vm, EXC_ValueError, "Cannot set session for server-side SSLSocket.");
    if (connection->is_busy || openssl.SSL_is_init_finished(connection->native))
        raise_error(vm, EXC_ValueError, "Cannot set session after handshake.");

    SSL_SESSION *copy = openssl.SSL_SESSION_dup(native_of(session));
    bool succeeded = copy && openssl.SSL_set_session(connection->native, copy);
    openssl.SSL_SESSION_free(copy);
    if (!succeeded)
        raise_tls_error(vm, NULL);
}

static void session_release(Vm *vm, Object *object)
{
    openssl.SSL_SESSION_free(native_of(to_value(object)));
    heap_note_outside_memory(vm, &((Session *)object)->noted_size, 0);
}

static Value session_id(Vm *vm, Value self)
{
    unsigned size;
    const unsigned char *id = openssl.SSL_SESSION_get_id(native_of(self), &size);

    return to_value(bytes_new(vm, id, size));
}

static Value session_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !has_spec(vm, other, &session_spec))
        return NOT_IMPLEMENTED;
    return compare_op(vm, op, session_id(vm, self), session_id(vm, other));
}

static Value session_time(Vm *vm, Value self)
{
    return small_int(openssl.SSL_SESSION_get_time(native_of(self)));
}

static Value session_timeout(Vm *vm, Value self)
{
    return small_int(openssl.SSL_SESSION_get_timeout(native_of(self)));
}

static Value session_has_ticket(Vm *vm, Value self)
{
    return bool_value(openssl.SSL_SESSION_has_ticket(native_of(self)));
}

static Value session_ticket_lifetime(Vm *vm, Value self)
{
    return int_from_uint64(vm, openssl.SSL_SESSION_get_ticket_lifetime_hint(native_of(self)));
}

static const Accessor session_accessors[] = {
    {"id", session_id},
    {"time", session_time},
    {"timeout", session_timeout},
    {"has_ticket", session_has_ticket},
    {"ticket_lifetime_hint", session_ticket_lifetime},
    {0},
};

const TypeSpec session_spec = {
    .name = "_ssl.SSLSession",
    .doc = "A TLS session that a later connection can resume.",
    .size = sizeof(Session),
    .flags = TYPE_UNHASHABLE,
    .traced = TRACED(Session, context, context),
    .release = session_release,
    .slots = {.compare = session_compare},
    .accessors = session_accessors,
};
