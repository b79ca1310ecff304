/* Which native functions a sandbox lets run. What is not listed here needs --allow-all.
 *
 * A function may be listed as free only if it reaches files through the host table alone, changes nothing that the
 * process shares, counts its memory, and can be stopped. Modules are named without their leading underscores. A type
 * belongs to the module that its name starts with, and is listed whole ("DirEntry") or by method ("epoll.fromfd"). */
#include <errno.h>

#include "object/gate.h"
#include "object/object.h"
#include "object/signature.h"

enum { FREE = 0 };

static const char free_modules[] =
    "builtins sys io abc array ast asyncio atexit binascii bisect blake2 builtin__ bz2 cmath codecs collections "
    "contextvars csv datetime errno exceptions functools hashlib heapq imp itertools json krait_bytecode locale lsprof "
    "lzma marshal math opcode operator os pickle pyexpat queue random re sre stat string struct symtable Token "
    "tokenize "
    "types typing unicodedata warnings weakref zlib";

typedef struct Rule {
    const char *modules;
    unsigned grant;
    const char *names; /* NULL for all that no earlier rule has named */
} Rule;

static const Rule rules[] = {
    {"posix", FREE,
     "fspath open close read write lseek fsync isatty device_encoding stat lstat fstat access readlink listdir scandir "
     "DirEntry ScandirIterator mkdir rmdir unlink remove rename replace chmod utime truncate ftruncate getcwd getcwdb "
     "major minor makedev getpid getuid geteuid getgid getegid cpu_count sched_getaffinity strerror urandom "
     "fdopen getcwdu stat_float_times register_at_fork waitstatus_to_exitcode WIFEXITED "
     "_path_normpath _path_splitroot_ex WIFSIGNALED WIFSTOPPED WIFCONTINUED WCOREDUMP WEXITSTATUS WTERMSIG WSTOPSIG"},
    {"posix", GRANT_ENV, "putenv unsetenv getppid uname sysconf confstr"},
    {"pwd grp", GRANT_ENV},
    {"time", GRANT_ALL, "clock_settime clock_settime_ns"},
    {"time", FREE},
    {"thread", GRANT_THREADS, "start_new_thread start_new start_joinable_thread stack_size"},
    {"thread", GRANT_ALL, "interrupt_main"},
    {"thread", FREE},
    {"signal", FREE, "signal getsignal strsignal valid_signals"},
    {"gc", GRANT_ALL, "get_objects get_referents get_referrers"}, /* they would show the VM's own containers */
    {"gc", FREE},
    {"krait", FREE, "is_granted verify"},
    {"faulthandler", FREE, "is_enabled"},
    {"sqlite3", FREE}, /* modules/sqlite/sandbox.c keeps it in memory */
    {"socket", FREE,
     "getdefaulttimeout setdefaulttimeout htons ntohs htonl ntohl CMSG_LEN CMSG_SPACE inet_aton inet_ntoa inet_pton "
     "inet_ntop"},
    {"socket", GRANT_NET},
    {"select", GRANT_ALL, "epoll.fromfd"},
    {"select", GRANT_NET},
    {"ssl", FREE, "txt2obj nid2obj"},
    {"ssl", GRANT_ALL,
     "_SSLContext.load_cert_chain _SSLContext.load_dh_params _test_decode_cert "
     "RAND_add"},
    {"ssl", GRANT_NET},
};

static bool has_word(const char *list, const char *word, size_t size)
{
    for (const char *at = list; size && (at = memmem(at, strlen(at), word, size)); at++) {
        if ((at == list || at[-1] == ' ') && (!at[size] || at[size] == ' '))
            return true;
    }
    return false;
}

/* `name` is "function" or "Type.method". */
static Grant grant_for(const char *module, size_t module_size, const char *name)
{
    for (const Rule *rule = rules; rule < rules + COUNT_OF(rules); rule++) {
        if (has_word(rule->modules, module, module_size) &&
            (!rule->names || has_word(rule->names, name, strlen(name)) ||
             has_word(rule->names, name, strcspn(name, "."))))
            return rule->grant;
    }
    return GRANT_ALL;
}

/* The row's own address is the key of its signature. */
static const void *refusal_key(const Method *row)
{
    return &row->function;
}

void gate_register(Vm *vm, const char *owner, bool is_type, const Method *row)
{
    const char *module = owner + strspn(owner, "_");
    size_t size = strcspn(module, ".");

    if ((is_type && !module[size]) || has_word(free_modules, module, size) || gate_refuses(vm, row))
        return;

    /* A constructor's row has the name of its type. */
    const Str *member = method_name(vm, row);
    bool is_constructor = is_type && str_equals_text(member, module + size + 1);
    const char *name = is_constructor ? owner : str_text(vm, str_format(vm, "%s.%U", owner, member));
    Grant grant = grant_for(module, size, strchr(name, '.') + 1);
    if (vm->host->withheld & grant)
        static_add(vm, refusal_key(row), denial_message(vm, grant, name));
}

bool gate_refuses(Vm *vm, const Method *row)
{
    return static_find(vm, refusal_key(row));
}

/* ---- Denials ---- */

static const char *const grant_names[] = {"read", "write", "net", "env", "threads", "all"};

Grant grant_named(const char *name)
{
    size_t bit = 0;

    while (bit + 1 < COUNT_OF(grant_names) && strcmp(name, grant_names[bit]) != 0)
        bit++;
    return (Grant)(1 << bit);
}

Str *denial_message(Vm *vm, Grant grant, const char *action)
{
    return str_format(vm, "the sandbox denies %s without the grant --allow-%s", action,
                      grant_names[__builtin_ctz(grant)]);
}

static NORETURN void deny(Vm *vm, Type *class, Str *message)
{
    raise_value(vm, CALL(vm, to_value(class), small_int(EACCES), to_value(message)));
}

/* expanduser, sysconfig and tarfile carry on without an account that they can't find, but only after a KeyError. */
static Type *denial_class(Vm *vm, const Method *row)
{
    Type *plain = exception_type(vm, EXC_PermissionError);

    if (strncmp(row->signature, "getpw", 5) != 0 && strncmp(row->signature, "getgr", 5) != 0)
        return plain;
    return type_new_class(vm, "builtins.PermissionError",
                          as_tuple(TUPLE(vm, to_value(plain), to_value(exception_type(vm, EXC_KeyError)))), NULL);
}

void gate_pass(Vm *vm, const Method *row)
{
    Str *message = static_find(vm, refusal_key(row));

    if (message)
        deny(vm, denial_class(vm, row), message);
}

void require_grant(Vm *vm, Grant grant, const char *action)
{
    if (vm->host->withheld & grant)
        deny(vm, exception_type(vm, EXC_PermissionError), denial_message(vm, grant, action));
}
