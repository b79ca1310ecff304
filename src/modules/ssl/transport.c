/* The calls on a connection that move bytes, and the socket under them.
 *
 * OpenSSL reads and writes the socket without waiting. When it wants more, the wait happens out here, under the
 * socket's timeout, and the call is made again. */
#include "modules/socket/socket.h"
#include "modules/ssl/ssl.h"
#include "object/buffer.h"

#include <errno.h>
#include <poll.h>

/* ---- The socket, as a BIO ---- */

static int note_transfer(BIO *bio, ssize_t count, int direction)
{
    Connection *connection = openssl.BIO_get_data(bio);

    connection->socket_error = count < 0 ? errno : 0;
    connection->reached_end |= count == 0 && direction == BIO_FLAGS_READ;
    openssl.BIO_clear_flags(bio, BIO_FLAGS_RWS | BIO_FLAGS_SHOULD_RETRY);
    if (connection->socket_error == EAGAIN || connection->socket_error == EINTR)
        openssl.BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return (int)count;
}

static int descriptor_under(BIO *bio)
{
    return ((Socket *)((Connection *)openssl.BIO_get_data(bio))->socket)->fd;
}

static int transport_read(BIO *bio, char *data, int size)
{
    return note_transfer(bio, recv(descriptor_under(bio), data, (size_t)size, MSG_DONTWAIT), BIO_FLAGS_READ);
}

static int transport_write(BIO *bio, const char *data, int size)
{
    return note_transfer(bio, send(descriptor_under(bio), data, (size_t)size, MSG_DONTWAIT | MSG_NOSIGNAL),
                         BIO_FLAGS_WRITE);
}

static long transport_control(BIO *bio, int command, long number, void *pointer)
{
    return command == BIO_CTRL_FLUSH ||
           (command == BIO_CTRL_EOF && ((Connection *)openssl.BIO_get_data(bio))->reached_end);
}

void connection_attach_socket(Vm *vm, Connection *connection, Value socket)
{
    BIO_METHOD *method = connection->transport = openssl.BIO_meth_new(BIO_TYPE_SOURCE_SINK, "socket");
    BIO *bio = method ? openssl.BIO_new(method) : NULL;

    if (!bio)
        raise_no_memory(vm);
    gc_set(vm, connection, socket, socket);
    openssl.BIO_meth_set_read(method, transport_read);
    openssl.BIO_meth_set_write(method, transport_write);
    openssl.BIO_meth_set_ctrl(method, transport_control);
    openssl.BIO_set_data(bio, connection);
    openssl.BIO_set_init(bio, true);
    openssl.SSL_set_bio(connection->native, bio, bio);
}

/* ---- Failures ---- */

static bool last_reason_is(int reason)
{
    unsigned long error = openssl.ERR_peek_last_error();

    return ERR_GET_LIB(error) == ERR_LIB_SSL && ERR_GET_REASON(error) == reason;
}

static Value refusal_of_certificate(Vm *vm, const Connection *connection)
{
    long result = openssl.SSL_get_verify_result(connection->native);

    if (result != X509_V_ERR_HOSTNAME_MISMATCH && result != X509_V_ERR_IP_ADDRESS_MISMATCH)
        return verification_error(vm, result, str_from_text(vm, openssl.X509_verify_cert_error_string(result)));
    return verification_error(vm, result,
                              str_format(vm, "%s mismatch, certificate is not valid for '%S'.",
                                         result == X509_V_ERR_HOSTNAME_MISMATCH ? "Hostname" : "IP address",
                                         to_value_or_none(connection->server_hostname)));
}

static NORETURN void raise_failure(Vm *vm, const Connection *connection, int code)
{
    static const char *const messages[] = {
        [SSL_ERROR_WANT_READ] = "The operation did not complete (read)",
        [SSL_ERROR_WANT_WRITE] = "The operation did not complete (write)",
        [SSL_ERROR_ZERO_RETURN] = "TLS/SSL connection has been closed (EOF)",
    };

    if (code == SSL_ERROR_SYSCALL && connection->socket_error) {
        openssl.ERR_clear_error();
        raise_os_error(vm, connection->socket_error, EMPTY, EMPTY);
    }
    if (last_reason_is(SSL_R_CERTIFICATE_VERIFY_FAILED))
        raise_value(vm, refusal_of_certificate(vm, connection));
    if (last_reason_is(SSL_R_UNEXPECTED_EOF_WHILE_READING) ||
        (code == SSL_ERROR_SYSCALL && !openssl.ERR_peek_last_error()))
        raise_value(vm, tls_error(vm, SSL_ERROR_EOF, "EOF occurred in violation of protocol"));
    raise_value(vm, tls_error(vm, code, (size_t)code < COUNT_OF(messages) ? messages[code] : NULL));
}

/* ---- Calls ---- */

typedef struct Transfer {
    Span data;
    size_t count;
} Transfer;

/* Positive for success, as OpenSSL's own are. */
typedef int Operation(SSL *native, Transfer *transfer);

/* Gives an SSL_ERROR_ code. */
static int attempt(Vm *vm, Connection *connection, Operation *operation, Transfer *transfer)
{
    if (connection->is_busy)
        raise_error(vm, EXC_RuntimeError, "a TLS connection can't be used while one of its callbacks runs");
    openssl.ERR_clear_error();
    connection->socket_error = 0;
    connection->is_busy = true;

    int result = operation(connection->native, transfer);
    Value error = connection->pending_error;
    connection->is_busy = false;
    if (connection->outgoing)
        memory_bio_note_size(vm, connection->outgoing);
    if (error) {
        gc_set(vm, connection, pending_error, EMPTY);
        rethrow(vm, error);
    }
    return openssl.SSL_get_error(connection->native, result);
}

/* False if the peer has closed the connection in good order, and did so first. */
static bool perform(Vm *vm, Connection *connection, Operation *operation, Transfer *transfer, const char *name)
{
    const Socket *socket = (Socket *)connection->socket;
    int64_t deadline = socket ? deadline_after(socket->timeout) : 0;

    for (;;) {
        int code = attempt(vm, connection, operation, transfer);

        if (code == SSL_ERROR_NONE)
            return true;
        if (code == SSL_ERROR_ZERO_RETURN && !(openssl.SSL_get_shutdown(connection->native) & SSL_SENT_SHUTDOWN))
            return false;
        if ((code != SSL_ERROR_WANT_READ && code != SSL_ERROR_WANT_WRITE) || !socket || socket->timeout == 0)
            raise_failure(vm, connection, code);
        if (!socket_wait(vm, socket, code == SSL_ERROR_WANT_READ ? POLLIN : POLLOUT, deadline))
            raise_error(vm, EXC_TimeoutError, "The %s operation timed out", name);
    }
}

static void complete(Vm *vm, Value self, Operation *operation, Transfer *transfer, const char *name)
{
    if (!perform(vm, (Connection *)self, operation, transfer, name))
        raise_failure(vm, (Connection *)self, SSL_ERROR_ZERO_RETURN);
}

static int shake_hands(SSL *native, Transfer *unused)
{
    return openssl.SSL_do_handshake(native);
}

Value connection_do_handshake(Vm *vm, Value self, const Arg *arg)
{
    complete(vm, self, shake_hands, NULL, "handshake");
    context_note_size(vm, ((Connection *)self)->context);
    return NONE;
}

static int write_some(SSL *native, Transfer *transfer)
{
    return openssl.SSL_write_ex(native, transfer->data.data, transfer->data.size, &transfer->count);
}

Value connection_write(Vm *vm, Value self, const Arg *arg)
{
    Transfer transfer = {*arg[0].span};

    complete(vm, self, write_some, &transfer, "write");
    return int_from_uint64(vm, transfer.count);
}

static int read_some(SSL *native, Transfer *transfer)
{
    return openssl.SSL_read_ex(native, transfer->data.data, transfer->data.size, &transfer->count);
}

/* One call reads at most one record, so that is all the room it needs. */
Value connection_read(Vm *vm, Value self, const Arg *arg)
{
    char record[SSL3_RT_MAX_PLAIN_LENGTH];
    Loans loans = {0};
    Transfer transfer = {arg[1].value ? loans_take_writable(vm, &loans, arg[1].value) : (Span){record, sizeof record}};

    if (!arg[1].value && arg[0].index < 0)
        raise_error(vm, EXC_ValueError, "size should not be negative");
    if (!arg[1].value || arg[0].index > 0)
        transfer.data.size = MIN(transfer.data.size, (size_t)arg[0].index);
    if (transfer.data.size && !perform(vm, (Connection *)self, read_some, &transfer, "read"))
        transfer.count = 0;
    loans_end(vm, &loans);
    return arg[1].value ? int_from_uint64(vm, transfer.count) : to_value(bytes_new(vm, record, transfer.count));
}

/* The first call sends our notice, and the second reads the peer's. */
static int exchange_notices(SSL *native, Transfer *unused)
{
    int result = openssl.SSL_shutdown(native);

    return result ? result : openssl.SSL_shutdown(native) < 0 ? -1 : 1;
}

Value connection_shutdown(Vm *vm, Value self, const Arg *arg)
{
    complete(vm, self, exchange_notices, NULL, "shutdown");
    return to_value_or_none(((Connection *)self)->socket);
}
