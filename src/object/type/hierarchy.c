/* How types relate: subclass lists, compatible layouts, the method resolution order and changes of __bases__. */
#include "heap/interrupt.h"
#include "object/type/slots.h"

bool type_is_subtype(const Type *type, const Type *base)
{
    const Tuple *mro = type->mro;

    if (UNLIKELY(!mro)) { /* Its metaclass's mro() is running. */
        while (type && type != base)
            type = type->base;
        return type;
    }
    for (size_t i = 0; i < mro->len; i++) {
        if (mro->items[i] == to_value(base))
            return true;
    }
    return false;
}

bool has_spec(Vm *vm, Value value, const TypeSpec *spec)
{
    const Type *type = type_of(vm, value);

    if (type->spec == spec)
        return true;

    const Type *base = static_find(vm, spec);
    return base && type_is_subtype(type, base);
}

/* ---- Subclasses ---- */

void type_add_subclass(Vm *vm, Type *base, Type *subclass)
{
    if (base->subclass_count == base->subclass_capacity) {
        size_t live = 0, count = 0;

        for (size_t i = 0; i < base->subclass_count; i++)
            live += base->subclasses[i] != EMPTY;

        size_t capacity = live * 2 + 2;
        Value *subclasses = heap_payload(vm, capacity * sizeof(Value));
        for (size_t i = 0; i < base->subclass_count; i++) {
            if (base->subclasses[i])
                subclasses[count++] = base->subclasses[i];
        }
        gc_init(base->subclasses, subclasses);
        base->subclass_count = (uint32_t)count;
        base->subclass_capacity = (uint32_t)capacity;
    }
    gc_init(base->subclasses[base->subclass_count], to_value(subclass));
    base->subclass_count++;
    gc_touch(vm, base);
}

static void remove_subclass(Type *base, const Type *subclass)
{
    for (size_t i = 0; i < base->subclass_count; i++) {
        if (base->subclasses[i] == to_value(subclass))
            gc_init(base->subclasses[i], EMPTY);
    }
}

static bool has_direct_base(const Type *type, const Type *base)
{
    for (size_t i = 0; i < type->bases->len; i++) {
        if (type->bases->items[i] == to_value(base))
            return true;
    }
    return false;
}

List *type_subclasses(Vm *vm, Type *type)
{
    List *list = list_new(vm, type->subclass_count);

    for (size_t i = 0; i < type->subclass_count; i++) {
        if (type->subclasses[i] && has_direct_base(as_type(type->subclasses[i]), type))
            list_append(vm, list, type->subclasses[i]);
    }
    return list;
}

Type *type_link_family(Type *type)
{
    Type *last = type;

    type->next_in_family = NULL;
    type->in_family = true;
    for (const Type *member = type; member; member = member->next_in_family) {
        for (size_t i = 0; i < member->subclass_count; i++) {
            Type *subclass = (Type *)member->subclasses[i];
            if (!subclass || subclass->in_family)
                continue;
            subclass->in_family = true;
            subclass->next_in_family = NULL;
            last = last->next_in_family = subclass;
        }
    }
    for (Type *member = type; member; member = member->next_in_family)
        member->in_family = false;
    return type;
}

List *type_family(Vm *vm, Type *type)
{
    size_t count = 0;

    for (const Type *member = type_link_family(type); member; member = member->next_in_family)
        count++;

    List *family = list_new(vm, count);
    for (const Type *member = type_link_family(type); member; member = member->next_in_family)
        list_append(vm, family, to_value(member));
    return family;
}

/* ---- Layouts ---- */

/* Whether its instances hold more than its base's, apart from a __dict__. */
static bool extends_layout(const Type *type)
{
    const Shape *shape = type->shape, *base = type->base->shape;

    return shape->attributes_offset != base->attributes_offset || shape->trace != base->trace ||
           shape->release != base->release || !((uint8_t)shape->instance_header & KIND_DERIVED);
}

/* The type that last added to the layout. */
static const Type *solid_base(const Type *type)
{
    while (type->base && !extends_layout(type))
        type = type->base;
    return type;
}

static bool layout_includes(const Type *type, const Type *part)
{
    const Type *solid = solid_base(part);

    while (type && type != solid)
        type = type->base;
    return type;
}

Type *type_best_base(Vm *vm, Tuple *bases)
{
    Type *best = NULL;

    for (size_t i = 0; i < bases->len; i++) {
        if (!is_type(bases->items[i]))
            raise_error(vm, EXC_TypeError, "bases must be types");

        Type *base = as_type(bases->items[i]);
        if (!(base->flags & TYPE_SUBCLASSABLE))
            raise_error(vm, EXC_TypeError, "type '%N' is not an acceptable base type", base);
        if (best && layout_includes(best, base))
            continue;
        if (best && !layout_includes(base, best))
            raise_error(vm, EXC_TypeError, "multiple bases have instance lay-out conflict");
        best = base;
    }
    return best;
}

/* Two classes may each have added the same __slots__ to the same layout. */
static bool same_fields(const Type *left, const Type *right)
{
    left = solid_base(left);
    right = solid_base(right);
    if (left == right)
        return true;
    if (!left->slot_names || !right->slot_names || left->slot_names->len != right->slot_names->len)
        return false;
    return solid_base(left->base) == solid_base(right->base) &&
           memcmp(left->slot_names->items, right->slot_names->items, left->slot_names->len * sizeof(Value)) == 0;
}

void type_require_same_layout(Vm *vm, Type *old, Type *new, const char *attribute)
{
    if (((old->flags ^ new->flags) & (TYPE_HAS_DICT | TYPE_WEAKLY_REFERABLE)) || !same_fields(old, new))
        raise_error(vm, EXC_TypeError, "%s assignment: '%N' object layout differs from '%N'", attribute, new, old);
}

/* ---- C3 linearization ---- */

/* What is left of one of the orders being merged. */
typedef struct {
    const Value *next, *end;
} Order;

static bool in_any_tail(const Order *orders, size_t count, Value class)
{
    for (size_t i = 0; i < count; i++) {
        for (const Value *item = orders[i].next + 1; item < orders[i].end; item++) {
            if (*item == class)
                return true;
        }
    }
    return false;
}

static NORETURN void raise_inconsistent_order(Vm *vm, const Order *orders, size_t count)
{
    Dict *heads = dict_new(vm);

    for (size_t i = 0; i < count; i++) {
        if (orders[i].next < orders[i].end)
            dict_set_str(vm, heads, as_type(*orders[i].next)->name, NONE);
    }
    const List *names = dict_keys(vm, heads);
    raise_error(vm, EXC_TypeError, "Cannot create a consistent method resolution order (MRO) for bases %U",
                str_join(vm, NAME(", "), names->items, names->len));
}

/* Takes off the first head that is in no tail. EMPTY when all the orders are used up. */
static Value take_next(Vm *vm, Order *orders, size_t count)
{
    Value chosen = EMPTY;
    bool any_left = false;

    for (size_t i = 0; i < count && !chosen; i++) {
        if (orders[i].next == orders[i].end)
            continue;
        any_left = true;
        vm_poll_signals(vm);
        if (!in_any_tail(orders, count, *orders[i].next))
            chosen = *orders[i].next;
    }
    if (any_left && !chosen)
        raise_inconsistent_order(vm, orders, count);
    for (size_t i = 0; i < count; i++)
        orders[i].next += orders[i].next < orders[i].end && *orders[i].next == chosen;
    return chosen;
}

List *type_linearize(Vm *vm, Type *type)
{
    const Tuple *bases = type->bases;
    Order *orders = heap_scratch(vm, (bases->len + 1) * sizeof(Order));
    List *result = list_new(vm, 8);

    for (size_t i = 0; i < bases->len; i++) {
        const Type *base = as_type(bases->items[i]);
        if (!base->mro)
            raise_error(vm, EXC_TypeError, "Cannot extend an incomplete type '%N'", base);
        vm_poll_signals(vm);
        for (size_t j = 0; j < i; j++) {
            if (bases->items[j] == bases->items[i])
                raise_error(vm, EXC_TypeError, "duplicate base class %U", base->name);
        }
        orders[i] = (Order){base->mro->items, base->mro->items + base->mro->len};
    }
    orders[bases->len] = (Order){bases->items, bases->items + bases->len};
    list_append(vm, result, to_value(type));
    if (bases->len == 1) {
        list_replace(vm, result, 1, 1, orders[0].next, (size_t)(orders[0].end - orders[0].next));
        return result;
    }
    for (Value next; (next = take_next(vm, orders, bases->len + 1));)
        list_append(vm, result, next);
    return result;
}

static void check_custom_mro(Vm *vm, const Type *type, const Tuple *mro)
{
    if (!mro->len)
        raise_error(vm, EXC_TypeError, "type MRO must not be empty");
    for (size_t i = 0; i < mro->len; i++) {
        if (!is_type(mro->items[i]))
            raise_error(vm, EXC_TypeError, "mro() returned a non-class ('%T')", mro->items[i]);
        if (!layout_includes(type, as_type(mro->items[i])))
            raise_error(vm, EXC_TypeError, "mro() returned base with unsuitable layout ('%N')", as_type(mro->items[i]));
    }
}

/* A custom MRO may name classes that no base leads to. Changes to those must reach the type too. */
static void follow_strangers(Vm *vm, Type *type, const Tuple *mro)
{
    for (size_t i = 0; i < mro->len; i++) {
        Type *ancestor = as_type(mro->items[i]);
        bool known = ancestor == type || has_direct_base(type, ancestor);

        for (size_t j = 0; !known && j < type->bases->len; j++)
            known = type_is_subtype(as_type(type->bases->items[j]), ancestor);
        if (!known) {
            remove_subclass(ancestor, type);
            type_add_subclass(vm, ancestor, type);
        }
    }
}

bool type_compute_mro(Vm *vm, Type *type)
{
    Value self = to_value(type);
    const Tuple *old = type->mro;
    Value method = is_exact_type(self) ? EMPTY : type_lookup(vm, type_of(vm, self), NAME("mro"));
    bool custom = method && method != type_lookup(vm, CORE_TYPE(vm, TYPE), NAME("mro"));
    Tuple *mro = tuple_from_iterable(vm, custom ? call_as_method(vm, method, self, NO_ARGS)
                                                : to_value(type_linearize(vm, type)));

    if (custom) {
        check_custom_mro(vm, type, mro);
        follow_strangers(vm, type, mro);
    }
    if (type->mro != old)
        return false;
    gc_set(vm, type, mro, mro);
    type_modified(vm, type);
    return true;
}

/* ---- Assigning __bases__ ---- */

typedef struct {
    Type *type;
    Tuple *old, *new;
} MroChange;

typedef struct {
    Type *root;
    VECTOR(MroChange) changes;
} Rebasing;

static void recompute_mros(Vm *vm, Rebasing *rebasing, Type *type)
{
    Tuple *old = type->mro;

    stack_check(vm);
    if (!type_compute_mro(vm, type))
        return;
    vector_push(vm, &rebasing->changes, (MroChange){type, old, type->mro});

    const List *subclasses = type_subclasses(vm, type);
    for (size_t i = 0; i < subclasses->len; i++)
        recompute_mros(vm, rebasing, as_type(subclasses->items[i]));
}

static void run_rebasing(Vm *vm, void *data)
{
    Rebasing *rebasing = data;
    recompute_mros(vm, rebasing, rebasing->root);
}

static void undo_rebasing(Vm *vm, const Rebasing *rebasing)
{
    for (size_t i = rebasing->changes.len; i-- > 0;) {
        const MroChange *change = &rebasing->changes.items[i];
        if (change->type->mro == change->new)
            gc_set(vm, change->type, mro, change->old);
    }
    type_modified(vm, rebasing->root);
}

static Tuple *check_new_bases(Vm *vm, const Type *type, Value value)
{
    if (!is_tuple(value))
        raise_error(vm, EXC_TypeError, "can only assign tuple to %N.__bases__, not %T", type, value);

    Tuple *bases = as_tuple(value);
    if (!bases->len)
        raise_error(vm, EXC_TypeError, "can only assign non-empty tuple to %N.__bases__, not ()", type);
    for (size_t i = 0; i < bases->len; i++) {
        if (!is_type(bases->items[i]))
            raise_error(vm, EXC_TypeError, "%N.__bases__ must be tuple of classes, not '%T'", type, bases->items[i]);
        /* While a custom mro() runs, the chain of bases can be ahead of the MRO. */
        const Type *ancestor = as_type(bases->items[i]);
        bool cyclic = type_is_subtype(ancestor, type);
        for (; ancestor && !cyclic; ancestor = ancestor->base)
            cyclic = ancestor == type;
        if (cyclic)
            raise_error(vm, EXC_TypeError, "a __bases__ item causes an inheritance cycle");
    }
    return bases;
}

static void set_bases(Vm *vm, Type *type, Tuple *bases, Type *base)
{
    gc_set(vm, type, bases, bases);
    gc_set(vm, type, base, base);
}

void type_set_bases(Vm *vm, Type *type, Value value)
{
    Tuple *bases = check_new_bases(vm, type, value), *old_bases = type->bases;
    Type *base = type_best_base(vm, bases), *old_base = type->base;
    Rebasing rebasing = {type};

    type_require_same_layout(vm, old_base, base, "__bases__");
    set_bases(vm, type, bases, base);

    Value error = protect(vm, run_rebasing, &rebasing);
    if (error) {
        undo_rebasing(vm, &rebasing);
        if (type->bases == bases)
            set_bases(vm, type, old_bases, old_base);
        rethrow(vm, error);
    }
    if (type->bases != bases) /* mro() assigned them again, and that assignment has done the rest. */
        return;
    for (size_t i = 0; i < old_bases->len; i++)
        remove_subclass(as_type(old_bases->items[i]), type);
    for (size_t i = 0; i < bases->len; i++) {
        remove_subclass(as_type(bases->items[i]), type);
        type_add_subclass(vm, as_type(bases->items[i]), type);
    }
    slots_update_all(vm, type);
}
