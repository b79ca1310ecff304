/* .pyc files: a header of little-endian words, then a marshalled code object.
 *
 *     2.7        magic, the source's time
 *     3.6        magic, the source's time and size
 *     from 3.7   magic, flags, then the source's time and size or its hash
 *
 * The magic word is a version's number followed by "\r\n". */
#include "bytecode/marshal.h"

#include "object/bytes.h"
#include "object/object.h"

enum { WORD_MAGIC, WORD_FLAGS, WORD_TIME, WORD_SIZE, WORD_COUNT };
enum { KNOWN_FLAGS = 3, MAGIC_END = '\r' << 16 | '\n' << 24 };

#define VERSIONS_RUN "Krait runs that of 2.7 and of 3.6 to 3.15"

static uint32_t header_word(const char *data, size_t word)
{
    const uint8_t *bytes = (const uint8_t *)data + 4 * word;
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* -1 if the data does not start with a magic word. */
static int magic_number(const char *data, size_t size)
{
    return size >= 4 && (header_word(data, WORD_MAGIC) & ~0xffff) == MAGIC_END ? (int)(header_word(data, 0) & 0xffff)
                                                                               : -1;
}

const BytecodeVersion *pyc_version(const char *data, size_t size)
{
    return version_with_magic(magic_number(data, size));
}

/* ---- Saying what a file is instead ---- */

/* The CPython, pre-releases included, that uses a magic number, as in BytecodeVersion.number; or 0. */
static int release_of(int magic)
{
    static const struct {
        uint16_t first, last, release;
    } releases[] = {
        {20121, 20121, 105}, {50428, 50428, 106}, {50823, 50823, 200}, {60202, 60202, 201}, {60717, 60717, 202},
        {62011, 62021, 203}, {62041, 62061, 204}, {62071, 62131, 205}, {62151, 62161, 206}, {62171, 62211, 207},
        {3000, 3131, 300},   {3141, 3151, 301},   {3160, 3180, 302},   {3190, 3230, 303},   {3250, 3310, 304},
        {3320, 3351, 305},   {3360, 3379, 306},   {3390, 3399, 307},   {3400, 3419, 308},   {3420, 3429, 309},
        {3430, 3449, 310},
    };

    for (size_t i = 0; i < COUNT_OF(releases); i++) {
        if (magic >= releases[i].first && magic <= releases[i].last)
            return releases[i].release;
    }
    return magic >= 3450 && magic < 4400 ? 300 + (magic - 2900) / 50 : 0; /* from 3.11 on, each has fifty */
}

/* PyPy 3 counts in sixteens, far below CPython; PyPy 2 adds 7 to CPython's number. */
static bool is_pypy_magic(int magic)
{
    return magic == 62218 || (magic > 0 && magic < 2048 && magic % 16 == 0);
}

static bool looks_like_text(const char *data, size_t size)
{
    for (size_t i = 0; i < MIN(size, 256); i++) {
        if ((uint8_t)data[i] < ' ' && (data[i] < '\t' || data[i] > '\r'))
            return false;
    }
    return true;
}

NORETURN static void refuse_magic(Vm *vm, const char *data, size_t size, Str *path)
{
    int magic = magic_number(data, size), release = release_of(magic);

    if (size >= 4 && looks_like_text(data, size) && !(size == 4 && release))
        raise_error(vm, EXC_ImportError, "%U is text, not bytecode: if it is Python source, name it .py", path);
    if (size < 4)
        raise_error(vm, EXC_ImportError, "%U is truncated: it ends inside the .pyc header", path);
    if (is_pypy_magic(magic))
        raise_error(vm, EXC_ImportError, "%U is PyPy bytecode; Krait runs CPython's, of 2.7 and of 3.6 to 3.15", path);
    if (version_numbered(release))
        raise_error(vm, EXC_ImportError,
                    "%U is bytecode of a pre-release of Python %d.%d (magic number %d); Krait runs the release's (%d)",
                    path, release / 100, release % 100, magic, version_numbered(release)->magic);
    if (release)
        raise_error(vm, EXC_ImportError, "%U is Python %d.%d bytecode; " VERSIONS_RUN, path, release / 100,
                    release % 100);
    raise_error(vm, EXC_ImportError, "%U has a bad magic number, 0x%08x: it is not a .pyc file", path,
                header_word(data, WORD_MAGIC));
}

/* ---- Reading and writing ---- */

typedef struct Body {
    const BytecodeVersion *version;
    const char *data;
    size_t size;
    Value value;
} Body;

static void load_body(Vm *vm, void *data)
{
    Body *body = data;
    body->value = marshal_load_as(vm, body->version, body->data, body->size, NULL);
}

static const BytecodeVersion *check_header(Vm *vm, const char *data, size_t size, Str *path)
{
    const BytecodeVersion *version = pyc_version(data, size);

    if (!version)
        refuse_magic(vm, data, size, path);
    if (size < version->header_size)
        raise_error(vm, EXC_ImportError, "%U is truncated: it ends inside the .pyc header", path);
    if (version->header_size == PYC_HEADER_SIZE && header_word(data, WORD_FLAGS) & ~KNOWN_FLAGS)
        raise_error(vm, EXC_ImportError, "%U is damaged: its header has unknown flags", path);
    return version;
}

Code *pyc_load(Vm *vm, const char *data, size_t size, Str *path)
{
    const BytecodeVersion *version = check_header(vm, data, size, path);
    Body body = {version, data + version->header_size, size - version->header_size};
    Value error = protect(vm, load_body, &body);

    if (error && exception_is(vm, error, EXC_EOFError))
        raise_error(vm, EXC_ImportError, "%U is truncated: it ends inside its code", path);
    if (error && (exception_is(vm, error, EXC_ValueError) || exception_is(vm, error, EXC_TypeError) ||
                  exception_is(vm, error, EXC_RecursionError)))
        raise_error(vm, EXC_ImportError, "%U is damaged: %S", path, error);
    if (error)
        rethrow(vm, error);
    if (!is_code(body.value))
        raise_error(vm, EXC_ImportError, "%U is damaged: it holds no code object", path);
    return as_code(body.value);
}

Code *pyc_load_module(Vm *vm, const char *data, size_t size, Str *path)
{
    const BytecodeVersion *version = pyc_version(data, size);

    if (version && (version->family == FAMILY_27) != (vm->dialect != NULL))
        raise_error(vm, EXC_ImportError, "%U is Python %s bytecode, which a Python %s program can't import", path,
                    version->name, vm->dialect ? "2.7" : native_version->name);
    return pyc_load(vm, data, size, path);
}

Bytes *pyc_dump(Vm *vm, Code *code, uint32_t source_time, uint32_t source_size)
{
    const BytecodeVersion *version = code->version;
    const uint32_t magic = version->magic | MAGIC_END;
    const uint32_t with_flags[] = {magic, 0, source_time, source_size},
                   without[] = {magic, source_time, source_size, 0};
    const uint32_t *words = version->header_size == PYC_HEADER_SIZE ? with_flags : without;
    const Bytes *body = marshal_dump_as(vm, version, to_value(code), MARSHAL_VERSION);
    Bytes *file = bytes_new(vm, NULL, version->header_size + body->size);

    for (int i = 0; i < version->header_size; i++)
        file->data[i] = (char)(words[i / 4] >> i % 4 * 8);
    memcpy(file->data + version->header_size, body->data, body->size);
    return file;
}

bool pyc_is_fresh(const char *data, size_t size, uint32_t source_time, uint32_t source_size)
{
    return size >= PYC_HEADER_SIZE && pyc_version(data, size) == native_version && !header_word(data, WORD_FLAGS) &&
           header_word(data, WORD_TIME) == source_time && header_word(data, WORD_SIZE) == source_size;
}
