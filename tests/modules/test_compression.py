"""_bz2 and _lzma: round trips, bounded output and damaged data."""

import _bz2
import _lzma

from support import raises

TEXT = b"".join(b"%d bottles of beer\n" % number for number in range(99)) * 50
FORMATS = [
    (lambda: _bz2.BZ2Compressor(1), _bz2.BZ2Decompressor, OSError),
    (lambda: _lzma.LZMACompressor(preset=0), _lzma.LZMADecompressor, _lzma.LZMAError),
]


def compressed(compressor):
    return (
        compressor.compress(TEXT[:70_000])
        + compressor.compress(b"")
        + compressor.compress(TEXT[70_000:])
        + compressor.flush()
    )


def test_round_trip_leaves_what_follows_the_stream():
    for compressor, decompressor, _ in FORMATS:
        reader = decompressor()
        assert reader.decompress(compressed(compressor()) + b"tail") == TEXT
        assert reader.eof and reader.unused_data == b"tail"
        with raises(EOFError):
            reader.decompress(b"more")


def test_output_can_be_taken_a_little_at_a_time():
    for compressor, decompressor, _ in FORMATS:
        data, reader = compressed(compressor()), decompressor()
        pieces = [reader.decompress(data[:100], 0), reader.decompress(data[100:], 10)]
        while not reader.eof:
            assert not reader.needs_input
            pieces.append(reader.decompress(b"", 9000))
        assert b"".join(pieces) == TEXT and max(map(len, pieces)) == 9000


def test_damaged_data_raises_the_error_of_the_module():
    for compressor, decompressor, error in FORMATS:
        data = bytearray(compressed(compressor()))
        data[len(data) // 2] ^= 0x55
        with raises(error):
            decompressor().decompress(data)


def test_flushed_compressor_takes_no_more():
    for make, _, _ in FORMATS:
        compressor = make()
        compressor.flush()
        with raises(ValueError, "flushed"):
            compressor.compress(b"x")


def test_longest_chain_of_filters():
    chain = [{"id": _lzma.FILTER_DELTA, "dist": 2}, {"id": _lzma.FILTER_X86}, {"id": _lzma.FILTER_ARM}]
    chain.append({"id": _lzma.FILTER_LZMA2, "preset": 0, "lc": 1})
    reader = _lzma.LZMADecompressor()
    assert reader.decompress(compressed(_lzma.LZMACompressor(filters=chain))) == TEXT
    assert reader.check == _lzma.CHECK_CRC64
    with raises(ValueError, "Invalid filter specifier for delta filter"):
        _lzma.LZMACompressor(filters=[{"id": _lzma.FILTER_DELTA, "distance": 2}])
