"""zlib and binascii."""

import binascii
import zlib
from _random import Random

from support import raises

DATA = Random(1).getrandbits(8 * 20_000).to_bytes(20_000) + b"krait " * 20_000


def test_each_container_round_trips():
    for window in (15, -15, 31):
        assert zlib.decompress(zlib.compress(DATA, wbits=window), window) == DATA


def test_damaged_streams_are_refused():
    with raises(zlib.error, "Error -5 while decompressing data: incomplete or truncated stream"):
        zlib.decompress(zlib.compress(DATA)[:-1])
    with raises(zlib.error, "incorrect header check"):
        zlib.decompress(b"not zlib")


def test_a_copy_outlives_the_compressor_that_it_came_from():
    compressor = zlib.compressobj(zdict=b"krait ")
    start = compressor.compress(DATA)
    compressor = compressor.copy()
    stream = start + compressor.compress(b"end") + compressor.flush()
    assert zlib.decompressobj(zdict=b"krait ").decompress(stream) == DATA + b"end"


def test_max_length_leaves_a_tail_and_trailing_bytes_are_kept():
    decompressor, pending, pieces = zlib.decompressobj(), zlib.compress(DATA) + b"extra", []
    while not decompressor.eof:
        pieces.append(decompressor.decompress(pending, 30_000))
        pending = decompressor.unconsumed_tail
    assert (b"".join(pieces), max(map(len, pieces)), decompressor.unused_data) == (DATA, 30_000, b"extra")


def test_the_decompressor_for_gzip_keeps_its_own_input():
    decompressor = zlib._ZlibDecompressor()
    first = decompressor.decompress(zlib.compress(DATA), 10)
    assert not decompressor.needs_input
    assert first + decompressor.decompress(b"") == DATA
    with raises(EOFError):
        decompressor.decompress(b"")


def test_checksums_give_their_published_check_values():
    assert zlib.crc32(b"6789", binascii.crc32(b"12345")) == 0xCBF43926
    assert (zlib.adler32(b"123456789"), binascii.crc_hqx(b"123456789", 0)) == (0x091E01DE, 0x31C3)


def test_each_encoding_round_trips():
    for size in (0, 1, 2, 3, 45):
        data = DATA[:size]
        assert binascii.a2b_base64(binascii.b2a_base64(data)) == data
        assert binascii.a2b_uu(binascii.b2a_uu(data)) == data
        assert binascii.unhexlify(binascii.hexlify(data)) == data
        assert binascii.a2b_qp(binascii.b2a_qp(data, istext=False)) == data


def test_base64_skips_noise_unless_it_is_strict():
    assert binascii.a2b_base64("Zm9v\nYg==") == b"foob"
    with raises(binascii.Error, "Only base64 data is allowed"):
        binascii.a2b_base64("Zm9v\nYg==", strict_mode=True)
    with raises(binascii.Error, "Incorrect padding"):
        binascii.a2b_base64("Zm9vYg")


def test_quoted_printable_wraps_lines_and_protects_trailing_blanks():
    assert binascii.b2a_qp(b"x" * 80 + b" \r\n=") == b"x" * 75 + b"=\r\nxxxxx=20\r\n=3D"
