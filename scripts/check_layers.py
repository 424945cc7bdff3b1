"""Checks who includes whom.

A folder of src/ includes only earlier ones, and the command line none of them. Only jobs and
renderers know results. No two files include each other, counting x.c and x.h as one.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

LAYERS = """
    base kernels options result divergence inference data ingest arrow bins features
    rank profile loss cuda neural ratio density information permutation conditional
    explain monitor changes synthetic transport jobs source render
""".split()
KNOW_RESULTS = ["result", "jobs", "render"]


def allowed_in(top: str, folder: str) -> set[str]:
    earlier = set(LAYERS[: LAYERS.index(folder) + 1] if top == "src" else [])
    return earlier if folder in KNOW_RESULTS else earlier - {"result"}


def violations(root: Path) -> list[str]:
    found = []
    includes: dict[str, set[str]] = {}
    for source in sorted([*root.glob("src/**/*.*"), *root.glob("cli/**/*.*")]):
        path = source.relative_to(root)
        top, folder, *_ = path.parts
        module = str(path.with_suffix(""))
        for name in re.findall(r'#include "(.+)"', source.read_text()):
            layer = Path(name).parts[0]
            is_own = top == "cli" and (root / top / name).exists()
            if layer in LAYERS and layer not in allowed_in(top, folder) and not is_own:
                found.append(f"{path} must not include from src/{layer}")
            if (included := str(Path(top, name).with_suffix(""))) != module:
                includes.setdefault(module, set()).add(included)
    try:
        TopologicalSorter(includes).prepare()
    except CycleError as cycle:
        found.append("these include each other: " + ", ".join(cycle.args[1]))
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(__file__).parents[1])) or None)
