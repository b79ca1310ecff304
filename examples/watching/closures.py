"""A cell lets a variable outlive its frame."""


def scale(factor):
    def apply(number):
        return number * factor

    factor += 1  # the cell is shared, not copied
    return apply


double = scale(1)  # that frame is gone, but not its cell
triple = scale(2)  # another call makes another cell
print(double(10))
print(triple(10))
