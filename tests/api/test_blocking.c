/* What a script's blocked or failed write means for its host. */
#include "embedding.h"

#include <unistd.h>

static void a_write_to_the_hosts_full_output_can_be_stopped(void **state)
{
    kr_vm *vm = *state;
    int ends[2], output = dup(STDOUT_FILENO);

    assert_int_equal(pipe(ends), 0);
    fflush(stdout);
    dup2(ends[1], STDOUT_FILENO);
    kr_set_limits(vm, 0.1, 0);

    kr_status status = kr_exec(vm, "print('x' * 10_000_000)");
    dup2(output, STDOUT_FILENO);
    assert_int_equal(status, KR_TIME_LIMIT);
    close(output);
    close(ends[0]);
    close(ends[1]);
}

static void a_send_to_a_closed_peer_raises_no_signal(void **state)
{
    kr_vm *vm = NEW_VM(.allow = KR_ALLOW_NET);

    assert_runs(vm, "import os, socket; one, other = socket.socketpair(); other.close()");
    assert_raises(vm, "one.send(b'x')", "BrokenPipeError", "[Errno 32] Broken pipe");
    assert_raises(vm, "os.write(one.fileno(), b'x')", "BrokenPipeError", "[Errno 32] Broken pipe");
    kr_free(vm);
}

TESTS(VM_TEST(a_write_to_the_hosts_full_output_can_be_stopped), TEST(a_send_to_a_closed_peer_raises_no_signal))
