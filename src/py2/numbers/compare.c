/* Three-way comparison, which settles whatever the rich comparisons decline: __cmp__, then coercion, then an order of
 * all values by their types' names. */
#include "heap/interrupt.h"
#include "object/arithmetic.h"
#include "object/set.h"
#include "py2/classes/classes.h"
#include "py2/numbers/numbers.h"
#include "py2/text/strings.h"

enum { UNDECIDED = 2 };

#define SIGN_OF_DIFFERENCE(left, right) (((left) > (right)) - ((left) < (right)))

Value compare_declined(Vm *vm, Value self, Value other, CompareOp op)
{
    return NOT_IMPLEMENTED;
}

/* ---- Native types ---- */

/* The least key whose value `other` lacks, or EMPTY. */
static Value least_differing_key(Vm *vm, Dict *dict, Dict *other)
{
    Value least = EMPTY, key, value;

    for (size_t position = 0; dict_next(dict, &position, &key, &value);) {
        if (least && compare_truth(vm, COMPARE_LT, least, key))
            continue;

        Value counterpart = dict_get(vm, other, key);
        if (!counterpart || !values_equal(vm, value, counterpart))
            least = key;
    }
    return least;
}

static int order_dicts(Vm *vm, Dict *left, Dict *right)
{
    if (dict_len(left) != dict_len(right))
        return SIGN_OF_DIFFERENCE(dict_len(left), dict_len(right));

    Value left_key = least_differing_key(vm, left, right);
    Value right_key = left_key ? least_differing_key(vm, right, left) : EMPTY;
    if (!right_key)
        return 0;

    int order = compare_three_ways(vm, left_key, right_key);
    return order ? order
                 : compare_three_ways(vm, to_value_or_none(dict_get(vm, left, left_key)),
                                      to_value_or_none(dict_get(vm, right, right_key)));
}

static int order_natively(Vm *vm, Value left, Value right)
{
    if (is_int(left) && is_int(right))
        return int_order(left, right);
    if (is_dict(left) && is_dict(right))
        return order_dicts(vm, as_dict(left), as_dict(right));
    if (is_cell(left) && is_cell(right) && as_cell(left)->contents && as_cell(right)->contents)
        return compare_three_ways(vm, as_cell(left)->contents, as_cell(right)->contents);
    return UNDECIDED;
}

Value native_cmp(Vm *vm, Value self, const Arg *arg)
{
    int order = order_natively(vm, self, arg[0].value);

    if (order == UNDECIDED)
        raise_error(vm, EXC_TypeError, "%T.__cmp__(x,y) requires y to be a '%T', not a '%T'", self, self, arg[0].value);
    return small_int(order);
}

/* ---- __cmp__ ---- */

static bool has_own_cmp(Vm *vm, Value value)
{
    Type *type = type_of(vm, value);

    if (!(type->flags & TYPE_IS_CLASS))
        return false;

    Value method = type_lookup(vm, type, NAME("__cmp__"));
    return is_classic_instance(vm, value) || (method && !has_exact_kind(method, KIND_NATIVE_METHOD));
}

static int ask_cmp(Vm *vm, Value self, Value other)
{
    Value method = has_own_cmp(vm, self) ? special_method(vm, self, NAME("__cmp__")) : EMPTY;
    Value result = method ? CALL(vm, method, other) : NOT_IMPLEMENTED;

    if (result == NOT_IMPLEMENTED)
        return UNDECIDED;
    if (!is_int(result) && (!is_number(vm, result) || is_complex(result)))
        raise_error(vm, EXC_TypeError, "comparison did not return an int");
    return int_sign(is_int(result) ? result : number_as_integer(vm, result));
}

static int ask_both(Vm *vm, Value left, Value right)
{
    int order = ask_cmp(vm, left, right);

    if (order != UNDECIDED)
        return order;
    order = ask_cmp(vm, right, left);
    return order == UNDECIDED ? UNDECIDED : -order;
}

/* ---- Any values ---- */

/* Numbers come before all else but None. */
static const Str *name_for_order(Vm *vm, Value value)
{
    return is_number(vm, value) ? vm->roots.empty_str : type_display_name(vm, type_of(vm, value));
}

static int order_arbitrarily(Vm *vm, Value left, Value right)
{
    Value left_type = to_value(visible_type(vm, left)), right_type = to_value(visible_type(vm, right));

    if (left_type == right_type)
        return SIGN_OF_DIFFERENCE(value_identity(vm, left), value_identity(vm, right));
    if (left == NONE || right == NONE)
        return left == NONE ? -1 : 1;

    int order = str_order(name_for_order(vm, left), name_for_order(vm, right));
    return order ? SIGN_OF_DIFFERENCE(order, 0)
                 : SIGN_OF_DIFFERENCE(value_identity(vm, left_type), value_identity(vm, right_type));
}

static int order_without_rich(Vm *vm, Value left, Value right)
{
    Value first = left, second = right;
    bool is_classic = is_classic_instance(vm, left) || is_classic_instance(vm, right);
    int order;

    stack_check(vm);
    if (is_classic && numbers_coerce(vm, &first, &second) && !is_classic_instance(vm, first) &&
        !is_classic_instance(vm, second))
        return compare_three_ways(vm, first, second);
    if ((order = ask_both(vm, first, second)) != UNDECIDED)
        return order;
    if ((order = order_natively(vm, first, second)) != UNDECIDED)
        return order;

    bool may_coerce = !is_classic && (type_of(vm, left)->flags | type_of(vm, right)->flags) & TYPE_IS_CLASS;
    if (may_coerce && numbers_coerce(vm, &first, &second) && (first != left || second != right) &&
        type_of(vm, first) == type_of(vm, second))
        return compare_three_ways(vm, first, second);
    return order_arbitrarily(vm, left, right);
}

Value compare_by_order(Vm *vm, CompareOp op, Value left, Value right)
{
    bool are_native = !((type_of(vm, left)->flags | type_of(vm, right)->flags) & TYPE_IS_CLASS);

    if (are_native && (op == COMPARE_EQ || op == COMPARE_NE))
        return bool_value((left == right) == (op == COMPARE_EQ));
    return bool_value(order_satisfies(order_without_rich(vm, left, right), op));
}

static Value compare_richly(Vm *vm, CompareOp op, Value left, Value right)
{
    CompareOp mirrored = op == COMPARE_LT ? COMPARE_GT : op == COMPARE_GT ? COMPARE_LT : op;
    Value result = type_of(vm, left)->slots.compare(vm, left, right, op);

    return result != NOT_IMPLEMENTED ? result : type_of(vm, right)->slots.compare(vm, right, left, mirrored);
}

int compare_three_ways(Vm *vm, Value left, Value right)
{
    static const CompareOp by_order[] = {COMPARE_EQ, COMPARE_LT, COMPARE_GT};
    static const int orders[] = {0, -1, 1};

    if (left == right)
        return 0;
    if (both_small_ints(left, right))
        return as_small_int(left) < as_small_int(right) ? -1 : 1;
    if (is_any_set(left) && is_any_set(right) && !has_own_cmp(vm, left))
        raise_error(vm, EXC_TypeError, "cannot compare sets using cmp()");
    vm_descend(vm);

    bool cmp_leads = type_of(vm, left) == type_of(vm, right) && has_own_cmp(vm, left) && !is_classic_instance(vm, left);
    for (size_t i = 0; i < COUNT_OF(by_order) && !cmp_leads; i++) {
        Value result = compare_richly(vm, by_order[i], left, right);
        if (result != NOT_IMPLEMENTED && value_truth(vm, result))
            return orders[i];
    }
    return order_without_rich(vm, left, right);
}
