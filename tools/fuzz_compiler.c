/* A libFuzzer target: any bytes must compile, or be refused with an ordinary exception. docs/source.md says how to run
 * it. */
#include "compiler/compiler.h"
#include "object/object.h"
#include "runtime/library.h"
#include "runtime/report.h"
#include "runtime/runtime.h"

#include <stdlib.h>

typedef struct {
    const char *source;
    size_t size;
} Input;

/* The size picks the options, so that all of the input is source. */
static void compile_input(Vm *vm, void *data)
{
    static const CompileOptions variants[] = {
        {.mode = COMPILE_EXEC},
        {.mode = COMPILE_EXEC, .optimize = 2, .flags = COMPILE_TYPE_COMMENTS | COMPILE_TOP_LEVEL_AWAIT},
        {.mode = COMPILE_EXEC, .flags = COMPILE_FUTURE_FLAGS},
        {.mode = COMPILE_EVAL},
        {.mode = COMPILE_SINGLE, .flags = COMPILE_INCOMPLETE_INPUT},
    };
    const Input *input = data;
    CompileOptions options = variants[input->size % COUNT_OF(variants)];

    options.filename = NAME("<fuzz>");
    compile_source(vm, input->source, input->size, &options);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const ExceptionId refusals[] = {EXC_SyntaxError, EXC_ValueError, EXC_RecursionError, EXC_MemoryError};
    static const Config config = {.host = &library_host, .has_hash_seed = true};
    static Vm *vm;

    if (!vm && !(vm = vm_create(&config)))
        abort();

    Value error = protect(vm, compile_input, &(Input){(const char *)data, size});
    bool is_expected = !error;

    for (size_t i = 0; i < COUNT_OF(refusals); i++)
        is_expected = is_expected || exception_is(vm, error, refusals[i]);
    if (!is_expected) {
        display_exception(vm, error);
        abort();
    }
    return 0;
}
