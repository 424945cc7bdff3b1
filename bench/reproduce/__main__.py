"""Runs the published experiments and writes docs/reproduction.md.

python bench/reproduce           a reduced run, in a few minutes
python bench/reproduce --full    the whole protocols; it can be stopped and resumed
"""

import argparse

import figure1
import methods
import rank_limits
from page import ROOT

HEAD = """\
# The published results, reproduced

`make reproduce` runs these experiments with fdiv and rewrites this page and its figures, in a few
minutes. `make reproduce FULL=1` runs the whole protocols, which takes hours and can be resumed.
Each section says what it rests on. [theory.md](theory.md) has the statements being checked.
"""

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--full", action="store_true")
    full = parser.parse_args().full
    sections = [experiment.run(full).strip() for experiment in (figure1, rank_limits, methods)]
    (ROOT / "docs" / "reproduction.md").write_text("\n\n".join([HEAD.strip(), *sections]) + "\n")
