/* The data descriptors of native types and __slots__: member_descriptor and getset_descriptor. */
#include "object/descriptor.h"

#include "object/iterators.h"

/* Its struct opens as a MemberDescriptor's does, so the two share their attributes. */
typedef struct AccessorDescriptor {
    Object object;
    REF(Type) owner;
    REF(Str) name;
    const Accessor *accessor;
} AccessorDescriptor;

Value optional_text(Vm *vm, const char *text)
{
    return text ? to_value(str_from_text(vm, text)) : NONE;
}

Value descriptor_qualified_name(Vm *vm, Type *owner, Str *name)
{
    return to_value(str_format(vm, "%U.%U", owner->qualified_name, name));
}

Value reduce_to_getattr(Vm *vm, Value owner, Str *name)
{
    return TUPLE(vm, builtin_named(vm, "getattr"), TUPLE(vm, owner, to_value(name)));
}

bool is_abstract_method(Vm *vm, Value value)
{
    Value flag = value ? get_attr_optional(vm, value, NAME("__isabstractmethod__")) : EMPTY;
    return flag && value_truth(vm, flag);
}

void raise_wrong_receiver(Vm *vm, Str *name, Type *owner, Value instance)
{
    raise_error(vm, EXC_TypeError, "descriptor '%U' for '%N' objects doesn't apply to a '%T' object", name, owner,
                instance);
}

static void check_receiver(Vm *vm, Value self, Value instance)
{
    const MemberDescriptor *descriptor = (MemberDescriptor *)self;

    if (UNLIKELY(!type_accepts(vm, descriptor->owner, instance)))
        raise_wrong_receiver(vm, descriptor->name, descriptor->owner, instance);
}

static Value get_qualified_name(Vm *vm, Value self)
{
    return descriptor_qualified_name(vm, ((MemberDescriptor *)self)->owner, ((MemberDescriptor *)self)->name);
}

static Value descriptor_reduce(Vm *vm, Value self, const Arg *arg)
{
    return reduce_to_getattr(vm, to_value(((MemberDescriptor *)self)->owner), ((MemberDescriptor *)self)->name);
}

static const Member descriptor_members[] = {
    {"__objclass__", offsetof(MemberDescriptor, owner)},
    {"__name__", offsetof(MemberDescriptor, name)},
    {0},
};

/* ---- Members ---- */

Value member_descriptor_new(Vm *vm, Type *owner, Str *name, const Member *member)
{
    MemberDescriptor *descriptor = NEW(vm, member_descriptor_spec);

    gc_init(descriptor->owner, owner);
    gc_init(descriptor->name, name);
    descriptor->member = *member;
    return to_value(descriptor);
}

Value member_read(Vm *vm, const MemberDescriptor *descriptor, Value instance, bool optional)
{
    unsigned flags = descriptor->member.flags;

    check_receiver(vm, to_value(descriptor), instance);

    const void *field = (char *)instance + descriptor->member.offset;
    if (flags & MEMBER_INT)
        return small_int(*(const int *)field);
    if (flags & MEMBER_INDEX)
        return int_from_int64(vm, *(const ptrdiff_t *)field);
    if (flags & MEMBER_BOOL)
        return bool_value(*(const bool *)field);
    if (flags & MEMBER_DOUBLE)
        return float_new(vm, *(const double *)field);

    Value value = *(Field *)field;
    if (!value && !(flags & MEMBER_REQUIRED))
        return NONE;
    if (!value && !optional)
        raise_attribute_error(vm, instance, descriptor->name,
                              str_format(vm, "'%U' object has no attribute '%U'",
                                         type_message_name(vm, type_of(vm, instance)), descriptor->name));
    return value;
}

static Value member_get(Vm *vm, Value self, Value instance, Value owner)
{
    return instance ? member_read(vm, (MemberDescriptor *)self, instance, false) : self;
}

static void member_set_number(Vm *vm, unsigned flags, void *field, Value value)
{
    if (!value)
        raise_error(vm, EXC_TypeError, "can't delete numeric/char attribute");
    if (flags & MEMBER_INT)
        *(int *)field = to_c_int(vm, value);
    else if (flags & MEMBER_INDEX)
        *(ptrdiff_t *)field = to_ptrdiff(vm, value);
    else if (is_bool(value))
        *(bool *)field = value == TRUE;
    else
        raise_error(vm, EXC_TypeError, "attribute value type must be bool");
}

static void member_set(Vm *vm, Value self, Value instance, Value value)
{
    const MemberDescriptor *descriptor = (MemberDescriptor *)self;
    unsigned flags = descriptor->member.flags;

    check_receiver(vm, self, instance);

    void *field = (char *)instance + descriptor->member.offset;
    if (!(flags & MEMBER_WRITABLE))
        raise_error(vm, EXC_AttributeError, "readonly attribute");
    if (flags & (MEMBER_INT | MEMBER_INDEX | MEMBER_BOOL))
        member_set_number(vm, flags, field, value);
    else if (!value && (flags & MEMBER_REQUIRED) && !*(Field *)field)
        raise_error(vm, EXC_AttributeError, "%U", descriptor->name);
    else
        gc_store(vm, instance, field, value);
}

static Value member_repr(Vm *vm, Value self)
{
    const MemberDescriptor *descriptor = (MemberDescriptor *)self;
    return to_value(str_format(vm, "<member '%U' of '%N' objects>", descriptor->name, descriptor->owner));
}

static Value member_doc(Vm *vm, Value self)
{
    return optional_text(vm, ((MemberDescriptor *)self)->member.doc);
}

const TypeSpec member_descriptor_spec = {
    .name = "member_descriptor",
    .size = sizeof(MemberDescriptor),
    .traced = TRACED(MemberDescriptor, owner, name),
    .slots = {.repr = member_repr, .descriptor_get = member_get, .descriptor_set = member_set},
    .methods = (const Method[]){{"__reduce__()", descriptor_reduce, "Say how to pickle it."}, {0}},
    .accessors = (const Accessor[]){{"__doc__", member_doc}, {"__qualname__", get_qualified_name}, {0}},
    .members = descriptor_members,
};

/* ---- Accessors ---- */

Value accessor_descriptor_new(Vm *vm, Type *owner, const Accessor *accessor)
{
    Str *name = static_name(vm, accessor->name);
    AccessorDescriptor *descriptor = NEW(vm, accessor_descriptor_spec);

    gc_init(descriptor->owner, owner);
    gc_init(descriptor->name, name);
    descriptor->accessor = accessor;
    return to_value(descriptor);
}

static Value accessor_get(Vm *vm, Value self, Value instance, Value owner)
{
    if (!instance)
        return self;
    check_receiver(vm, self, instance);
    return ((AccessorDescriptor *)self)->accessor->get(vm, instance);
}

static void accessor_set(Vm *vm, Value self, Value instance, Value value)
{
    const AccessorDescriptor *descriptor = (AccessorDescriptor *)self;

    check_receiver(vm, self, instance);
    if (!descriptor->accessor->set)
        raise_error(vm, EXC_AttributeError, "attribute '%U' of '%N' objects is not writable", descriptor->name,
                    descriptor->owner);
    descriptor->accessor->set(vm, instance, value);
}

static Value accessor_repr(Vm *vm, Value self)
{
    const AccessorDescriptor *descriptor = (AccessorDescriptor *)self;
    return to_value(str_format(vm, "<attribute '%U' of '%N' objects>", descriptor->name, descriptor->owner));
}

static Value accessor_doc(Vm *vm, Value self)
{
    return optional_text(vm, ((AccessorDescriptor *)self)->accessor->doc);
}

const TypeSpec accessor_descriptor_spec = {
    .name = "getset_descriptor",
    .size = sizeof(AccessorDescriptor),
    .traced = TRACED(AccessorDescriptor, owner, name),
    .slots = {.repr = accessor_repr, .descriptor_get = accessor_get, .descriptor_set = accessor_set},
    .accessors = (const Accessor[]){{"__doc__", accessor_doc}, {"__qualname__", get_qualified_name}, {0}},
    .members = descriptor_members,
};
