"""Reading the columns and arrays that give rows their clusters, chains, times and weights."""

import json
import subprocess
import sys
from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import fdiv
from program import run

CLUSTERS = "it defines the clusters"
ORDER = "it gives the order of the rows"
WEIGHTS = "it holds the weights"


def sliced(p, q=None, **options):
    return fdiv.estimate(p, q, method="sliced", slices=8, threads=1, **options)


def outcome(result):
    return result.value, result.interval, result.rows, result.effective_rows, result.block


def customers(seed, count=60, each=10, first=0):
    """Shuffled rows, in which each customer has a level of their own."""
    rng = np.random.default_rng(seed)
    who = rng.permutation(np.repeat(np.arange(count), each))
    x = rng.normal(size=count)[who] + 0.3 * rng.normal(size=len(who))
    return {"who": who + first, "x": x, "y": rng.normal(size=len(who))}


def chains(seed, count=4, draws=300, width=2):
    steps = np.random.default_rng(seed).normal(size=(count, draws, width))
    for at in range(1, draws):
        steps[:, at] += 0.8 * steps[:, at - 1]
    return steps


def long_form(array, chain="chain", draw="draw"):
    count, draws, _ = array.shape
    keys = {chain: np.repeat(np.arange(count), draws), draw: np.tile(np.arange(draws), count)}
    return pd.DataFrame(keys | {"a": array[..., 0].ravel(), "b": array[..., 1].ravel()})


def without(table, name):
    return {key: column for key, column in table.items() if key != name}


# ---- Clusters -------------------------------------------------------------------------------

SPELLINGS = {
    "fractions": lambda who: who / 8,
    "text": lambda who: [f"c-{i}" for i in who],
    "long numerals": lambda who: [str(10**19 + int(i)) for i in who],
    "dates": lambda who: (np.datetime64("2024-01-01") + who).astype("M8[ms]"),
    "dates as text": lambda who: (np.datetime64("2024-01-01") + who).astype(str).tolist(),
}


@pytest.mark.parametrize("frame", [dict, pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_a_cluster_may_be_of_any_type(frame, spell):
    p, q = customers(0), customers(1, first=30)
    found = sliced(*(frame(t | {"who": spell(t["who"])}) for t in (p, q)), cluster="WHO")
    assert outcome(found) == outcome(sliced(p, q, cluster="who"))
    assert (found.columns, found.ignored) == (["x", "y"], {"who": CLUSTERS})
    assert max(found.effective_rows) < 100


@pytest.mark.parametrize(
    ("one", "other"),
    [(list, lambda who: who.astype(str)), (SPELLINGS["dates"], SPELLINGS["dates as text"])],
)
def test_the_sides_share_a_cluster_however_each_holds_it(one, other):
    def value(spell_p, spell_q):
        p, q = customers(0), customers(1)
        p, q = p | {"who": spell_p(p["who"]), "y": p["y"] + 1}, q | {"who": spell_q(q["who"])}
        return fdiv.estimate(p, q, cluster="who", threads=1).value

    assert value(one, other) == value(list, list) != value(list, lambda who: who + 60)


def test_clusters_too_large_for_a_double_get_a_note():
    p = customers(0)
    found = sliced(p | {"who": 1e17 + 4 * p["who"]}, customers(1), cluster="who")
    assert any("'who' are rounded to 16 digits" in note for note in found.notes)


def test_one_side_may_lack_the_clusters():
    p, q = customers(0), without(customers(1, 600, 1), "who")
    assert sliced(p, q, cluster="who").effective_rows[1] == 600
    assert sliced(q, p, cluster="who").effective_rows[1] < 100


@pytest.mark.parametrize("columns", [["x"], ["who", "x"]])
def test_a_key_is_never_compared(columns):
    found = sliced(customers(0), customers(1), cluster="who", columns=columns)
    assert (found.columns, found.ignored) == (["x"], {"who": CLUSTERS})


@pytest.mark.parametrize("option", ["cluster", "time", "weights"])
def test_a_key_that_no_side_has_is_refused(option):
    with pytest.raises(ValueError, match=f"`{option}` names 'nobody', but the columns of current"):
        sliced(customers(0), customers(1), **{option: "nobody"})


def test_groups_of_one_table_have_their_keys():
    p, q = (pd.DataFrame(customers(seed)).assign(w=lambda t: t.y**2) for seed in (0, 1))
    both = pd.concat([p.assign(arm="a"), q.assign(arm="b")]).sort_index(kind="stable")
    expected = outcome(sliced(p, q, cluster="who", weights="w"))
    assert outcome(sliced(both, by="arm", cluster="who", weights="w")) == expected
    bare = both.drop(columns="w")
    assert outcome(sliced(bare, by="arm", cluster="who", weights=both.w)) == expected


# ---- The default's candidates ---------------------------------------------------------------


def with_key(name, spell=list, **sizes):
    tables = customers(0, **sizes), customers(1, first=10**4, **sizes)
    return [without(t, "who") | {name: spell(t["who"])} for t in tables]


@pytest.mark.parametrize(
    ("name", "spell", "sizes"),
    [
        ("customer_id", list, {"count": 40}),
        ("customer_id", list, {"count": 5000, "each": 2}),
        ("SessionKey", SPELLINGS["text"], {"count": 40}),
        ("visitor", SPELLINGS["text"], {"count": 400, "each": 4}),
        ("day", SPELLINGS["dates"], {}),
        ("day", SPELLINGS["dates as text"], {}),
    ],
)
def test_a_key_that_rows_are_correlated_within_is_found(name, spell, sizes):
    p, q = with_key(name, spell, **sizes)
    found = sliced(p, q)
    assert outcome(found) == outcome(sliced(p, q, cluster=name))
    assert found.columns == ["x", "y"]
    assert any(f"the same '{name}'" in note for note in found.notes)
    assert sliced(p, q, columns=["x", "y"]).effective_rows == found.effective_rows


@pytest.mark.parametrize("kind", ["M8[ms]", str])
def test_the_day_of_shuffled_timestamps_is_found(kind):
    def stamps(days):
        time = np.random.default_rng(0).integers(86400_000, size=len(days))
        return (np.datetime64("2024-01-01", "ms") + 86400_000 * days + time).astype(kind)

    found = sliced(*with_key("sold", stamps, each=40))
    assert outcome(found) == outcome(sliced(*with_key("day", each=40), cluster="day"))
    assert any("the same 'day of sold'" in note for note in found.notes)


@pytest.mark.parametrize(
    "options",
    [
        {"ignore": "user_id"},
        {"columns": ["user_id", "x"]},
        {"categorical": "user_id"},
        {"block": 1},
    ],
)
def test_the_caller_can_rule_a_candidate_out(options):
    assert sliced(*with_key("user_id"), **options).effective_rows == (600, 600)


def test_a_column_of_few_values_stays_a_column():
    found = sliced(*with_key("store_id", lambda who: who % 100, count=12, each=50))
    assert "store_id" in found.columns


# ---- Weights --------------------------------------------------------------------------------


def test_weights_are_the_same_as_a_column_a_position_or_a_vector():
    rng = np.random.default_rng(0)
    p, q, w = rng.normal(size=(300, 2)), rng.normal(size=(200, 2)), rng.exponential(size=300)
    named = {"a": p[:, 0], "w": w, "b": p[:, 1]}, {"a": q[:, 0], "b": q[:, 1]}
    found = sliced(*named, weights="w")
    assert found.ignored == {"w": WEIGHTS}
    assert found.effective_rows == (round(w.sum() ** 2 / (w**2).sum()), 200)  # Kish's formula
    wide = np.insert(p, 1, w, axis=1)
    for same in [
        sliced(wide, q, weights=1),
        sliced(named[0], q, weights="w"),
        sliced(p, q, weights=(w, None)),
        sliced(p, q, weights=[pl.Series(w), None]),
        sliced(p, q, weights=(wide[:, 1], None)),
    ]:
        assert outcome(same) == outcome(found)
    turned = sliced(q, wide, weights=1)
    assert (turned.columns, turned.ignored) == (["0", "2"], {"1": WEIGHTS})
    assert outcome(turned) == outcome(sliced(q, p, weights=(None, w)))


@pytest.mark.parametrize(
    ("bad", "fault"), [(-1, "negative"), (np.nan, "missing"), (np.inf, "infinite")]
)
def test_a_bad_weight_is_named(bad, fault):
    x, w = np.arange(9.0) ** 0.5, np.ones(9)
    w[4] = bad
    with pytest.raises(ValueError, match=f"^reference, row 5, column 'w': the weight is {fault}$"):
        sliced({"x": x}, {"x": x, "w": w}, weights="w")
    with pytest.raises(ValueError, match=f"^current, row 5: the weight is {fault}$"):
        sliced(x, x, weights=(w, None))


@pytest.mark.parametrize(
    ("weights", "error", "message"),
    [
        (([0, 0, 0], None), ValueError, "current: all the weights are 0"),
        ((None, [1, 2]), ValueError, "the weights of reference must be 3 numbers"),
        ((["a", "b", "c"], None), TypeError, "the weights of current must be numbers"),
        (np.ones(3), TypeError, r"a pair of vectors \(wp, wq\)"),
        (("w", None), TypeError, "name a column alone"),
    ],
)
def test_unusable_vectors_of_weights_are_refused(weights, error, message):
    with pytest.raises(error, match=message):
        sliced([1.5, 2, 3], [2.5, 3, 4], weights=weights)


def test_the_command_line_names_the_line_of_a_bad_weight_or_time(tmp_path):
    file = tmp_path / "survey.csv"
    file.write_text("x,w,t,zero\n1.5,1,2024-01-01,0\n\n2.5,-2,2024-01-02,0\n0.5,1,,0\n")
    for option, message in [
        ("--weights=w", "survey.csv, line 4, column 'w': the weight is negative"),
        ("--time=t", "survey.csv, line 5, column 't': the time is missing"),
        ("--weights=t", "line 2, column 't': '2024-01-01' is not a number, which --weights needs"),
        ("--weights=zero", "survey.csv, column 'zero': all the weights are 0"),
    ]:
        assert message in run("test", file, file, option).stderr


def test_a_density_ratio_reads_new_rows_with_or_without_the_keys():
    p, q = (t | {"w": t["y"] ** 2} for t in (customers(0), customers(1, first=60)))
    ratio = fdiv.density_ratio(p, without(q, "w"), cluster="who", weights="w", threads=1)
    assert ratio.estimate.ignored == {"who": CLUSTERS, "w": WEIGHTS}
    bare = {"x": q["x"], "y": q["y"]}
    assert (ratio.log_ratio(q) == ratio.log_ratio(bare)).all()
    narrow, wide = np.c_[p["x"], p["y"]], np.c_[q["w"], q["x"] + 1, q["y"]]
    ratio = fdiv.density_ratio(narrow, wide, weights=0, threads=1)
    assert (ratio.log_ratio(wide) == ratio.log_ratio(wide[:, 1:])).all()


# ---- Time -----------------------------------------------------------------------------------


@pytest.mark.parametrize(
    "day", ["1d", "24h", timedelta(days=1), np.timedelta64(1, "D"), pd.Timedelta("1D")], ids=repr
)
def test_a_block_may_be_a_duration(day):
    hours = np.random.default_rng(0).permutation(960)
    at = np.datetime64("2024-01-01T00") + hours
    p, q = ({"at": at, "x": chains(seed, 1, 960)[0, hours, 0]} for seed in (0, 1))
    found = sliced(p, q | {"at": at.astype("M8[s]").astype(str)}, time="at", block=day)
    assert (found.block, found.ignored) == ((24, 24), {"at": ORDER})


# ---- Chains ---------------------------------------------------------------------------------


@pytest.mark.parametrize(
    "names",
    [
        ("chain", "draw"),
        (".chain", ".iteration"),
        ("chain__", "iter__"),
        ("walker", "step"),
        ("Chain", "Iteration"),
    ],
)
def test_the_usual_columns_give_the_chains(names):
    p, q = chains(0), chains(1)
    expected = sliced(p, q)
    assert expected.rows == (1200, 1200)
    assert max(expected.effective_rows) < 300
    found = sliced(long_form(p, *names), long_form(q))
    assert outcome(found) == outcome(expected)
    assert found.ignored == dict.fromkeys([*names, "chain", "draw"], ORDER) or names[0] == "Chain"
    assert outcome(sliced(long_form(p, *names), q)) == outcome(expected)
    shuffled = sliced(q, long_form(p, *names).sample(frac=1, random_state=0))
    assert (shuffled.columns, shuffled.block) == (["a", "b"], expected.block[::-1])


def test_chain_and_draw_are_columns_unless_both_count_and_neither_is_asked_for():
    p, q = long_form(chains(0)), long_form(chains(1))
    assert sliced(p, q, columns=["chain", "a"]).columns == ["chain", "a"]
    assert "chain" in sliced(p.drop(columns="draw"), q.drop(columns="draw")).columns
    assert "chain" in sliced(p.assign(draw=p.a), q.assign(draw=q.a)).columns
    assert sliced(p, q, columns=["a"]).ignored == {"chain": ORDER, "draw": ORDER}


def test_a_tensor_of_chains_and_its_weights():
    torch = pytest.importorskip("torch")
    p, q = chains(0), chains(1)
    w = np.exp(-(p[..., 0] ** 2) / 20)
    found = sliced(torch.tensor(p), torch.tensor(q), weights=(torch.tensor(w), None))
    assert outcome(found) == outcome(sliced(long_form(p).assign(w=w.ravel()), q, weights="w"))


def posterior(array):
    import xarray as xr

    theta = ("school", "draw", "chain"), array[..., 1:].T
    variables = {"mu": (("chain", "draw"), array[..., 0]), "theta": theta}
    return xr.Dataset(variables, {"chain": range(len(array)), "draw": range(array.shape[1])})


def test_a_variable_is_chosen_by_its_name():
    pytest.importorskip("xarray")
    p, q = (posterior(chains(s, width=3)).assign_coords(school=["A", "B,1"]) for s in (0, 1))
    assert sliced(p, q, columns=["theta"]).columns == ["theta[A]", "theta[B,1]"]
    assert sliced(p, q, ignore=["theta"]).columns == ["mu"]


def test_a_column_of_just_that_name_is_chosen_alone():
    names = ["temp", "temp[F]", "wind"]
    p, q = (dict(zip(names, chains(s, width=3)[0].T, strict=True)) for s in (0, 1))
    assert sliced(p, q, columns=["temp"]).columns == ["temp"]
    assert sliced(p, q, ignore=["temp"]).columns == ["temp[F]", "wind"]


def test_xarray_objects_give_their_draws():
    xr = pytest.importorskip("xarray")
    p, q = chains(0, width=3), chains(1, width=3)
    expected = outcome(sliced(p, q))
    for wrap in [
        lambda draws: draws,
        lambda draws: xr.DataTree.from_dict({"posterior": draws, "prior": draws + 1}),
        lambda draws: xr.DataTree(draws),
        lambda draws: draws.stack(sample=("chain", "draw")),
    ]:
        found = sliced(wrap(posterior(p)), posterior(q))
        assert (found.columns, outcome(found)) == (["mu", "theta[0]", "theta[1]"], expected)
    named = posterior(p).assign_coords(school=["Choate", "Deerfield"]).theta
    assert sliced(named, q[..., 1:]).columns == ["theta[Choate]", "theta[Deerfield]"]
    assert outcome(sliced(xr.DataArray(p, dims=["chain", "draw", "k"]), q)) == expected
    assert sliced(posterior(p).mu, posterior(q).theta[0]).rows == (1200, 1200)
    assert sliced(posterior(p).sel(chain=0), posterior(q)).rows == (300, 1200)
    assert sliced(xr.DataArray(p[0]), xr.DataArray(q[0])).rows == (300, 300)
    with pytest.raises(
        ValueError, match=r"current has no posterior: pass one of its groups \['prior'\]"
    ):
        sliced(xr.DataTree.from_dict({"prior": posterior(p)}), q)


@pytest.mark.filterwarnings("ignore")
def test_arviz_gives_its_posterior():
    az = pytest.importorskip("arviz")
    p, q = chains(0, width=3), chains(1, width=3)
    fit = az.InferenceData(posterior=posterior(p), prior=posterior(q))
    assert outcome(sliced(fit, fit.prior)) == outcome(sliced(p, q))
    assert outcome(sliced(az.extract(fit), q)) == outcome(sliced(p, q))


def test_reading_chains_imports_neither_xarray_nor_arviz():
    code = (
        "import sys, fdiv, numpy\n"
        "fdiv.test(*numpy.random.rand(2, 2, 9, 2))\n"
        "assert not {'xarray', 'arviz'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("order", "CF")
def test_the_command_line_reads_arrays_and_tables_of_chains(tmp_path, order):
    p, q = chains(0), chains(1)
    np.save(tmp_path / "p.npy", np.asarray(p, order=order))
    long_form(q, ".chain", ".draw").to_csv(tmp_path / "q.csv", index=False)
    options = "--method=sliced", "--slices=8", "--json"
    found = json.loads(run("estimate", tmp_path / "p.npy", tmp_path / "q.csv", *options).stdout)
    expected = sliced(p, q)
    assert found["value"] == pytest.approx(expected.value)
    assert tuple(found["effective_rows"]) == expected.effective_rows


def test_results_give_the_share_of_duplicates():
    x, y = np.random.default_rng(0).normal(size=(2, 400, 2))
    assert fdiv.test(np.r_[x, x], y, permutations=9).duplicates == (0.5, 0)
