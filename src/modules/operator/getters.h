/* The callable types of _operator. */
#pragma once

#include "object/descriptor.h"

extern const TypeSpec item_getter_spec, attribute_getter_spec, method_caller_spec;
