/* The methods that str and unicode share. Each brings its operands to one layout, runs the core's algorithm, and gives
 * the result the right type. */
#include "object/buffer.h"
#include "object/iterators.h"
#include "object/text/iterator.h"
#include "object/type/private.h"
#include "py2/adapt.h"
#include "py2/sequences.h"
#include "py2/text/strings.h"

/* Ordered so that operands are brought to the greatest that any of them needs. */
typedef enum Layout { LAYOUT_ASCII, LAYOUT_BYTES, LAYOUT_UNICODE } Layout;

static Layout layout_of(Value value)
{
    Layout layout = LAYOUT_ASCII;

    if (is_ascii_string(value) || value == NONE)
        return LAYOUT_ASCII;
    if (!is_tuple(value))
        return is_unicode(value) ? LAYOUT_UNICODE : LAYOUT_BYTES;
    for (size_t i = 0; i < as_tuple(value)->len; i++) {
        Value item = as_tuple(value)->items[i];
        layout = MAX(layout, is_tuple(item) ? LAYOUT_BYTES : layout_of(item));
    }
    return layout;
}

static Value in_layout(Vm *vm, Value value, Layout layout)
{
    if (layout == LAYOUT_UNICODE)
        return to_value(unicode_coerce(vm, value));
    if (is_string(value))
        return string_as_bytes(vm, value);
    string_argument(vm, value); /* refuses an int, which the core would take for a byte */
    return value;
}

/* None stands for a default, and a tuple for several choices. */
static Value argument_in_layout(Vm *vm, Value value, Layout layout)
{
    if (!is_tuple(value))
        return value == NONE ? NONE : in_layout(vm, value, layout);

    Tuple *choices = tuple_new(vm, as_tuple(value)->len);
    for (size_t i = 0; i < choices->len; i++)
        tuple_set(vm, choices, i, in_layout(vm, as_tuple(value)->items[i], layout));
    return to_value(choices);
}

static Value unicodes_within(Vm *vm, Value result)
{
    if (is_str(result))
        return unicode_new(vm, as_str(result));
    for (size_t i = 0; is_tuple(result) && i < as_tuple(result)->len; i++)
        tuple_set(vm, as_tuple(result), i, unicodes_within(vm, as_tuple(result)->items[i]));
    for (size_t i = 0; is_list(result) && i < as_list(result)->len; i++)
        gc_store(vm, result, &as_list(result)->items[i], unicodes_within(vm, as_list(result)->items[i]));
    return result;
}

/* Whether it has a control character that ends a line or is a space in a Str, but not in bytes. */
static bool has_odd_space(const Str *text)
{
    bool found = false;

    for (size_t i = 0; i < text->size; i++)
        found |= (uint8_t)(text->data[i] - '\v') < 2 || (uint8_t)(text->data[i] - 0x1c) < 4;
    return found;
}

/* Bit n: argument n is text. */
enum { FIRST = 1, SECOND = 2, MINDS_SPACE = 8, TAKES_CHOICES = 16, MAX_ARGUMENTS = 3 };

static NOINLINE Value forward_converted(Vm *vm, NativeFunction *algorithm, Value self, Arg *arg, unsigned traits,
                                        Layout layout)
{
    if (traits & TAKES_CHOICES && !is_tuple(arg[0].value) && !has_buffer(vm, arg[0].value))
        raise_error(vm, EXC_TypeError, "first arg must be str, unicode, or tuple, not %T", arg[0].value);
    for (size_t i = 0; i < MAX_ARGUMENTS; i++) {
        if (traits >> i & 1)
            arg[i].value = argument_in_layout(vm, arg[i].value, layout);
    }

    Value operand = in_layout(vm, self, layout), result = algorithm(vm, operand, arg);
    if (layout == LAYOUT_UNICODE)
        return unicodes_within(vm, result);
    return result == operand ? string_canonical(vm, self) : strings_canonical_within(vm, result);
}

ALWAYS_INLINE Value forward(Vm *vm, NativeFunction *algorithm, Value self, const Arg *given, size_t count,
                            unsigned traits)
{
    Arg arg[MAX_ARGUMENTS] = {0};
    Layout layout = layout_of(self);

    for (size_t i = 0; i < count; i++) {
        arg[i] = given[i];
        if (!(traits >> i & 1))
            continue;
        if (is_exact_bytes(arg[i].value) && layout == LAYOUT_ASCII)
            arg[i].value = string_canonical(vm, arg[i].value);
        layout = MAX(layout, layout_of(arg[i].value));
    }
    if (layout == LAYOUT_ASCII && traits & MINDS_SPACE && has_odd_space(as_str(self)))
        layout = LAYOUT_BYTES;
    return layout == LAYOUT_ASCII ? algorithm(vm, self, arg)
                                  : forward_converted(vm, algorithm, self, arg, traits, layout);
}

/* A method, how many parameters it has, and its traits. */
#define FORWARDED(X)                        \
    X(find, 3, FIRST)                       \
    X(rfind, 3, FIRST)                      \
    X(index, 3, FIRST)                      \
    X(rindex, 3, FIRST)                     \
    X(count, 3, FIRST)                      \
    X(startswith, 3, FIRST | TAKES_CHOICES) \
    X(endswith, 3, FIRST | TAKES_CHOICES)   \
    X(replace, 3, FIRST | SECOND)           \
    X(split, 2, FIRST | MINDS_SPACE)        \
    X(rsplit, 2, FIRST | MINDS_SPACE)       \
    X(splitlines, 1, MINDS_SPACE)           \
    X(partition, 1, FIRST)                  \
    X(rpartition, 1, FIRST)                 \
    X(strip, 1, FIRST | MINDS_SPACE)        \
    X(lstrip, 1, FIRST | MINDS_SPACE)       \
    X(rstrip, 1, FIRST | MINDS_SPACE)       \
    X(center, 2, SECOND)                    \
    X(ljust, 2, SECOND)                     \
    X(rjust, 2, SECOND)                     \
    X(zfill, 1, 0)                          \
    X(expandtabs, 1, 0)                     \
    X(lower, 0, 0)                          \
    X(upper, 0, 0)                          \
    X(swapcase, 0, 0)                       \
    X(capitalize, 0, 0)                     \
    X(title, 0, 0)                          \
    X(isalnum, 0, 0)                        \
    X(isalpha, 0, 0)                        \
    X(isdigit, 0, 0)                        \
    X(isspace, 0, MINDS_SPACE)              \
    X(islower, 0, 0)                        \
    X(isupper, 0, 0)                        \
    X(istitle, 0, 0)

#define X(name, count, traits)                                      \
    static Value strings_##name(Vm *vm, Value self, const Arg *arg) \
    {                                                               \
        return forward(vm, text_##name, self, arg, count, traits);  \
    }
FORWARDED(X)
#undef X

static Value join_unicode(Vm *vm, Value self, const Args *items)
{
    Tuple *texts = tuple_from_array(vm, items->values, items->count);

    for (size_t i = 0; i < texts->len; i++) {
        if (!is_basestring(texts->items[i]))
            raise_error(vm, EXC_TypeError, "sequence item %zu: expected string or Unicode, %T found", i,
                        texts->items[i]);
        tuple_set(vm, texts, i, to_value(unicode_coerce(vm, texts->items[i])));
    }
    if (texts->len == 1)
        return unicode_new(vm, as_str(texts->items[0]));
    return unicode_new(vm, str_join(vm, unicode_coerce(vm, self), texts->items, texts->len));
}

static Value strings_join(Vm *vm, Value self, const Arg *arg)
{
    Args items = items_to_join(vm, arg[0].value);
    Layout layout = layout_of(self);
    Builder joined;

    for (size_t i = 0; i < items.count && layout != LAYOUT_UNICODE; i++) {
        if (!is_basestring(items.values[i]))
            raise_error(vm, EXC_TypeError, "sequence item %zu: expected string, %T found", i, items.values[i]);
        layout = MAX(layout, layout_of(items.values[i]));
    }
    if (layout == LAYOUT_UNICODE)
        return join_unicode(vm, self, &items);
    if (layout == LAYOUT_ASCII)
        return to_value(str_join(vm, as_str(self), items.values, items.count));
    if (items.count == 1)
        return string_canonical(vm, items.values[0]);

    Span separator = string_span(vm, self);
    builder_start(&joined);
    for (size_t i = 0; i < items.count; i++) {
        Span item = string_span(vm, items.values[i]);

        builder_add(vm, &joined, separator.data, i ? separator.size : 0);
        builder_add(vm, &joined, item.data, item.size);
    }
    return string_new(vm, joined.data, joined.size);
}

static Value require_basestring(Vm *vm, Value result, const char *coder)
{
    if (!is_basestring(result))
        raise_error(vm, EXC_TypeError, "%s did not return a string/unicode object (type=%T)", coder, result);
    return result;
}

static Value strings_encode(Vm *vm, Value self, const Arg *arg)
{
    return require_basestring(vm, string_encode(vm, self, arg[0].text, arg[1].text), "encoder");
}

static Value strings_decode(Vm *vm, Value self, const Arg *arg)
{
    return require_basestring(vm, string_decode(vm, self, arg[0].text, arg[1].text), "decoder");
}

static Value strings_new_arguments(Vm *vm, Value self, const Arg *arg)
{
    return TUPLE(vm, is_unicode(self) ? unicode_new(vm, as_str(self)) : string_canonical(vm, self));
}

static const TypeSpec shared = {
    .methods =
        (const Method[]){
            {"join(iterable, /)", strings_join, "The strings of iterable, with this one between each two."},
            {"encode(encoding: text = ?, errors: text = ?)", strings_encode, "The string through a codec's encoder."},
            {"decode(encoding: text = ?, errors: text = ?)", strings_decode, "The string through a codec's decoder."},
            {"format(*args, **)", strings_format, "A copy with each field in braces filled from the arguments."},
            {"__format__(format_spec, /)", strings_format_method, "The text, cut and padded as format_spec says."},
            {"_formatter_parser()", strings_parse_template, "The parts of a template, for string.Formatter."},
            {"_formatter_field_name_split()", strings_split_field_name, "The parts of a field's name, likewise."},
            {"__getnewargs__()", strings_new_arguments, "The arguments that would make a copy."},
            GET_SLICE_METHOD,
            {0},
        },
};

void strings_add_methods(Vm *vm, Type *type, Dict *dict)
{
    static const Method forwarded[] = {
#define X(name, count, traits) {#name, strings_##name},
        FORWARDED(X)
#undef X
    };

    for (size_t i = 0; i < COUNT_OF(forwarded); i++) {
        const Method *model = core_method(str_spec.methods, forwarded[i].signature);
        const Method *row = method_row_new(vm, model->signature, forwarded[i].function, model->doc);

        dict_set_str(vm, dict, static_name(vm, forwarded[i].signature), method_descriptor_new(vm, type, row));
    }
    type_add_attributes(vm, type, &shared, dict);
}

/* ---- Slots ---- */

typedef struct Comparison {
    Value left, right;
} Comparison;

static void coerce_both(Vm *vm, void *data)
{
    Comparison *operands = data;

    operands->left = to_value(unicode_coerce(vm, operands->left));
    operands->right = to_value(unicode_coerce(vm, operands->right));
}

static Value compare_as_unicode(Vm *vm, Comparison operands, CompareOp op)
{
    bool needs_decoding = layout_of(operands.left) == LAYOUT_BYTES || layout_of(operands.right) == LAYOUT_BYTES;
    Value error = needs_decoding ? protect(vm, coerce_both, &operands) : EMPTY;

    if (!error)
        return str_spec.slots.compare(vm, operands.left, operands.right, op);
    if ((op != COMPARE_EQ && op != COMPARE_NE) || !exception_is(vm, error, EXC_UnicodeDecodeError))
        rethrow(vm, error);
    warn(vm, EXC_UnicodeWarning, 1,
         "Unicode %s comparison failed to convert both arguments to Unicode - interpreting them as being unequal",
         op == COMPARE_EQ ? "equal" : "unequal");
    return bool_value(op == COMPARE_NE);
}

Value strings_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    if (!is_basestring(other))
        return NOT_IMPLEMENTED;
    if (is_unicode(self) || is_unicode(other))
        return compare_as_unicode(vm, (Comparison){self, other}, op);

    Span left = string_span(vm, self), right = string_span(vm, other);
    int order = memcmp(left.data, right.data, MIN(left.size, right.size));
    return bool_value(order_satisfies(order ? order : (left.size > right.size) - (left.size < right.size), op));
}

bool strings_contain(Vm *vm, Value self, Value item)
{
    if (!is_basestring(item) && !is_unicode(self))
        raise_error(vm, EXC_TypeError, "'in <string>' requires string as left operand, not %T", item);
    if (is_unicode(self) || is_unicode(item))
        return text_contains(vm, to_value(unicode_coerce(vm, self)), to_value(unicode_coerce(vm, item)));
    if (is_ascii_string(self))
        return is_ascii_string(item = string_canonical(vm, item)) && text_contains(vm, self, item);
    return text_contains(vm, string_as_bytes(vm, self), string_as_bytes(vm, item));
}

Value strings_concat(Vm *vm, Value self, Value other)
{
    if (is_unicode(self) || is_unicode(other))
        return unicode_new(vm, str_append(vm, unicode_coerce(vm, self), unicode_coerce(vm, other)));
    if (is_bytearray(other))
        return binary_op(vm, BINARY_ADD, CALL(vm, to_value(CORE_TYPE(vm, BYTEARRAY)), self), other);
    if (!is_string(other))
        raise_error(vm, EXC_TypeError, "cannot concatenate 'str' and '%T' objects", other);
    self = string_canonical(vm, self);
    other = string_canonical(vm, other);
    if (is_str(self) && is_str(other))
        return to_value(str_append(vm, as_str(self), as_str(other)));

    Span left = string_span(vm, self), right = string_span(vm, other);
    Bytes *sum = bytes_new(vm, NULL, left.size + right.size);
    memcpy(mempcpy(sum->data, left.data, left.size), right.data, right.size);
    return to_value(sum);
}

typedef struct StringIterator {
    Object object;
    Field string; /* Bytes or a unicode */
    size_t offset;
} StringIterator;

static Value string_iterator_next(Vm *vm, Value self)
{
    StringIterator *iterator = (StringIterator *)self;
    Text text = text_of(iterator->string);
    const char *at = text.data + iterator->offset;

    if (iterator->offset == text.size)
        return EMPTY;

    uint32_t character = text_next(&text, &at);
    iterator->offset = (size_t)(at - text.data);
    return text.kind == KIND_STR ? unicode_new(vm, str_from_code_point(vm, character)) : string_new(vm, at - 1, 1);
}

static const TypeSpec string_iterator_spec = {
    .name = "iterator",
    .size = sizeof(StringIterator),
    .traced = TRACED(StringIterator, string, string),
    .slots = {.iter = iter_self, .next = string_iterator_next},
};

/* Neither type has an __iter__, so a subclass is iterated by its __getitem__. */
Value strings_iter(Vm *vm, Value self)
{
    if (is_ascii_string(self))
        return text_iter(vm, self);
    if (type_of(vm, self)->flags & TYPE_IS_CLASS)
        return sequence_iterator_new(vm, self);

    Value string = is_unicode(self) ? self : string_as_bytes(vm, self);
    StringIterator *iterator = NEW(vm, string_iterator_spec);
    gc_init(iterator->string, string);
    return to_value(iterator);
}
