"""Objects revived by __del__ keep their contents, and __del__ runs once for each."""

import gc

COUNT = 1000
revived = []
finalized = []


class Phoenix:
    def __init__(self, number):
        self.number = number
        self.payload = ["feather %d" % number]
        self.cycle = self if number % 2 else None

    def __del__(self):
        finalized.append(self.number)
        revived.append(self)


def collect_and_reuse_memory():
    for _ in range(4):
        gc.collect()
        [["ash %d" % i] for i in range(5000)]


for number in range(COUNT):
    Phoenix(number)
collect_and_reuse_memory()
print("most revived:", len(revived) > COUNT * 0.9)
print("intact:", all(bird.payload == ["feather %d" % bird.number] for bird in revived))

revived.clear()
collect_and_reuse_memory()
print("finalized once:", len(finalized) == len(set(finalized)))
