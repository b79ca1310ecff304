/* _codecs: the core's, with a str taken where a unicode is wanted, and each result given its type. */
#include "object/signature.h"
#include "py2/adapt.h"
#include "py2/builtins/builtins.h"
#include "py2/text/strings.h"

extern const ModuleSpec codecs_module;

static bool is_named(const Method *row, const char *part)
{
    return strstr(row->signature, part);
}

/* self is the core's function. */
static Value run_codec(Vm *vm, Value self, const Arg *arg)
{
    const Method *row = ((Native *)self)->method;
    Tuple *given = tuple_from_array(vm, arg[0].rest->values, arg[0].rest->count);

    if (given->len && is_named(row, "(str: str"))
        tuple_set(vm, given, 0, unicode_new(vm, unicode_coerce(vm, given->items[0])));
    if (given->len > 1 && given->items[1] == NONE)
        tuple_set(vm, given, 1, to_value(NAME("strict")));
    if (given->len && is_named(row, "utf_8_") && (given->len < 2 || given->items[1] == to_value(NAME("strict")))) {
        Value final = given->len > 2 ? given->items[2] : EMPTY; /* A surrogate is no error in 2.7's UTF-8. */
        given = tuple_from_array(vm, (Value[]){given->items[0], to_value(NAME("surrogatepass")), final}, final ? 3 : 2);
    }

    Tuple *outcome = as_tuple(call(vm, self, &(Args){given->items, given->len}));
    Value result = outcome->items[0];
    tuple_set(vm, outcome, 0, is_str(result) ? unicode_new(vm, as_str(result)) : string_canonical(vm, result));
    return to_value(outcome);
}

static Value codecs_encode(Vm *vm, Value self, const Arg *arg)
{
    return string_encode(vm, arg[0].value, arg[1].text, arg[2].text);
}

static Value codecs_decode(Vm *vm, Value self, const Arg *arg)
{
    return string_decode(vm, arg[0].value, arg[1].text, arg[2].text);
}

static void codecs_populate(Vm *vm, Module *module)
{
    for (const Method *row = codecs_module.functions; row->signature; row++) {
        Str *name = method_name(vm, row);
        Value function = native_new(vm, row, to_value(module));

        if (is_named(row, "_encode(") || is_named(row, "_decode("))
            function = native_new(
                vm, method_row_new(vm, str_text(vm, str_format(vm, "%U(*args)", name)), run_codec, row->doc), function);
        dict_set_default(vm, module->dict, to_value(name), function);
    }
    dict_add_aliases(vm, module->dict, module->dict,
                     "charbuffer_encode=readbuffer_encode unicode_internal_encode=utf_32_le_encode "
                     "unicode_internal_decode=utf_32_le_decode");
    dict_remove_names(vm, module->dict, "unregister");
}

static const Method codecs_functions[] = {
    {"encode(obj, encoding: text = ?, errors: text = ?, /)", codecs_encode, "Encode an object with any codec."},
    {"decode(obj, encoding: text = ?, errors: text = ?, /)", codecs_decode, "Decode an object with any codec."},
    {0},
};

const ModuleSpec python2_codecs_module = {
    .name = "_codecs",
    .doc = "The codec registry, and the codecs that are built in.",
    .functions = codecs_functions,
    .populate = codecs_populate,
};
