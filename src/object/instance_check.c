/* isinstance and issubclass. Anything with a tuple for __bases__ can stand in for a class, and an object can claim a
 * class other than its type through __class__. */
#include "heap/interrupt.h"
#include "object/descriptor.h"
#include "object/type/private.h"
#include "object/typing.h"

/* NULL if it is not class-like. */
static Tuple *claimed_bases(Vm *vm, Value class)
{
    Value bases = get_attr_optional(vm, class, NAME("__bases__"));
    return bases && is_tuple(bases) ? as_tuple(bases) : NULL;
}

static void require_class(Vm *vm, Value class, const char *message)
{
    if (!claimed_bases(vm, class))
        raise_error(vm, EXC_TypeError, "%s", message);
}

static bool claims_to_derive(Vm *vm, Value derived, Value class)
{
    vm_descend(vm);
    while (derived != class) {
        const Tuple *bases = claimed_bases(vm, derived);

        if (!bases || !bases->len)
            return false;
        vm_poll_signals(vm);
        if (bases->len > 1) {
            for (size_t i = 0; i < bases->len; i++) {
                if (claims_to_derive(vm, bases->items[i], class))
                    return true;
            }
            return false;
        }
        derived = bases->items[0];
        vm_poll(vm);
    }
    return true;
}

Value claimed_class(Vm *vm, Value value)
{
    Type *type = type_of(vm, value);
    Value (*get)(Vm *, Value, Str *, bool) = type->slots.get_attr;

    if (!(type->flags & TYPE_OVERRIDES_CLASS) && (get == object_get_attr || get == type_get_attr))
        return to_value(type);
    return get_attr_optional(vm, value, NAME("__class__"));
}

bool is_instance_by_bases(Vm *vm, Value value, Value class)
{
    Type *type = type_of(vm, value);

    if (!is_type(class)) {
        require_class(vm, class, "isinstance() arg 2 must be a type, a tuple of types, or a union");
        Value claimed = claimed_class(vm, value);
        return claimed && claims_to_derive(vm, claimed, class);
    }
    if (type_is_subtype(type, as_type(class)))
        return true;

    Value claimed = claimed_class(vm, value);
    return claimed != to_value(type) && claimed && is_type(claimed) &&
           type_is_subtype(as_type(claimed), as_type(class));
}

bool is_subclass_by_bases(Vm *vm, Value derived, Value class)
{
    if (is_type(derived) && is_type(class))
        return type_is_subtype(as_type(derived), as_type(class));
    require_class(vm, derived, "issubclass() arg 1 must be a class");
    require_class(vm, class, "issubclass() arg 2 must be a class, a tuple of classes, or a union");
    return claims_to_derive(vm, derived, class);
}

typedef bool Check(Vm *vm, Value subject, Value class);

/* For a tuple, a union, or a class whose metaclass may have a say. */
static bool check_generally(Vm *vm, Value subject, Value class, Str *hook, Check *check, Check *by_bases)
{
    const Tuple *choices = is_tuple(class) ? as_tuple(class) : is_type(class) ? NULL : union_type_members(vm, class);

    vm_descend(vm);
    if (!choices) {
        Value answer = call_special(vm, class, hook, ARGS(subject));
        return answer ? value_truth(vm, answer) : by_bases(vm, subject, class);
    }
    for (size_t i = 0; i < choices->len; i++) {
        if (check(vm, subject, choices->items[i]))
            return true;
    }
    return false;
}

bool is_instance(Vm *vm, Value value, Value class_or_tuple)
{
    if (to_value(type_of(vm, value)) == class_or_tuple)
        return true;
    if (is_exact_type(class_or_tuple))
        return is_instance_by_bases(vm, value, class_or_tuple);
    return check_generally(vm, value, class_or_tuple, NAME("__instancecheck__"), is_instance, is_instance_by_bases);
}

bool is_subclass(Vm *vm, Value derived, Value class_or_tuple)
{
    if (is_exact_type(class_or_tuple))
        return derived == class_or_tuple || is_subclass_by_bases(vm, derived, class_or_tuple);
    return check_generally(vm, derived, class_or_tuple, NAME("__subclasscheck__"), is_subclass, is_subclass_by_bases);
}
