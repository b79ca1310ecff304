/* Slot wrappers: how Python code calls a native type's slots, as `int.__add__` or bound as `(1).__add__`. */
#include "object/buffer.h"
#include "object/iterators/ending.h"
#include "object/type/slots.h"

typedef void StoreSlot(Vm *vm, Value self, Value key, Value value);
typedef Value RepeatSlot(Vm *vm, Value self, ptrdiff_t count);

#define WRAPPER(name) static Value name(Vm *vm, const SlotRow *row, Type *owner, Value self, const Args *args)
#define WRAPPED(Slot) ((Slot *)slot_at(&owner->slots, row->offset))

/* The argument at `index`, or EMPTY if there are fewer. */
static Value argument_at(const Args *args, size_t index)
{
    return index < args->count ? args->values[index] : EMPTY;
}

static Value unless_none(Value value)
{
    return value == NONE ? EMPTY : value;
}

WRAPPER(wrap_unary)
{
    return WRAPPED(UnarySlot)(vm, self);
}

WRAPPER(wrap_binary)
{
    return WRAPPED(BinarySlot)(vm, self, args->values[0]);
}

WRAPPER(wrap_reflected)
{
    return WRAPPED(BinarySlot)(vm, args->values[0], self);
}

static Value power_by_slots(Vm *vm, const Slots *slots, Value base, Value exponent, Value modulus)
{
    if (!unless_none(modulus))
        return slots->binary[BINARY_POWER](vm, base, exponent);
    return slots->modular_power ? slots->modular_power(vm, base, exponent, modulus) : NOT_IMPLEMENTED;
}

WRAPPER(wrap_power)
{
    return power_by_slots(vm, &owner->slots, self, args->values[0], argument_at(args, 1));
}

WRAPPER(wrap_reflected_power)
{
    return power_by_slots(vm, &owner->slots, args->values[0], self, argument_at(args, 1));
}

WRAPPER(wrap_compare)
{
    return owner->slots.compare(vm, self, args->values[0], (CompareOp)row->operation);
}

WRAPPER(wrap_hash)
{
    return int_from_int64(vm, owner->slots.hash(vm, self));
}

WRAPPER(wrap_truth)
{
    return bool_value(owner->slots.truth(vm, self));
}

WRAPPER(wrap_len)
{
    return int_from_uint64(vm, owner->slots.len(vm, self));
}

WRAPPER(wrap_call)
{
    return owner->slots.call(vm, self, args);
}

WRAPPER(wrap_init)
{
    return native_call(vm, owner->initializer, self, args);
}

WRAPPER(wrap_get_attr)
{
    return owner->slots.get_attr(vm, self, attribute_name(vm, args->values[0]), false);
}

WRAPPER(wrap_set_attr)
{
    /* Going round type's own slot would change a class behind the back of every cache. */
    if (is_type(self) && owner->slots.set_attr != CORE_TYPE(vm, TYPE)->slots.set_attr)
        raise_error(vm, EXC_TypeError, "can't apply this %s to %T object", row->name, self);
    owner->slots.set_attr(vm, self, attribute_name(vm, args->values[0]), argument_at(args, 1));
    return NONE;
}

WRAPPER(wrap_descriptor_get)
{
    Value instance = unless_none(args->values[0]), class = unless_none(argument_at(args, 1));

    if (!instance && !class)
        raise_error(vm, EXC_TypeError, "__get__(None, None) is invalid");
    return owner->slots.descriptor_get(vm, self, instance, class);
}

WRAPPER(wrap_store)
{
    WRAPPED(StoreSlot)(vm, self, args->values[0], argument_at(args, 1));
    return NONE;
}

WRAPPER(wrap_contains)
{
    return bool_value(owner->slots.contains(vm, self, args->values[0]));
}

WRAPPER(wrap_next)
{
    return iteration_step_or_raise(vm, owner->slots.next, self);
}

WRAPPER(wrap_repeat)
{
    return WRAPPED(RepeatSlot)(vm, self, to_ptrdiff(vm, args->values[0]));
}

WRAPPER(wrap_get_buffer)
{
    return memoryview_from_slots(vm, self, &owner->slots, to_c_int(vm, args->values[0]));
}

WRAPPER(wrap_release_buffer)
{
    Value view = args->values[0];

    if (!has_spec(vm, view, &memoryview_spec))
        raise_error(vm, EXC_TypeError, "expected a memoryview object");
    if (!memoryview_exporter(view))
        return NONE;
    if (memoryview_exporter(view) != self)
        raise_error(vm, EXC_ValueError, "memoryview's buffer does not point to this object");
    memoryview_release(vm, view);
    return NONE;
}

WRAPPER(wrap_finalize)
{
    owner->slots.finalize(vm, self);
    return NONE;
}

const SlotForm form_unary = {wrap_unary, "($self, /)", 0, 0};
const SlotForm form_binary = {wrap_binary, "($self, value, /)", 1, 1};
const SlotForm form_reflected = {wrap_reflected, "($self, value, /)", 1, 1};
const SlotForm form_power = {wrap_power, "($self, value, mod=None, /)", 1, 2};
const SlotForm form_reflected_power = {wrap_reflected_power, "($self, value, mod=None, /)", 1, 2};
const SlotForm form_compare = {wrap_compare, "($self, value, /)", 1, 1};
const SlotForm form_hash = {wrap_hash, "($self, /)", 0, 0};
const SlotForm form_truth = {wrap_truth, "($self, /)", 0, 0};
const SlotForm form_len = {wrap_len, "($self, /)", 0, 0};
const SlotForm form_call = {wrap_call, "($self, /, *args, **kwargs)", 0, -1};
const SlotForm form_init = {wrap_init, "($self, /, *args, **kwargs)", 0, -1};
const SlotForm form_get_attr = {wrap_get_attr, "($self, name, /)", 1, 1};
const SlotForm form_set_attr = {wrap_set_attr, "($self, name, value, /)", 2, 2};
const SlotForm form_delete_attr = {wrap_set_attr, "($self, name, /)", 1, 1};
const SlotForm form_descriptor_get = {wrap_descriptor_get, "($self, instance, owner=None, /)", 1, 2};
const SlotForm form_descriptor_set = {wrap_store, "($self, instance, value, /)", 2, 2};
const SlotForm form_descriptor_delete = {wrap_store, "($self, instance, /)", 1, 1};
const SlotForm form_get_item = {wrap_binary, "($self, key, /)", 1, 1};
const SlotForm form_set_item = {wrap_store, "($self, key, value, /)", 2, 2};
const SlotForm form_delete_item = {wrap_store, "($self, key, /)", 1, 1};
const SlotForm form_contains = {wrap_contains, "($self, key, /)", 1, 1};
const SlotForm form_next = {wrap_next, "($self, /)", 0, 0};
const SlotForm form_repeat = {wrap_repeat, "($self, value, /)", 1, 1};
const SlotForm form_get_buffer = {wrap_get_buffer, "($self, flags, /)", 1, 1};
const SlotForm form_release_buffer = {wrap_release_buffer, "($self, buffer, /)", 1, 1};
const SlotForm form_finalize = {wrap_finalize, "($self, /)", 0, 0};

/* ---- wrapper_descriptor, and method-wrapper, whose struct opens the same way ---- */

typedef struct BoundWrapper {
    WrapperDescriptor wrapper;
    Field self;
} BoundWrapper;

static const TypeSpec bound_wrapper_spec;

Value wrapper_descriptor_new(Vm *vm, Type *owner, const SlotRow *row)
{
    WrapperDescriptor *wrapper = NEW(vm, wrapper_descriptor_spec);

    gc_init(wrapper->owner, owner);
    wrapper->row = row;
    return to_value(wrapper);
}

static NORETURN void raise_bad_arguments(Vm *vm, const SlotRow *row, const Args *args)
{
    const SlotForm *form = row->form;
    bool too_few = args->count < (size_t)form->least;
    int limit = too_few ? form->least : form->most;
    const char *bound = form->least == form->most ? "" : too_few ? "at least " : "at most ";

    if (args->keywords)
        raise_error(vm, EXC_TypeError, "wrapper %s() takes no keyword arguments", row->name);
    raise_error(vm, EXC_TypeError, "%s%sexpected %s%d argument%s, got %zu", form->most > 1 ? row->name : "",
                form->most > 1 ? " " : "", bound, limit, limit == 1 ? "" : "s", args->count);
}

static Value wrapper_run(Vm *vm, const WrapperDescriptor *wrapper, Value self, const Args *args)
{
    const SlotForm *form = wrapper->row->form;

    if (form->most >= 0 && (args->keywords || args->count < (size_t)form->least || args->count > (size_t)form->most))
        raise_bad_arguments(vm, wrapper->row, args);
    stack_check(vm);
    return form->wrapper(vm, wrapper->row, wrapper->owner, self, args);
}

Value wrapper_descriptor_call(Vm *vm, WrapperDescriptor *wrapper, Value self, const Args *args)
{
    if (!type_accepts(vm, wrapper->owner, self))
        raise_error(vm, EXC_TypeError, "descriptor '%s' requires a '%N' object but received a '%T'", wrapper->row->name,
                    wrapper->owner, self);
    return wrapper_run(vm, wrapper, self, args);
}

static Value wrapper_call(Vm *vm, Value self, const Args *args)
{
    WrapperDescriptor *wrapper = (WrapperDescriptor *)self;

    if (!args->count)
        raise_error(vm, EXC_TypeError, "descriptor '%s' of '%N' object needs an argument", wrapper->row->name,
                    wrapper->owner);

    Args rest = args_after_first(args);
    return wrapper_descriptor_call(vm, wrapper, args->values[0], &rest);
}

static Value wrapper_name(Vm *vm, Value self)
{
    return to_value(static_name(vm, ((WrapperDescriptor *)self)->row->name));
}

static Value wrapper_get(Vm *vm, Value self, Value instance, Value class)
{
    const WrapperDescriptor *wrapper = (WrapperDescriptor *)self;

    if (!instance)
        return self;
    if (!type_accepts(vm, wrapper->owner, instance))
        raise_wrong_receiver(vm, as_str(wrapper_name(vm, self)), wrapper->owner, instance);

    BoundWrapper *bound = NEW(vm, bound_wrapper_spec);
    gc_init(bound->wrapper.owner, wrapper->owner);
    bound->wrapper.row = wrapper->row;
    gc_init(bound->self, instance);
    return to_value(bound);
}

static Value wrapper_qualified_name(Vm *vm, Value self)
{
    return descriptor_qualified_name(vm, ((WrapperDescriptor *)self)->owner, as_str(wrapper_name(vm, self)));
}

static Value wrapper_doc(Vm *vm, Value self)
{
    return optional_text(vm, ((WrapperDescriptor *)self)->row->doc);
}

static Value wrapper_text_signature(Vm *vm, Value self)
{
    return optional_text(vm, ((WrapperDescriptor *)self)->row->form->text_signature);
}

static Value wrapper_repr(Vm *vm, Value self)
{
    const WrapperDescriptor *wrapper = (WrapperDescriptor *)self;
    return to_value(str_format(vm, "<slot wrapper '%s' of '%N' objects>", wrapper->row->name, wrapper->owner));
}

static Value wrapper_reduce(Vm *vm, Value self, const Arg *arg)
{
    return reduce_to_getattr(vm, to_value(((WrapperDescriptor *)self)->owner), as_str(wrapper_name(vm, self)));
}

static Value bound_wrapper_call(Vm *vm, Value self, const Args *args)
{
    const BoundWrapper *bound = (BoundWrapper *)self;
    return wrapper_run(vm, &bound->wrapper, bound->self, args);
}

static Value bound_wrapper_repr(Vm *vm, Value self)
{
    const BoundWrapper *bound = (BoundWrapper *)self;
    return to_value(str_format(vm, "<method-wrapper '%s' of %T object at 0x%zx>", bound->wrapper.row->name, bound->self,
                               shown_address(vm, bound->self)));
}

static Value bound_wrapper_compare(Vm *vm, Value self, Value other, CompareOp op)
{
    const BoundWrapper *left = (BoundWrapper *)self, *right = (BoundWrapper *)other;

    if ((op != COMPARE_EQ && op != COMPARE_NE) || type_of(vm, other) != type_of(vm, self))
        return NOT_IMPLEMENTED;

    bool same = left->self == right->self && left->wrapper.row == right->wrapper.row &&
                left->wrapper.owner == right->wrapper.owner;
    return bool_value(same == (op == COMPARE_EQ));
}

static Hash bound_wrapper_hash(Vm *vm, Value self)
{
    return (identity_hash(vm, ((BoundWrapper *)self)->self) ^ str_hash(vm, as_str(wrapper_name(vm, self)))) & INT64_MAX;
}

static Value bound_wrapper_reduce(Vm *vm, Value self, const Arg *arg)
{
    return reduce_to_getattr(vm, ((BoundWrapper *)self)->self, as_str(wrapper_name(vm, self)));
}

static const Accessor wrapper_accessors[] = {
    {"__name__", wrapper_name},
    {"__qualname__", wrapper_qualified_name},
    {"__doc__", wrapper_doc},
    {"__text_signature__", wrapper_text_signature},
    {0},
};

const TypeSpec wrapper_descriptor_spec = {
    .name = "wrapper_descriptor",
    .size = sizeof(WrapperDescriptor),
    .flags = TYPE_BINDS_AS_METHOD,
    .traced = TRACED(WrapperDescriptor, owner, owner),
    .slots = {.repr = wrapper_repr, .call = wrapper_call, .descriptor_get = wrapper_get},
    .methods = (const Method[]){{"__reduce__()", wrapper_reduce, "Say how to pickle it."}, {0}},
    .accessors = wrapper_accessors,
    .members = (const Member[]){{"__objclass__", offsetof(WrapperDescriptor, owner)}, {0}},
};

static const Member bound_wrapper_members[] = {
    {"__objclass__", offsetof(WrapperDescriptor, owner)},
    {"__self__", offsetof(BoundWrapper, self)},
    {0},
};

static const TypeSpec bound_wrapper_spec = {
    .name = "method-wrapper",
    .size = sizeof(BoundWrapper),
    .traced = TRACED(WrapperDescriptor, owner, owner) | TRACED(BoundWrapper, self, self),
    .slots = {.repr = bound_wrapper_repr,
              .hash = bound_wrapper_hash,
              .compare = bound_wrapper_compare,
              .call = bound_wrapper_call},
    .methods = (const Method[]){{"__reduce__()", bound_wrapper_reduce, "Say how to pickle it."}, {0}},
    .accessors = wrapper_accessors,
    .members = bound_wrapper_members,
};
