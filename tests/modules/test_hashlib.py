"""_hashlib and _blake2, against the test vectors of their standards."""

import _blake2
import _hashlib

from support import raises, run_python, temporary_directory


def test_digests_of_abc():
    starts = {"md5": "900150983cd2", "sha1": "a9993e364706", "SHA256": "ba7816bf8f01", "sha3_256": "3a985da74fe2"}
    for name, start in starts.items():
        assert _hashlib.new(name, b"abc").hexdigest().startswith(start)
    assert _hashlib.openssl_shake_128().hexdigest(4) == "7f9c2ba4"
    assert _blake2.blake2b(b"abc").hexdigest().startswith("ba80a53f981c")
    assert _blake2.blake2s(b"abc").hexdigest().startswith("508c5e8c327c")


def test_a_digest_or_a_copy_does_not_disturb_the_original():
    for start in (_hashlib.openssl_sha512, _blake2.blake2s):
        hasher = start(b"a")
        copy, early = hasher.copy(), hasher.digest()
        hasher.update(b"bc")
        assert (hasher.digest(), copy.digest()) == (start(b"abc").digest(), early)


def test_hmac_hashes_a_long_key_first():
    message = b"Test Using Larger Than Block-Size Key - Hash Key First"
    assert _hashlib.hmac_digest(b"\xaa" * 131, message, "sha256").hex().startswith("60e431591ee0")
    assert _hashlib.hmac_new(b"\x0b" * 20, b"Hi There", _hashlib.openssl_sha256).hexdigest().startswith("b0344c61d8db")


def test_key_derivation():
    assert _hashlib.pbkdf2_hmac("sha1", b"password", b"salt", 2).hex().startswith("ea6c014dc72d")
    assert _hashlib.scrypt(b"", salt=b"", n=16, r=1, p=1).hex().startswith("77d657623865")


def test_keyed_blake2():
    assert _blake2.blake2b(key=bytes(range(64))).hexdigest().startswith("10ebb67700b1")
    with raises(ValueError, "maximum key length is 32 bytes"):
        _blake2.blake2s(key=bytes(33))


def test_bad_arguments_are_refused():
    with raises(TypeError, "Strings must be encoded before hashing"):
        _hashlib.openssl_md5("text")
    with raises(ValueError, "unsupported"):
        _hashlib.new("no such digest")


def test_importing_random_loads_no_hashes():
    assert run_python("-c", "import random, sys; print('_hashlib' in sys.modules)")[:2] == (0, "False\n")


def test_the_first_bytes_may_be_called_data_or_string():
    for start in _hashlib.openssl_md5, _blake2.blake2b, lambda *data, **named: _hashlib.new("sha1", *data, **named):
        assert start(data=b"x").digest() == start(string=b"x").digest() == start(b"x").digest() != start().digest()
        with raises(TypeError, "mutually exclusive"):
            start(b"x", string=b"x")


def test_fips_mode_leaves_digests_for_uses_other_than_security():
    settings = "openssl_conf = start\n[start]\nalg_section = algorithms\n[algorithms]\ndefault_properties = fips=yes\n"
    program = """
import _hashlib
print(_hashlib.openssl_md5(b"x", usedforsecurity=False).copy().hexdigest()[:8], end=" ")
print(_hashlib.new("MD5", usedforsecurity=False).name)
try:
    _hashlib.new("md5")
except ValueError:
    print("refused")
"""
    with temporary_directory() as folder:
        with open(f"{folder}/settings", "w") as file:
            file.write(settings)
        assert run_python("-c", program, environment={"OPENSSL_CONF": file.name}) == (0, "9dd4e461 md5\nrefused\n", "")
