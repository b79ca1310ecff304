"""The interactive prompt: the Lib's line editor at a terminal that can show it, and else a plain one."""

import atexit
import code
import contextlib
import importlib
import linecache
import os
import site
import sys
from traceback import format_list
from types import CodeType, TracebackType


def is_shown_as_stdin(filename: str) -> bool:
    return '"<stdin>"' in format_list([(filename, 1, "", "")])[0]


# The form that tracebacks shorten to <stdin> changed within 3.13.
STATEMENT_NAME = "<stdin>-{}" if is_shown_as_stdin("<stdin>-0") else "<stdin-{}>"


class Console(code.InteractiveConsole):
    """Prompts on standard error, and gives each statement a file name of its own so that tracebacks can quote it."""

    count = 0

    def raw_input(self, prompt: object = "") -> str:
        sys.stdout.flush()
        print(prompt, end="", file=sys.stderr, flush=True)
        if sys.stdin is None or sys.stdin.closed:
            raise EOFError
        try:
            return input()
        except OSError as error:  # such as a descriptor that the program has closed
            raise EOFError from error

    def runsource(self, source: str, filename: str = "<input>", symbol: str = "single") -> bool:
        filename = STATEMENT_NAME.format(self.count)
        linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
        try:
            compiled = self.compile(source, filename, symbol)
        except (OverflowError, SyntaxError, ValueError) as error:
            report(error, None)
            return False
        if compiled is None:
            return True
        self.count += 1
        run(compiled, self.locals)
        return False


def report(error: BaseException, traceback: TracebackType | None) -> None:
    sys.last_exc = sys.last_value = error.with_traceback(traceback)
    sys.last_type, sys.last_traceback = type(error), traceback
    sys.excepthook(type(error), error, traceback)


def run(compiled: CodeType, namespace: dict[str, object]) -> None:
    try:
        exec(compiled, namespace)
    except SystemExit:
        raise
    except BaseException as error:
        report(error, error.__traceback__ and error.__traceback__.tb_next)


def setting(name: str) -> str | None:
    return None if sys.flags.ignore_environment else os.environ.get(name)


def run_startup_file(namespace: dict[str, object]) -> None:
    path = setting("PYTHONSTARTUP")
    if not path:
        return
    try:
        with open(path, "rb") as file:
            compiled = compile(file.read(), path, "exec")
    except (OSError, SyntaxError) as error:
        report(error, None)
    else:
        run(compiled, namespace)


def keep_history() -> None:
    """Load the history file, and save it again at exit. A home that can't be read or written is no reason to stop."""
    editor = importlib.import_module("_pyrepl.readline")
    path = site.gethistoryfile()

    def save() -> None:
        with contextlib.suppress(OSError):
            editor.write_history_file(path)

    with contextlib.suppress(OSError):
        editor.read_history_file(path)
    atexit.register(save)


def run_line_editor() -> bool:
    """Return False at once if it is not wanted, or can't work here."""
    if not os.isatty(0) or setting("PYTHON_BASIC_REPL"):
        return False
    editor = importlib.import_module("_pyrepl.main")
    if not editor.CAN_USE_PYREPL:
        print(editor.FAIL_REASON, file=sys.stderr)
        return False
    if not sys.flags.isolated and not sys.flags.no_site:
        keep_history()
    editor.interactive_console()
    return True


def interact(is_first: bool) -> None:
    """Read and run statements in __main__ until the input ends. `is_first` says that no program has run before."""
    namespace = vars(sys.modules["__main__"])
    if is_first:
        if not sys.flags.quiet:
            print(f"Python {sys.version} on {sys.platform}", file=sys.stderr)
            print('Type "help", "copyright", "credits" or "license" for more information.', file=sys.stderr)
        run_startup_file(namespace)
    if not run_line_editor():
        Console(namespace).interact(banner="", exitmsg="")
