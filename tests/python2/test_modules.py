# -*- coding: utf-8 -*-
"""The native modules, where 2.7's differ from Python 3's."""

import sys

from support import raises, same, temporary_directory


def test_python_3_modules_are_absent():
    for name in "_thread", "builtins", "_operator", "_signal", "_contextvars", "_pickle":
        with raises(ImportError, name):
            __import__(name)


def test_posix_raises_os_error_and_keeps_the_type_of_a_path():
    import os

    with temporary_directory({"é": ""}) as folder:
        with raises(OSError, "No such file") as caught:
            os.stat(folder + "/absent")
        assert caught.value.filename == folder + "/absent" and not isinstance(caught.value, IOError)
        same(os.listdir(folder), ["é"])
        os.rename(folder + "/é", folder + "/e")
        same(os.listdir(unicode(folder)), [u"e"])
    with raises(TypeError):
        os.stat("a\0b")
    assert type(os.getcwd()) is str and type(os.getcwdu()) is unicode


def test_descriptors_are_inherited():
    import fcntl
    import os

    for descriptor in os.pipe():
        assert fcntl.fcntl(descriptor, fcntl.F_GETFD) == 0
        os.close(descriptor)


def test_popen_gives_the_exit_status():
    import os

    pipe = os.popen("echo é; exit 3")
    assert (pipe.read(), pipe.close()) == ("é\n", 3 << 8)
    assert os.popen("cat >/dev/null", "w").close() is None


def test_subprocess_passes_bytes():
    import subprocess

    child = subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    assert child.communicate("\xff\0a") == ("\xff\0a", None)


def test_one_pattern_takes_str_and_unicode():
    import re

    pattern = re.compile(r"(?P<head>.)(x)?")
    same(pattern.match("é").groups(), ("\xc3", None))
    same(pattern.match(u"é").groupdict(), {"head": u"é"})
    same(pattern.findall(u"éx"), [(u"é", u"x")])
    same(re.sub("a", u"é", "banana"), u"bénéné")
    same(re.sub(r"(\w)(\W)", r"\2\1", "aé"), "\xc3a\xa9")
    assert re.match(u"É", u"é", re.I | re.U) and not re.match(u"É", u"é", re.I)
    assert re.match(u"(?i)(?:[a-cЖ-Щ]|x+)*(y)?(?(1)z|w)$", u"BЖXw")


def test_empty_matches_follow_the_old_rules():
    import re

    assert re.split("x*", "axbc") == ["a", "bc"]
    assert re.sub("x*", "-", "axbc") == "-a-b-c-"
    assert re.findall(r"|\w+", "ab") == ["", "", ""]
    assert [match.span() for match in re.finditer("x*", u"éx")] == [(0, 0), (1, 2), (2, 2)]


def test_struct_takes_str_and_floats():
    import struct
    import warnings

    same(struct.pack("2sc", "ab", "\xff"), "ab\xff")
    same(struct.unpack("<qd", struct.pack("<qd", sys.maxint, 0.5)), (sys.maxint, 0.5))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert struct.pack("B", 2.5) == "\2" and caught[0].category is DeprecationWarning


def test_array_of_characters():
    import array

    characters = array.array("c", "a\xff")
    characters.append("b")
    same((characters[1], characters.tostring(), repr(characters)), ("\xff", "a\xffb", r"array('c', 'a\xffb')"))
    same(array.array("u", u"é")[0], u"é")
    with raises(TypeError, "array item must be char"):
        characters.append("ab")


def test_checksums_are_signed_and_hashes_take_str():
    import binascii
    import hashlib
    import zlib

    assert zlib.crc32("a") == binascii.crc32(u"a") == -390611389
    assert zlib.decompress(zlib.compress("é")) == "é"
    digest = hashlib.new("md5", "a")
    digest.update(u"bc")
    assert digest.hexdigest() == hashlib.md5("abc").hexdigest() == "900150983cd24fb0d6963f7d28e17f72"
    with raises(TypeError, "Odd-length"):
        binascii.unhexlify("abc")


def test_math_rounds_to_floats():
    import math

    same((math.floor(-1.5), math.ceil(2), math.factorial(5.0), math.trunc(1.9)), (-2.0, 2.0, 120, 1))


def test_random_gives_cpythons_numbers():
    import random

    generator = random.Random(1)
    same((generator.random(), generator.getrandbits(8)), (0.13436424411240122, 216L))


def test_time_takes_years_of_two_digits():
    import time

    assert time.strftime("%Y", (99, 1, 1, 0, 0, 0, 0, 1, 0)) == "1999"
    with raises(ValueError):
        time.gmtime(1e200)


def test_itertools_and_operator_have_their_old_names():
    import itertools
    import operator

    assert list(itertools.imap(None, "a", "bc")) == list(itertools.izip("a", "bc")) == [("a", "b")]
    assert list(itertools.izip_longest("a", "")) == [("a", None)]
    assert list(itertools.ifilterfalse(None, [0, 1])) == [0]
    assert (operator.div(7, 2), operator.getslice("abc", 1, 2), operator.__add__(1, 2)) == (3, "b", 3)
    assert operator.isSequenceType(()) and operator.isMappingType({}) and not operator.isMappingType([])


def test_csv_keeps_bytes_and_all_digits():
    import cStringIO
    import csv

    file = cStringIO.StringIO()
    csv.writer(file).writerow(["é,\xff", 0.1 + 0.2])
    assert file.getvalue() == '"é,\xff",0.30000000000000004\r\n'
    file.reset()
    same(next(csv.reader(file)), ["é,\xff", "0.30000000000000004"])


def test_pickle_and_marshal_keep_types():
    import cPickle
    import marshal

    value = ["é", u"é", 1, 1L, 0.5, {"a": (None,)}]
    for protocol in range(3):
        same(cPickle.loads(cPickle.dumps(value, protocol)), value)
    with temporary_directory({"data": marshal.dumps(value) + marshal.dumps(2)}) as folder:
        with open(folder + "/data", "rb") as file:
            same([marshal.load(file), marshal.load(file)], [value, 2])
    with raises(cPickle.UnpicklingError, "invalid load key"):
        cPickle.loads("\xff")


def test_io_text_is_unicode():
    import io

    same(list(io.StringIO(u"a\nb")), [u"a\n", u"b"])
    same(io.TextIOWrapper(io.BytesIO("é\n"), "utf-8").readline(), u"é\n")
    with raises(TypeError):
        io.StringIO().write("a")


def test_io_takes_str_from_python_streams():
    import io

    class Source(io.BufferedIOBase):
        def read(self, size=-1):
            return "ab"

    room = bytearray(2)
    assert Source().readinto(room) == 2 and room == "ab"
    file = io.TextIOWrapper(io.BytesIO(), "cp1252")
    file.write(u"plain")
    file.flush()
    assert file.buffer.getvalue() == "plain"


def test_functions_of_c_modules_do_not_become_methods():
    import cPickle
    import cStringIO

    class Holder:
        new_file, dumps = cStringIO.StringIO, cPickle.dumps

    assert Holder().new_file("a").read() == "a" and cPickle.loads(Holder().dumps(1)) == 1


def test_select_and_socket_have_their_own_errors():
    import select
    import socket

    left, right = socket.socketpair()
    left.settimeout(0.001)
    with raises(socket.timeout):
        left.recv(1)
    closed = left.fileno()
    left.close()
    right.close()
    with raises(select.error):
        select.select([closed], [], [], 0)


def test_socket_closes_with_its_last_user():
    import socket

    left, right = [socket.socket(_sock=each) for each in socket.socketpair()]
    file = left.makefile("w")
    left.close()
    file.write("last")
    file.close()
    assert (right.recv(9), right.recv(9)) == ("last", "")


def test_import_from_a_zip_file():
    import zipfile

    with temporary_directory() as folder:
        with zipfile.ZipFile(folder + "/code.zip", "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("zipped/__init__.py", "import inner")
            archive.writestr("zipped/inner.py", "value = 7 / 2")
        sys.path.insert(0, folder + "/code.zip")
        try:
            import zipped
        finally:
            del sys.path[0]
        assert zipped.inner.value == 3 and zipped.inner.__file__ == folder + "/code.zip/zipped/inner.py"


def test_datetime():
    import cPickle
    from datetime import date, datetime, time, timedelta

    assert repr([timedelta(1), timedelta(0, 3) / 2]) == "[datetime.timedelta(1), datetime.timedelta(0, 1, 500000)]"
    moment = datetime.strptime("2001-02-03 04:05:06.7", "%Y-%m-%d %H:%M:%S.%f")
    assert moment == datetime(2001, 2, 3, 4, 5, 6, 700000) == datetime.utcfromtimestamp(981173106.7)
    assert cPickle.loads(cPickle.dumps(moment)) == moment != 0
    same(date(2001, 2, 3).isocalendar(), (2001, 5, 6))
    assert not time() and time(1)
    with raises(TypeError, "can't compare datetime.datetime to int"):
        moment < 0
