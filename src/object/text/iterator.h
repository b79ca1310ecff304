/* The iterators over str, bytes and bytearray. */
#pragma once

#include "object/type.h"

Value text_iter(Vm *vm, Value self);
