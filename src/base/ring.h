/* A circular list whose links are inside its members, so that joining and leaving it can't fail.
 *
 * The list itself is a link that belongs to no member. A link that is in no list points to itself. */
#pragma once

#include "base/compiler.h"

typedef struct Ring {
    struct Ring *next, *previous;
} Ring;

#define RING_MEMBER(link, Struct, field) ((Struct *)((char *)(link)-offsetof(Struct, field)))

ALWAYS_INLINE void ring_init(Ring *ring)
{
    ring->next = ring->previous = ring;
}

ALWAYS_INLINE bool ring_is_empty(const Ring *ring)
{
    return ring->next == ring;
}

ALWAYS_INLINE void ring_leave(Ring *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    ring_init(link);
}

/* Takes the link out of the list that it is in, and puts it after `place`, which is a list or a link of one. */
ALWAYS_INLINE void ring_move_after(Ring *place, Ring *link)
{
    ring_leave(link);
    *link = (Ring){place->next, place};
    place->next = link->next->previous = link;
}

ALWAYS_INLINE void ring_move_last(Ring *ring, Ring *link)
{
    ring_leave(link);
    ring_move_after(ring->previous, link);
}

/* Moves all the members of `from` to the end of `to`. */
ALWAYS_INLINE void ring_take_all(Ring *to, Ring *from)
{
    if (ring_is_empty(from))
        return;
    from->next->previous = to->previous;
    from->previous->next = to;
    to->previous->next = from->next;
    to->previous = from->previous;
    ring_init(from);
}
