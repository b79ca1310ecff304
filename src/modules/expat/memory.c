/* Expat's memory, counted against the VM's limit. */
#include "modules/expat/expat.h"

#include <stdlib.h>

#include "heap/quota.h"

typedef struct Header {
    Vm *vm;
    size_t size; /* with this header */
} Header;

/* Expat gives its allocator no way to tell who is asking. */
static _Thread_local Vm *payer;

NOINLINE void expat_charge_to(Vm *vm)
{
    payer = vm;
}

/* Expat before 2.7 recurses for each entity within an entity, and allocates as it goes deeper. */
static void charge(Vm *vm, void *size)
{
    stack_check(vm);
    heap_charge(vm, *(size_t *)size);
}

static void *counted_realloc(void *memory, size_t size)
{
    Header *old = memory ? (Header *)memory - 1 : NULL;
    Header before = old ? *old : (Header){payer, 0}, after = {before.vm};

    if (__builtin_add_overflow(size, sizeof(Header), &after.size) || protect(after.vm, charge, &after.size))
        return NULL;

    Header *header = realloc(old, after.size);
    heap_refund(after.vm, header ? before.size : after.size);
    if (!header)
        return NULL;
    *header = after;
    return header + 1;
}

static void *counted_malloc(size_t size)
{
    return counted_realloc(NULL, size);
}

static void counted_free(void *memory)
{
    if (!memory)
        return;

    Header *header = (Header *)memory - 1;
    heap_refund(header->vm, header->size);
    free(header);
}

const XML_Memory_Handling_Suite expat_memory = {counted_malloc, counted_realloc, counted_free};
