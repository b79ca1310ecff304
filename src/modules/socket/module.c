/* The _socket module, behind socket: its constants, the default timeout and the small functions. */
#include "modules/socket/socket.h"
#include "runtime/threads.h"

#include <errno.h>
#include <fcntl.h>
#include <net/ethernet.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <netinet/udp.h>
#include <unistd.h>

typedef struct SocketDefaults {
    bool has_timeout;
    int64_t timeout;
} SocketDefaults;

VM_STATE(SocketDefaults, socket_defaults)

int64_t timeout_parse(Vm *vm, Value seconds)
{
    if (seconds == NONE)
        return NO_TIMEOUT;
    int64_t timeout = to_nanoseconds(vm, seconds);
    if (timeout < 0)
        raise_error(vm, EXC_ValueError, "Timeout value out of range");
    return timeout;
}

Value timeout_value(Vm *vm, int64_t timeout)
{
    return timeout == NO_TIMEOUT ? NONE : float_new(vm, (double)timeout / NANOSECONDS_PER_SECOND);
}

int64_t socket_default_timeout(Vm *vm)
{
    return socket_defaults(vm)->has_timeout ? socket_defaults(vm)->timeout : NO_TIMEOUT;
}

static Value socket_getdefaulttimeout(Vm *vm, Value module, const Arg *arg)
{
    return timeout_value(vm, socket_default_timeout(vm));
}

static Value socket_setdefaulttimeout(Vm *vm, Value module, const Arg *arg)
{
    *socket_defaults(vm) = (SocketDefaults){true, timeout_parse(vm, arg[0].value)};
    return NONE;
}

static int make_pair(const Host *host, int family, int type, int protocol, int ends[2])
{
    if (socketpair(family, type | SOCK_CLOEXEC, protocol, ends) != 0)
        return -1;

    bool has_first = sandbox_admit(host, ends[0]) >= 0, has_second = sandbox_admit(host, ends[1]) >= 0;
    if (has_first != has_second)
        host->close(host, ends[has_second]);
    return has_first && has_second ? 0 : -1;
}

static Value socket_socketpair(Vm *vm, Value module, const Arg *arg)
{
    int family = (int)arg[0].index, type = (int)arg[1].index, protocol = (int)arg[2].index, ends[2];

    socket_check_kind(vm, family, type, protocol);
    check_result(vm, NEW_DESCRIPTOR(vm, make_pair(vm->host, family, type, protocol, ends)));
    return TUPLE(vm, socket_from_descriptor(vm, ends[0], family, type, protocol),
                 socket_from_descriptor(vm, ends[1], family, type, protocol));
}

static ssize_t call_dup(const Operands *call)
{
    return sandbox_admit(call->host, fcntl(call->fd, F_DUPFD_CLOEXEC, 0));
}

static Value socket_dup(Vm *vm, Value module, const Arg *arg)
{
    int fd = NEW_DESCRIPTOR(vm, BLOCKING(vm, call_dup, .holds_fd = true, .fd = (int)arg[0].index));

    return small_int(check_result(vm, fd));
}

static Value socket_close(Vm *vm, Value module, const Arg *arg)
{
    if (UNLOCKED(vm, vm->host->close(vm->host, (int)arg[0].index)) < 0 && errno != ECONNRESET)
        raise_errno(vm);
    return NONE;
}

static uint32_t unsigned_argument(Vm *vm, ptrdiff_t number, int bits)
{
    if (number < 0 || number >> bits)
        raise_error(vm, EXC_OverflowError, "%zd does not fit an unsigned integer of %d bits", number, bits);
    return (uint32_t)number;
}

static Value socket_swap_short(Vm *vm, Value module, const Arg *arg)
{
    return small_int(htons((uint16_t)unsigned_argument(vm, arg[0].index, 16)));
}

static Value socket_swap_long(Vm *vm, Value module, const Arg *arg)
{
    return small_int(htonl(unsigned_argument(vm, arg[0].index, 32)));
}

static Value socket_cmsg_len(Vm *vm, Value module, const Arg *arg)
{
    return small_int(unsigned_argument(vm, CMSG_LEN(unsigned_argument(vm, arg[0].index, 31)), 31));
}

static Value socket_cmsg_space(Vm *vm, Value module, const Arg *arg)
{
    return small_int(unsigned_argument(vm, CMSG_SPACE(unsigned_argument(vm, arg[0].index, 31)), 31));
}

static const Method functions[] = {
    {"getdefaulttimeout()", socket_getdefaulttimeout, "Return the timeout of new sockets, in seconds, or None."},
    {"setdefaulttimeout(timeout, /)", socket_setdefaulttimeout, "Set the timeout of new sockets, in seconds, or None."},
    {"socketpair(family: int = 1, type: int = 1, proto: int = 0, /)", socket_socketpair,
     "Return two sockets that are connected to each other."},
    {"dup(fd: int, /)", socket_dup, "Return another descriptor for the same socket."},
    {"close(fd: int, /)", socket_close, "Close a socket's descriptor."},
    {"htons(x: index, /)", socket_swap_short, "Put a 16-bit number in the network's byte order."},
    {"ntohs(x: index, /)", socket_swap_short, "Put a 16-bit number in this machine's byte order."},
    {"htonl(x: index, /)", socket_swap_long, "Put a 32-bit number in the network's byte order."},
    {"ntohl(x: index, /)", socket_swap_long, "Put a 32-bit number in this machine's byte order."},
    {"CMSG_LEN(length: index, /)", socket_cmsg_len, "Return the size of a control message with length bytes of data."},
    {"CMSG_SPACE(length: index, /)", socket_cmsg_space, "Return the room that such a message takes, with its padding."},
    {0},
};

// clang-format off
#define C(name) {#name, name}
static const IntConstant constants[] = {
    C(AF_UNSPEC), C(AF_INET), C(AF_INET6), C(AF_UNIX), C(SOCK_STREAM), C(SOCK_DGRAM), C(SOCK_RAW), C(SOCK_RDM),
    C(SOCK_SEQPACKET), C(SOCK_CLOEXEC), C(SOCK_NONBLOCK), C(SOMAXCONN), C(SHUT_RD), C(SHUT_WR), C(SHUT_RDWR),
    C(SOL_SOCKET), C(SOL_IP), C(SOL_TCP), C(SO_ACCEPTCONN), C(SO_BINDTODEVICE), C(SO_BROADCAST), C(SO_DEBUG), C(SO_DOMAIN),
    C(SO_DONTROUTE), C(SO_ERROR), C(SO_KEEPALIVE), C(SO_LINGER), C(SO_MARK), C(SO_OOBINLINE), C(SO_PASSCRED),
    C(SO_PEERCRED), C(SO_PRIORITY), C(SO_PROTOCOL), C(SO_RCVBUF), C(SO_RCVLOWAT), C(SO_RCVTIMEO), C(SO_REUSEADDR),
    C(SO_REUSEPORT), C(SO_SNDBUF), C(SO_SNDLOWAT), C(SO_SNDTIMEO), C(SO_TYPE), C(SCM_RIGHTS), C(SCM_CREDENTIALS),
    C(MSG_CMSG_CLOEXEC), C(MSG_CONFIRM), C(MSG_CTRUNC), C(MSG_DONTROUTE), C(MSG_DONTWAIT), C(MSG_EOR), C(MSG_ERRQUEUE),
    C(MSG_FASTOPEN), C(MSG_MORE), C(MSG_NOSIGNAL), C(MSG_OOB), C(MSG_PEEK), C(MSG_TRUNC), C(MSG_WAITALL),
    C(IPPROTO_IP), C(IPPROTO_ICMP), C(IPPROTO_ICMPV6), C(IPPROTO_IGMP), C(IPPROTO_IPV6), C(IPPROTO_RAW), C(IPPROTO_SCTP),
    C(IPPROTO_TCP), C(IPPROTO_UDP), C(INADDR_ANY), C(INADDR_BROADCAST), C(INADDR_LOOPBACK), C(INADDR_NONE),
    C(IP_ADD_MEMBERSHIP), C(IP_DROP_MEMBERSHIP), C(IP_HDRINCL), C(IP_MULTICAST_IF), C(IP_MULTICAST_LOOP),
    C(IP_MULTICAST_TTL), C(IP_OPTIONS), C(IP_PKTINFO), C(IP_TOS), C(IP_TTL), C(IPV6_JOIN_GROUP), C(IPV6_LEAVE_GROUP),
    C(IPV6_MULTICAST_HOPS), C(IPV6_MULTICAST_IF), C(IPV6_MULTICAST_LOOP), C(IPV6_PKTINFO), C(IPV6_RECVPKTINFO),
    C(IPV6_TCLASS), C(IPV6_UNICAST_HOPS), C(IPV6_V6ONLY), C(TCP_CONGESTION), C(TCP_CORK), C(TCP_DEFER_ACCEPT),
    C(TCP_FASTOPEN), C(TCP_INFO), C(TCP_KEEPCNT), C(TCP_KEEPIDLE), C(TCP_KEEPINTVL), C(TCP_MAXSEG), C(TCP_NODELAY),
    C(TCP_NOTSENT_LOWAT), C(TCP_QUICKACK), C(TCP_USER_TIMEOUT),
    C(TCP_LINGER2), C(TCP_SYNCNT), C(TCP_WINDOW_CLAMP), C(TCP_FASTOPEN_CONNECT), C(SOL_UDP), C(SO_INCOMING_CPU),
    C(SO_PASSSEC), C(SO_PEERSEC), C(IPPROTO_AH), C(IPPROTO_DSTOPTS), C(IPPROTO_EGP), C(IPPROTO_ESP), C(IPPROTO_FRAGMENT),
    C(IPPROTO_GRE), C(IPPROTO_HOPOPTS), C(IPPROTO_IDP), C(IPPROTO_IPIP), C(IPPROTO_MPTCP), C(IPPROTO_NONE),
    C(IPPROTO_PIM), C(IPPROTO_PUP), C(IPPROTO_ROUTING), C(IPPROTO_RSVP), C(IPPROTO_TP),
    C(IPPORT_RESERVED), C(IPPORT_USERRESERVED),
    C(INADDR_ALLHOSTS_GROUP), C(INADDR_MAX_LOCAL_GROUP), C(INADDR_UNSPEC_GROUP), C(IP_ADD_SOURCE_MEMBERSHIP),
    C(IP_DROP_SOURCE_MEMBERSHIP), C(IP_BLOCK_SOURCE), C(IP_UNBLOCK_SOURCE), C(IP_BIND_ADDRESS_NO_PORT),
    C(IP_DEFAULT_MULTICAST_LOOP), C(IP_DEFAULT_MULTICAST_TTL), C(IP_MAX_MEMBERSHIPS), C(IP_RECVOPTS), C(IP_RECVRETOPTS),
    C(IP_RECVTOS), C(IP_RETOPTS), C(IP_TRANSPARENT), C(IPV6_CHECKSUM), C(IPV6_DONTFRAG), C(IPV6_DSTOPTS),
    C(IPV6_HOPLIMIT), C(IPV6_HOPOPTS), C(IPV6_NEXTHOP), C(IPV6_PATHMTU), C(IPV6_RECVDSTOPTS), C(IPV6_RECVHOPLIMIT),
    C(IPV6_RECVHOPOPTS), C(IPV6_RECVPATHMTU), C(IPV6_RECVRTHDR), C(IPV6_RECVTCLASS), C(IPV6_RTHDR),
    C(IPV6_RTHDRDSTOPTS), C(IPV6_RTHDR_TYPE_0), C(AF_NETLINK), C(AF_ROUTE), C(NETLINK_CRYPTO), C(NETLINK_NFLOG),
    C(NETLINK_ROUTE), C(NETLINK_USERSOCK), C(NETLINK_XFRM), C(AF_PACKET), C(PF_PACKET), C(ETH_P_ALL), C(ETHERTYPE_ARP),
    C(ETHERTYPE_IP), C(ETHERTYPE_IPV6), C(ETHERTYPE_VLAN), C(PACKET_BROADCAST), C(PACKET_HOST), C(PACKET_LOOPBACK),
    C(PACKET_MULTICAST), C(PACKET_OTHERHOST), C(PACKET_OUTGOING),
    C(AI_ADDRCONFIG), C(AI_ALL), C(AI_CANONNAME), C(AI_NUMERICHOST), C(AI_NUMERICSERV), C(AI_PASSIVE), C(AI_V4MAPPED),
    C(NI_DGRAM), C(NI_MAXHOST), C(NI_MAXSERV), C(NI_NAMEREQD), C(NI_NOFQDN), C(NI_NUMERICHOST), C(NI_NUMERICSERV),
    C(EAI_ADDRFAMILY), C(EAI_AGAIN), C(EAI_BADFLAGS), C(EAI_FAIL), C(EAI_FAMILY), C(EAI_MEMORY), C(EAI_NODATA),
    C(EAI_NONAME), C(EAI_OVERFLOW), C(EAI_SERVICE), C(EAI_SOCKTYPE), C(EAI_SYSTEM),
    C(AF_APPLETALK), C(AF_ASH), C(AF_ATMPVC), C(AF_ATMSVC), C(AF_AX25), C(AF_BRIDGE), C(AF_DECnet), C(AF_ECONET),
    C(AF_IPX), C(AF_IRDA), C(AF_KEY), C(AF_LLC), C(AF_NETBEUI), C(AF_NETROM), C(AF_PPPOX), C(AF_ROSE), C(AF_SECURITY),
    C(AF_SNA), C(AF_WANPIPE), C(AF_X25), C(IPPROTO_UDPLITE), C(NETLINK_DNRTMSG), C(NETLINK_FIREWALL), C(NETLINK_IP6_FW),
    C(NI_IDN), C(PACKET_FASTROUTE), C(SO_BINDTOIFINDEX), C(TCP_CC_INFO), C(TCP_FASTOPEN_KEY), C(TCP_FASTOPEN_NO_COOKIE),
    C(TCP_INQ), C(TCP_MD5SIG), C(TCP_MD5SIG_EXT), C(TCP_QUEUE_SEQ), C(TCP_REPAIR), C(TCP_REPAIR_OPTIONS),
    C(TCP_REPAIR_QUEUE), C(TCP_REPAIR_WINDOW), C(TCP_SAVED_SYN), C(TCP_SAVE_SYN), C(TCP_THIN_DUPACK),
    C(TCP_THIN_LINEAR_TIMEOUTS), C(TCP_TIMESTAMP), C(TCP_TX_DELAY), C(TCP_ULP), C(TCP_ZEROCOPY_RECEIVE),
    {"UDPLITE_SEND_CSCOV", 10}, {"UDPLITE_RECV_CSCOV", 11}, /* no header has these */
    {0},
};
#undef C
// clang-format on

static void socket_populate(Vm *vm, Module *module)
{
    module_add_constants(vm, module, constants);
    module_add(vm, module, "SocketType", to_value(type_from_spec(vm, &socket_spec)));
    module_add(vm, module, "error", to_value(exception_type(vm, EXC_OSError)));
    module_add(vm, module, "timeout", to_value(exception_type(vm, EXC_TimeoutError)));
    module_add(vm, module, "has_ipv6", TRUE);
    socket_add_names(vm, module);
}

const ModuleSpec socket_module = {
    .name = "_socket",
    .doc = "Network connections and name look-ups. Import socket, which gives all of these and more.",
    .functions = functions,
    .types = (const TypeSpec *const[]){&socket_spec, NULL},
    .populate = socket_populate,
};
