/* .pyc files: four little-endian words (magic, flags, then the source's time and size or its hash) and a marshalled
 * code object. */
#include "bytecode/marshal.h"

#include "object/bytes.h"
#include "object/object.h"

enum { WORD_MAGIC, WORD_FLAGS, WORD_TIME, WORD_SIZE, WORD_COUNT };
enum { KNOWN_FLAGS = 3 };

static uint32_t header_word(const char *data, size_t word)
{
    const uint8_t *bytes = (const uint8_t *)data + 4 * word;
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

typedef struct Body {
    const char *data;
    size_t size;
    Value value;
} Body;

static void load_body(Vm *vm, void *data)
{
    Body *body = data;
    body->value = marshal_load(vm, body->data, body->size, NULL);
}

static void check_header(Vm *vm, const char *data, size_t size, Str *path)
{
    if (size >= 4 && header_word(data, WORD_MAGIC) != PYC_MAGIC)
        raise_error(vm, EXC_ImportError, "%U has an unknown magic number, 0x%08x: it is not a .pyc file of Python 3.13",
                    path, header_word(data, WORD_MAGIC));
    if (size < PYC_HEADER_SIZE)
        raise_error(vm, EXC_ImportError, "%U is truncated: it ends inside the .pyc header", path);
    if (header_word(data, WORD_FLAGS) & ~KNOWN_FLAGS)
        raise_error(vm, EXC_ImportError, "%U is damaged: its header has unknown flags", path);
}

Code *pyc_load(Vm *vm, const char *data, size_t size, Str *path)
{
    check_header(vm, data, size, path);
    Body body = {data + PYC_HEADER_SIZE, size - PYC_HEADER_SIZE};
    Value error = protect(vm, load_body, &body);

    if (error && exception_is(vm, error, EXC_EOFError))
        raise_error(vm, EXC_ImportError, "%U is truncated: it ends inside its code", path);
    if (error && (exception_is(vm, error, EXC_ValueError) || exception_is(vm, error, EXC_TypeError)))
        raise_error(vm, EXC_ImportError, "%U is damaged: %S", path, error);
    if (error)
        rethrow(vm, error);
    if (!is_code(body.value))
        raise_error(vm, EXC_ImportError, "%U is damaged: it holds no code object", path);
    return as_code(body.value);
}

Bytes *pyc_dump(Vm *vm, Code *code, uint32_t source_time, uint32_t source_size)
{
    const uint32_t words[WORD_COUNT] = {PYC_MAGIC, 0, source_time, source_size};
    const Bytes *body = marshal_dump(vm, to_value(code), MARSHAL_VERSION);
    Bytes *file = bytes_new(vm, NULL, PYC_HEADER_SIZE + body->size);

    for (int i = 0; i < PYC_HEADER_SIZE; i++)
        file->data[i] = (char)(words[i / 4] >> i % 4 * 8);
    memcpy(file->data + PYC_HEADER_SIZE, body->data, body->size);
    return file;
}

bool pyc_is_fresh(const char *data, size_t size, uint32_t source_time, uint32_t source_size)
{
    return size >= PYC_HEADER_SIZE && header_word(data, WORD_MAGIC) == PYC_MAGIC && !header_word(data, WORD_FLAGS) &&
           header_word(data, WORD_TIME) == source_time && header_word(data, WORD_SIZE) == source_size;
}
