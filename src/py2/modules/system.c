/* time, select, signal, thread, _socket, _locale and _io. */
#include "modules/error_class.h"
#include "py2/modules/adapter.h"
#include "py2/text/strings.h"

/* ---- time ---- */

static void time_populate(Vm *vm, Module *module)
{
    module_add_int(vm, module, "accept2dyear", 0);
}

/* ---- select ---- */

static const ErrorClassSpec select_error = {"select.error", EXC_Exception};

static void raise_select_error(Vm *vm, Value exception)
{
    raise_io_error_as(vm, exception, error_class(vm, &select_error));
}

static void select_populate(Vm *vm, Module *module)
{
    module_add(vm, module, "error", to_value(error_class(vm, &select_error)));
}

static void poll_populate(Vm *vm, Type *type, Dict *dict)
{
    static const CallConversion conversion = {.raise = raise_select_error};

    convert_methods(vm, dict, "poll", &conversion);
}

/* ---- _socket ---- */

static const ErrorClassSpec socket_error = {"socket.error", EXC_OSError};

static Type *socket_subclass(Vm *vm, const char *name)
{
    Type *class = static_find(vm, name);

    if (!class) {
        class = type_new_class(vm, name, as_tuple(TUPLE(vm, to_value(error_class(vm, &socket_error)))), NULL);
        static_add(vm, name, class);
    }
    return class;
}

static const char timeout_name[] = "socket.timeout", lookup_error_name[] = "socket.gaierror",
                  host_error_name[] = "socket.herror";

/* The core gives a timeout no errno. */
static void raise_socket_error(Vm *vm, Value exception)
{
    const Tuple *args = as_exception(exception)->args;
    Value class = to_value(type_of(vm, exception));
    const char *name = class == core_attribute(vm, "_socket", "gaierror") ? lookup_error_name
                       : class == core_attribute(vm, "_socket", "herror") ? host_error_name
                       : args->len == 1 && values_equal(vm, args->items[0], to_value(NAME("timed out"))) ? timeout_name
                                                                                                         : NULL;

    if (name)
        rethrow(vm, call(vm, to_value(socket_subclass(vm, name)), &(Args){args->items, args->len}));
    raise_io_error_as(vm, exception, error_class(vm, &socket_error));
}

static Value socket_accept(Vm *vm, Value self, const Arg *arg)
{
    const Tuple *accepted = as_tuple(call_method(vm, self, NAME("_accept"), NO_ARGS));
    Value unknown = small_int(-1);

    return TUPLE(vm, CALL(vm, core_attribute(vm, "_socket", "socket"), unknown, unknown, unknown, accepted->items[0]),
                 accepted->items[1]);
}

static void socket_type_populate(Vm *vm, Type *type, Dict *dict)
{
    static const CallConversion conversion = {.raise = raise_socket_error};

    convert_methods(vm, dict,
                    "__init__ _accept bind connect connect_ex getpeername getsockname getsockopt listen recv recv_into "
                    "recvfrom recvfrom_into send sendall sendto setsockopt shutdown",
                    &conversion);
}

static void socket_populate(Vm *vm, Module *module)
{
    module_add(vm, module, "error", to_value(error_class(vm, &socket_error)));
    module_add(vm, module, "timeout", to_value(socket_subclass(vm, timeout_name)));
    module_add(vm, module, "gaierror", to_value(socket_subclass(vm, lookup_error_name)));
    module_add(vm, module, "herror", to_value(socket_subclass(vm, host_error_name)));
}

/* ---- _io ---- */

static Value refuse_string(Vm *vm, Value value)
{
    if (is_string(value))
        raise_error(vm, EXC_TypeError, "unicode argument expected, got 'str'");
    return value;
}

static void text_stream_populate(Vm *vm, Type *type, Dict *dict)
{
    static const CallConversion reading = {.result = text_to_unicode}, writing = {.argument = refuse_string};

    convert_methods(vm, dict, "decode getvalue read readline", &reading);
    convert_methods(vm, dict, "write", &writing);
}

static Value next_unicode_line(Vm *vm, Value self)
{
    const Type *type = type_of(vm, self);

    while (!type->spec || !type->spec->slots.next)
        type = as_type(type->mro->items[1]);

    Value line = type->spec->slots.next(vm, self);
    return line ? text_to_unicode(vm, line) : EMPTY;
}

const Adaptation system_adaptations[] = {
    {"select.poll", {.populate = poll_populate}},
    {"_socket.socket",
     {.flags = TYPE_WEAKLY_REFERABLE,
      .methods = (const Method[]){{"accept()", socket_accept, "Wait for a connection: its socket and address."}, {0}},
      .populate = socket_type_populate}},
    {"_io.StringIO", {.slots.next = next_unicode_line, .populate = text_stream_populate}},
    {"_io.TextIOWrapper", {.slots.next = next_unicode_line, .populate = text_stream_populate}},
    {"_io.IncrementalNewlineDecoder", {.populate = text_stream_populate}},
    {0},
};

const ModuleAdapter system_adapters[] = {
    {
        {"time", .populate = time_populate},
        .kept = "altzone asctime clock=process_time ctime daylight gmtime localtime mktime sleep strftime strptime "
                "struct_time time timezone tzname tzset",
    },
    {
        {"select", .populate = select_populate},
        .kept = "epoll poll",
        .converted = "select",
        .conversion = {.raise = raise_select_error},
    },
    {
        {"signal"},
        "_signal",
        .kept = "ItimerError alarm default_int_handler getitimer getsignal pause set_wakeup_fd setitimer siginterrupt "
                "signal",
    },
    {
        {"thread"},
        "_thread",
        .kept = "LockType _count _local allocate allocate_lock error exit exit_thread get_ident interrupt_main "
                "stack_size start_new start_new_thread",
    },
    {
        {"_socket", .populate = socket_populate},
        .kept = "SocketType getdefaulttimeout has_ipv6 htonl htons ntohl ntohs setdefaulttimeout socket",
        .converted = "getaddrinfo gethostbyaddr gethostbyname gethostbyname_ex gethostname getnameinfo getprotobyname "
                     "getservbyname getservbyport inet_aton inet_ntoa inet_ntop inet_pton socketpair",
        .conversion = {.raise = raise_socket_error},
    },
    {{"_locale"}, .kept = "Error localeconv nl_langinfo setlocale strcoll strxfrm"},
    {
        {"_io"},
        .kept = "BlockingIOError BufferedRWPair BufferedRandom BufferedReader BufferedWriter BytesIO FileIO "
                "IncrementalNewlineDecoder StringIO TextIOWrapper UnsupportedOperation _BufferedIOBase _IOBase "
                "_RawIOBase _TextIOBase open",
    },
    {{0}},
};
