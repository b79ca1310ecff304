/* _json: the scanner and encoder that the json package prefers to its own. */
#include "object/module.h"

#include "modules/json/json.h"

static const Method functions[] = {
    {"scanstring(string, end: index, strict: bool = True, /)", json_scan_string,
     "Decode the JSON string whose text starts at index end. Return it and the index after its closing quote."},
    {"encode_basestring(string, /)", json_quote, "Write a str as a JSON string."},
    {"encode_basestring_ascii(string, /)", json_quote_ascii, "Write a str as a JSON string that is all ASCII."},
    {0},
};

static void populate(Vm *vm, Module *module)
{
    module_add(vm, module, "make_scanner", to_value(type_from_spec(vm, &json_scanner_spec)));
    module_add(vm, module, "make_encoder", to_value(type_from_spec(vm, &json_encoder_spec)));
}

const ModuleSpec json_module = {
    .name = "_json",
    .doc = "The native part of the json package.",
    .functions = functions,
    .populate = populate,
};
