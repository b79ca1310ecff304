#include "os/stoppable.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

#include "base/compiler.h"
#include "os/os.h"
#include "os/semaphore.h"

enum { MILLISECOND = 1000000 };

/* ---- Waiting ---- */

typedef struct Wait {
    const OsStop *stop;
    int fd;
    short events;
    int64_t deadline; /* zero until the first wait */
} Wait;

static bool fail(int error)
{
    errno = error;
    return false;
}

static bool is_blocking(int fd)
{
    return !(fcntl(fd, F_GETFL) & O_NONBLOCK);
}

static bool is_ready(int fd, short events)
{
    return poll(&(struct pollfd){fd, events}, 1, 0) > 0;
}

static int socket_option(int fd, int name)
{
    int value = 0;

    return getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value}) == 0 ? value : -1;
}

/* When the blocking call would have given up by itself. */
static int64_t own_deadline(const Wait *wait)
{
    struct timeval limit = {0};
    int64_t now = os_monotonic_time();

    if (!is_blocking(wait->fd))
        return now;
    getsockopt(wait->fd, SOL_SOCKET, wait->events == POLLIN ? SO_RCVTIMEO : SO_SNDTIMEO, &limit,
               &(socklen_t){sizeof limit});
    if ((!limit.tv_sec && !limit.tv_usec) || limit.tv_sec > INT_MAX)
        return OS_NEVER;
    return now + limit.tv_sec * NANOSECONDS_PER_SECOND + limit.tv_usec * 1000;
}

/* False, with errno, if the call is to fail instead. */
static bool wait_until_ready(Wait *wait)
{
    wait->deadline = wait->deadline ?: own_deadline(wait);
    for (;;) {
        int64_t left = MIN(wait->deadline - os_monotonic_time(), OS_STOP_INTERVAL);

        if (left <= 0)
            return fail(EAGAIN);
        if (os_is_stopped(wait->stop))
            return fail(EINTR);

        int count = poll(&(struct pollfd){wait->fd, wait->events}, 1, (int)((left - 1) / MILLISECOND + 1));
        if (count)
            return count > 0;
    }
}

/* For a call that could not go on although poll said that it could, as with a Unix socket whose peer has no room. */
static void pause_briefly(void)
{
    poll(NULL, 0, 1);
}

/* ---- Moving bytes ---- */

/* Never blocks: it fails with EAGAIN instead. */
typedef ssize_t Attempt(int fd, struct msghdr *message, int flags);

static ssize_t transfer_some(Wait *wait, Attempt *attempt, struct msghdr *message, int flags)
{
    for (bool seemed_ready = false;; seemed_ready = true) {
        ssize_t count = attempt(wait->fd, message, flags);

        if (count >= 0 || errno != EAGAIN)
            return count;
        if (seemed_ready)
            pause_briefly();
        if (!wait_until_ready(wait))
            return -1;
    }
}

/* What is left of the first piece that goes past `done` bytes. It is empty if there is none. */
static struct iovec piece_after(const struct msghdr *message, size_t done)
{
    for (const struct iovec *piece = message->msg_iov; piece < message->msg_iov + message->msg_iovlen; piece++) {
        if (done < piece->iov_len)
            return (struct iovec){(char *)piece->iov_base + done, piece->iov_len - done};
        done -= piece->iov_len;
    }
    return (struct iovec){0};
}

/* Once some bytes have moved, their count is the result, and an error waits for the next call. */
static ssize_t transfer_all(Wait *wait, Attempt *attempt, struct msghdr *message, int flags)
{
    ssize_t done = transfer_some(wait, attempt, message, flags);

    for (ssize_t count = done; count > 0; done += MAX(count, 0)) {
        struct iovec rest = piece_after(message, (size_t)done);

        if (!rest.iov_len)
            break;
        count = transfer_some(wait, attempt, &(struct msghdr){.msg_iov = &rest, .msg_iovlen = 1}, flags);
    }
    return done;
}

/* ---- Sockets ---- */

static ssize_t attempt_send(int fd, struct msghdr *message, int flags)
{
    return sendmsg(fd, message, flags | MSG_DONTWAIT | MSG_NOSIGNAL);
}

static ssize_t attempt_receive(int fd, struct msghdr *message, int flags)
{
    return recvmsg(fd, message, flags | MSG_DONTWAIT);
}

/* A peek can't go on from where it was, so it starts again until all is there or no more will come. */
static ssize_t attempt_whole_peek(int fd, struct msghdr *message, int flags)
{
    bool is_last = is_ready(fd, POLLRDHUP) || !is_blocking(fd);
    ssize_t count = attempt_receive(fd, message, flags);

    if (count <= 0 || is_last || !piece_after(message, (size_t)count).iov_len)
        return count;
    errno = EAGAIN;
    return -1;
}

ssize_t os_stoppable_sendmsg(OsStop *stop, int fd, struct msghdr *message, int flags)
{
    Wait wait = {stop, fd, POLLOUT};

    if (!stop)
        return sendmsg(fd, message, flags);
    if (flags & MSG_DONTWAIT)
        return attempt_send(fd, message, flags);

    /* This flag connects first, which then has to be waited for. */
    if (flags & MSG_FASTOPEN) {
        ssize_t count = attempt_send(fd, message, flags);

        if (count >= 0 || errno != EINPROGRESS || !is_blocking(fd))
            return count;
    }
    return transfer_all(&wait, attempt_send, message, flags & ~MSG_FASTOPEN);
}

ssize_t os_stoppable_recvmsg(OsStop *stop, int fd, struct msghdr *message, int flags)
{
    Wait wait = {stop, fd, POLLIN};

    if (!stop || flags & MSG_DONTWAIT)
        return recvmsg(fd, message, flags);

    /* TCP never waits for either of these, and Unix sockets know nothing of the second. */
    if (flags & MSG_OOB || (flags & MSG_ERRQUEUE && socket_option(fd, SO_DOMAIN) != AF_UNIX))
        return attempt_receive(fd, message, flags);
    if (!(flags & MSG_WAITALL) || socket_option(fd, SO_TYPE) != SOCK_STREAM)
        return transfer_some(&wait, attempt_receive, message, flags);
    if (flags & MSG_PEEK)
        return transfer_some(&wait, attempt_whole_peek, message, flags);
    return transfer_all(&wait, attempt_receive, message, flags);
}

static ssize_t attempt_connect(int fd, struct msghdr *message, int unused)
{
    int mode = fcntl(fd, F_GETFL);

    if (mode < 0 || fcntl(fd, F_SETFL, mode | O_NONBLOCK) < 0)
        return -1;

    int result = connect(fd, message->msg_name, message->msg_namelen), error = errno;
    fcntl(fd, F_SETFL, mode);
    errno = error;
    return result;
}

int os_stoppable_connect(OsStop *stop, int fd, const struct sockaddr *address, socklen_t size)
{
    Wait wait = {stop, fd, POLLOUT};
    struct msghdr target = {(void *)address, size};

    if (!stop || !is_blocking(fd))
        return connect(fd, address, size);

    /* Asking again gives the outcome. */
    while (transfer_some(&wait, attempt_connect, &target, 0) < 0) {
        if (errno != EINPROGRESS && errno != EALREADY)
            return -1;
        if (!wait_until_ready(&wait)) {
            errno = errno == EAGAIN ? EINPROGRESS : errno;
            return -1;
        }
    }
    return 0;
}

/* accept has no flag against blocking, so a thread makes sure that no other takes the connection that it has seen. */
static int attempt_accept(OsStop *stop, int fd, struct sockaddr *address, socklen_t *size)
{
    int other = 0, result = -1;
    bool has_claim =
        __atomic_compare_exchange_n(&stop->accepting, &other, fd + 1, false, __ATOMIC_ACQUIRE, __ATOMIC_RELAXED);

    if (other != fd + 1 && is_ready(fd, POLLIN))
        result = accept4(fd, address, size, SOCK_CLOEXEC);
    else
        errno = EAGAIN;
    if (has_claim)
        __atomic_store_n(&stop->accepting, 0, __ATOMIC_RELEASE);
    return result;
}

int os_stoppable_accept(OsStop *stop, int fd, struct sockaddr *address, socklen_t *size)
{
    Wait wait = {stop, fd, POLLIN};

    if (!stop || socket_option(fd, SO_ACCEPTCONN) != 1 || !is_blocking(fd))
        return accept4(fd, address, size, SOCK_CLOEXEC);
    while (wait_until_ready(&wait)) {
        int result = attempt_accept(stop, fd, address, size);

        if (result >= 0 || errno != EAGAIN)
            return result;
        pause_briefly();
    }
    return -1;
}

/* ---- Pipes, terminals and the like ---- */

typedef enum Manner { NEVER_WAITS, AS_SOCKET, AS_PIPE, AS_TERMINAL, AS_DEVICE } Manner;

static Manner manner_of(int fd, int wrong_mode)
{
    struct stat status;
    struct termios terminal;

    if (fstat(fd, &status) != 0 || S_ISREG(status.st_mode) || S_ISBLK(status.st_mode) || S_ISDIR(status.st_mode))
        return NEVER_WAITS;
    if (S_ISSOCK(status.st_mode))
        return AS_SOCKET;

    int mode = fcntl(fd, F_GETFL);
    if (mode & O_NONBLOCK || (mode & O_ACCMODE) == wrong_mode)
        return NEVER_WAITS;
    if (S_ISFIFO(status.st_mode))
        return AS_PIPE;
    if (tcgetattr(fd, &terminal) != 0)
        return AS_DEVICE;

    /* A terminal can be told to end a read that has nothing to give. */
    return wrong_mode == O_WRONLY && !(terminal.c_lflag & ICANON) && !terminal.c_cc[VMIN] ? NEVER_WAITS : AS_TERMINAL;
}

/* Another thread may get in between the poll and the call. Where the kernel has RWF_NOWAIT for pipes, that is safe. */
static ssize_t attempt_read(int fd, struct msghdr *message, int manner)
{
    if (!is_ready(fd, POLLIN)) {
        errno = EAGAIN;
        return -1;
    }
    if (manner == AS_PIPE) {
        ssize_t count = preadv2(fd, message->msg_iov, (int)message->msg_iovlen, -1, RWF_NOWAIT);

        if (count >= 0 || errno != EOPNOTSUPP)
            return count;
    }
    return readv(fd, message->msg_iov, (int)message->msg_iovlen);
}

static size_t size_of(const struct msghdr *message)
{
    size_t size = 0;

    for (size_t i = 0; i < message->msg_iovlen; i++)
        size += message->msg_iov[i].iov_len;
    return size;
}

/* Poll promises room for PIPE_BUF bytes. A device may care where a write ends, so it gets each one whole. */
static ssize_t attempt_write(int fd, struct msghdr *message, int manner)
{
    if (manner == AS_PIPE) {
        ssize_t count = pwritev2(fd, message->msg_iov, (int)message->msg_iovlen, -1, RWF_NOWAIT);

        if (count >= 0 || errno != EOPNOTSUPP)
            return count;
    }
    if (!is_ready(fd, POLLOUT)) {
        errno = EAGAIN;
        return -1;
    }
    if (manner == AS_DEVICE || size_of(message) <= PIPE_BUF)
        return writev(fd, message->msg_iov, (int)message->msg_iovlen);

    struct iovec first = piece_after(message, 0);
    return write(fd, first.iov_base, MIN(first.iov_len, (size_t)PIPE_BUF));
}

ssize_t os_stoppable_readv(OsStop *stop, int fd, struct iovec *pieces, size_t count)
{
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = count};
    Manner manner = stop && size_of(&message) ? manner_of(fd, O_WRONLY) : NEVER_WAITS;

    if (manner == NEVER_WAITS)
        return readv(fd, pieces, (int)count);
    if (manner == AS_SOCKET)
        return os_stoppable_recvmsg(stop, fd, &message, 0);
    return transfer_some(&(Wait){stop, fd, POLLIN}, attempt_read, &message, (int)manner);
}

ssize_t os_stoppable_writev(OsStop *stop, int fd, struct iovec *pieces, size_t count)
{
    struct msghdr message = {.msg_iov = pieces, .msg_iovlen = count};
    Manner manner = stop ? manner_of(fd, O_RDONLY) : NEVER_WAITS;

    if (manner == AS_SOCKET)
        return os_stoppable_sendmsg(stop, fd, &message, 0);
    if (manner == NEVER_WAITS || !size_of(&message))
        return writev(fd, pieces, (int)count);
    if (manner == AS_DEVICE)
        return transfer_some(&(Wait){stop, fd, POLLOUT}, attempt_write, &message, (int)manner);
    return transfer_all(&(Wait){stop, fd, POLLOUT}, attempt_write, &message, (int)manner);
}

ssize_t os_stoppable_read(OsStop *stop, int fd, void *buffer, size_t size)
{
    return os_stoppable_readv(stop, fd, &(struct iovec){buffer, size}, 1);
}

ssize_t os_stoppable_write(OsStop *stop, int fd, const void *buffer, size_t size)
{
    return os_stoppable_writev(stop, fd, &(struct iovec){(void *)buffer, size}, 1);
}

/* ---- Children ---- */

/* Each pause is a quarter longer than the last, so a child's end is noticed in a small part of the time that it ran. */
pid_t os_stoppable_wait4(OsStop *stop, pid_t child, int *status, int options, struct rusage *usage)
{
    if (!stop || options & WNOHANG)
        return wait4(child, status, options, usage);
    for (long pause = MILLISECOND / 20;; pause = MIN(pause + pause / 4, (long)OS_STOP_INTERVAL)) {
        pid_t result = wait4(child, status, options | WNOHANG, usage);

        if (result)
            return result;
        if (os_is_stopped(stop)) {
            errno = EINTR;
            return -1;
        }
        nanosleep(&(struct timespec){0, pause}, NULL);
    }
}
