/* The match statement.
 *
 * A pattern consumes the subject on top of the stack. What it captures is not stored until the whole case has matched,
 * and waits under the values that enclosing patterns are still working on. A failure jumps into a run of pops. */
#include "compiler/generate/unit.h"

#include "object/set.h"

typedef struct Matcher {
    Unit *unit;
    VECTOR(Str *) captures;   /* the first is uppermost on the stack */
    size_t working;           /* how many values lie above the captures, not counting the subject */
    VECTOR(Block *) failures; /* failures[n] pops n values */
    bool may_be_irrefutable;
} Matcher;

static void emit_pattern(Matcher *matcher, const Node *node);

static bool is_wildcard(const Node *node)
{
    return (node->kind == AST_MatchAs && !node->MatchAs.name) || (node->kind == AST_MatchStar && !node->MatchStar.name);
}

/* ---- Failing and capturing ---- */

static Block *failure_label(Matcher *matcher, size_t pops)
{
    while (matcher->failures.len <= pops)
        vector_push(matcher->unit->vm, &matcher->failures, new_label(matcher->unit));
    return matcher->failures.items[pops];
}

static void emit_failure_jump(Matcher *matcher, SourceSpan span, int opcode)
{
    emit_jump(matcher->unit, span, opcode, failure_label(matcher, matcher->working + matcher->captures.len));
}

static void fail_unless(Matcher *matcher, SourceSpan span)
{
    emit_failure_jump(matcher, span, BC_POP_JUMP_IF_FALSE);
}

/* The value on top is one of the working values. */
static void fail_if_none(Matcher *matcher, SourceSpan span)
{
    emit_with(matcher->unit, span, BC_COPY, 1);
    emit_failure_jump(matcher, span, BC_POP_JUMP_IF_NONE);
}

static void emit_failures(Matcher *matcher, SourceSpan span)
{
    for (size_t pops = matcher->failures.len; pops-- > 0;) {
        place(matcher->unit, matcher->failures.items[pops]);
        if (pops)
            emit(matcher->unit, span, BC_POP_TOP);
    }
}

/* Moves the value on top to below `count` others. */
static void emit_bury(Unit *unit, SourceSpan span, size_t count)
{
    for (; count; count--)
        emit_with(unit, span, BC_SWAP, count + 1);
}

static ptrdiff_t find_capture(const Matcher *matcher, const Str *name)
{
    for (size_t i = 0; i < matcher->captures.len; i++)
        if (matcher->captures.items[i] == name)
            return (ptrdiff_t)i;
    return -1;
}

/* `above` counts any values above the captures that are not among the working ones. */
static void emit_capture(Matcher *matcher, SourceSpan span, Str *name, size_t above)
{
    Unit *unit = matcher->unit;

    if (!name) {
        emit(unit, span, BC_POP_TOP);
        return;
    }
    check_assignable(unit, span, name, AST_Store);
    if (find_capture(matcher, name) >= 0)
        unit_error(unit, span, "multiple assignments to name %R in pattern", to_value(name));
    emit_bury(unit, span, above + matcher->working + matcher->captures.len);
    vector_push(unit->vm, &matcher->captures, name);
}

static void emit_subpattern(Matcher *matcher, const Node *node)
{
    bool outer = matcher->may_be_irrefutable;

    matcher->may_be_irrefutable = true;
    emit_pattern(matcher, node);
    matcher->may_be_irrefutable = outer;
}

/* Each matches the uppermost of the working values. */
static void emit_subpatterns(Matcher *matcher, const NodeList *nodes)
{
    for (size_t i = 0; i < nodes->len; i++) {
        matcher->working--;
        emit_subpattern(matcher, nodes->items[i]);
    }
}

static void emit_length_test(Matcher *matcher, SourceSpan span, AstComparison op, size_t length)
{
    emit(matcher->unit, span, BC_GET_LEN);
    emit_constant(matcher->unit, span, small_int((int64_t)length));
    emit_comparison(matcher->unit, span, op);
    fail_unless(matcher, span);
}

/* ---- Sequences ---- */

/* With no starred name to bind, only the items that are looked at need be fetched. */
static void emit_indexed_items(Matcher *matcher, SourceSpan span, const NodeList *items, size_t star)
{
    Unit *unit = matcher->unit;

    for (size_t i = 0; i < items->len; i++) {
        if (is_wildcard(items->items[i]))
            continue;
        emit_with(unit, span, BC_COPY, 1);
        if (i > star)
            emit(unit, span, BC_GET_LEN);
        emit_constant(unit, span, small_int((int64_t)(i > star ? items->len - i : i)));
        if (i > star)
            emit_with(unit, span, BC_BINARY_OP, BINARY_SUBTRACT);
        emit(unit, span, BC_BINARY_SUBSCR);
        emit_subpattern(matcher, items->items[i]);
    }
    matcher->working--;
    emit(unit, span, BC_POP_TOP);
}

static void emit_sequence_pattern(Matcher *matcher, const Node *node)
{
    const NodeList *items = node->MatchSequence.patterns;
    size_t star = items->len;
    bool all_wildcards = true;

    for (size_t i = 0; i < items->len; i++) {
        if (items->items[i]->kind == AST_MatchStar && star < items->len)
            unit_error(matcher->unit, node->span, "multiple starred names in sequence pattern");
        if (items->items[i]->kind == AST_MatchStar)
            star = i;
        all_wildcards &= is_wildcard(items->items[i]);
    }
    matcher->working++;
    emit(matcher->unit, node->span, BC_MATCH_SEQUENCE);
    fail_unless(matcher, node->span);
    if (star == items->len)
        emit_length_test(matcher, node->span, AST_Eq, items->len);
    else if (items->len > 1)
        emit_length_test(matcher, node->span, AST_GtE, items->len - 1);
    if (all_wildcards || (star < items->len && is_wildcard(items->items[star]))) {
        emit_indexed_items(matcher, node->span, items, star);
        return;
    }
    emit_unpack(matcher->unit, node->span, items);
    matcher->working += items->len - 1;
    emit_subpatterns(matcher, items);
}

/* ---- Mappings ---- */

static void emit_keys(Unit *unit, const Node *node)
{
    const NodeList *keys = node->MatchMapping.keys;
    Set *seen = set_new(unit->vm, EMPTY);

    for (size_t i = 0; i < keys->len; i++) {
        const Node *key = keys->items[i];

        if (!key || (key->kind != AST_Constant && key->kind != AST_Attribute))
            unit_error(unit, node->span, "mapping pattern keys may only match literals and attribute lookups");
        if (key->kind == AST_Constant) {
            if (set_contains(unit->vm, seen, key->Constant.value))
                unit_error(unit, node->span, "mapping pattern checks duplicate key (%R)", key->Constant.value);
            set_add(unit->vm, seen, key->Constant.value);
        }
        emit_expression(unit, key);
    }
    emit_with(unit, node->span, BC_BUILD_TUPLE, keys->len);
}

/* Turns a mapping and a tuple of `count` keys into a dict of the other items. */
static void emit_remaining_items(Unit *unit, SourceSpan span, size_t count)
{
    emit_with(unit, span, BC_BUILD_MAP, 0);
    emit_with(unit, span, BC_SWAP, 3);
    emit_with(unit, span, BC_DICT_UPDATE, 2);
    emit_with(unit, span, BC_UNPACK_SEQUENCE, count);
    for (; count; count--) {
        emit_with(unit, span, BC_COPY, count + 1);
        emit_with(unit, span, BC_SWAP, 2);
        emit(unit, span, BC_DELETE_SUBSCR);
    }
}

static void emit_mapping_pattern(Matcher *matcher, const Node *node)
{
    Unit *unit = matcher->unit;
    SourceSpan span = node->span;
    size_t count = node->MatchMapping.keys->len;

    matcher->working++;
    emit(unit, span, BC_MATCH_MAPPING);
    fail_unless(matcher, span);
    if (count)
        emit_length_test(matcher, span, AST_GtE, count);
    if (count || node->MatchMapping.rest) {
        emit_keys(unit, node);
        emit(unit, span, BC_MATCH_KEYS);
        matcher->working += 2;
        fail_if_none(matcher, span);
        emit_with(unit, span, BC_UNPACK_SEQUENCE, count);
        matcher->working += count - 1;
        emit_subpatterns(matcher, node->MatchMapping.patterns);
        matcher->working--;
        if (node->MatchMapping.rest)
            emit_remaining_items(unit, span, count);
        else
            emit(unit, span, BC_POP_TOP);
    }
    matcher->working--;
    emit_capture(matcher, span, node->MatchMapping.rest, 0);
}

/* ---- The other patterns ---- */

static Tuple *attribute_names(Unit *unit, const Node *node)
{
    const NameList *names = node->MatchClass.kwd_attrs;
    Numbering seen = {0};

    for (size_t i = 0; i < names->len; i++) {
        SourceSpan span = node->MatchClass.kwd_patterns->items[i]->span;

        check_assignable(unit, span, names->items[i], AST_Store);
        if ((size_t)numbering_add(unit->vm, &seen, to_value(names->items[i])) < i)
            unit_error(unit, span, "attribute name repeated in class pattern: %U", names->items[i]);
    }
    return tuple_from_array(unit->vm, seen.values, seen.len);
}

static void emit_class_pattern(Matcher *matcher, const Node *node)
{
    Unit *unit = matcher->unit;
    const NodeList *positional = node->MatchClass.patterns, *keyword = node->MatchClass.kwd_patterns;

    emit_expression(unit, node->MatchClass.cls);
    emit_constant(unit, node->span, to_value(attribute_names(unit, node)));
    emit_with(unit, node->span, BC_MATCH_CLASS, positional->len);
    matcher->working++;
    fail_if_none(matcher, node->span);
    emit_with(unit, node->span, BC_UNPACK_SEQUENCE, positional->len + keyword->len);
    matcher->working += positional->len + keyword->len - 1;
    emit_subpatterns(matcher, positional);
    emit_subpatterns(matcher, keyword);
}

static void emit_as_pattern(Matcher *matcher, const Node *node)
{
    Str *name = node->MatchAs.name;

    if (node->MatchAs.pattern) {
        emit_with(matcher->unit, node->span, BC_COPY, 1);
        matcher->working++;
        emit_pattern(matcher, node->MatchAs.pattern);
        matcher->working--;
    } else if (!matcher->may_be_irrefutable && name) {
        unit_error(matcher->unit, node->span, "name capture %R makes remaining patterns unreachable", to_value(name));
    } else if (!matcher->may_be_irrefutable) {
        unit_error(matcher->unit, node->span, "wildcard makes remaining patterns unreachable");
    }
    emit_capture(matcher, node->span, name, 0);
}

static void swap_capture_with_top(Matcher *matcher, SourceSpan span, size_t index)
{
    Str **names = matcher->captures.items, *top = names[0];

    if (!index)
        return;
    emit_with(matcher->unit, span, BC_SWAP, index + 1);
    names[0] = names[index];
    names[index] = top;
}

/* Puts an alternative's captures in the order of the first alternative's. False if they are not the same names. */
static bool reorder_captures(Matcher *matcher, SourceSpan span, const Matcher *first)
{
    if (matcher->captures.len != first->captures.len)
        return false;
    for (size_t wanted = first->captures.len; wanted-- > 0;) {
        ptrdiff_t found = find_capture(matcher, first->captures.items[wanted]);

        if (found < 0)
            return false;
        if ((size_t)found != wanted) {
            swap_capture_with_top(matcher, span, (size_t)found);
            swap_capture_with_top(matcher, span, wanted);
        }
    }
    return true;
}

static void emit_or_pattern(Matcher *matcher, const Node *node)
{
    Unit *unit = matcher->unit;
    const NodeList *alternatives = node->MatchOr.patterns;
    Block *matched = new_label(unit);
    Matcher first = {unit};

    for (size_t i = 0; i < alternatives->len; i++) {
        SourceSpan span = alternatives->items[i]->span;
        Matcher inner = {unit, .may_be_irrefutable = matcher->may_be_irrefutable && i + 1 == alternatives->len};

        emit_with(unit, span, BC_COPY, 1);
        emit_pattern(&inner, alternatives->items[i]);
        if (i == 0)
            first = inner;
        else if (!reorder_captures(&inner, span, &first))
            unit_error(unit, node->span, "alternative patterns bind different names");
        emit_jump(unit, span, PSEUDO_JUMP, matched);
        emit_failures(&inner, span);
    }
    emit(unit, node->span, BC_POP_TOP);
    emit_failure_jump(matcher, node->span, PSEUDO_JUMP);

    /* The captures lie on the subject, which was kept for the next alternative. */
    place(unit, matched);
    for (size_t i = 0; i < first.captures.len; i++)
        emit_capture(matcher, node->span, first.captures.items[i], first.captures.len - i);
    emit(unit, node->span, BC_POP_TOP);
}

static void emit_pattern(Matcher *matcher, const Node *node)
{
    Unit *unit = matcher->unit;

    stack_check(unit->vm);
    switch (node->kind) {
    case AST_MatchValue:
        if (node->MatchValue.value->kind != AST_Constant && node->MatchValue.value->kind != AST_Attribute)
            unit_error(unit, node->span, "patterns may only match literals and attribute lookups");
        emit_expression(unit, node->MatchValue.value);
        emit_comparison(unit, node->span, AST_Eq);
        emit(unit, node->span, BC_TO_BOOL);
        fail_unless(matcher, node->span);
        break;
    case AST_MatchSingleton:
        emit_constant(unit, node->span, node->MatchSingleton.value);
        emit_comparison(unit, node->span, AST_Is);
        fail_unless(matcher, node->span);
        break;
    case AST_MatchSequence:
        emit_sequence_pattern(matcher, node);
        break;
    case AST_MatchMapping:
        emit_mapping_pattern(matcher, node);
        break;
    case AST_MatchClass:
        emit_class_pattern(matcher, node);
        break;
    case AST_MatchStar:
        emit_capture(matcher, node->span, node->MatchStar.name, 0);
        break;
    case AST_MatchAs:
        emit_as_pattern(matcher, node);
        break;
    case AST_MatchOr:
        emit_or_pattern(matcher, node);
        break;
    default:
        UNREACHABLE();
    }
}

/* ---- The statement ---- */

static void emit_case(Unit *unit, const Node *node, bool keeps_subject, bool is_last, Block *end)
{
    const Node *guard = node->match_case.guard;
    SourceSpan span = node->match_case.pattern->span;
    Matcher matcher = {unit, .may_be_irrefutable = guard || is_last};

    if (keeps_subject)
        emit_with(unit, span, BC_COPY, 1);
    emit_pattern(&matcher, node->match_case.pattern);
    for (size_t i = 0; i < matcher.captures.len; i++)
        emit_name(unit, span, matcher.captures.items[i], AST_Store);
    if (guard)
        emit_branch(unit, guard, false, failure_label(&matcher, 0));
    if (keeps_subject)
        emit(unit, span, BC_POP_TOP);
    emit_statements(unit, node->match_case.body);
    emit_jump(unit, NOWHERE, PSEUDO_JUMP, end);
    emit_failures(&matcher, span);
}

void emit_match(Unit *unit, const Node *node)
{
    const NodeList *cases = node->Match.cases;
    const Node *last = cases->items[cases->len - 1];
    size_t tested = cases->len - (cases->len > 1 && is_wildcard(last->match_case.pattern));
    Block *end = new_label(unit);

    emit_expression(unit, node->Match.subject);
    for (size_t i = 0; i < tested; i++)
        emit_case(unit, cases->items[i], i + 1 < tested, i + 1 == cases->len, end);
    if (tested < cases->len) { /* A final `case _` needs no subject. */
        emit(unit, last->match_case.pattern->span, BC_NOP);
        if (last->match_case.guard)
            emit_branch(unit, last->match_case.guard, false, end);
        emit_statements(unit, last->match_case.body);
    }
    place(unit, end);
}
