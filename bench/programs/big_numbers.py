"""Big ints: the digits of e by binary splitting, and the Lucas-Lehmer test for Mersenne primes."""


def series(first: int, last: int) -> tuple[int, int]:
    """The sum of first! / k! for first < k <= last, as a numerator and a denominator."""
    if last - first == 1:
        return 1, last
    middle = (first + last) // 2
    (a, b), (c, d) = series(first, middle), series(middle, last)
    return a * d + c, b * d


def is_mersenne_prime(exponent: int) -> bool:
    candidate, term = (1 << exponent) - 1, 4
    for _ in range(exponent - 2):
        term = (term * term - 2) % candidate
    return term == 0


def main() -> None:
    numerator, denominator = series(0, 20_000)
    print(numerator * 10**70_000 // denominator % 10**20)
    print([exponent for exponent in range(3, 1000, 2) if is_mersenne_prime(exponent)])


main()
