/* Making and freeing a VM for a host, and the standard streams that it gets. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

#include "api/internal.h"
#include "runtime/library.h"

/* The size of kr_options in the first version. */
#define FIRST_OPTIONS_SIZE (offsetof(kr_options, data) + sizeof(void *))

enum { STACK_FOR_STARTING = 128 << 10 }; /* taken for granted where the host's stack is unknown */

enum { KNOWN_GRANTS = KR_ALLOW_ALL | KR_ALLOW_NET | KR_ALLOW_ENV | KR_ALLOW_THREADS };

VM_STATE(ApiRoots, api_roots)

const char *kr_version(void)
{
    return KR_VERSION;
}

/* ---- The standard streams ----
 *
 * They look like pipes: input is empty, and a script can't close, move or cut short the files that are really there. */

static bool is_standard(int fd)
{
    return fd >= STDIN_FILENO && fd <= STDERR_FILENO;
}

static int refuse(int error)
{
    errno = error;
    return -1;
}

static const kr_vm *owner_of(const Host *host)
{
    return (const kr_vm *)((const char *)host - offsetof(kr_vm, host));
}

static OsStop *stop_of(const Host *host)
{
    return owner_of(host)->vm ? limits_system_stop(owner_of(host)->vm) : NULL;
}

static ssize_t piped_write(const Host *host, int fd, const void *buffer, size_t size)
{
    const kr_vm *api = owner_of(host);

    if (fd == STDIN_FILENO)
        return refuse(EBADF);
    if (!is_standard(fd) || (api->vm && !api->write))
        return os_stoppable_write(stop_of(host), fd, buffer, size);
    if (api->vm && size) /* A VM that fails to start says nothing. */
        api->write(api->data, fd, buffer, size);
    return (ssize_t)size;
}

static ssize_t piped_read(const Host *host, int fd, void *buffer, size_t size)
{
    return is_standard(fd) ? 0 : os_stoppable_read(stop_of(host), fd, buffer, size);
}

static int piped_close(const Host *host, int fd)
{
    return is_standard(fd) ? 0 : library_host.close(&library_host, fd);
}

static off_t piped_seek(const Host *host, int fd, off_t offset, int whence)
{
    return is_standard(fd) ? refuse(ESPIPE) : library_host.seek(&library_host, fd, offset, whence);
}

static int piped_truncate(const Host *host, int fd, off_t size)
{
    return is_standard(fd) ? refuse(EINVAL) : library_host.truncate(&library_host, fd, size);
}

static int piped_sync(const Host *host, int fd)
{
    return is_standard(fd) ? refuse(EINVAL) : library_host.sync(&library_host, fd);
}

static bool piped_is_terminal(const Host *host, int fd)
{
    return !is_standard(fd) && library_host.is_terminal(&library_host, fd);
}

static int piped_fstat(const Host *host, int fd, struct stat *status)
{
    if (!is_standard(fd))
        return library_host.fstat(&library_host, fd, status);
    *status = (struct stat){.st_mode = S_IFIFO | 0600, .st_nlink = 1};
    return 0;
}

static void prepare_host(Host *host)
{
    *host = library_host;
    host->write = piped_write;
    host->read = piped_read;
    host->close = piped_close;
    host->seek = piped_seek;
    host->truncate = piped_truncate;
    host->sync = piped_sync;
    host->is_terminal = piped_is_terminal;
    host->fstat = piped_fstat;
}

/* ---- Options ---- */

/* Options from a later header are fine as long as what this version doesn't know is left at its default. */
static bool read_options(const kr_options *given, kr_options *options)
{
    *options = (kr_options)KR_OPTIONS;
    if (!given)
        return true;
    if (given->size < FIRST_OPTIONS_SIZE)
        return false;
    for (size_t i = sizeof *options; i < given->size; i++) {
        if (((const char *)given)[i])
            return false;
    }
    memcpy(options, given, MIN(given->size, sizeof *options));
    return options->timeout >= 0 && !(options->allow & ~(uint64_t)KNOWN_GRANTS);
}

static void configure(kr_vm *api, const kr_options *options)
{
    static const char *const no_arguments[] = {""};

    api->data = options->data;
    api->write = options->write;
    prepare_host(&api->host);
    api->config = (Config){
        .host = &api->host,
        .largest_memory_limit = options->max_memory,
        .executable = "",
        .arguments = {no_arguments, 1},
        .has_hash_seed = options->fuel, /* or the fuel that a script burns would vary */
        .unbuffered = true,
        .dont_write_bytecode = true,
        .ignore_environment = true,
        .isolated = true,
        .no_user_site = true,
        .safe_path = true,
    };
    kr_set_limits(api, options->timeout, options->fuel);
}

static bool allow_each(Sandbox *sandbox, const char *const *paths, bool is_writable)
{
    while (paths && *paths && sandbox_allow(sandbox, *paths, is_writable))
        paths++;
    return !paths || !*paths;
}

/* False, with errno, if a granted folder is not there. */
static bool confine(kr_vm *api, const kr_options *options)
{
    uint64_t allow = options->allow;

    if (allow & KR_ALLOW_ALL)
        return true;
    api->sandbox =
        sandbox_new(&api->host, (allow & KR_ALLOW_NET ? GRANT_NET : 0) | (allow & KR_ALLOW_ENV ? GRANT_ENV : 0) |
                                    (allow & KR_ALLOW_THREADS ? GRANT_THREADS : 0));
    if (!api->sandbox)
        return false;
    api->config.host = sandbox_host(api->sandbox);
    return allow_each(api->sandbox, options->allow_read, false) && allow_each(api->sandbox, options->allow_write, true);
}

/* ---- The life of a VM ---- */

static void add_roots(Vm *vm, void *data)
{
    kr_vm *api = data;

    api->roots = api_roots(vm);
    api->scope = &api->roots->outermost;
}

/* Not inlined, so that all of the VM's work is below this frame's address. */
static NOINLINE bool start(kr_vm *api)
{
    char *base = __builtin_frame_address(0);

    if (!api_find_host_stack(api, base, &api->config.stack))
        api->config.stack = (OsStack){base - STACK_FOR_STARTING, base};
    api->vm = vm_create(&api->config);
    return api->vm && !protect(api->vm, add_roots, api);
}

void api_release(kr_vm *api)
{
    failure_release(api);
    if (api->vm && !vm_destroy(api->vm))
        return; /* Its daemon threads still use all of this. */
    if (api->fiber)
        os_fiber_free(api->fiber);
    sandbox_free(api->sandbox);
    free(api);
}

kr_vm *api_create(const kr_options *given, const struct Dialect *dialect)
{
    kr_options options;

    if (!read_options(given, &options)) {
        errno = EINVAL;
        return NULL;
    }

    kr_vm *api = calloc(1, sizeof *api);
    if (!api)
        return NULL;
    os_count_forks();
    api->followed_forks = os_fork_count;
    configure(api, &options);
    api->config.dialect = dialect;

    int error = !confine(api, &options) ? errno : !start(api) ? ENOMEM : 0;
    if (error) {
        api_release(api);
        errno = error;
        return NULL;
    }
    limits_set(api->vm, &(Limits){.memory = options.max_memory, .depth = (int)MIN(options.max_depth, (size_t)INT_MAX)});
    budget_prepare(api);
    return api;
}

kr_vm *kr_new(const kr_options *options)
{
    return api_create(options, NULL);
}

Value api_shut_down(Vm *vm, const Request *request)
{
    vm_shut_down(vm);
    return NONE;
}

void kr_free(kr_vm *api)
{
    if (!api)
        return;
    kr_cancel(api);
    api_attempt(api, &(Request){api_shut_down});
    api_release(api);
}

void *kr_data(const kr_vm *api)
{
    return api->data;
}
