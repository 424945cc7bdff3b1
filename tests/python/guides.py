"""Runs the pages that show their own output: the guides, and the README's first screen.

A `text` block right after a `python` or `sh` block is what that block prints. A line `...` stands
for lines that are left out. Each run of shown lines is found in the output by its first word.
"""

import contextlib
import io
import os
import re
import subprocess
from pathlib import Path

from program import PROGRAM

ROOT = Path(__file__).resolve().parents[2]
GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))
# The README's example reads the files that this guide makes.
README, README_DATA = ROOT / "README.md", ROOT / "docs" / "guides" / "gate.md"

LINES = r"(?:(?!```).*\n)*"
STEP = re.compile(
    rf"^```(?P<language>python|sh)\n(?P<code>{LINES})```\n(?:\n```text\n(?P<shown>{LINES})```\n)?",
    re.MULTILINE,
)
GAP = "...\n"


def printed_by(step, names):
    if step["language"] == "python":
        with contextlib.redirect_stdout(io.StringIO()) as output:
            exec(step["code"], names)
        return output.getvalue()
    env = os.environ | {"PATH": f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(step["code"], shell=True, env=env, capture_output=True, text=True)
    assert done.returncode == 0, step["code"] + done.stderr
    return done.stdout


def excerpt(shown, printed):
    """The lines of `printed` that stand where those of `shown` do."""
    if GAP not in shown:
        return printed
    lines, runs = printed.splitlines(keepends=True), []
    for run in shown.split(GAP):
        while run and lines and lines[0].split()[:1] != run.split()[:1]:
            lines.pop(0)
        assert lines or not run, f"no line starts as this does:\n{run}\nin\n{printed}"
        count = run.count("\n")
        runs.append("".join(lines[:count]))
        del lines[:count]
    return GAP.join(runs)


def rerun(page):
    """The page's text with today's output. The steps run in the working directory."""
    names = {}

    def rerun_step(step):
        if step["shown"] is None and page == README:  # such as `make test`
            return step[0]
        printed = printed_by(step, names)
        if step["shown"] is None:
            assert not printed, f"the output of this block is not shown:\n{step['code']}"
            return step[0]
        head = step.string[step.start() : step.start("shown")]
        return f"{head}{excerpt(step['shown'], printed)}```\n"

    return STEP.sub(rerun_step, page.read_text(encoding="utf-8"))


def pages_of(guide):
    """The pages to run in one directory, in order."""
    return [guide, README] if guide == README_DATA else [guide]
