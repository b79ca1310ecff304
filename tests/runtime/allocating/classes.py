class Base:
    count = 0

    def __init_subclass__(cls, tag=None):
        cls.tag = tag

    @property
    def double(self):
        return 2 * self.value


class Child(Base, tag="child"):
    __match_args__ = ("value",)

    def __init__(self, value):
        super().__init__()
        self.value = value


child = Child(21)
for name in "abcdefgh":
    setattr(child, name, name)
del child.c
Base.count += 1
match child:
    case Child(value):
        assert (value, child.double, child.tag, child.count, len(vars(child))) == (21, 42, "child", 1, 8)
