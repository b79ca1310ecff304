#include "py2/messages.h"

#include "bytecode/code.h"
#include "object/function.h"

/* The second of each pair takes the same arguments as the first, or leaves out the last of them. */
static const char *const wordings[][2] = {
    {"cannot access local variable '%U' where it is not associated with a value",
     "local variable '%U' referenced before assignment"},
    {"cannot access free variable '%U' where it is not associated with a value in enclosing scope",
     "free variable '%U' referenced before assignment in enclosing scope"},
    {"%U() got multiple values for argument '%S'", "%U() got multiple values for keyword argument '%S'"},
    {"character '\\x%02x' in position %zd", "character u'\\x%02x' in position %zd"},
    {"character '\\u%04x' in position %zd", "character u'\\u%04x' in position %zd"},
    {"character '\\U%08x' in position %zd", "character u'\\U%08x' in position %zd"},
    {"too many values to unpack (expected %zu)", "too many values to unpack"},
    {"cannot unpack non-iterable %T object", "'%T' object is not iterable"},
    {"'%T' object is not subscriptable", "'%T' object has no attribute '__getitem__'"},
    {"%N() takes no arguments", "object() takes no parameters"},
    {"%s() iterable argument is empty", "%s() arg is an empty sequence"},
    {"integer modulo by zero", "integer division or modulo by zero"},
    {"float modulo by zero", "float modulo"},
    {"float floor division by zero", "float divmod()"},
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
