#include "py2/print.h"

#include "object/slice.h"
#include "py2/file.h"
#include "py2/text/strings.h"
#include "runtime/sys.h"

static Value standard_stream(Vm *vm, Str *name)
{
    Value stream = sys_get(vm, name);

    if (!stream)
        raise_error(vm, EXC_RuntimeError, "lost sys.%U", name);
    return stream;
}

static Value chosen_stream(Vm *vm, Value stream)
{
    return stream == NONE ? standard_stream(vm, NAME("stdout")) : stream;
}

static File *as_plain_file(Vm *vm, Value stream)
{
    return type_of(vm, stream) == type_from_spec(vm, &file_spec) ? (File *)stream : NULL;
}

typedef struct Softspace {
    Value stream;
    bool old, new;
} Softspace;

static void exchange_attribute(Vm *vm, void *data)
{
    Softspace *softspace = data;
    Value old = get_attr_optional(vm, softspace->stream, NAME("softspace"));

    softspace->old = old && is_int(old) && int_sign(old);
    set_attr(vm, softspace->stream, NAME("softspace"), small_int(softspace->new));
}

/* Gives the old value. Any stream may be printed to, so one that can't keep the flag is no error. */
static bool exchange_softspace(Vm *vm, Value stream, bool new)
{
    Softspace softspace = {stream, false, new};
    File *file = as_plain_file(vm, stream);

    if (file) {
        softspace.old = file->softspace;
        file->softspace = new;
    } else {
        protect(vm, exchange_attribute, &softspace);
    }
    return softspace.old;
}

static void write_value(Vm *vm, Value stream, Value value)
{
    Value text = is_unicode(value) ? value : string_of(vm, value);

    if (as_plain_file(vm, stream))
        file_write_text(vm, (File *)stream, text);
    else
        call_method(vm, stream, NAME("write"), ARGS(text));
}

static bool ends_in_layout(Value item)
{
    Text text = is_basestring(item) ? text_of(item) : (Text){0};
    const char *end = text.size ? text_end(&text) : NULL;
    uint32_t last = end ? text_previous(&text, &end) : ' ';

    return last != ' ' && text_is_space(&text, last);
}

void print_item(Vm *vm, Value stream, Value item)
{
    stream = chosen_stream(vm, stream);
    if (exchange_softspace(vm, stream, false))
        write_value(vm, stream, to_value(NAME(" ")));
    write_value(vm, stream, item);
    if (!ends_in_layout(item))
        exchange_softspace(vm, stream, true);
}

void print_newline(Vm *vm, Value stream)
{
    stream = chosen_stream(vm, stream);
    write_value(vm, stream, to_value(NAME("\n")));
    exchange_softspace(vm, stream, false);
}

void print_end_line(Vm *vm)
{
    Value stream = sys_stream(vm, NAME("stdout"));

    if (stream && exchange_softspace(vm, stream, false))
        write_value(vm, stream, to_value(NAME("\n")));
}

/* ---- Functions ---- */

static Value separator(Vm *vm, Value given, const char *name, Str *otherwise, bool as_unicode)
{
    if (given != NONE && !is_basestring(given))
        raise_error(vm, EXC_TypeError, "%s must be None, str or unicode", name);
    return given != NONE ? given : as_unicode ? unicode_new(vm, otherwise) : to_value(otherwise);
}

Value python2_print(Vm *vm, Value self, const Arg *arg)
{
    const Args *values = arg[0].rest;
    Value stream = chosen_stream(vm, arg[3].value);
    bool has_unicode = is_unicode(arg[1].value) || is_unicode(arg[2].value);

    if (stream == NONE)
        return NONE;
    for (size_t i = 0; i < values->count; i++)
        has_unicode |= is_unicode(values->values[i]);

    Value between = separator(vm, arg[1].value, "sep", NAME(" "), has_unicode);
    Value end = separator(vm, arg[2].value, "end", NAME("\n"), has_unicode);
    for (size_t i = 0; i < values->count; i++) {
        if (i > 0)
            write_value(vm, stream, between);
        write_value(vm, stream, values->values[i]);
    }
    write_value(vm, stream, end);
    return NONE;
}

Value python2_raw_input(Vm *vm, Value self, const Arg *arg)
{
    Value in = standard_stream(vm, NAME("stdin")), out = standard_stream(vm, NAME("stdout"));

    if (exchange_softspace(vm, out, false))
        write_value(vm, out, to_value(NAME(" ")));
    if (arg[0].value)
        write_value(vm, out, arg[0].value);
    sys_flush(vm, NAME("stdout"));

    Value line = call_method(vm, in, NAME("readline"), NO_ARGS);
    if (!is_basestring(line))
        raise_error(vm, EXC_TypeError, "object.readline() returned non-string");

    Text text = text_of(line);
    if (!text.size)
        raise_error(vm, EXC_EOFError, "EOF when reading a line");
    return text.data[text.size - 1] == '\n' ? get_item(vm, line, to_value(slice_new(vm, NONE, small_int(-1), NONE)))
                                            : line;
}

Value python2_display_hook(Vm *vm, Value self, const Arg *arg)
{
    if (arg[0].value == NONE)
        return NONE;
    dict_set_str(vm, vm->roots.builtins, NAME("_"), NONE);
    print_end_line(vm);
    write_value(vm, chosen_stream(vm, NONE), repr_of(vm, arg[0].value));
    print_newline(vm, NONE);
    dict_set_str(vm, vm->roots.builtins, NAME("_"), arg[0].value);
    return NONE;
}
