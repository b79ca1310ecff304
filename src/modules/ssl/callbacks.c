/* What OpenSSL asks or tells a program in the middle of a handshake. */
#include "modules/ssl/ssl.h"
#include "object/buffer.h"
#include "object/codec.h"
#include "object/descriptor.h"

static Connection *connection_of(const SSL *native)
{
    return openssl.SSL_get_ex_data(native, 0);
}

/* The object that the program knows the connection by. */
static Value face_of(const Connection *connection)
{
    return connection->owner ? connection->owner : to_value_or_none(connection->socket);
}

/* EMPTY for None. */
static Value checked_callback(Vm *vm, Value callback, const char *complaint)
{
    if (!callback || (callback != NONE && !is_callable(vm, callback)))
        raise_error(vm, EXC_TypeError, "%s", complaint);
    return callback == NONE ? EMPTY : callback;
}

/* ---- The application protocol ---- */

static int choose_protocol(SSL *native, const unsigned char **chosen, unsigned char *chosen_size,
                           const unsigned char *offered, unsigned offered_size, void *unused)
{
    const Bytes *own = connection_of(native)->context->alpn_protocols;
    bool agreed = own && own->size && offered_size &&
                  openssl.SSL_select_next_proto((unsigned char **)chosen, chosen_size, (const unsigned char *)own->data,
                                                (unsigned)own->size, offered, offered_size) == OPENSSL_NPN_NEGOTIATED;

    return agreed ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_NOACK;
}

Value context_set_alpn_protocols(Vm *vm, Value self, const Arg *arg)
{
    TlsContext *context = (TlsContext *)self;
    Bytes *protocols = bytes_new(vm, arg[0].span->data, arg[0].span->size);

    if (protocols->size > UINT16_MAX ||
        openssl.SSL_CTX_set_alpn_protos(context->native, (unsigned char *)protocols->data, (unsigned)protocols->size))
        raise_error(vm, EXC_ValueError, "malformed list of protocols");
    gc_set(vm, context, alpn_protocols, protocols);
    openssl.SSL_CTX_set_alpn_select_cb(context->native, choose_protocol, NULL);
    return NONE;
}

/* ---- The server's name ---- */

typedef struct NameQuery {
    Connection *connection;
    int alert; /* what to refuse with if the query goes no further */
    bool is_accepted;
} NameQuery;

static void ask_about_name(Vm *vm, void *data)
{
    NameQuery *query = data;
    const Connection *connection = query->connection;
    const char *name = openssl.SSL_get_servername(connection->native, TLSEXT_NAMETYPE_host_name);
    Value text = name ? to_value(str_decode(vm, name, strlen(name), "ascii", NULL)) : NONE;

    query->alert = SSL_AD_HANDSHAKE_FAILURE;

    Value verdict =
        CALL(vm, connection->context->sni_callback, face_of(connection), text, to_value(connection->context));
    query->alert = SSL_AD_INTERNAL_ERROR;
    query->is_accepted = verdict == NONE;
    if (!query->is_accepted)
        query->alert = to_c_int(vm, verdict);
}

static int judge_server_name(SSL *native, int *alert, void *unused)
{
    NameQuery query = {connection_of(native), SSL_AD_INTERNAL_ERROR};
    Value callback = query.connection->context->sni_callback;
    Value error = callback ? protect(query.connection->vm, ask_about_name, &query) : EMPTY;

    if (error)
        report_unraisable(query.connection->vm, error, NULL, callback);
    if (!callback || query.is_accepted)
        return SSL_TLSEXT_ERR_OK;
    *alert = query.alert;
    return SSL_TLSEXT_ERR_ALERT_FATAL;
}

void context_set_sni_callback(Vm *vm, Value self, Value callback)
{
    TlsContext *context = (TlsContext *)self;

    if (context->protocol == PROTOCOL_TLS_CLIENT)
        raise_error(vm, EXC_ValueError, "sni_callback cannot be set on TLS_CLIENT context");
    gc_set(vm, context, sni_callback, checked_callback(vm, callback, "not a callable object"));
    openssl.SSL_CTX_callback_ctrl(context->native, SSL_CTRL_SET_TLSEXT_SERVERNAME_CB,
                                  context->sni_callback ? (void (*)(void))judge_server_name : NULL);
}

/* ---- Keys shared in advance ---- */

typedef struct KeyQuery {
    Value callback;
    const char *question; /* the server's hint, or the client's identity */
    Span identity, key;   /* room for the answers; a server gives no identity */
} KeyQuery;

static void ask_for_key(Vm *vm, void *data)
{
    KeyQuery *query = data;
    Value key =
        CALL(vm, query->callback, optional_text(vm, query->question && *query->question ? query->question : NULL));
    const char *identity = "";

    if (query->identity.data) {
        if (!is_tuple(key) || as_tuple(key)->len != 2 ||
            !(is_str(as_tuple(key)->items[0]) || as_tuple(key)->items[0] == NONE))
            raise_error(vm, EXC_TypeError, "the callback must return (identity, key)");
        identity = as_tuple(key)->items[0] == NONE ? "" : str_text(vm, as_str(as_tuple(key)->items[0]));
        key = as_tuple(key)->items[1];
    }

    Span bytes = buffer_span(vm, key);
    if (bytes.size > query->key.size || (query->identity.data && strlen(identity) >= query->identity.size))
        raise_error(vm, EXC_ValueError, "the identity or the key is too long");
    if (query->identity.data)
        memcpy(query->identity.data, identity, strlen(identity) + 1);
    memcpy(query->key.data, bytes.data, query->key.size = bytes.size);
}

/* Gives the key's size, or 0 for none. */
static unsigned find_key(Vm *vm, KeyQuery query)
{
    Value error = query.callback ? protect(vm, ask_for_key, &query) : EMPTY;

    if (error)
        report_unraisable(vm, error, NULL, query.callback);
    return query.callback && !error ? (unsigned)query.key.size : 0;
}

static unsigned find_client_key(SSL *native, const char *hint, char *identity, unsigned identity_room,
                                unsigned char *key, unsigned key_room)
{
    const Connection *connection = connection_of(native);

    return find_key(
        connection->vm,
        (KeyQuery){connection->context->psk_client_callback, hint, {identity, identity_room}, {(char *)key, key_room}});
}

static unsigned find_server_key(SSL *native, const char *identity, unsigned char *key, unsigned key_room)
{
    const Connection *connection = connection_of(native);

    return find_key(connection->vm,
                    (KeyQuery){connection->context->psk_server_callback, identity, .key = {(char *)key, key_room}});
}

Value context_set_psk_client_callback(Vm *vm, Value self, const Arg *arg)
{
    TlsContext *context = (TlsContext *)self;

    if (context->protocol == PROTOCOL_TLS_SERVER)
        raise_tls_error(vm, "Cannot add PSK client callback to a PROTOCOL_TLS_SERVER context");
    gc_set(vm, context, psk_client_callback, checked_callback(vm, arg[0].value, "callback must be callable"));
    openssl.SSL_CTX_set_psk_client_callback(context->native, context->psk_client_callback ? find_client_key : NULL);
    return NONE;
}

Value context_set_psk_server_callback(Vm *vm, Value self, const Arg *arg)
{
    TlsContext *context = (TlsContext *)self;

    if (context->protocol == PROTOCOL_TLS_CLIENT)
        raise_tls_error(vm, "Cannot add PSK server callback to a PROTOCOL_TLS_CLIENT context");
    gc_set(vm, context, psk_server_callback, checked_callback(vm, arg[0].value, "callback must be callable"));
    if (!openssl.SSL_CTX_use_psk_identity_hint(context->native, arg[1].text))
        raise_tls_error(vm, "failed to set server identity hint");
    openssl.SSL_CTX_set_psk_server_callback(context->native, context->psk_server_callback ? find_server_key : NULL);
    return NONE;
}

/* ---- Debugging: messages and keys ---- */

/* What `work` raises is kept for the call that OpenSSL is serving. */
static void observe(Connection *connection, void (*work)(Vm *vm, void *data), void *data)
{
    if (!connection->pending_error)
        gc_set(connection->vm, connection, pending_error, protect(connection->vm, work, data));
}

typedef struct Message {
    const Connection *connection;
    int is_outgoing, version, content;
    const unsigned char *data;
    size_t size;
} Message;

static void show_message(Vm *vm, void *data)
{
    const Message *message = data;
    const unsigned char *byte = message->data;
    int version = message->version, type = -1;

    if (message->content == SSL3_RT_HEADER && message->size >= 3)
        version = byte[1] << 8 | byte[2];
    if (message->content == SSL3_RT_CHANGE_CIPHER_SPEC)
        type = SSL3_MT_CHANGE_CIPHER_SPEC;
    else if (message->size > (size_t)(message->content == SSL3_RT_ALERT))
        type = byte[message->content == SSL3_RT_ALERT];
    CALL(vm, message->connection->context->message_callback, face_of(message->connection),
         to_value(message->is_outgoing ? NAME("write") : NAME("read")), small_int(version), small_int(message->content),
         small_int(type), to_value(bytes_new(vm, byte, message->size)));
}

static void note_message(int is_outgoing, int version, int content, const void *data, size_t size, SSL *native,
                         void *unused)
{
    Connection *connection = connection_of(native);

    if (connection->context->message_callback)
        observe(connection, show_message, &(Message){connection, is_outgoing, version, content, data, size});
}

void connection_watch_messages(Connection *connection)
{
    openssl.SSL_set_msg_callback(connection->native, note_message);
}

void context_set_message_callback(Vm *vm, Value self, Value callback)
{
    gc_set(vm, (TlsContext *)self, message_callback, checked_callback(vm, callback, "callback must be callable."));
}

typedef struct KeyLine {
    Value file;
    const char *text;
} KeyLine;

static void write_key_line(Vm *vm, void *data)
{
    const KeyLine *line = data;

    call_method(vm, line->file, NAME("write"),
                ARGS(to_value(str_encode(vm, str_format(vm, "%s\n", line->text), NULL, NULL))));
}

static void log_key(const SSL *native, const char *text)
{
    Connection *connection = connection_of(native);

    if (connection->context->keylog_file)
        observe(connection, write_key_line, &(KeyLine){connection->context->keylog_file, text});
}

void context_set_keylog_name(Vm *vm, Value self, Value name)
{
    TlsContext *context = (TlsContext *)self;
    Value file = context->keylog_file;

    gc_set(vm, context, keylog_file, EMPTY);
    gc_set(vm, context, keylog_name, EMPTY);
    if (file)
        call_method(vm, file, NAME("close"), NO_ARGS);
    if (!name || name == NONE)
        return;
    file = CALL(vm, import_attribute(vm, "_io", "FileIO"), path_from_value(vm, name), to_value(NAME("a")));
    gc_set(vm, context, keylog_file, file);
    gc_set(vm, context, keylog_name, name);
    if (call_method(vm, file, NAME("tell"), NO_ARGS) == small_int(0))
        write_key_line(vm, &(KeyLine){file, "# TLS secrets log file, generated by OpenSSL / Python"});
    openssl.SSL_CTX_set_keylog_callback(context->native, log_key);
}
