/* Parses struct formats, and packs and unpacks their items. */
#include "modules/struct/format.h"

#include "object/arithmetic.h"
#include "object/bytes.h"
#include "object/machine_number.h"

typedef struct ItemCode {
    uint8_t native_size;   /* also its alignment; 0 if there is no such code */
    uint8_t standard_size; /* 0 if the code is only native */
    uint8_t class;
} ItemCode;

static const ItemCode item_codes[128] = {
    ['x'] = {1, 1},
    ['c'] = {1, 1},
    ['s'] = {1, 1},
    ['p'] = {1, 1},
    ['?'] = {sizeof(bool), 1},
    ['b'] = {1, 1, MACHINE_SIGNED},
    ['B'] = {1, 1, MACHINE_UNSIGNED},
    ['h'] = {sizeof(short), 2, MACHINE_SIGNED},
    ['H'] = {sizeof(short), 2, MACHINE_UNSIGNED},
    ['i'] = {sizeof(int), 4, MACHINE_SIGNED},
    ['I'] = {sizeof(int), 4, MACHINE_UNSIGNED},
    ['l'] = {sizeof(long), 4, MACHINE_SIGNED},
    ['L'] = {sizeof(long), 4, MACHINE_UNSIGNED},
    ['q'] = {sizeof(long long), 8, MACHINE_SIGNED},
    ['Q'] = {sizeof(long long), 8, MACHINE_UNSIGNED},
    ['n'] = {sizeof(size_t), 0, MACHINE_SIGNED},
    ['N'] = {sizeof(size_t), 0, MACHINE_UNSIGNED},
    ['P'] = {sizeof(void *), 0, MACHINE_UNSIGNED},
    ['e'] = {2, 2, MACHINE_FLOAT},
    ['f'] = {sizeof(float), 4, MACHINE_FLOAT},
    ['d'] = {sizeof(double), 8, MACHINE_FLOAT},
};

/* ---- Parsing ---- */

static bool is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* base + count * size, as long as it fits a ptrdiff_t. */
static size_t add_sizes(Vm *vm, size_t base, size_t count, size_t size)
{
    if (size && count > (PTRDIFF_MAX - base) / size)
        RAISE_STRUCT_ERROR(vm, "total struct size too long");
    return base + count * size;
}

static void add_run(Vm *vm, StructFormat *format, char code, size_t count)
{
    const ItemCode *item = &item_codes[(uint8_t)code < COUNT_OF(item_codes) ? code : 0];
    size_t size = format->is_native ? item->native_size : item->standard_size;

    if (!size)
        RAISE_STRUCT_ERROR(vm, "bad char in struct format");
    size_t offset = format->is_native ? add_sizes(vm, format->size, -format->size % size, 1) : format->size;
    format->size = add_sizes(vm, offset, count, size);
    StructRun run =
        code == 's' || code == 'p' ? (StructRun){offset, count, 1, code} : (StructRun){offset, size, count, code};
    if (code != 'x' && run.count) {
        format->runs[format->run_count++] = run;
        format->item_count += run.count;
    }
}

const StructFormat *struct_format_parse(Vm *vm, const char *text, size_t size)
{
    const char *end = text + size;
    StructFormat *format = heap_payload(vm, sizeof(StructFormat) + size * sizeof(StructRun));

    if (memchr(text, 0, size))
        RAISE_STRUCT_ERROR(vm, "embedded null character");
    int order = size && strchr("@=<>!", *text) ? *text++ : '@';
    format->is_native = order == '@';
    format->big_endian = order == '>' || order == '!';
    for (; text < end; text++) {
        if (strchr(" \t\n\v\f\r", *text))
            continue;
        size_t count = !is_digit(*text);
        for (; text < end && is_digit(*text); text++)
            count = add_sizes(vm, (size_t)(*text - '0'), count, 10);
        if (text == end)
            RAISE_STRUCT_ERROR(vm, "repeat count given without format specifier");
        add_run(vm, format, *text, count);
    }
    return format;
}

/* ---- Packing ---- */

static NORETURN void raise_out_of_range(Vm *vm, const StructRun *run, MachineClass class)
{
    uint64_t highest = UINT64_MAX >> (64 - 8 * run->size);

    if (run->code == 'P')
        RAISE_STRUCT_ERROR(vm, "int too large to convert");
    if (class == MACHINE_UNSIGNED)
        RAISE_STRUCT_ERROR(vm, "'%c' format requires 0 <= number <= %lu", run->code, highest);
    RAISE_STRUCT_ERROR(vm, "'%c' format requires -%lu <= number <= %lu", run->code, highest / 2 + 1, highest / 2);
}

static void pack_int(Vm *vm, const StructFormat *format, const StructRun *run, char *at, Value value)
{
    MachineClass class = item_codes[(uint8_t)run->code].class;

    if (!is_small_int(value) && !has_index(vm, value))
        RAISE_STRUCT_ERROR(vm, "required argument is not an integer");
    Value number = is_small_int(value) ? value : to_index(vm, value);
    if (run->code == 'P' && int_sign(number) < 0)
        class = MACHINE_SIGNED;
    if (!machine_int_store(at, number, class, run->size, format->big_endian))
        raise_out_of_range(vm, run, class);
}

static void convert_to_float(Vm *vm, void *data)
{
    Value *value = data;
    *value = float_new(vm, to_double(vm, *value));
}

static void pack_float(Vm *vm, const StructFormat *format, const StructRun *run, char *at, Value value)
{
    bool is_integer = is_int(value);

    if (!is_float(value) && protect(vm, convert_to_float, &value))
        RAISE_STRUCT_ERROR(vm, "required argument is not a float");
    if (machine_float_store(at, as_float(value), run->size, format->big_endian) ||
        (format->is_native && run->code == 'f'))
        return;
    if (is_integer)
        RAISE_STRUCT_ERROR(vm, "int too large to convert");
    raise_error(vm, EXC_OverflowError, "float too large to pack with %c format", run->code);
}

/* A Pascal string opens with its length. */
static void pack_string(Vm *vm, const StructRun *run, char *at, Value value)
{
    if (!is_bytes(value) && !is_bytearray(value))
        RAISE_STRUCT_ERROR(vm, "argument for '%c' must be a bytes object", run->code);
    const char *data = is_bytes(value) ? as_bytes(value)->data : as_bytearray(value)->data;
    size_t size = is_bytes(value) ? as_bytes(value)->size : as_bytearray(value)->size;

    if (run->code == 's') {
        memmove(at, data, MIN(size, run->size));
    } else if (run->size) {
        size = MIN(size, run->size - 1);
        memmove(at + 1, data, size);
        *at = (char)MIN(size, UINT8_MAX);
    }
}

static void pack_item(Vm *vm, const StructFormat *format, const StructRun *run, char *at, Value value)
{
    switch (run->code) {
    case 's':
    case 'p':
        pack_string(vm, run, at, value);
        break;
    case 'c':
        if (!is_bytes(value) || as_bytes(value)->size != 1)
            RAISE_STRUCT_ERROR(vm, "char format requires a bytes object of length 1");
        *at = as_bytes(value)->data[0];
        break;
    case '?':
        *at = (char)value_truth(vm, value);
        break;
    case 'e':
    case 'f':
    case 'd':
        pack_float(vm, format, run, at, value);
        break;
    default:
        pack_int(vm, format, run, at, value);
    }
}

void struct_pack_record(Vm *vm, const StructFormat *format, char *record, const Value *values)
{
    for (const StructRun *run = format->runs; run < format->runs + format->run_count; run++) {
        for (size_t i = 0; i < run->count; i++)
            pack_item(vm, format, run, record + run->offset + i * run->size, *values++);
    }
}

/* ---- Unpacking ---- */

static Value unpack_item(Vm *vm, const StructFormat *format, const StructRun *run, const char *at)
{
    switch (run->code) {
    case 's':
    case 'c':
        return to_value(bytes_new(vm, at, run->size));
    case 'p':
        return to_value(bytes_new(vm, at + 1, run->size ? MIN((uint8_t)*at, run->size - 1) : 0));
    case '?':
        return bool_value(*at != 0);
    default:
        return machine_number_load(vm, at, item_codes[(uint8_t)run->code].class, run->size, format->big_endian);
    }
}

Value struct_unpack_record(Vm *vm, const StructFormat *format, const char *record)
{
    Tuple *items = tuple_new(vm, format->item_count);
    size_t filled = 0;

    for (const StructRun *run = format->runs; run < format->runs + format->run_count; run++) {
        for (size_t i = 0; i < run->count; i++)
            tuple_set(vm, items, filled++, unpack_item(vm, format, run, record + run->offset + i * run->size));
    }
    return to_value(items);
}
