/* The socket type. All that it sends and receives goes through sendmsg and recvmsg. */
#include "modules/socket/socket.h"

#include "object/buffer.h"
#include "object/gate.h"
#include "runtime/threads.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

static Socket *as_socket(Value self)
{
    return (Socket *)self;
}

static Value socket_new(Vm *vm, Value class, const Arg *arg)
{
    Socket *sock = object_new(vm, as_type(class));

    sock->fd = -1;
    sock->timeout = NO_TIMEOUT;
    return to_value(sock);
}

static void set_timeout(Vm *vm, Socket *sock, int64_t timeout)
{
    sock->timeout = timeout;
    descriptor_set_blocking(vm, sock->fd, timeout == NO_TIMEOUT);
}

static int let_go(Vm *vm, Socket *sock)
{
    int fd = sock->fd;

    sock->fd = -1;
    return fd == -1 ? fd : (int)sandbox_let_go(vm->host, fd, fd);
}

static void adopt(Vm *vm, Socket *sock, int fd, int family, int type, int protocol)
{
    gc_register_finalizer(vm, sock, STAKE_RESOURCE);
    if (!sandbox_hold(vm->host, fd))
        raise_errno(vm);
    let_go(vm, sock);
    sock->fd = fd;
    sock->family = family;
    sock->type = type & ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
    sock->protocol = protocol;
    sock->timeout = type & SOCK_NONBLOCK ? 0 : NO_TIMEOUT;
    if (sock->timeout && socket_default_timeout(vm) != NO_TIMEOUT)
        set_timeout(vm, sock, socket_default_timeout(vm));
}

Value socket_from_descriptor(Vm *vm, int fd, int family, int type, int protocol)
{
    Value self = socket_new(vm, to_value(type_from_spec(vm, &socket_spec)), NULL);

    adopt(vm, as_socket(self), fd, family, type, protocol);
    return self;
}

static int int_option(Vm *vm, int fd, int level, int name)
{
    int value = 0;

    check_result(vm, getsockopt(fd, level, name, &value, &(socklen_t){sizeof value}));
    return value;
}

void socket_check_kind(Vm *vm, int family, int type, int protocol)
{
    if (!sandbox_permits_socket(family, type, protocol))
        require_grant(vm, GRANT_ALL, "this kind of socket");
}

static Value socket_init(Vm *vm, Value self, const Arg *arg)
{
    int family = (int)arg[0].index, type = (int)arg[1].index, protocol = (int)arg[2].index, fd;

    audit(vm, "socket.__new__", ARGS(self, small_int(family), small_int(type), small_int(protocol)));
    if (arg[3].value == NONE) {
        family = family == -1 ? AF_INET : family;
        type = type == -1 ? SOCK_STREAM : type;
        protocol = protocol == -1 ? 0 : protocol;
        socket_check_kind(vm, family, type, protocol);
        fd = NEW_DESCRIPTOR(vm, sandbox_admit(vm->host, socket(family, type | SOCK_CLOEXEC, protocol)));
        check_result(vm, fd);
    } else {
        fd = to_c_int(vm, arg[3].value);
        if (fd < 0)
            raise_error(vm, EXC_ValueError, "negative file descriptor");
        if (!sandbox_shows(vm->host, fd))
            raise_errno(vm);
        int actual_family = int_option(vm, fd, SOL_SOCKET, SO_DOMAIN);
        family = family == -1 ? actual_family : family;
        type = type == -1 ? int_option(vm, fd, SOL_SOCKET, SO_TYPE) : type;
        protocol = protocol == -1 ? int_option(vm, fd, SOL_SOCKET, SO_PROTOCOL) : protocol;
    }
    adopt(vm, as_socket(self), fd, family, type, protocol);
    return NONE;
}

/* ---- Waiting ---- */

bool socket_wait(Vm *vm, const Socket *sock, int events, int64_t deadline)
{
    return descriptor_wait(vm, sock->fd, events, deadline, to_value(sock));
}

static void check_deadline(Vm *vm, const Socket *sock, int64_t deadline)
{
    if (sock->timeout > 0 && os_monotonic_time() >= deadline)
        raise_error(vm, EXC_TimeoutError, "timed out");
}

/* Makes a call on the socket, waiting for `events` between tries for as long as its timeout allows. The descriptor's
 * own mode can't be relied on, as every duplicate of it shares that. */
static ssize_t persist(Vm *vm, Socket *sock, SystemCall *work, Operands operands, int events, int64_t deadline)
{
    operands.awaits = sock->timeout == NO_TIMEOUT && events == POLLIN ? events : 0;
    if (sock->timeout != NO_TIMEOUT)
        operands.flags |= MSG_DONTWAIT;
    if (events == POLLIN)
        handle_signals_before_wait(vm);
    for (;;) {
        operands.fd = sock->fd;
        operands.holds_fd = true;
        ssize_t result = blocking_call(vm, work, &operands);
        if (result >= 0 || errno != EAGAIN || sock->timeout <= 0)
            return result;
        check_deadline(vm, sock, deadline); /* A pending error makes every wait end at once. */
        if (!descriptor_wait(vm, sock->fd, events, deadline, operands.subject))
            raise_error(vm, EXC_TimeoutError, "timed out");
    }
}

/* ---- Connections ---- */

static Value socket_bind(Vm *vm, Value self, const Arg *arg)
{
    Address address = address_parse(vm, as_socket(self)->family, arg[0].value, "bind");

    audit(vm, "socket.bind", ARGS(self, arg[0].value));
    gc_settle_thoroughly(vm, STAKE_ACTION, self);
    check_result(vm, sandbox_bind(vm->host, as_socket(self)->fd, &address.any, address.size));
    return NONE;
}

static Value socket_listen(Vm *vm, Value self, const Arg *arg)
{
    check_result(vm, listen(as_socket(self)->fd, (int)MAX(arg[0].index, 0)));
    return NONE;
}

static ssize_t call_accept(const Operands *call)
{
    Address *address = call->data;

    if (!sandbox_can_admit(call->host))
        return -1;
    if (call->flags & MSG_DONTWAIT &&
        poll(&(struct pollfd){call->fd, POLLIN}, 1, 0) == 0) { /* accept has no such flag */
        errno = EAGAIN;
        return -1;
    }
    return sandbox_admit(call->host, os_stoppable_accept(call->stop, call->fd, &address->any, &address->size));
}

static Value socket_accept(Vm *vm, Value self, const Arg *arg)
{
    Socket *sock = as_socket(self);
    Address peer = ADDRESS_ROOM;
    int64_t deadline = deadline_after(sock->timeout);
    ssize_t fd =
        check_result(vm, NEW_DESCRIPTOR(vm, persist(vm, sock, call_accept, (Operands){.data = &peer, .subject = self},
                                                    POLLIN, deadline)));

    return TUPLE(vm, small_int(fd), address_value(vm, &peer.any, peer.size));
}

static ssize_t call_connect(const Operands *call)
{
    const Address *address = call->data;
    return sandbox_connect(call->host, call->stop, call->fd, &address->any, address->size);
}

enum { TIMED_OUT = -1 };

/* Gives 0, an errno value or TIMED_OUT. A connection that a signal interrupts goes on being made. */
static int connect_to(Vm *vm, Socket *sock, Value target, const char *caller)
{
    Address address = address_parse(vm, sock->family, target, caller);

    audit(vm, "socket.connect", ARGS(to_value(sock), target));

    Operands operands = {.holds_fd = true, .fd = sock->fd, .data = &address};
    int error = blocking_call_once(vm, call_connect, &operands) < 0 ? errno : 0;

    if (error == EINTR)
        vm_poll(vm);
    if (!(error == EINTR && sock->timeout) && !(error == EINPROGRESS && sock->timeout > 0))
        return error;
    if (!socket_wait(vm, sock, POLLOUT, deadline_after(sock->timeout)))
        return TIMED_OUT;
    return int_option(vm, sock->fd, SOL_SOCKET, SO_ERROR);
}

static Value socket_connect(Vm *vm, Value self, const Arg *arg)
{
    int error = connect_to(vm, as_socket(self), arg[0].value, "connect");

    if (error == TIMED_OUT)
        raise_error(vm, EXC_TimeoutError, "timed out");
    if (error)
        raise_os_error(vm, error, EMPTY, EMPTY);
    return NONE;
}

static Value socket_connect_ex(Vm *vm, Value self, const Arg *arg)
{
    int error = connect_to(vm, as_socket(self), arg[0].value, "connect_ex");
    return small_int(error == TIMED_OUT ? EAGAIN : error > HOST_DENIED ? EACCES : error);
}

static Value socket_getsockname(Vm *vm, Value self, const Arg *arg)
{
    Address address = ADDRESS_ROOM;

    check_result(vm, getsockname(as_socket(self)->fd, &address.any, &address.size));
    return address_value(vm, &address.any, address.size);
}

static Value socket_getpeername(Vm *vm, Value self, const Arg *arg)
{
    Address address = ADDRESS_ROOM;

    check_result(vm, getpeername(as_socket(self)->fd, &address.any, &address.size));
    return address_value(vm, &address.any, address.size);
}

static Value socket_shutdown(Vm *vm, Value self, const Arg *arg)
{
    check_result(vm, shutdown(as_socket(self)->fd, (int)arg[0].index));
    return NONE;
}

static Value socket_detach(Vm *vm, Value self, const Arg *arg)
{
    object_note_closed(vm, as_object(self));
    return small_int(let_go(vm, as_socket(self)));
}

static Value socket_close(Vm *vm, Value self, const Arg *arg)
{
    int fd = as_socket(self)->fd;

    as_socket(self)->fd = -1;
    object_note_closed(vm, as_object(self));
    if (fd != -1 && UNLOCKED(vm, descriptor_close_held(vm, fd)) < 0 && errno != ECONNRESET)
        raise_errno(vm);
    return NONE;
}

static void warn_unclosed(Vm *vm, void *self)
{
    warn(vm, EXC_ResourceWarning, 1, "unclosed %R", to_value(self));
}

static void socket_finalize(Vm *vm, Value self)
{
    Value error = as_socket(self)->fd == -1 ? EMPTY : protect(vm, warn_unclosed, self);

    socket_close(vm, self, NULL);
    if (error)
        rethrow(vm, error);
}

/* ---- Sending ---- */

static ssize_t call_sendmsg(const Operands *call)
{
    return sandbox_sendmsg(call->host, call->stop, call->fd, call->data, call->flags);
}

static size_t send_message(Vm *vm, Socket *sock, struct msghdr *message, ptrdiff_t flags, int64_t deadline)
{
    return (size_t)check_result(
        vm, persist(vm, sock, call_sendmsg, (Operands){.data = message, .flags = (int)flags}, POLLOUT, deadline));
}

static Value send_span(Vm *vm, Socket *sock, const Span *data, ptrdiff_t flags, Address *to)
{
    struct msghdr message = {to ? &to->any : NULL, to ? to->size : 0, &(struct iovec){data->data, data->size}, 1};
    return int_from_uint64(vm, send_message(vm, sock, &message, flags, deadline_after(sock->timeout)));
}

static Value socket_send(Vm *vm, Value self, const Arg *arg)
{
    return send_span(vm, as_socket(self), arg[0].span, arg[1].index, NULL);
}

static Value socket_sendto(Vm *vm, Value self, const Arg *arg)
{
    int flags = arg[2].value ? to_c_int(vm, arg[1].value) : 0;
    Value target = arg[2].value ? arg[2].value : arg[1].value;
    Address to = address_parse(vm, as_socket(self)->family, target, "sendto");

    audit(vm, "socket.sendto", ARGS(self, target));

    return send_span(vm, as_socket(self), arg[0].span, flags, &to);
}

static Value socket_sendall(Vm *vm, Value self, const Arg *arg)
{
    struct iovec rest = {arg[0].span->data, arg[0].span->size};
    int64_t deadline = deadline_after(as_socket(self)->timeout);

    do {
        size_t sent = send_message(vm, as_socket(self), &(struct msghdr){.msg_iov = &rest, .msg_iovlen = 1},
                                   arg[1].index, deadline);
        rest = (struct iovec){(char *)rest.iov_base + sent, rest.iov_len - sent};
        vm_poll(vm);
        if (rest.iov_len)
            check_deadline(vm, as_socket(self), deadline);
    } while (rest.iov_len);
    return NONE;
}

static void add_control_messages(Vm *vm, struct msghdr *message, Value items)
{
    FOR_EACH(vm, item, items)
    {
        Tuple *parts = tuple_from_iterable(vm, item);
        if (parts->len != 3)
            raise_error(vm, EXC_TypeError, "sendmsg() ancillary data items must be (level, type, data)");
        struct cmsghdr header = {.cmsg_level = to_c_int(vm, parts->items[0]),
                                 .cmsg_type = to_c_int(vm, parts->items[1])};
        Span data = buffer_span(vm, parts->items[2]);
        size_t used = message->msg_controllen, capacity = used;

        header.cmsg_len = CMSG_LEN(data.size);
        message->msg_controllen += CMSG_SPACE(data.size);
        message->msg_control = heap_scratch_grow(vm, message->msg_control, &capacity, message->msg_controllen, 1);
        struct cmsghdr *added = memcpy((char *)message->msg_control + used, &header, sizeof header);
        memcpy(CMSG_DATA(added), data.data, data.size);
    }
}

static Value socket_sendmsg(Vm *vm, Value self, const Arg *arg)
{
    Socket *sock = as_socket(self);
    Address to = arg[3].value == NONE ? (Address){0} : address_parse(vm, sock->family, arg[3].value, "sendmsg");
    struct msghdr message = {to.size ? &to.any : NULL, to.size};
    Loans loans = {0};

    audit(vm, "socket.sendmsg", ARGS(self, arg[3].value));
    message.msg_iov = buffer_pieces(vm, &loans, arg[0].value, false, &message.msg_iovlen);
    add_control_messages(vm, &message, arg[1].value);

    size_t size = send_message(vm, sock, &message, arg[2].index, deadline_after(sock->timeout));
    loans_end(vm, &loans);
    return int_from_uint64(vm, size);
}

/* ---- Receiving ---- */

typedef struct Receipt {
    Address from;
    struct iovec room;
    struct msghdr message;
    size_t size; /* with MSG_TRUNC, it may be more than there was room for */
} Receipt;

static ssize_t call_recvmsg(const Operands *call)
{
    return sandbox_recvmsg(call->host, call->stop, call->fd, call->data, call->flags);
}

static void receive(Vm *vm, Socket *sock, Receipt *receipt, ptrdiff_t flags)
{
    struct msghdr *message = &receipt->message;

    message->msg_name = &receipt->from.storage;
    message->msg_namelen = sizeof receipt->from.storage;

    /* Buffers that came from an iterable may be held by this C code alone, so then it can't name a subject. */
    Operands operands = {.data = message, .flags = (int)flags, .subject = message->msg_iov ? EMPTY : to_value(sock)};
    if (!message->msg_iov) {
        message->msg_iov = &receipt->room;
        message->msg_iovlen = 1;
    }
    receipt->size =
        (size_t)check_result(vm, persist(vm, sock, call_recvmsg, operands, POLLIN, deadline_after(sock->timeout)));
}

static Value sender(Vm *vm, const Receipt *receipt)
{
    return address_value(vm, &receipt->from.any, receipt->message.msg_namelen);
}

static Value receive_bytes(Vm *vm, Value self, Receipt *receipt, ptrdiff_t size, ptrdiff_t flags, const char *caller)
{
    if (size < 0)
        raise_error(vm, EXC_ValueError, "negative buffersize in %s", caller);
    Bytes *room = read_room_take(vm, (size_t)size);
    receipt->room = (struct iovec){room->data, room->size};
    receive(vm, as_socket(self), receipt, flags);
    return read_room_finish(vm, room, MIN(receipt->size, room->size));
}

static Value receive_into(Vm *vm, Value self, Receipt *receipt, const Arg *arg, const char *caller)
{
    if (arg[1].index < 0)
        raise_error(vm, EXC_ValueError, "negative buffersize in %s", caller);
    if ((size_t)arg[1].index > arg[0].span->size)
        raise_error(vm, EXC_ValueError, "buffer too small for requested bytes");
    receipt->room = (struct iovec){arg[0].span->data, arg[1].index ? (size_t)arg[1].index : arg[0].span->size};
    receive(vm, as_socket(self), receipt, arg[2].index);
    return int_from_uint64(vm, receipt->size);
}

static Value socket_recv(Vm *vm, Value self, const Arg *arg)
{
    if (!arg[0].index)
        return to_value(bytes_new(vm, NULL, 0));
    return receive_bytes(vm, self, &(Receipt){0}, arg[0].index, arg[1].index, "recv");
}

static Value socket_recv_into(Vm *vm, Value self, const Arg *arg)
{
    if (!arg[0].span->size && !arg[1].index)
        return small_int(0);
    return receive_into(vm, self, &(Receipt){0}, arg, "recv_into");
}

static Value socket_recvfrom(Vm *vm, Value self, const Arg *arg)
{
    Receipt receipt = {0};
    Value data = receive_bytes(vm, self, &receipt, arg[0].index, arg[1].index, "recvfrom");

    return TUPLE(vm, data, sender(vm, &receipt));
}

static Value socket_recvfrom_into(Vm *vm, Value self, const Arg *arg)
{
    Receipt receipt = {0};
    Value size = receive_into(vm, self, &receipt, arg, "recvfrom_into");

    return TUPLE(vm, size, sender(vm, &receipt));
}

static Receipt receipt_with_control(Vm *vm, ptrdiff_t size)
{
    if (size < 0)
        raise_error(vm, EXC_ValueError, "invalid ancillary data buffer length");
    return (Receipt){
        .message = {.msg_control = size ? heap_payload(vm, (size_t)size) : NULL, .msg_controllen = (size_t)size}};
}

static Value whole_message(Vm *vm, Receipt *receipt, Value data)
{
    struct msghdr *message = &receipt->message;
    List *control = list_new(vm, 0);

    for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header; header = CMSG_NXTHDR(message, header)) {
        Bytes *contents = bytes_new(vm, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
        list_append(vm, control,
                    TUPLE(vm, small_int(header->cmsg_level), small_int(header->cmsg_type), to_value(contents)));
    }
    return TUPLE(vm, data, to_value(control), small_int(message->msg_flags), sender(vm, receipt));
}

static Value socket_recvmsg(Vm *vm, Value self, const Arg *arg)
{
    Receipt receipt = receipt_with_control(vm, arg[1].index);
    return whole_message(vm, &receipt, receive_bytes(vm, self, &receipt, arg[0].index, arg[2].index, "recvmsg"));
}

static Value socket_recvmsg_into(Vm *vm, Value self, const Arg *arg)
{
    Receipt receipt = receipt_with_control(vm, arg[1].index);
    Loans loans = {0};

    receipt.message.msg_iov = buffer_pieces(vm, &loans, arg[0].value, true, &receipt.message.msg_iovlen);
    receive(vm, as_socket(self), &receipt, arg[2].index);
    loans_end(vm, &loans);
    return whole_message(vm, &receipt, int_from_uint64(vm, receipt.size));
}

/* ---- Settings ---- */

static void check_option(Vm *vm, const Arg *arg)
{
    if (!sandbox_permits_option((int)arg[0].index, (int)arg[1].index))
        require_grant(vm, GRANT_ALL, "this socket option");
}

static Value socket_getsockopt(Vm *vm, Value self, const Arg *arg)
{
    int fd = as_socket(self)->fd, level = (int)arg[0].index, name = (int)arg[1].index;
    char value[1024] = {0};
    socklen_t size = (socklen_t)arg[2].index;

    check_option(vm, arg);
    if (!size)
        return small_int(int_option(vm, fd, level, name));
    if (size > sizeof value)
        raise_error(vm, EXC_OSError, "getsockopt buflen out of range");
    check_result(vm, getsockopt(fd, level, name, value, &size));
    return to_value(bytes_new(vm, value, MIN(size, sizeof value)));
}

static Value socket_setsockopt(Vm *vm, Value self, const Arg *arg)
{
    Value value = arg[2].value;
    bool is_number = has_index(vm, value);
    int number = is_number ? to_c_int(vm, value) : 0;
    Span span = is_number                       ? (Span){(char *)&number, sizeof number}
                : value == NONE && arg[3].value ? (Span){NULL, (size_t)to_c_int(vm, arg[3].value)}
                                                : buffer_span(vm, value);

    check_option(vm, arg);
    check_result(
        vm, setsockopt(as_socket(self)->fd, (int)arg[0].index, (int)arg[1].index, span.data, (socklen_t)span.size));
    return NONE;
}

static Value socket_settimeout(Vm *vm, Value self, const Arg *arg)
{
    set_timeout(vm, as_socket(self), timeout_parse(vm, arg[0].value));
    return NONE;
}

static Value socket_setblocking(Vm *vm, Value self, const Arg *arg)
{
    set_timeout(vm, as_socket(self), arg[0].flag ? NO_TIMEOUT : 0);
    return NONE;
}

static Value socket_timeout(Vm *vm, Value self)
{
    return timeout_value(vm, as_socket(self)->timeout);
}

static Value socket_gettimeout(Vm *vm, Value self, const Arg *arg)
{
    return socket_timeout(vm, self);
}

static Value socket_getblocking(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(as_socket(self)->timeout != 0);
}

static Value socket_fileno(Vm *vm, Value self, const Arg *arg)
{
    return small_int(as_socket(self)->fd);
}

static Value socket_repr(Vm *vm, Value self)
{
    const Socket *sock = as_socket(self);
    return to_value(str_format(vm, "<socket object, fd=%d, family=%d, type=%d, proto=%d>", sock->fd, sock->family,
                               sock->type, sock->protocol));
}

static const Method socket_methods[] = {
    {"bind(address, /)", socket_bind, "Give the socket a local address."},
    {"listen(backlog: int = 128, /)", socket_listen, "Start taking connections."},
    {"_accept()", socket_accept, "Wait for a connection, and return its descriptor and the peer's address."},
    {"connect(address, /)", socket_connect, "Connect to an address."},
    {"connect_ex(address, /)", socket_connect_ex, "Connect to an address, and return 0 or an error number."},
    {"getsockname()", socket_getsockname, "Return the local address."},
    {"getpeername()", socket_getpeername, "Return the peer's address."},
    {"shutdown(how: int, /)", socket_shutdown, "End reading, writing or both."},
    {"close()", socket_close, "Close the socket."},
    {"detach()", socket_detach, "Give up the descriptor without closing it, and return it."},
    {"fileno()", socket_fileno, "Return the descriptor, or -1 if the socket is closed."},
    {"send(data: buffer, flags: int = 0, /)", socket_send, "Send some of data, and return the count."},
    {"sendall(data: buffer, flags: int = 0, /)", socket_sendall, "Send all of data."},
    {"sendto(data: buffer, flags_or_address, address = ?, /)", socket_sendto,
     "Send data to an address, and return the count."},
    {"sendmsg(buffers, ancdata = (), flags: int = 0, address = None, /)", socket_sendmsg,
     "Send several buffers, with control messages."},
    {"recv(bufsize: index, flags: int = 0, /)", socket_recv, "Receive up to bufsize bytes."},
    {"recv_into(buffer: writable, nbytes: index = 0, flags: int = 0)", socket_recv_into,
     "Receive into buffer, and return the count."},
    {"recvfrom(bufsize: index, flags: int = 0, /)", socket_recvfrom,
     "Receive up to bufsize bytes; return them and the sender's address."},
    {"recvfrom_into(buffer: writable, nbytes: index = 0, flags: int = 0)", socket_recvfrom_into,
     "Receive into buffer; return the count and the sender's address."},
    {"recvmsg(bufsize: index, ancbufsize: int = 0, flags: int = 0, /)", socket_recvmsg,
     "Receive, and return (data, control messages, flags, address)."},
    {"recvmsg_into(buffers, ancbufsize: int = 0, flags: int = 0, /)", socket_recvmsg_into,
     "As recvmsg, but into several buffers."},
    {"getsockopt(level: int, option: int, buflen: int = 0, /)", socket_getsockopt,
     "Return an option as an int, or as up to buflen bytes."},
    {"setsockopt(level: int, option: int, value, optlen = ?, /)", socket_setsockopt,
     "Set an option to an int or to bytes."},
    {"settimeout(timeout, /)", socket_settimeout, "Set how many seconds a call may wait; None for no limit."},
    {"gettimeout()", socket_gettimeout, "Return how many seconds a call may wait, or None."},
    {"setblocking(flag: bool, /)", socket_setblocking, "Set the timeout to None if flag is true, else to 0."},
    {"getblocking()", socket_getblocking, "Return whether calls may wait."},
    {0},
};

static const Member socket_members[] = {
    {"family", offsetof(Socket, family), MEMBER_INT},
    {"type", offsetof(Socket, type), MEMBER_INT},
    {"proto", offsetof(Socket, protocol), MEMBER_INT},
    {0},
};

const TypeSpec socket_spec = {
    .name = "_socket.socket",
    .size = sizeof(Socket),
    .flags = TYPE_SUBCLASSABLE | TYPE_FINALIZES_ON_REQUEST,
    .create = {"socket(*args, **)", socket_new},
    .init = {"socket(family: int = -1, type: int = -1, proto: int = -1, fileno = None)", socket_init,
             "One end of a network connection."},
    .slots = {.repr = socket_repr, .finalize = socket_finalize},
    .methods = socket_methods,
    .members = socket_members,
    .accessors = (const Accessor[]){{"timeout", socket_timeout}, {0}},
};
