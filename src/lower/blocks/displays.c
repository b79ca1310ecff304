/* Long displays. These versions push every item of a table before they build it, and no frame has that many registers.
 *
 * So a first survey measures the bytecode's own stack, and *folds* are planned from it: at some instructions, the items
 * that are finished go into a list under the rest. */
#include "lower/blocks/normaliser.h"

enum { LONG_DISPLAY = 200, FOLD_SIZE = 16 };

/* How many slots an instruction builds its container of; 0 if it is not the end of a display. */
static int operand_count(const Normaliser *normaliser, const BytecodeInstruction *at)
{
    switch (at->opcode) {
    case BC_BUILD_LIST:
    case BC_BUILD_TUPLE:
    case BC_BUILD_SET:
    case BC_BUILD_STRING:
        return at->argument;
    case BC_BUILD_CONST_KEY_MAP:
        return at->argument + 1;
    case BC_BUILD_MAP:
        return normaliser->version == 207 ? 0 : 2 * at->argument;
    default:
        return 0;
    }
}

bool ends_long_display(const Normaliser *normaliser, const BytecodeInstruction *at)
{
    return operand_count(normaliser, at) > LONG_DISPLAY;
}

/* ---- Planning ---- */

/* Marks the places between two items, which are those that the stack never again falls below. Gives the first. */
static int mark_item_ends(Normaliser *normaliser, int end, int base)
{
    Place *places = normaliser->places.items;
    int number = end, lowest = places[end].depth;

    for (; number > 0 && lowest > base; number--) {
        Place *place = &places[number - 1];

        spend_effort(normaliser);
        place->follows_item = place->depth != UNREACHED && place->depth <= lowest;
        if (place->follows_item)
            lowest = place->depth;
    }
    return number;
}

/* A fold leaves the top slot, which may not be finished, and no jump may pass it by. */
static void plan_display(Normaliser *normaliser, int end)
{
    Place *places = normaliser->places.items;
    int base = places[end].depth - operand_count(normaliser, &places[end].at), folded = base, furthest_target = 0;

    for (int number = mark_item_ends(normaliser, end, base); number < end; number++) {
        Place *place = &places[number];
        int finished = place->depth - 1 - folded;

        if (place->follows_item && furthest_target <= number && finished >= FOLD_SIZE && !place->fold.count) {
            place->fold = (Fold){finished, folded > base};
            folded += finished;
        }
        furthest_target = MAX(furthest_target, place->at.target);
    }
    places[end].last_fold = (Fold){places[end].depth - folded, folded > base};
}

void plan_folds(Normaliser *normaliser)
{
    for (int i = 0; i < normaliser->instruction_count; i++) {
        const Place *place = &normaliser->places.items[i];

        if (place->depth != UNREACHED && ends_long_display(normaliser, &place->at))
            plan_display(normaliser, i);
    }
}

/* ---- Steps ---- */

void put_fold(Normaliser *normaliser, Fold fold)
{
    Value constant = slot_constant(normaliser, 1);

    put_sink(normaliser, fold.count + 1);
    put(normaliser, BC_BUILD_LIST, fold.count);
    put(normaliser, fold.extends ? BC_LIST_EXTEND : BC_SWAP, 2);
    if (constant) { /* MAKE_FUNCTION must still see where its code came from */
        put(normaliser, BC_POP_TOP, 0);
        put_constant(normaliser, constant);
    }
}

void expand_long_display(Normaliser *normaliser)
{
    const Place *place = &normaliser->places.items[normaliser->place];

    if (normaliser->is_measuring)
        return (void)put(normaliser, place->at.opcode, place->at.argument);
    put_checked(normaliser, BC_BUILD_LIST, place->last_fold.count);
    if (place->last_fold.extends)
        put(normaliser, BC_LIST_EXTEND, 1);
    if (place->at.opcode == BC_BUILD_LIST)
        return;
    put(normaliser, BC_CALL_INTRINSIC_1, INTRINSIC_LIST_TO_TUPLE);
    if (place->at.opcode != BC_BUILD_TUPLE) {
        put_constant(normaliser, small_int(place->at.opcode));
        put_helper(normaliser, HELPER_build_from_tuple, 2, 1);
    }
}
