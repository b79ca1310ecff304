"""Small containers, made and dropped: sets, slices, comprehensions and the builtins that consume them."""

from collections import defaultdict, deque, namedtuple
from itertools import combinations, product

Board = tuple[int, ...]
Move = namedtuple("Move", "board blank depth")


def slide(start: Board) -> int:
    """How many positions of the eight-puzzle lie within 17 moves."""
    seen, queue = {start}, deque([Move(start, start.index(0), 0)])
    while queue and (move := queue.popleft()).depth < 17:
        row, column = divmod(move.blank, 3)
        for down, right in (0, 1), (1, 0), (0, -1), (-1, 0):
            if 0 <= row + down < 3 and 0 <= column + right < 3:
                tiles, target = list(move.board), move.blank + 3 * down + right
                tiles[move.blank], tiles[target] = tiles[target], 0
                if (board := tuple(tiles)) not in seen:
                    seen.add(board)
                    queue.append(Move(board, target, move.depth + 1))
    return len(seen)


def cover(free: frozenset[int], pieces: dict[int, list[frozenset[int]]]) -> int:
    if not free:
        return 1
    return sum(cover(free - piece, pieces) for piece in pieces[min(free)] if piece <= free)


def tilings(width: int, height: int) -> int:
    pieces = defaultdict(list)
    for cell in range(width * height):
        for other in {cell + width} | ({cell + 1} if (cell + 1) % width else set()):
            pieces[cell].append(frozenset((cell, other)))
    return cover(frozenset(range(width * height)), pieces)


def pancakes(stack: list[int]) -> int:
    flips = 0
    for size in range(len(stack), 1, -1):
        top = max(range(size), key=stack.__getitem__)
        stack[: top + 1] = stack[top::-1]
        stack = [*reversed(stack[:size]), *stack[size:]]
        stack.insert(0, stack.pop(0))
        flips += 2 * bool(top)
    return flips


def straights() -> int:
    deck = list(product(range(6), "shdc"))
    hands = (sorted(rank for rank, _ in hand) for hand in combinations(deck, 5))
    return sum(all(b - a == 1 for a, b in zip(hand, hand[1:], strict=False)) or not any(hand[:4]) for hand in hands)


print(slide(tuple(range(9))), tilings(6, 6), straights())
print(sum(pancakes([(n * k) % 31 for k in range(16)]) for n in range(2500)))
