/* A sandbox's SQLite memory, counted against its limit.
 *
 * SQLite has one allocator for the whole process, so Krait puts a thin layer over it that marks each block with the
 * account that its thread was paying from, if any. The layer runs under SQLite's locks and without the VM's, and so
 * can't collect: it only refuses what goes past an allowance. The heap is told afterwards, and during long queries. */
#include "modules/sqlite/sqlite.h"

#include <stdlib.h>

#include "heap/quota.h"
#include "object/gate.h"
#include "runtime/instance.h"

enum {
    GARBAGE_SHARE =
        4,            /* one part in so many of the limit may be lent on the hope that the heap has that much garbage */
    LARGE = 64 << 10, /* a debt that is worth settling at once, and a block that a stopped VM is refused */
};

/* It is freed with the last of its blocks, which may outlive the VM. */
typedef struct Account {
    size_t used;      /* atomic: bytes, and one more until the VM ends */
    size_t allowance; /* atomic */
    size_t charged;   /* to the heap */
    Vm *vm;
} Account;

static sqlite3_mem_methods underlying;
static bool is_counting;
static _Thread_local Account *payer;

/* ---- The allocator ---- */

static size_t account_used(const Account *account)
{
    return __atomic_load_n(&account->used, __ATOMIC_RELAXED);
}

static void credit(Account *account, size_t size)
{
    if (account && __atomic_sub_fetch(&account->used, size, __ATOMIC_ACQ_REL) == 0)
        free(account);
}

static bool can_afford(size_t size)
{
    return !payer || (account_used(payer) + size <= __atomic_load_n(&payer->allowance, __ATOMIC_RELAXED) &&
                      (size < LARGE || !vm_is_stopped(payer->vm)));
}

static Account **header_of(void *memory)
{
    return (Account **)memory - 1;
}

static void *mark(Account **header, Account *account)
{
    if (!header)
        return NULL;
    *header = account;
    if (account)
        __atomic_fetch_add(&account->used, (size_t)underlying.xSize(header), __ATOMIC_RELAXED);
    return header + 1;
}

/* SQLite keeps its requests well below INT_MAX. */
static void *counted_malloc(int size)
{
    return can_afford((size_t)size) ? mark(underlying.xMalloc(size + (int)sizeof(Account *)), payer) : NULL;
}

static void counted_free(void *memory)
{
    Account **header = header_of(memory);

    if (*header)
        credit(*header, (size_t)underlying.xSize(header));
    underlying.xFree(header);
}

static void *counted_realloc(void *memory, int size)
{
    Account *owner = *header_of(memory);
    int old_size = underlying.xSize(header_of(memory));

    if (size > old_size && !can_afford((size_t)(owner == payer ? size - old_size : size)))
        return NULL;
    memory = mark(underlying.xRealloc(header_of(memory), size + (int)sizeof(Account *)), payer ?: owner);
    if (memory)
        credit(owner, (size_t)old_size);
    return memory;
}

static int counted_size(void *memory)
{
    return underlying.xSize(header_of(memory)) - (int)sizeof(Account *);
}

static int counted_round_up(int size)
{
    return underlying.xRoundup(size + (int)sizeof(Account *)) - (int)sizeof(Account *);
}

/* SQLite takes an allocator only before its first use, so this is tried as soon as any VM has loaded it. */
void sqlite_install_allocator(const Sqlite *api)
{
    static OsMutex mutex = PTHREAD_MUTEX_INITIALIZER;

    os_mutex_lock(&mutex);
    if (!is_counting && api->config(SQLITE_CONFIG_GETMALLOC, &underlying) == SQLITE_OK) {
        sqlite3_mem_methods methods = {counted_malloc,   counted_free,     counted_realloc,      counted_size,
                                       counted_round_up, underlying.xInit, underlying.xShutdown, underlying.pAppData};

        os_library_keep(&underlying);
        is_counting = api->config(SQLITE_CONFIG_MALLOC, &methods) == SQLITE_OK;
        api->initialize();
    }
    os_mutex_unlock(&mutex);
}

/* ---- A VM's account ---- */

typedef struct AccountOwner {
    Object object;
    Account *account; /* NULL once the VM is ending */
} AccountOwner;

static void owner_release(Vm *vm, Object *object)
{
    credit(((AccountOwner *)object)->account, 1);
    ((AccountOwner *)object)->account = NULL;
}

static const TypeSpec owner_spec = {
    .name = "sqlite3.AccountOwner",
    .size = sizeof(AccountOwner),
    .flags = TYPE_INTERNAL,
    .release = owner_release,
};

static Account *account_of(Vm *vm)
{
    const AccountOwner *owner = sqlite_state(vm)->account_owner;

    return owner ? owner->account : NULL;
}

void account_open(Vm *vm)
{
    if (!is_counting && runtime_of(vm)->limits.memory)
        require_grant(vm, GRANT_ALL, "SQLite under a memory limit, in a process that already uses it,");
    if (!is_counting || account_of(vm))
        return;

    AccountOwner *owner = NEW(vm, owner_spec);
    owner->account = malloc(sizeof(Account));
    if (!owner->account)
        raise_no_memory(vm);
    *owner->account = (Account){.used = 1, .vm = vm};
    sqlite_state(vm)->account_owner = owner;
}

static void renew_allowance(Vm *vm, Account *account)
{
    size_t limit = runtime_of(vm)->limits.memory, room = limit - MIN(heap_memory_used(vm), limit);

    __atomic_store_n(&account->allowance, limit ? account->charged + MAX(room, limit / GARBAGE_SHARE) : SIZE_MAX,
                     __ATOMIC_RELAXED);
}

void account_refund(Vm *vm)
{
    Account *account = is_sandboxed(vm) ? account_of(vm) : NULL;
    size_t used = account ? account_used(account) : 0;

    if (!account || used >= account->charged)
        return;
    heap_refund(vm, account->charged - used);
    account->charged = used;
}

void account_settle(Vm *vm, void *unused)
{
    Account *account = account_of(vm);
    size_t used = account ? account_used(account) : 0;

    if (!account)
        return;
    if (used > account->charged) {
        size_t debt = used - account->charged;

        heap_charge(vm, debt);
        account->charged += debt;
    }
    account_refund(vm);
    renew_allowance(vm, account);
}

NOINLINE bool account_is_behind(void)
{
    return payer && account_used(payer) > __atomic_load_n(&payer->charged, __ATOMIC_RELAXED) + LARGE;
}

/* Not inlined, as a run that pauses may go on in another thread. */
NOINLINE Account *account_swap(Account *account)
{
    Account *previous = payer;

    payer = account;
    return previous;
}

void account_begin(Vm *vm)
{
    Account *account = account_of(vm);

    if (account)
        renew_allowance(vm, account);
    account_swap(account);
}

/* A debt that the heap has no room for stays, and leaves that much less of the allowance. */
void account_end(Vm *vm)
{
    account_swap(NULL);
    protect(vm, account_settle, NULL);
}
