/* For the __reduce__ of a native container. */
#pragma once

#include "object/object.h"

/* What self.__getstate__() gives, or what object's would if there is no such method. */
Value object_state(Vm *vm, Value self);
