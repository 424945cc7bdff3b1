"""A short check of an installed package, on any system, with nothing but NumPy beside it."""

import importlib.resources
import tempfile
from pathlib import Path

import numpy as np

import fdiv

assert (importlib.resources.files(fdiv) / "py.typed").is_file()
random = np.random.default_rng(1)
p, q = random.random((4000, 2)), random.random((4000, 2)) * [2, 1]
found = fdiv.estimate(p, q, threads=2).value
assert abs(found - np.log(2)) < 0.05
assert fdiv.estimate(p, q, threads=1).value == found
assert fdiv.test(p, q).pvalue < 0.01
assert "<svg" in fdiv.report(p, q).to_html()
with tempfile.TemporaryDirectory() as folder:
    path = Path(folder, "é日.fdiv")
    profile = fdiv.profile(q)
    profile.save(path)
    assert fdiv.Profile.load(path).to_bytes() == profile.to_bytes()
    for _ in range(2):  # the second time needs the lock again, and replaces the file
        with fdiv.Monitor.open(path.with_suffix(".monitor"), q) as monitor:
            monitor.update(p[:500])
