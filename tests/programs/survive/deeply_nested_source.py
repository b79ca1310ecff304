"""Very deeply nested source either compiles or is refused with an ordinary exception."""

DEPTH = 50_000
SOURCES = {
    "parentheses": "(" * DEPTH + "1" + ")" * DEPTH,
    "lists": "[" * DEPTH + "]" * DEPTH,
    "unary": "-" * DEPTH + "x",
    "binary": "x" + " + x" * DEPTH,
    "power": "x" + " ** x" * DEPTH,
    "attributes": "x" + ".y" * DEPTH,
    "calls": "x" + "()" * DEPTH,
    "conditionals": "x if x else " * DEPTH + "x",
    "lambdas": "lambda: " * DEPTH + "x",
    "elif": "if x: pass\n" + "elif x: pass\n" * DEPTH,
    "blocks": "".join(" " * i + "while x:\n" for i in range(1000)) + " " * 1000 + "pass",
}

for name, source in SOURCES.items():
    try:
        compile(source, "<nested>", "exec")
    except (SyntaxError, RecursionError, MemoryError):
        pass
    print(name, "survived")
print(eval("((1 + 2) * (3 + 4))"))
