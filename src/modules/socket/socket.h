/* What the files of _socket share. It speaks IPv4, IPv6, Unix, netlink and packet addresses. */
#pragma once

#include "modules/system.h"
#include "object/bytes.h"
#include "object/object.h"
#include "runtime/sandbox.h"
#include "runtime/sys.h"

#include <linux/netlink.h>
#include <netinet/in.h>
#include <netpacket/packet.h>
#include <sys/socket.h>
#include <sys/un.h>

typedef struct Address {
    socklen_t size;
    union {
        struct sockaddr any;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
        struct sockaddr_nl netlink;
        struct sockaddr_ll packet;
        struct sockaddr_storage storage;
    };
} Address;

/* For the system to fill in. */
#define ADDRESS_ROOM ((Address){.size = sizeof(struct sockaddr_storage)})

/* May look up a host name. `caller` is for error messages. */
Address address_parse(Vm *vm, int family, Value value, const char *caller);

/* None for an empty address. */
Value address_value(Vm *vm, const struct sockaddr *address, socklen_t size);

void socket_add_names(Vm *vm, Module *module);

typedef struct Socket {
    Object object;
    int fd; /* held (runtime/sandbox.h); -1 once closed */
    int family, type, protocol;
    int64_t timeout;
} Socket;

extern const TypeSpec socket_spec;

/* Waits for poll's `events`. False if the deadline came first. */
bool socket_wait(Vm *vm, const Socket *sock, int events, int64_t deadline);

/* Timeouts are in nanoseconds. A socket with any but this one doesn't block, and waits in poll instead. */
enum { NO_TIMEOUT = -1 };

int64_t timeout_parse(Vm *vm, Value seconds);
Value timeout_value(Vm *vm, int64_t timeout);
int64_t socket_default_timeout(Vm *vm);

/* PermissionError if a sandbox may not have such a socket. */
void socket_check_kind(Vm *vm, int family, int type, int protocol);

/* Takes over fd. */
Value socket_from_descriptor(Vm *vm, int fd, int family, int type, int protocol);
