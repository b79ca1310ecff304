"""Imports the modules that an embedding program supplies through kr_add_finder."""

import sys
from _frozen_importlib import ModuleSpec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import ModuleType

CodeType = type((lambda: None).__code__)


class HostFinder:
    """A finder and loader over a function that gives the code of a module, or None."""

    def __init__(self, find: "Callable[[str], object]") -> None:
        self.find = find

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        code = self.find(name)
        if code is None:
            return None
        if not isinstance(code, CodeType):
            raise TypeError(f"the host's finder gave {type(code).__name__} for {name!r}, not a code object or None")
        is_package = code.co_filename.rpartition("/")[2] == "__init__.py"
        return ModuleSpec(name, self, origin=code.co_filename, loader_state=code, is_package=is_package)  # type: ignore[arg-type]

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: "ModuleType") -> None:
        exec(module.__dict__["__spec__"].loader_state, module.__dict__)


def install(find: "Callable[[str], object]") -> None:
    sys.meta_path.insert(0, HostFinder(find))
