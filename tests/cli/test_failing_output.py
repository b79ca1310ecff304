"""Standard output that can't be written: a closed pipe, a full disk, or no descriptor at all."""

from support import run_python

CLOSED_PIPE = "import posix; reader, writer = posix.pipe(); posix.close(reader); posix.dup2(writer, 1); "
FULL_DISK = "import posix; posix.dup2(posix.open('/dev/full', posix.O_WRONLY), 1); "


def test_a_failure_while_running_is_an_exception():
    for setup, message in [(CLOSED_PIPE, "BrokenPipeError: [Errno 32] Broken pipe"), (FULL_DISK, "No space left")]:
        status, _, errors = run_python("-c", setup + "print('x' * 100_000)")
        assert status == 1 and errors.startswith("Traceback") and message in errors


def test_a_failure_at_exit_is_reported_with_status_120():
    for setup, message in [
        (CLOSED_PIPE, "BrokenPipeError: [Errno 32] Broken pipe"),
        (FULL_DISK, "OSError: [Errno 28] No space left on device"),
    ]:
        assert run_python("-c", setup + "print('x')") == (
            120,
            "",
            f"Exception ignored on flushing sys.stdout:\n{message}\n",
        )


def test_a_program_can_handle_a_closed_pipe_itself():
    program = "\ntry: print('x', flush=True)\nexcept BrokenPipeError: posix.dup2(posix.open('/dev/null', 1), 1)"
    assert run_python("-c", CLOSED_PIPE + program) == (0, "", "")


def test_with_no_standard_output_print_does_nothing():
    program = "import posix, sys; posix.close(1); posix.execv(sys.executable, [sys.executable, '-c', sys.argv[1]])"
    assert run_python("-c", program, "import sys; print('x'); sys.exit(repr(sys.stdout))") == (1, "", "None\n")
