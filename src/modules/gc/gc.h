/* gc: what the parts of the module share. */
#pragma once

#include "base/pointer_table.h"
#include "heap/inspect.h"
#include "object/module.h"
#include "object/object.h"

enum { GENERATIONS = 3 };

/* objects.c */
extern const Method gc_object_functions[];

/* ---- private.c ----
 *
 * Native code keeps some of its state in ordinary lists, dicts and sets, and trusts what they hold. A program must not
 * get those from the gc module. */

/* An exact list, tuple, dict or set, which native code may be keeping to itself. */
bool is_plain_container(Value value);

/* Visits what the object refers to, but for the plain containers in the fields of a type that doesn't show them. */
void each_public_referent(Vm *vm, Object *object, ObjectVisitor *visit, void *data);

/* Takes out of the list each plain container that no public reference leads to. */
void remove_private_containers(Vm *vm, List *found);
