/* Addresses, and the look-ups between them and names. */
#include "modules/socket/socket.h"

#include "modules/error_class.h"
#include "object/buffer.h"
#include "object/codec.h"
#include "object/gate.h"
#include "runtime/limits.h"
#include "runtime/threads.h"

#include <arpa/inet.h>
#include <errno.h>
#include <net/if.h>
#include <netdb.h>
#include <unistd.h>

static const ErrorClassSpec address_error = {"socket.gaierror", EXC_OSError};
static const ErrorClassSpec host_error = {"socket.herror", EXC_OSError};

static NORETURN void raise_numbered(Vm *vm, Type *type, int number, const char *message)
{
    raise_value(vm, CALL(vm, to_value(type), small_int(number), os_text(vm, message)));
}

static void check_lookup(Vm *vm, int error)
{
    if (error == EAI_SYSTEM)
        raise_errno(vm);
    if (error)
        raise_numbered(vm, error_class(vm, &address_error), error, gai_strerror(error));
}

static const char *host_name(Vm *vm, Value host)
{
    if (!is_str(host) && !is_bytes(host) && !is_bytearray(host))
        raise_error(vm, EXC_TypeError, "str, bytes or bytearray expected, not %T", host);
    Span span = buffer_span(
        vm,
        is_str(host) ? to_value(str_encode(vm, as_str(host), str_is_ascii(as_str(host)) ? NULL : "idna", NULL)) : host);
    if (memchr(span.data, '\0', span.size))
        raise_error(vm, EXC_TypeError, "host name must not contain null character");
    return bytes_new(vm, span.data, span.size)->data;
}

/* ---- getaddrinfo ---- */

typedef struct Lookup {
    Cleanup cleanup;
    const char *host, *service;
    struct addrinfo hints, *results;
    int error;
    OsStop *stop;
} Lookup;

static void run_lookup(void *data)
{
    Lookup *lookup = data;
    lookup->error =
        os_stoppable_getaddrinfo(lookup->stop, lookup->host, lookup->service, &lookup->hints, &lookup->results);
}

static void free_results(Vm *vm, Cleanup *cleanup)
{
    freeaddrinfo(((Lookup *)cleanup)->results);
}

/* The caller runs the lookup's cleanup when it has read the results. */
static void look_up(Vm *vm, Lookup *lookup)
{
    lookup->stop = limits_system_stop(vm);
    vm_blocking(vm, run_lookup, lookup);
    check_lookup(vm, lookup->error);
    cleanup_push(vm, &lookup->cleanup, free_results);
}

/* "" is every address of this machine. */
static Address resolve(Vm *vm, const char *host, int family, int flags)
{
    Address address = {0};
    Lookup lookup = {.host = !*host                             ? NULL
                             : strcmp(host, "<broadcast>") == 0 ? "255.255.255.255"
                                                                : host,
                     .service = "0"};

    lookup.hints = (struct addrinfo){.ai_family = family, .ai_socktype = SOCK_DGRAM, .ai_flags = flags | AI_PASSIVE};
    look_up(vm, &lookup);
    address.size = lookup.results->ai_addrlen;
    memcpy(&address.storage, lookup.results->ai_addr, address.size);
    cleanup_run(vm, &lookup.cleanup);
    return address;
}

/* ---- Addresses as Python values ---- */

static Address parse_local(Vm *vm, Value value)
{
    Span path =
        buffer_span(vm, is_str(value) ? to_value(str_encode(vm, as_str(value), NULL, "surrogateescape")) : value);
    size_t size = path.size + (path.size && path.data[0]); /* An abstract name starts with a NUL, and ends with none. */
    Address address = {(socklen_t)(offsetof(struct sockaddr_un, sun_path) + size), .local = {AF_UNIX}};

    if (size > sizeof address.local.sun_path)
        raise_error(vm, EXC_OSError, "AF_UNIX path too long");
    memcpy(address.local.sun_path, path.data, path.size);
    return address;
}

static uint32_t bounded_item(Vm *vm, Tuple *tuple, size_t index, uint32_t limit, const char *caller, const char *what)
{
    ptrdiff_t number = index < tuple->len ? to_ptrdiff_clamped(vm, tuple->items[index]) : 0;

    if (number < 0 || number > limit)
        raise_error(vm, EXC_OverflowError, "%s(): %s must be 0-%u.", caller, what, limit);
    return (uint32_t)number;
}

static Address parse_internet(Vm *vm, int family, Tuple *tuple, const char *caller, int flags)
{
    const char *host = host_name(vm, tuple->items[0]);
    uint16_t port = (uint16_t)bounded_item(vm, tuple, 1, UINT16_MAX, caller, "port");
    uint32_t flow = bounded_item(vm, tuple, 2, 0xFFFFF, caller, "flowinfo"),
             scope = bounded_item(vm, tuple, 3, UINT32_MAX, caller, "scope_id");
    Address address = resolve(vm, host, family, flags);

    if (address.any.sa_family == AF_INET) {
        address.ipv4.sin_port = htons(port);
        return address;
    }
    address.ipv6.sin6_port = htons(port);
    address.ipv6.sin6_flowinfo = htonl(flow);
    if (tuple->len == 4)
        address.ipv6.sin6_scope_id = scope;
    return address;
}

static Tuple *address_tuple(Vm *vm, Value value, size_t fewest, size_t most, const char *form)
{
    if (!is_tuple(value) || as_tuple(value)->len < fewest || as_tuple(value)->len > most)
        raise_error(vm, EXC_TypeError, "%s", form);
    return as_tuple(value);
}

static Address parse_netlink(Vm *vm, Value value, const char *caller)
{
    Tuple *tuple = address_tuple(vm, value, 2, 2, "AF_NETLINK address must be a pair (pid, groups)");

    return (Address){sizeof(struct sockaddr_nl),
                     .netlink = {AF_NETLINK, .nl_pid = bounded_item(vm, tuple, 0, UINT32_MAX, caller, "pid"),
                                 .nl_groups = bounded_item(vm, tuple, 1, UINT32_MAX, caller, "groups")}};
}

static Address parse_packet(Vm *vm, Value value, const char *caller)
{
    Tuple *tuple = address_tuple(vm, value, 2, 5, "AF_PACKET address must be a tuple of two to five elements");
    Span hardware = tuple->len == 5 ? buffer_span(vm, tuple->items[4]) : (Span){"", 0};
    struct sockaddr_ll packet = {
        AF_PACKET,
        .sll_protocol = htons((uint16_t)bounded_item(vm, tuple, 1, UINT16_MAX, caller, "proto")),
        .sll_pkttype = (uint8_t)bounded_item(vm, tuple, 2, UINT8_MAX, caller, "pkttype"),
        .sll_hatype = (uint16_t)bounded_item(vm, tuple, 3, UINT16_MAX, caller, "hatype"),
        .sll_ifindex = (int)if_nametoindex(host_name(vm, tuple->items[0])),
        .sll_halen = (uint8_t)hardware.size,
    };

    if (!packet.sll_ifindex)
        raise_errno(vm);
    if (hardware.size > sizeof packet.sll_addr)
        raise_error(vm, EXC_ValueError, "Hardware address must be 8 bytes or less");
    memcpy(packet.sll_addr, hardware.data, hardware.size);
    return (Address){sizeof packet, .packet = packet};
}

static Value packet_value(Vm *vm, const struct sockaddr_ll *packet)
{
    char name[IF_NAMESIZE] = "";

    if_indextoname((unsigned)packet->sll_ifindex, name);
    return TUPLE(vm, os_text(vm, name), small_int(ntohs(packet->sll_protocol)), small_int(packet->sll_pkttype),
                 small_int(packet->sll_hatype),
                 to_value(bytes_new(vm, packet->sll_addr, MIN(packet->sll_halen, sizeof packet->sll_addr))));
}

Address address_parse(Vm *vm, int family, Value value, const char *caller)
{
    if (family == AF_NETLINK)
        return parse_netlink(vm, value, caller);
    if (family == AF_PACKET)
        return parse_packet(vm, value, caller);
    if (family == AF_UNIX)
        return parse_local(vm, value);
    if (family != AF_INET && family != AF_INET6)
        raise_error(vm, EXC_OSError, "%s(): bad family", caller);
    if (!is_tuple(value))
        raise_error(vm, EXC_TypeError, "%s(): AF_INET%s address must be tuple, not %T", caller,
                    family == AF_INET ? "" : "6", value);
    if (as_tuple(value)->len < 2 || as_tuple(value)->len > (family == AF_INET ? 2 : 4))
        raise_error(vm, EXC_TypeError,
                    family == AF_INET ? "AF_INET address must be a pair (host, port)"
                                      : "AF_INET6 address must be a tuple (host, port[, flowinfo[, scopeid]])");
    return parse_internet(vm, family, as_tuple(value), caller, 0);
}

static Value numeric_host(Vm *vm, int family, const void *packed)
{
    char text[INET6_ADDRSTRLEN];
    return os_text(vm, inet_ntop(family, packed, text, sizeof text));
}

Value address_value(Vm *vm, const struct sockaddr *raw, socklen_t size)
{
    Address address = {0};

    if (!size)
        return NONE;
    memcpy(&address.storage, raw, MIN(size, sizeof address.storage - 1));
    switch (address.any.sa_family) {
    case AF_INET:
        return TUPLE(vm, numeric_host(vm, AF_INET, &address.ipv4.sin_addr), small_int(ntohs(address.ipv4.sin_port)));
    case AF_INET6:
        return TUPLE(vm, numeric_host(vm, AF_INET6, &address.ipv6.sin6_addr), small_int(ntohs(address.ipv6.sin6_port)),
                     small_int(ntohl(address.ipv6.sin6_flowinfo)), small_int(address.ipv6.sin6_scope_id));
    case AF_NETLINK:
        return TUPLE(vm, small_int(address.netlink.nl_pid), small_int(address.netlink.nl_groups));
    case AF_PACKET:
        return packet_value(vm, &address.packet);
    case AF_UNIX: {
        const char *path = address.local.sun_path;
        size_t length = size - offsetof(struct sockaddr_un, sun_path);
        return length && !path[0] ? to_value(bytes_new(vm, path, length)) : os_text(vm, path);
    }
    default:
        return TUPLE(vm, small_int(address.any.sa_family),
                     to_value(bytes_new(vm, address.any.sa_data, sizeof address.any.sa_data)));
    }
}

/* ---- The module's functions ---- */

static Value socket_getaddrinfo(Vm *vm, Value module, const Arg *arg)
{
    Value host = arg[0].value, port = arg[1].value;
    List *list = list_new(vm, 0);

    if (host != NONE && !is_str(host) && !is_bytes(host))
        raise_error(vm, EXC_TypeError, "getaddrinfo() argument 1 must be string or None");
    if (has_index(vm, port))
        port = to_value(value_str(vm, to_index(vm, port)));
    if (port != NONE && !is_str(port) && !is_bytes(port))
        raise_error(vm, EXC_OSError, "Int or String expected");
    Lookup lookup = {
        .host = host == NONE ? NULL : host_name(vm, host),
        .service = port == NONE ? NULL : path_bytes(vm, port),
        .hints = {.ai_family = (int)arg[2].index,
                  .ai_socktype = (int)arg[3].index,
                  .ai_protocol = (int)arg[4].index,
                  .ai_flags = (int)arg[5].index},
    };
    audit(vm, "socket.getaddrinfo",
          ARGS(host, arg[1].value, small_int(arg[2].index), small_int(arg[3].index), small_int(arg[4].index)));
    look_up(vm, &lookup);
    for (const struct addrinfo *found = lookup.results; found; found = found->ai_next)
        list_append(vm, list,
                    TUPLE(vm, small_int(found->ai_family), small_int(found->ai_socktype), small_int(found->ai_protocol),
                          os_text(vm, found->ai_canonname ? found->ai_canonname : ""),
                          address_value(vm, found->ai_addr, found->ai_addrlen)));
    cleanup_run(vm, &lookup.cleanup);
    return to_value(list);
}

typedef struct ReverseLookup {
    Address address;
    int flags, error;
    char host[NI_MAXHOST], service[NI_MAXSERV];
    OsStop *stop;
} ReverseLookup;

static void run_reverse_lookup(void *data)
{
    ReverseLookup *lookup = data;
    lookup->error = os_stoppable_getnameinfo(lookup->stop, &lookup->address.any, lookup->address.size, lookup->host,
                                             lookup->service, lookup->flags);
}

static void look_up_in_reverse(Vm *vm, ReverseLookup *lookup)
{
    lookup->stop = limits_system_stop(vm);
    vm_blocking(vm, run_reverse_lookup, lookup);
}

static Value socket_getnameinfo(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "socket.getnameinfo", ARGS(arg[0].value));
    if (arg[0].tuple->len < 2 || arg[0].tuple->len > 4)
        raise_error(vm, EXC_TypeError, "getnameinfo(): illegal sockaddr argument");
    ReverseLookup lookup = {parse_internet(vm, AF_UNSPEC, arg[0].tuple, "getnameinfo", AI_NUMERICHOST),
                            (int)arg[1].index};

    if (lookup.address.any.sa_family == AF_INET && arg[0].tuple->len != 2)
        raise_error(vm, EXC_OSError, "IPv4 sockaddr must be 2 tuple");
    look_up_in_reverse(vm, &lookup);
    check_lookup(vm, lookup.error);
    return TUPLE(vm, os_text(vm, lookup.host), os_text(vm, lookup.service));
}

static Value host_of(Vm *vm, const struct sockaddr *address, socklen_t size)
{
    return as_tuple(address_value(vm, address, size))->items[0];
}

static Value socket_gethostbyname(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "socket.gethostbyname", ARGS(arg[0].value));

    Address address = resolve(vm, host_name(vm, arg[0].value), AF_INET, 0);
    return host_of(vm, &address.any, address.size);
}

/* Only the older look-ups give a host's aliases, but they can't be broken off, as an embedded VM's calls must. */
static bool can_ask_for_aliases(Vm *vm)
{
    return !limits_system_stop(vm);
}

static int find_host_entry(const char *name, const Address *address, struct hostent *entry, Span room, int *error)
{
    struct hostent *found = NULL;
    int result;

    if (name)
        result = gethostbyname_r(name, entry, room.data, room.size, &found, error);
    else if (address->any.sa_family == AF_INET)
        result = gethostbyaddr_r(&address->ipv4.sin_addr, sizeof(struct in_addr), AF_INET, entry, room.data, room.size,
                                 &found, error);
    else
        result = gethostbyaddr_r(&address->ipv6.sin6_addr, sizeof(struct in6_addr), AF_INET6, entry, room.data,
                                 room.size, &found, error);
    return result ?: found ? 0 : ENOENT;
}

/* The name, aliases and addresses of a host: by its name, or by its address if that is NULL. */
static Value host_entry(Vm *vm, const char *name, const Address *address)
{
    List *aliases = list_new(vm, 0), *addresses = list_new(vm, 0);
    struct hostent entry;
    int result = ERANGE, error = HOST_NOT_FOUND;

    for (size_t size = 1024; result == ERANGE; size *= 4) {
        Span room = {heap_payload(vm, size), size};
        result = UNLOCKED(vm, find_host_entry(name, address, &entry, room, &error));
    }
    if (result)
        raise_numbered(vm, error_class(vm, &host_error), error, hstrerror(error));
    for (char **alias = entry.h_aliases; alias && *alias; alias++)
        list_append(vm, aliases, os_text(vm, *alias));
    for (char **packed = entry.h_addr_list; *packed; packed++)
        list_append(vm, addresses, numeric_host(vm, entry.h_addrtype, *packed));
    return TUPLE(vm, os_text(vm, entry.h_name), to_value(aliases), to_value(addresses));
}

static Value socket_gethostbyname_ex(Vm *vm, Value module, const Arg *arg)
{
    Lookup lookup = {.host = host_name(vm, arg[0].value),
                     .hints = {.ai_family = AF_INET, .ai_socktype = SOCK_DGRAM, .ai_flags = AI_CANONNAME}};
    List *aliases = list_new(vm, 0), *addresses = list_new(vm, 0);

    audit(vm, "socket.gethostbyname", ARGS(arg[0].value));

    look_up(vm, &lookup);
    Value name = os_text(vm, lookup.results->ai_canonname);
    if (strcmp(lookup.results->ai_canonname, lookup.host) != 0)
        list_append(vm, aliases, os_text(vm, lookup.host));
    for (const struct addrinfo *found = lookup.results; found; found = found->ai_next)
        list_append(vm, addresses, host_of(vm, found->ai_addr, found->ai_addrlen));
    cleanup_run(vm, &lookup.cleanup);
    return can_ask_for_aliases(vm) ? host_entry(vm, lookup.host, NULL)
                                   : TUPLE(vm, name, to_value(aliases), to_value(addresses));
}

static Value socket_gethostbyaddr(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "socket.gethostbyaddr", ARGS(arg[0].value));

    ReverseLookup lookup = {resolve(vm, host_name(vm, arg[0].value), AF_UNSPEC, 0), NI_NAMEREQD};

    if (can_ask_for_aliases(vm))
        return host_entry(vm, NULL, &lookup.address);
    look_up_in_reverse(vm, &lookup);
    if (lookup.error) {
        int number = lookup.error == EAI_AGAIN ? TRY_AGAIN : HOST_NOT_FOUND;
        raise_numbered(vm, error_class(vm, &host_error), number, hstrerror(number));
    }
    Value address = host_of(vm, &lookup.address.any, lookup.address.size);
    return TUPLE(vm, os_text(vm, lookup.host), to_value(list_new(vm, 0)), to_value(list_from_array(vm, &address, 1)));
}

static Value socket_gethostname(Vm *vm, Value module, const Arg *arg)
{
    char name[NI_MAXHOST] = {0};

    audit(vm, "socket.gethostname", NO_ARGS);
    check_result(vm, gethostname(name, sizeof name - 1));
    return os_text(vm, name);
}

static Value socket_sethostname(Vm *vm, Value module, const Arg *arg)
{
    const char *name = path_bytes(vm, path_from_value(vm, arg[0].value));

    require_grant(vm, GRANT_ALL, "renaming the machine");
    audit(vm, "socket.sethostname", ARGS(arg[0].value));
    check_result(vm, sethostname(name, strlen(name)));
    return NONE;
}

enum { ENTRY_ROOM = 4096 };

static Value socket_getservbyname(Vm *vm, Value module, const Arg *arg)
{
    struct servent entry, *found = NULL;
    char room[ENTRY_ROOM];

    UNLOCKED(vm, getservbyname_r(arg[0].text, arg[1].text, &entry, room, sizeof room, &found));
    if (!found)
        raise_error(vm, EXC_OSError, "service/proto not found");
    return small_int(ntohs((uint16_t)found->s_port));
}

static Value socket_getservbyport(Vm *vm, Value module, const Arg *arg)
{
    struct servent entry, *found = NULL;
    char room[ENTRY_ROOM];

    if (arg[0].index < 0 || arg[0].index > UINT16_MAX)
        raise_error(vm, EXC_OverflowError, "getservbyport: port must be 0-65535.");
    UNLOCKED(vm, getservbyport_r(htons((uint16_t)arg[0].index), arg[1].text, &entry, room, sizeof room, &found));
    if (!found)
        raise_error(vm, EXC_OSError, "port/proto not found");
    return os_text(vm, found->s_name);
}

static Value socket_getprotobyname(Vm *vm, Value module, const Arg *arg)
{
    struct protoent entry, *found = NULL;
    char room[ENTRY_ROOM];

    UNLOCKED(vm, getprotobyname_r(arg[0].text, &entry, room, sizeof room, &found));
    if (!found)
        raise_error(vm, EXC_OSError, "protocol not found");
    return small_int(found->p_proto);
}

static Value socket_inet_aton(Vm *vm, Value module, const Arg *arg)
{
    struct in_addr packed;

    if (!inet_aton(arg[0].text, &packed))
        raise_error(vm, EXC_OSError, "illegal IP address string passed to inet_aton");
    return to_value(bytes_new(vm, &packed, sizeof packed));
}

static Value socket_inet_ntoa(Vm *vm, Value module, const Arg *arg)
{
    if (arg[0].span->size != sizeof(struct in_addr))
        raise_error(vm, EXC_OSError, "packed IP wrong length");
    return numeric_host(vm, AF_INET, arg[0].span->data);
}

static size_t packed_size(ptrdiff_t family)
{
    return family == AF_INET ? sizeof(struct in_addr) : sizeof(struct in6_addr);
}

static Value socket_inet_pton(Vm *vm, Value module, const Arg *arg)
{
    struct in6_addr packed;

    if (!check_result(vm, inet_pton((int)arg[0].index, arg[1].text, &packed)))
        raise_error(vm, EXC_OSError, "illegal IP address string passed to inet_pton");
    return to_value(bytes_new(vm, &packed, packed_size(arg[0].index)));
}

static Value socket_inet_ntop(Vm *vm, Value module, const Arg *arg)
{
    if (arg[0].index != AF_INET && arg[0].index != AF_INET6)
        raise_error(vm, EXC_ValueError, "unknown address family %zd", arg[0].index);
    if (arg[1].span->size != packed_size(arg[0].index))
        raise_error(vm, EXC_ValueError, "invalid length of packed IP address string");
    return numeric_host(vm, (int)arg[0].index, arg[1].span->data);
}

static Value socket_if_nametoindex(Vm *vm, Value module, const Arg *arg)
{
    unsigned index = if_nametoindex(path_bytes(vm, path_from_value(vm, arg[0].value)));

    if (!index)
        raise_error(vm, EXC_OSError, "no interface with this name");
    return small_int(index);
}

static Value socket_if_indextoname(Vm *vm, Value module, const Arg *arg)
{
    char name[IF_NAMESIZE];

    if (arg[0].index != (unsigned)arg[0].index)
        raise_error(vm, EXC_OverflowError, "index is out of range");
    if (!if_indextoname((unsigned)arg[0].index, name))
        raise_errno(vm);
    return os_text(vm, name);
}

typedef struct Interfaces {
    Cleanup cleanup;
    struct if_nameindex *all;
} Interfaces;

static void free_interfaces(Vm *vm, Cleanup *cleanup)
{
    if_freenameindex(((Interfaces *)cleanup)->all);
}

static Value socket_if_nameindex(Vm *vm, Value module, const Arg *arg)
{
    List *list = list_new(vm, 0);
    Interfaces interfaces = {.all = if_nameindex()};

    if (!interfaces.all)
        raise_errno(vm);
    cleanup_push(vm, &interfaces.cleanup, free_interfaces);
    for (const struct if_nameindex *each = interfaces.all; each->if_index; each++)
        list_append(vm, list, TUPLE(vm, small_int(each->if_index), os_text(vm, each->if_name)));
    cleanup_run(vm, &interfaces.cleanup);
    return to_value(list);
}

static const Method functions[] = {
    {"getaddrinfo(host, port, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0)", socket_getaddrinfo,
     "Return a list of (family, type, proto, canonname, sockaddr) for a host and a port."},
    {"getnameinfo(sockaddr: tuple, flags: int, /)", socket_getnameinfo,
     "Return the host and service names of an address."},
    {"gethostbyname(host, /)", socket_gethostbyname, "Return a host's IPv4 address."},
    {"gethostbyname_ex(host, /)", socket_gethostbyname_ex,
     "Return a host's true name, its aliases and its IPv4 addresses."},
    {"gethostbyaddr(host, /)", socket_gethostbyaddr,
     "Return the name, aliases and addresses of the host at an address."},
    {"gethostname()", socket_gethostname, "Return this machine's name."},
    {"sethostname(name, /)", socket_sethostname, "Set this machine's name."},
    {"getservbyname(servicename: text, protocolname: text = ?, /)", socket_getservbyname, "Return a service's port."},
    {"getservbyport(port: int, protocolname: text = ?, /)", socket_getservbyport, "Return the service at a port."},
    {"getprotobyname(name: text, /)", socket_getprotobyname, "Return a protocol's number."},
    {"inet_aton(ip_addr: text, /)", socket_inet_aton, "Pack an IPv4 address into four bytes."},
    {"inet_ntoa(packed_ip: buffer, /)", socket_inet_ntoa, "Write four bytes as an IPv4 address."},
    {"inet_pton(af: int, ip: text, /)", socket_inet_pton, "Pack an IPv4 or IPv6 address into bytes."},
    {"inet_ntop(af: int, packed_ip: buffer, /)", socket_inet_ntop, "Write bytes as an IPv4 or IPv6 address."},
    {"if_nametoindex(name, /)", socket_if_nametoindex, "Return a network interface's number."},
    {"if_nameindex()", socket_if_nameindex, "Return the number and the name of each network interface."},
    {"if_indextoname(index: index, /)", socket_if_indextoname, "Return a network interface's name."},
    {0},
};

void socket_add_names(Vm *vm, Module *module)
{
    module_add(vm, module, "gaierror", to_value(error_class(vm, &address_error)));
    module_add(vm, module, "herror", to_value(error_class(vm, &host_error)));
    module_add_functions(vm, module, functions);
}
