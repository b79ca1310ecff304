/* Bytecode for expressions, and for targets, which their context says to store to or delete. */
#include "py2/compiler/generating.h"

/* ---- Names ---- */

void generate_variable(Unit *unit, Str *name, AstContext context)
{
    static const uint16_t by_name[] = {BC_LOAD_NAME, BC_STORE_NAME, BC_DELETE_NAME};
    static const uint16_t global[] = {BC_LOAD_GLOBAL, BC_STORE_GLOBAL, BC_DELETE_GLOBAL};
    static const uint16_t fast[] = {BC_LOAD_FAST, BC_STORE_FAST, BC_DELETE_FAST};
    Vm *vm = unit->vm;
    Str *mangled = scope_mangle(vm, unit->scope, name);
    const Symbol *symbol = scope_find(vm, unit->scope, mangled);
    Binding binding = symbol ? symbol->binding : BINDING_UNKNOWN;
    bool in_function = unit->scope->kind == SCOPE_FUNCTION;

    if (binding == BINDING_FREE || binding == BINDING_CELL) {
        if (context == AST_Del)
            program_error(unit->program, unit->line, "can not delete variable '%U' referenced in nested scope", name);
        emit_op(unit, context == AST_Load ? BC_LOAD_DEREF : BC_STORE_DEREF,
                numbering_find(vm, &unit->cells, to_value(mangled)));
    } else if (binding == BINDING_LOCAL && in_function) {
        emit_op(unit, fast[context], numbering_add(vm, &unit->variables, to_value(mangled)));
    } else {
        bool is_global = binding == BINDING_DECLARED_GLOBAL || (in_function && !unit->scope->opening_reasons);
        emit_named(unit, (is_global ? global : by_name)[context], name);
    }
}

void generate_closure(Unit *unit, Code *code, size_t default_count)
{
    const Tuple *names = code->local_names;

    for (size_t i = names->len - (size_t)code->free_count; i < names->len; i++)
        emit_op(unit, BC_LOAD_CLOSURE, numbering_find(unit->vm, &unit->cells, names->items[i]));
    if (code->free_count)
        emit_op(unit, BC_BUILD_TUPLE, code->free_count);
    emit_constant(unit, to_value(code));
    emit_op(unit, code->free_count ? BC_MAKE_CLOSURE : BC_MAKE_FUNCTION, (int)default_count);
}

/* ---- Attributes, items and slices ---- */

static bool is_simple_slice(const Node *node)
{
    return node->kind == AST_Subscript && node->Subscript.slice->kind == AST_Slice &&
           !node->Subscript.slice->Slice.step;
}

/* Pushes the object, and its index or bounds. Gives how many values that is. */
static int generate_operands(Unit *unit, const Node *node)
{
    if (node->kind == AST_Attribute) {
        generate_value(unit, node->Attribute.value);
        return 1;
    }

    const Node *index = node->Subscript.slice;
    generate_value(unit, node->Subscript.value);
    if (!is_simple_slice(node)) {
        generate_value(unit, index);
        return 2;
    }
    if (index->Slice.lower)
        generate_value(unit, index->Slice.lower);
    if (index->Slice.upper)
        generate_value(unit, index->Slice.upper);
    return 1 + !!index->Slice.lower + !!index->Slice.upper;
}

static void generate_access(Unit *unit, const Node *node, AstContext context)
{
    static const uint16_t of_attribute[] = {BC_LOAD_ATTR, BC_STORE_ATTR, BC_DELETE_ATTR};
    static const uint16_t of_slice[] = {BC_SLICE_0, BC_STORE_SLICE_0, BC_DELETE_SLICE_0};

    if (node->kind == AST_Attribute)
        emit_named(unit, of_attribute[context], node->Attribute.attr);
    else if (is_simple_slice(node))
        emit_plain(unit,
                   of_slice[context] + !!node->Subscript.slice->Slice.lower + 2 * !!node->Subscript.slice->Slice.upper);
    else if (context == AST_Load)
        emit_subscript(unit);
    else
        emit_plain(unit, context == AST_Store ? BC_STORE_SUBSCR : BC_DELETE_SUBSCR);
}

void generate_augmented_assignment(Unit *unit, const Node *node)
{
    static const uint16_t rotations[] = {0, BC_ROT_TWO, BC_ROT_THREE, BC_ROT_FOUR};
    const Node *target = node->AugAssign.target;
    int count = target->kind == AST_Name ? 0 : generate_operands(unit, target);

    if (count) {
        emit_op(unit, count == 1 ? BC_DUP_TOP : BC_DUP_TOPX, count == 1 ? 0 : count);
        generate_access(unit, target, AST_Load);
    } else {
        generate_variable(unit, target->Name.id, AST_Load);
    }
    generate_value(unit, node->AugAssign.value);
    emit_binary(unit, node->AugAssign.op, true);
    if (count) {
        emit_plain(unit, rotations[count]);
        generate_access(unit, target, AST_Store);
    } else {
        generate_variable(unit, target->Name.id, AST_Store);
    }
}

static void generate_or_none(Unit *unit, const Node *node)
{
    if (node)
        generate_value(unit, node);
    else
        emit_constant(unit, NONE);
}

static void generate_slice_object(Unit *unit, const Node *node)
{
    generate_or_none(unit, node->Slice.lower);
    generate_or_none(unit, node->Slice.upper);
    if (node->Slice.step)
        generate_value(unit, node->Slice.step);
    emit_op(unit, BC_BUILD_SLICE, node->Slice.step ? 3 : 2);
}

/* ---- Displays and comprehensions ---- */

static void generate_sequence(Unit *unit, const Node *node)
{
    size_t count = node->List.elts->len;

    if (node->List.ctx == AST_Store)
        emit_unpacking(unit, count);
    generate_values(unit, node->List.elts);
    if (node->List.ctx == AST_Load && node->kind == AST_Tuple)
        emit_tuple(unit, count);
    else if (node->List.ctx == AST_Load)
        emit_op(unit, BC_BUILD_LIST, (int)count);
}

/* A value is evaluated before its key. */
static void generate_dict(Unit *unit, const Node *node)
{
    emit_op(unit, BC_BUILD_MAP, (int)MIN(node->Dict.keys->len, UINT16_MAX));
    for (size_t i = 0; i < node->Dict.keys->len; i++) {
        generate_value(unit, node->Dict.values->items[i]);
        generate_value(unit, node->Dict.keys->items[i]);
        emit_plain(unit, BC_STORE_MAP);
    }
}

static const NodeList *clauses_of(const Node *node)
{
    return node->kind == AST_DictComp ? node->DictComp.generators : node->ListComp.generators;
}

static void generate_element(Unit *unit, const Node *node)
{
    if (node->kind == AST_DictComp)
        generate_value(unit, node->DictComp.value);
    generate_value(unit, node->ListComp.elt);
    if (node->kind == AST_GeneratorExp) {
        emit_plain(unit, BC_YIELD_VALUE);
        emit_plain(unit, BC_POP_TOP);
    } else {
        int opcode = node->kind == AST_ListComp ? BC_LIST_APPEND : node->kind == AST_SetComp ? BC_SET_ADD : BC_MAP_ADD;
        emit_op(unit, opcode, (int)clauses_of(node)->len + 1);
    }
}

static void generate_iterator(Unit *unit, const Node *clause)
{
    generate_value(unit, clause->comprehension.iter);
    emit_plain(unit, BC_GET_ITER);
}

/* The clause's iterator is on the stack. */
static void generate_loops(Unit *unit, const Node *node, size_t index)
{
    const NodeList *clauses = clauses_of(node), *conditions = clauses->items[index]->comprehension.ifs;
    Label *start = label_here(unit), *next = label_new(unit), *end = label_new(unit);

    stack_check(unit->vm);
    emit_jump(unit, BC_FOR_ITER, end);
    generate_value(unit, clauses->items[index]->comprehension.target);
    for (size_t i = 0; i < conditions->len; i++) {
        generate_value(unit, conditions->items[i]);
        emit_jump(unit, BC_POP_JUMP_IF_FALSE, next);
    }
    if (index + 1 < clauses->len) {
        generate_iterator(unit, clauses->items[index + 1]);
        generate_loops(unit, node, index + 1);
    } else {
        generate_element(unit, node);
    }
    label_place(unit, next);
    emit_jump(unit, BC_JUMP_ABSOLUTE, start);
    label_place(unit, end);
}

static NOINLINE Code *comprehension_code(Program *program, const Node *node)
{
    Unit unit;

    unit_begin(&unit, program, scope_for(&program->compilation, node));
    if (node->kind != AST_GeneratorExp)
        emit_op(&unit, node->kind == AST_SetComp ? BC_BUILD_SET : BC_BUILD_MAP, 0);
    emit_op(&unit, BC_LOAD_FAST, 0);
    generate_loops(&unit, node, 0);
    if (node->kind != AST_GeneratorExp)
        emit_plain(&unit, BC_RETURN_VALUE);
    return unit_assemble(&unit, unit.scope->name, NULL);
}

static void generate_comprehension(Unit *unit, const Node *node)
{
    if (node->kind == AST_ListComp)
        emit_op(unit, BC_BUILD_LIST, 0);
    else
        generate_closure(unit, comprehension_code(unit->program, node), 0);
    generate_iterator(unit, clauses_of(node)->items[0]);
    if (node->kind == AST_ListComp)
        generate_loops(unit, node, 0);
    else
        emit_op(unit, BC_CALL_FUNCTION, 1);
}

/* ---- Operators and calls ---- */

static void generate_unary(Unit *unit, const Node *node)
{
    static const uint16_t opcodes[] = {[AST_Invert] = BC_UNARY_INVERT,
                                       [AST_Not] = BC_UNARY_NOT,
                                       [AST_UAdd] = BC_UNARY_POSITIVE,
                                       [AST_USub] = BC_UNARY_NEGATIVE};

    if (node->UnaryOp.op == AST_USub && is_bare_number(node->UnaryOp.operand))
        return emit_constant(unit, negative_literal(unit->vm, node->UnaryOp.operand));
    generate_value(unit, node->UnaryOp.operand);
    emit_unary(unit, opcodes[node->UnaryOp.op]);
}

static void generate_boolean(Unit *unit, const Node *node)
{
    const NodeList *values = node->BoolOp.values;
    Label *end = label_new(unit);

    for (size_t i = 0; i < values->len; i++) {
        if (i > 0)
            emit_jump(unit, node->BoolOp.op == AST_And ? BC_JUMP_IF_FALSE_OR_POP : BC_JUMP_IF_TRUE_OR_POP, end);
        generate_value(unit, values->items[i]);
    }
    label_place(unit, end);
}

static void generate_conditional(Unit *unit, const Node *node)
{
    Label *otherwise = label_new(unit), *end = label_new(unit);

    generate_value(unit, node->IfExp.test);
    emit_jump(unit, BC_POP_JUMP_IF_FALSE, otherwise);
    generate_value(unit, node->IfExp.body);
    emit_jump(unit, BC_JUMP_FORWARD, end);
    label_place(unit, otherwise);
    generate_value(unit, node->IfExp.orelse);
    label_place(unit, end);
}

static void generate_comparison(Unit *unit, const Node *node)
{
    size_t last = node->Compare.ops->len - 1;
    Label *failed = label_new(unit), *end = label_new(unit);

    generate_value(unit, node->Compare.left);
    for (size_t i = 0; i < last; i++) {
        generate_value(unit, node->Compare.comparators->items[i]);
        emit_plain(unit, BC_DUP_TOP);
        emit_plain(unit, BC_ROT_THREE);
        emit_compare(unit, node->Compare.ops->items[i]);
        emit_jump(unit, BC_JUMP_IF_FALSE_OR_POP, failed);
    }
    generate_value(unit, node->Compare.comparators->items[last]);
    emit_compare(unit, node->Compare.ops->items[last]);
    if (last == 0)
        return;
    emit_jump(unit, BC_JUMP_FORWARD, end);
    label_place(unit, failed);
    emit_plain(unit, BC_ROT_TWO);
    emit_plain(unit, BC_POP_TOP);
    label_place(unit, end);
}

/* Whatever their order in the source, keywords are evaluated before `*items`. */
static void generate_call(Unit *unit, const Node *node)
{
    static const uint16_t opcodes[2][2] = {{BC_CALL_FUNCTION, BC_CALL_FUNCTION_KW},
                                           {BC_CALL_FUNCTION_VAR, BC_CALL_FUNCTION_VAR_KW}};
    const NodeList *arguments = node->Call.args, *keywords = node->Call.keywords;
    const Node *items = NULL, *mapping = NULL;
    int counts = 0;

    generate_value(unit, node->Call.func);
    for (size_t i = 0; i < arguments->len; i++) {
        if (arguments->items[i]->kind == AST_Starred) {
            items = arguments->items[i]->Starred.value;
        } else {
            generate_value(unit, arguments->items[i]);
            counts++;
        }
    }
    for (size_t i = 0; i < keywords->len; i++) {
        if (!keywords->items[i]->keyword.arg) {
            mapping = keywords->items[i]->keyword.value;
        } else {
            emit_constant(unit, to_value(keywords->items[i]->keyword.arg));
            generate_value(unit, keywords->items[i]->keyword.value);
            counts += 1 << 8;
        }
    }
    if (items)
        generate_value(unit, items);
    if (mapping)
        generate_value(unit, mapping);
    emit_op(unit, opcodes[items != NULL][mapping != NULL], counts);
}

static void generate_yield(Unit *unit, const Node *node)
{
    if (unit->scope->kind != SCOPE_FUNCTION)
        program_error(unit->program, unit->line, "'yield' outside function");
    generate_or_none(unit, node->Yield.value);
    emit_plain(unit, BC_YIELD_VALUE);
}

static void generate_name(Unit *unit, const Node *node)
{
    if (node->Name.ctx == AST_Load && str_equals_text(node->Name.id, "None"))
        emit_constant(unit, NONE);
    else
        generate_variable(unit, node->Name.id, node->Name.ctx);
}

void generate_value(Unit *unit, const Node *node)
{
    stack_check(unit->vm);
    if (node->span.line > unit->line)
        start_line(unit, node->span.line);
    switch (node->kind) {
    case AST_Constant:
        return emit_constant(unit, node->Constant.value);
    case AST_Name:
        return generate_name(unit, node);
    case AST_Attribute:
    case AST_Subscript:
        generate_operands(unit, node);
        return generate_access(unit, node, node->kind == AST_Attribute ? node->Attribute.ctx : node->Subscript.ctx);
    case AST_Slice:
        return generate_slice_object(unit, node);
    case AST_List:
    case AST_Tuple:
        return generate_sequence(unit, node);
    case AST_Set:
        generate_values(unit, node->Set.elts);
        return emit_op(unit, BC_BUILD_SET, (int)node->Set.elts->len);
    case AST_Dict:
        return generate_dict(unit, node);
    case AST_UnaryOp:
        return generate_unary(unit, node);
    case AST_Repr:
        generate_value(unit, node->Repr.value);
        return emit_plain(unit, BC_UNARY_CONVERT);
    case AST_BinOp:
        generate_value(unit, node->BinOp.left);
        generate_value(unit, node->BinOp.right);
        return emit_binary(unit, node->BinOp.op, false);
    case AST_BoolOp:
        return generate_boolean(unit, node);
    case AST_IfExp:
        return generate_conditional(unit, node);
    case AST_Compare:
        return generate_comparison(unit, node);
    case AST_Call:
        return generate_call(unit, node);
    case AST_Yield:
        return generate_yield(unit, node);
    case AST_Lambda:
        return generate_function_object(unit, node);
    default:
        return generate_comprehension(unit, node);
    }
}

void generate_values(Unit *unit, const NodeList *nodes)
{
    for (size_t i = 0; i < nodes->len; i++)
        generate_value(unit, nodes->items[i]);
}
