/* The sys module: what is the same is taken from the core's, and the rest is 2.7's own. */
#include "modules/sys/sys.h"

#include "object/struct_sequence.h"
#include "py2/adapt.h"
#include "py2/builtins/builtins.h"
#include "py2/exceptions.h"
#include "py2/modules/registry.h"
#include "py2/numbers/numbers.h"
#include "py2/print.h"
#include "py2/text/strings.h"
#include "runtime/library.h"
#include "runtime/runtime.h"

#define TEXT(literal) to_value(NAME(literal))
#define RECORD(spec, ...) struct_sequence_new(vm, &(spec), (const Value[]){__VA_ARGS__})

typedef struct SysState {
    int check_interval; /* only remembered: threads take turns by the clock */
} SysState;

VM_STATE(SysState, sys_state)

static Value sys_exc_info(Vm *vm, Value self, const Arg *arg)
{
    ExceptionTriple triple =
        vm->run.handled ? exception_triple(vm, vm->run.handled) : (ExceptionTriple){NONE, NONE, NONE};
    return TUPLE(vm, triple.type, triple.value, triple.traceback);
}

static Value sys_exc_clear(Vm *vm, Value self, const Arg *arg)
{
    vm->run.handled = EMPTY;
    return NONE;
}

static Value sys_get_default_encoding(Vm *vm, Value self, const Arg *arg)
{
    return to_value(default_encoding(vm));
}

static Value sys_set_default_encoding(Vm *vm, Value self, const Arg *arg)
{
    default_encoding_set(vm, str_exact(vm, arg[0].str));
    return NONE;
}

static Value sys_get_file_system_encoding(Vm *vm, Value self, const Arg *arg)
{
    return TEXT("UTF-8");
}

static Value sys_get_check_interval(Vm *vm, Value self, const Arg *arg)
{
    return small_int(sys_state(vm)->check_interval);
}

static Value sys_set_check_interval(Vm *vm, Value self, const Arg *arg)
{
    sys_state(vm)->check_interval = (int)arg[0].index;
    return NONE;
}

static const Method sys_functions[] = {
    {"displayhook(object, /)", python2_display_hook, "Print the value of an interactive statement, and keep it as _."},
    {"excepthook(type, value, traceback, /)", python2_except_hook, "Print an exception and its traceback."},
    {"exc_info()", sys_exc_info, "The class, value and traceback of the last exception that an active call caught."},
    {"exc_clear()", sys_exc_clear, "Forget that exception."},
    {"getdefaultencoding()", sys_get_default_encoding, "The encoding that turns a str and a unicode into each other."},
    {"setdefaultencoding(name: str, /)", sys_set_default_encoding, "Choose that encoding."},
    {"getfilesystemencoding()", sys_get_file_system_encoding, "The encoding of file names."},
    {"getcheckinterval()", sys_get_check_interval, "What setcheckinterval was last given."},
    {"setcheckinterval(interval: int, /)", sys_set_check_interval, "Has no effect: threads take turns by the clock."},
    {0},
};

static const StructSequenceSpec version_info = {
    .name = "sys.version_info",
    .doc = "A version, in parts.",
    .fields = "major minor micro releaselevel serial",
    .sealed = true,
};

static const StructSequenceSpec long_info = {
    .name = "sys.long_info",
    .doc = "How long is stored.",
    .fields = "bits_per_digit sizeof_digit",
};

static const StructSequenceSpec flags = {
    .name = "sys.flags",
    .doc = "What the command line and the environment asked for.",
    .fields = "debug py3k_warning division_warning division_new inspect interactive optimize dont_write_bytecode "
              "no_user_site no_site ignore_environment tabcheck verbose unicode bytes_warning hash_randomization",
    .sealed = true,
};

static Value flags_record(Vm *vm, const Config *config)
{
    Value off = small_int(0);

    return RECORD(flags, small_int(config->debug), off, off, off, small_int(config->inspect),
                  small_int(config->interactive), small_int(config->optimize), small_int(config->dont_write_bytecode),
                  small_int(config->no_user_site), small_int(config->no_site), small_int(config->ignore_environment),
                  off, small_int(config->verbose), off, small_int(config->bytes_warning),
                  small_int(!config->has_hash_seed || config->hash_seed));
}

static void add_shared(Vm *vm, Module *module)
{
    Module *core = module_new(vm, NAME("sys"));

    module_add_functions(vm, core, sys_state_functions);
    sys_add_facts(vm, core);
    sys_add_settings(vm, core);
    dict_add_aliases(vm, module->dict, core->dict,
                     "exit _getframe _current_frames getrecursionlimit setrecursionlimit getsizeof gettrace settrace "
                     "getprofile setprofile call_tracing copyright byteorder maxunicode float_info float_repr_style "
                     "prefix exec_prefix executable modules path argv warnoptions dont_write_bytecode");

    List *path = as_list(dict_get_str(vm, module->dict, NAME("path")));
    gc_store(vm, path, &path->items[path->len - 1], TEXT(LIBRARY2_ROOT));
    strings_canonical_within(vm, to_value(path));
    strings_canonical_within(vm, dict_get_str(vm, module->dict, NAME("argv")));
}

static void sys_populate(Vm *vm, Module *module)
{
    add_shared(vm, module);
    dict_add_aliases(vm, module->dict, module->dict, "__displayhook__=displayhook __excepthook__=excepthook");
    sys_state(vm)->check_interval = 100;

    module_add(vm, module, "version", TEXT("2.7.18 (Krait " KRAIT_VERSION ")\n[Krait]"));
    module_add(vm, module, "version_info",
               RECORD(version_info, small_int(2), small_int(7), small_int(18), TEXT("final"), small_int(0)));
    module_add_int(vm, module, "hexversion", 0x020712f0);
    module_add(vm, module, "subversion", TUPLE(vm, TEXT("Krait"), TEXT(""), TEXT("")));
    module_add(vm, module, "platform", TEXT("linux2"));
    module_add(vm, module, "maxint", plain_int_new(vm, INT64_MAX));
    module_add(vm, module, "maxsize", plain_int_new(vm, PTRDIFF_MAX));
    module_add(vm, module, "long_info", RECORD(long_info, small_int(64), small_int(8)));
    module_add(vm, module, "flags", flags_record(vm, vm->config));
    module_add(vm, module, "py3kwarning", FALSE);
    module_add(vm, module, "builtin_module_names", to_value(python2_native_module_names(vm)));
    module_add(vm, module, "meta_path", to_value(list_new(vm, 0)));
    module_add(vm, module, "path_hooks", to_value(list_new(vm, 0)));
    module_add(vm, module, "path_importer_cache", to_value(dict_new(vm)));
}

const ModuleSpec python2_sys_module = {
    .name = "sys",
    .doc = "The interpreter's own settings, state and hooks.",
    .functions = sys_functions,
    .populate = sys_populate,
};
