/* Protected calls, and unwinding to them. */
#include "heap/error.h"

#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

/* gcc's own jump saves three words where the C library's saves thirty, but the sanitizers can't follow it. */
#if defined(__GNUC__) && !defined(__clang__) && !defined(__SANITIZE_ADDRESS__) && !defined(__SANITIZE_THREAD__)
typedef void *Jump[5];
#define SET_JUMP(jump) __builtin_setjmp(jump)
#define TAKE_JUMP(jump) __builtin_longjmp(jump, 1)
#else
typedef jmp_buf Jump;
#define SET_JUMP(jump) _setjmp(jump)
#define TAKE_JUMP(jump) _longjmp(jump, 1)
#endif

typedef struct Catcher {
    struct Catcher *previous;
    Cleanup *cleanup;
    Value *top;
    Value raised; /* an outer unwinding's, if this call is made by a cleanup */
    Jump jump;
} Catcher;

NOINLINE Value protect(Vm *vm, void (*work)(Vm *vm, void *data), void *data)
{
    Catcher catcher;

    catcher.previous = vm->run.catcher;
    catcher.cleanup = vm->run.cleanup;
    catcher.top = vm->run.top;
    catcher.raised = vm->run.raised;

    /* Only the start of the buffer is filled; stale words in the rest would keep dead objects alive. */
    memset(catcher.jump, 0, sizeof catcher.jump);
    vm->run.catcher = &catcher;
    if (!SET_JUMP(catcher.jump)) {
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

NOINLINE void rethrow(Vm *vm, Value exception)
{
    Catcher *catcher = vm->run.catcher;

    if (!catcher) {
        (void)fputs("krait: an exception was raised outside any protected call\n", stderr);
        abort();
    }
    vm->run.raised = exception;
    while (vm->run.cleanup != catcher->cleanup)
        cleanup_run(vm, vm->run.cleanup);
    TAKE_JUMP(catcher->jump);
}
