"""A call lays its arguments out on the stack."""


def order(dish, count=1, *sides, **notes):

    print((dish, count, sides, notes))


order("soup")  # the default fills the gap
order(count=2, dish="rice")  # by name
order("pie", 3, "peas", "mash")  # extras make a tuple

more = (4, "salad")
wishes = {"salt": "none"}
order("fish", *more)
order("tea", **wishes)  # unknown names make a dict
order("stew", *more, **wishes)
