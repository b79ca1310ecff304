/* See argument_text.h. */
#include "bytecode/argument_text.h"

#include "object/builder.h"
#include "object/object.h"

#define WORDS(...) (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__}))

static Str *word_at(Vm *vm, int index, const char *const *words, size_t count)
{
    return (size_t)index < count && words[index] ? str_from_text(vm, words[index]) : NULL;
}

static Str *words_of_bits(Vm *vm, int bits, const char *const *words, size_t count)
{
    Builder out;

    builder_start(&out);
    for (size_t i = 0; i < count; i++) {
        if (bits >> i & 1)
            builder_add_format(vm, &out, "%s%s", out.size ? ", " : "", words[i]);
    }
    return out.size ? builder_to_str(vm, &out) : NULL;
}

static Str *name_at(const Tuple *names, int index)
{
    return (size_t)index < names->len ? as_str(names->items[index]) : NULL;
}

/* How many low bits of a name's argument are flags. */
static int name_shift(int version, int opcode)
{
    if (opcode == BC_LOAD_SUPER_ATTR || (opcode == BC_IMPORT_NAME && version >= 315))
        return 2;
    return (opcode == BC_LOAD_GLOBAL && version >= 311) || (opcode == BC_LOAD_ATTR && version >= 312);
}

/* The low bit of a load asks for a second slot, which went under the callable before 3.13. */
static Str *name_text(Vm *vm, const Code *code, int opcode, int argument)
{
    int version = code->version->number, shift = name_shift(version, opcode);
    const char *slot = opcode == BC_LOAD_GLOBAL ? "NULL" : "NULL|self";
    Str *name = name_at(code->names, argument >> shift);

    if (!name || !name->size || !shift)
        return name;
    if (opcode == BC_IMPORT_NAME)
        return argument & 3 ? str_format(vm, "%U + %s", name, argument & 1 ? "lazy" : "eager") : name;
    if (!(argument & 1))
        return name;
    return version < 313 ? str_format(vm, "%s + %U", slot, name) : str_format(vm, "%U + %s", name, slot);
}

static bool names_two_locals(int opcode)
{
    return opcode == BC_LOAD_FAST_LOAD_FAST || opcode == BC_STORE_FAST_LOAD_FAST ||
           opcode == BC_STORE_FAST_STORE_FAST || opcode == BC_LOAD_FAST_BORROW_LOAD_FAST_BORROW;
}

static Str *local_text(Vm *vm, const Code *code, int opcode, int argument)
{
    if (!names_two_locals(opcode))
        return name_at(code->local_names, argument);

    Str *first = name_at(code->local_names, argument >> 4), *second = name_at(code->local_names, argument & 15);
    return first && second ? str_format(vm, "%U, %U", first, second) : NULL;
}

static Str *comparison_text(Vm *vm, int version, int argument)
{
    int shift = version >= 313 ? 5 : version == 312 ? 4 : 0;
    Str *text = word_at(vm, argument >> shift,
                        WORDS("<", "<=", "==", "!=", ">", ">=", "in", "not in", "is", "is not", "exception match"));

    return text && version >= 313 && argument & 16 ? str_format(vm, "bool(%U)", text) : text;
}

static Str *operator_text(Vm *vm, int argument)
{
    Str *text = word_at(vm, argument % BINARY_DIVMOD,
                        WORDS("+", "&", "//", "<<", "@", "*", "%", "|", "**", ">>", "-", "/", "^"));

    if (argument >= 2 * BINARY_DIVMOD)
        return argument == 2 * BINARY_DIVMOD ? NAME("[]") : NULL;
    return argument < BINARY_DIVMOD ? text : str_format(vm, "%U=", text);
}

static Str *conversion_text(Vm *vm, int argument)
{
    Str *text = word_at(vm, argument & 3, WORDS(NULL, "str", "repr", "ascii"));

    if (!(argument & 4))
        return text;
    return text ? str_format(vm, "%U, with format", text) : NAME("with format");
}

static Str *number_text(Vm *vm, int version, int opcode, int argument)
{
#define X(name) #name,
    static const char *const unary_intrinsics[] = {PYTHON313_INTRINSICS_1(X)};
    static const char *const binary_intrinsics[] = {PYTHON313_INTRINSICS_2(X)};
#undef X

    switch (opcode) {
    case BC_COMPARE_OP:
        return comparison_text(vm, version, argument);
    case BC_BINARY_OP:
        return operator_text(vm, argument);
    case BC_FORMAT_VALUE:
    case BC_CONVERT_VALUE:
        return conversion_text(vm, argument);
    case BC_MAKE_FUNCTION:
    case BC_SET_FUNCTION_ATTRIBUTE:
        return version < 308
                   ? NULL
                   : words_of_bits(vm, argument, WORDS("defaults", "kwdefaults", "annotations", "closure", "annotate"));
    case BC_CALL_INTRINSIC_1:
        return word_at(vm, argument, unary_intrinsics, COUNT_OF(unary_intrinsics));
    case BC_CALL_INTRINSIC_2:
        return word_at(vm, argument, binary_intrinsics, COUNT_OF(binary_intrinsics));
    case BC_LOAD_COMMON_CONSTANT:
        return word_at(vm, argument,
                       WORDS("AssertionError", "NotImplementedError", "tuple", "<built-in function all>",
                             "<built-in function any>", "list", "set", "None", "''", "True", "False", "-1"));
    case BC_LOAD_SPECIAL:
        return word_at(vm, argument, WORDS("__enter__", "__exit__", "__aenter__", "__aexit__"));
    case BC_IS_OP:
        return version < 314 ? NULL : word_at(vm, argument, WORDS("is", "is not"));
    case BC_CONTAINS_OP:
        return version < 314 ? NULL : word_at(vm, argument, WORDS("in", "not in"));
    default:
        return NULL;
    }
}

Str *instruction_argument_text(Vm *vm, const Code *code, const BytecodeInstruction *at)
{
    const BytecodeVersion *version = code->version;

    switch (at->kind) {
    case ARGUMENT_NAME:
        return name_text(vm, code, at->opcode, at->argument);
    case ARGUMENT_LOCAL:
        return local_text(vm, code, at->opcode, at->argument);
    case ARGUMENT_CELL:
        return name_at(code->local_names, code_cell_variable(code, at->argument));
    case ARGUMENT_JUMP:
        if (version->number < 310 && version->opcodes[at->number].jump == JUMP_ABSOLUTE)
            return NULL;
        return str_format(vm, "%s %d", at->opcode == BC_END_ASYNC_FOR ? "from" : "to", at->target);
    case ARGUMENT_NUMBER:
        return number_text(vm, version->number, at->opcode, at->argument);
    default:
        return NULL;
    }
}

Value instruction_names(Vm *vm, const Code *code, const BytecodeInstruction *at)
{
    int version = code->version->number, argument = at->argument;

    if (at->kind == ARGUMENT_NAME)
        return to_value(name_at(code->names, argument >> name_shift(version, at->opcode)));
    if (at->opcode == BC_COMPARE_OP)
        return to_value(comparison_text(vm, version, version >= 313 ? argument & ~16 : argument));

    Str *text =
        at->kind == ARGUMENT_LOCAL || at->kind == ARGUMENT_CELL ? instruction_argument_text(vm, code, at) : NULL;
    if (text && names_two_locals(at->opcode))
        return TUPLE(vm, code->local_names->items[argument >> 4], code->local_names->items[argument & 15]);
    return to_value(text);
}
