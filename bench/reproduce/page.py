"""Figures and tables for docs/reproduction.md."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from matplotlib.figure import Figure

ROOT = Path(__file__).resolve().parents[2]


def picture(figure: Figure, name: str, caption: str) -> str:
    """Saves the figure, and returns the Markdown that shows it."""
    (ROOT / "docs" / "figures").mkdir(parents=True, exist_ok=True)
    figure.savefig(ROOT / "docs" / "figures" / name, dpi=80)
    return f"![{caption}](figures/{name})"


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
