/* The % operator of str, bytes and bytearray. Each directive is read into a FormatSpec and laid out as format() does.
 */
#include <limits.h>

#include "base/float_text.h"
#include "object/buffer.h"
#include "object/format_spec.h"
#include "object/text/percent.h"
#include "object/text/text.h"

typedef struct Formatter {
    Text format;
    const char *at;
    const Value *arguments; /* those not yet used */
    size_t remaining;
    Value mapping;     /* or EMPTY */
    Value keyed;       /* the value of the last %(key) */
    PercentHook *hook; /* or NULL */
    Builder out;
} Formatter;

static bool is_for_str(const Formatter *formatter)
{
    return formatter->format.kind == KIND_STR;
}

static Value next_argument(Vm *vm, Formatter *formatter)
{
    if (formatter->remaining == 0)
        raise_error(vm, EXC_TypeError, "not enough arguments for format string");
    formatter->remaining--;
    return *formatter->arguments++;
}

/* The next byte, or -1 at the end. */
ALWAYS_INLINE int peek(const Formatter *formatter)
{
    return formatter->at < text_end(&formatter->format) ? (uint8_t)*formatter->at : -1;
}

/* After %(key), the value under that key is the only argument. */
static void read_key(Vm *vm, Formatter *formatter)
{
    const char *start = ++formatter->at;

    if (!formatter->mapping)
        raise_error(vm, EXC_TypeError, "format requires a mapping");
    for (size_t depth = 1; depth; formatter->at++) {
        int next = peek(formatter);
        if (next < 0)
            raise_error(vm, EXC_ValueError, "incomplete format key");
        depth = depth + (next == '(') - (next == ')');
    }
    size_t size = (size_t)(formatter->at - 1 - start);
    Value key = is_for_str(formatter) ? to_value(str_from_utf8(vm, start, size)) : to_value(bytes_new(vm, start, size));
    formatter->keyed = get_item(vm, formatter->mapping, formatter->hook ? formatter->hook(vm, NULL, key) : key);
    formatter->arguments = &formatter->keyed;
    formatter->remaining = 1;
}

static void read_flags(Formatter *formatter, FormatSpec *spec)
{
    for (;; formatter->at++) {
        int flag = peek(formatter);
        if (flag == '-')
            spec->align = '<';
        else if (flag == '+' || flag == ' ')
            spec->sign = (char)(spec->sign == '+' ? '+' : flag);
        else if (flag == '#')
            spec->alternate = true;
        else if (flag == '0')
            spec->fill = '0';
        else
            return;
    }
}

static ptrdiff_t read_count(Vm *vm, Formatter *formatter, bool is_width)
{
    ptrdiff_t count = 0, limit = is_width ? PTRDIFF_MAX : INT_MAX;

    if (peek(formatter) == '*') {
        Value argument = next_argument(vm, formatter);
        formatter->at++;
        if (!is_int(argument))
            raise_error(vm, EXC_TypeError, "* wants int");
        return is_width ? to_ptrdiff(vm, argument) : to_c_int(vm, argument);
    }
    for (int digit; (digit = peek(formatter) - '0') >= 0 && digit <= 9; formatter->at++) {
        if (count > (limit - digit) / 10)
            raise_error(vm, EXC_ValueError, is_width ? "width too big" : "precision too big");
        count = count * 10 + digit;
    }
    return count;
}

static FormatSpec read_directive(Vm *vm, Formatter *formatter)
{
    FormatSpec spec = {.fill = ' ', .align = '>', .precision = -1};

    if (peek(formatter) == '(')
        read_key(vm, formatter);
    read_flags(formatter, &spec);
    spec.width = read_count(vm, formatter, true);
    if (spec.width < 0) {
        spec.align = '<';
        spec.width = spec.width == PTRDIFF_MIN ? PTRDIFF_MAX : -spec.width;
    }
    if (peek(formatter) == '.') {
        formatter->at++;
        ptrdiff_t precision = read_count(vm, formatter, false);
        spec.precision = MAX(precision, 0);
    }
    int modifier = peek(formatter);
    formatter->at += modifier == 'h' || modifier == 'l' || modifier == 'L';
    if (peek(formatter) < 0)
        raise_error(vm, EXC_ValueError, "incomplete format");
    spec.type = text_next(&formatter->format, &formatter->at);
    if (spec.fill == '0' && spec.align == '<')
        spec.fill = ' ';
    else if (spec.fill == '0')
        spec.align = '=';
    return spec;
}

static void add_text(Vm *vm, Formatter *formatter, FormatSpec *spec, Text text)
{
    if ((size_t)spec->precision < text.length) {
        text.length = (size_t)spec->precision;
        text.size = text.wide ? str_offset_of(vm, as_str(text.owner), text.length) : text.length;
    }
    spec->fill = ' ';
    format_add_padded(vm, &formatter->out, spec, text.data, text.size, text.length);
}

static Text as_byte_text(Vm *vm, Value value)
{
    if (is_bytes(value) || is_bytearray(value))
        return text_of(value);
    Value bytes = bytes_by_method(vm, value);
    if (bytes)
        return text_of(bytes);
    if (!has_buffer(vm, value))
        raise_error(vm, EXC_TypeError,
                    "%%b requires a bytes-like object, or an object that implements __bytes__, not '%T'", value);
    Span span = buffer_flat_span(vm, value);
    return (Text){span.data, span.size, span.size, EMPTY, KIND_BYTES, false};
}

static Text as_character(Vm *vm, const Formatter *formatter, Value value)
{
    bool for_str = is_for_str(formatter);

    if ((for_str ? is_str(value) : is_bytes(value) || is_bytearray(value)) && text_of(value).length == 1)
        return text_of(value);
    if (!has_index(vm, value))
        raise_error(vm, EXC_TypeError,
                    for_str ? "%%c requires int or char" : "%%c requires an integer in range(256) or a single byte");
    ptrdiff_t number = to_ptrdiff_clamped(vm, value);
    if (number < 0 || number > (for_str ? MAX_CODE_POINT : UINT8_MAX))
        raise_error(vm, EXC_OverflowError, "%%c arg not in range(%s)", for_str ? "0x110000" : "256");
    if (for_str)
        return text_of(to_value(str_from_code_point(vm, (uint32_t)number)));
    return text_of(to_value(bytes_new(vm, &(uint8_t){(uint8_t)number}, 1)));
}

typedef struct Conversion {
    Value (*convert)(Vm *vm, Value value);
    Value value;
} Conversion;

static void run_conversion(Vm *vm, void *data)
{
    Conversion *conversion = data;
    conversion->value = conversion->convert(vm, conversion->value);
}

static Value as_integer(Vm *vm, const Formatter *formatter, Value value, uint32_t type)
{
    const Slots *slots = &type_of(vm, value)->slots;
    bool is_decimal = type == 'd' || type == 'i' || type == 'u';

    if (is_int(value))
        return value;
    if (slots->to_index || slots->to_int || slots->to_float) {
        Conversion conversion = {is_decimal ? to_int : to_index, value};
        Value error = protect(vm, run_conversion, &conversion);
        if (!error)
            return conversion.value;
        if (!exception_is(vm, error, EXC_TypeError))
            rethrow(vm, error);
    }
    raise_error(vm, EXC_TypeError, "%%%c format: %s is required, not %T",
                type == 'i' && !is_for_str(formatter) ? 'd' : type, is_decimal ? "a real number" : "an integer", value);
}

static void add_integer(Vm *vm, Formatter *formatter, const FormatSpec *spec, Value number)
{
    int base = spec->type == 'o' ? 8 : spec->type == 'x' || spec->type == 'X' ? 16 : 10;
    const char *prefix = !spec->alternate || base == 10 ? "" : base == 8 ? "0o" : spec->type == 'x' ? "0x" : "0X";
    Str *digits = int_to_str(vm, number, base);
    bool negative = *digits->data == '-';
    size_t count = digits->size - negative;

    if (spec->precision > INT_MAX - 3)
        raise_error(vm, EXC_OverflowError, "precision too large");
    if (spec->precision > (ptrdiff_t)count)
        digits = as_str(text_zfill(vm, to_value(digits), &(Arg){.index = spec->precision + negative}));
    if (spec->type == 'X')
        digits = as_str(text_upper(vm, to_value(digits), NULL));
    format_add_number(vm, &formatter->out, spec, prefix, digits->data, digits->size);
}

static void add_float(Vm *vm, Formatter *formatter, const FormatSpec *spec, Value value)
{
    const Slots *slots = &type_of(vm, value)->slots;
    int precision = spec->precision < 0 ? 6 : (int)spec->precision;
    char small[400];

    if (!is_for_str(formatter) && !slots->to_float && !slots->to_index)
        raise_error(vm, EXC_TypeError, "float argument required, not %T", value);
    double number = to_double(vm, value);
    size_t room = float_format_size(precision);
    char *digits = room <= sizeof small ? small : heap_payload(vm, room);
    size_t size = float_format(digits, number, (char)spec->type, precision, spec->alternate ? FLOAT_ALTERNATE : 0);
    format_add_number(vm, &formatter->out, spec, "", digits, size);
}

static NORETURN void raise_unsupported(Vm *vm, const Formatter *formatter, uint32_t type)
{
    const Text *format = &formatter->format;
    size_t offset = (size_t)(formatter->at - format->data);
    bool is_shown = !is_for_str(formatter) || (type >= 31 && type <= '~');

    raise_error(vm, EXC_ValueError, "unsupported format character '%c' (0x%x) at index %zu", is_shown ? type : '?',
                type, (format->wide ? utf8_count(format->data, offset) : offset) - 1);
}

/* False if the hook gave up. */
static bool add_directive(Vm *vm, Formatter *formatter)
{
    FormatSpec spec = read_directive(vm, formatter);
    Value value = next_argument(vm, formatter);
    bool for_str = is_for_str(formatter);

    if (formatter->hook && !(value = formatter->hook(vm, &spec, value)))
        return false;
    switch (spec.type) {
    case 'b':
        if (for_str)
            raise_unsupported(vm, formatter, spec.type);
        FALLTHROUGH;
    case 's':
        add_text(vm, formatter, &spec, for_str ? text_of(to_value(value_str(vm, value))) : as_byte_text(vm, value));
        break;
    case 'r':
    case 'a':
        value = to_value(spec.type == 'r' && for_str ? value_repr(vm, value) : value_ascii(vm, value));
        add_text(vm, formatter, &spec, text_of(value));
        break;
    case 'c':
        spec.precision = -1;
        add_text(vm, formatter, &spec, as_character(vm, formatter, value));
        break;
    case 'd':
    case 'i':
    case 'u':
    case 'o':
    case 'x':
    case 'X':
        add_integer(vm, formatter, &spec, is_small_int(value) ? value : as_integer(vm, formatter, value, spec.type));
        break;
    case 'e' ... 'g':
    case 'E' ... 'G':
        add_float(vm, formatter, &spec, value);
        break;
    default:
        raise_unsupported(vm, formatter, spec.type);
    }
    return true;
}

static bool serves_as_mapping(Vm *vm, Value format, Value operand)
{
    if (is_tuple(operand) || is_str(operand) || (!is_str(format) && (is_bytes(operand) || is_bytearray(operand))))
        return false;
    return type_of(vm, operand)->slots.get_item;
}

/* Handles "%%", and the bare "%s" and "%d" that most formats are made of. False for any other directive. */
ALWAYS_INLINE bool add_simple_directive(Vm *vm, Formatter *formatter)
{
    int type = peek(formatter);

    if (type == '%') {
        builder_add_byte(vm, &formatter->out, '%');
    } else if (type == 's' && is_for_str(formatter) && !formatter->hook) {
        Value value = next_argument(vm, formatter);
        builder_add_str(vm, &formatter->out, is_exact_str(value) ? as_str(value) : value_str(vm, value));
    } else if (type == 'd' && formatter->remaining && is_small_int(*formatter->arguments)) {
        builder_add_str(vm, &formatter->out, int_to_str(vm, next_argument(vm, formatter), 10));
    } else {
        return false;
    }
    formatter->at++;
    return true;
}

Value text_remainder_with(Vm *vm, Value format, Value operand, PercentHook *hook)
{
    Formatter formatter;

    formatter.format = text_of(format);
    formatter.hook = hook;
    formatter.at = formatter.format.data;
    formatter.arguments = is_tuple(operand) ? as_tuple(operand)->items : &operand;
    formatter.remaining = is_tuple(operand) ? as_tuple(operand)->len : 1;
    formatter.mapping = serves_as_mapping(vm, format, operand) ? operand : EMPTY;
    builder_start(&formatter.out);

    for (const char *end = text_end(&formatter.format); formatter.at < end;) {
        const char *percent = memchr(formatter.at, '%', (size_t)(end - formatter.at));
        builder_add(vm, &formatter.out, formatter.at, (size_t)((percent ? percent : end) - formatter.at));
        if (!percent)
            break;
        formatter.at = percent + 1;
        if (!add_simple_directive(vm, &formatter) && !add_directive(vm, &formatter))
            return EMPTY;
    }
    if (formatter.remaining && !formatter.mapping)
        raise_error(vm, EXC_TypeError, "not all arguments converted during %s formatting",
                    is_for_str(&formatter) ? "string" : "bytes");
    return text_from_builder(vm, formatter.format.kind, &formatter.out);
}

Value text_remainder(Vm *vm, Value format, Value operand)
{
    return text_remainder_with(vm, format, operand, NULL);
}
