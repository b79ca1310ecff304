/* Blocking system calls that can be broken off without a signal, which a library has no right to.
 *
 * Each behaves as its namesake, except that it fails with EINTR, or gives the count so far, soon after the flag is set.
 * It asks the system not to block, and waits in short polls instead. With no OsStop, each is just its namesake. */
#pragma once

#include <netdb.h>
#include <stdbool.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/types.h>

enum { OS_STOP_INTERVAL = 20000000 }; /* how many nanoseconds may pass between two looks at the flag */

typedef struct OsStop {
    const unsigned *flag; /* another thread may set it */
    int accepting;        /* atomic: one more than the descriptor on which a thread is about to accept, or zero */
} OsStop;

static inline bool os_is_stopped(const OsStop *stop)
{
    return __atomic_load_n(stop->flag, __ATOMIC_RELAXED);
}

ssize_t os_stoppable_read(OsStop *stop, int fd, void *buffer, size_t size);
ssize_t os_stoppable_readv(OsStop *stop, int fd, struct iovec *pieces, size_t count);
ssize_t os_stoppable_writev(OsStop *stop, int fd, struct iovec *pieces, size_t count);
ssize_t os_stoppable_write(OsStop *stop, int fd, const void *buffer, size_t size);

/* With an OsStop, a write to a socket never raises SIGPIPE. */
ssize_t os_stoppable_sendmsg(OsStop *stop, int fd, struct msghdr *message, int flags);
ssize_t os_stoppable_recvmsg(OsStop *stop, int fd, struct msghdr *message, int flags);
int os_stoppable_connect(OsStop *stop, int fd, const struct sockaddr *address, socklen_t size);

/* The new descriptor is never inherited by a child process. */
int os_stoppable_accept(OsStop *stop, int fd, struct sockaddr *address, socklen_t *size);

pid_t os_stoppable_wait4(OsStop *stop, pid_t child, int *status, int options, struct rusage *usage);

/* A look-up can't be broken off, so it runs on a thread of its own, which a stop leaves to finish by itself. These
 * then give EAI_SYSTEM. */
int os_stoppable_getaddrinfo(OsStop *stop, const char *host, const char *service, const struct addrinfo *hints,
                             struct addrinfo **results);
int os_stoppable_getnameinfo(OsStop *stop, const struct sockaddr *address, socklen_t size, char host[NI_MAXHOST],
                             char service[NI_MAXSERV], int flags);
