/* Terminals and pseudo-terminals. */
#include "modules/posix/posix.h"

#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <utmp.h>

static const StructSequenceSpec terminal_size_spec = {
    .name = "os.terminal_size",
    .doc = "The size of a terminal, in characters.",
    .fields = "columns lines",
};

static Value posix_isatty(Vm *vm, Value module, const Arg *arg)
{
    return bool_value(vm->host->is_terminal(vm->host, INT_ARG(0)));
}

static Value posix_device_encoding(Vm *vm, Value module, const Arg *arg)
{
    return posix_isatty(vm, module, arg) == TRUE ? to_value(NAME(LOCALE_ENCODING)) : NONE;
}

static Value terminal_name(Vm *vm, int (*find)(int fd, char *name, size_t size), int fd)
{
    char name[256];
    int error = find(fd, name, sizeof name);

    if (error)
        raise_os_error(vm, error, EMPTY, EMPTY);
    return os_text(vm, name);
}

static Value posix_ttyname(Vm *vm, Value module, const Arg *arg)
{
    return terminal_name(vm, ttyname_r, INT_ARG(0));
}

static Value posix_get_terminal_size(Vm *vm, Value module, const Arg *arg)
{
    struct winsize size;

    check_result(vm, ioctl(INT_ARG(0), TIOCGWINSZ, &size));
    return struct_sequence_new(vm, &terminal_size_spec, (Value[]){small_int(size.ws_col), small_int(size.ws_row)});
}

static Value posix_openpty(Vm *vm, Value module, const Arg *arg)
{
    int controller, terminal;

    check_result(vm, NEW_DESCRIPTOR(vm, openpty(&controller, &terminal, NULL, NULL, NULL)));
    descriptor_set_inheritable(vm, controller, false);
    descriptor_set_inheritable(vm, terminal, false);
    return TUPLE(vm, small_int(controller), small_int(terminal));
}

static Value posix_login_tty(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, login_tty(descriptor_of(vm, arg[0].value)));
}

static Value posix_tcgetpgrp(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(vm, tcgetpgrp(INT_ARG(0))));
}

static Value posix_tcsetpgrp(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, tcsetpgrp(INT_ARG(0), INT_ARG(1)));
}

static Value posix_is_inputhook_installed(Vm *vm, Value module, const Arg *arg)
{
    return FALSE;
}

static Value posix_ctermid(Vm *vm, Value module, const Arg *arg)
{
    return os_text(vm, ctermid((char[L_ctermid]){0}));
}

static Value posix_open_controller(Vm *vm, Value module, const Arg *arg)
{
    return small_int(check_result(vm, NEW_DESCRIPTOR(vm, posix_openpt(INT_ARG(0) | O_CLOEXEC))));
}

static Value posix_grantpt(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, grantpt(descriptor_of(vm, arg[0].value)));
}

static Value posix_unlockpt(Vm *vm, Value module, const Arg *arg)
{
    return none_unless_failed(vm, unlockpt(descriptor_of(vm, arg[0].value)));
}

static Value posix_ptsname(Vm *vm, Value module, const Arg *arg)
{
    return terminal_name(vm, ptsname_r, descriptor_of(vm, arg[0].value));
}

static Value posix_forkpty(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "os.forkpty", NO_ARGS);

    const Value *ends = as_tuple(posix_openpty(vm, module, arg))->items;
    int controller = (int)as_small_int(ends[0]), terminal = (int)as_small_int(ends[1]);
    pid_t child = process_fork_or_raise(vm);
    close(child ? terminal : controller);
    if (!child && login_tty(terminal) != 0)
        _exit(EXIT_FAILURE);
    return TUPLE(vm, small_int(child), small_int(child ? controller : -1));
}

static const Method functions[] = {
    {"isatty(fd: int, /)", posix_isatty, "Return whether the descriptor is a terminal."},
    {"device_encoding(fd: int)", posix_device_encoding, "Return a terminal's encoding, or None for any other file."},
    {"ttyname(fd: int, /)", posix_ttyname, "Return the path of a terminal."},
    {"get_terminal_size(fd: int = 1, /)", posix_get_terminal_size, "Return a terminal's columns and lines."},
    {"openpty()", posix_openpty, "Make a pseudo-terminal, and return its controlling and terminal ends."},
    {"login_tty(fd, /)", posix_login_tty, "Start a session whose terminal and standard streams are fd."},
    {"tcgetpgrp(fd: int, /)", posix_tcgetpgrp, "Return a terminal's foreground process group."},
    {"tcsetpgrp(fd: int, pgid: int, /)", posix_tcsetpgrp, "Set a terminal's foreground process group."},
    {"_is_inputhook_installed()", posix_is_inputhook_installed,
     "Return False: no event loop runs while the prompt waits."},
    {"ctermid()", posix_ctermid, "Return the path of this process's terminal."},
    {"posix_openpt(oflag: int, /)", posix_open_controller, "Make a pseudo-terminal, and return its controlling end."},
    {"grantpt(fd, /)", posix_grantpt, "Give this user the terminal end of a pseudo-terminal."},
    {"unlockpt(fd, /)", posix_unlockpt, "Let the terminal end of a pseudo-terminal be opened."},
    {"ptsname(fd, /)", posix_ptsname, "Return the path of the terminal end of a pseudo-terminal."},
    {"forkpty()", posix_forkpty, "Fork a child onto a new pseudo-terminal; return its id and the controlling end."},
    {0},
};

void posix_add_terminals(Vm *vm, Module *module)
{
    module_add_functions(vm, module, functions);
    module_add_record(vm, module, &terminal_size_spec);
}
