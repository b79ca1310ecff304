"""Strings and dicts: making up a text, then counting its words and grouping its anagrams."""

SYLLABLES = ["ka", "ri", "to", "mé", "su", "na", "lo", "vi", "ak", "ir", "ot", "us"]


def make_text(count: int) -> str:
    words, state = [], 7
    for index in range(count):
        word = ""
        for _ in range(index % 4 + 1):
            state = state * 48271 % 2147483647
            word += SYLLABLES[state % len(SYLLABLES)]
        words.append(f"{word.capitalize()}.\n" if index % 9 == 0 else word)
    return " ".join(words)


def main() -> None:
    counts: dict[str, int] = {}
    for line in make_text(300_000).splitlines():
        for word in line.lower().replace(".", "").split():
            counts[word] = counts.get(word, 0) + 1
    anagrams: dict[str, list[str]] = {}
    for word in sorted(counts, key=lambda word: (-counts[word], word)):
        anagrams.setdefault("".join(sorted(word)), []).append(word)
    print(len(counts), len(anagrams), max(map(len, anagrams.values())))


main()
