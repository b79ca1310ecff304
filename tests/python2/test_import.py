"""Implicit and explicit relative imports, the hooks, and imp."""

import imp
import sys

from support import raises, temporary_directory


class on_path(temporary_directory):
    def __enter__(self):
        self.loaded = set(sys.modules)
        sys.path.insert(0, temporary_directory.__enter__(self))
        return self.path

    def __exit__(self, *exception):
        sys.path.remove(self.path)
        for name in set(sys.modules) - self.loaded:
            del sys.modules[name]
        temporary_directory.__exit__(self)


PACKAGE = {"tool.py": "where = 'top'", "kit/__init__.py": "", "kit/tool.py": "where = 'kit'"}


def test_sibling_comes_before_the_top_level():
    with on_path(dict(PACKAGE, **{"kit/user.py": "import tool, sys"})):
        import kit.user

        assert kit.user.tool.where == "kit" and kit.user.sys is sys and sys.modules["kit.sys"] is None


def test_absolute_import():
    source = "from __future__ import absolute_import\nimport tool\nfrom . import tool as own"
    with on_path(dict(PACKAGE, **{"kit/user.py": source})):
        from kit import user

        assert (user.tool.where, user.own.where) == ("top", "kit")


def test_errors():
    with on_path(dict(PACKAGE, **{"broken.py": "1 / 0"})):
        with raises(ImportError, "No module named absent.deeper"):
            import kit.absent.deeper
        with raises(ImportError, "cannot import name absent"):
            from kit import absent
        with raises(ValueError, "Attempted relative import in non-package"):
            from . import tool
        with raises(ZeroDivisionError):
            import broken
        assert "broken" not in sys.modules


def test_reload_keeps_the_namespace():
    with on_path({"counter.py": "runs = globals().get('runs', 0) + 1"}):
        import counter

        assert reload(counter) is counter and counter.runs == 2


def test_bytecode_is_cached_beside_the_source_and_runs_without_it():
    import os

    with on_path(PACKAGE) as folder:
        old, sys.dont_write_bytecode = sys.dont_write_bytecode, False
        import tool

        sys.dont_write_bytecode = old
        assert open(folder + "/tool.pyc", "rb").read(4) == imp.get_magic()
        os.remove(folder + "/tool.py")
        del sys.modules["tool"]
        assert __import__("tool").where == "top"


def test_meta_path():
    class Finder:
        def find_module(self, name, path=None):
            return self if name == "made_up" else None

        def load_module(self, name):
            return imp.new_module(name)

    sys.meta_path.append(Finder())
    try:
        assert __import__("made_up").__name__ == "made_up"
    finally:
        sys.meta_path.pop()


def test_imp_finds_and_loads():
    with on_path(PACKAGE) as folder:
        assert imp.find_module("kit") == (None, folder + "/kit", ("", "", imp.PKG_DIRECTORY))
        assert imp.load_module("other", *imp.find_module("tool", [folder + "/kit"])).where == "kit"
