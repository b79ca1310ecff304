"""Compares what Krait's native modules offer with CPython 3.13's.

    python3.13 tools/compare_names.py build/krait

It reports each module, name and class attribute that Krait lacks and tools/absent_names.txt does not list, and each
listed one that Krait has after all. Across the whole library, it also reports functions that are native in CPython but
in Krait bind `self` when stored on a class, or give another __module__. Names with one leading underscore are left out.
"""

import fnmatch
import importlib
import json
import subprocess
import sys
import sysconfig
import types
import warnings
from pathlib import Path

ABSENT = Path(__file__).with_name("absent_names.txt")
NOT_IMPORTED = {"antigravity", "this", "idlelib", "turtledemo", "__main__"}
ALSO_IMPORTED = ["json.decoder", "json.encoder", "json.scanner", "xml.etree.ElementTree"]


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def import_or_none(name: str) -> types.ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def names_in(module_name: str) -> list[str]:
    """The module, what it holds, and what its classes offer beyond object's attributes."""
    module = import_or_none(module_name)
    if module is None:
        return []
    names = [module_name]
    for name in dir(module):
        value = getattr(module, name)
        if not name.startswith("_") or (isinstance(value, type) and is_private(name)):
            names.append(f"{module_name}.{name}")
            if isinstance(value, type):
                offered = (attribute for attribute in dir(value) if not is_private(attribute))
                names += [f"{module_name}.{name}.{attribute}" for attribute in offered]
    return names


def functions_in(module_name: str) -> dict[str, str]:
    """How each function behaves: a native one gives its __module__."""
    module = import_or_none(module_name)
    return {
        f"{module_name}.{name}": "binds self" if hasattr(type(value), "__get__") else f"is of {value.__module__}"
        for name, value in (vars(module) if module else {}).items()
        if not name.startswith("_") and isinstance(value, types.FunctionType | types.BuiltinFunctionType)
    }


def survey(native: list[str], public: list[str]) -> tuple[list[str], dict[str, str]]:
    names = [name for module in native for name in names_in(module)]
    return names, {name: kind for module in public for name, kind in functions_in(module).items()}


def native_modules() -> list[str]:
    extensions = Path(sysconfig.get_path("platstdlib"), "lib-dynload").glob("*.so")
    found = {*sys.builtin_module_names, *(path.name.partition(".")[0] for path in extensions)}
    return sorted(found & sys.stdlib_module_names)


def compare(krait: str) -> int:
    native = native_modules()
    public = sorted(name for name in sys.stdlib_module_names - NOT_IMPORTED if not name.startswith("_")) + ALSO_IMPORTED
    answer = subprocess.check_output([krait, __file__, "--survey"], input=json.dumps([native, public]), text=True)
    (wanted, their_functions), (present, functions) = survey(native, public), json.loads(answer)
    owners = {"", *present}
    lacking = [name for name in wanted if name not in owners and name.rpartition(".")[0] in owners]
    patterns = [word for line in ABSENT.read_text().splitlines() for word in line.partition("#")[0].split()]
    excused = {pattern: fnmatch.filter(lacking, pattern) for pattern in patterns}

    complaints = [f"lacks {name}" for name in sorted(set(lacking).difference(*excused.values()))]
    complaints += [f"has {pattern}" for pattern in patterns if not excused[pattern] and fnmatch.filter(wanted, pattern)]
    complaints += [
        f"{name} {functions[name]}, but in CPython it {kind}"
        for name, kind in their_functions.items()
        if kind != "binds self" and functions.get(name, kind) != kind
    ]
    print(*complaints, f"{len(wanted)} names compared, {len(complaints)} unexpected differences", sep="\n")
    return 1 if complaints else 0


def main(arguments: list[str]) -> int:
    warnings.simplefilter("ignore")
    if arguments == ["--survey"]:
        json.dump(survey(*json.load(sys.stdin)), sys.stdout)
        return 0
    if len(arguments) != 1 or sys.version_info[:2] != (3, 13):
        print(__doc__, file=sys.stderr)
        return 2
    return compare(arguments[0])


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
