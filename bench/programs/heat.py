"""Float arithmetic over lists: heat spreading through a square plate."""


def relax(plate: list[list[float]]) -> float:
    """Move each inner cell towards the mean of its neighbours, and give the largest change."""
    largest = 0.0
    for y in range(1, len(plate) - 1):
        above, row, below = plate[y - 1], plate[y], plate[y + 1]
        for x in range(1, len(row) - 1):
            change = 1.5 * (0.25 * (above[x] + below[x] + row[x - 1] + row[x + 1]) - row[x])
            row[x] += change
            if abs(change) > largest:
                largest = abs(change)
    return largest


def main() -> None:
    size = 100
    plate = [[100.0] * size] + [[0.0] * size for _ in range(size - 1)]
    changes = [relax(plate) for _ in range(300)]
    print(f"{changes[-1]:.9f} {plate[size // 2][size // 2]:.9f}")


main()
