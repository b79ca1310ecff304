/* Raising and catching in C.
 *
 * A raise unwinds to the nearest protect(), so no caller checks a result. Anything that must be undone on the way (a
 * lock, a descriptor, a "running" flag) goes on the cleanup stack. This layer only unwinds: object/exception.h builds
 * the exceptions that the raise_ functions declared here throw. */
#pragma once

#include "heap/vm.h"

/* Each built-in exception and its base, bases first. */
#define EXCEPTION_TYPES(X)                                    \
    X(BaseException, BaseException)                           \
    X(BaseExceptionGroup, BaseException)                      \
    X(GeneratorExit, BaseException)                           \
    X(KeyboardInterrupt, BaseException)                       \
    X(SystemExit, BaseException)                              \
    X(Exception, BaseException)                               \
    X(ExceptionGroup, BaseExceptionGroup) /* and Exception */ \
    X(ArithmeticError, Exception)                             \
    X(FloatingPointError, ArithmeticError)                    \
    X(OverflowError, ArithmeticError)                         \
    X(ZeroDivisionError, ArithmeticError)                     \
    X(AssertionError, Exception)                              \
    X(AttributeError, Exception)                              \
    X(BufferError, Exception)                                 \
    X(EOFError, Exception)                                    \
    X(ImportError, Exception)                                 \
    X(ModuleNotFoundError, ImportError)                       \
    X(LookupError, Exception)                                 \
    X(IndexError, LookupError)                                \
    X(KeyError, LookupError)                                  \
    X(MemoryError, Exception)                                 \
    X(NameError, Exception)                                   \
    X(UnboundLocalError, NameError)                           \
    X(OSError, Exception)                                     \
    X(BlockingIOError, OSError)                               \
    X(ChildProcessError, OSError)                             \
    X(ConnectionError, OSError)                               \
    X(BrokenPipeError, ConnectionError)                       \
    X(ConnectionAbortedError, ConnectionError)                \
    X(ConnectionRefusedError, ConnectionError)                \
    X(ConnectionResetError, ConnectionError)                  \
    X(FileExistsError, OSError)                               \
    X(FileNotFoundError, OSError)                             \
    X(InterruptedError, OSError)                              \
    X(IsADirectoryError, OSError)                             \
    X(NotADirectoryError, OSError)                            \
    X(PermissionError, OSError)                               \
    X(ProcessLookupError, OSError)                            \
    X(TimeoutError, OSError)                                  \
    X(ReferenceError, Exception)                              \
    X(RuntimeError, Exception)                                \
    X(NotImplementedError, RuntimeError)                      \
    X(PythonFinalizationError, RuntimeError)                  \
    X(RecursionError, RuntimeError)                           \
    X(StopAsyncIteration, Exception)                          \
    X(StopIteration, Exception)                               \
    X(SyntaxError, Exception)                                 \
    X(IndentationError, SyntaxError)                          \
    X(TabError, IndentationError)                             \
    X(_IncompleteInputError, SyntaxError)                     \
    X(SystemError, Exception)                                 \
    X(TypeError, Exception)                                   \
    X(ValueError, Exception)                                  \
    X(UnicodeError, ValueError)                               \
    X(UnicodeDecodeError, UnicodeError)                       \
    X(UnicodeEncodeError, UnicodeError)                       \
    X(UnicodeTranslateError, UnicodeError)                    \
    X(Warning, Exception)                                     \
    X(BytesWarning, Warning)                                  \
    X(DeprecationWarning, Warning)                            \
    X(EncodingWarning, Warning)                               \
    X(FutureWarning, Warning)                                 \
    X(ImportWarning, Warning)                                 \
    X(PendingDeprecationWarning, Warning)                     \
    X(ResourceWarning, Warning)                               \
    X(RuntimeWarning, Warning)                                \
    X(SyntaxWarning, Warning)                                 \
    X(UnicodeWarning, Warning)                                \
    X(UserWarning, Warning)

typedef enum ExceptionId {
#define X(name, base) EXC_##name,
    EXCEPTION_TYPES(X)
#undef X
        EXCEPTION_COUNT,
} ExceptionId;

/* Runs work(vm, data). Gives EMPTY if it returned, else the exception that it raised. */
Value protect(Vm *vm, void (*work)(Vm *vm, void *data), void *data);

/* Unwinds with an exception instance, leaving its __context__ alone: runs the cleanups pushed since the nearest
 * protect, restores vm->run.top, and jumps. A cleanup may read and replace the exception, in vm->run.raised. */
NORETURN void rethrow(Vm *vm, Value exception);

/* A record on the C stack, usually the first member of a larger struct. `undo` must not raise. */
typedef struct Cleanup {
    struct Cleanup *previous;
    void (*undo)(Vm *vm, struct Cleanup *cleanup);
} Cleanup;

ALWAYS_INLINE void cleanup_push(Vm *vm, Cleanup *cleanup, void (*undo)(Vm *vm, Cleanup *cleanup))
{
    *cleanup = (Cleanup){vm->run.cleanup, undo};
    vm->run.cleanup = cleanup;
}

/* Takes the record off without running it. */
ALWAYS_INLINE void cleanup_pop(Vm *vm, Cleanup *cleanup)
{
    assert(vm->run.cleanup == cleanup);
    vm->run.cleanup = cleanup->previous;
}

ALWAYS_INLINE void cleanup_run(Vm *vm, Cleanup *cleanup)
{
    cleanup_pop(vm, cleanup);
    cleanup->undo(vm, cleanup);
}

/* Raises an instance, with the exception being handled as its __context__. */
NORETURN void raise_value(Vm *vm, Value exception);

/* The format is str_format's (object/str.h). */
NORETURN void raise_error(Vm *vm, ExceptionId id, const char *format, ...);

/* Works with no memory left. */
NORETURN void raise_no_memory(Vm *vm);

/* Works with little C stack left. */
NORETURN void raise_too_deep(Vm *vm);

/* Every recursion in C calls this. */
ALWAYS_INLINE void stack_check(Vm *vm)
{
    if (UNLIKELY((char *)__builtin_frame_address(0) < vm->run.c_stack_limit))
        raise_too_deep(vm);
}
