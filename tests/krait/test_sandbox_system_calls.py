"""No native function makes a system call that leaves the sandbox. This needs strace."""

from support import run_python

RECORD = __file__.removesuffix("test_sandbox_system_calls.py") + "sandbox/record_calls.py"


def escapes(*arguments):
    status, output, errors = run_python(RECORD, *arguments)
    assert status == 0, errors
    *calls, summary = output.splitlines()
    return int(summary.split()[0]), calls


def test_no_function_of_any_native_module_reaches_outside():
    count, calls = escapes()
    assert calls == [], calls
    assert count > 1500


def test_the_recording_sees_what_a_grant_lets_through():
    assert any("secret" in call for call in escapes("--allow-read=.", "_io")[1])
