"""The guides print what they show, and the relations that they state between divergences hold."""

import re

import numpy as np
import pytest
from scipy import integrate, special, stats

import fdiv
from guides import GUIDES, ROOT, excerpt, pages_of, rerun
from program import run

DATE_OR_NUMBER = re.compile(r"(\d{4}-\d\d-\d\d)|([-+]?\d+(?:\.\d+)?)")


def words_and_numbers(line):
    words = DATE_OR_NUMBER.sub(lambda found: found[1] or "#", line).split()
    return words, [float(number) for _, number in DATE_OR_NUMBER.findall(line) if number]


def agree(shown, printed):
    """Other processors round differently, which can change a learner's choices or its training."""
    (words, numbers), (new_words, new_numbers) = map(words_and_numbers, (shown, printed))
    return words == new_words and new_numbers == pytest.approx(numbers, rel=0.2, abs=0.015)


@pytest.mark.filterwarnings(r"ignore:\s*ArviZ is undergoing:FutureWarning")
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.name)
def test_the_output_is_as_shown(guide, tmp_path, monkeypatch):
    run("--version")
    if "import torch" in guide.read_text(encoding="utf-8"):
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    for page in pages_of(guide):
        shown = page.read_text(encoding="utf-8")
        assert "```text" in shown
        for old, new in zip(shown.splitlines(), rerun(page).splitlines(), strict=True):
            assert agree(old, new), f"{page.name}: see update_guides.py if this change is meant"


def test_other_output_is_noticed():
    assert agree("js  0.178 on 2013-10-14", "js 0.19 on 2013-10-14")
    assert not agree("js 0.178", "js 0.25")
    assert not agree("exit status 3", "exit status 2")
    assert not agree("gate passed", "gate failed")
    assert not agree("2013-10-14 ALARM", "2013-10-15 ALARM")
    assert excerpt("...\nb 1\nc 1\n...\n", "a 2\nb 2\nx 2\nc 2\n") == "...\nb 2\nx 2\n...\n"
    with pytest.raises(AssertionError, match="no line starts"):
        excerpt("...\nb 1\n", "a 1\n")


def js_of(p, q):
    return (special.rel_entr(p, (p + q) / 2) + special.rel_entr(q, (p + q) / 2)) / 2


def psi_of(p, q):
    return (p - q) * np.log(p / q)


@pytest.mark.parametrize("concentration", [0.2, 2, 2000])
def test_the_relations_of_js_tv_and_psi(concentration):
    p, q = np.random.default_rng(0).dirichlet([concentration] * 10, (2, 1000))
    js, tv, psi = js_of(p, q).sum(1), abs(p - q).sum(1) / 2, psi_of(p, q).sum(1)
    log_loss = -(p * np.log(p / (p + q)) + q * np.log(q / (p + q))).sum(1) / 2
    assert np.maximum(p, q).sum(1) / 2 == pytest.approx((1 + tv) / 2)
    assert log_loss == pytest.approx(np.log(2) - js)
    assert (tv**2 / 2 <= js).all()
    assert (js <= np.minimum(tv * np.log(2), psi / 8)).all()
    assert js[psi < 0.01] == pytest.approx(psi[psi < 0.01] / 8, rel=0.01)


def test_the_table_of_normal_shifts():
    """By integration, and then as fdiv reports it."""
    text = (ROOT / "docs" / "guides" / "gate.md").read_text(encoding="utf-8")
    table = np.array(re.findall(r"^\|" + r" ([\d.]+) \|" * 5, text, re.MULTILINE), float)
    assert len(table) == 5
    x, deciles = np.linspace(-10, 12, 4001), stats.norm.ppf(np.linspace(0, 1, 11))
    quantiles = stats.norm.ppf((np.arange(20_000) + 0.5) / 20_000)  # free of sampling error
    current, reference = np.random.default_rng(0).permuted([quantiles, quantiles], axis=1)
    for shift, js, tv, accuracy, psi in table:
        p, q = stats.norm.pdf(x, shift), stats.norm.pdf(x)
        integrals = integrate.trapezoid([js_of(p, q), abs(p - q) / 2, np.maximum(p, q) / 2], x)
        binned = psi_of(np.diff(stats.norm.cdf(deciles, shift)), 0.1).sum()
        assert [*integrals, binned] == pytest.approx([js, tv, accuracy, psi], abs=5e-4)
        report = fdiv.report({"x": current + shift}, {"x": reference})
        found = report.joint.value, report.by_column["x"].psi
        assert found == pytest.approx((js, psi), rel=0.03, abs=0.001)
