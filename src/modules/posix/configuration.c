/* sysconf, pathconf and confstr: the limits and options of the system, by name. */
#include "modules/posix/posix.h"

#include <errno.h>
#include <unistd.h>

// clang-format off
#define S(name) {#name, _##name}
static const IntConstant sysconf_names[] = {
    S(SC_2_CHAR_TERM), S(SC_2_C_BIND), S(SC_2_C_DEV), S(SC_2_C_VERSION), S(SC_2_FORT_DEV), S(SC_2_FORT_RUN),
    S(SC_2_LOCALEDEF), S(SC_2_SW_DEV), S(SC_2_UPE), S(SC_2_VERSION), S(SC_AIO_LISTIO_MAX), S(SC_AIO_MAX),
    S(SC_AIO_PRIO_DELTA_MAX), S(SC_ARG_MAX), S(SC_ASYNCHRONOUS_IO), S(SC_ATEXIT_MAX), S(SC_AVPHYS_PAGES),
    S(SC_BC_BASE_MAX), S(SC_BC_DIM_MAX), S(SC_BC_SCALE_MAX), S(SC_BC_STRING_MAX), S(SC_CHARCLASS_NAME_MAX),
    S(SC_CHAR_BIT), S(SC_CHAR_MAX), S(SC_CHAR_MIN), S(SC_CHILD_MAX), S(SC_CLK_TCK), S(SC_COLL_WEIGHTS_MAX),
    S(SC_DELAYTIMER_MAX), S(SC_EQUIV_CLASS_MAX), S(SC_EXPR_NEST_MAX), S(SC_FSYNC), S(SC_GETGR_R_SIZE_MAX),
    S(SC_GETPW_R_SIZE_MAX), S(SC_HOST_NAME_MAX), S(SC_INT_MAX), S(SC_INT_MIN), S(SC_IOV_MAX), S(SC_JOB_CONTROL),
    S(SC_LINE_MAX), S(SC_LOGIN_NAME_MAX), S(SC_LONG_BIT), S(SC_MAPPED_FILES), S(SC_MB_LEN_MAX), S(SC_MEMLOCK),
    S(SC_MEMLOCK_RANGE), S(SC_MEMORY_PROTECTION), S(SC_MESSAGE_PASSING), S(SC_MINSIGSTKSZ), S(SC_MQ_OPEN_MAX),
    S(SC_MQ_PRIO_MAX), S(SC_NGROUPS_MAX), S(SC_NL_ARGMAX), S(SC_NL_LANGMAX), S(SC_NL_MSGMAX), S(SC_NL_NMAX),
    S(SC_NL_SETMAX), S(SC_NL_TEXTMAX), S(SC_NPROCESSORS_CONF), S(SC_NPROCESSORS_ONLN), S(SC_NZERO), S(SC_OPEN_MAX),
    S(SC_PAGESIZE), S(SC_PAGE_SIZE), S(SC_PASS_MAX), S(SC_PHYS_PAGES), S(SC_PII), S(SC_PII_INTERNET),
    S(SC_PII_INTERNET_DGRAM), S(SC_PII_INTERNET_STREAM), S(SC_PII_OSI), S(SC_PII_OSI_CLTS), S(SC_PII_OSI_COTS),
    S(SC_PII_OSI_M), S(SC_PII_SOCKET), S(SC_PII_XTI), S(SC_POLL), S(SC_PRIORITIZED_IO), S(SC_PRIORITY_SCHEDULING),
    S(SC_REALTIME_SIGNALS), S(SC_RE_DUP_MAX), S(SC_RTSIG_MAX), S(SC_SAVED_IDS), S(SC_SCHAR_MAX), S(SC_SCHAR_MIN),
    S(SC_SELECT), S(SC_SEMAPHORES), S(SC_SEM_NSEMS_MAX), S(SC_SEM_VALUE_MAX), S(SC_SHARED_MEMORY_OBJECTS),
    S(SC_SHRT_MAX), S(SC_SHRT_MIN), S(SC_SIGQUEUE_MAX), S(SC_SSIZE_MAX), S(SC_STREAM_MAX), S(SC_SYNCHRONIZED_IO),
    S(SC_THREADS), S(SC_THREAD_ATTR_STACKADDR), S(SC_THREAD_ATTR_STACKSIZE), S(SC_THREAD_DESTRUCTOR_ITERATIONS),
    S(SC_THREAD_KEYS_MAX), S(SC_THREAD_PRIORITY_SCHEDULING), S(SC_THREAD_PRIO_INHERIT), S(SC_THREAD_PRIO_PROTECT),
    S(SC_THREAD_PROCESS_SHARED), S(SC_THREAD_SAFE_FUNCTIONS), S(SC_THREAD_STACK_MIN), S(SC_THREAD_THREADS_MAX),
    S(SC_TIMERS), S(SC_TIMER_MAX), S(SC_TTY_NAME_MAX), S(SC_TZNAME_MAX), S(SC_T_IOV_MAX), S(SC_UCHAR_MAX),
    S(SC_UINT_MAX), S(SC_UIO_MAXIOV), S(SC_ULONG_MAX), S(SC_USHRT_MAX), S(SC_VERSION), S(SC_WORD_BIT),
    S(SC_XBS5_ILP32_OFF32), S(SC_XBS5_ILP32_OFFBIG), S(SC_XBS5_LP64_OFF64), S(SC_XBS5_LPBIG_OFFBIG), S(SC_XOPEN_CRYPT),
    S(SC_XOPEN_ENH_I18N), S(SC_XOPEN_LEGACY), S(SC_XOPEN_REALTIME), S(SC_XOPEN_REALTIME_THREADS), S(SC_XOPEN_SHM),
    S(SC_XOPEN_UNIX), S(SC_XOPEN_VERSION), S(SC_XOPEN_XCU_VERSION), S(SC_XOPEN_XPG2), S(SC_XOPEN_XPG3),
    S(SC_XOPEN_XPG4), {0},
};
static const IntConstant confstr_names[] = {
    S(CS_GNU_LIBC_VERSION), S(CS_GNU_LIBPTHREAD_VERSION), S(CS_LFS64_CFLAGS), S(CS_LFS64_LDFLAGS), S(CS_LFS64_LIBS),
    S(CS_LFS64_LINTFLAGS), S(CS_LFS_CFLAGS), S(CS_LFS_LDFLAGS), S(CS_LFS_LIBS), S(CS_LFS_LINTFLAGS), S(CS_PATH),
    S(CS_XBS5_ILP32_OFF32_CFLAGS), S(CS_XBS5_ILP32_OFF32_LDFLAGS), S(CS_XBS5_ILP32_OFF32_LIBS),
    S(CS_XBS5_ILP32_OFF32_LINTFLAGS), S(CS_XBS5_ILP32_OFFBIG_CFLAGS), S(CS_XBS5_ILP32_OFFBIG_LDFLAGS),
    S(CS_XBS5_ILP32_OFFBIG_LIBS), S(CS_XBS5_ILP32_OFFBIG_LINTFLAGS), S(CS_XBS5_LP64_OFF64_CFLAGS),
    S(CS_XBS5_LP64_OFF64_LDFLAGS), S(CS_XBS5_LP64_OFF64_LIBS), S(CS_XBS5_LP64_OFF64_LINTFLAGS),
    S(CS_XBS5_LPBIG_OFFBIG_CFLAGS), S(CS_XBS5_LPBIG_OFFBIG_LDFLAGS), S(CS_XBS5_LPBIG_OFFBIG_LIBS),
    S(CS_XBS5_LPBIG_OFFBIG_LINTFLAGS), {0},
};
static const IntConstant pathconf_names[] = {
    S(PC_ALLOC_SIZE_MIN), S(PC_ASYNC_IO), S(PC_CHOWN_RESTRICTED), S(PC_FILESIZEBITS), S(PC_LINK_MAX), S(PC_MAX_CANON),
    S(PC_MAX_INPUT), S(PC_NAME_MAX), S(PC_NO_TRUNC), S(PC_PATH_MAX), S(PC_PIPE_BUF), S(PC_PRIO_IO),
    S(PC_REC_INCR_XFER_SIZE), S(PC_REC_MAX_XFER_SIZE), S(PC_REC_MIN_XFER_SIZE), S(PC_REC_XFER_ALIGN), S(PC_SOCK_MAXBUF),
    S(PC_SYMLINK_MAX), S(PC_SYNC_IO), S(PC_VDISABLE), {0},
};
#undef S
// clang-format on

static int configuration_name(Vm *vm, Value name, const IntConstant *known)
{
    if (is_int(name))
        return to_c_int(vm, name);
    if (!is_str(name))
        raise_error(vm, EXC_TypeError, "configuration names must be strings or integers");
    for (; known->name; known++) {
        if (str_equals_text(as_str(name), known->name))
            return (int)known->value;
    }
    raise_error(vm, EXC_ValueError, "unrecognized configuration name");
}

static Value configuration_names(Vm *vm, const IntConstant *known)
{
    Dict *names = dict_new(vm);

    for (; known->name; known++)
        dict_set_str(vm, names, str_from_text(vm, known->name), small_int(known->value));
    return to_value(names);
}

static Value posix_sysconf(Vm *vm, Value module, const Arg *arg)
{
    int name = configuration_name(vm, arg[0].value, sysconf_names);

    errno = 0;
    return int_unless_errno(vm, sysconf(name));
}

static Value posix_pathconf(Vm *vm, Value module, const Arg *arg)
{
    Path path = path_parse(vm, arg[0].value, "pathconf", "path", PATH_OR_DESCRIPTOR);
    int name = configuration_name(vm, arg[1].value, pathconf_names);

    errno = 0;
    long limit = UNLOCKED(vm, path.text ? pathconf(path.text, name) : fpathconf(path.fd, name));
    return int_from_int64(vm, errno ? path_check(vm, &path, limit) : limit);
}

static Value posix_confstr(Vm *vm, Value module, const Arg *arg)
{
    int name = configuration_name(vm, arg[0].value, confstr_names);
    char text[1024];

    errno = 0;
    return confstr(name, text, sizeof text) ? os_text(vm, text) : none_unless_failed(vm, errno ? -1 : 0);
}

static const Method functions[] = {
    {"sysconf(name, /)", posix_sysconf, "Return a number from the system's configuration."},
    {"pathconf(path, name)", posix_pathconf, "Return a limit of the file system that a file is on."},
    {"fpathconf(fd, name, /)", posix_pathconf, "Return a limit of the file system that an open file is on."},
    {"confstr(name, /)", posix_confstr, "Return a string from the system's configuration."},
    {0},
};

void posix_add_configuration(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
    module_add(vm, module, "sysconf_names", configuration_names(vm, sysconf_names));
    module_add(vm, module, "pathconf_names", configuration_names(vm, pathconf_names));
    module_add(vm, module, "confstr_names", configuration_names(vm, confstr_names));
}
