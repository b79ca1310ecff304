"""Finding each CPython, and compiling with it."""

import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "krait-versions"
VERSIONS = ["2.7", "3.6", "3.7", "3.8", "3.9", "3.10", "3.11", "3.12", "3.13", "3.14", "3.15"]

# Each line of the input is a source, a .pyc and the co_filename. What does not compile is left out.
COMPILE = """
import py_compile, sys
for line in sys.stdin:
    try:
        py_compile.compile(*line.rstrip("\\n").split("\\t"), doraise=True)
    except Exception:
        pass
"""


def peer(name: str) -> str:
    return subprocess.check_output([ROOT / "tools/peer.sh", name], text=True, stderr=subprocess.DEVNULL).strip()


def cpython(version: str) -> str:
    """One that has Lib/test if there is one."""
    try:
        return peer(f"suite-{version}")
    except subprocess.CalledProcessError:
        return peer(version)


def run_script(python: str, script: str, lines: list[str], *arguments: str) -> str:
    command = [python, "-B", "-W", "ignore", "-c", script, *arguments]
    environment = {**os.environ, "LC_ALL": "C.UTF-8"}
    return subprocess.check_output(command, input="".join(line + "\n" for line in lines), text=True, env=environment)


def compile_files(python: str, files: list[tuple[Path, Path, str]]) -> None:
    for _, target, _ in files:
        target.parent.mkdir(parents=True, exist_ok=True)
    run_script(python, COMPILE, [f"{source}\t{target}\t{name}" for source, target, name in files])


def library_of(python: str) -> Path:
    return Path(run_script(python, "import os; print(os.path.dirname(os.__file__))", []).strip())
