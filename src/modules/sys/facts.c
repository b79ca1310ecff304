/* The data in sys: versions, limits, paths and the command line. */
#include <float.h>
#include <limits.h>

#include "base/utf8.h"
#include "modules/registry.h"
#include "modules/sys/sys.h"
#include "object/codec.h"
#include "object/set.h"
#include "object/shape.h"
#include "runtime/import.h"
#include "runtime/library.h"

#define TEXT(literal) to_value(NAME(literal))

#ifdef __clang__
#define COMPILER "Clang " __clang_version__
#else
#define COMPILER "GCC " __VERSION__
#endif

static const StructSequenceSpec version_info = {
    .name = "sys.version_info",
    .doc = "A version, in parts.",
    .fields = "major minor micro releaselevel serial",
    .sealed = true,
};

static const StructSequenceSpec float_info = {
    .name = "sys.float_info",
    .doc = "The range and precision of float.",
    .fields = "max max_exp max_10_exp min min_exp min_10_exp dig mant_dig epsilon radix rounds",
};

static const StructSequenceSpec int_info = {
    .name = "sys.int_info",
    .doc = "How int is stored, and the limits on its conversion to text.",
    .fields = "bits_per_digit sizeof_digit default_max_str_digits str_digits_check_threshold",
};

static const StructSequenceSpec hash_info = {
    .name = "sys.hash_info",
    .doc = "How numbers and strings are hashed.",
    .fields = "width modulus inf nan imag algorithm hash_bits seed_bits cutoff",
};

static const StructSequenceSpec thread_info = {
    .name = "sys.thread_info",
    .doc = "How threads are implemented.",
    .fields = "name lock version",
};

static const StructSequenceSpec flags = {
    .name = "sys.flags",
    .doc = "What the command line and the environment asked for.",
    .fields = "debug inspect interactive optimize dont_write_bytecode no_user_site no_site ignore_environment verbose "
              "bytes_warning quiet hash_randomization isolated dev_mode utf8_mode warn_default_encoding safe_path "
              "int_max_str_digits gil",
    .visible = 18,
    .sealed = true,
};

#define RECORD(spec, ...) struct_sequence_new(vm, &(spec), (const Value[]){__VA_ARGS__})

static Value version_record(Vm *vm, int major, int minor, int micro)
{
    return RECORD(version_info, small_int(major), small_int(minor), small_int(micro), TEXT("final"), small_int(0));
}

static Value hex_version(int major, int minor, int micro)
{
    return small_int(major << 24 | minor << 16 | micro << 8 | 0xf0);
}

static Value implementation(Vm *vm)
{
    Object *namespace = as_object(namespace_new(vm));

    instance_set(vm, namespace, NAME("name"), TEXT("krait"));
    instance_set(vm, namespace, NAME("cache_tag"), TEXT(KRAIT_CACHE_TAG));
    instance_set(vm, namespace, NAME("version"), version_record(vm, KRAIT_MAJOR, KRAIT_MINOR, KRAIT_MICRO));
    instance_set(vm, namespace, NAME("hexversion"), hex_version(KRAIT_MAJOR, KRAIT_MINOR, KRAIT_MICRO));
    return to_value(namespace);
}

static void add_number_facts(Vm *vm, Module *module)
{
    module_add(vm, module, "maxsize", int_from_int64(vm, PTRDIFF_MAX));
    module_add(vm, module, "float_repr_style", TEXT("short"));
    module_add(vm, module, "float_info",
               RECORD(float_info, float_new(vm, DBL_MAX), small_int(DBL_MAX_EXP), small_int(DBL_MAX_10_EXP),
                      float_new(vm, DBL_MIN), small_int(DBL_MIN_EXP), small_int(DBL_MIN_10_EXP), small_int(DBL_DIG),
                      small_int(DBL_MANT_DIG), float_new(vm, DBL_EPSILON), small_int(FLT_RADIX), small_int(1)));
    module_add(vm, module, "int_info", RECORD(int_info, small_int(64), small_int(8), small_int(4300), small_int(640)));
    module_add(vm, module, "hash_info",
               RECORD(hash_info, small_int(64), small_int((1LL << 61) - 1), small_int(314159), small_int(0),
                      small_int(1000003), TEXT("krait"), small_int(56), small_int(64), small_int(0)));
}

void sys_add_facts(Vm *vm, Module *module)
{
    module_add(vm, module, "version", TEXT(PYTHON_RELEASE " (Krait " KRAIT_VERSION ") [" COMPILER "]"));
    module_add(vm, module, "version_info", version_record(vm, 3, 13, PYTHON_MICRO));
    module_add(vm, module, "hexversion", hex_version(3, 13, PYTHON_MICRO));
    module_add(vm, module, "implementation", implementation(vm));
    module_add(vm, module, "copyright",
               TEXT("Krait: Copyright (c) the Krait contributors.\n"
                    "The standard library: Copyright (c) 2001 Python Software Foundation."));
    module_add(vm, module, "platform", TEXT("linux"));
    module_add(vm, module, "platlibdir", TEXT("lib"));
    module_add(vm, module, "abiflags", TEXT(""));
    module_add(vm, module, "_framework", TEXT(""));
    module_add(vm, module, "_git", TUPLE(vm, TEXT("Krait"), TEXT(""), TEXT("")));
    module_add(vm, module, "byteorder", __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? TEXT("little") : TEXT("big"));
    module_add_int(vm, module, "maxunicode", MAX_CODE_POINT);
    module_add(vm, module, "thread_info", RECORD(thread_info, TEXT("pthread"), TEXT("semaphore"), NONE));
    module_add(vm, module, "builtin_module_names", to_value(native_module_names(vm)));
    add_number_facts(vm, module);
}

/* The set is the same everywhere, as linters sort imports by it. So it has these too, which have no file or no spec. */
static const char other_standard_modules[] =
    "_frozen_importlib _frozen_importlib_external _codecs_cn _codecs_hk _codecs_iso2022 _codecs_jp _codecs_kr "
    "_codecs_tw _curses _curses_panel _dbm _decimal _elementtree _gdbm _interpchannels _interpqueues _interpreters "
    "_md5 _multibytecodec _overlapped _scproxy _sha1 _sha2 _sha3 _statistics _suggestions _tkinter _tracemalloc _uuid "
    "_winapi _wmi _zoneinfo idlelib msvcrt nt readline tkinter turtle turtledemo winreg winsound";

Value standard_module_names(Vm *vm)
{
    Set *names = frozenset_new(vm, to_value(native_module_names(vm)));
    const LibraryEntry *root = library_find("", 0);

    for (const LibraryEntry *entry = NULL; (entry = library_next_child(root, entry));) {
        const char *path = library_path(entry), *dot = strchrnul(path, '.');
        Str *name = str_from_os(vm, path, (size_t)(dot - path));

        if ((library_is_directory(entry) || strcmp(dot, ".py") == 0) && str_is_identifier(name))
            set_add(vm, names, to_value(name));
    }
    FOR_EACH(vm, name, call_method(vm, to_value(str_from_text(vm, other_standard_modules)), NAME("split"), NO_ARGS))
    set_add(vm, names, name);
    return to_value(names);
}

/* ---- Settings ---- */

static Value from_os(Vm *vm, const char *text)
{
    return text ? to_value(str_from_os(vm, text, strlen(text))) : NONE;
}

static Value word_list(Vm *vm, Words words)
{
    List *list = list_new(vm, words.count);

    for (size_t i = 0; i < words.count; i++)
        list_append(vm, list, from_os(vm, words.items[i]));
    return to_value(list);
}

static Value extra_options(Vm *vm, Words words)
{
    Dict *options = dict_new(vm);

    for (size_t i = 0; i < words.count; i++) {
        const char *word = words.items[i], *equals = strchrnul(word, '=');

        dict_set_str(vm, options, str_from_os(vm, word, (size_t)(equals - word)),
                     *equals ? from_os(vm, equals + 1) : TRUE);
    }
    return to_value(options);
}

static Value module_search_path(Vm *vm, const char *setting)
{
    List *path = list_new(vm, 4);

    while (setting) {
        const char *end = strchrnul(setting, ':');

        list_append(vm, path, to_value(path_absolute(vm, str_from_os(vm, setting, (size_t)(end - setting)))));
        setting = *end ? end + 1 : NULL;
    }
    list_append(vm, path, TEXT(LIBRARY_ROOT));
    return to_value(path);
}

static Value executable(Vm *vm)
{
    char buffer[PATH_MAX];
    const char *path = vm->config->executable;

    if (!path)
        path = vm->host->executable_path(vm->host, buffer, sizeof buffer);
    return path ? to_value(path_absolute(vm, as_str(from_os(vm, path)))) : TEXT("");
}

static Value flags_record(Vm *vm, const Config *config)
{
    return RECORD(flags, small_int(config->debug), small_int(config->inspect), small_int(config->interactive),
                  small_int(config->optimize), small_int(config->dont_write_bytecode), small_int(config->no_user_site),
                  small_int(config->no_site), small_int(config->ignore_environment), small_int(config->verbose),
                  small_int(config->bytes_warning), small_int(config->quiet),
                  small_int(!config->has_hash_seed || config->hash_seed), small_int(config->isolated),
                  bool_value(config->dev_mode), small_int(config->utf8_mode), small_int(config->warn_default_encoding),
                  bool_value(config->safe_path), small_int(vm->max_str_digits), NONE);
}

void sys_add_settings(Vm *vm, Module *module)
{
    static const char *const prefixes[] = {"prefix", "exec_prefix", "base_prefix", "base_exec_prefix"};
    const Config *config = vm->config;
    Value program = executable(vm), prefix = to_value(path_parent(vm, path_parent(vm, NAME(LIBRARY_ROOT))));

    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        module_add(vm, module, prefixes[i], prefix);
    module_add(vm, module, "executable", program);
    module_add(vm, module, "_base_executable", program);
    module_add(vm, module, "_home", NONE);
    module_add(vm, module, "_stdlib_dir", TEXT(LIBRARY_ROOT));
    module_add(vm, module, "modules", to_value(vm->roots.modules));
    module_add(vm, module, "path", module_search_path(vm, config->search_path));
    module_add(vm, module, "argv",
               word_list(vm, config->arguments.count ? config->arguments : (Words){(const char *[]){""}, 1}));
    module_add(vm, module, "orig_argv", word_list(vm, config->original_arguments));
    module_add(vm, module, "warnoptions", word_list(vm, config->warning_options));
    module_add(vm, module, "_xoptions", extra_options(vm, config->extra_options));
    module_add(vm, module, "flags", flags_record(vm, config));
    module_add(vm, module, "dont_write_bytecode", bool_value(config->dont_write_bytecode));
    module_add(vm, module, "pycache_prefix", from_os(vm, config->cache_prefix));
}
