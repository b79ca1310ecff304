"""Chains a million links long are marked and freed without exhausting the stack."""

import gc


class Node:
    def __init__(self, following):
        self.following = following


LINKS = {
    "instances": (Node, lambda link: link.following),
    "lists": (lambda rest: [rest, 0], lambda link: link[0]),
}

for name, (prepend, advance) in LINKS.items():
    head = None
    for _ in range(1_000_000):
        head = prepend(head)
    gc.collect()
    length, link = 0, head
    while link is not None:
        length, link = length + 1, advance(link)
    del head
    gc.collect()
    print(name, length)
