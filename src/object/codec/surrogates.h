/* The pairs of surrogates that UTF-16 and UTF-7 write for a character past U+FFFF. */
#pragma once

#include "base/compiler.h"

ALWAYS_INLINE bool is_high_surrogate(uint32_t unit)
{
    return unit - 0xD800 < 0x400;
}

ALWAYS_INLINE bool is_low_surrogate(uint32_t unit)
{
    return unit - 0xDC00 < 0x400;
}

ALWAYS_INLINE uint32_t high_surrogate(uint32_t character)
{
    return 0xD800 + ((character - 0x10000) >> 10);
}

ALWAYS_INLINE uint32_t low_surrogate(uint32_t character)
{
    return 0xDC00 + (character & 0x3FF);
}

ALWAYS_INLINE uint32_t join_surrogates(uint32_t high, uint32_t low)
{
    return 0x10000 + ((high & 0x3FF) << 10 | (low & 0x3FF));
}
