/* What the grant of the network doesn't give: sockets that watch or set up the machine, Unix sockets outside the
 * writable folders, and any way to the host's descriptors or memory. */
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <stdio.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/compiler.h"
#include "runtime/sandbox/internal.h"

/* ---- Kinds and options ---- */

bool sandbox_permits_socket(int family, int type, int protocol)
{
    type &= ~(SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (family == AF_UNIX)
        return true;
    return (family == AF_INET || family == AF_INET6) && (type == SOCK_STREAM || type == SOCK_DGRAM) &&
           (!protocol || protocol == IPPROTO_TCP || protocol == IPPROTO_UDP || protocol == IPPROTO_MPTCP);
}

/* Linux's numbers for the options whose values are plain data. Of the others, some hold addresses or descriptors, such
 * as those of packet filters, and some set up the firewall or routing. */
static const struct {
    int level, first, last;
} plain_options[] = {
    {SOL_SOCKET, SO_DEBUG, SO_SNDTIMEO},
    {SOL_SOCKET, SO_BINDTODEVICE, SO_BINDTODEVICE},
    {SOL_SOCKET, SO_TIMESTAMP_OLD, SO_PEERSEC},
    {SOL_SOCKET, SO_PASSSEC, SO_TIMESTAMPNS_OLD},
    {SOL_SOCKET, SO_PROTOCOL, SO_PEEK_OFF},
    {SOL_SOCKET, SO_MAX_PACING_RATE, SO_INCOMING_CPU},
    {IPPROTO_IP, IP_TOS, IP_FREEBIND},
    {IPPROTO_IP, IP_ORIGDSTADDR, IP_UNICAST_IF},
    {IPPROTO_IPV6, IPV6_ADDRFORM, IPV6_LEAVE_ANYCAST},
    {IPPROTO_IPV6, MCAST_JOIN_GROUP, IPV6_DONTFRAG},
    {IPPROTO_IPV6, IPV6_RECVTCLASS, IPV6_TCLASS},
    {IPPROTO_TCP, TCP_NODELAY, TCP_USER_TIMEOUT},
    {IPPROTO_TCP, TCP_FASTOPEN, TCP_CC_INFO},
    {IPPROTO_TCP, TCP_FASTOPEN_CONNECT, TCP_FASTOPEN_CONNECT},
    {IPPROTO_UDP, UDP_CORK, UDP_CORK},
    {IPPROTO_UDP, UDP_SEGMENT, UDP_GRO},
};

bool sandbox_permits_option(int level, int name)
{
    for (size_t i = 0; i < COUNT_OF(plain_options); i++) {
        if (level == plain_options[i].level && name >= plain_options[i].first && name <= plain_options[i].last)
            return true;
    }
    return false;
}

/* ---- The addresses of Unix sockets ---- */

enum { PATH_OFFSET = offsetof(struct sockaddr_un, sun_path), PATH_ROOM = sizeof(struct sockaddr_un) - PATH_OFFSET };

/* An empty address names nothing: to bind, it asks the system to make up a name. */
static bool needs_grant(const Host *host, const struct sockaddr *address, socklen_t size)
{
    return host->withheld && size > PATH_OFFSET && address->sa_family == AF_UNIX;
}

/* A name that starts with a NUL is in no folder, so nothing grants it. */
static bool reach_address(const Host *host, Place *place, char path[PATH_ROOM + 1], const struct sockaddr *address,
                          socklen_t size, bool is_new)
{
    *(char *)mempcpy(path, (const char *)address + PATH_OFFSET, MIN(size - PATH_OFFSET, (size_t)PATH_ROOM)) = '\0';
    if (path[0])
        return sandbox_reach_writable(host, place, path, is_new);
    errno = HOST_DENIED | GRANT_ALL | GRANT_NET;
    return false;
}

/* Whether the system would put the file in the same folder. It follows `..` in ways that a sandbox can't see. */
static bool leads_to_folder_of(const Place *place, char *path)
{
    struct stat wanted, found;
    char *slash = strrchr(path, '/');

    if (slash)
        slash[1] = '\0';
    return fstat(place->directory, &wanted) == 0 && stat(slash ? path : ".", &found) == 0 &&
           wanted.st_dev == found.st_dev && wanted.st_ino == found.st_ino;
}

/* Peers see the address as it is spelled, so here the system has to follow the path itself. */
int sandbox_bind(const Host *host, int fd, const struct sockaddr *address, socklen_t size)
{
    char path[PATH_ROOM + 1];
    Place place;

    if (!needs_grant(host, address, size))
        return bind(fd, address, size);
    if (!reach_address(host, &place, path, address, size, true))
        return -1;
    os_mutex_lock(&sandbox_of(host)->renaming);
    int result = leads_to_folder_of(&place, path) ? bind(fd, address, size) : fail(HOST_DENIED | GRANT_WRITE);
    os_mutex_unlock(&sandbox_of(host)->renaming);
    return place_close(&place, result);
}

/* Makes an address that leads to the very file that was checked, for as long as the descriptor that it gives is open.
 */
static int pin_peer(const Host *host, const struct sockaddr *address, socklen_t size, struct sockaddr_un *pinned)
{
    char path[PATH_ROOM + 1];
    Place place;

    if (!reach_address(host, &place, path, address, size, false))
        return -1;

    int pin = place_close(&place, openat(place.directory, place.name, O_PATH | O_NOFOLLOW | O_CLOEXEC));
    *pinned = (struct sockaddr_un){AF_UNIX};
    snprintf(pinned->sun_path, sizeof pinned->sun_path, "/proc/thread-self/fd/%d", pin);
    return pin;
}

static ssize_t unpin(int pin, ssize_t result)
{
    int error = errno;

    close(pin);
    errno = error;
    return result;
}

int sandbox_connect(const Host *host, OsStop *stop, int fd, const struct sockaddr *address, socklen_t size)
{
    struct sockaddr_un pinned;

    if (!needs_grant(host, address, size))
        return os_stoppable_connect(stop, fd, address, size);

    int pin = pin_peer(host, address, size, &pinned);
    return pin < 0 ? -1 : (int)unpin(pin, os_stoppable_connect(stop, fd, (struct sockaddr *)&pinned, sizeof pinned));
}

static ssize_t send_to_granted(const Host *host, OsStop *stop, int fd, struct msghdr message, int flags)
{
    struct sockaddr_un pinned;

    if (!needs_grant(host, message.msg_name, message.msg_namelen))
        return os_stoppable_sendmsg(stop, fd, &message, flags);

    int pin = pin_peer(host, message.msg_name, message.msg_namelen, &pinned);
    message.msg_name = &pinned;
    message.msg_namelen = sizeof pinned;
    return pin < 0 ? -1 : unpin(pin, os_stoppable_sendmsg(stop, fd, &message, flags));
}

/* ---- Descriptors in messages ---- */

enum { MOST_PASSED = 253 }; /* Linux's own limit for one message */

typedef struct Passed {
    int *places[MOST_PASSED];
    size_t count;
} Passed;

/* False if there are too many. */
static bool find_passed(struct msghdr *message, Passed *passed)
{
    passed->count = 0;
    for (struct cmsghdr *header = CMSG_FIRSTHDR(message); header; header = CMSG_NXTHDR(message, header)) {
        bool has_descriptors = header->cmsg_level == SOL_SOCKET && header->cmsg_type == SCM_RIGHTS;
        size_t count = has_descriptors ? (header->cmsg_len - CMSG_LEN(0)) / sizeof(int) : 0;

        if (count > MOST_PASSED - passed->count)
            return false;
        for (size_t i = 0; i < count; i++)
            passed->places[passed->count++] = (int *)CMSG_DATA(header) + i;
    }
    return true;
}

ssize_t sandbox_sendmsg(const Host *host, OsStop *stop, int fd, struct msghdr *message, int flags)
{
    Passed passed;
    size_t held = 0;

    if (!host->withheld)
        return os_stoppable_sendmsg(stop, fd, message, flags);
    if (!find_passed(message, &passed))
        return fail(EINVAL);
    while (held < passed.count && sandbox_hold(host, *passed.places[held]))
        held++;

    ssize_t result = held == passed.count ? send_to_granted(host, stop, fd, *message, flags) : -1;
    while (held)
        sandbox_let_go(host, *passed.places[--held], 0);
    return result;
}

/* A descriptor that the VM has no room for arrives as -1. */
ssize_t sandbox_recvmsg(const Host *host, OsStop *stop, int fd, struct msghdr *message, int flags)
{
    ssize_t result = os_stoppable_recvmsg(stop, fd, message, host->withheld ? flags | MSG_CMSG_CLOEXEC : flags);
    Passed passed;

    if (result < 0 || !host->withheld)
        return result;
    find_passed(message, &passed);
    for (size_t i = 0; i < passed.count; i++) {
        *passed.places[i] = sandbox_admit(host, *passed.places[i]);
        message->msg_flags |= *passed.places[i] < 0 ? MSG_CTRUNC : 0;
    }
    return result;
}
