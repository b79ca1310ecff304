"""The prompt and the debugger, in a real terminal."""

from support import temporary_directory
from terminal import Terminal

UP, LEFT, INTERRUPT, END_OF_FILE = "\x1bOA", "\x1bOD", "\x03", "\x04"


def test_the_prompt_edits_completes_and_recalls():
    with temporary_directory() as home, Terminal("-q", HOME=home) as terminal:
        terminal.expect(">>> ")
        terminal.type(f"6 7{LEFT}*\r", "42", ">>> ")
        terminal.type("a_long_name = 'é' * 3\r", "\n", ">>> ")
        terminal.type("a_lo\t.upp\t\r", "'ÉÉÉ'", ">>> ")
        terminal.type(f"{UP}{UP}{UP} + 100\r", "142", ">>> ")
        terminal.type(END_OF_FILE)
        assert terminal.exit_status() == 0


def test_the_prompt_indents_a_block_and_quotes_it_in_tracebacks():
    with temporary_directory() as home, Terminal("-q", HOME=home) as terminal:
        terminal.expect(">>> ")
        terminal.type("def invert(x):\rreturn 1 / x\r\r", "... ", "\n", ">>> ")
        terminal.type("invert(0)\r", "in invert", "return 1 / x", "ZeroDivisionError", ">>> ")
        terminal.type("exit(3)\r")
        assert terminal.exit_status() == 3


def test_history_lasts_from_one_run_to_the_next():
    with temporary_directory() as home:
        for keys in ("11 * 11\r", f"{UP}\r"):
            with Terminal("-q", HOME=home) as terminal:
                terminal.expect(">>> ")
                terminal.type(keys, "121", ">>> ")
                terminal.type(END_OF_FILE)
                assert terminal.exit_status() == 0


def test_ctrl_c_stops_a_statement_but_not_the_prompt():
    for variables in ({}, {"PYTHON_BASIC_REPL": "1"}):
        with temporary_directory() as home, Terminal("-q", HOME=home, **variables) as terminal:
            terminal.expect(">>> ")
            terminal.type("print('BEGUN'.lower()); exec('while True: pass')\r", "begun")
            terminal.type(INTERRUPT, "KeyboardInterrupt", ">>> ")
            terminal.type("20 + 3\r", "23")


def test_a_terminal_that_cannot_edit_gets_the_plain_prompt():
    with temporary_directory() as home, Terminal("-q", HOME=home, TERM="dumb") as terminal:
        terminal.expect("can't use pyrepl", ">>> ")
        terminal.type("if True:\r", "... ")
        terminal.type("    5 * 5\r\r", "25", ">>> ")


def test_breakpoint_stops_in_the_debugger():
    with temporary_directory() as home:
        with open(f"{home}/program.py", "w") as file:
            file.write("def double(x):\n    return 2 * x\nn = 4\nbreakpoint()\nn = double(n)\nprint('got', n)\n")
        with Terminal(f"{home}/program.py", HOME=home) as terminal:
            terminal.expect("program.py(4)<module>()", "(Pdb) ")
            terminal.type("next\r", "-> n = double(n)", "(Pdb) ")
            terminal.type("break double\r", "Breakpoint 1", "(Pdb) ")
            terminal.type("continue\r", "-> return 2 * x", "(Pdb) ")
            terminal.type("p x + 100\r", "104", "(Pdb) ")
            terminal.type("!x = 50\r", "(Pdb) ")
            terminal.type("continue\r", "got 100")
            assert terminal.exit_status() == 0


def test_the_debugger_opens_where_a_program_failed():
    with temporary_directory() as home:
        with open(f"{home}/program.py", "w") as file:
            file.write("def fail(reason):\n    raise ValueError\nfail('secret'.upper())\n")
        with Terminal("-m", "pdb", "-c", "continue", f"{home}/program.py", HOME=home) as terminal:
            terminal.expect("post mortem", "-> raise ValueError", "(Pdb) ")
            terminal.type("p reason\r", "'SECRET'")
