/* print, input and breakpoint. */
#include "modules/builtins/builtins.h"
#include "runtime/sys.h"

static Str *separator(Vm *vm, Value value, const char *name, char otherwise)
{
    if (value == NONE)
        return vm->roots.ascii_characters[(int)otherwise];
    if (!is_str(value))
        raise_error(vm, EXC_TypeError, "%s must be None or a string, not %T", name, value);
    return as_str(value);
}

static Value required_stream(Vm *vm, Str *name, const char *prefix)
{
    Value stream = sys_get(vm, name);

    if (!stream || (stream == NONE && *prefix))
        raise_error(vm, EXC_RuntimeError, "%slost sys.%U", prefix, name);
    return stream;
}

static Value builtin_print(Vm *vm, Value self, const Arg *arg)
{
    const Args *values = arg[0].rest;
    Value file = arg[3].value == NONE ? required_stream(vm, NAME("stdout"), "") : arg[3].value;

    if (file == NONE)
        return NONE;

    Str *between = separator(vm, arg[1].value, "sep", ' '), *end = separator(vm, arg[2].value, "end", '\n');
    for (size_t i = 0; i < values->count; i++) {
        if (i > 0)
            file_write(vm, file, between);
        file_write(vm, file, value_str(vm, values->values[i]));
    }
    file_write(vm, file, end);
    if (arg[4].flag)
        call_method(vm, file, NAME("flush"), NO_ARGS);
    return NONE;
}

static Value builtin_input(Vm *vm, Value self, const Arg *arg)
{
    Value in = required_stream(vm, NAME("stdin"), "input(): "), out = required_stream(vm, NAME("stdout"), "input(): ");

    required_stream(vm, NAME("stderr"), "input(): ");
    audit(vm, "builtins.input", ARGS(arg[0].value));
    sys_flush(vm, NAME("stderr"));
    if (arg[0].value != to_value(vm->roots.empty_str))
        file_write(vm, out, value_str(vm, arg[0].value));
    sys_flush(vm, NAME("stdout"));

    Value line = call_method(vm, in, NAME("readline"), NO_ARGS);
    if (!is_str(line))
        raise_error(vm, EXC_TypeError, "object.readline() returned non-string");

    Str *text = as_str(line);
    if (!text->size)
        raise_error(vm, EXC_EOFError, "EOF when reading a line");
    return to_value(str_cut(vm, text, 0, text->size - (text->data[text->size - 1] == '\n')));
}

static Value builtin_breakpoint(Vm *vm, Value self, const Arg *arg)
{
    Value hook = required_stream(vm, NAME("breakpointhook"), "");

    audit(vm, "builtins.breakpoint", ARGS(hook));
    return call(vm, hook, arg[0].rest);
}

const Method builtin_console_functions[] = {
    {"breakpoint(*args, **)", builtin_breakpoint, "Call sys.breakpointhook, which by default enters the debugger."},
    {"input(prompt = '', /)", builtin_input, "Show the prompt, and read a line from sys.stdin without its newline."},
    {"print(*args, sep = ' ', end = '\\n', file = None, flush: bool = False)", builtin_print,
     "Write the values as text to file, or to sys.stdout, with sep between them and end after them."},
    {0},
};
