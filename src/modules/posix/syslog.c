/* The syslog module. The C library keeps one connection for the process, and keeps the pointer to its name. */
#include "modules/posix/posix.h"

#include "runtime/runtime.h"

#include <syslog.h>

typedef struct LogState {
    const char *name;
    bool is_open;
} LogState;

VM_STATE(LogState, log_state)

static Str *program_name(Vm *vm)
{
    Value arguments = sys_get(vm, NAME("argv"));

    if (!arguments || !is_list(arguments) || !as_list(arguments)->len || !is_str(as_list(arguments)->items[0]))
        return NULL;
    return as_str(as_tuple(call_method(vm, as_list(arguments)->items[0], NAME("rpartition"), ARGS(to_value(NAME("/")))))
                      ->items[2]);
}

static void open_log(Vm *vm, Str *name, int options, int facility)
{
    /* A VM that ends before its process would leave the library with a dangling name. */
    if (!vm->config->owns_signals)
        raise_error(vm, EXC_RuntimeError, "only the interpreter that owns the process can use syslog.openlog()");
    audit(vm, "syslog.openlog", ARGS(to_value_or_none(name), small_int(options), small_int(facility)));

    const char *text = name ? path_bytes(vm, to_value(name)) : NULL;
    *log_state(vm) = (LogState){text, true};
    openlog(text, options, facility);
}

static Value syslog_openlog(Vm *vm, Value module, const Arg *arg)
{
    open_log(vm, arg[0].str ? arg[0].str : program_name(vm), INT_ARG(1), INT_ARG(2));
    return NONE;
}

static ssize_t call_syslog(const Operands *call)
{
    syslog(call->flags, "%s", call->path);
    return 0;
}

static Value syslog_syslog(Vm *vm, Value module, const Arg *arg)
{
    Value message = arg[1].value ? arg[1].value : arg[0].value;
    int priority = arg[1].value ? to_c_int(vm, arg[0].value) : LOG_INFO;

    if (!is_str(message))
        raise_error(vm, EXC_TypeError, "the message must be str, not %T", message);
    audit(vm, "syslog.syslog", ARGS(small_int(priority), message));
    if (!log_state(vm)->is_open && vm->config->owns_signals)
        open_log(vm, program_name(vm), 0, LOG_USER);
    return none_unless_failed(vm, BLOCKING(vm, call_syslog, .flags = priority, .path = str_text(vm, as_str(message))));
}

static Value syslog_closelog(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "syslog.closelog", NO_ARGS);
    if (log_state(vm)->is_open)
        closelog();
    *log_state(vm) = (LogState){0};
    return NONE;
}

static Value syslog_setlogmask(Vm *vm, Value module, const Arg *arg)
{
    audit(vm, "syslog.setlogmask", ARGS(small_int(INT_ARG(0))));
    return small_int(setlogmask(INT_ARG(0)));
}

static Value syslog_mask(Vm *vm, Value module, const Arg *arg)
{
    return binary_op(vm, BINARY_LEFT_SHIFT, small_int(1), small_int(INT_ARG(0)));
}

static Value syslog_up_to(Vm *vm, Value module, const Arg *arg)
{
    return binary_op(vm, BINARY_SUBTRACT, binary_op(vm, BINARY_LEFT_SHIFT, small_int(2), small_int(INT_ARG(0))),
                     small_int(1));
}

static const Method functions[] = {
    {"openlog(ident: str = ?, logoption: int = 0, facility: int = 8)", syslog_openlog,
     "Set how later messages are logged."},
    {"syslog(priority_or_message, message = ?, /)", syslog_syslog, "Send a message to the system's log."},
    {"closelog()", syslog_closelog, "Close the log, and forget what openlog set."},
    {"setlogmask(maskpri: int, /)", syslog_setlogmask, "Choose which priorities are logged, and return the old mask."},
    {"LOG_MASK(pri: int, /)", syslog_mask, "Return the mask of one priority."},
    {"LOG_UPTO(pri: int, /)", syslog_up_to, "Return the mask of a priority and all that are more urgent."},
    {0},
};

// clang-format off
#define C(name) {#name, name}
static const IntConstant constants[] = {
    C(LOG_EMERG), C(LOG_ALERT), C(LOG_CRIT), C(LOG_ERR), C(LOG_WARNING), C(LOG_NOTICE), C(LOG_INFO), C(LOG_DEBUG),
    C(LOG_PID), C(LOG_CONS), C(LOG_NDELAY), C(LOG_ODELAY), C(LOG_NOWAIT), C(LOG_PERROR),
    C(LOG_KERN), C(LOG_USER), C(LOG_MAIL), C(LOG_DAEMON), C(LOG_AUTH), C(LOG_AUTHPRIV), C(LOG_LPR), C(LOG_NEWS),
    C(LOG_UUCP), C(LOG_CRON), C(LOG_SYSLOG), C(LOG_FTP), C(LOG_LOCAL0), C(LOG_LOCAL1), C(LOG_LOCAL2), C(LOG_LOCAL3),
    C(LOG_LOCAL4), C(LOG_LOCAL5), C(LOG_LOCAL6), C(LOG_LOCAL7), {0},
};
#undef C
// clang-format on

static void syslog_populate(Vm *vm, Module *module)
{
    module_add_constants(vm, module, constants);
}

const ModuleSpec syslog_module = {
    .name = "syslog",
    .doc = "The system's log.",
    .functions = functions,
    .populate = syslog_populate,
};
