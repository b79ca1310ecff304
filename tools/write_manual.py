"""Write the man page from what `krait --help` says, so that the two can't disagree. Run it with Krait.

build/krait tools/write_manual.py krait.1
"""

import re
import subprocess
import sys
from collections.abc import Iterator

ENDING = """\
.SH EXIT STATUS
0 if the program ended normally, 1 after an exception that nothing caught, 2 for a wrong command line or a file that
can't be opened, 3 if a limit ended the run, and otherwise what the program passed to sys.exit.
.SH SEE ALSO
.BR python3 (1),
and
.I krait.h
for running Python inside a C program."""


def escaped(text: str) -> str:
    return "\\&" + text.replace("\\", "\\e").replace("-", "\\-")


def paragraph_lines(paragraph: str) -> Iterator[str]:
    heading, *entries = paragraph.splitlines()
    if not entries or not heading.endswith(":"):
        yield from (".PP", escaped(paragraph))
        return
    title, _, remark = heading.removesuffix(":").partition(" (")
    yield f".SH {title.upper()}"
    if remark:
        yield escaped(f"{remark[0].upper()}{remark[1:].removesuffix(')')}.")
    for entry in entries:
        if match := re.fullmatch(r"  (\S.*?)  +(.*)", entry):
            yield from (".TP", f"\\fB{escaped(match[1])}\\fR", escaped(match[2]))
        else:
            yield escaped(entry.strip())


def manual_lines(help_text: str) -> Iterator[str]:
    usage, *paragraphs = help_text.strip().split("\n\n")
    version = ".".join(map(str, sys.implementation.version[:3]))
    yield from (f'.TH KRAIT 1 "" "Krait {version}"', ".SH NAME", "krait \\- a Python virtual machine")
    yield from (".SH SYNOPSIS", escaped(usage.removeprefix("usage: ")), ".SH DESCRIPTION")
    for paragraph in paragraphs:
        yield from paragraph_lines(paragraph)
    yield ENDING


if __name__ == "__main__":
    lines = manual_lines(subprocess.check_output([sys.executable, "--help"], text=True))
    with open(sys.argv[1], "w", encoding="utf-8") as page:
        page.writelines(f"{line}\n" for line in lines)
