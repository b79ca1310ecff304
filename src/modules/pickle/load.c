/* The stack machine that runs a pickle. It does not recurse, so the depth of what it builds has no limit. */
#include "modules/pickle/unpickler.h"

#include "base/float_text.h"
#include "base/utf8.h"
#include "heap/interrupt.h"
#include "object/codec.h"
#include "object/codec/native.h"
#include "object/items.h"
#include "object/machine_number.h"
#include "object/set.h"

/* ---- Operands ---- */

ALWAYS_INLINE bool input_has(Vm *vm, Load *load, size_t size)
{
    return LIKELY((size_t)(load->input.end - load->input.at) >= size) || input_fill(vm, load, size);
}

ALWAYS_INLINE Span read_bytes(Vm *vm, Load *load, size_t size)
{
    if (!input_has(vm, load, size))
        raise_truncated(vm);
    load->input.at += size;
    return (Span){(char *)load->input.at - size, size};
}

ALWAYS_INLINE uint64_t read_unsigned(Vm *vm, Load *load, size_t width)
{
    return machine_bits_load(read_bytes(vm, load, width).data, width, false);
}

/* Four bytes have a sign; one has none. */
ALWAYS_INLINE int64_t read_signed(Vm *vm, Load *load, size_t width)
{
    uint64_t bits = read_unsigned(vm, load, width);

    return width == 4 ? (int32_t)bits : (int64_t)bits;
}

ALWAYS_INLINE size_t read_size(Vm *vm, Load *load, size_t width, const char *opcode)
{
    uint64_t size = read_unsigned(vm, load, width);

    if (size > PTRDIFF_MAX)
        raise_error(vm, EXC_OverflowError, "%s exceeds system's maximum size of %td bytes", opcode, PTRDIFF_MAX);
    return size;
}

/* A size, and that many bytes. */
ALWAYS_INLINE Span read_counted(Vm *vm, Load *load, size_t width, const char *opcode)
{
    return read_bytes(vm, load, read_size(vm, load, width, opcode));
}

/* The same, in the forms whose size has a sign. */
static Span read_signed_counted(Vm *vm, Load *load, size_t width, const char *opcode)
{
    int64_t size = read_signed(vm, load, width);

    if (size < 0)
        RAISE_UNPICKLING(vm, "%s pickle has negative byte count", opcode);
    return read_bytes(vm, load, (size_t)size);
}

static Span read_nonempty_line(Vm *vm, Load *load)
{
    Span line = input_line(vm, load);

    if (line.size == 0)
        raise_truncated(vm);
    return line;
}

/* ---- The stack. Nothing below the last mark is in reach. ---- */

static NORETURN void raise_underflow(Vm *vm, const Load *load)
{
    RAISE_UNPICKLING(vm, load->marks.len ? "unexpected MARK found" : "unpickling stack underflow");
}

ALWAYS_INLINE void push(Vm *vm, Load *load, Value value)
{
    vector_push(vm, &load->stack, value);
}

ALWAYS_INLINE Value *top(Vm *vm, const Load *load)
{
    if (load->stack.len <= load->floor)
        raise_underflow(vm, load);
    return &load->stack.items[load->stack.len - 1];
}

/* The items stay readable until the next push. */
ALWAYS_INLINE Items pop_items(Vm *vm, Load *load, size_t count)
{
    if (load->stack.len - load->floor < count)
        raise_underflow(vm, load);
    load->stack.len -= count;
    return (Items){count ? load->stack.items + load->stack.len : NULL, count};
}

ALWAYS_INLINE Value pop(Vm *vm, Load *load)
{
    return pop_items(vm, load, 1).values[0];
}

static Items pop_marked(Vm *vm, Load *load)
{
    if (load->marks.len == 0)
        RAISE_UNPICKLING(vm, "could not find MARK");

    Items items = pop_items(vm, load, load->stack.len - load->floor);
    load->floor = --load->marks.len ? load->marks.items[load->marks.len - 1] : 0;
    return items;
}

/* ---- Numbers ---- */

static Value parse_int(Vm *vm, Span text, int base)
{
    Value number = int_parse(vm, text.data, text.size, base);

    if (!number)
        raise_error(vm, EXC_ValueError, "invalid literal for int() with base %d: %R", base,
                    to_value(bytes_new(vm, text.data, MIN(text.size, 200))));
    return number;
}

static Value read_text_int(Vm *vm, Load *load)
{
    Span line = read_nonempty_line(vm, load);

    if (line.size == 2 && line.data[0] == '0' && (line.data[1] == '0' || line.data[1] == '1'))
        return bool_value(line.data[1] == '1');

    Value number = int_parse(vm, line.data, line.size, 0);
    if (!number)
        raise_error(vm, EXC_ValueError, "could not convert string to int");
    return number;
}

static Value read_text_long(Vm *vm, Load *load)
{
    Span line = read_nonempty_line(vm, load);

    line.size -= line.data[line.size - 1] == 'L';
    return parse_int(vm, line, 0);
}

static Value read_long(Vm *vm, Load *load, size_t width)
{
    Span bytes = read_signed_counted(vm, load, width, "LONG");

    return int_from_bytes(vm, (const uint8_t *)bytes.data, bytes.size, true, true);
}

static Value read_text_float(Vm *vm, Load *load)
{
    Span line = read_nonempty_line(vm, load);
    double number;

    if (float_scan(line.data, line.size, &number) != line.size)
        raise_error(vm, EXC_ValueError, "could not convert string to float");
    return float_new(vm, number);
}

/* ---- Text and bytes ---- */

static Value bytes_of(Vm *vm, Span data)
{
    return to_value(bytes_new(vm, data.data, data.size));
}

static Value text_of(Vm *vm, Span data)
{
    if (utf8_is_ascii(data.data, data.size))
        return to_value(str_from_ascii(vm, data.data, data.size));
    return to_value(str_decode_utf8(vm, data.data, data.size, "surrogatepass", NULL));
}

static Value python2_string_of(Vm *vm, const Load *load, Span data)
{
    Str *encoding = load->unpickler->encoding;

    if (str_equals_text(encoding, "bytes"))
        return bytes_of(vm, data);
    return to_value(
        str_decode(vm, data.data, data.size, str_text(vm, encoding), str_text(vm, load->unpickler->errors)));
}

static Value read_quoted_string(Vm *vm, Load *load)
{
    Span line = input_line(vm, load);

    if (line.size < 2 || line.data[0] != line.data[line.size - 1] || (line.data[0] != '\'' && line.data[0] != '"'))
        RAISE_UNPICKLING(vm, "the STRING opcode argument must be quoted");

    Bytes *bytes = decode_byte_escapes(vm, (Span){line.data + 1, line.size - 2}, NULL);
    return python2_string_of(vm, load, (Span){bytes->data, bytes->size});
}

static Value read_escaped_text(Vm *vm, Load *load)
{
    Decoder decoder;

    decoder_start(&decoder, "rawunicodeescape", input_line(vm, load), NULL, true);
    return to_value(decode_raw_unicode_escape(vm, &decoder));
}

static Value read_bytearray(Vm *vm, Load *load)
{
    Span data = read_counted(vm, load, 8, "BYTEARRAY8");

    return to_value(bytearray_new(vm, data.data, data.size));
}

static Value next_buffer(Vm *vm, const Load *load)
{
    if (!load->unpickler->buffers)
        RAISE_UNPICKLING(vm, "pickle stream refers to out-of-band data but no *buffers* argument was given");

    Value buffer = iter_next(vm, load->unpickler->buffers);
    if (!buffer)
        RAISE_UNPICKLING(vm, "not enough out-of-band buffers");
    return buffer;
}

static Value read_only_buffer(Vm *vm, Value object)
{
    if (buffer_glance(vm, object, BUFFER_FULL_READ_ONLY).read_only)
        return object;
    return call_method(vm, memoryview_new(vm, object), NAME("toreadonly"), NO_ARGS);
}

/* ---- Containers ---- */

static Value tuple_of(Vm *vm, Items items)
{
    return to_value(tuple_from_array(vm, items.values, items.len));
}

static void append_items(Vm *vm, Load *load, Items items)
{
    Value list = *top(vm, load), method;

    if (items.len == 0)
        return;
    if (is_exact_list(list)) {
        list_replace(vm, as_list(list), as_list(list)->len, as_list(list)->len, items.values, items.len);
    } else if ((method = get_attr_optional(vm, list, NAME("extend")))) {
        CALL(vm, method, to_value(list_from_array(vm, items.values, items.len)));
    } else {
        method = get_attr(vm, list, NAME("append"));
        for (size_t i = 0; i < items.len; i++)
            CALL(vm, method, items.values[i]);
    }
}

static Value set_items(Vm *vm, Value mapping, Items items, const char *opcode)
{
    if (items.len % 2)
        RAISE_UNPICKLING(vm, "odd number of items for %s", opcode);
    for (size_t i = 0; i < items.len; i += 2) {
        if (is_exact_dict(mapping))
            dict_set(vm, as_dict(mapping), items.values[i], items.values[i + 1]);
        else
            set_item(vm, mapping, items.values[i], items.values[i + 1]);
    }
    return mapping;
}

static void add_items(Vm *vm, Load *load, Items items)
{
    Value set = *top(vm, load);

    for (size_t i = 0; i < items.len; i++) {
        if (has_kind(set, KIND_SET))
            set_add(vm, (Set *)set, items.values[i]);
        else
            call_method(vm, set, NAME("add"), ARGS(items.values[i]));
    }
}

/* ---- The memo ---- */

static Value recall(Vm *vm, const Load *load, size_t number)
{
    Value object = memo_fetch(vm, load->unpickler, number);

    if (!object)
        RAISE_UNPICKLING(vm, "Memo value not found at index %td", (ptrdiff_t)number);
    return object;
}

static ptrdiff_t read_memo_number(Vm *vm, Load *load)
{
    return to_ptrdiff(vm, parse_int(vm, read_nonempty_line(vm, load), 10));
}

static void remember(Vm *vm, const Load *load, ptrdiff_t number)
{
    Value object = *top(vm, load);

    if (number < 0)
        raise_error(vm, EXC_ValueError, "negative PUT argument");
    memo_store(vm, load->unpickler, (size_t)number, object);
}

/* ---- Objects that go by name ---- */

static Value find_class(Vm *vm, const Load *load, Value module, Value name)
{
    return call_method(vm, to_value(load->unpickler), NAME("find_class"), ARGS(module, name));
}

static Value read_name(Vm *vm, Load *load, const char *encoding)
{
    Span line = read_nonempty_line(vm, load);

    return to_value(str_decode(vm, line.data, line.size, encoding, NULL));
}

static Value read_global(Vm *vm, Load *load, const char *encoding)
{
    Value module = read_name(vm, load, encoding);

    return find_class(vm, load, module, read_name(vm, load, encoding));
}

static Value pop_global(Vm *vm, Load *load)
{
    const Value *names = pop_items(vm, load, 2).values;

    if (!is_exact_str(names[0]) || !is_exact_str(names[1]))
        RAISE_UNPICKLING(vm, "STACK_GLOBAL requires str");
    return find_class(vm, load, names[0], names[1]);
}

static Value read_extension(Vm *vm, Load *load, size_t width)
{
    const Registries *registries = pickle_registries(vm);
    Value code = small_int(read_signed(vm, load, width));

    if (as_small_int(code) <= 0)
        RAISE_UNPICKLING(vm, "EXT specifies code <= 0");

    Value object = get_item_optional(vm, registries->extension_cache, code);
    if (object)
        return object;

    Value pair = get_item_optional(vm, registries->extension_names, code);
    if (!pair)
        raise_error(vm, EXC_ValueError, "unregistered extension code %S", code);

    Items names = is_tuple(pair) ? items_of(pair) : (Items){0};
    if (names.len != 2 || !is_str(names.values[0]) || !is_str(names.values[1]))
        raise_error(vm, EXC_ValueError, "_inverted_registry[%S] isn't a 2-tuple of strings", code);
    object = find_class(vm, load, names.values[0], names.values[1]);
    set_item(vm, registries->extension_cache, code, object);
    return object;
}

static Value load_persistent(Vm *vm, const Load *load, Value identifier)
{
    return call_method(vm, to_value(load->unpickler), NAME("persistent_load"), ARGS(identifier));
}

static Value read_persistent_id(Vm *vm, Load *load)
{
    Span line = input_line(vm, load);

    if (!utf8_is_ascii(line.data, line.size))
        RAISE_UNPICKLING(vm, "persistent IDs in protocol 0 must be ASCII strings");
    return text_of(vm, line);
}

/* ---- Instances ---- */

static Value instantiate(Vm *vm, Value class, Items arguments)
{
    if (arguments.len == 0 && is_type(class) && !get_attr_optional(vm, class, NAME("__getinitargs__")))
        return call_method(vm, class, NAME("__new__"), ARGS(class));
    return call(vm, class, &(Args){arguments.values, arguments.len});
}

static Value pop_instance(Vm *vm, Load *load)
{
    Items items = pop_marked(vm, load);

    if (items.len == 0)
        raise_underflow(vm, load);
    return instantiate(vm, items.values[0], (Items){items.values + 1, items.len - 1});
}

static Value pop_call(Vm *vm, Load *load)
{
    const Value *parts = pop_items(vm, load, 2).values;

    if (!is_tuple(parts[1]))
        raise_error(vm, EXC_TypeError, "argument list must be a tuple");
    return call(vm, parts[0], &(Args){as_tuple(parts[1])->items, as_tuple(parts[1])->len});
}

static Value pop_new_object(Vm *vm, Load *load, bool has_keywords)
{
    const char *opcode = has_keywords ? "NEWOBJ_EX" : "NEWOBJ";
    const Value *parts = pop_items(vm, load, 2 + has_keywords).values;

    if (!is_type(parts[0]))
        RAISE_UNPICKLING(vm, "%s class argument must be a type, not %T", opcode, parts[0]);
    if (!is_tuple(parts[1]))
        RAISE_UNPICKLING(vm, "%s args argument must be a tuple, not %T", opcode, parts[1]);
    if (has_keywords && !is_dict(parts[2]))
        RAISE_UNPICKLING(vm, "%s kwargs argument must be a dict, not %T", opcode, parts[2]);

    Value creator = get_attr(vm, parts[0], NAME("__new__"));
    Items positional = items_of(parts[1]);
    if (!has_keywords)
        return call_with_first(vm, creator, parts[0], &(Args){positional.values, positional.len});

    List *arguments = list_from_array(vm, parts, 1);
    list_replace(vm, arguments, 1, 1, positional.values, positional.len);
    return call_with_dict(vm, creator, arguments->items, arguments->len, as_dict(parts[2]));
}

static void restore_attributes(Vm *vm, Value object, Value state)
{
    Value name, value;

    if (!is_dict(state))
        RAISE_UNPICKLING(vm, "state is not a dictionary");

    Value attributes = get_attr(vm, object, NAME("__dict__"));
    for (size_t position = 0; dict_next(as_dict(state), &position, &name, &value);)
        set_item(vm, attributes, is_exact_str(name) ? to_value(str_intern(vm, as_str(name))) : name, value);
}

static void restore_slots(Vm *vm, Value object, Value state)
{
    Value name, value;

    if (!is_dict(state))
        RAISE_UNPICKLING(vm, "slot state is not a dictionary");
    for (size_t position = 0; dict_next(as_dict(state), &position, &name, &value);)
        set_attr(vm, object, attribute_name(vm, name), value);
}

static void build(Vm *vm, Load *load)
{
    Value state = pop(vm, load), object = *top(vm, load);
    Value setter = get_attr_optional(vm, object, NAME("__setstate__"));

    if (setter) {
        CALL(vm, setter, state);
        return;
    }

    bool has_slots = is_tuple(state) && as_tuple(state)->len == 2;
    Value attributes = has_slots ? as_tuple(state)->items[0] : state;
    if (attributes != NONE)
        restore_attributes(vm, object, attributes);
    if (has_slots)
        restore_slots(vm, object, as_tuple(state)->items[1]);
}

/* ---- Opcodes ---- */

static void read_protocol(Vm *vm, Load *load)
{
    int protocol = (int)read_unsigned(vm, load, 1);

    if (protocol > HIGHEST_PROTOCOL)
        raise_error(vm, EXC_ValueError, "unsupported pickle protocol: %d", protocol);
    load->unpickler->protocol = protocol;
}

static NORETURN void raise_bad_opcode(Vm *vm, int opcode)
{
    if (opcode >= ' ' && opcode <= '~' && opcode != '\'' && opcode != '\\')
        RAISE_UNPICKLING(vm, "invalid load key, '%c'.", opcode);
    RAISE_UNPICKLING(vm, "invalid load key, '\\x%02x'.", opcode);
}

/* Runs one opcode, and gives what it pushes, or EMPTY. */
ALWAYS_INLINE Value step(Vm *vm, Load *load, PickleOpcode opcode)
{
    Items items;

    switch (opcode) {
    case PICKLE_NONE:
        return NONE;
    case PICKLE_NEWTRUE:
    case PICKLE_NEWFALSE:
        return bool_value(opcode == PICKLE_NEWTRUE);
    case PICKLE_INT:
        return read_text_int(vm, load);
    case PICKLE_BININT:
        return small_int(read_signed(vm, load, 4));
    case PICKLE_BININT1:
        return small_int(read_signed(vm, load, 1));
    case PICKLE_BININT2:
        return small_int(read_signed(vm, load, 2));
    case PICKLE_LONG:
        return read_text_long(vm, load);
    case PICKLE_LONG1:
    case PICKLE_LONG4:
        return read_long(vm, load, opcode == PICKLE_LONG1 ? 1 : 4);
    case PICKLE_FLOAT:
        return read_text_float(vm, load);
    case PICKLE_BINFLOAT:
        return machine_number_load(vm, read_bytes(vm, load, 8).data, MACHINE_FLOAT, 8, true);

    case PICKLE_STRING:
        return read_quoted_string(vm, load);
    case PICKLE_SHORT_BINSTRING:
    case PICKLE_BINSTRING:
        return python2_string_of(vm, load,
                                 read_signed_counted(vm, load, opcode == PICKLE_BINSTRING ? 4 : 1, "BINSTRING"));
    case PICKLE_UNICODE:
        return read_escaped_text(vm, load);
    case PICKLE_SHORT_BINUNICODE:
        return text_of(vm, read_counted(vm, load, 1, "BINUNICODE"));
    case PICKLE_BINUNICODE:
    case PICKLE_BINUNICODE8:
        return text_of(vm, read_counted(vm, load, opcode == PICKLE_BINUNICODE ? 4 : 8, "BINUNICODE"));
    case PICKLE_SHORT_BINBYTES:
        return bytes_of(vm, read_counted(vm, load, 1, "BINBYTES"));
    case PICKLE_BINBYTES:
    case PICKLE_BINBYTES8:
        return bytes_of(vm, read_counted(vm, load, opcode == PICKLE_BINBYTES ? 4 : 8, "BINBYTES"));
    case PICKLE_BYTEARRAY8:
        return read_bytearray(vm, load);
    case PICKLE_NEXT_BUFFER:
        return next_buffer(vm, load);
    case PICKLE_READONLY_BUFFER:
        return read_only_buffer(vm, pop(vm, load));

    case PICKLE_EMPTY_TUPLE:
        return to_value(vm->roots.empty_tuple);
    case PICKLE_TUPLE1:
    case PICKLE_TUPLE2:
    case PICKLE_TUPLE3:
        return tuple_of(vm, pop_items(vm, load, opcode - PICKLE_TUPLE1 + 1));
    case PICKLE_TUPLE:
        return tuple_of(vm, pop_marked(vm, load));
    case PICKLE_EMPTY_LIST:
        return to_value(list_new(vm, 0));
    case PICKLE_LIST:
        items = pop_marked(vm, load);
        return to_value(list_from_array(vm, items.values, items.len));
    case PICKLE_APPEND:
    case PICKLE_APPENDS:
        append_items(vm, load, opcode == PICKLE_APPEND ? pop_items(vm, load, 1) : pop_marked(vm, load));
        return EMPTY;
    case PICKLE_EMPTY_DICT:
        return to_value(dict_new(vm));
    case PICKLE_DICT:
        return set_items(vm, to_value(dict_new(vm)), pop_marked(vm, load), "DICT");
    case PICKLE_SETITEM:
    case PICKLE_SETITEMS:
        items = opcode == PICKLE_SETITEM ? pop_items(vm, load, 2) : pop_marked(vm, load);
        return set_items(vm, pop(vm, load), items, "SETITEMS");
    case PICKLE_EMPTY_SET:
        return to_value(set_new(vm, EMPTY));
    case PICKLE_ADDITEMS:
        add_items(vm, load, pop_marked(vm, load));
        return EMPTY;
    case PICKLE_FROZENSET:
        return to_value(frozenset_new(vm, tuple_of(vm, pop_marked(vm, load))));

    case PICKLE_GET:
        return recall(vm, load, (size_t)read_memo_number(vm, load));
    case PICKLE_BINGET:
        return recall(vm, load, read_unsigned(vm, load, 1));
    case PICKLE_LONG_BINGET:
        return recall(vm, load, read_unsigned(vm, load, 4));
    case PICKLE_PUT:
        remember(vm, load, read_memo_number(vm, load));
        return EMPTY;
    case PICKLE_BINPUT:
    case PICKLE_LONG_BINPUT:
        remember(vm, load, (ptrdiff_t)read_unsigned(vm, load, opcode == PICKLE_BINPUT ? 1 : 4));
        return EMPTY;
    case PICKLE_MEMOIZE:
        remember(vm, load, (ptrdiff_t)memo_len(load->unpickler));
        return EMPTY;

    case PICKLE_GLOBAL:
        return read_global(vm, load, "utf-8");
    case PICKLE_STACK_GLOBAL:
        return pop_global(vm, load);
    case PICKLE_EXT1:
    case PICKLE_EXT2:
    case PICKLE_EXT4:
        return read_extension(vm, load, (size_t)1 << (opcode - PICKLE_EXT1));
    case PICKLE_PERSID:
        return load_persistent(vm, load, read_persistent_id(vm, load));
    case PICKLE_BINPERSID:
        return load_persistent(vm, load, pop(vm, load));

    case PICKLE_INST:
        items = pop_marked(vm, load);
        return instantiate(vm, read_global(vm, load, "ascii"), items);
    case PICKLE_OBJ:
        return pop_instance(vm, load);
    case PICKLE_REDUCE:
        return pop_call(vm, load);
    case PICKLE_NEWOBJ:
    case PICKLE_NEWOBJ_EX:
        return pop_new_object(vm, load, opcode == PICKLE_NEWOBJ_EX);
    case PICKLE_BUILD:
        build(vm, load);
        return EMPTY;

    case PICKLE_MARK:
        vector_push(vm, &load->marks, load->floor = load->stack.len);
        return EMPTY;
    case PICKLE_POP:
    case PICKLE_POP_MARK:
        if (opcode == PICKLE_POP_MARK || (load->marks.len && load->stack.len == load->floor))
            pop_marked(vm, load);
        else
            pop(vm, load);
        return EMPTY;
    case PICKLE_DUP:
        return *top(vm, load);
    case PICKLE_PROTO:
        read_protocol(vm, load);
        return EMPTY;
    case PICKLE_FRAME:
        if (!input_has(vm, load, read_size(vm, load, 8, "FRAME length")))
            raise_truncated(vm);
        return EMPTY;
    default:
        raise_bad_opcode(vm, opcode);
    }
}

Value load_run(Vm *vm, Load *load)
{
    load->unpickler->protocol = 0;
    for (;; vm_poll_signals(vm)) {
        if (!input_has(vm, load, 1))
            raise_error(vm, EXC_EOFError, "Ran out of input");

        PickleOpcode opcode = (uint8_t)*load->input.at++;
        if (opcode == PICKLE_STOP)
            break;

        Value result = step(vm, load, opcode);
        if (result)
            push(vm, load, result);
    }
    input_settle(vm, load);
    return pop(vm, load);
}
