"""Every example in the README, the docs and the docstrings runs, and every link leads somewhere."""

import doctest
import importlib.util
import os
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import fdiv
from guides import GUIDES
from program import PROGRAM, run, write_csv

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# test_guides.py runs the guides' examples, on their own data.
each_page = pytest.mark.parametrize(
    "page", [*PAGES, *GUIDES], ids=lambda page: str(page.relative_to(ROOT))
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def pages_with(pattern):
    found = [page for page in PAGES if re.search(pattern, page.read_text(), re.MULTILINE)]
    return pytest.mark.parametrize("page", found, ids=lambda page: page.name)


@pages_with("^```python")
def test_python_examples(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in blocks(page, "python"):
        for library in ("torch", "dask"):
            if library in block and not importlib.util.find_spec(library):
                pytest.skip(f"{library} is not installed")
        exec(block, names)


def example_table(seed):
    rng, rows = np.random.default_rng(seed), 240
    return {
        "age": rng.normal(40 + seed / 10, 9, rows),
        "income": rng.lognormal(size=rows),
        "year": rng.choice([2024, 2025], rows),
        "spend": rng.exponential(size=rows),
        "region": rng.choice(["north", "south"], rows),
        "arm": rng.choice(["treated", "control"], rows),
        "Species": rng.choice(["Adelie", "Chinstrap", "Gentoo"], rows),
    }


@pages_with(r"^(\S.*\| )?fdiv [a-z]+ ")
def test_command_line_examples(page, tmp_path):
    """Each file that a command names, and no earlier command has made, is a small table."""
    run("--version")
    lines = [line for block in blocks(page, "sh") for line in block.splitlines() if "fdiv " in line]
    for line in lines:
        numbers_alone = " transport " in line or ".npy" in line
        for seed, name in enumerate(re.findall(r"(?<!-o )\b[\w-]+\.(?:csv\.gz|csv|npy)", line)):
            table = dict(list(example_table(seed).items())[: 2 if numbers_alone else None])
            if name.endswith(".npy"):
                np.save(tmp_path / name, np.transpose(list(table.values())))
            elif write_csv(tmp_path / name.removesuffix(".gz"), table).name != name:
                subprocess.run(["gzip", "-f", tmp_path / name.removesuffix(".gz")], check=True)
        path = os.environ | {"PATH": f"{PROGRAM.parent}:{os.environ['PATH']}"}
        done = subprocess.run(
            line, shell=True, cwd=tmp_path, env=path, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{line}\n{done.stderr}"


@pages_with("^```c$")
@pytest.mark.no_sanitizer(reason="links as a user would, without the sanitizers' runtime")
def test_c_examples(page, tmp_path):
    run("--version")
    for block in blocks(page, "c"):
        flags = [
            "-Wall",
            "-Werror",
            f"-I{ROOT / 'include'}",
            PROGRAM.parent / "libfdiv.a",
            "-lm",
            "-pthread",
        ]
        (tmp_path / "example.c").write_text(block)
        subprocess.run(
            ["cc", tmp_path / "example.c", *flags, "-o", tmp_path / "example"], check=True
        )
        assert subprocess.run([tmp_path / "example"], capture_output=True, check=True).stdout


@pytest.mark.parametrize("name", fdiv.__all__)
def test_docstring_examples(name):
    for example in doctest.DocTestFinder().find(getattr(fdiv, name), name):
        assert doctest.DocTestRunner().run(example).failed == 0


def test_the_map_reduce_example():
    done = subprocess.run(
        [sys.executable, ROOT / "examples" / "map_reduce.py"],
        capture_output=True,
        text=True,
        check=True,
    )
    assert "400000 rows" in done.stdout


@each_page
def test_links(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        target = target or page.name
        assert (page.parent / target).exists(), target
        headings = (
            re.findall(r"^#+ (.*)", (page.parent / target).read_text(), re.MULTILINE)
            if anchor
            else []
        )
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings
        ]


def test_the_package_has_the_librarys_version():
    assert f'version = "{fdiv.__version__}"' in (ROOT / "pyproject.toml").read_text()


def test_the_options_page_is_current(capsys):
    runpy.run_path(str(ROOT / "scripts" / "write_options_page.py"), run_name="__main__")
    assert capsys.readouterr().out == (ROOT / "docs" / "options.md").read_text()
