"""Everyday library code: a log read with re into dataclasses, sorted out by match, and passed through json."""

import json
import re
from collections import Counter
from dataclasses import asdict, dataclass

LINE = re.compile(r"(?P<action>\w+) (?P<item>[a-z]+-\d+) x(?P<quantity>\S+)")


@dataclass(frozen=True)
class Order:
    action: str
    item: str
    quantity: int


def parse(line: str) -> Order | None:
    found = LINE.fullmatch(line)
    try:
        return Order(found["action"], found["item"], int(found["quantity"])) if found else None
    except ValueError:
        return None


def main() -> None:
    actions = ("buy", "sell", "hold")
    lines = [f"{actions[n % 3]} part-{n * n % 101} x{n % 17 or '?'}" for n in range(80_000)]
    stock: Counter[str] = Counter()
    held = []
    for order in map(parse, lines):
        match order:
            case Order("buy", item, quantity):
                stock[item] += quantity
            case Order("sell", item, quantity):
                stock[item] -= quantity
            case Order():
                held.append(asdict(order))
    print(stock.most_common(2), len(json.loads(json.dumps(held))))


main()
