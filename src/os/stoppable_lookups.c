/* Name look-ups that their caller can walk away from. The thread and the caller share a Lookup, which holds copies of
 * all the arguments, and whichever is done with it last frees it. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/compiler.h"
#include "os/os.h"
#include "os/semaphore.h"
#include "os/stoppable.h"

enum { STACK_SIZE = 1 << 20 };

typedef struct Lookup {
    void (*work)(struct Lookup *lookup);
    OsSemaphore finished;
    int users;    /* atomic */
    bool is_done; /* atomic */
    int result, error;

    char *host, *service;
    struct addrinfo hints, *results;

    struct sockaddr_storage address;
    socklen_t size;
    int flags;
} Lookup;

static void lookup_leave(Lookup *lookup)
{
    if (__atomic_sub_fetch(&lookup->users, 1, __ATOMIC_ACQ_REL))
        return;
    if (lookup->results)
        freeaddrinfo(lookup->results);
    os_semaphore_destroy(&lookup->finished);
    free(lookup->host);
    free(lookup->service);
    free(lookup);
}

static Lookup *lookup_new(void (*work)(Lookup *lookup))
{
    Lookup *lookup = calloc(1, sizeof *lookup);

    if (lookup) {
        lookup->work = work;
        lookup->users = 1;
        os_semaphore_init(&lookup->finished);
    }
    return lookup;
}

static void *lookup_main(void *data)
{
    Lookup *lookup = data;

    os_thread_block_signals();
    lookup->work(lookup);
    lookup->error = errno;
    __atomic_store_n(&lookup->is_done, true, __ATOMIC_RELEASE);
    os_semaphore_post(&lookup->finished);
    lookup_leave(lookup);
    return NULL;
}

/* Gives 0 or an EAI_ code. */
static int lookup_run(Lookup *lookup, const OsStop *stop)
{
    OsThread thread;

    lookup->users = 2;
    if (!os_thread_start(&thread, lookup_main, lookup, STACK_SIZE)) {
        lookup->users = 1;
        return EAI_SYSTEM;
    }
    os_thread_detach(thread);
    while (!__atomic_load_n(&lookup->is_done, __ATOMIC_ACQUIRE)) {
        if (os_is_stopped(stop)) {
            errno = EINTR;
            return EAI_SYSTEM;
        }
        os_semaphore_wait(&lookup->finished, os_monotonic_time() + OS_STOP_INTERVAL);
    }
    errno = lookup->error;
    return lookup->result;
}

static void find_addresses(Lookup *lookup)
{
    lookup->result = getaddrinfo(lookup->host, lookup->service, &lookup->hints, &lookup->results);
}

int os_stoppable_getaddrinfo(OsStop *stop, const char *host, const char *service, const struct addrinfo *hints,
                             struct addrinfo **results)
{
    if (!stop || !host || hints->ai_flags & AI_NUMERICHOST)
        return getaddrinfo(host, service, hints, results);

    /* An address in numbers needs no server, and so no thread. */
    struct addrinfo numeric = *hints;
    numeric.ai_flags |= AI_NUMERICHOST;
    if (getaddrinfo(host, service, &numeric, results) == 0)
        return 0;

    Lookup *lookup = lookup_new(find_addresses);
    if (!lookup)
        return EAI_MEMORY;
    lookup->host = strdup(host);
    lookup->service = service ? strdup(service) : NULL;
    lookup->hints = *hints;

    int result = lookup->host && (lookup->service || !service) ? lookup_run(lookup, stop) : EAI_MEMORY;
    if (result == 0) {
        *results = lookup->results;
        lookup->results = NULL;
    }
    lookup_leave(lookup);
    return result;
}

static void find_names(Lookup *lookup)
{
    lookup->result = getnameinfo((struct sockaddr *)&lookup->address, lookup->size, lookup->host, NI_MAXHOST,
                                 lookup->service, NI_MAXSERV, lookup->flags);
}

int os_stoppable_getnameinfo(OsStop *stop, const struct sockaddr *address, socklen_t size, char host[NI_MAXHOST],
                             char service[NI_MAXSERV], int flags)
{
    if (!stop || flags & NI_NUMERICHOST)
        return getnameinfo(address, size, host, NI_MAXHOST, service, NI_MAXSERV, flags);

    Lookup *lookup = lookup_new(find_names);
    if (!lookup)
        return EAI_MEMORY;
    lookup->host = calloc(1, NI_MAXHOST);
    lookup->service = calloc(1, NI_MAXSERV);
    lookup->size = MIN(size, (socklen_t)sizeof lookup->address);
    lookup->flags = flags;
    memcpy(&lookup->address, address, lookup->size);

    int result = lookup->host && lookup->service ? lookup_run(lookup, stop) : EAI_MEMORY;
    if (result == 0) {
        memcpy(host, lookup->host, NI_MAXHOST);
        memcpy(service, lookup->service, NI_MAXSERV);
    }
    lookup_leave(lookup);
    return result;
}
