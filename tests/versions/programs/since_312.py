"""Type parameters and aliases."""

type Pair[T] = tuple[T, T]


class Box[T: int, *Rest, **P]:
    inner = int

    def get[U: inner](self): ...


assert Pair.__value__ == tuple[Pair.__type_params__ * 2]
assert Box.__type_params__[0].__bound__ is Box.get.__type_params__[0].__bound__ is int
print("ok")
