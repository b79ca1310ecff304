/* The built-in exceptions that add nothing to their base, and the way from an ExceptionId to its type. */
#include "object/exception/internal.h"
#include "object/type/private.h"

/* Each has an __init__ of its own, which decides whose runs in a class such as `class E(ValueError, OSError)`. */
#define PLAIN(Name, Base, text)                               \
    const TypeSpec Name##_spec = {.name = #Name,              \
                                  .doc = text,                \
                                  .base = &Base##_spec,       \
                                  .flags = TYPE_SUBCLASSABLE, \
                                  .init = {#Name "(*args, **)", exception_init}};

#define INHERITS(Name, Base, text) \
    const TypeSpec Name##_spec = {.name = #Name, .doc = text, .base = &Base##_spec, .flags = TYPE_SUBCLASSABLE};

PLAIN(GeneratorExit, BaseException, "Asks a generator or coroutine to finish.")
PLAIN(KeyboardInterrupt, BaseException, "The user pressed the interrupt key.")
PLAIN(Exception, BaseException, "The base class of errors, as opposed to requests to exit.")
PLAIN(ArithmeticError, Exception, "The base class of errors in arithmetic.")
PLAIN(FloatingPointError, ArithmeticError, "A floating-point operation went wrong.")
PLAIN(OverflowError, ArithmeticError, "A number is too large for where it must go.")
PLAIN(ZeroDivisionError, ArithmeticError, "The divisor is zero.")
PLAIN(AssertionError, Exception, "The condition of an assert statement is false.")
PLAIN(BufferError, Exception, "A buffer can't be exported, or its exporter can't change.")
PLAIN(EOFError, Exception, "The input ended early.")
INHERITS(ModuleNotFoundError, ImportError, "There is no module of this name.")
PLAIN(LookupError, Exception, "The base class of errors about a missing key or index.")
PLAIN(IndexError, LookupError, "An index is outside its sequence.")
PLAIN(MemoryError, Exception, "There is not enough memory.")
INHERITS(UnboundLocalError, NameError, "A local variable was read while it had no value.")
INHERITS(BlockingIOError, OSError, "An operation on a non-blocking object would have to wait.")
INHERITS(ChildProcessError, OSError, "There is no such child process.")
INHERITS(ConnectionError, OSError, "The base class of errors about connections.")
INHERITS(BrokenPipeError, ConnectionError, "The reading end has been closed.")
INHERITS(ConnectionAbortedError, ConnectionError, "The connection was aborted.")
INHERITS(ConnectionRefusedError, ConnectionError, "The peer refused the connection.")
INHERITS(ConnectionResetError, ConnectionError, "The peer reset the connection.")
INHERITS(FileExistsError, OSError, "The file is already there.")
INHERITS(FileNotFoundError, OSError, "There is no such file.")
INHERITS(InterruptedError, OSError, "A signal interrupted a system call.")
INHERITS(IsADirectoryError, OSError, "A file was needed, but this is a directory.")
INHERITS(NotADirectoryError, OSError, "A directory was needed, but this is not one.")
INHERITS(PermissionError, OSError, "The operation is not allowed.")
INHERITS(ProcessLookupError, OSError, "There is no such process.")
INHERITS(TimeoutError, OSError, "The time allowed has passed.")
PLAIN(ReferenceError, Exception, "The target of a weak proxy has died.")
PLAIN(RuntimeError, Exception, "An error of no other kind.")
PLAIN(NotImplementedError, RuntimeError, "The operation has no implementation.")
PLAIN(PythonFinalizationError, RuntimeError, "The operation is not possible while the interpreter shuts down.")
PLAIN(RecursionError, RuntimeError, "Calls or data are nested too deeply.")
PLAIN(StopAsyncIteration, Exception, "An asynchronous iterator has no more items.")
INHERITS(IndentationError, SyntaxError, "Source code is wrongly indented.")
INHERITS(TabError, IndentationError, "Indentation mixes tabs and spaces ambiguously.")
INHERITS(_IncompleteInputError, SyntaxError, "Source code needs more lines.")
PLAIN(SystemError, Exception, "The interpreter met something that should not happen.")
PLAIN(TypeError, Exception, "A value has the wrong type.")
PLAIN(ValueError, Exception, "A value has the right type but is not acceptable.")
PLAIN(UnicodeError, ValueError, "The base class of errors in encoding and decoding text.")
PLAIN(Warning, Exception, "The base class of warnings.")
PLAIN(BytesWarning, Warning, "Bytes were mixed up with text.")
PLAIN(DeprecationWarning, Warning, "A feature is going away.")
PLAIN(EncodingWarning, Warning, "A text encoding was left to the default.")
PLAIN(FutureWarning, Warning, "A feature is going to change its meaning.")
PLAIN(ImportWarning, Warning, "An import probably has a mistake in it.")
PLAIN(PendingDeprecationWarning, Warning, "A feature is going to be deprecated.")
PLAIN(ResourceWarning, Warning, "A resource was not released.")
PLAIN(RuntimeWarning, Warning, "A running program does something doubtful.")
PLAIN(SyntaxWarning, Warning, "Source code says something doubtful.")
PLAIN(UnicodeWarning, Warning, "A conversion of text is doubtful.")
PLAIN(UserWarning, Warning, "A warning from a program's own code.")

const TypeSpec ExceptionGroup_spec = {
    .name = "ExceptionGroup",
    .base = &BaseExceptionGroup_spec,
    .flags = TYPE_SUBCLASSABLE | TYPE_WEAKLY_REFERABLE,
};

static const TypeSpec *const specs[EXCEPTION_COUNT] = {
#define X(name, base) &name##_spec,
    EXCEPTION_TYPES(X)
#undef X
};

/* The one native type with two bases. The second adds nothing to its layout or its slots. */
static Type *exception_group_type(Vm *vm)
{
    Type *type = type_from_spec(vm, &ExceptionGroup_spec);

    if (type->bases->len == 1) {
        Type *second = exception_type(vm, EXC_Exception);
        const Field *mro = type->mro->items;
        Value bases = TUPLE(vm, mro[1], to_value(second));
        Value whole_mro = TUPLE(vm, mro[0], mro[1], to_value(second), mro[2], mro[3]);

        type_add_subclass(vm, second, type);
        gc_set(vm, type, mro, as_tuple(whole_mro));
        gc_set(vm, type, bases, as_tuple(bases));
    }
    return type;
}

Type *exception_type(Vm *vm, ExceptionId id)
{
    return UNLIKELY(id == EXC_ExceptionGroup) ? exception_group_type(vm) : type_from_spec(vm, specs[id]);
}

bool exception_is(Vm *vm, Value exception, ExceptionId id)
{
    Type *type = type_of(vm, exception), *wanted = exception_type(vm, id);

    return type == wanted || type_is_subtype(type, wanted);
}

bool is_exception_class(Vm *vm, Value value)
{
    if (!is_type(value))
        return false;
    for (const TypeSpec *spec = as_type(value)->spec; spec; spec = spec->base) {
        if (spec == &base_exception_spec)
            return true;
    }
    return false;
}

Value exception_new(Vm *vm, ExceptionId id, const Args *args)
{
    Type *type = exception_type(vm, id);
    bool keeps_only_args = specs[id]->init.function == exception_init || id == EXC_AttributeError ||
                           id == EXC_NameError || id == EXC_UnboundLocalError;

    if (keeps_only_args && !specs[id]->create.function && !args->keywords)
        return to_value(exception_allocate(vm, type, args->values, args->count));
    return call(vm, to_value(type), args);
}
