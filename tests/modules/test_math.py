"""math, cmath and _random."""

import cmath
import math
from _random import Random

from support import raises


def test_poles_and_arguments_outside_the_domain_are_value_errors():
    calls = [(math.sqrt, -1), (math.log, 0), (math.log, -(10**400)), (math.atanh, 1), (math.gamma, -2)]
    calls += [(math.sin, math.inf), (math.pow, 0, -1), (math.fmod, 1, 0), (cmath.log, 0), (cmath.atan, 1j)]
    for function, *arguments in calls:
        with raises(ValueError, "math domain error"):
            function(*arguments)


def test_results_too_large_are_overflow_errors():
    for function, *arguments in [(math.exp, 1000), (math.gamma, 200), (math.ldexp, 1, 10**30), (cmath.cosh, 1000)]:
        with raises(OverflowError, "math range error"):
            function(*arguments)


def test_logarithms_take_ints_beyond_the_floats():
    assert (math.log2(2**5000), round(math.log10(10**1000), 9), math.log(8, 2)) == (5000, 1000, 3)


def test_rounding_defers_to_special_methods():
    class Custom:
        def __floor__(self):
            return "floor"

        def __float__(self):
            return 1.5

    assert (math.floor(Custom()), math.ceil(Custom()), math.floor(-0.5), math.trunc(1e20)) == ("floor", 2, -1, 10**20)


def test_fsum_is_exact():
    random = Random(1)
    numbers = [(random.random() - 0.5) * 2.0 ** random.getrandbits(7) for _ in range(60)]
    assert math.fsum(numbers) == sum(int(number * 2**60) for number in numbers) / 2**60
    assert math.fsum([2.0**53, 1.0, 2.0**-100]) == 2.0**53 + 2
    with raises(ValueError, "-inf + inf in fsum"):
        math.fsum([math.inf, -math.inf])


def test_sumprod_loses_nothing_to_cancellation():
    assert math.sumprod([1e100, 1.0, -1e100], [1, 0.5, 1]) == 0.5
    assert math.sumprod([10**20, 2], [10**20, 3]) == 10**40 + 6


def test_hypot_neither_overflows_nor_underflows():
    for scale in (1.0, 2.0**1000, 2.0**-1070):
        assert math.hypot(3 * scale, 4 * scale, 12 * scale) == 13 * scale
    assert (math.hypot(math.nan, math.inf), math.dist((1, 1), (4, 5))) == (math.inf, 5)


def test_integer_functions():
    assert math.factorial(40) == math.prod(range(1, 41))
    assert (math.comb(100, 50), math.perm(5, 2), math.comb(3, 4)) == (100891344545564193334812497256, 20, 0)
    assert (math.gcd(6**80, -(10**70)), math.gcd(), math.lcm(4, -6, 10)) == (2**70, 0, 60)
    assert [math.isqrt(root * root - 1) for root in (2**26, 2**32, 10**40)] == [2**26 - 1, 2**32 - 1, 10**40 - 1]


def test_nextafter_steps_across_zero():
    assert (math.nextafter(5e-324, -1, steps=3), math.nextafter(1, 2, steps=10**30)) == (-1e-323, 2)


def test_the_sign_of_zero_picks_the_side_of_a_branch_cut():
    assert (cmath.sqrt(complex(-4, 0.0)), cmath.sqrt(complex(-4, -0.0))) == (2j, -2j)
    assert cmath.isclose(cmath.rect(*cmath.polar(3 - 4j)), 3 - 4j)


def test_the_twister_gives_its_authors_reference_output():
    random = Random(0x456 << 96 | 0x345 << 64 | 0x234 << 32 | 0x123)
    assert [random.getrandbits(32) for _ in range(3)] == [1067595299, 955945823, 477289528]


def test_a_saved_state_replays_the_stream():
    random = Random(42)
    assert random.random() == 0.6394267984578837
    state, drawn = random.getstate(), random.getrandbits(30_000)
    random.setstate(state)
    assert random.getrandbits(30_000) == drawn
    with raises(ValueError, "invalid state"):
        random.setstate((*state[:-1], 625))


def test_zero_part_does_not_survive_a_nan_part():
    far = complex(math.inf, math.nan)
    assert (cmath.acos(far).imag, cmath.asin(far).imag) == (math.inf, -math.inf)
    for result in cmath.acosh(complex(0, math.nan)), cmath.tanh(complex(0, math.nan)), cmath.tan(complex(math.nan, 0)):
        assert math.isnan(result.real) and math.isnan(result.imag)
