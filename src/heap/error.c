/* Protected calls, and unwinding to them. */
#include "heap/error.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct Catcher {
    struct Catcher *previous;
    Cleanup *cleanup;
    Value *top;
    Value raised; /* an outer unwinding's, if this call is made by a cleanup */
    jmp_buf jump;
} Catcher;

Value protect(Vm *vm, void (*work)(Vm *vm, void *data), void *data)
{
    Catcher catcher;

    catcher.previous = vm->run.catcher;
    catcher.cleanup = vm->run.cleanup;
    catcher.top = vm->run.top;
    catcher.raised = vm->run.raised;

    /* The C library fills only the start of the buffer; stale words in the rest would keep dead objects alive. */
    memset(catcher.jump, 0, sizeof catcher.jump);
    vm->run.catcher = &catcher;
    if (!_setjmp(catcher.jump)) {
        work(vm, data);
        vm->run.catcher = catcher.previous;
        return EMPTY;
    }

    Value exception = vm->run.raised;
    vm->run.catcher = catcher.previous;
    vm->run.top = catcher.top;
    vm->run.raised = catcher.raised;
    return exception;
}

void rethrow(Vm *vm, Value exception)
{
    Catcher *catcher = vm->run.catcher;

    if (!catcher) {
        (void)fputs("krait: an exception was raised outside any protected call\n", stderr);
        abort();
    }
    vm->run.raised = exception;
    while (vm->run.cleanup != catcher->cleanup)
        cleanup_run(vm, vm->run.cleanup);
    _longjmp(catcher->jump, 1);
}
