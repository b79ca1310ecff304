/* The termios module: a terminal's settings and queues. */
#include "modules/posix/posix.h"

#include "modules/error_class.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <termios.h>

static const ErrorClassSpec termios_error = {"termios.error", EXC_Exception};

enum { INPUT_SPEED = 4, OUTPUT_SPEED, CONTROL_CHARACTERS, SETTING_COUNT };

static Value check_terminal(Vm *vm, ssize_t result)
{
    int number = errno;

    if (result == -1)
        raise_value(
            vm, CALL(vm, to_value(error_class(vm, &termios_error)), small_int(number), os_text(vm, strerror(number))));
    return NONE;
}

static Value termios_tcgetattr(Vm *vm, Value module, const Arg *arg)
{
    struct termios mode = {0};
    List *characters = list_new(vm, NCCS);

    check_terminal(vm, tcgetattr(descriptor_of(vm, arg[0].value), &mode));
    for (int i = 0; i < NCCS; i++) {
        bool is_number = !(mode.c_lflag & ICANON) && (i == VMIN || i == VTIME);
        list_append(vm, characters, is_number ? small_int(mode.c_cc[i]) : to_value(bytes_new(vm, &mode.c_cc[i], 1)));
    }
    Value settings[] = {small_int(mode.c_iflag), small_int(mode.c_oflag),       small_int(mode.c_cflag),
                        small_int(mode.c_lflag), small_int(cfgetispeed(&mode)), small_int(cfgetospeed(&mode)),
                        to_value(characters)};
    return to_value(list_from_array(vm, settings, SETTING_COUNT));
}

static void parse_control_characters(Vm *vm, Value list, struct termios *mode)
{
    if (!is_list(list) || as_list(list)->len != NCCS)
        raise_error(vm, EXC_TypeError, "tcsetattr: attributes[6] must be %d element list", NCCS);
    for (int i = 0; i < NCCS; i++) {
        Value item = as_list(list)->items[i];
        if (!is_small_int(item) && !(is_bytes(item) && as_bytes(item)->size == 1))
            raise_error(vm, EXC_TypeError, "tcsetattr: elements of attributes must be characters or integers");
        mode->c_cc[i] = is_small_int(item) ? (cc_t)as_small_int(item) : (cc_t)as_bytes(item)->data[0];
    }
}

static ssize_t call_tcsetattr(const Operands *call)
{
    return tcsetattr(call->fd, call->flags, call->data);
}

static Value termios_tcsetattr(Vm *vm, Value module, const Arg *arg)
{
    int fd = descriptor_of(vm, arg[0].value);
    struct termios mode;
    tcflag_t *flags[] = {&mode.c_iflag, &mode.c_oflag, &mode.c_cflag, &mode.c_lflag};

    if (!is_list(arg[2].value) || arg[2].list->len != SETTING_COUNT)
        raise_error(vm, EXC_TypeError, "tcsetattr, arg 3: must be 7 element list");
    Field *settings = tuple_from_iterable(vm, arg[2].value)->items;
    check_terminal(vm, tcgetattr(fd, &mode));
    for (size_t i = 0; i < COUNT_OF(flags); i++)
        *flags[i] = (tcflag_t)to_int64(vm, settings[i]);
    parse_control_characters(vm, settings[CONTROL_CHARACTERS], &mode);
    check_terminal(vm, cfsetispeed(&mode, (speed_t)to_int64(vm, settings[INPUT_SPEED])));
    check_terminal(vm, cfsetospeed(&mode, (speed_t)to_int64(vm, settings[OUTPUT_SPEED])));
    return check_terminal(vm, BLOCKING(vm, call_tcsetattr, .fd = fd, .flags = INT_ARG(1), .data = &mode));
}

static ssize_t call_tcdrain(const Operands *call)
{
    return tcdrain(call->fd);
}

static Value termios_tcdrain(Vm *vm, Value module, const Arg *arg)
{
    return check_terminal(vm, BLOCKING(vm, call_tcdrain, .fd = descriptor_of(vm, arg[0].value)));
}

static Value termios_tcflush(Vm *vm, Value module, const Arg *arg)
{
    int fd = descriptor_of(vm, arg[0].value);

    return check_terminal(vm, UNLOCKED(vm, tcflush(fd, INT_ARG(1))));
}

static Value termios_tcflow(Vm *vm, Value module, const Arg *arg)
{
    int fd = descriptor_of(vm, arg[0].value);

    return check_terminal(vm, UNLOCKED(vm, tcflow(fd, INT_ARG(1))));
}

static Value termios_tcsendbreak(Vm *vm, Value module, const Arg *arg)
{
    int fd = descriptor_of(vm, arg[0].value);

    return check_terminal(vm, UNLOCKED(vm, tcsendbreak(fd, INT_ARG(1))));
}

static Value termios_tcgetwinsize(Vm *vm, Value module, const Arg *arg)
{
    struct winsize size;

    check_terminal(vm, ioctl(descriptor_of(vm, arg[0].value), TIOCGWINSZ, &size));
    return TUPLE(vm, small_int(size.ws_row), small_int(size.ws_col));
}

static Value termios_tcsetwinsize(Vm *vm, Value module, const Arg *arg)
{
    int fd = descriptor_of(vm, arg[0].value);
    Tuple *pair = tuple_from_iterable(vm, arg[1].value);
    struct winsize size;

    if (pair->len != 2)
        raise_error(vm, EXC_TypeError, "tcsetwinsize, arg 2: must be a two-item sequence");
    int64_t rows = to_int64(vm, pair->items[0]), columns = to_int64(vm, pair->items[1]);
    check_terminal(vm, ioctl(fd, TIOCGWINSZ, &size));
    size.ws_row = (unsigned short)rows;
    size.ws_col = (unsigned short)columns;
    if (size.ws_row != rows || size.ws_col != columns)
        raise_error(vm, EXC_OverflowError, "winsize value(s) out of range.");
    return check_terminal(vm, ioctl(fd, TIOCSWINSZ, &size));
}

static const Method functions[] = {
    {"tcgetattr(fd, /)", termios_tcgetattr, "Return a terminal's [iflag, oflag, cflag, lflag, ispeed, ospeed, cc]."},
    {"tcsetattr(fd, when: int, attributes, /)", termios_tcsetattr,
     "Give a terminal settings like those that tcgetattr returns."},
    {"tcdrain(fd, /)", termios_tcdrain, "Wait until all output has been sent."},
    {"tcflush(fd, queue: int, /)", termios_tcflush, "Throw away queued input, output or both."},
    {"tcflow(fd, action: int, /)", termios_tcflow, "Stop or restart input or output."},
    {"tcsendbreak(fd, duration: int, /)", termios_tcsendbreak, "Send a break."},
    {"tcgetwinsize(fd, /)", termios_tcgetwinsize, "Return a terminal's rows and columns."},
    {"tcsetwinsize(fd, winsize, /)", termios_tcsetwinsize, "Set a terminal's rows and columns."},
    {0},
};

// clang-format off
#define C(name) {#name, name}
static const IntConstant constants[] = {
    C(TCSANOW), C(TCSADRAIN), C(TCSAFLUSH), C(TCIFLUSH), C(TCOFLUSH), C(TCIOFLUSH), C(TCOOFF), C(TCOON), C(TCIOFF), C(TCION),
    C(IGNBRK), C(BRKINT), C(IGNPAR), C(PARMRK), C(INPCK), C(ISTRIP), C(INLCR), C(IGNCR), C(ICRNL), C(IUCLC), C(IXON),
    C(IXANY), C(IXOFF), C(IMAXBEL), C(OPOST), C(OLCUC), C(ONLCR), C(OCRNL), C(ONOCR), C(ONLRET), C(OFILL), C(OFDEL),
    C(TABDLY), C(XTABS), C(CSIZE), C(CS5), C(CS6), C(CS7), C(CS8), C(CSTOPB), C(CREAD), C(PARENB), C(PARODD), C(HUPCL),
    C(CLOCAL), C(CRTSCTS), C(CBAUD), C(ISIG), C(ICANON), C(ECHO), C(ECHOE), C(ECHOK), C(ECHONL), C(ECHOCTL), C(ECHOPRT),
    C(ECHOKE), C(FLUSHO), C(NOFLSH), C(TOSTOP), C(PENDIN), C(IEXTEN), C(NCCS), C(VINTR), C(VQUIT), C(VERASE), C(VKILL),
    C(VEOF), C(VTIME), C(VMIN), C(VSTART), C(VSTOP), C(VSUSP), C(VEOL), C(VEOL2), C(VREPRINT), C(VDISCARD), C(VWERASE),
    C(VLNEXT), C(B0), C(B50), C(B75), C(B110), C(B134), C(B150), C(B200), C(B300), C(B600), C(B1200), C(B1800), C(B2400),
    C(B4800), C(B9600), C(B19200), C(B38400), C(B57600), C(B115200), C(B230400), C(B460800), C(B921600), C(FIONREAD),
    C(FIONBIO), C(TIOCGWINSZ), C(TIOCSWINSZ), C(TIOCGPGRP), C(TIOCSPGRP), C(TIOCSCTTY), C(TIOCNOTTY), C(TIOCOUTQ),
    C(TIOCMGET), C(TIOCMSET), C(TIOCMBIS), C(TIOCMBIC), C(TIOCM_CAR), C(TIOCM_CD), C(TIOCM_CTS), C(TIOCM_DSR),
    C(TIOCM_DTR), C(TIOCM_LE), C(TIOCM_RI), C(TIOCM_RNG), C(TIOCM_RTS), C(TIOCMIWAIT), C(TIOCGICOUNT), C(TIOCGSERIAL),
    C(TIOCSSERIAL), C(TIOCINQ), C(TIOCEXCL), C(TIOCNXCL), C(TIOCGETD), C(TIOCSETD), C(TIOCSTI), C(TIOCCONS), C(TIOCPKT),
    C(TCGETS), C(TCSETS), C(TCSETSW), C(TCSETSF), C(TCFLSH), C(TCSBRK), C(TCXONC), C(FIOASYNC), C(FIOCLEX), C(FIONCLEX),
    C(B500000), C(B576000), C(B1000000), C(B1152000), C(B1500000), C(B2000000), C(B2500000), C(B3000000), C(B3500000),
    C(B4000000), C(CBAUDEX), C(CIBAUD), C(IUTF8), C(EXTPROC), C(XCASE), C(NLDLY), C(NL0), C(NL1), C(CRDLY), C(CR0),
    C(CR1), C(CR2), C(CR3), C(TAB0), C(TAB1), C(TAB2), C(TAB3), C(BSDLY), C(BS0), C(BS1), C(VTDLY), C(VT0), C(VT1),
    C(FFDLY), C(FF0), C(FF1), C(VSWTC), C(CEOF), C(CEOL), C(CERASE), C(CINTR), C(CKILL), C(CQUIT), C(CSTART), C(CSTOP),
    C(CSUSP), C(CWERASE), C(_POSIX_VDISABLE), {"VSWTCH", VSWTC},
    C(CDSUSP), C(CEOT), C(CFLUSH), C(CLNEXT), C(CRPRNT), C(EXTA), C(EXTB), C(IOCSIZE_MASK), C(IOCSIZE_SHIFT), C(NCC),
    C(N_MOUSE), C(N_PPP), C(N_SLIP), C(N_STRIP), C(N_TTY), C(TCGETA), C(TCSBRKP), C(TCSETA), C(TCSETAF), C(TCSETAW),
    C(TIOCGLCKTRMIOS), C(TIOCGSOFTCAR), C(TIOCLINUX), C(TIOCM_SR), C(TIOCM_ST), C(TIOCPKT_DATA), C(TIOCPKT_DOSTOP),
    C(TIOCPKT_FLUSHREAD), C(TIOCPKT_FLUSHWRITE), C(TIOCPKT_NOSTOP), C(TIOCPKT_START), C(TIOCPKT_STOP), C(TIOCSERCONFIG),
    C(TIOCSERGETLSR), C(TIOCSERGETMULTI), C(TIOCSERGSTRUCT), C(TIOCSERGWILD), C(TIOCSERSETMULTI), C(TIOCSERSWILD),
    C(TIOCSER_TEMT), C(TIOCSLCKTRMIOS), C(TIOCSSOFTCAR),
    {0},
};
#undef C
// clang-format on

static void termios_populate(Vm *vm, Module *module)
{
    module_add_constants(vm, module, constants);
    module_add(vm, module, "error", to_value(error_class(vm, &termios_error)));
}

const ModuleSpec termios_module = {
    .name = "termios",
    .doc = "A terminal's settings and queues.",
    .functions = functions,
    .populate = termios_populate,
};
