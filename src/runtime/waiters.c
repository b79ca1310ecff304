/* The first waiters of the keys make a digital search tree: at each level, the next bit of a key's hash picks the
 * child. So it needs no balancing, and any node may take the place of one above it. */
#include "runtime/waiters.h"

#include <stddef.h>
#include <stdint.h>

/* The link that leads to the key's first waiter, or the empty one where that belongs. */
static Waiter **find(Waiter **link, const void *key)
{
    for (uint64_t bits = (uintptr_t)key * 0x9e3779b97f4a7c15U; *link && (*link)->key != key; bits <<= 1)
        link = &(*link)->children[bits >> 63];
    return link;
}

Waiter *waiters_first(Waiter **root, const void *key)
{
    return *find(root, key);
}

void waiters_add(Waiter **root, Waiter *waiter, const void *key)
{
    Waiter **link = find(root, key), *first = *link;

    if (first) {
        *waiter = (Waiter){key, first, first->previous};
        first->previous->next = waiter;
        first->previous = waiter;
    } else {
        *waiter = (Waiter){key, waiter, waiter};
        *link = waiter;
    }
}

/* Cuts some leaf off the tree at `link`. */
static Waiter *take_leaf(Waiter **link)
{
    while ((*link)->children[0] || (*link)->children[1])
        link = &(*link)->children[!(*link)->children[0]];

    Waiter *leaf = *link;
    *link = NULL;
    return leaf;
}

void waiters_remove(Waiter **root, Waiter *waiter)
{
    Waiter **link = find(root, waiter->key);

    if (*link == waiter) {
        Waiter *heir = waiter->next != waiter ? waiter->next : take_leaf(link);

        if (heir != waiter) {
            heir->children[0] = waiter->children[0];
            heir->children[1] = waiter->children[1];
            *link = heir;
        }
    }
    waiter->previous->next = waiter->next;
    waiter->next->previous = waiter->previous;
    waiter->key = NULL;
}
