/* _sre: the Lib parses a regular expression and spells it in words; this module makes a program of them and runs it. */
#include "object/module.h"
#include "modules/regex/regex.h"

enum { MAX_GROUPS = INT32_MAX / 2 };

static const uint32_t *read_words(Vm *vm, const Tuple *code)
{
    uint32_t *words = heap_payload(vm, (code->len + 1) * sizeof *words);

    for (size_t i = 0; i < code->len; i++) {
        uint64_t word;
        if (!is_int(code->items[i]))
            raise_error(vm, EXC_TypeError, "an integer is required");
        if (!int_to_uint64(code->items[i], &word) || word > UINT32_MAX)
            raise_error(vm, EXC_OverflowError, "regular expression code size limit exceeded");
        words[i] = (uint32_t)word;
    }
    return words;
}

static Alphabet alphabet_of(Vm *vm, Value source)
{
    if (source == NONE)
        return ALPHABET_EITHER;
    return subject_of(vm, NULL, source).kind == KIND_STR ? ALPHABET_STR : ALPHABET_BYTES;
}

static Value sre_compile(Vm *vm, Value self, const Arg *arg)
{
    Tuple *code = tuple_from_array(vm, arg[2].list->items, arg[2].list->len);
    RegexProgram program = {
        .words = read_words(vm, code), .word_count = code->len, .group_count = (uint32_t)arg[3].index};

    if (arg[3].index < 0 || arg[3].index > MAX_GROUPS)
        raise_error(vm, EXC_RuntimeError, "invalid SRE code");
    program.alphabet = alphabet_of(vm, arg[0].value);
    regex_translate(vm, &program);

    Pattern *pattern = NEW(vm, pattern_spec);
    gc_init(pattern->source, arg[0].value);
    gc_init(pattern->group_numbers, arg[4].dict);
    gc_init(pattern->group_names, arg[5].tuple);
    pattern->program = program;
    pattern->flags = (int)arg[1].index;
    gc_touch(vm, pattern);
    return to_value(pattern);
}

static Value sre_template(Vm *vm, Value self, const Arg *arg)
{
    return template_new(vm, to_value(arg[1].list));
}

static Value sre_getcodesize(Vm *vm, Value self, const Arg *arg)
{
    return small_int(sizeof(uint32_t));
}

static Value sre_ascii_iscased(Vm *vm, Value self, const Arg *arg)
{
    return bool_value(fold_character((uint32_t)arg[0].index, FOLD_ASCII) - 'a' < 26);
}

static Value sre_ascii_tolower(Vm *vm, Value self, const Arg *arg)
{
    return small_int((int32_t)fold_character((uint32_t)arg[0].index, FOLD_ASCII));
}

static Value sre_unicode_iscased(Vm *vm, Value self, const Arg *arg)
{
    uint32_t character = (uint32_t)arg[0].index;

    return bool_value(character <= MAX_CODE_POINT &&
                      (unicode_to_lower(character) != character || unicode_to_upper(character) != character));
}

static Value sre_unicode_tolower(Vm *vm, Value self, const Arg *arg)
{
    uint32_t character = (uint32_t)arg[0].index;
    return small_int(character <= MAX_CODE_POINT ? unicode_to_lower(character) : arg[0].index);
}

static const Method sre_functions[] = {
    {"compile(pattern, flags: int, code: list, groups: index, groupindex: dict, indexgroup: tuple)", sre_compile,
     "A Pattern for the words that re._compiler made."},
    {"template(pattern, items: list, /)", sre_template,
     "A replacement, from literal texts with group numbers between."},
    {"getcodesize()", sre_getcodesize, "The bytes in a word."},
    {"ascii_iscased(character: int, /)", sre_ascii_iscased, "Whether the code point is an ASCII letter."},
    {"ascii_tolower(character: int, /)", sre_ascii_tolower, "The code point, made small if it is an ASCII capital."},
    {"unicode_iscased(character: int, /)", sre_unicode_iscased, "Whether the code point has another case."},
    {"unicode_tolower(character: int, /)", sre_unicode_tolower, "The code point's small letter."},
    {0},
};

static void sre_populate(Vm *vm, Module *module)
{
    module_add_int(vm, module, "MAGIC", WORDS_MAGIC);
    module_add_int(vm, module, "CODESIZE", sizeof(uint32_t));
    module_add_int(vm, module, "MAXREPEAT", UNBOUNDED);
    module_add_int(vm, module, "MAXGROUPS", MAX_GROUPS);
}

const ModuleSpec sre_module = {
    .name = "_sre",
    .doc = "The matching engine behind re.",
    .functions = sre_functions,
    .populate = sre_populate,
};
