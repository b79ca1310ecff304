/* Writes objects as a pickle, with the same choice of opcodes as CPython.
 *
 * Saving an item may run any Python code, so containers are read again after each. */
#include "modules/pickle/pickler.h"

#include "heap/interrupt.h"
#include "object/codec.h"
#include "object/descriptor.h"
#include "object/machine_number.h"
#include "object/set.h"

#include "base/utf8.h"

enum {
    BATCH_SIZE = 1000,
    FRAME_HEADER_SIZE = 9,
    SMALLEST_FRAME = 4,
    FRAME_TARGET = 64 << 10,
    FAST_DEPTH_UNCHECKED = 50,
};

static void save(Vm *vm, Dump *dump, Value object);
static void save_reduction(Vm *vm, Dump *dump, Value reduction, Value object);

/* ---- Output ---- */

/* While the output is framed a frame is always open, so adding an opcode needs no test. */
static void frame_open(Vm *vm, Dump *dump)
{
    if (!dump->is_framed)
        return;
    dump->frame_start = dump->out.size;
    builder_reserve(vm, &dump->out, FRAME_HEADER_SIZE);
    dump->out.size += FRAME_HEADER_SIZE;
}

static size_t frame_size(const Dump *dump)
{
    return dump->out.size - dump->frame_start - FRAME_HEADER_SIZE;
}

static void frame_close(Dump *dump)
{
    if (!dump->is_framed)
        return;

    char *header = dump->out.data + dump->frame_start;
    if (frame_size(dump) >= SMALLEST_FRAME) {
        header[0] = (char)PICKLE_FRAME;
        machine_bits_store(header + 1, frame_size(dump), 8, false);
    } else {
        memmove(header, header + FRAME_HEADER_SIZE, frame_size(dump));
        dump->out.size -= FRAME_HEADER_SIZE;
    }
}

static void flush(Vm *vm, Dump *dump)
{
    if (!dump->pickler->write)
        return;

    Value bytes = to_value(builder_to_bytes(vm, &dump->out));
    builder_start(&dump->out);
    CALL(vm, dump->pickler->write, bytes);
}

ALWAYS_INLINE void frame_end_if_full(Vm *vm, Dump *dump)
{
    if (dump->is_framed && UNLIKELY(frame_size(dump) >= FRAME_TARGET)) {
        frame_close(dump);
        flush(vm, dump);
        frame_open(vm, dump);
    }
}

ALWAYS_INLINE void put(Vm *vm, Dump *dump, PickleOpcode opcode)
{
    builder_add_byte(vm, &dump->out, opcode);
}

/* With a little-endian operand of `width` bytes. */
ALWAYS_INLINE void put_number(Vm *vm, Dump *dump, PickleOpcode opcode, uint64_t number, size_t width)
{
    char *at = builder_reserve(vm, &dump->out, 1 + sizeof number);

    at[0] = (char)opcode;
    memcpy(at + 1, &number, sizeof number);
    dump->out.size += 1 + width;
}

/* An opcode, a size and the data. Large data goes between frames, and straight to the file: as `owner`, if that is not
 * EMPTY. */
static void put_data(Vm *vm, Dump *dump, PickleOpcode opcode, size_t width, const char *data, size_t size, Value owner)
{
    bool is_large = size >= FRAME_TARGET;

    if (is_large)
        frame_close(dump);
    put_number(vm, dump, opcode, size, width);
    if (is_large && dump->pickler->write) {
        flush(vm, dump);
        CALL(vm, dump->pickler->write, owner ?: to_value(bytes_new(vm, data, size)));
    } else {
        builder_add(vm, &dump->out, data, size);
    }
    if (is_large)
        frame_open(vm, dump);
}

/* ---- The memo ---- */

static void put_memo_number(Vm *vm, Dump *dump, const PickleOpcode forms[3], size_t number)
{
    if (dump->protocol == 0)
        builder_add_format(vm, &dump->out, "%c%zu\n", forms[0], number);
    else if (number <= UINT8_MAX)
        put_number(vm, dump, forms[1], number, 1);
    else if (number <= UINT32_MAX)
        put_number(vm, dump, forms[2], number, 4);
    else
        RAISE_PICKLING(vm, "memo id too large for a pickle");
}

static void remember(Vm *vm, Dump *dump, Value object)
{
    static const PickleOpcode forms[] = {PICKLE_PUT, PICKLE_BINPUT, PICKLE_LONG_BINPUT};
    size_t number = dump->pickler->memo_count;

    if (dump->pickler->is_fast)
        return;
    memo_set(vm, dump->pickler, object, number);
    if (dump->protocol >= 4)
        put(vm, dump, PICKLE_MEMOIZE);
    else
        put_memo_number(vm, dump, forms, number);
}

static void recall(Vm *vm, Dump *dump, Value number)
{
    static const PickleOpcode forms[] = {PICKLE_GET, PICKLE_BINGET, PICKLE_LONG_BINGET};

    put_memo_number(vm, dump, forms, (size_t)as_small_int(number));
}

/* An object that is built from its parts may have been written meanwhile, through a cycle. Then the parts are dropped,
 * with `count` of the opcode, and the first copy takes their place. */
static bool recall_instead(Vm *vm, Dump *dump, Value object, PickleOpcode drop, size_t count)
{
    Value number = memo_find(dump->pickler, object);

    if (!number)
        return false;
    while (count--)
        put(vm, dump, drop);
    recall(vm, dump, number);
    return true;
}

/* ---- Numbers ---- */

static void save_bool(Vm *vm, Dump *dump, Value flag)
{
    if (dump->protocol >= 2)
        put(vm, dump, flag == TRUE ? PICKLE_NEWTRUE : PICKLE_NEWFALSE);
    else
        builder_add_text(vm, &dump->out, flag == TRUE ? "I01\n" : "I00\n");
}

static void save_wide_int(Vm *vm, Dump *dump, Value number)
{
    size_t size = int_bit_length(number) / 8 + 1;

    if (size > INT32_MAX)
        raise_error(vm, EXC_OverflowError, "int too large to pickle");

    uint8_t *bytes = heap_payload(vm, size);
    int_to_bytes(number, bytes, size, true, true);
    if (bytes[size - 1] == 0xff && bytes[size - 2] & 0x80)
        size--;
    put_number(vm, dump, size <= UINT8_MAX ? PICKLE_LONG1 : PICKLE_LONG4, size, size <= UINT8_MAX ? 1 : 4);
    builder_add(vm, &dump->out, bytes, size);
}

static void save_int(Vm *vm, Dump *dump, Value number)
{
    int64_t small = is_small_int(number) ? as_small_int(number) : INT64_MAX;

    if (small != (int32_t)small && dump->protocol >= 2)
        save_wide_int(vm, dump, number);
    else if (small != (int32_t)small)
        builder_add_format(vm, &dump->out, "L%RL\n", number);
    else if (dump->protocol == 0)
        builder_add_format(vm, &dump->out, "I%d\n", (int)small);
    else if ((uint64_t)small <= UINT8_MAX)
        put_number(vm, dump, PICKLE_BININT1, (uint64_t)small, 1);
    else if ((uint64_t)small <= UINT16_MAX)
        put_number(vm, dump, PICKLE_BININT2, (uint64_t)small, 2);
    else
        put_number(vm, dump, PICKLE_BININT, (uint64_t)small, 4);
}

static void save_float(Vm *vm, Dump *dump, Value number)
{
    if (dump->protocol == 0)
        builder_add_format(vm, &dump->out, "F%R\n", number);
    else
        put_number(vm, dump, PICKLE_BINFLOAT, __builtin_bswap64((FloatBits){.wide = as_float(number)}.bits), 8);
}

/* ---- Text and bytes ---- */

/* As raw-unicode-escape, and with escapes too for what would upset a reader of lines. */
static void put_escaped_text(Vm *vm, Dump *dump, const Str *text)
{
    put(vm, dump, PICKLE_UNICODE);
    for (const char *at = text->data; at < text->data + text->size;) {
        uint32_t character = utf8_decode(&at);
        if (character > 0xffff)
            builder_add_format(vm, &dump->out, "\\U%08x", character);
        else if (character > 0xff || memchr("\\\0\n\r\x1a", (int)character, 5))
            builder_add_format(vm, &dump->out, "\\u%04x", character);
        else
            builder_add_byte(vm, &dump->out, (int)character);
    }
    builder_add_byte(vm, &dump->out, '\n');
}

static void require_protocol_4_for_size(Vm *vm, const Dump *dump, size_t size, const char *what)
{
    if (size > UINT32_MAX && dump->protocol < 4)
        raise_error(vm, EXC_OverflowError, "serializing a %s larger than 4 GiB requires pickle protocol 4 or higher",
                    what);
}

/* A str's own encoding is the pickle's: UTF-8 that lets surrogates pass. */
static void save_str(Vm *vm, Dump *dump, Str *text)
{
    require_protocol_4_for_size(vm, dump, text->size, "string");
    if (dump->protocol == 0)
        put_escaped_text(vm, dump, text);
    else if (text->size <= UINT8_MAX && dump->protocol >= 4)
        put_data(vm, dump, PICKLE_SHORT_BINUNICODE, 1, text->data, text->size, EMPTY);
    else if (text->size <= UINT32_MAX)
        put_data(vm, dump, PICKLE_BINUNICODE, 4, text->data, text->size, EMPTY);
    else
        put_data(vm, dump, PICKLE_BINUNICODE8, 8, text->data, text->size, EMPTY);
    remember(vm, dump, to_value(text));
}

static void save_as_bytes(Vm *vm, Dump *dump, Value object, Span data)
{
    require_protocol_4_for_size(vm, dump, data.size, "bytes object");
    if (data.size <= UINT8_MAX)
        put_data(vm, dump, PICKLE_SHORT_BINBYTES, 1, data.data, data.size, object);
    else if (data.size <= UINT32_MAX)
        put_data(vm, dump, PICKLE_BINBYTES, 4, data.data, data.size, object);
    else
        put_data(vm, dump, PICKLE_BINBYTES8, 8, data.data, data.size, object);
    remember(vm, dump, object);
}

static void save_as_bytearray(Vm *vm, Dump *dump, Value object, Span data)
{
    put_data(vm, dump, PICKLE_BYTEARRAY8, 8, data.data, data.size, object);
    remember(vm, dump, object);
}

/* Writes object as type(argument), or as type() if the argument is EMPTY. */
static void save_as_call(Vm *vm, Dump *dump, Value object, Type *type, Value argument)
{
    Value arguments = argument ? TUPLE(vm, argument) : to_value(vm->roots.empty_tuple);

    save_reduction(vm, dump, TUPLE(vm, to_value(type), arguments), object);
}

static void save_bytes(Vm *vm, Dump *dump, Bytes *bytes)
{
    if (dump->protocol >= 3) {
        save_as_bytes(vm, dump, to_value(bytes), (Span){bytes->data, bytes->size});
    } else if (bytes->size == 0) {
        save_as_call(vm, dump, to_value(bytes), CORE_TYPE(vm, BYTES), EMPTY);
    } else {
        Value text = to_value(str_decode(vm, bytes->data, bytes->size, "latin-1", NULL));
        Value arguments = TUPLE(vm, text, to_value(NAME("latin1")));
        save_reduction(vm, dump, TUPLE(vm, import_attribute(vm, "_codecs", "encode"), arguments), to_value(bytes));
    }
}

static void save_bytearray(Vm *vm, Dump *dump, ByteArray *array)
{
    if (dump->protocol >= 5) {
        save_as_bytearray(vm, dump, to_value(array), (Span){array->data, array->size});
    } else {
        Value contents = array->size ? to_value(bytes_new(vm, array->data, array->size)) : EMPTY;
        save_as_call(vm, dump, to_value(array), CORE_TYPE(vm, BYTEARRAY), contents);
    }
}

static void save_pickle_buffer(Vm *vm, Dump *dump, Value object)
{
    Value callback = dump->pickler->buffer_callback;

    if (dump->protocol < 5)
        RAISE_PICKLING(vm, "PickleBuffer can only be pickled with protocol >= 5");

    Loans loans = {0};
    Buffer buffer = *loans_take_buffer(vm, &loans, object, BUFFER_FULL_READ_ONLY);
    if (!buffer_is_contiguous(&buffer, 'A'))
        RAISE_PICKLING(vm, "PickleBuffer can not be pickled when pointing to a non-contiguous buffer");
    if (!callback || value_truth(vm, CALL(vm, callback, object))) {
        (buffer.read_only ? save_as_bytes : save_as_bytearray)(vm, dump, object, (Span){buffer.data, buffer.size});
    } else {
        put(vm, dump, PICKLE_NEXT_BUFFER);
        if (buffer.read_only)
            put(vm, dump, PICKLE_READONLY_BUFFER);
    }
    loans_end(vm, &loans);
}

/* ---- Containers ---- */

/* Without a memo, a cycle shows only as a container inside itself. */
static void nest_enter(Vm *vm, Dump *dump, Value container)
{
    if (!dump->pickler->is_fast)
        return;
    for (size_t i = FAST_DEPTH_UNCHECKED; i < dump->nest.len; i++) {
        if (dump->nest.items[i] == container)
            raise_error(vm, EXC_ValueError, "fast mode: can't pickle cyclic objects including object type %T at 0x%zx",
                        container, shown_address(vm, container));
    }
    vector_push(vm, &dump->nest, container);
}

static void nest_leave(Dump *dump)
{
    dump->nest.len -= dump->nest.len > 0;
}

static void save_tuple(Vm *vm, Dump *dump, Tuple *tuple)
{
    Value object = to_value(tuple);
    bool is_marked = tuple->len > 3 || dump->protocol < 2;

    if (tuple->len == 0) {
        builder_add_text(vm, &dump->out, dump->protocol ? ")" : "(t");
        return;
    }
    if (is_marked)
        put(vm, dump, PICKLE_MARK);
    for (size_t i = 0; i < tuple->len; i++)
        save(vm, dump, tuple->items[i]);
    if (is_marked && dump->protocol ? recall_instead(vm, dump, object, PICKLE_POP_MARK, 1)
                                    : recall_instead(vm, dump, object, PICKLE_POP, tuple->len + is_marked))
        return;
    put(vm, dump, is_marked ? PICKLE_TUPLE : PICKLE_TUPLE1 + tuple->len - 1);
    remember(vm, dump, object);
}

static void save_pair(Vm *vm, Dump *dump, Value pair)
{
    if (!is_tuple(pair) || as_tuple(pair)->len != 2)
        raise_error(vm, EXC_TypeError, "dict items iterator must return 2-tuples");
    save(vm, dump, as_tuple(pair)->items[0]);
    save(vm, dump, as_tuple(pair)->items[1]);
}

/* The items of any iterator, added to a list or (as pairs) to a dict. A lone one needs no mark. */
static void save_iterated(Vm *vm, Dump *dump, Value iterator, bool are_pairs)
{
    void (*save_item)(Vm * vm, Dump * dump, Value item) = are_pairs ? save_pair : save;
    Value item, next;

    while ((item = iter_next(vm, iterator))) {
        if (dump->protocol == 0 || !(next = iter_next(vm, iterator))) {
            save_item(vm, dump, item);
            put(vm, dump, are_pairs ? PICKLE_SETITEM : PICKLE_APPEND);
            if (dump->protocol == 0)
                continue;
            return;
        }
        put(vm, dump, PICKLE_MARK);
        save_item(vm, dump, item);
        for (size_t count = 2; next; count++) {
            save_item(vm, dump, next);
            if (count == BATCH_SIZE)
                break;
            next = iter_next(vm, iterator);
        }
        put(vm, dump, are_pairs ? PICKLE_SETITEMS : PICKLE_APPENDS);
        if (!next)
            return;
    }
}

static void save_list_items(Vm *vm, Dump *dump, const List *list)
{
    if (dump->protocol == 0) {
        save_iterated(vm, dump, get_iter(vm, to_value(list)), false);
    } else if (list->len == 1) {
        save(vm, dump, list->items[0]);
        put(vm, dump, PICKLE_APPEND);
    } else {
        for (size_t i = 0; i < list->len;) {
            put(vm, dump, PICKLE_MARK);
            for (size_t end = i + BATCH_SIZE; i < end && i < list->len; i++)
                save(vm, dump, list->items[i]);
            put(vm, dump, PICKLE_APPENDS);
        }
    }
}

static void save_list(Vm *vm, Dump *dump, List *list)
{
    nest_enter(vm, dump, to_value(list));
    builder_add_text(vm, &dump->out, dump->protocol ? "]" : "(l");
    remember(vm, dump, to_value(list));
    save_list_items(vm, dump, list);
    nest_leave(dump);
}

static void save_dict_items(Vm *vm, Dump *dump, const Dict *dict)
{
    size_t len = dict_len(dict), position = 0, count;
    bool is_marked = len > 1 && dump->protocol > 0;
    size_t batch = is_marked ? BATCH_SIZE : 1;
    Value key, value;

    do {
        if (is_marked)
            put(vm, dump, PICKLE_MARK);
        for (count = 0; count < batch && dict_next(dict, &position, &key, &value); count++) {
            save(vm, dump, key);
            save(vm, dump, value);
        }
        if (is_marked || count)
            put(vm, dump, is_marked ? PICKLE_SETITEMS : PICKLE_SETITEM);
        if (dict_len(dict) != len)
            raise_error(vm, EXC_RuntimeError, "dictionary changed size during iteration");
    } while (count == batch);
}

static void save_dict(Vm *vm, Dump *dump, Dict *dict)
{
    nest_enter(vm, dump, to_value(dict));
    builder_add_text(vm, &dump->out, dump->protocol ? "}" : "(d");
    remember(vm, dump, to_value(dict));
    save_dict_items(vm, dump, dict);
    nest_leave(dump);
}

static void save_set(Vm *vm, Dump *dump, Set *set)
{
    size_t len = set_len(set), position = 0;
    Value item;

    put(vm, dump, PICKLE_EMPTY_SET);
    remember(vm, dump, to_value(set));
    for (size_t count = len ? BATCH_SIZE : 0; count == BATCH_SIZE;) {
        put(vm, dump, PICKLE_MARK);
        for (count = 0; count < BATCH_SIZE && (item = set_next(set, &position)); count++)
            save(vm, dump, item);
        put(vm, dump, PICKLE_ADDITEMS);
        if (set_len(set) != len)
            raise_error(vm, EXC_RuntimeError, "set changed size during iteration");
    }
}

static void save_frozenset(Vm *vm, Dump *dump, Set *set)
{
    size_t position = 0;

    put(vm, dump, PICKLE_MARK);
    for (Value item; (item = set_next(set, &position));)
        save(vm, dump, item);
    if (recall_instead(vm, dump, to_value(set), PICKLE_POP_MARK, 1))
        return;
    put(vm, dump, PICKLE_FROZENSET);
    remember(vm, dump, to_value(set));
}

static void save_any_set(Vm *vm, Dump *dump, Value set)
{
    if (dump->protocol < 4)
        save_as_call(vm, dump, set, type_of(vm, set), to_value(list_from_iterable(vm, set)));
    else
        (has_kind(set, KIND_SET) ? save_set : save_frozenset)(vm, dump, (Set *)set);
}

/* ---- Objects that go by name ---- */

static bool put_extension_code(Vm *vm, Dump *dump, GlobalName global)
{
    Value found = get_item_optional(vm, pickle_registries(vm)->extension_codes, TUPLE(vm, global.module, global.name));

    if (!found)
        return false;

    ptrdiff_t code = to_ptrdiff(vm, found);
    if (code <= 0 || code > INT32_MAX)
        raise_error(vm, EXC_RuntimeError, "extension code %td is out of range", code);

    int form = (code > UINT8_MAX) + (code > UINT16_MAX);
    put_number(vm, dump, PICKLE_EXT1 + form, (uint64_t)code, (size_t)1 << form);
    return true;
}

static void put_identifier(Vm *vm, Dump *dump, Value name, const char *kind)
{
    const Str *text = as_str(name);

    if (dump->protocol < 3 ? !str_is_ascii(text) : utf8_find_surrogate(text->data, text->size) < text->size)
        RAISE_PICKLING(vm, "can't pickle %s identifier '%S' using pickle protocol %i", kind, name, dump->protocol);
    builder_add_format(vm, &dump->out, "%U\n", text);
}

/* Before protocol 4 a name can't have dots, so a nested one is written as calls of getattr. */
static void put_old_global(Vm *vm, Dump *dump, GlobalName global)
{
    const List *parts = global_name_parts(vm, global.name);

    for (size_t i = 1; i < parts->len; i++) {
        save(vm, dump, import_attribute(vm, "builtins", "getattr"));
        if (dump->protocol < 2)
            put(vm, dump, PICKLE_MARK);
    }
    global.name = parts->items[0];
    if (dump->pickler->fixes_imports)
        global = global_to_python2(vm, global);
    put(vm, dump, PICKLE_GLOBAL);
    put_identifier(vm, dump, global.module, "module");
    put_identifier(vm, dump, global.name, "global");
    for (size_t i = 1; i < parts->len; i++) {
        save(vm, dump, parts->items[i]);
        put(vm, dump, dump->protocol < 2 ? PICKLE_TUPLE : PICKLE_TUPLE2);
        put(vm, dump, PICKLE_REDUCE);
    }
}

static void save_global(Vm *vm, Dump *dump, Value object, Value name)
{
    GlobalName global = global_name_of(vm, object, name);

    if (dump->protocol >= 2 && put_extension_code(vm, dump, global))
        return;
    if (dump->protocol >= 4) {
        save(vm, dump, global.module);
        save(vm, dump, global.name);
        put(vm, dump, PICKLE_STACK_GLOBAL);
    } else {
        put_old_global(vm, dump, global);
    }
    remember(vm, dump, object);
}

/* The types of the singletons have no names to go by. */
static void save_type(Vm *vm, Dump *dump, Value type)
{
    static const Value singletons[] = {NONE, NOT_IMPLEMENTED, ELLIPSIS};

    for (size_t i = 0; i < COUNT_OF(singletons); i++) {
        if (as_type(type) == type_of(vm, singletons[i])) {
            save_as_call(vm, dump, type, CORE_TYPE(vm, TYPE), singletons[i]);
            return;
        }
    }
    save_global(vm, dump, type, EMPTY);
}

/* ---- Objects that say how to make them ---- */

static void save_call(Vm *vm, Dump *dump, Value callable, Value arguments, PickleOpcode opcode)
{
    save(vm, dump, callable);
    save(vm, dump, arguments);
    put(vm, dump, opcode);
}

static void save_new_object(Vm *vm, Dump *dump, const Tuple *arguments, Value object)
{
    if (arguments->len == 0)
        RAISE_PICKLING(vm, "__newobj__ arglist is empty");

    Value class = arguments->items[0];
    if (!is_type(class))
        RAISE_PICKLING(vm, "args[0] from __newobj__ args is not a type");
    if (class != (claimed_class(vm, object) ?: to_value(type_of(vm, object))))
        RAISE_PICKLING(vm, "args[0] from __newobj__ args has the wrong class");
    save_call(vm, dump, class, to_value(tuple_from_array(vm, arguments->items + 1, arguments->len - 1)), PICKLE_NEWOBJ);
}

static void save_new_object_with_keywords(Vm *vm, Dump *dump, const Tuple *arguments)
{
    if (arguments->len != 3)
        RAISE_PICKLING(vm, "length of the NEWOBJ_EX argument tuple must be exactly 3, not %zu", arguments->len);

    Value class = arguments->items[0], positional = arguments->items[1], keywords = arguments->items[2];
    if (!is_type(class))
        RAISE_PICKLING(vm, "first item from NEWOBJ_EX argument tuple must be a class, not %T", class);
    if (!is_tuple(positional))
        RAISE_PICKLING(vm, "second item from NEWOBJ_EX argument tuple must be a tuple, not %T", positional);
    if (!is_dict(keywords))
        RAISE_PICKLING(vm, "third item from NEWOBJ_EX argument tuple must be a dict, not %T", keywords);
    if (dump->protocol >= 4) {
        save(vm, dump, class);
        save_call(vm, dump, positional, keywords, PICKLE_NEWOBJ_EX);
        return;
    }

    List *bound = list_from_array(vm, (const Value[]){get_attr(vm, class, NAME("__new__")), class}, 2);
    list_extend(vm, bound, positional);
    Value partial = import_attribute(vm, "functools", "partial");
    Value maker = call_with_dict(vm, partial, bound->items, bound->len, as_dict(keywords));
    save_call(vm, dump, maker, to_value(vm->roots.empty_tuple), PICKLE_REDUCE);
}

static void save_construction(Vm *vm, Dump *dump, Value callable, Value arguments, Value object)
{
    Value name = dump->protocol >= 2 ? get_attr_optional(vm, callable, NAME("__name__")) : EMPTY;
    bool is_named = name && is_str(name);

    if (is_named && str_equal(as_str(name), NAME("__newobj__")))
        save_new_object(vm, dump, as_tuple(arguments), object);
    else if (is_named && str_equal(as_str(name), NAME("__newobj_ex__")))
        save_new_object_with_keywords(vm, dump, as_tuple(arguments));
    else
        save_call(vm, dump, callable, arguments, PICKLE_REDUCE);
}

static void save_state(Vm *vm, Dump *dump, Value object, Value state, Value setter)
{
    if (!setter) {
        save(vm, dump, state);
        put(vm, dump, PICKLE_BUILD);
        return;
    }
    save(vm, dump, setter);
    save_call(vm, dump, object, state, PICKLE_TUPLE2);
    put(vm, dump, PICKLE_REDUCE);
    put(vm, dump, PICKLE_POP);
}

static Value optional_item(const Tuple *tuple, size_t index)
{
    return index < tuple->len && tuple->items[index] != NONE ? tuple->items[index] : EMPTY;
}

static Value optional_iterator(Vm *vm, const Tuple *reduction, size_t index, const char *ordinal)
{
    Value item = optional_item(reduction, index);

    if (item && !type_of(vm, item)->slots.next)
        RAISE_PICKLING(vm, "%s element of the tuple returned by __reduce__ must be an iterator, not %T", ordinal, item);
    return item;
}

/* `reduction` is a tuple, as __reduce__ gives. */
static void save_reduction(Vm *vm, Dump *dump, Value reduction, Value object)
{
    const Tuple *parts = as_tuple(reduction);

    if (parts->len < 2 || parts->len > 6)
        RAISE_PICKLING(vm, "tuple returned by __reduce__ must contain 2 through 6 elements");
    if (!is_callable(vm, parts->items[0]))
        RAISE_PICKLING(vm, "first item of the tuple returned by __reduce__ must be callable");
    if (!is_tuple(parts->items[1]))
        RAISE_PICKLING(vm, "second item of the tuple returned by __reduce__ must be a tuple");

    Value state = optional_item(parts, 2), setter = optional_item(parts, 5);
    Value items = optional_iterator(vm, parts, 3, "fourth"), pairs = optional_iterator(vm, parts, 4, "fifth");
    if (setter && !is_callable(vm, setter))
        RAISE_PICKLING(vm, "sixth element of the tuple returned by __reduce__ must be a function, not %T", setter);

    save_construction(vm, dump, parts->items[0], parts->items[1], object);
    if (!recall_instead(vm, dump, object, PICKLE_POP, 1))
        remember(vm, dump, object);
    if (items)
        save_iterated(vm, dump, items, false);
    if (pairs)
        save_iterated(vm, dump, pairs, true);
    if (state)
        save_state(vm, dump, object, state, setter);
}

/* What the object's reducer gives, or EMPTY for a class that has none. */
static Value reduce(Vm *vm, Dump *dump, Value object)
{
    Value table = dump->pickler->dispatch_table ?: pickle_registries(vm)->reducers;
    Value reducer = get_item_optional(vm, table, to_value(type_of(vm, object)));

    if (reducer)
        return CALL(vm, reducer, object);
    if (is_type(object))
        return EMPTY;
    if ((reducer = get_attr_optional(vm, object, NAME("__reduce_ex__"))))
        return CALL(vm, reducer, small_int(dump->protocol));
    if ((reducer = get_attr_optional(vm, object, NAME("__reduce__"))))
        return call(vm, reducer, NO_ARGS);
    RAISE_PICKLING(vm, "can't pickle '%T' object: %R", object, object);
}

static void save_other(Vm *vm, Dump *dump, Value object)
{
    Value reduction = dump->reducer_override ? CALL(vm, dump->reducer_override, object) : NOT_IMPLEMENTED;

    if (reduction == NOT_IMPLEMENTED && is_exact_type(object)) {
        save_type(vm, dump, object);
        return;
    }
    if (reduction == NOT_IMPLEMENTED)
        reduction = is_exact_function(object) ? EMPTY : reduce(vm, dump, object);
    if (!reduction || is_str(reduction))
        save_global(vm, dump, object, reduction);
    else if (is_tuple(reduction))
        save_reduction(vm, dump, reduction, object);
    else
        RAISE_PICKLING(vm, "__reduce__ must return a string or tuple");
}

/* ---- Any object ---- */

static void save_first_time(Vm *vm, Dump *dump, Value object)
{
    vm_descend(vm);
    if (is_exact_str(object))
        save_str(vm, dump, as_str(object));
    else if (is_exact_tuple(object))
        save_tuple(vm, dump, as_tuple(object));
    else if (is_exact_list(object))
        save_list(vm, dump, as_list(object));
    else if (is_exact_dict(object))
        save_dict(vm, dump, as_dict(object));
    else if (is_exact_bytes(object))
        save_bytes(vm, dump, as_bytes(object));
    else if (is_exact_bytearray(object))
        save_bytearray(vm, dump, as_bytearray(object));
    else if (has_exact_kind(object, KIND_SET) || has_exact_kind(object, KIND_FROZENSET))
        save_any_set(vm, dump, object);
    else if (type_of(vm, object)->spec == &pickle_buffer_spec)
        save_pickle_buffer(vm, dump, object);
    else
        save_other(vm, dump, object);
}

static void save_itself(Vm *vm, Dump *dump, Value object)
{
    Value number;

    if (is_exact_int(object))
        save_int(vm, dump, object);
    else if (is_exact_float(object))
        save_float(vm, dump, object);
    else if (object == NONE)
        put(vm, dump, PICKLE_NONE);
    else if (is_bool(object))
        save_bool(vm, dump, object);
    else if ((number = memo_find(dump->pickler, object)))
        recall(vm, dump, number);
    else
        save_first_time(vm, dump, object);
}

static void save_persistent_id(Vm *vm, Dump *dump, Value identifier)
{
    if (dump->protocol) {
        save_itself(vm, dump, identifier);
        put(vm, dump, PICKLE_BINPERSID);
        return;
    }

    const Str *text = value_str(vm, identifier);
    if (!str_is_ascii(text))
        RAISE_PICKLING(vm, "persistent IDs in protocol 0 must be ASCII strings");
    builder_add_format(vm, &dump->out, "%c%U\n", PICKLE_PERSID, text);
}

static void save(Vm *vm, Dump *dump, Value object)
{
    frame_end_if_full(vm, dump);

    Value identifier = dump->persistent_id ? CALL(vm, dump->persistent_id, object) : NONE;
    if (identifier == NONE)
        save_itself(vm, dump, object);
    else
        save_persistent_id(vm, dump, identifier);
}

Value dump_run(Vm *vm, Dump *dump, Value object)
{
    builder_start(&dump->out);
    dump->protocol = dump->pickler->protocol;
    dump->is_framed = dump->protocol >= 4;
    if (dump->protocol >= 2)
        put_number(vm, dump, PICKLE_PROTO, (uint64_t)dump->protocol, 1);
    frame_open(vm, dump);
    save(vm, dump, object);
    put(vm, dump, PICKLE_STOP);
    frame_close(dump);
    if (!dump->pickler->write)
        return to_value(builder_to_bytes(vm, &dump->out));
    flush(vm, dump);
    return NONE;
}
