/* Displays of lists, tuples, sets and dicts, unpacking, and f-strings. */
#include "compiler/generate/unit.h"

#include "object/set.h"

/* ---- Sequences ---- */

static bool emit_constant_items(Unit *unit, SourceSpan span, NodeKind kind, const NodeList *items, size_t pushed)
{
    Tuple *constants = items->len > 2 ? constant_tuple(unit->vm, items->items, items->len) : NULL;
    bool is_set = kind == AST_Set;

    if (!constants)
        return false;
    emit_with(unit, span, is_set ? BC_BUILD_SET : BC_BUILD_LIST, pushed);
    emit_constant(unit, span, is_set ? to_value(frozenset_new(unit->vm, to_value(constants))) : to_value(constants));
    emit_with(unit, span, is_set ? BC_SET_UPDATE : BC_LIST_EXTEND, 1);
    return true;
}

/* Builds a list or set from the items before the first starred one, and adds the rest one by one. */
static void emit_growing_items(Unit *unit, SourceSpan span, bool is_set, const NodeList *items, size_t pushed)
{
    size_t i = 0;

    if (items->len + pushed <= MAX_OPERANDS)
        for (; i < items->len && items->items[i]->kind != AST_Starred; i++)
            emit_expression(unit, items->items[i]);
    emit_with(unit, span, is_set ? BC_BUILD_SET : BC_BUILD_LIST, pushed + i);
    for (; i < items->len; i++) {
        const Node *item = items->items[i];

        if (item->kind == AST_Starred) {
            emit_expression(unit, item->Starred.value);
            emit_with(unit, span, is_set ? BC_SET_UPDATE : BC_LIST_EXTEND, 1);
        } else {
            emit_expression(unit, item);
            emit_with(unit, span, is_set ? BC_SET_ADD : BC_LIST_APPEND, 1);
        }
    }
}

void emit_sequence(Unit *unit, SourceSpan span, NodeKind kind, const NodeList *items, size_t pushed)
{
    if (kind == AST_Tuple && !has_starred(items) &&
        (items->len + pushed <= MAX_OPERANDS || (!pushed && constant_tuple(unit->vm, items->items, items->len)))) {
        emit_expressions(unit, items);
        emit_with(unit, span, BC_BUILD_TUPLE, pushed + items->len);
        return;
    }
    if (!emit_constant_items(unit, span, kind, items, pushed))
        emit_growing_items(unit, span, kind == AST_Set, items, pushed);
    if (kind == AST_Tuple)
        emit_with(unit, span, BC_CALL_INTRINSIC_1, INTRINSIC_LIST_TO_TUPLE);
}

void emit_unpack(Unit *unit, SourceSpan span, const NodeList *targets)
{
    size_t star = targets->len;

    for (size_t i = 0; i < targets->len; i++) {
        NodeKind kind = targets->items[i]->kind;

        if (kind != AST_Starred && kind != AST_MatchStar)
            continue;
        if (star < targets->len)
            unit_error(unit, span, "multiple starred expressions in assignment");
        if (i > 0xff || targets->len - i - 1 >= INT32_MAX >> 8)
            unit_error(unit, span, "too many expressions in star-unpacking %s",
                       kind == AST_Starred ? "assignment" : "sequence pattern");
        star = i;
    }
    if (star == targets->len)
        emit_with(unit, span, BC_UNPACK_SEQUENCE, targets->len);
    else
        emit_with(unit, span, BC_UNPACK_EX, star | (targets->len - star - 1) << 8);
}

/* ---- Dicts ---- */

static void emit_pairs(Unit *unit, SourceSpan span, Node *const *keys, Node *const *values, size_t count)
{
    bool is_large = 2 * count > MAX_OPERANDS;
    Tuple *constant_keys = count > 1 && !is_large ? constant_tuple(unit->vm, keys, count) : NULL;

    if (is_large)
        emit_with(unit, span, BC_BUILD_MAP, 0);
    for (size_t i = 0; i < count; i++) {
        if (!constant_keys)
            emit_expression(unit, keys[i]);
        emit_expression(unit, values[i]);
        if (is_large)
            emit_with(unit, span, BC_MAP_ADD, 1);
    }
    if (constant_keys)
        emit_constant(unit, span, to_value(constant_keys));
    if (!is_large)
        emit_with(unit, span, constant_keys ? BC_BUILD_CONST_KEY_MAP : BC_BUILD_MAP, count);
}

/* Each run of pairs and each ** is merged into the first run, which may be empty. */
static void emit_merged_pairs(Unit *unit, SourceSpan span, const NodeList *keys, const NodeList *values, int merge)
{
    for (size_t start = 0, end = 0;; start = end) {
        while (end < keys->len && keys->items[end])
            end++;
        if (!start || end > start)
            emit_pairs(unit, span, keys->items + start, values->items + start, end - start);
        if (start && end > start)
            emit_with(unit, span, merge, 1);
        if (end == keys->len)
            return;
        emit_expression(unit, values->items[end++]);
        emit_with(unit, span, merge, 1);
    }
}

void emit_dict(Unit *unit, SourceSpan span, const NodeList *keys, const NodeList *values)
{
    emit_merged_pairs(unit, span, keys, values, BC_DICT_UPDATE);
}

void emit_keyword_dict(Unit *unit, SourceSpan span, const NodeList *keywords)
{
    Arena *arena = &unit->compilation->arena;
    NodeList *keys = node_list_new(arena, keywords->len), *values = node_list_new(arena, keywords->len);

    for (size_t i = 0; i < keywords->len; i++) {
        const Node *keyword = keywords->items[i];

        values->items[i] = keyword->keyword.value;
        if (keyword->keyword.arg) {
            keys->items[i] = node_new(arena, AST_Constant, span);
            keys->items[i]->Constant.value = to_value(keyword->keyword.arg);
        }
    }
    emit_merged_pairs(unit, span, keys, values, BC_DICT_MERGE);
}

/* ---- f-strings ---- */

void emit_joined_string(Unit *unit, const Node *node)
{
    Vm *vm = unit->vm;
    const NodeList *parts = node->JoinedStr.values;

    if (!parts->len || parts->len > MAX_OPERANDS)
        emit_constant(unit, node->span, to_value(vm->roots.empty_str));
    if (parts->len > MAX_OPERANDS) {
        emit_with(unit, node->span, BC_LOAD_ATTR, name_number(unit, NAME("join")) << 1 | 1);
        emit_growing_items(unit, node->span, false, parts, 0);
        emit_with(unit, node->span, BC_CALL, 1);
        return;
    }
    emit_expressions(unit, parts);
    if (parts->len > 1)
        emit_with(unit, node->span, BC_BUILD_STRING, parts->len);
}

void emit_formatted_value(Unit *unit, const Node *node)
{
    int conversion = node->FormattedValue.conversion;
    const Node *specification = node->FormattedValue.format_spec;

    if (conversion != -1 && conversion != 's' && conversion != 'r' && conversion != 'a')
        raise_error(unit->vm, EXC_SystemError, "Unrecognized conversion character %d", conversion);
    emit_expression(unit, node->FormattedValue.value);
    if (conversion != -1)
        emit_with(unit, node->span, BC_CONVERT_VALUE, conversion == 's' ? 1 : conversion == 'r' ? 2 : 3);
    if (specification)
        emit_expression(unit, specification);
    emit(unit, node->span, specification ? BC_FORMAT_WITH_SPEC : BC_FORMAT_SIMPLE);
}
