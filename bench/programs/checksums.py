"""Integer arithmetic on 32-bit words: a generator of random bytes, and two checksums of them."""


def random_bytes(count: int) -> bytearray:
    data, state = bytearray(count), 1
    for index in range(count):
        state = (state * 1664525 + 1013904223) & 0xFFFFFFFF
        data[index] = state >> 24
    return data


def fnv1a(data: bytearray) -> int:
    value = 0x811C9DC5
    for byte in data:
        value = ((value ^ byte) * 0x01000193) & 0xFFFFFFFF
    return value


def fletcher(data: bytearray) -> int:
    low = high = 0
    for byte in data:
        low = (low + byte) % 65535
        high = (high + low) % 65535
    return high << 16 | low


def main() -> None:
    data = random_bytes(1_500_000)
    print(fnv1a(data), fletcher(data))


main()
