"""Drive the page of --explore in headless Chromium:  check_explorer.py KRAIT [PROGRAM...]

It presses the keys through a known program and checks what the page shows. Then it steps into each other
program, source or .pyc, and reports script errors and any instruction that the page has no sentence for.
CHROMIUM names the browser if it is not `chromium` on the PATH.
"""

import html
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

BROWSER_OPTIONS = [
    *("--headless", "--disable-gpu", "--no-first-run"),
    *("--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"),
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # Chromium won't start as root otherwise.
]

PROGRAM = """\
def echo(first):
    got = yield first
    print(got)
    raise KeyError(got)
it = echo(1)
next(it)
try:
    it.send("</script><img src=x>")
except KeyError:
    pass
"""

DRIVER = """</script><script>
const problems = [];
addEventListener("error", (error) => problems.push(error.message));
const press = (key) => dispatchEvent(new KeyboardEvent("keydown", { key }));
const look = () => Object.fromEntries(
  "position story stack frames parked handler blocks output".split(" ").map((id) => [id, byId(id).textContent]));
const slide = (step) => { byId("slider").value = step; byId("slider").dispatchEvent(new Event("input")); };
addEventListener("load", () => {
  const count = Math.min(byId("slider").max, 70), forwards = [], backwards = [], events = [];
  for (let i = 0; i < count; i++) { forwards.push(look()); if (i + 1 < count) press("ArrowRight"); }
  for (let i = 0; i < count; i++) { backwards.unshift(look()); press("ArrowLeft"); }
  if (JSON.stringify(forwards) !== JSON.stringify(backwards)) problems.push("stepping back shows something else");
  slide(count >> 1);
  if (JSON.stringify(look()) !== JSON.stringify(forwards[(count >> 1) - 1])) problems.push("the slider is off");
  for (press("Home"); !byId("forward").disabled && events.length < 30; events.push(look())) press("]");
  if (document.querySelector("img")) problems.push("text became markup");
  for (const step of new Timeline(byId("events").textContent).steps) {
    const story = STORIES[step.event](step).map((part) => part.code ?? part).join("");
    if (!story || /\\bundefined\\b/.test(story)) problems.push(`no sentence for ${step.opname ?? step.event}`);
  }
  document.documentElement.textContent = JSON.stringify({ problems: [...new Set(problems)], events });
});
</script>"""


def drive(krait: str, program: Path, folder: Path) -> dict[str, Any]:
    page = folder / "page.html"
    page.unlink(missing_ok=True)
    subprocess.run([krait, "--explore", page, program], capture_output=True, check=False)
    page.write_bytes(page.read_bytes() + DRIVER.encode())
    browser = [os.environ.get("CHROMIUM", "chromium"), *BROWSER_OPTIONS, f"--user-data-dir={folder / 'profile'}"]
    dump = subprocess.run([*browser, "--dump-dom", page.as_uri()], capture_output=True, text=True, check=True).stdout
    result: dict[str, Any] = json.loads(html.unescape(dump[dump.index("{") : dump.rindex("}") + 1]))
    return result


def check_known_program(events: list[dict[str, str]]) -> list[str]:
    sent = "'</script><img src=x>'"
    expected = [
        {"story": "callecho(first=1)"},
        {"story": "create", "parked": "made, not started"},
        {"story": "resumed for the first time", "parked": "None."},
        {"story": "yields 1", "parked": "parked at YIELD_VALUE, line 2"},
        {"story": f"is handed {sent}", "stack": sent, "handler": "It ends 1 frame and goes to offset"},
        {"story": "has no handler", "output": "</script><img src=x>\n", "frames": f"got{sent}"},
        {"story": "ends echo #2"},
        {"story": "goes on at its handler", "handler": "line 9"},
        {"story": "returns None"},
        {"story": "exit status 0", "frames": "No frame is running."},
    ]
    return [
        f"{pane} should have {text!r}: {shown[pane]!r}"
        for shown, wanted in zip(events, expected, strict=True)
        for pane, text in wanted.items()
        if text not in shown[pane]
    ]


def main(krait: str, *programs: str) -> int:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "known.py").write_text(PROGRAM)
        known = drive(krait, folder / "known.py", folder)
        problems = known["problems"] + check_known_program(known["events"])
        for program in programs:
            problems += [f"{program}: {problem}" for problem in drive(krait, Path(program), folder)["problems"]]
    print(*problems, f"{1 + len(programs)} pages, {len(problems)} problems", sep="\n")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
