/* The descriptor protocol, and the descriptors that native types are made of. */
#pragma once

#include "object/function.h"
#include "object/object.h"

extern const TypeSpec accessor_descriptor_spec, class_method_descriptor_spec;

Value member_descriptor_new(Vm *vm, Type *owner, Str *name, const Member *member);
Value accessor_descriptor_new(Vm *vm, Type *owner, const Accessor *accessor);

/* Gives EMPTY in place of AttributeError if `optional`. */
Value member_read(Vm *vm, const MemberDescriptor *descriptor, Value instance, bool optional);

/* A row as a class attribute: a method descriptor, or what its @classmethod or @staticmethod asks for. */
Value method_descriptor_new(Vm *vm, Type *owner, const Method *method);

/* A row that belongs to a type and is called through native_call. */
Native *native_method_new(Vm *vm, Type *owner, const Method *method);

/* Checks the type of self, and calls a method descriptor. */
Value native_method_call(Vm *vm, Native *native, Value self, const Args *args);

Value static_method_new(Vm *vm, Value callable);
Value class_method_new(Vm *vm, Value callable);

/* An AttributeError that knows its object and name. */
NORETURN void raise_attribute_error(Vm *vm, Value object, Str *name, Str *message);

/* Gives an AttributeError its name and obj, from which a traceback suggests a spelling, unless it has either. */
void attribute_error_complete(Vm *vm, Value exception, Value object, Str *name);

/* module's get_attr slot. */
Value module_get_attr(Vm *vm, Value self, Str *name, bool optional);

NORETURN void raise_wrong_receiver(Vm *vm, Str *name, Type *owner, Value instance);

ALWAYS_INLINE bool type_accepts(Vm *vm, const Type *owner, Value instance)
{
    const Type *type = type_of(vm, instance);
    return type == owner || type_is_subtype(type, owner);
}

/* What a class attribute gives when it is read from `instance`, or from the class `owner` if that is EMPTY. */
ALWAYS_INLINE Value descriptor_bind(Vm *vm, Value attribute, Value instance, Type *owner)
{
    const Slots *slots = &type_of(vm, attribute)->slots;
    return slots->descriptor_get ? slots->descriptor_get(vm, attribute, instance, to_value(owner)) : attribute;
}

/* The same; if `optional`, gives EMPTY in place of AttributeError. */
Value descriptor_read(Vm *vm, Value attribute, Value instance, Type *owner, bool optional);

ALWAYS_INLINE bool is_data_descriptor(Vm *vm, Value attribute)
{
    const Slots *slots = &type_of(vm, attribute)->slots;
    return slots->descriptor_set && slots->descriptor_get;
}

ALWAYS_INLINE bool binds_as_method(Vm *vm, Value attribute)
{
    return is_exact_function(attribute) || (type_of(vm, attribute)->flags & TYPE_BINDS_AS_METHOD);
}

/* Binds an attribute found on the type of self, and calls it. */
Value call_as_method(Vm *vm, Value attribute, Value self, const Args *args);

/* Gives EMPTY if the call raises this kind of exception. */
Value call_catching(Vm *vm, ExceptionId id, Value callable, const Args *args);

/* get_iter, with the complaint that `in` makes. */
Value get_search_iter(Vm *vm, Value container);

/* value.__class__, or EMPTY. */
Value claimed_class(Vm *vm, Value value);

/* Whether value.__isabstractmethod__ is true. The value may be EMPTY. */
bool is_abstract_method(Vm *vm, Value value);

/* "Owner.name", and the __reduce__ result that stands for getattr(owner, name). */
Value descriptor_qualified_name(Vm *vm, Type *owner, Str *name);
Value reduce_to_getattr(Vm *vm, Value owner, Str *name);

/* type_full_name, but without the module __main__ either. */
Str *type_message_name(Vm *vm, Type *type);

/* A str, or None for NULL. */
Value optional_text(Vm *vm, const char *text);

/* The arguments without the first. */
ALWAYS_INLINE Args args_after_first(const Args *args)
{
    return (Args){args->values + 1, args->count - 1, args->keywords};
}

ALWAYS_INLINE size_t args_keyword_count(const Args *args)
{
    return args->keywords ? args->keywords->len : 0;
}

/* A new dict of the keyword arguments. */
Dict *args_keyword_dict(Vm *vm, const Args *args);

/* The address that a default repr shows, for "0x%zx". */
ALWAYS_INLINE size_t shown_address(Vm *vm, Value value)
{
    return value_identity(vm, value);
}
