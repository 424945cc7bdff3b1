"""Rewrites the output that the guides and the README show, and the pictures of pages and guides.

PYTHONPATH=build/python .venv/bin/python tests/python/update_guides.py [GUIDE.md ...]

It needs Chromium and PyTorch. Read the changes afterwards, since the prose quotes some figures.
"""

import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

from PIL import Image

from guides import GUIDES, ROOT, STEP, pages_of, printed_by, rerun

FIGURES = ROOT / "docs" / "figures"
# NAME.html is shown in NAME.png, down to so many pixels.
HEIGHTS = {"report": 1205, "explain": 875, "gate": 520, "monitor": 765, "cause": 860, "copies": 990}


def screenshot(page):
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-lcd-text",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        "--hide-scrollbars",
        "--run-all-compositor-stages-before-draw",
        f"--user-data-dir={page.parent / 'browser'}",
        f"--window-size=1000,{HEIGHTS[page.stem]}",
        f"--screenshot={page.with_suffix('.png')}",
    ]
    subprocess.run(["chromium", *flags, page.as_uri()], capture_output=True, check=True, timeout=60)


def keep_pictures(folder):
    for page in folder.glob("*.html"):
        screenshot(page)
    for picture in folder.glob("*.png"):
        palette = Image.open(picture).convert("RGB").quantize(method=Image.Quantize.FASTOCTREE)
        palette.save(FIGURES / picture.name, optimize=True)


def update_guide(guide):
    for page in pages_of(guide):
        page.write_text(rerun(page), encoding="utf-8")


def write_reference_pages():
    """The pages that docs/drift.md and docs/explain.md show."""
    sys.argv[1:] = ["report.html"]
    runpy.run_path(str(ROOT / "examples" / "drift_report.py"), run_name="__main__")
    steps, names = STEP.finditer((ROOT / "docs" / "explain.md").read_text(encoding="utf-8")), {}
    printed_by(next(step for step in steps if step["language"] == "python"), names)
    names["found"].to_html("explain.html")


def in_new_folder(job, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        job(*arguments)
        keep_pictures(Path(folder))
        os.chdir(ROOT)


if __name__ == "__main__":
    chosen = [Path(name).resolve() for name in sys.argv[1:]]
    for guide in chosen or GUIDES:
        in_new_folder(update_guide, guide)
    if not chosen:
        in_new_folder(write_reference_pages)
