"""Fails if a folder of src/ includes a later one, or the command line any of them."""

import re
import sys
from pathlib import Path

LAYERS = """
    base kernels options result table divergence rank profile loss cuda critic
    estimate test report transport render
""".split()


def violations(root: Path) -> list[str]:
    found = []
    for source in sorted([*root.glob("src/**/*.*"), *root.glob("cli/**/*.*")]):
        top, folder, *_ = source.relative_to(root).parts
        allowed = LAYERS[: LAYERS.index(folder) + 1] if top == "src" else []
        for included in re.findall(r'#include "(\w+)/', source.read_text()):
            if included in LAYERS and included not in allowed:
                found.append(f"{source.relative_to(root)} must not include from src/{included}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).parents[1])) or None)
