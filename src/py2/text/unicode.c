/* The type unicode, made of the core's str. */
#include "object/buffer.h"
#include "object/str/storage.h"
#include "object/str/translate.h"
#include "py2/adapt.h"
#include "py2/text/strings.h"

static Value unicode_create(Vm *vm, Value class, const Arg *arg)
{
    Value text = !arg[0].value                ? unicode_new(vm, vm->roots.empty_str)
                 : arg[1].text || arg[2].text ? string_to_unicode(vm, arg[0].value, arg[1].text, arg[2].text)
                                              : unicode_of(vm, arg[0].value);

    return as_type(class) == unicode_type(vm) ? text : to_value(str_of_class(vm, as_type(class), as_str(text)));
}

static Value unicode_repr(Vm *vm, Value self)
{
    return to_value(str_concat(vm, NAME("u"), str_escape_non_ascii(vm, str_repr(vm, as_str(self)))));
}

static Value unicode_str(Vm *vm, Value self)
{
    return unicode_to_string(vm, self, NULL, NULL);
}

/* Only ASCII equals a str. Other text must not meet its own UTF-8 in a dict, which would warn. */
static Hash unicode_hash(Vm *vm, Value self)
{
    return str_hash(vm, as_str(self)) + !str_is_ascii(as_str(self));
}

static Value unicode_get_item(Vm *vm, Value self, Value key)
{
    return unicode_new(vm, as_str(text_get_item(vm, self, key)));
}

static Value unicode_repeat(Vm *vm, Value self, ptrdiff_t count)
{
    return unicode_new(vm, as_str(count == 1 ? self : text_repeat(vm, self, count)));
}

/* What asks for a unicode's bytes gets it in the default encoding. */
static void unicode_get_buffer(Vm *vm, Value self, Buffer *buffer, int flags)
{
    Span span = string_argument(vm, self);
    *buffer = (Buffer){.data = span.data, .size = span.size, .read_only = true};
}

static Value unicode_translate(Vm *vm, Value self, const Arg *arg)
{
    if (is_string(arg[0].value) && as_str(self)->size) /* the table of str.translate */
        raise_error(vm, EXC_TypeError, "character mapping must return integer, None or unicode");
    return unicode_new(vm, as_str(str_translate(vm, self, arg)));
}

static const Method unicode_methods[] = {
    {"translate(table, /)", unicode_translate, "A copy with each code point looked up in table; None deletes."},
    {"isdecimal()", text_isdecimal, "Whether there are only decimal digits, and at least one."},
    {"isnumeric()", text_isnumeric, "Whether there are only numerals, and at least one."},
    {0},
};

const Adaptation unicode_adaptations[] = {
    {
        "str",
        {
            .name = "unicode",
            .create = {"unicode(string = ?, encoding: text = ?, errors: text = ?)", unicode_create,
                       "Immutable Unicode text: an object as text, or a str decoded."},
            .slots = {.repr = unicode_repr,
                      .str = unicode_str,
                      .hash = unicode_hash,
                      .compare = strings_compare,
                      .len = text_len,
                      .get_item = unicode_get_item,
                      .contains = strings_contain,
                      .iter = strings_iter,
                      .binary = {[BINARY_REMAINDER] = strings_remainder},
                      .concat = strings_concat,
                      .repeat = unicode_repeat,
                      .get_buffer = unicode_get_buffer},
            .methods = unicode_methods,
            .populate = strings_add_methods,
        },
        .removed = "__iter__",
        .starts_afresh = true,
    },
    {0},
};
