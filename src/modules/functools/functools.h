/* The types of _functools that have files of their own. */
#pragma once

#include "object/descriptor.h"

extern const TypeSpec partial_spec, lru_cache_spec;
