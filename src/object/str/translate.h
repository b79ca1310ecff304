/* str.translate and str.maketrans. */
#pragma once

#include "object/type.h"

NativeFunction str_translate, str_maketrans;

/* table[character], or EMPTY in place of a LookupError. */
Value character_map_get(Vm *vm, Value table, uint32_t character);
