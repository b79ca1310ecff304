import _io
import posix

with _io.open("/<krait>/lib/python3.13/keyword.py") as file:
    assert "Keywords" in file.readline()
assert "decoder.py" in posix.listdir("/<krait>/lib/python3.13/json")
stream = _io.TextIOWrapper(_io.BufferedRandom(_io.BytesIO(), 16))
print("é" * 30, 1, file=stream)
stream.seek(0)
assert stream.read() == "é" * 30 + " 1\n"
