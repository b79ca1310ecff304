/* A libFuzzer target: any bytes after a .pyc header must load or be refused with an ordinary exception, within a little
 * memory, and what loads must survive being written and read again. docs/versions.md says how to run it. */
#include "bytecode/marshal.h"
#include "object/bytes.h"
#include "object/object.h"
#include "runtime/library.h"
#include "runtime/limits.h"
#include "runtime/report.h"
#include "runtime/runtime.h"

#include <stdlib.h>

enum { MEMORY_LIMIT = 64 << 20, FUEL = 1 << 20 };

typedef struct Input {
    const BytecodeVersion *version;
    const char *data;
    size_t size;
    Value value;
} Input;

static void load(Vm *vm, void *data)
{
    Input *input = data;

    input->value = marshal_load_as(vm, input->version, input->data, input->size, NULL);
}

static void write_and_load(Vm *vm, void *data)
{
    const Input *input = data;
    const Bytes *written = marshal_dump_as(vm, input->version, input->value, MARSHAL_VERSION);

    marshal_load_as(vm, input->version, written->data, written->size, NULL);
}

/* MemoryError is not among them: no input of a fuzzer's size justifies one. */
static bool is_refusal(Vm *vm, Value error)
{
    return exception_is(vm, error, EXC_EOFError) || exception_is(vm, error, EXC_ValueError) ||
           exception_is(vm, error, EXC_TypeError) || exception_is(vm, error, EXC_RecursionError) ||
           limits_outcome(vm, error) == STOP_FUEL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const Config config = {.host = &library_host, .has_hash_seed = true};
    static Vm *vm;
    const BytecodeVersion *version = pyc_version((const char *)data, size);

    if (!version || size < version->header_size)
        return 0;
    if (!vm && !(vm = vm_create(&config)))
        abort();
    limits_clear_stop(vm);
    limits_set(vm, &(Limits){.memory = MEMORY_LIMIT, .fuel = FUEL});

    Input input = {version, (const char *)data + version->header_size, size - version->header_size};
    Value error = protect(vm, load, &input);
    if (!error)
        error = protect(vm, write_and_load, &input);
    if (error && !is_refusal(vm, error)) {
        display_exception(vm, error);
        abort();
    }
    return 0;
}
