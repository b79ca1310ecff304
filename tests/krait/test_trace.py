"""--trace, as text and as JSON Lines. Each test's work is done in a child, since parsing JSON is slow under stress."""

from support import run_python, temporary_directory

GENERATOR = """
def echo(first):
    got = yield first
    return got
it = echo(1)
next(it)
try:
    it.send('two')
except StopIteration:
    pass
"""

EVENTS = """
import json, sys
events = [json.loads(line) for line in open('trace', encoding='utf-8')]
def of(kind, **fields):
    return [e for e in events if e['event'] == kind and fields.items() <= e.items()]
def story(function):
    return [(e['event'], e.get('value') or e.get('exception')) for e in events
            if e.get('function') == function and e['event'] not in ('instruction', 'variables', 'code')]
"""


def ask(source, question, *options, environment=None):
    """Trace the source, and give the value of an expression about the events."""
    with temporary_directory() as folder:
        with open(f"{folder}/program.py", "w") as file:
            file.write(source)
        run_python(
            "--trace=json", "--trace-output", "trace", *options, "program.py", directory=folder, environment=environment
        )
        status, output, errors = run_python("-c", f"{EVENTS}\nprint(ascii(({question})))", directory=folder)
    assert status == 0, errors
    return eval(output)


def test_text_shows_each_instruction_with_its_frame_and_stack():
    status, output, trace = run_python("--trace", "-c", "def f(a):\n    return a + 1\nprint(f(2))")
    lines = [" ".join(line.split()) for line in trace.splitlines()]
    assert (status, output) == (0, "3\n")
    assert lines[lines.index("f #2 -> call f(a=2) at <string>:1") :][1:7] == [
        "f #2 1 0 RESUME 0 []",
        "f #2 2 2 LOAD_FAST 0 (a) []",
        "f #2 2 4 LOAD_CONST 1 (1) [2]",
        "f #2 2 6 BINARY_OP 0 (+) [2, 1]",
        "f #2 2 10 RETURN_VALUE [3]",
        "f #2 <- return 3",
    ]


def test_generator_is_made_parked_and_handed_a_value():
    story, made, handed = ask(
        GENERATOR,
        "story('echo'), of('instruction', function='echo')[0]['opname'], "
        "of('instruction', opname='STORE_FAST')[0]['stack']",
        environment={"KRAIT_GC": "stress,verify"},
    )
    assert story == [
        ("call", None),
        ("create", "<generator echo #2>"),
        ("resume", "None"),
        ("yield", "1"),
        ("resume", "'two'"),
        ("return", "'two'"),
    ]
    assert (made, handed) == ("RETURN_GENERATOR", ["'two'"])


def test_throw_resumes_a_generator_with_an_exception():
    source = "def g():\n    yield\nit = g()\nnext(it)\nit.throw(KeyError(1))"
    assert ask(source, "story('g')[-3:], events[-1]") == (
        [("resume", "KeyError(1)"), ("raise", "KeyError(1)"), ("unwind", "KeyError(1)")],
        {"event": "exit", "status": 1},
    )


def test_async_generator_yields_at_its_yield_instruction():
    source = "async def g():\n    yield 5\ng().asend(None).send(None)"
    assert ask(source, "[e.get('opname') or e['event'] for e in events if e.get('function') == 'g'][8:11]") == [
        "CALL_INTRINSIC_1",
        "YIELD_VALUE",
        "yield",
    ]


def test_raise_names_the_handler_that_runs_next():
    source = "def f():\n    try:\n        1 / 0\n    finally:\n        pass\nf()"
    question = "[(e['handler'], events[events.index(e) + 1].get('offset')) for e in of('raise', function='f')]"
    first, second, last = ask(source, question)
    assert first[0] == first[1] > 0 and second[0] == second[1] > first[0] and last == (None, None)


def test_cell_has_one_number_in_every_frame():
    source = "def outer(x):\n    return lambda: x\nouter(7)()"
    assert ask(source, "[e['changed']['x'] for e in of('variables') if 'x' in e['changed']]") == [
        "7",
        "<cell #3: 7>",
        "<cell #3: 7>",
    ]


def test_values_are_described_without_running_their_code():
    source = """
def trap(*args):
    print('ran')
hooks = {f'__{name}__': trap for name in 'repr str len iter getitem getattribute index format'.split()}
Meta = type('Meta', (type,), {'__repr__': trap, '__name__': property(trap)})
def show(value):
    pass
for base, value in (object, ()), (int, (5,)), (str, ('a',)), (list, ([1],)), (dict, ({1: 2},)), (KeyError, (3,)):
    show(Meta('Odd', (base,), hooks)(*value))
show.__code__ = show.__code__.replace(co_consts=(Meta('Odd', (), hooks)(),))
show(0)
"""
    status, output, trace = run_python("--trace", "--trace-only", "show", "-c", source)
    shown = [line.partition("value=")[2].rpartition(") at")[0] for line in trace.splitlines() if "-> call" in line]
    assert (status, output) == (0, "")
    assert shown == ["<Odd #2>", "Odd(5)", "Odd('a')", "Odd([1])", "Odd({1: 2})", "Odd(3)", "0"]


def test_large_and_cyclic_values_are_short():
    source = """
def show(value): pass
loop = []
loop.append(loop)
for v in loop, 10**5000, 'x' * 10**6, [0] * 10**6, '\\ud800\\n': show(v)
"""
    loop, number, text, items, odd = ask(source, "[e['arguments']['value'] for e in of('call', function='show')]")
    assert (loop, number, odd) == ("[[[[...]]]]", "<int of 16610 bits>", r"'\ud800\n'")
    assert text.endswith("x'... (1000000 long)") and items.endswith("0, ...]") and len(text + items) < 200


def test_recording_keeps_nothing_alive():
    source = """
import gc
class Noisy:
    def __del__(self):
        print('freed')
def g():
    try:
        yield
    finally:
        print('closed')
def use():
    Noisy()
    for _ in g():
        break
    print('left')
use()
gc.collect()
print('end')
"""
    output = run_python("--trace", "-c", source)[1].split()
    assert output.index("closed") < output.index("left") and output.index("freed") < output.index("end")


def test_library_is_left_out_unless_asked_for():
    source = "import posixpath\nposixpath.basename('a/b')"
    assert ask(source, "[e['function'] for e in of('call')]") == ["<module>"]
    assert ask(source, "[e['arguments'] for e in of('call')]", "--trace-all", "--trace-only", "basename") == [
        {"p": "'a/b'"}
    ]


def test_each_thread_has_its_own_chain():
    source = """
import _thread
lock = _thread.allocate_lock()
lock.acquire()
def f(): lock.release()
_thread.start_new_thread(f, ())
lock.acquire()
"""
    assert ask(source, "[(e['function'], e['caller'], e['thread']) for e in of('call')]") == [
        ("<module>", None, 1),
        ("f", None, 2),
    ]


def test_program_can_use_settrace_meanwhile():
    source = """
import sys
def hook(frame, event, arg):
    print(event)
    return hook
def f(): pass
sys.settrace(hook)
f()
sys.settrace(None)
f()
"""
    _, output, trace = run_python("--trace", "-c", source)
    assert (output.split(), trace.count("-> call f()")) == (["call", "line", "return"], 2)


def test_limit_cuts_the_record_and_not_the_program():
    status, output, trace = run_python("--trace", "--trace-limit", "5", "-c", "print(sum(i for i in range(1000)))")
    assert (status, output, trace.splitlines()[5:]) == (0, "499500\n", ["The trace is cut here, after 5 steps."])


def test_mistaken_options_are_refused_and_nothing_is_overwritten():
    with temporary_directory() as folder:
        for name in "program.py", "script":
            with open(f"{folder}/{name}", "w") as file:
                file.write("pass\n")
        for arguments, message in [
            ("--explore program.py", "ends in .html"),
            ("--trace --trace-output program.py", "written over a program"),
            ("--trace --trace-output ./script script", "written over a program"),
            ("--trace=xml program.py", "text or json"),
            ("--trace --trace-limit 0 program.py", "from 1 up"),
            ("--trace-only f program.py", "need --trace or --explore"),
            ("--trace --explore a.html program.py", "together"),
            ("--explore missing/a.html program.py", "can't write to 'missing/a.html': No such file"),
        ]:
            status, _, errors = run_python(*arguments.split(), directory=folder)
            assert status == 2 and message in errors, arguments
        for name in "program.py", "script":
            with open(f"{folder}/{name}") as file:
                assert file.read() == "pass\n"


def test_full_disk_is_reported_once():
    status, output, errors = run_python("--trace", "--trace-output", "/dev/full", "-c", "print(1)")
    assert (status, output, errors.count("No space left")) == (0, "1\n", 1)
