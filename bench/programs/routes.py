"""Tuples, sets and heaps: the cheapest route across a grid, by Dijkstra's algorithm."""

from heapq import heappop, heappush

Point = tuple[int, int]


def cheapest(costs: dict[Point, int], start: Point, goal: Point) -> int:
    frontier, settled = [(0, start)], set()
    while True:
        spent, point = heappop(frontier)
        if point == goal:
            return spent
        if point in settled:
            continue
        settled.add(point)
        x, y = point
        for neighbour in ((x + 1, y), (x - 1, y), (x, y + 1), (x, y - 1)):
            if neighbour in costs and neighbour not in settled:
                heappush(frontier, (spent + costs[neighbour], neighbour))


def main() -> None:
    size = 300
    costs = {(x, y): (x * x + 3 * x * y + 7 * y) % 9 + 1 for x in range(size) for y in range(size)}
    print(cheapest(costs, (0, 0), (size - 1, size - 1)))


main()
