/* The steps for the instructions that only 2.7 has, or that differ there. What they mean is behind interp/python2.h. */
#include "lower/blocks/normaliser.h"

#include "object/object.h"

/* Gives a helper a number, as its last input. */
static void put_numbered_helper(Normaliser *normaliser, Helper helper, int number, int pops, int pushes)
{
    put_constant(normaliser, small_int(number));
    put_helper(normaliser, helper, pops + 1, pushes);
}

/* ---- Calls ---- */

/* The names of `count` pairs of a name and a value on top, if they are distinct constants; else NULL. */
static Tuple *constant_keywords(const Normaliser *normaliser, int count)
{
    Tuple *names = tuple_new(normaliser->vm, count);

    for (int i = 0; i < count; i++) {
        Value name = slot_constant(normaliser, 2 * (count - i));

        if (!name || !is_exact_str(name))
            return NULL;
        tuple_set(normaliser->vm, names, i, to_value(str_intern(normaliser->vm, as_str(name))));
        for (int j = 0; j < i; j++) {
            if (names->items[j] == names->items[i])
                return NULL;
        }
    }
    return names;
}

/* Packs the values of the pairs together, and drops their names. */
static void put_keyword_values(Normaliser *normaliser, int count)
{
    for (int i = 0; i < count; i++) {
        int from = 2 * (count - i) - 1, to = 2 * count - i;

        put(normaliser, BC_SWAP, from);
        put(normaliser, BC_SWAP, to);
        put(normaliser, BC_SWAP, from);
    }
    put_drop(normaliser, normaliser->depth - count, false);
}

static void expand_python27_call(Normaliser *normaliser, int argument, int stars)
{
    int positional = argument & 0xff, named = argument >> 8 & 0xff;
    Tuple *keywords = named && !stars ? constant_keywords(normaliser, named) : NULL;

    if (!named && !stars)
        return expand_call(normaliser, BC_CALL, positional);
    if (!keywords) {
        int pops = 1 + positional + 2 * named + __builtin_popcount(stars);
        bool has_keywords = named || stars & CALL_HAS_DOUBLE_STAR;

        put_numbered_helper(normaliser, HELPER_python2_arguments, named << 2 | stars, pops, 2 + has_keywords);
        return expand_unpacked_call(normaliser, has_keywords);
    }
    put_keyword_values(normaliser, named);
    put_constant(normaliser, to_value(keywords));
    expand_call(normaliser, BC_CALL_KW, positional + named);
}

static void expand_python27_function(Normaliser *normaliser, int default_count, bool has_closure)
{
    enum { DEFAULTS = 1, CLOSURE = 8 };

    refresh_constant(normaliser);
    put(normaliser, BC_MAKE_FUNCTION, 0);
    if (has_closure)
        put(normaliser, BC_SET_FUNCTION_ATTRIBUTE, CLOSURE);
    if (default_count == 0)
        return;
    put_sink(normaliser, default_count + 1);
    put(normaliser, BC_BUILD_TUPLE, default_count);
    put(normaliser, BC_SWAP, 2);
    put(normaliser, BC_SET_FUNCTION_ATTRIBUTE, DEFAULTS);
}

/* ---- The rest ---- */

/* Given a traceback, or nothing at all, raise adds no entry for this frame. */
static void expand_raise(Normaliser *normaliser, int count)
{
    int fresh = new_label(normaliser);

    if (count > 3)
        refuse_instruction(normaliser, "the argument is out of range");
    if (count == 3) {
        put(normaliser, BC_COPY, 1);
        put_jump(normaliser, BC_POP_JUMP_IF_NONE, fresh);
    }
    if (count == 0 || count == 3) {
        put_helper(normaliser, HELPER_python2_exception, count, 1);
        put(normaliser, BC_RERAISE, 0);
    }
    if (count > 0) {
        put_label(normaliser, fresh);
        put_helper(normaliser, HELPER_python2_exception, count, 1);
        put(normaliser, BC_RAISE_VARARGS, 1);
    }
}

/* Bit 0 of `bounds` says that there is a start, and bit 1 a stop. */
static void expand_slice(Normaliser *normaliser, Helper helper, int bounds, int other_pops, int pushes)
{
    put_numbered_helper(normaliser, helper, bounds, other_pops + __builtin_popcount(bounds), pushes);
}

static void expand_duplicates(Normaliser *normaliser, int count)
{
    for (int i = 0; i < count; i++)
        put(normaliser, BC_COPY, count);
}

bool expand_python27_instruction(Normaliser *normaliser)
{
    int opcode = normaliser->decoder->at.opcode, n = normaliser->decoder->at.argument;

    switch (opcode) {
    case BC_DUP_TOPX:
        expand_duplicates(normaliser, n);
        break;
    case BC_UNARY_CONVERT:
        put_helper(normaliser, HELPER_python2_repr, 1, 1);
        break;
    case BC_BINARY_DIVIDE:
        put_helper(normaliser, HELPER_python2_divide, 2, 1);
        break;
    case BC_INPLACE_DIVIDE:
        put_helper(normaliser, HELPER_python2_divide_in_place, 2, 1);
        break;
    case BC_SLICE_0 ... BC_SLICE_3:
        expand_slice(normaliser, HELPER_python2_get_slice, opcode - BC_SLICE_0, 1, 1);
        break;
    case BC_STORE_SLICE_0 ... BC_STORE_SLICE_3:
        expand_slice(normaliser, HELPER_python2_set_slice, opcode - BC_STORE_SLICE_0, 2, 0);
        break;
    case BC_DELETE_SLICE_0 ... BC_DELETE_SLICE_3:
        expand_slice(normaliser, HELPER_python2_delete_slice, opcode - BC_DELETE_SLICE_0, 1, 0);
        break;
    case BC_BUILD_MAP: /* the argument is only a hint */
        put(normaliser, BC_BUILD_MAP, 0);
        break;
    case BC_STORE_MAP:
        put(normaliser, BC_SWAP, 2);
        put(normaliser, BC_MAP_ADD, 1);
        break;
    case BC_PRINT_ITEM:
    case BC_PRINT_ITEM_TO:
        put_helper(normaliser, HELPER_python2_print_item, 1 + (opcode == BC_PRINT_ITEM_TO), 0);
        break;
    case BC_PRINT_NEWLINE:
    case BC_PRINT_NEWLINE_TO:
        put_helper(normaliser, HELPER_python2_print_newline, opcode == BC_PRINT_NEWLINE_TO, 0);
        break;
    case BC_EXEC_STMT:
        put_helper(normaliser, HELPER_python2_exec, 3, 0);
        break;
    case BC_BUILD_CLASS:
        put_helper(normaliser, HELPER_python2_build_class, 3, 1);
        break;
    case BC_IMPORT_FROM:
        put_name(normaliser, n);
        put(normaliser, BC_COPY, 2);
        put_helper(normaliser, HELPER_python2_import_from, 2, 1);
        break;
    case BC_RAISE_VARARGS:
        expand_raise(normaliser, n);
        break;
    case BC_CALL_FUNCTION:
        expand_python27_call(normaliser, n, 0);
        break;
    case BC_CALL_FUNCTION_VAR:
        expand_python27_call(normaliser, n, CALL_HAS_STAR);
        break;
    case BC_CALL_FUNCTION_KW:
        expand_python27_call(normaliser, n, CALL_HAS_DOUBLE_STAR);
        break;
    case BC_CALL_FUNCTION_VAR_KW:
        expand_python27_call(normaliser, n, CALL_HAS_STAR | CALL_HAS_DOUBLE_STAR);
        break;
    case BC_MAKE_FUNCTION:
    case BC_MAKE_CLOSURE:
        expand_python27_function(normaliser, n, opcode == BC_MAKE_CLOSURE);
        break;
    default:
        return false;
    }
    return true;
}
