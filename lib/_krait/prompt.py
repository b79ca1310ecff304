"""The interactive prompt."""

import code
import linecache
import os
import sys
from types import CodeType, TracebackType


class Console(code.InteractiveConsole):
    """Prompts on standard error, and gives each statement a file name of its own so that tracebacks can quote it."""

    count = 0

    def raw_input(self, prompt: object = "") -> str:
        sys.stdout.flush()
        print(prompt, end="", file=sys.stderr, flush=True)
        return input()

    def runsource(self, source: str, filename: str = "<input>", symbol: str = "single") -> bool:
        filename = f"<stdin-{self.count}>"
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


def run_startup_file(namespace: dict[str, object]) -> None:
    path = None if sys.flags.ignore_environment else os.environ.get("PYTHONSTARTUP")
    if not path:
        return
    try:
        with open(path, "rb") as file:
            compiled = compile(file.read(), path, "exec")
    except (OSError, SyntaxError) as error:
        report(error, None)
    else:
        run(compiled, namespace)


def interact(is_first: bool) -> None:
    """Read and run statements in __main__ until the input ends. `is_first` says that no program has run before."""
    namespace = vars(sys.modules["__main__"])
    if is_first:
        if not sys.flags.quiet:
            print(f"Python {sys.version} on {sys.platform}", file=sys.stderr)
            print('Type "help", "copyright", "credits" or "license" for more information.', file=sys.stderr)
        run_startup_file(namespace)
    Console(namespace).interact(banner="", exitmsg="")
