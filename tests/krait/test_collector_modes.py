"""The collector's limits and KRAIT_GC, each in a process of its own."""

from support import run_python


def run_with(modes, source):
    return run_python("-c", source, environment={"KRAIT_GC": modes})


COUNT_COLLECTIONS = """
import gc
before = gc.get_stats()[0]["collections"]
lists = [[n] for n in range(1000)]
print(gc.get_stats()[0]["collections"] - before)
"""


def test_stress_sets_how_often_it_collects():
    assert int(run_with("", COUNT_COLLECTIONS)[1]) <= 1
    assert 15 <= int(run_with("stress=100,verify", COUNT_COLLECTIONS)[1]) <= 25


def test_unknown_mode_is_named():
    status, _, error = run_with("strss", "pass")
    assert status == 0
    assert "'strss' in KRAIT_GC" in error


def test_garbage_does_not_accumulate():
    source = """
def peak():
    with open("/proc/self/status") as status:
        return next(int(line.split()[1]) for line in status if line.startswith("VmHWM"))
before = peak()
for n in range(400):
    kept = b"x" * 1_000_000
print(peak() - before)
"""
    assert int(run_with("", source)[1]) < 50_000
