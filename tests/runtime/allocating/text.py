text = ""
for i in range(40):
    text += f"é{i:>4}"
assert text[100] == "é" and text.upper().split("É")[3] == "   2"
assert text.encode("utf-16").decode("utf-16") == text and b"\xff".decode(errors="replace") == "\ufffd"
assert "%5.2f %r" % (1e100 / 1e99, "a") == "10.00 'a'"
data = bytearray(b"abc") * 20
data[1:2] = memoryview(data)[:9].tobytes()
assert len(data) == 68
number = 7**300
assert int(str(number)) // 7**299 == 7 and pow(number, 65537, 2**127 - 1) < 2**127
