/* Classic and new-style classes.
 *
 * A classic class is a Type whose metatype is `classobj` and whose MRO is depth first and leaves out object. Its
 * instances are ordinary ones, with shapes and inline caches, and only claim to be of the type `instance`. */
#pragma once

#include "object/descriptor.h"

extern const TypeSpec classic_class_spec, classic_instance_spec;

ALWAYS_INLINE bool is_classic_class(Vm *vm, Value value)
{
    return is_object(value) && shape_of(value)->type->spec == &classic_class_spec;
}

ALWAYS_INLINE bool is_classic_instance(Vm *vm, Value value)
{
    return is_object(value) && is_classic_class(vm, to_value(shape_of(value)->type));
}

/* type(value) */
ALWAYS_INLINE Type *visible_type(Vm *vm, Value value)
{
    return is_classic_instance(vm, value) ? type_from_spec(vm, &classic_instance_spec) : type_of(vm, value);
}

/* The interpreter calls the special methods of a class with object's spec directly. That would skip coercion, and a
 * method that an instance has for itself. */
ALWAYS_INLINE void classic_class_forgo_short_cuts(Type *class)
{
    class->spec = &classic_instance_spec;
}

/* Bound, or EMPTY. A classic instance is asked itself, as for any attribute; any other object's type is. */
Value special_method(Vm *vm, Value value, Str *name);

/* ---- class.c ---- */

/* What the class statement does once its body has run. */
Value class_from_statement(Vm *vm, Value name, Value bases, Value namespace);

/* class_build, but the attributes named in `inert` mean nothing to it, and stay just as they were given. */
Type *class_build_plainly(Vm *vm, Type *metaclass, Str *name, Tuple *bases, Dict *given, const char *inert);

#define PYTHON3_CLASS_NAMES "__hash__ __qualname__ __init_subclass__ __class_getitem__ __classcell__ __classdictcell__"

/* Sets classobj apart from type. */
void classes_divide(Vm *vm);

/* Corrects the slots that the core has worked out by Python 3's names. */
void adapt_class(Vm *vm, Type *type);

/* The slots of type, which classobj shares so that the interpreter takes the same short cuts for both. */
Value class_call(Vm *vm, Value self, const Args *args);
Value class_get_attr(Vm *vm, Value self, Str *name, bool optional);

/* type_store, which also minds the special names that only 2.7 has. */
void class_store(Vm *vm, Type *class, Str *name, Value value);

/* ---- classic_class.c ---- */

Value classic_class_get_attr(Vm *vm, Type *class, Str *name, bool optional);
Value classic_class_instantiate(Vm *vm, Type *class, const Args *args);

/* "module.Name", with a question mark for a module that is not known. */
Str *classic_class_full_name(Vm *vm, Type *class);

/* ---- classic_instance.c ---- */

/* One side of a binary operator: coerces, then calls the method `name`, or `operation` on what coercion gave. */
Value instance_operate(Vm *vm, Value self, Value other, Str *name, BinarySlot *operation, bool reflected);

/* EMPTY if the bound method raises StopIteration. */
Value next_by_method(Vm *vm, Value method);

/* ---- method.c ---- */

/* Gives methods their second layout, and stops a staticmethod being callable itself. */
void methods_divide(Vm *vm);
