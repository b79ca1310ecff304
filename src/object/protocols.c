/* Text, containers and iteration for any value, by its type's slots. */
#include "heap/interrupt.h"
#include "object/builder.h"
#include "object/descriptor.h"
#include "object/dialect.h"
#include "object/iterators.h"
#include "object/iterators/ending.h"
#include "object/typing.h"
#include "object/weakref.h"

/* ---- Text ---- */

static Str *require_text(Vm *vm, Value result, const char *method)
{
    Str *text = str_or_null(vm, result);

    if (UNLIKELY(!text))
        raise_error(vm, EXC_TypeError, "%s returned non-string (type %T)", method, result);
    return text;
}

Str *value_repr(Vm *vm, Value value)
{
    vm_descend(vm);
    return require_text(vm, type_of(vm, value)->slots.repr(vm, value), "__repr__");
}

Str *value_str(Vm *vm, Value value)
{
    if (is_exact_str(value))
        return as_str(value);
    vm_descend(vm);
    return require_text(vm, type_of(vm, value)->slots.str(vm, value), "__str__");
}

Str *value_ascii(Vm *vm, Value value)
{
    Str *repr = value_repr(vm, value);
    Builder text;

    if (str_is_ascii(repr))
        return repr;
    builder_start(&text);
    for (size_t i = 0; i < repr->length; i++) {
        uint32_t point = str_code_point_at(vm, repr, i);
        if (point < 0x80)
            builder_add_byte(vm, &text, (int)point);
        else
            builder_add_format(vm, &text, point < 0x100 ? "\\x%02x" : point < 0x10000 ? "\\u%04x" : "\\U%08x", point);
    }
    return builder_to_str(vm, &text);
}

Str *value_format(Vm *vm, Value value, Str *specification)
{
    if (!specification)
        specification = vm->roots.empty_str;
    if (!specification->size && (is_exact_str(value) || is_exact_int(value) || is_exact_float(value)))
        return value_str(vm, value);

    Value result = call_special(vm, value, NAME("__format__"), ARGS(to_value(specification)));
    if (!result)
        raise_error(vm, EXC_TypeError, "Type %T doesn't define __format__", value);
    if (!is_str(result))
        raise_error(vm, EXC_TypeError, "__format__ must return a str, not %T", result);
    return as_str(result);
}

static void leave_repr(Vm *vm, Cleanup *cleanup)
{
    list_take_last(vm, as_list(vm->run.in_repr));
}

Value repr_guarded(Vm *vm, Value container, UnarySlot *write, const char *placeholder)
{
    if (!vm->run.in_repr)
        vm->run.in_repr = to_value(list_new(vm, 8));

    List *open = as_list(vm->run.in_repr);
    Cleanup cleanup;

    for (size_t i = 0; i < open->len; i++) {
        if (open->items[i] == container)
            return to_value(str_from_text(vm, placeholder));
    }
    list_append(vm, open, container);
    cleanup_push(vm, &cleanup, leave_repr);

    Value result = write(vm, container);
    cleanup_run(vm, &cleanup);
    return result;
}

/* ---- Containers ---- */

size_t value_len(Vm *vm, Value value)
{
    const Slots *slots = &type_of(vm, value)->slots;

    if (UNLIKELY(!slots->len))
        raise_error(vm, EXC_TypeError, "object of type '%T' has no len()", value);
    return slots->len(vm, value);
}

/* EMPTY if it has no length. A class's __len__, or a proxy's, may say so with a TypeError. */
static Value optional_len(Vm *vm, Value value)
{
    const Type *type = type_of(vm, value);

    if (!type->slots.len)
        return EMPTY;
    if (!(type->flags & TYPE_IS_CLASS) && type->slots.len != weak_proxy_spec.slots.len)
        return int_from_uint64(vm, type->slots.len(vm, value));
    if (!type_lookup(vm, type_of(vm, value), NAME("__len__"))) /* Every classic instance has the slot. */
        return EMPTY;
    return call_catching(vm, EXC_TypeError, builtin_named(vm, "len"), ARGS(value));
}

size_t value_length_hint(Vm *vm, Value value, size_t otherwise)
{
    Value hint = optional_len(vm, value);
    Value method = hint ? EMPTY : lookup_special(vm, value, NAME("__length_hint__"));

    if (method)
        hint = call_catching(vm, EXC_TypeError, method, NO_ARGS);
    if (!hint || hint == NOT_IMPLEMENTED)
        return otherwise;
    if (!is_int(hint))
        raise_error(vm, EXC_TypeError, "__length_hint__ must be an integer, not %T", hint);

    ptrdiff_t count = to_ptrdiff(vm, hint);
    if (count < 0)
        raise_error(vm, EXC_ValueError, "__length_hint__() should return >= 0");
    return (size_t)count;
}

static NOINLINE Value subscript_class(Vm *vm, Value class, Value key)
{
    if (!is_type(class))
        raise_error(vm, EXC_TypeError, "'%T' object is not subscriptable", class);
    if (as_type(class) == CORE_TYPE(vm, TYPE))
        return generic_alias_new(vm, class, key);

    Value method = get_attr_optional(vm, class, NAME("__class_getitem__"));
    if (!method || method == NONE)
        raise_error(vm, EXC_TypeError, "type '%N' is not subscriptable", as_type(class));
    return CALL(vm, method, key);
}

Value get_item(Vm *vm, Value container, Value key)
{
    BinarySlot *slot = type_of(vm, container)->slots.get_item;
    return LIKELY(slot) ? slot(vm, container, key) : subscript_class(vm, container, key);
}

typedef struct {
    Value mapping, key, result;
} Subscript;

static void run_subscript(Vm *vm, void *data)
{
    Subscript *subscript = data;
    subscript->result = get_item(vm, subscript->mapping, subscript->key);
}

Value get_item_optional(Vm *vm, Value mapping, Value key)
{
    if (is_exact_dict(mapping))
        return dict_get(vm, as_dict(mapping), key);

    Subscript subscript = {mapping, key, EMPTY};
    Value error = protect(vm, run_subscript, &subscript);
    if (error && !exception_is(vm, error, EXC_KeyError))
        rethrow(vm, error);
    return subscript.result;
}

static NORETURN void raise_no_item_store(Vm *vm, Value container, Value key, Value value)
{
    const Slots *slots = &type_of(vm, container)->slots;
    bool by_position = (slots->len || (type_of(vm, container)->flags & TYPE_IS_CLASS)) && has_index(vm, key);

    if (value)
        raise_error(vm, EXC_TypeError, "'%T' object does not support item assignment", container);
    raise_error(vm, EXC_TypeError, "'%T' object %s support item deletion", container,
                by_position ? "doesn't" : "does not");
}

void set_item(Vm *vm, Value container, Value key, Value value)
{
    const Slots *slots = &type_of(vm, container)->slots;

    if (UNLIKELY(!slots->set_item))
        raise_no_item_store(vm, container, key, value);
    slots->set_item(vm, container, key, value);
}

static void run_get_iter(Vm *vm, void *data)
{
    Value *value = data;
    *value = get_iter(vm, *value);
}

Value get_search_iter(Vm *vm, Value container)
{
    Value iterator = container, error = protect(vm, run_get_iter, &iterator);

    if (error && exception_is(vm, error, EXC_TypeError))
        raise_error(vm, EXC_TypeError, "argument of type '%T' is not iterable", container);
    if (error)
        rethrow(vm, error);
    return iterator;
}

bool value_contains(Vm *vm, Value container, Value item)
{
    const Slots *slots = &type_of(vm, container)->slots;

    if (LIKELY(slots->contains))
        return slots->contains(vm, container, item);
    for (Value iterator = get_search_iter(vm, container), candidate; (candidate = iter_next(vm, iterator));) {
        if (values_equal(vm, candidate, item))
            return true;
    }
    return false;
}

bool is_sequence(Vm *vm, Value value)
{
    const Type *type = type_of(vm, value);
    return type->slots.get_item && !(type->flags & TYPE_MAPPING_ONLY) && !is_dict(value);
}

/* ---- Iteration ---- */

bool is_iterable(Vm *vm, Value value)
{
    return type_of(vm, value)->slots.iter || is_sequence(vm, value);
}

Value get_iter(Vm *vm, Value iterable)
{
    UnarySlot *slot = type_of(vm, iterable)->slots.iter;

    if (UNLIKELY(!slot)) {
        if (!is_sequence(vm, iterable))
            raise_error(vm, EXC_TypeError, "'%T' object is not iterable", iterable);
        return sequence_iterator_new(vm, iterable);
    }

    Value iterator = slot(vm, iterable);
    if (UNLIKELY(!type_of(vm, iterator)->slots.next))
        raise_error(vm, EXC_TypeError, "iter() returned non-iterator of type '%T'", iterator);
    return iterator;
}

/* Iterators nest, as in map(f, map(f, ...)), and a class can lose its __next__. */
Value iter_next(Vm *vm, Value iterator)
{
    vm_descend(vm);

    UnarySlot *slot = shape_of(iterator)->type->slots.next;
    if (UNLIKELY(!slot))
        raise_error(vm, EXC_TypeError, "'%T' object is not an iterator", iterator);

    Value item = slot(vm, iterator);
    return LIKELY(item) ? item : iteration_end(vm, EMPTY);
}

Value iter_self(Vm *vm, Value self)
{
    return self;
}
