/* A libFuzzer target: a .pyc file of any version is listed and lowered, and if it passes, it runs for a moment in a
 * sandbox. Any exception will do; a crash or a broken assertion will not. docs/versions.md says how to run it. */
#include "bytecode/disassembly.h"
#include "bytecode/marshal.h"
#include "lower/print.h"
#include "object/object.h"
#include "runtime/library.h"
#include "runtime/limits.h"
#include "runtime/runtime.h"
#include "runtime/sandbox.h"

#include <stdlib.h>

/* A run can change the VM for those after it, so each VM takes only so many. */
enum { RUNS_FOR_EACH_VM = 2000 };

static const Limits limits = {.memory = 64 << 20, .time = 2000000000, .fuel = 200000, .depth = 100};

static void list_lower_and_run(Vm *vm, void *data)
{
    const Span *file = data;
    Code *code = pyc_load(vm, file->data, file->size, NAME("<fuzz>"));
    Disassembly disassembly = disassemble(vm, code);
    Dict *globals = dict_new(vm);
    Builder text;

    builder_start(&text);
    disassembly_print(vm, &text, &disassembly, -1);
    code_verify_all(vm, code);
    routine_print(vm, &text, routine_lower(vm, code, NULL, LOWERING_MAPPED));
    if (code->free_count)
        return;
    dict_set_str(vm, globals, NAME("__builtins__"), to_value(vm->roots.builtins));
    dict_set_str(vm, globals, NAME("__name__"), to_value(NAME("fuzzed")));
    run_code(vm, code, globals, to_value(globals), NULL);
}

static Vm *vm_for_next_run(void)
{
    static Config config = {.has_hash_seed = true};
    static Vm *vm;
    static unsigned runs;

    if (!config.host)
        config.host = sandbox_host(sandbox_new(&library_host, 0));
    if (runs++ % RUNS_FOR_EACH_VM == 0) {
        if (vm)
            vm_destroy(vm);
        if (!(vm = vm_create(&config)))
            abort();
    }
    limits_clear_stop(vm);
    limits_set(vm, &limits);
    return vm;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    protect(vm_for_next_run(), list_lower_and_run, &(Span){(char *)data, size});
    return 0;
}
