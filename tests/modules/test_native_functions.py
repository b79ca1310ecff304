"""Functions that are native in CPython behave so, however they are written."""

import importlib
import inspect
import io
import pickle

NAMES = """ctypes.POINTER ctypes.addressof ctypes.alignment ctypes.byref ctypes.get_errno ctypes.memmove ctypes.pointer
ctypes.sizeof decimal.getcontext decimal.localcontext decimal.setcontext posixpath.normpath posixpath.splitroot
stat.S_ISDIR stat.filemode xml.etree.ElementTree.SubElement""".split()


def test_they_do_not_take_the_instance_when_stored_on_a_class():
    for name in NAMES:
        module, _, attribute = name.rpartition(".")
        function = getattr(importlib.import_module(module), attribute)
        assert type("Holder", (), {"helper": function})().helper is function, name


def test_they_have_a_name_and_a_signature_and_can_be_pickled():
    import decimal

    assert decimal.setcontext.__name__ == "setcontext"
    assert len(inspect.signature(decimal.setcontext).parameters) == 1
    assert pickle.loads(pickle.dumps(decimal.getcontext)) is decimal.getcontext


def test_open_is_the_io_modules():
    assert (open.__module__, open is io.open) == ("_io", True)
