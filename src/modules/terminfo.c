/* _krait_terminfo: the descriptions of terminals that the interactive prompt needs, by ncurses's libtinfo.
 *
 * It is not called _curses, because programs take that for all of curses. The library keeps its current terminal for
 * the whole process. */
#include "modules/error_class.h"
#include "modules/shared_library.h"
#include "modules/system.h"
#include "object/bytes.h"
#include "runtime/sys.h"

typedef struct Terminfo {
    int (*setupterm)(const char *name, int fd, int *status);
    char *(*tigetstr)(const char *capability);
    char *(*tparm)(const char *format, ...);
    bool has_terminal;
} Terminfo;

VM_STATE(Terminfo, terminfo)

static const ErrorClassSpec terminfo_error = {"_krait_terminfo.error", EXC_Exception};

static NORETURN void raise_terminfo_error(Vm *vm, const char *message)
{
    raise_error_of(vm, error_class(vm, &terminfo_error), "%s", message);
}

static Value terminfo_setupterm(Vm *vm, Value module, const Arg *arg)
{
    int fd = (int)arg[1].index, status = 0;

    if (fd == -1) {
        Value output = sys_stream(vm, NAME("stdout"));
        if (!output)
            raise_terminfo_error(vm, "lost sys.stdout");
        fd = descriptor_of(vm, output);
    }
    if (!terminfo(vm)->has_terminal && terminfo(vm)->setupterm(arg[0].text, fd, &status) != 0)
        raise_terminfo_error(vm, status == -1 ? "setupterm: could not find terminfo database"
                                              : "setupterm: could not find terminal");
    terminfo(vm)->has_terminal = true;
    return NONE;
}

static const Terminfo *terminal(Vm *vm)
{
    if (!terminfo(vm)->has_terminal)
        raise_terminfo_error(vm, "must call (at least) setupterm() first");
    return terminfo(vm);
}

static Value terminfo_tigetstr(Vm *vm, Value module, const Arg *arg)
{
    const char *text = terminal(vm)->tigetstr(arg[0].text);
    return text && (intptr_t)text != -1 ? to_value(bytes_new(vm, text, strlen(text))) : NONE;
}

/* %s and %l would make the library follow a number as a pointer. */
static bool wants_a_string(const char *format)
{
    while ((format = strchr(format, '%'))) {
        format += 1 + strspn(format + 1, ":-+# .0123456789");
        if (*format == 's' || *format == 'l')
            return true;
        format += *format == '%';
    }
    return false;
}

static Value terminfo_tparm(Vm *vm, Value module, const Arg *arg)
{
    const char *format = path_bytes(vm, arg[0].value);

    if (wants_a_string(format))
        raise_terminfo_error(vm, "tparm() takes only capabilities whose parameters are numbers");
    const char *text = terminal(vm)->tparm(format, arg[1].index, arg[2].index, arg[3].index, arg[4].index, arg[5].index,
                                           arg[6].index, arg[7].index, arg[8].index, arg[9].index);
    if (!text)
        raise_terminfo_error(vm, "tparm() returned NULL");
    return to_value(bytes_new(vm, text, strlen(text)));
}

static const Method functions[] = {
    {"setupterm(term: text | None = None, fd: int = -1)", terminfo_setupterm,
     "Load a terminal's description, by default that of TERM."},
    {"tigetstr(capname: text, /)", terminfo_tigetstr, "Return a string capability, or None."},
    {"tparm(str: bytes, i1: int = 0, i2: int = 0, i3: int = 0, i4: int = 0, i5: int = 0, i6: int = 0, i7: int = 0, i8: "
     "int = 0, i9: int = 0, /)",
     terminfo_tparm, "Fill in a capability's parameters."},
    {0},
};

static void terminfo_populate(Vm *vm, Module *module)
{
    static const char *const names[] = {"setupterm", "tigetstr", "tparm", NULL};

    shared_library_bind(vm, "the line editor", "libtinfo.so.6", names, terminfo(vm));
    module_add(vm, module, "error", to_value(error_class(vm, &terminfo_error)));
}

const ModuleSpec krait_terminfo_module = {
    .name = "_krait_terminfo",
    .doc = "The descriptions of terminals, for the interactive prompt.",
    .functions = functions,
    .populate = terminfo_populate,
};
