#include "py2/messages.h"

#include "bytecode/code.h"
#include "interp/frame.h"
#include "object/bytes.h"
#include "object/object.h"

/* The second of each pair takes the same arguments as the first, or leaves out the last of them. */
static const char *const wordings[][2] = {
    {"cannot access local variable '%U' where it is not associated with a value",
     "local variable '%U' referenced before assignment"},
    {"cannot access free variable '%U' where it is not associated with a value in enclosing scope",
     "free variable '%U' referenced before assignment in enclosing scope"},
    {"%U() got multiple values for argument '%S'", "%U() got multiple values for keyword argument '%S'"},
    {"%U() got an unexpected keyword argument '%S'. Did you mean '%U'?",
     "%U() got an unexpected keyword argument '%S'"},
    {"Cannot create a consistent method resolution order (MRO) for bases %U",
     "Cannot create a consistent method resolution\norder (MRO) for bases %U"},
    {"super() argument 1 must be a type, not %T", "super() argument 1 must be type, not %T"},
    {"character '\\x%02x' in position %zd", "character u'\\x%02x' in position %zd"},
    {"character '\\u%04x' in position %zd", "character u'\\u%04x' in position %zd"},
    {"character '\\U%08x' in position %zd", "character u'\\U%08x' in position %zd"},
    {"%U expected %s%zu argument%s, got %zu", "%U() takes %s%zu argument%s (%zu given)"},
    {"too many values to unpack (expected %zu)", "too many values to unpack"},
    {"cannot unpack non-iterable %T object", "'%T' object is not iterable"},
    {"'%T' object is not subscriptable", "'%T' object has no attribute '__getitem__'"},
    {"%N() takes no arguments", "object() takes no parameters"},
    {"%s() iterable argument is empty", "%s() arg is an empty sequence"},
    {"integer %smodulo by zero", "integer division or modulo by zero"},
    {"could not convert string to float: %R", "could not convert string to float: %S"},
    {"float() argument must be a string or a real number, not '%T'", "float() argument must be a string or a number"},
    {"%s indices must be integers or slices, not %T", "%s indices must be integers, not %T"},
    {"type '%N' is not subscriptable", "'type' object has no attribute '__getitem__'"},
    {"a bytes-like object is required, not '%T'", "expected a string or other character buffer object"},
};

const char *python2_reword(const char *format)
{
    for (size_t i = 0; i < COUNT_OF(wordings); i++) {
        if (strcmp(format, wordings[i][0]) == 0)
            return wordings[i][1];
    }
    return format;
}

ExceptionId python2_error_class(ExceptionId id, const char *format)
{
    return strcmp(format, "readonly attribute") == 0 ? EXC_TypeError : id;
}

void refuse_assignment(Vm *vm, Value self, Value value)
{
    raise_error(vm, EXC_TypeError, "readonly attribute");
}

static bool is_at_global_name(const Frame *frame)
{
    const Code *code = frame_code(frame);
    BytecodeInstruction at = {.end = MAX(frame_offset(frame), 0)};

    bytecode_next(code->version, code->bytecode->data, code->bytecode->size, &at);
    return at.opcode == BC_LOAD_GLOBAL || at.opcode == BC_DELETE_GLOBAL;
}

Str *python2_message(Vm *vm, const char *format, va_list arguments)
{
    if (strcmp(format, "name '%U' is not defined") == 0 && vm->run.frame && is_at_global_name(vm->run.frame))
        return str_format_list(vm, "global name '%U' is not defined", arguments);
    if (strcmp(format, "not enough values to unpack (expected %s%zu, got %zu)") != 0)
        return str_format_list(vm, python2_reword(format), arguments);
    va_arg(arguments, const char *);
    va_arg(arguments, size_t);

    size_t found = va_arg(arguments, size_t);
    return str_format(vm, "need more than %zu value%s to unpack", found, found == 1 ? "" : "s");
}

void python2_refuse_call(Vm *vm, const Function *function, const Code *code, size_t given, bool too_many)
{
    size_t most = (size_t)code->argument_count, optional = function->defaults ? MIN(function->defaults->len, most) : 0;
    size_t limit = too_many ? most : most - optional;
    bool varies = optional || (!too_many && code->flags & CODE_VARIADIC);

    if (!code_parameter_count(code))
        raise_error(vm, EXC_TypeError, "%U() takes no arguments (%zu given)", code->name, given);
    raise_error(vm, EXC_TypeError, "%U() takes %s %zu argument%s (%zu given)", code->name,
                !varies    ? "exactly"
                : too_many ? "at most"
                           : "at least",
                limit, limit == 1 ? "" : "s", given);
}
