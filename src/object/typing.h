/* What the syntax of annotations and type parameters creates. */
#pragma once

#include "object/type.h"

extern const TypeSpec generic_alias_spec, union_type_spec;

/* origin[arguments] */
Value generic_alias_new(Vm *vm, Value origin, Value arguments);

/* left | right for types, aliases and None; NOT_IMPLEMENTED for anything else. */
Value union_type_or(Vm *vm, Value left, Value right);
Tuple *union_type_members(Vm *vm, Value value); /* NULL if it is not a union */

/* The intrinsics of PEP 695 and 696. The evaluate_ arguments are functions, or EMPTY. */
Value type_variable_new(Vm *vm, Value name, Value evaluate_bound, Value evaluate_constraints);
Value parameter_specification_new(Vm *vm, Value name);
Value type_variable_tuple_new(Vm *vm, Value name);
Value type_parameter_set_default(Vm *vm, Value parameter, Value evaluate_default);
Value type_alias_new(Vm *vm, Value name, Value type_parameters, Value evaluate_value);
Value generic_base_new(Vm *vm, Value type_parameters);

/* The rest of what the _typing module offers. */
extern const TypeSpec type_variable_spec, parameter_specification_spec, type_variable_tuple_spec, type_alias_spec;
extern const TypeSpec specification_args_spec, specification_kwargs_spec;
Value typing_no_default(Vm *vm);
Type *typing_generic_class(Vm *vm);
