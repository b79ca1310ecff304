"""Draw the output of tools/speed.py as an SVG chart:  speed_chart.py BASELINE_NAME OTHER_NAME... <output >chart.svg"""

import re
import sys
from html import escape
from math import log2

COLOURS = ("#0b7285", "#e8590c", "#5f3dc4")
FONT = 'font-family="sans-serif" font-size="12"'
LEFT, TOP, ROW, OCTAVE, LOWEST, HIGHEST = 190, 56, 17, 75, -2, 6


def across(ratio: float) -> float:
    return LEFT + OCTAVE * (min(max(log2(ratio), LOWEST), HIGHEST) - LOWEST)


def text(x: float, y: float, words: str, anchor: str, colour: str = "#343a40") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def read_rows() -> list[tuple[str, list[float]]]:
    """Each benchmark's speed-ups, best first by the first of them; 0 for a failure."""
    cells = [(line.split()[0], re.findall(r"([\d.]+)x +\d+ MB|FAILED", line)) for line in sys.stdin if " MB" in line]
    return sorted(((name, [float(cell or 0) for cell in row[1:]]) for name, row in cells), key=lambda row: -row[1][0])


def main(baseline: str, *others: str) -> None:
    rows = read_rows()
    width, bottom = across(2**HIGHEST) + 30, TOP + ROW * len(rows)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + 10}" {FONT}>')
    print('<rect width="100%" height="100%" fill="white"/>')
    print(text(LEFT, 18, f"Times as fast as {baseline}:", "start"))
    for place, (name, colour) in enumerate(zip(others, COLOURS, strict=False)):
        print(text(LEFT + 230 + 130 * place, 18, f"● {name}", "start", colour))
    for power in range(LOWEST, HIGHEST + 1):
        x = across(2.0**power)
        print(f'<path d="M{x} {TOP - 10}V{bottom}" stroke="{"#dee2e6" if power else "#343a40"}"/>')
        print(text(x, TOP - 16, f"{2.0**power:g}x", "middle"))
    for place, (name, ratios) in enumerate(rows):
        y = TOP + ROW * place
        print(text(LEFT - 10, y + 4, name, "end"))
        for ratio, colour in zip(ratios, COLOURS, strict=False):
            if ratio:
                print(f'<circle cx="{across(ratio):.0f}" cy="{y}" r="4.5" fill="{colour}" fill-opacity="0.85"/>')
    print("</svg>")


if __name__ == "__main__":
    main(*sys.argv[1:])
