/* time, select, signal, thread, _socket, mmap, _locale and _io. */
#include "modules/error_class.h"
#include "py2/modules/adapter.h"
#include "py2/text/strings.h"

/* ---- time ---- */

/* A year of two digits is between 1969 and 2068. */
static Value with_full_year(Vm *vm, Value time)
{
    if (!is_exact_tuple(time) || !as_tuple(time)->len || !is_small_int(as_tuple(time)->items[0]))
        return time;

    int64_t year = as_small_int(as_tuple(time)->items[0]);
    if (year >= 1900)
        return time;
    if (!value_truth(vm, import_attribute(vm, "time", "accept2dyear")))
        raise_error(vm, EXC_ValueError, "year >= 1900 required");
    if (year < 0 || year > 99)
        raise_error(vm, EXC_ValueError, "year out of range");

    Tuple *copy = tuple_from_array(vm, as_tuple(time)->items, as_tuple(time)->len);
    tuple_set(vm, copy, 0, small_int(year + (year < 69 ? 2000 : 1900)));
    return to_value(copy);
}

static void raise_bad_timestamp(Vm *vm, Value exception)
{
    if (exception_is(vm, exception, EXC_OverflowError) || exception_is(vm, exception, EXC_OSError))
        raise_error(vm, EXC_ValueError, "timestamp out of range for platform time_t");
}

static Value time_tzset(Vm *vm, Value module, const Arg *arg)
{
    static const char *const names[] = {"altzone", "daylight", "timezone", "tzname"};

    call(vm, core_attribute(vm, "time", "tzset"), NO_ARGS);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        module_add(vm, as_module(module), names[i], core_attribute(vm, "time", names[i]));
    return NONE;
}

static const Method time_functions[] = {
    {"tzset()", time_tzset, "Take up the time zone that the variable TZ names."},
    {0},
};

static void time_populate(Vm *vm, Module *module)
{
    static const CallConversion of_timestamp = {.raise = raise_bad_timestamp};

    convert_functions(vm, module, "ctime gmtime localtime", &of_timestamp);
    module_add_int(vm, module, "accept2dyear", 1);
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

/* ---- mmap ---- */

static Value byte_as_character(Vm *vm, Value byte)
{
    return is_small_int(byte) ? string_new(vm, &(char){(char)as_small_int(byte)}, 1) : byte;
}

static Value character_as_byte(Vm *vm, Value character)
{
    if (!is_string(character) || string_span(vm, character).size != 1)
        raise_error(vm, EXC_TypeError, "a string of one character is required, not %T", character);
    return small_int((uint8_t)*string_span(vm, character).data);
}

static Value mapping_get_item(Vm *vm, Value self, Value index)
{
    return byte_as_character(vm, core_slots(vm, "mmap", "mmap")->get_item(vm, self, index));
}

static void mapping_set_item(Vm *vm, Value self, Value index, Value item)
{
    item = item && has_index(vm, index) ? character_as_byte(vm, item) : item;
    core_slots(vm, "mmap", "mmap")->set_item(vm, self, index, item);
}

static void mapping_populate(Vm *vm, Type *type, Dict *dict)
{
    static const CallConversion reading = {.result = byte_as_character}, writing = {.argument = character_as_byte};

    convert_methods(vm, dict, "read_byte", &reading);
    convert_methods(vm, dict, "write_byte", &writing);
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

static Value next_line_in_memory(Vm *vm, Value self)
{
    return text_to_unicode(vm, core_slots(vm, "_io", "StringIO")->next(vm, self));
}

static Value next_decoded_line(Vm *vm, Value self)
{
    return text_to_unicode(vm, core_slots(vm, "_io", "TextIOWrapper")->next(vm, self));
}

const Adaptation system_adaptations[] = {
    {"select.poll", {.populate = poll_populate}},
    {"_socket.socket",
     {.flags = TYPE_WEAKLY_REFERABLE,
      .methods = (const Method[]){{"accept()", socket_accept, "Wait for a connection: its socket and address."}, {0}},
      .populate = socket_type_populate}},
    {"mmap.mmap",
     {.slots = {.get_item = mapping_get_item, .set_item = mapping_set_item}, .populate = mapping_populate}},
    {"_io.StringIO", {.slots.next = next_line_in_memory, .populate = text_stream_populate}},
    {"_io.TextIOWrapper", {.slots.next = next_decoded_line, .populate = text_stream_populate}},
    {"_io.IncrementalNewlineDecoder", {.populate = text_stream_populate}},
    {0},
};

const ModuleAdapter system_adapters[] = {
    {
        {"time", .functions = time_functions, .populate = time_populate},
        .kept = "altzone clock=process_time ctime daylight gmtime localtime sleep strptime struct_time time timezone "
                "tzname",
        .converted = "asctime mktime strftime",
        .conversion = {with_full_year},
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
    {{"mmap"}, .kept = "error mmap"},
    {{"_locale"}, .kept = "Error localeconv nl_langinfo setlocale strcoll strxfrm"},
    {
        {"_io"},
        .kept = "BlockingIOError BufferedRWPair BufferedRandom BufferedReader BufferedWriter BytesIO FileIO "
                "IncrementalNewlineDecoder StringIO TextIOWrapper UnsupportedOperation _BufferedIOBase _IOBase "
                "_RawIOBase _TextIOBase open",
    },
    {{0}},
};
