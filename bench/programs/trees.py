"""Allocation and collection: a search tree that is never changed, so that each insertion copies a path."""

from __future__ import annotations


class Node:
    __slots__ = ("key", "left", "right")

    def __init__(self, key: int, left: Node | None, right: Node | None) -> None:
        self.key = key
        self.left = left
        self.right = right


def insert(node: Node | None, key: int) -> Node:
    if node is None:
        return Node(key, None, None)
    if key < node.key:
        return Node(node.key, insert(node.left, key), node.right)
    return Node(node.key, node.left, insert(node.right, key))


def height(node: Node | None) -> int:
    return 0 if node is None else 1 + max(height(node.left), height(node.right))


def main() -> None:
    tree, key, versions = None, 1, []
    for count in range(60_000):
        key = key * 48271 % 2147483647
        tree = insert(tree, key)
        if count % 10_000 == 9_999:
            versions.append(tree)
    print([height(version) for version in versions])


main()
