/* pyexpat: the module and its two submodules of constants. The library is loaded when it is imported. */
#include "modules/expat/expat.h"

#include "modules/error_class.h"
#include "modules/system.h"

#define LIBRARY_FILE "libexpat.so.1"

VM_STATE(Expat, expat_state)

const Expat *expat_api(Vm *vm)
{
    return expat_state(vm);
}

Type *expat_error(Vm *vm)
{
    static const ErrorClassSpec spec = {"xml.parsers.expat.ExpatError", EXC_Exception};

    return error_class(vm, &spec);
}

static Value error_string(Vm *vm, Value self, const Arg *arg)
{
    const char *message = expat_api(vm)->ErrorString((enum XML_Error)arg[0].index);

    return message ? to_value(str_from_text(vm, message)) : NONE;
}

static Module *add_submodule(Vm *vm, Module *parent, const char *name)
{
    Str *full_name = str_format(vm, "pyexpat.%s", name);
    Module *module = module_new(vm, full_name);

    module_add(vm, parent, name, to_value(module));
    dict_set_str(vm, vm->roots.modules, full_name, to_value(module));
    return module;
}

// clang-format off
/* Expat's codes from 1 on. An older library has no message for the last of them. */
static const char *const error_names[] = {
    "NO_MEMORY", "SYNTAX", "NO_ELEMENTS", "INVALID_TOKEN", "UNCLOSED_TOKEN", "PARTIAL_CHAR", "TAG_MISMATCH",
    "DUPLICATE_ATTRIBUTE", "JUNK_AFTER_DOC_ELEMENT", "PARAM_ENTITY_REF", "UNDEFINED_ENTITY", "RECURSIVE_ENTITY_REF",
    "ASYNC_ENTITY", "BAD_CHAR_REF", "BINARY_ENTITY_REF", "ATTRIBUTE_EXTERNAL_ENTITY_REF", "MISPLACED_XML_PI",
    "UNKNOWN_ENCODING", "INCORRECT_ENCODING", "UNCLOSED_CDATA_SECTION", "EXTERNAL_ENTITY_HANDLING",
    "NOT_STANDALONE", "UNEXPECTED_STATE", "ENTITY_DECLARED_IN_PE", "FEATURE_REQUIRES_XML_DTD",
    "CANT_CHANGE_FEATURE_ONCE_PARSING", "UNBOUND_PREFIX", "UNDECLARING_PREFIX", "INCOMPLETE_PE", "XML_DECL",
    "TEXT_DECL", "PUBLICID", "SUSPENDED", "NOT_SUSPENDED", "ABORTED", "FINISHED", "SUSPEND_PE",
    "RESERVED_PREFIX_XML", "RESERVED_PREFIX_XMLNS", "RESERVED_NAMESPACE_URI", "INVALID_ARGUMENT", "NO_BUFFER",
    "AMPLIFICATION_LIMIT_BREACH",
};
// clang-format on

static void add_errors(Vm *vm, Module *module)
{
    Dict *codes = dict_new(vm), *messages = dict_new(vm);

    for (size_t code = 1; code <= COUNT_OF(error_names); code++) {
        Value message = error_string(vm, NONE, &(Arg){.index = (ptrdiff_t)code});
        if (message == NONE)
            break;
        dict_set_str(vm, module->dict, str_intern(vm, str_format(vm, "XML_ERROR_%s", error_names[code - 1])), message);
        dict_set(vm, codes, message, small_int((int64_t)code));
        dict_set(vm, messages, small_int((int64_t)code), message);
    }
    module_add(vm, module, "codes", to_value(codes));
    module_add(vm, module, "messages", to_value(messages));
}

static void add_facts(Vm *vm, Module *module, const Expat *api)
{
    XML_Expat_Version version = api->ExpatVersionInfo();
    List *features = list_new(vm, 0);

    for (const XML_Feature *feature = api->GetFeatureList(); feature->feature != XML_FEATURE_END; feature++)
        list_append(vm, features, TUPLE(vm, to_value(str_from_text(vm, feature->name)), small_int(feature->value)));
    module_add(vm, module, "features", to_value(features));
    module_add(vm, module, "EXPAT_VERSION", to_value(str_from_text(vm, api->ExpatVersion())));
    module_add(vm, module, "version_info",
               TUPLE(vm, small_int(version.major), small_int(version.minor), small_int(version.micro)));
    module_add(vm, module, "native_encoding", to_value(NAME("UTF-8")));
}

static const IntConstant constants[] = {
    INT_CONSTANT(XML_PARAM_ENTITY_PARSING_NEVER),
    INT_CONSTANT(XML_PARAM_ENTITY_PARSING_UNLESS_STANDALONE),
    INT_CONSTANT(XML_PARAM_ENTITY_PARSING_ALWAYS),
    {0},
};

static const IntConstant model_constants[] = {
    INT_CONSTANT(XML_CTYPE_EMPTY),
    INT_CONSTANT(XML_CTYPE_ANY),
    INT_CONSTANT(XML_CTYPE_MIXED),
    INT_CONSTANT(XML_CTYPE_NAME),
    INT_CONSTANT(XML_CTYPE_CHOICE),
    INT_CONSTANT(XML_CTYPE_SEQ),
    INT_CONSTANT(XML_CQUANT_NONE),
    INT_CONSTANT(XML_CQUANT_OPT),
    INT_CONSTANT(XML_CQUANT_REP),
    INT_CONSTANT(XML_CQUANT_PLUS),
    {0},
};

static void populate(Vm *vm, Module *module)
{
#define X(name) "XML_" #name,
#define SETTER(name, function) X(Set##name)
    static const char *const names[] = {EXPAT_FUNCTIONS(X) EXPAT_HANDLERS(SETTER) NULL};
#undef SETTER
#undef X
    Expat *api = expat_state(vm);

    shared_library_bind(vm, "pyexpat", LIBRARY_FILE, names, api);

    void *library = os_library_open(LIBRARY_FILE);
    api->SetReparseDeferralEnabled = os_library_symbol(library, "XML_SetReparseDeferralEnabled");
    api->set_amplification = os_library_symbol(library, "XML_SetBillionLaughsAttackProtectionMaximumAmplification");
    api->set_threshold = os_library_symbol(library, "XML_SetBillionLaughsAttackProtectionActivationThreshold");
    api->nests_on_stack = api->ExpatVersionInfo().major == 2 && api->ExpatVersionInfo().minor < 7;
    module_add(vm, module, "error", to_value(expat_error(vm)));
    module_add(vm, module, "ExpatError", to_value(expat_error(vm)));
    module_add(vm, module, "XMLParserType", to_value(type_from_spec(vm, &xml_parser_spec)));
    module_add_constants(vm, module, constants);
    add_facts(vm, module, api);
    add_errors(vm, add_submodule(vm, module, "errors"));
    module_add_constants(vm, add_submodule(vm, module, "model"), model_constants);
}

static const Method functions[] = {
    {"ParserCreate(encoding: text | None = None, namespace_separator: text | None = None, intern = ?)",
     xml_parser_create, "Return a new parser. With a separator, names come with their namespace's URI before them."},
    {"ErrorString(code: int, /)", error_string, "Return the message for one of Expat's error codes."},
    {0},
};

const ModuleSpec pyexpat_module = {
    .name = "pyexpat",
    .doc = "The Expat XML parser.",
    .functions = functions,
    .populate = populate,
};
