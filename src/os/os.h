/* What the core needs from the operating system. Nothing here knows of Python, raises or collects. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/stat.h>
#include <sys/types.h>

/* Memory. Addresses and sizes are multiples of the page size, and fresh pages read as zero. */

size_t os_page_size(void);
size_t os_physical_memory(void);

/* `wanted`, or one of so many shares of the process's limit on address space if that is less. */
size_t os_address_share(size_t wanted, size_t shares);

/* The same for memory that can be written, which the limit on data bounds too. */
size_t os_memory_share(size_t wanted, size_t shares);

/* Whether the system would give the process this much more memory now. */
bool os_has_room(size_t size);

/* Address space that can't be touched until it is committed, or NULL. alignment is a power of two, or 0. */
void *os_reserve(size_t size, size_t alignment);
bool os_commit(void *start, size_t size);
void os_decommit(void *start, size_t size); /* Its contents are lost. */

/* Reserves and commits in one step. A page takes memory only once it is touched. */
void *os_allocate(size_t size, size_t alignment);

/* The same at exactly this address. False if something is there. */
bool os_allocate_at(void *start, size_t size);

/* The same far from all else, so that it can probably grow to OS_GROWTH_ROOM though nothing is reserved for that. */
void *os_allocate_apart(size_t size);

#define OS_GROWTH_ROOM ((size_t)256 << 20)

/* Moves the end of what one call allocated. False if something is in the way, or there is no memory. */
bool os_resize(void *start, size_t size, size_t new_size);

/* Gives committed pages' memory back. They stay usable, and read as zero again. */
void os_discard(void *start, size_t size);

/* A hint that these committed pages are about to be written. */
void os_populate(void *start, size_t size);

/* Keeps a touch of these bytes of a mapped file from making megabytes around them resident too. */
void os_fence(const void *start, size_t size);

void os_release(void *start, size_t size);

/* The calling thread's C stack, which grows down from high towards low. */
typedef struct OsStack {
    char *low, *high;
} OsStack;

OsStack os_stack_bounds(void);

/* Clocks, in nanoseconds. */

enum { NANOSECONDS_PER_SECOND = 1000000000 };

int64_t os_monotonic_time(void);
int64_t os_wall_time(void);

/* For less than a second, or until a signal. A signal handler may call it. */
void os_sleep(int64_t nanoseconds);

/* Fills buffer from the system's secure generator; false, with errno, if it has none. */
bool os_random(void *buffer, size_t size);

/* Threads. */

typedef pthread_t OsThread;
typedef pthread_mutex_t OsMutex;
typedef pthread_cond_t OsCondition;

/* A stack_size of 0 takes the default. Each thread must be joined or detached. */
bool os_thread_start(OsThread *thread, void *(*run)(void *), void *data, size_t stack_size);
void os_thread_join(OsThread thread);
void os_thread_detach(OsThread thread);
OsStack os_thread_stack(OsThread thread); /* All zero if there is no memory for finding out. */
void os_thread_block_signals(void);
uint64_t os_thread_id(void);        /* As threading.get_ident. */
uint64_t os_thread_native_id(void); /* As the kernel numbers it. */

void os_mutex_init(OsMutex *mutex);
void os_mutex_destroy(OsMutex *mutex);
void os_mutex_lock(OsMutex *mutex);
bool os_mutex_try_lock(OsMutex *mutex);
void os_mutex_unlock(OsMutex *mutex);

/* A wait may end early for no reason, so it belongs in a loop. */
void os_condition_init(OsCondition *condition);
void os_condition_destroy(OsCondition *condition);
void os_condition_signal(OsCondition *condition);
void os_condition_broadcast(OsCondition *condition);
void os_condition_wait(OsCondition *condition, OsMutex *mutex);

/* deadline is on os_monotonic_time's clock. False if it passed. */
bool os_condition_wait_until(OsCondition *condition, OsMutex *mutex, int64_t deadline);

/* Shared libraries, which stay loaded. After a NULL, os_library_error says why. */

void *os_library_open(const char *name);
void *os_library_symbol(void *library, const char *name);
const char *os_library_error(void);

/* Keeps the library that has this address loaded, as another now points into it. */
void os_library_keep(const void *address);

/* A descriptor for reading a file that has these contents and no name, or -1 with errno. */
int os_memory_file(const void *contents, size_t size);

/* The host table: a VM's way to files and the environment, which a sandbox replaces.
 *
 * Entries behave as their POSIX namesakes: they fail with -1 or NULL and set errno, EINTR included. */

/* What a sandbox can withhold. Folders are granted one by one; GRANT_ALL is only ever given by having no sandbox. */
typedef enum Grant {
    GRANT_READ = 1 << 0,
    GRANT_WRITE = 1 << 1,
    GRANT_NET = 1 << 2,
    GRANT_ENV = 1 << 3,
    GRANT_THREADS = 1 << 4,
    GRANT_ALL = 1 << 5,
} Grant;

/* In errno, with the Grant that was needed. GRANT_ALL comes with the one that was not enough. */
enum { HOST_DENIED = 1 << 16 };

typedef struct Host Host;
typedef struct HostDirectory HostDirectory;

typedef enum HostFileKind { HOST_UNKNOWN, HOST_FILE, HOST_DIRECTORY, HOST_SYMLINK, HOST_OTHER } HostFileKind;

typedef struct HostEntry {
    const char *name; /* Valid until the next call on its directory. */
    HostFileKind kind;
    uint64_t inode;
} HostEntry;

struct Host {
    unsigned withheld; /* Grants; zero unless this is a sandbox */

    /* The descriptor is never inherited by a child process. */
    int (*open)(const Host *host, const char *path, int flags, mode_t mode);
    int (*close)(const Host *host, int fd);
    ssize_t (*read)(const Host *host, int fd, void *buffer, size_t size);
    ssize_t (*write)(const Host *host, int fd, const void *buffer, size_t size);
    off_t (*seek)(const Host *host, int fd, off_t offset, int whence);
    int (*truncate)(const Host *host, int fd, off_t size);
    int (*sync)(const Host *host, int fd);
    bool (*is_terminal)(const Host *host, int fd);
    int (*fstat)(const Host *host, int fd, struct stat *status);
    int (*stat)(const Host *host, const char *path, struct stat *status);
    int (*lstat)(const Host *host, const char *path, struct stat *status);

    HostDirectory *(*open_directory)(const Host *host, const char *path);
    /* 1 for an entry, 0 at the end. "." and ".." are left out. */
    int (*read_directory)(const Host *host, HostDirectory *directory, HostEntry *entry);
    void (*close_directory)(const Host *host, HostDirectory *directory);

    int (*rename)(const Host *host, const char *from, const char *to);
    int (*unlink)(const Host *host, const char *path);
    int (*mkdir)(const Host *host, const char *path, mode_t mode);
    int (*rmdir)(const Host *host, const char *path);
    ssize_t (*read_link)(const Host *host, const char *path, char *buffer, size_t size);

    /* These take the flags of faccessat, fchmodat and utimensat. */
    int (*access)(const Host *host, const char *path, int mode, int flags);
    int (*chmod)(const Host *host, const char *path, mode_t mode, int flags);
    int (*set_times)(const Host *host, const char *path, const struct timespec times[2], int flags);

    /* These write a string of under `size` bytes to buffer, and return buffer. */
    char *(*getcwd)(const Host *host, char *buffer, size_t size);
    char *(*real_path)(const Host *host, const char *path, char *buffer, size_t size);
    char *(*executable_path)(const Host *host, char *buffer, size_t size);

    const char *(*getenv)(const Host *host, const char *name);
};

/* The real system. The command uses library_host (runtime/library.h), which adds the packed Lib to it. */
extern const Host os_host;
