"""--trace on the bytecode of each version, and the programs of the walk-through."""

import json
import os
import sys

from support import run_python, temporary_directory

ROOT = os.path.abspath(os.path.dirname(__file__) + "/../..")
HAS_PYTHON2 = os.path.exists(sys.executable + "2")
HINT = "runs with --lang 2.7"


def trace(*arguments):
    with temporary_directory() as folder:
        outcome = run_python("--trace=json", "--trace-output", f"{folder}/trace", *arguments)
        with open(f"{folder}/trace") as file:
            return outcome, file.read().splitlines()


CHECK = """
import json, sys
chain, waiting, seen = [], {}, set()
for line in sys.stdin:
    event = json.loads(line)
    kind = event["event"]
    seen.add(kind)
    assert "4611686018427387904" not in line, line
    if kind in ("call", "resume"):
        chain.append(event["frame"])
    elif kind in ("return", "yield", "create", "unwind"):
        assert chain.pop() == event["frame"], line
        assert waiting.pop(event["frame"], None) is None, line
    elif kind == "raise":
        waiting[event["frame"]] = event["handler"]
    elif kind == "instruction":
        assert chain[-1] == event["frame"], line
        assert waiting.pop(event["frame"], event["offset"]) == event["offset"], line
        assert all(block["level"] <= len(event["stack"]) for block in event.get("blocks", [])), line
print(chain, {"create", "resume", "yield", "raise"} <= seen)
"""


def test_frames_nest_and_each_raise_reaches_the_handler_that_it_names():
    programs = [f"3.{minor}/since_36" for minor in range(6, 16)] + ["2.7/since_27"] * HAS_PYTHON2
    for program in programs:
        outcome, lines = trace(f"{ROOT}/tests/versions/fixtures/{program}.pyc")
        assert outcome == (0, "ok\n", ""), program
        assert run_python("-c", CHECK, input="\n".join(lines)) == (0, "[] True\n", ""), program


if HAS_PYTHON2:

    def test_block_stack_of_2_7():
        source = "for i in [1]:\n try:\n  try: i / 0\n  finally: i\n except ArithmeticError: break"
        events = [json.loads(line) for line in trace("--lang", "2.7", "-c", source)[1] if '"stack"' in line]
        blocks = {event["opname"]: [(block["kind"], block["level"]) for block in event["blocks"]] for event in events}
        assert blocks["BINARY_DIVIDE"] == [("SETUP_LOOP", 0), ("SETUP_EXCEPT", 1), ("SETUP_FINALLY", 1)]
        assert blocks["END_FINALLY"] == blocks["BINARY_DIVIDE"][:2]
        assert (blocks["BREAK_LOOP"], blocks["RETURN_VALUE"]) == ([("SETUP_LOOP", 0)], [])

    def test_examples_print_the_same_in_both_languages():
        for name in os.listdir(f"{ROOT}/examples/watching"):
            path = f"{ROOT}/examples/watching/{name}"
            status, output, _ = outcome = run_python(path)
            assert status == 0 and output and trace("--lang", "2.7", path)[0] == outcome, name

    def test_python_2_source_gets_a_hint():
        with temporary_directory() as folder:
            with open(f"{folder}/old.py", "w") as file:
                file.write("try: 0777\nexcept KeyError, e: print e\n")
            for arguments in ["old.py"], ["-c", "import old"], ["-c", "print 'a'"]:
                status, _, errors = run_python(*arguments, directory=folder)
                assert status == 1 and "SyntaxError" in errors and HINT in errors, arguments

    def test_other_syntax_errors_get_no_hint():
        for source in "print 'a' +", "return", "raise SyntaxError", "eval('1L')":
            assert HINT not in run_python("-c", source)[2], source
        assert HINT not in run_python("-Werror", "-c", r"'\q'")[2]
