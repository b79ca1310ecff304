/* _SSLSocket: making a connection, and what it has negotiated. */
#include "modules/socket/socket.h"
#include "modules/ssl/ssl.h"
#include "object/codec.h"
#include "object/descriptor.h"

#include <arpa/inet.h>

static Connection *as_connection(Value self)
{
    return (Connection *)self;
}

static SSL *native_of(Value self)
{
    return as_connection(self)->native;
}

/* ---- Making one ---- */

/* A name is sent to the server, and an address is not. Either is checked against the certificate. */
static void expect_server(Vm *vm, Connection *connection, Value hostname)
{
    X509_VERIFY_PARAM *verification = openssl.SSL_get0_param(connection->native);
    struct in6_addr ignored;

    if (!is_str(hostname))
        raise_error(vm, EXC_TypeError, "server_hostname must be str or None, not %T", hostname);

    const Bytes *name = str_encode(vm, as_str(hostname), "ascii", NULL);
    if (strlen(name->data) != name->size)
        raise_error(vm, EXC_TypeError, "server_hostname must be a string without null bytes");
    if (!name->size || name->data[0] == '.')
        raise_error(vm, EXC_ValueError, "server_hostname cannot be an empty string or start with a leading dot.");
    gc_set(vm, connection, server_hostname, hostname);

    bool is_address = inet_pton(AF_INET, name->data, &ignored) == 1 || inet_pton(AF_INET6, name->data, &ignored) == 1;
    if (!is_address && !openssl.SSL_ctrl(connection->native, SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name,
                                         (void *)name->data))
        raise_tls_error(vm, NULL);
    if (connection->context->checks_hostname &&
        !(is_address ? openssl.X509_VERIFY_PARAM_set1_ip_asc(verification, name->data)
                     : openssl.X509_VERIFY_PARAM_set1_host(verification, name->data, name->size)))
        raise_tls_error(vm, NULL);
}

static void allow_late_authentication(const Connection *connection)
{
    int mode = openssl.SSL_get_verify_mode(connection->native);

    if (!connection->is_server)
        openssl.SSL_set_post_handshake_auth(connection->native, true);
    else if (mode & SSL_VERIFY_PEER)
        openssl.SSL_set_verify(connection->native, mode | SSL_VERIFY_POST_HANDSHAKE, NULL);
}

/* The arguments are server_side, server_hostname, owner and session. */
static Connection *connection_new(Vm *vm, TlsContext *context, const Arg *arg)
{
    Connection *connection = NEW(vm, connection_spec);

    connection->vm = vm;
    connection->is_server = arg[0].flag;
    if (context->protocol == (connection->is_server ? PROTOCOL_TLS_CLIENT : PROTOCOL_TLS_SERVER))
        raise_tls_error(vm, connection->is_server ? "Cannot create a server socket with a PROTOCOL_TLS_CLIENT context"
                                                  : "Cannot create a client socket with a PROTOCOL_TLS_SERVER context");
    gc_set(vm, connection, context, context);
    gc_set(vm, connection, owner, arg[2].value == NONE ? EMPTY : arg[2].value);
    if (!(connection->native = openssl.SSL_new(context->native)) ||
        !openssl.SSL_set_ex_data(connection->native, 0, connection))
        raise_tls_error(vm, NULL);
    (connection->is_server ? openssl.SSL_set_accept_state : openssl.SSL_set_connect_state)(connection->native);
    heap_note_outside_memory(vm, &connection->noted_size, CONNECTION_WEIGHT);
    connection_watch_messages(connection);
    if (context->post_handshake_auth)
        allow_late_authentication(connection);
    if (arg[1].value != NONE)
        expect_server(vm, connection, arg[1].value);
    if (arg[3].value != NONE)
        connection_set_session(vm, to_value(connection), arg[3].value);
    return connection;
}

Value context_wrap_socket(Vm *vm, Value self, const Arg *arg)
{
    if (!has_spec(vm, arg[0].value, &socket_spec))
        raise_error(vm, EXC_TypeError, "_wrap_socket() argument 'sock' must be _socket.socket, not %T", arg[0].value);

    Connection *connection = connection_new(vm, (TlsContext *)self, arg + 1);
    connection_attach_socket(vm, connection, arg[0].value);
    return to_value(connection);
}

Value context_wrap_bio(Vm *vm, Value self, const Arg *arg)
{
    if (!has_spec(vm, arg[0].value, &memory_bio_spec) || !has_spec(vm, arg[1].value, &memory_bio_spec))
        raise_error(vm, EXC_TypeError, "_wrap_bio() needs two _ssl.MemoryBIO objects");

    Connection *connection = connection_new(vm, (TlsContext *)self, arg + 2);
    gc_set(vm, connection, incoming, (MemoryBio *)arg[0].value);
    gc_set(vm, connection, outgoing, (MemoryBio *)arg[1].value);

    BIO *incoming = connection->incoming->native, *outgoing = connection->outgoing->native;
    openssl.BIO_up_ref(incoming);
    if (outgoing != incoming)
        openssl.BIO_up_ref(outgoing);
    openssl.SSL_set_bio(connection->native, incoming, outgoing);
    return to_value(connection);
}

static void connection_release(Vm *vm, Object *object)
{
    openssl.SSL_free(((Connection *)object)->native);
    openssl.BIO_meth_free(((Connection *)object)->transport);
    heap_note_outside_memory(vm, &((Connection *)object)->noted_size, 0);
}

/* ---- The peer's certificates ---- */

static Value connection_getpeercert(Vm *vm, Value self, const Arg *arg)
{
    if (!openssl.SSL_is_init_finished(native_of(self)))
        raise_error(vm, EXC_ValueError, "handshake not done yet");

    X509 *certificate = openssl.SSL_get0_peer_certificate(native_of(self));
    if (!certificate)
        return NONE;
    if (arg[0].flag)
        return certificate_encode(vm, certificate, ENCODING_DER);

    /* What nobody has checked is not worth describing. */
    bool was_verified = openssl.SSL_CTX_get_verify_mode(as_connection(self)->context->native) & SSL_VERIFY_PEER;
    return was_verified ? certificate_describe(vm, certificate) : to_value(dict_new(vm));
}

/* `first` may be NULL. */
static Value chain_list(Vm *vm, X509 *first, const STACK_OF(X509) * chain)
{
    if (!chain)
        return NONE;

    List *list = list_new(vm, 0);
    if (first)
        list_append(vm, list, certificate_new(vm, first));
    for (int i = 0; i < STACK_COUNT(chain); i++)
        list_append(vm, list, certificate_new(vm, STACK_ITEM(chain, i)));
    return to_value(list);
}

/* On a server, OpenSSL leaves the peer's own certificate out of this chain. */
static Value connection_unverified_chain(Vm *vm, Value self, const Arg *arg)
{
    return chain_list(vm, as_connection(self)->is_server ? openssl.SSL_get0_peer_certificate(native_of(self)) : NULL,
                      openssl.SSL_get_peer_cert_chain(native_of(self)));
}

static Value connection_verified_chain(Vm *vm, Value self, const Arg *arg)
{
    return chain_list(vm, NULL, openssl.SSL_get0_verified_chain(native_of(self)));
}

static Value connection_request_certificate(Vm *vm, Value self, const Arg *arg)
{
    if (!openssl.SSL_verify_client_post_handshake(native_of(self)))
        raise_tls_error(vm, NULL);
    return NONE;
}

/* ---- What was negotiated ---- */

static Value cipher_summary(Vm *vm, const SSL_CIPHER *cipher)
{
    return TUPLE(vm, os_text(vm, openssl.SSL_CIPHER_get_name(cipher)),
                 os_text(vm, openssl.SSL_CIPHER_get_version(cipher)),
                 small_int(openssl.SSL_CIPHER_get_bits(cipher, NULL)));
}

static Value connection_cipher(Vm *vm, Value self, const Arg *arg)
{
    const SSL_CIPHER *cipher = openssl.SSL_get_current_cipher(native_of(self));

    return cipher ? cipher_summary(vm, cipher) : NONE;
}

static Value connection_shared_ciphers(Vm *vm, Value self, const Arg *arg)
{
    const void *own = openssl.SSL_get_ciphers(native_of(self)),
               *offered = openssl.SSL_get_client_ciphers(native_of(self));

    if (!own || !offered)
        return NONE;

    List *shared = list_new(vm, 0);
    for (int i = 0; i < STACK_COUNT(own); i++) {
        int j = 0;

        while (j < STACK_COUNT(offered) && STACK_ITEM(offered, j) != STACK_ITEM(own, i))
            j++;
        if (j < STACK_COUNT(offered))
            list_append(vm, shared, cipher_summary(vm, STACK_ITEM(own, i)));
    }
    return to_value(shared);
}

static Value connection_version(Vm *vm, Value self, const Arg *arg)
{
    return openssl.SSL_is_init_finished(native_of(self)) ? os_text(vm, openssl.SSL_get_version(native_of(self))) : NONE;
}

static Value connection_alpn_protocol(Vm *vm, Value self, const Arg *arg)
{
    const unsigned char *name;
    unsigned size;

    openssl.SSL_get0_alpn_selected(native_of(self), &name, &size);
    return size ? to_value(str_decode_utf8(vm, (const char *)name, size, "strict", NULL)) : NONE;
}

static Value connection_compression(Vm *vm, Value self, const Arg *arg)
{
    const COMP_METHOD *method = openssl.SSL_get_current_compression(native_of(self));

    return optional_text(vm, method ? openssl.SSL_COMP_get_name(method) : NULL);
}

/* RFC 5929: the first Finished message, which is the client's unless the session was resumed. */
static Value connection_channel_binding(Vm *vm, Value self, const Arg *arg)
{
    bool is_ours = as_connection(self)->is_server == (bool)openssl.SSL_session_reused(native_of(self));
    char message[128];

    if (strcmp(arg[0].text, "tls-unique") != 0)
        raise_error(vm, EXC_ValueError, "'%s' channel binding type not implemented", arg[0].text);

    size_t size =
        (is_ours ? openssl.SSL_get_finished : openssl.SSL_get_peer_finished)(native_of(self), message, sizeof message);
    return size ? to_value(bytes_new(vm, message, MIN(size, sizeof message))) : NONE;
}

static Value connection_pending(Vm *vm, Value self, const Arg *arg)
{
    return small_int(openssl.SSL_pending(native_of(self)));
}

static Value get_session_reused(Vm *vm, Value self)
{
    return bool_value(openssl.SSL_session_reused(native_of(self)));
}

static Value get_context(Vm *vm, Value self)
{
    return to_value(as_connection(self)->context);
}

static void set_context(Vm *vm, Value self, Value context)
{
    if (!context || !has_spec(vm, context, &tls_context_spec))
        raise_error(vm, EXC_TypeError, "The value must be a SSLContext");
    if (!openssl.SSL_set_SSL_CTX(native_of(self), ((TlsContext *)context)->native))
        raise_tls_error(vm, NULL);
    gc_set(vm, as_connection(self), context, (TlsContext *)context);
}

static const Method connection_methods[] = {
    {"do_handshake()", connection_do_handshake, "Carry out the handshake."},
    {"read(size: index, buffer = ?, /)", connection_read,
     "Read up to size bytes; with a buffer, into it, returning the count."},
    {"write(b: buffer, /)", connection_write, "Write some of the bytes, and return the count."},
    {"pending()", connection_pending, "Return how many bytes are decrypted and waiting."},
    {"shutdown()", connection_shutdown, "End TLS in good order, and return the socket."},
    {"getpeercert(der: bool = False, /)", connection_getpeercert,
     "Return the peer's certificate, described or as DER."},
    {"get_unverified_chain()", connection_unverified_chain, "Return the certificates that the peer sent."},
    {"get_verified_chain()", connection_verified_chain, "Return the chain from the peer to a trusted certificate."},
    {"verify_client_post_handshake()", connection_request_certificate, "Ask a TLS 1.3 client for its certificate."},
    {"cipher()", connection_cipher, "Return the cipher's name, protocol and strength."},
    {"shared_ciphers()", connection_shared_ciphers, "On a server, return the ciphers that both sides have."},
    {"version()", connection_version, "Return the version of TLS in use."},
    {"selected_alpn_protocol()", connection_alpn_protocol, "Return the application protocol that was agreed."},
    {"compression()", connection_compression, "Return the name of the compression in use."},
    {"get_channel_binding(cb_type: text = 'tls-unique')", connection_channel_binding,
     "Return bytes that identify this connection."},
    {0},
};

static const Accessor connection_accessors[] = {
    {"context", get_context, set_context},
    {"session", connection_get_session, connection_set_session},
    {"session_reused", get_session_reused},
    {0},
};

static const Member connection_members[] = {
    {"server_side", offsetof(Connection, is_server), MEMBER_BOOL},
    {"server_hostname", offsetof(Connection, server_hostname)},
    {"owner", offsetof(Connection, owner), MEMBER_WRITABLE},
    {0},
};

const TypeSpec connection_spec = {
    .name = "_ssl._SSLSocket",
    .doc = "One end of a TLS connection.",
    .size = sizeof(Connection),
    .traced = TRACED(Connection, context, pending_error),
    .release = connection_release,
    .methods = connection_methods,
    .accessors = connection_accessors,
    .members = connection_members,
};
