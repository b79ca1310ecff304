/* A VM goes on working after a stop, and after its host forks. */
#include "embedding.h"

#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE = 120 }; /* seconds, after which a child that runs on is ended */

static const char spinning[] = "import asyncio, sys\n"
                               "async def spin():\n"
                               "    while True: pass\n";

/* Fuel stops it at the same place however busy the machine is. */
static void stop(kr_vm *vm, const char *source, uint64_t fuel)
{
    kr_set_limits(vm, 0, fuel);
    assert_int_equal(kr_exec(vm, source), KR_FUEL_LIMIT);
    kr_set_limits(vm, 0, 0);
}

static void ignore_output(void *data, int stream, const char *bytes, size_t size)
{
}

/* ---- Stops ---- */

static void asyncio_runs_again_wherever_it_was_stopped(void **state)
{
    kr_vm *vm = NEW_VM(.write = ignore_output);

    assert_runs(vm, spinning);
    assert_runs(vm, "asyncio.run(asyncio.sleep(0))");
    for (uint64_t fuel = 1; fuel < 400; fuel += 3) {
        stop(vm, "asyncio.run(spin())", fuel);
        assert_gives(vm, "asyncio.run(asyncio.sleep(0, 'again'))", "'again'");
    }
    kr_free(vm);
}

static void a_stopped_loop_is_not_running_and_can_be_run_again(void **state)
{
    kr_vm *vm = NEW_VM(.write = ignore_output);

    assert_runs(vm, spinning);
    assert_runs(vm, "loop = asyncio.new_event_loop()");
    stop(vm, "loop.run_until_complete(spin())", 100000);
    assert_gives(vm, "(loop.is_running(), asyncio.current_task(loop), *sys.get_asyncgen_hooks())",
                 "(False, None, None, None)");
    assert_gives(vm, "loop.run_until_complete(asyncio.sleep(0.001, 'again'))", "'again'");
    kr_free(vm);
}

static void a_stop_leaves_a_paused_run_its_loop_and_its_parser(void **state)
{
    kr_vm *vm = *state;
    kr_value result;

    kr_define(vm, kr_import(vm, "__main__"), "wait(*args)", NULL, NULL);
    assert_runs(vm, "import asyncio, pyexpat\n"
                    "async def parse():\n"
                    "    parser = pyexpat.ParserCreate()\n"
                    "    parser.CommentHandler = wait\n"
                    "    return await asyncio.sleep(0.001, parser.Parse('<a><!-- --></a>', True))\n");
    assert_int_equal(kr_start(vm, kr_eval(vm, "lambda: asyncio.run(parse())"), 0, NULL, 0, NULL), KR_PAUSED);
    stop(vm, "while True: pass", 1000);
    assert_ok(vm, kr_resume(vm, kr_none(vm), 0, &result));
    assert_repr(vm, result, "1");
}

static void a_module_that_was_stopped_halfway_is_imported_afresh(void **state)
{
    kr_vm *vm = *state;

    assert_runs(vm, "import importlib.util, sys\n"
                    "class Finder:\n"
                    "    def find_spec(self, name, *rest):\n"
                    "        return importlib.util.spec_from_loader(name, self) if name == 'slow' else None\n"
                    "    def create_module(self, spec): pass\n"
                    "    def exec_module(self, module):\n"
                    "        while spins: pass\n"
                    "        module.is_whole = True\n"
                    "sys.meta_path.append(Finder())\n"
                    "spins = True\n");
    stop(vm, "import slow", 100000);
    assert_runs(vm, "spins = False; import slow");
    assert_gives(vm, "slow.is_whole", "True");
}

/* ---- Forks ---- */

static pid_t fork_with_patience(void)
{
    pid_t child = fork();

    if (child == 0)
        alarm(PATIENCE);
    return child;
}

static void assert_child_succeeds(pid_t child)
{
    int status;

    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static bool times_out(kr_vm *vm)
{
    kr_set_limits(vm, 0.01, 0);
    return kr_exec(vm, "while True: pass") == KR_TIME_LIMIT;
}

static void a_child_has_the_timeout_and_can_free_the_vm(void **state)
{
    kr_vm *vm = *state;

    assert_true(times_out(vm));

    pid_t child = fork_with_patience();
    if (child == 0) {
        bool stopped = times_out(vm);
        kr_free(vm);
        _exit(!stopped);
    }
    assert_child_succeeds(child);
    assert_true(times_out(vm));
}

static kr_value fork_for_script(kr_vm *vm, const kr_value *args, void *child)
{
    *(pid_t *)child = fork_with_patience();
    return kr_none(vm);
}

static void a_fork_inside_a_host_function_keeps_the_deadline(void **state)
{
    kr_vm *vm = *state;
    kr_status status = KR_OK;
    pid_t child = -1;

    kr_define(vm, kr_import(vm, "__main__"), "split()", fork_for_script, &child);
    for (int round = 1; child < 0 && round < 100; round++) {
        kr_set_limits(vm, 0.05 * round, 0);
        status = kr_exec(vm, "split()\nwhile True: pass");
    }
    assert_true(child >= 0);
    if (child == 0)
        _exit(status != KR_TIME_LIMIT);
    assert_child_succeeds(child);
}

static void a_child_is_without_the_scripts_threads_and_runs_its_fork_handlers(void **state)
{
    kr_vm *vm = NEW_VM(.allow = KR_ALLOW_THREADS);

    assert_runs(vm, "import os, threading, time\n"
                    "seen, done = [], False\n"
                    "os.register_at_fork(after_in_child=lambda: seen.append('child'))\n"
                    "def work():\n"
                    "    while not done: pass\n"
                    "worker = threading.Thread(target=work)\n"
                    "worker.start()\n");

    pid_t child = fork_with_patience();
    if (child == 0)
        _exit(kr_exec(vm, "time.sleep(0.01); worker.join(); assert seen == ['child']") != KR_OK || !times_out(vm));
    assert_child_succeeds(child);
    assert_runs(vm, "done = True; worker.join(); assert not seen");
    kr_free(vm);
}

TESTS(TEST(asyncio_runs_again_wherever_it_was_stopped), TEST(a_stopped_loop_is_not_running_and_can_be_run_again),
      VM_TEST(a_stop_leaves_a_paused_run_its_loop_and_its_parser),
      VM_TEST(a_module_that_was_stopped_halfway_is_imported_afresh),
      VM_TEST(a_child_has_the_timeout_and_can_free_the_vm), VM_TEST(a_fork_inside_a_host_function_keeps_the_deadline),
      TEST(a_child_is_without_the_scripts_threads_and_runs_its_fork_handlers))
