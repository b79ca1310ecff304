/* The threads that wait for one another, in a queue for each key. Nothing here allocates, and the VM's lock guards it.
 */
#pragma once

typedef struct Waiter {
    const void *key;                /* NULL while it is in no queue */
    struct Waiter *next, *previous; /* a ring of those with the same key, in order of arrival */
    struct Waiter *children[2];     /* of the first in a ring */
} Waiter;

void waiters_add(Waiter **root, Waiter *waiter, const void *key);
void waiters_remove(Waiter **root, Waiter *waiter);

/* The one that has waited longest for this key, or NULL. */
Waiter *waiters_first(Waiter **root, const void *key);
