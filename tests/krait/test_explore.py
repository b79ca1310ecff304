"""The file that --explore writes. tools/check_explorer.py tries the page in a browser."""

from support import run_python, temporary_directory

MARK = '<script id="events" type="application/jsonl">\n'


def explore(source, *options):
    """Give the run's status, output and errors, and the lines of events in the page."""
    with temporary_directory() as folder:
        with open(f"{folder}/program.py", "wb") as file:
            file.write(source)
        outcome = run_python("--explore", "run.html", *options, "program.py", directory=folder)
        with open(f"{folder}/run.html", errors="replace") as file:
            head, _, events = file.read().partition(MARK)
    assert head.startswith("<!DOCTYPE html>") and "://" not in head
    return *outcome, events.splitlines()


def test_output_is_shown_and_recorded_in_its_place():
    status, output, _, events = explore(b"import sys\nsys.stdout.write('a')\nsys.stderr.write('b')\nsys.exit(4)")
    at = events.index('{"event":"stdout","text":"a"}')
    assert (status, output, events[-1]) == (4, "a", '{"event":"exit","status":4}')
    assert '"opname":"CALL"' in events[at - 1] and '{"event":"stderr","text":"b"}' in events[at:]


def test_text_from_the_program_has_no_markup():
    *_, events = explore(b"globals()['<!--<script>'] = text = '</script><img>'\nprint(text)")
    assert "\\u003c/script>" in "".join(events) and "<" not in "".join(events)


def test_source_is_decoded_as_the_compiler_does():
    *_, events = explore(b"# coding: latin-1\r\nx = '\xe9'\r\n")
    assert events[1].endswith('"text":"# coding: latin-1\\nx = \'é\'\\n"}')


def test_long_run_is_cut_and_goes_on():
    status, output, errors, events = explore(b"for i in range(10**5): pass\nprint(i)", "--trace-limit", "50")
    assert (status, output, events[-1]) == (0, "99999\n", '{"event":"cut","steps":50}')
    assert "cut after 50 steps" in errors


def test_page_is_whole_when_the_process_ends_abruptly():
    status, _, _, events = explore(b"import posix\nposix._exit(9)")
    assert status == 9 and '"\\u003cbuilt-in _exit>",null,"9"]' in events[-1]


def test_forked_child_adds_nothing():
    *_, events = explore(b"import posix\ndef child(): pass\nif posix.fork() == 0: child()\nelse: posix.wait()")
    assert not any('"function":"child"' in line for line in events) and "".join(events).count('"exit"') == 1


def test_only_source_files_are_put_in_the_page():
    *_, events = explore(
        b"open('notes.txt', 'w', 1).write('pri' + 'vate\\n')\nexec(compile('pass', 'notes.txt', 'exec'))"
    )
    assert any('"file":"notes.txt"' in line for line in events)
    assert sum('"event":"source"' in line for line in events) == 1
