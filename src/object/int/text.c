/* Between ints and their digits. Bases that are not powers of two take more than linear time, so they are subject to
 * sys.set_int_max_str_digits, and huge numbers are converted in halves. */
#include "object/bytes.h"
#include "object/int/limbs.h"
#include "object/number_text.h"
#include "object/object.h"

#include <math.h>

enum {
    DIGITS_PER_CALL = LIMBS_PER_CALL * 4,
    LIMBS_CONVERTED_DIRECTLY = 8, /* GMP converts fewer with no memory of its own */
};

static const char digit_characters[] = "0123456789abcdefghijklmnopqrstuvwxyz";

static bool is_binary_base(int base)
{
    return !(base & (base - 1));
}

static bool exceeds_digit_limit(Vm *vm, size_t digits, int base)
{
    return vm->max_str_digits > 0 && digits > (size_t)vm->max_str_digits && !is_binary_base(base);
}

/* ---- Writing ---- */

/* Writes backwards from `end`, and gives the start. */
ALWAYS_INLINE char *write_word(char *end, Limb word, unsigned base)
{
    do {
        *--end = digit_characters[word % base];
        word /= base;
    } while (word);
    return end;
}

static Str *word_to_str(Vm *vm, Limb word, bool negative, int base)
{
    char buffer[LIMB_BITS + 1], *end = buffer + sizeof buffer;
    char *start = base == 10 ? write_word(end, word, 10) : write_word(end, word, (unsigned)base);

    if (negative)
        *--start = '-';
    return str_from_utf8(vm, start, (size_t)(end - start));
}

/* Writes digit values, right-aligned in `width` zeroed bytes that have room for all of them. */
static void write_digits(Vm *vm, uint8_t *digits, size_t width, Value number, int base)
{
    INT_VIEW(view, number);

    if (!view.count)
        return;
    if (width > DIGITS_PER_CALL && !is_binary_base(base)) {
        size_t half = width / 2;
        Value lower, scale = int_power(vm, small_int(base), small_int((int64_t)half));
        write_digits(vm, digits, width - half, int_divmod(vm, number, scale, &lower), base);
        write_digits(vm, digits + width - half, half, lower, base);
        return;
    }
    /* GMP destroys its input, and may write leading zeroes. */
    Limb *copy = memcpy(limbs_new(vm, view.count + 1), view.limbs, view.count * sizeof(Limb));
    uint8_t *written = heap_payload(vm, width + LIMB_BITS + 1);
    if (view.count >= LIMBS_CONVERTED_DIRECTLY && !is_binary_base(base))
        limbs_require_memory(vm, view.count);
    size_t count = mpn_get_str(written, base, copy, (mp_size_t)view.count), kept = MIN(count, width);
    memcpy(digits + width - kept, written + count - kept, kept);
}

static NORETURN void raise_too_long_to_write(Vm *vm)
{
    raise_error(vm, EXC_ValueError,
                "Exceeds the limit (%d digits) for integer string conversion; use sys.set_int_max_str_digits() to "
                "increase the limit",
                vm->max_str_digits);
}

Str *int_to_str(Vm *vm, Value number, int base)
{
    INT_VIEW(view, number);

    if (view.count <= 1)
        return word_to_str(vm, view.limbs[0], view.negative, base);
    size_t width = mpn_sizeinbase(view.limbs, (mp_size_t)view.count, base); /* may be one too many */
    if (exceeds_digit_limit(vm, width - 1, base))
        raise_too_long_to_write(vm);

    char *start = heap_payload(vm, width + 1), *end = start + width + 1;
    write_digits(vm, (uint8_t *)start + 1, width, view.negative ? int_negate(vm, number) : number, base);
    while (!*start)
        start++;
    if (exceeds_digit_limit(vm, (size_t)(end - start), base))
        raise_too_long_to_write(vm);
    for (char *digit = start; digit < end; digit++)
        *digit = digit_characters[(uint8_t)*digit];
    if (view.negative)
        *--start = '-';
    return str_from_utf8(vm, start, (size_t)(end - start));
}

/* ---- Reading ---- */

static Value read_digits(Vm *vm, const uint8_t *digits, size_t count, int base)
{
    if (count > DIGITS_PER_CALL && !is_binary_base(base)) {
        size_t half = count / 2;
        Value scale = int_power(vm, small_int(base), small_int((int64_t)half));
        Value upper = int_multiply(vm, read_digits(vm, digits, count - half, base), scale);
        return int_add(vm, upper, read_digits(vm, digits + count - half, half, base));
    }
    size_t limb_count = (size_t)((double)count * log2(base)) / LIMB_BITS + 2;
    BigInt *big = int_allocate(vm, limb_count);
    if (limb_count >= LIMBS_CONVERTED_DIRECTLY && !is_binary_base(base))
        limbs_require_memory(vm, limb_count);
    return int_finish(big, (size_t)mpn_set_str(big->limbs, digits, count, base), false);
}

/* For `count` valid digits among underscores, which make a number too large for a word. */
static Value read_long(Vm *vm, const char *text, size_t count, int base)
{
    uint8_t *digits = heap_payload(vm, count);

    for (size_t i = 0; i < count; text++) {
        if (*text != '_')
            digits[i++] = (uint8_t)digit_value(*text);
    }
    return read_digits(vm, digits, count, base);
}

/* The base that a leading "0x", "0o" or "0b" names, or 0. */
static int prefix_base(const char *text, const char *end)
{
    if (end - text < 2 || text[0] != '0')
        return 0;
    int letter = text[1] | 0x20;
    return letter == 'x' ? 16 : letter == 'o' ? 8 : letter == 'b' ? 2 : 0;
}

Value int_parse(Vm *vm, const char *text, size_t size, int base)
{
    Span trimmed = numeric_text_trim(text, size);
    const char *start = trimmed.data, *end = start + trimmed.size;
    bool negative = start < end && *start == '-', must_be_zero = false, overflowed = false;

    if (start < end && (*start == '-' || *start == '+'))
        start++;
    int named_base = prefix_base(start, end);
    if (named_base && (!base || base == named_base)) {
        base = named_base;
        start += end - start > 2 && start[2] == '_' ? 3 : 2;
    } else if (!base) {
        base = 10;
        must_be_zero = start < end && *start == '0';
    }

    Limb word = 0;
    size_t count = 0;
    for (const char *at = start; at < end; at++) {
        unsigned digit = digit_value(*at);
        if (digit < (unsigned)base) {
            overflowed |= __builtin_mul_overflow(word, (Limb)base, &word);
            overflowed |= __builtin_add_overflow(word, digit, &word);
            count++;
        } else if (*at != '_' || at == start || at[-1] == '_' || at + 1 == end) {
            return EMPTY;
        }
    }
    if (exceeds_digit_limit(vm, count, base))
        raise_error(vm, EXC_ValueError,
                    "Exceeds the limit (%d digits) for integer string conversion: value has %zu digits; use "
                    "sys.set_int_max_str_digits() to increase the limit",
                    vm->max_str_digits, count);
    if (!count || (must_be_zero && (word || overflowed)))
        return EMPTY;
    if (!overflowed)
        return int_from_magnitude(vm, word, negative);
    Value magnitude = read_long(vm, start, count, base);
    return negative ? int_negate(vm, magnitude) : magnitude;
}

Value int_from_text_object(Vm *vm, Value value, int base)
{
    enum { MAX_SHOWN = 200 };
    Span text = numeric_text(vm, value);

    if (!text.data)
        return EMPTY;
    Value number = int_parse(vm, text.data, text.size, base);
    if (number)
        return number;
    Str *shown = value_repr(vm, is_str(value) ? value : to_value(bytes_new(vm, text.data, MIN(text.size, MAX_SHOWN))));
    shown = str_cut(vm, shown, 0, str_offset_of(vm, shown, MIN(shown->length, MAX_SHOWN)));
    raise_error(vm, EXC_ValueError, "invalid literal for int() with base %d: %U", base, shown);
}
