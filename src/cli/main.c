/* The krait command. */
#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#include "cli/confine.h"
#include "cli/program.h"
#include "os/stack.h"
#include "runtime/library.h"

/* Address space only: how much of it is used follows the recursion limit. */
#define MAIN_STACK_SIZE ((size_t)1 << 30)

/* The command exits without freeing its VM, so LeakSanitizer has only the tests of the library to check. */
__attribute__((visibility("default"))) int __lsan_is_turned_off(void);
int __lsan_is_turned_off(void)
{
    return true;
}

static void run(OsStack stack, void *data)
{
    Options *options = data;
    Sink sink;

    options->config.stack = stack;
    options->config.owns_stack = stack.high;
    if (options->watch.format && !watch_prepare(&sink, &options->watch, &options->config)) {
        fprintf(stderr, "krait: can't write to '%s': %s\n", options->watch.path ? options->watch.path : "<stderr>",
                strerror(errno));
        exit(EXIT_USAGE);
    }
    sandbox_apply(options);

    Vm *vm = vm_create(&options->config);
    if (!vm)
        exit(EXIT_FAILURE);
    if (options->watch.format && !watch_start(vm, &options->watch, &sink))
        exit(EXIT_FAILURE);
    limits_apply(vm, &options->limits);

    int status = program_run(vm, options);
    exit_if_stopped(vm, EMPTY);
    if (!vm_shut_down(vm))
        status = EXIT_UNFLUSHED;
    exit_if_stopped(vm, EMPTY);
    if (options->watch.format)
        watch_finish(&sink, &options->watch, status == EXIT_INTERRUPTED ? 128 + SIGINT : status);
    if (status == EXIT_INTERRUPTED) {
        signal(SIGINT, SIG_DFL);
        raise(SIGINT);
        status = 128 + SIGINT;
    }
    exit(status);
}

int main(int count, char **arguments)
{
    Options options;

    library_prepare();
    options_read(&options, count, arguments);
    os_run_on_new_stack(os_memory_share(MAIN_STACK_SIZE, 16), run, &options);
}
