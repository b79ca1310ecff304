/* SyntaxWarnings for code that is legal but can only be a mistake. */
#include "compiler/generate/unit.h"

/* The type that an expression is sure to have, or NULL. */
static Type *evident_type(Vm *vm, const Node *node)
{
    switch (node->kind) {
    case AST_Constant:
        return type_of(vm, node->Constant.value);
    case AST_Tuple:
        return CORE_TYPE(vm, TUPLE);
    case AST_List:
    case AST_ListComp:
        return CORE_TYPE(vm, LIST);
    case AST_Dict:
    case AST_DictComp:
        return CORE_TYPE(vm, DICT);
    case AST_Set:
    case AST_SetComp:
        return CORE_TYPE(vm, SET);
    case AST_GeneratorExp:
        return CORE_TYPE(vm, GENERATOR);
    case AST_Lambda:
        return CORE_TYPE(vm, FUNCTION);
    case AST_JoinedStr:
    case AST_FormattedValue:
        return CORE_TYPE(vm, STR);
    default:
        return NULL;
    }
}

void lint_call(Unit *unit, const Node *call)
{
    const Node *callee = call->Call.func;
    Type *type = evident_type(unit->vm, callee);

    if (type && callee->kind != AST_Lambda)
        unit_warning(unit, callee->span, "'%N' object is not callable; perhaps you missed a comma?", type);
}

void lint_subscript(Unit *unit, const Node *subscript)
{
    Vm *vm = unit->vm;
    const Node *container = subscript->Subscript.value;
    Type *type = evident_type(vm, container), *index = evident_type(vm, subscript->Subscript.slice);

    if (!type || type == CORE_TYPE(vm, DICT))
        return;
    if (!type->slots.get_item)
        unit_warning(unit, container->span, "'%N' object is not subscriptable; perhaps you missed a comma?", type);
    else if (index && !type_is_subtype(index, CORE_TYPE(vm, INT)))
        unit_warning(unit, container->span,
                     "%N indices must be integers or slices, not %N; perhaps you missed a comma?", type, index);
}

static bool is_literal_without_identity(const Node *node)
{
    if (node->kind != AST_Constant)
        return false;
    Value value = node->Constant.value;
    return value != NONE && value != ELLIPSIS && !is_bool(value);
}

void lint_comparison(Unit *unit, const Node *comparison)
{
    const Node *left = comparison->Compare.left;

    for (size_t i = 0; i < comparison->Compare.ops->len; i++) {
        const Node *right = comparison->Compare.comparators->items[i];
        const Node *literal = is_literal_without_identity(left) ? left : right;
        int op = comparison->Compare.ops->items[i];

        if ((op == AST_Is || op == AST_IsNot) && is_literal_without_identity(literal)) {
            unit_warning(unit, comparison->span, "\"%s\" with '%T' literal. Did you mean \"%s\"?",
                         op == AST_Is ? "is" : "is not", literal->Constant.value, op == AST_Is ? "==" : "!=");
            return;
        }
        left = right;
    }
}

void lint_assertion(Unit *unit, const Node *assertion)
{
    const Node *test = assertion->Assert.test;

    if ((test->kind == AST_Tuple && test->Tuple.elts->len) ||
        (test->kind == AST_Constant && is_tuple(test->Constant.value) && as_tuple(test->Constant.value)->len))
        unit_warning(unit, assertion->span, "assertion is always true, perhaps remove parentheses?");
}
