"""`explain`, on small tables with planted causes."""

import html
import json
import pickle

import numpy as np
import pandas as pd
import pytest

import fdiv
from level import assert_level, slow_rate
from program import run

ROWS = 1500


def customers(seed, rows=ROWS):
    rng = np.random.default_rng(seed)
    age, taste = rng.normal(size=(2, rows))
    income = 0.7 * age + 0.7 * rng.normal(size=rows)
    plan = np.digitize(income + 0.5 * taste + 0.5 * rng.normal(size=rows), [-0.5, 0.8])
    return pd.DataFrame(
        {
            "age": (45 + 10 * age).round(),
            "income": np.exp(10 + 0.4 * income),
            "spend": 50 + 8 * income + 6 * taste + 4 * rng.normal(size=rows),
            "visits": rng.poisson(np.exp(3 + 0.3 * taste - 0.2 * age)).astype(float),
            "plan": np.array(["basic", "plus", "gold"])[plan],
            "region": rng.choice(["north", "south", "east", "west"], rows),
        }
    )


def selected(chance, rows=ROWS):
    many = customers(1, 6 * rows)
    kept = np.random.default_rng(2).random(len(many)) < chance(many)
    return many[kept].head(rows).reset_index(drop=True)


def older():
    return selected(lambda t: 1 / (1 + np.exp((45 - t.age) / 7)))


def in_segment(t):
    return (t.region == "east") & (t.age > 45)


def some(share):
    return np.random.default_rng(3).random(ROWS) < share


def shuffled(values):
    return np.random.default_rng(4).permutation(values)


def rows_of(segment, t):
    inside = np.ones(len(t), bool)
    for it in segment["conditions"]:
        x = t[it["column"]]
        inside &= x.isin(it["labels"]) if "labels" in it else x.between(it["low"], it["high"])
    return inside


def overlap(a, b):
    return (a & b).sum() / (a | b).sum()


P, Q = customers(5), customers(0)

FAULTS = {
    "lost_link": ({"income": shuffled(P.income)}, 1, None),
    "factor": ({"spend": P.spend * 2.54}, 1, 2.54),
    "offset": ({"spend": P.spend + 20}, 1, 20),
    "linear": ({"spend": P.spend * 1.8 + 32}, 1, 1.8),
    "rounded": ({"spend": (P.spend / 5).round() * 5}, 1, 5),
    "capped": ({"spend": P.spend.clip(upper=60)}, 0.18, 60),
    "floored": ({"spend": P.spend.clip(lower=40)}, 0.18, 40),
    "default": ({"spend": P.spend.mask(some(0.1), 50)}, 0.1, 50),
    "missing": ({"visits": P.visits.mask(some(0.2))}, 0.2, None),
    "renamed": ({"region": P.region.replace("east", "EAST")}, 0.25, None),
    "swap": (
        {"age": P.age.mask(some(0.15), P.visits), "visits": P.visits.mask(some(0.15), P.age)},
        0.15,
        None,
    ),
}


@pytest.mark.parametrize("kind", FAULTS)
def test_a_plain_cause_is_named(kind):
    columns, share, amount = FAULTS[kind]
    found = fdiv.explain(P.assign(**columns), Q)
    assert (found.kind, set(found.shifted), found.selected) == ("values", set(columns), [])
    (cause,) = found.causes
    assert (cause["kind"], set(cause["columns"])) == (kind, set(columns))
    assert cause["share"] == pytest.approx(share, abs=0.06)
    assert cause.get("amount") == (amount and pytest.approx(amount, rel=0.06))
    assert found.summary.startswith(cause["description"])
    low, high = found.explained["interval"]
    assert 0.5 < low <= found.explained["value"] <= high == 1


def test_a_factor_in_a_few_rows():
    (cause,) = fdiv.explain(P.assign(spend=P.spend.mask(some(0.08), 100 * P.spend)), Q).causes
    assert (cause["kind"], cause["amount"]) == ("factor", pytest.approx(100, rel=0.2))
    assert cause["share"] == pytest.approx(0.08, abs=0.02)


def test_a_change_of_sign_is_no_offset():
    (cause,) = fdiv.explain(P.assign(spend=-P.spend), Q).causes
    assert (cause["kind"], cause["amount"]) == ("factor", pytest.approx(-1, abs=0.03))


def test_no_rescaling_is_named_that_only_resembles_the_change():
    assert fdiv.explain(P.assign(income=P.income**3), Q).causes == []
    (cause,) = fdiv.explain(P.assign(spend=shuffled(P.spend) + 20), Q).causes
    assert cause["kind"] == "lost_link"


def test_a_fault_in_all_rows_has_no_segment():
    p, q = (t.mask(pd.Series(some(0.04)), axis=0) for t in (P, Q))
    found = fdiv.explain(p.assign(spend=p.spend * 1000), q, duplicates="data")
    assert (found.causes[0]["kind"], found.segments) == ("factor", [])
    assert "where" not in found.summary


def test_a_new_label_in_ordinary_rows_was_filled_in():
    found = fdiv.explain(P.assign(plan=P.plan.mask(some(0.1), "unknown")), Q)
    assert (found.kind, found.causes[0]["kind"]) == ("values", "default")


def test_two_plain_causes_lead():
    found = fdiv.explain(P.assign(spend=P.spend * 100, visits=P.visits.mask(some(0.2))), Q)
    assert found.summary == ", and ".join(it["description"] for it in found.causes)


def test_a_change_in_most_columns_is_diffuse():
    rng = np.random.default_rng(0)
    p, q = rng.normal(size=(2, 500, 6))
    found = fdiv.explain(p * 3, q)
    assert found.diffuse
    assert "6 of the 6 columns" in found.summary
    assert "A broad change" in found.to_html()


def test_labels_lose_their_link():
    found = fdiv.explain(P.assign(plan=shuffled(P.plan)), Q)
    assert (found.kind, found.shifted, found.causes[0]["kind"]) == ("values", ["plan"], "lost_link")


def test_a_weak_cause_beside_a_strong_one():
    p = P.assign(income=shuffled(P.income), spend=P.spend.mask(some(0.04), 50))
    assert set(fdiv.explain(p, Q).shifted) == {"income", "spend"}


def test_a_fault_in_a_segment():
    found = fdiv.explain(P.assign(visits=P.visits.mask(in_segment(P), P.visits * 2.54)), Q)
    assert found.shifted == ["visits"]
    assert overlap(rows_of(found.segments[0], P), in_segment(P)) > 0.9
    assert found.segments[0]["change"] > 0.8
    assert "multiplied" in found.summary
    assert "region is east" in found.summary


def test_a_change_of_mix_names_one_column_where_many_drifted():
    found = fdiv.explain(older(), Q)
    assert len(fdiv.report(older(), Q, joint=False).drifted) > 3
    assert (found.kind, found.shifted, found.causes) == ("mix", ["age"], [])
    assert found.explained["value"] > 0.8


def test_a_segment_that_grew_is_measured():
    p = selected(lambda t: np.where(in_segment(t), 1, 0.25))
    found = fdiv.explain(p, Q)
    assert (found.kind, set(found.shifted)) == ("mix", {"age", "region"})
    (segment,) = found.segments
    assert (rows_of(segment, p) == in_segment(p)).all()
    assert segment["shares"] == pytest.approx(
        [in_segment(p).mean(), in_segment(Q).mean()], abs=0.04
    )
    assert "age is over 45" in segment["description"]


def test_a_filter_is_a_mix():
    found = fdiv.explain(selected(lambda t: t.spend > 43.21), Q)
    assert (found.kind, found.shifted) == ("mix", ["spend"])


def test_a_filter_on_a_label_in_few_rows():
    p = P.head(400)
    found = fdiv.explain(p[p.plan == "gold"], Q.head(200))
    assert (found.kind, found.shifted) == ("mix", ["plan"])


def test_dropping_incomplete_rows_is_a_mix():
    p, q = (t.assign(spend=t.spend.mask(some(0.03)), age=t.age.mask(some(0.025))) for t in (P, Q))
    found = fdiv.explain(p.dropna(), q)
    assert (found.kind, found.shifted) == ("mix", ["spend"])


def test_both_at_once():
    p = older()
    found = fdiv.explain(p.assign(spend=shuffled(p.spend)), Q)
    assert (found.kind, found.altered, found.selected) == ("both", ["spend"], ["age"])


def test_rows_that_the_reference_lacks_are_no_mix():
    p, q = (t.assign(months=12 * t.age + np.arange(ROWS) % 12) for t in (older(), Q))
    found = fdiv.explain(p.assign(months=shuffled(p.months)), q)
    assert (found.altered, found.selected) == (["months"], ["age"])


def test_an_independent_column_fits_both_kinds():
    found = fdiv.explain(selected(lambda t: np.where(t.region == "east", 1, 0.4)), Q)
    assert (found.kind, found.shifted) == ("mix", ["region"])
    assert [(it["kind"], it["shifted"]) for it in found.alternatives] == [("values", ["region"])]
    assert "fits equally" in found.summary


def test_either_of_two_linked_columns_may_be_to_blame():
    p, q = (t[["age", "income", "region"]] for t in (P, Q))
    found = fdiv.explain(p.assign(age=shuffled(p.age)), q)
    assert {*found.shifted, *found.alternatives[0]["shifted"]} == {"age", "income"}


def test_a_copy_of_a_selected_column_fits_equally():
    found = fdiv.explain(*(t.assign(months=12 * t.age) for t in (older(), Q)))
    assert {*found.shifted, *found.alternatives[0]["shifted"]} == {"age", "months"}


def test_a_change_that_only_three_columns_show():
    p, q = np.random.default_rng(0).normal(size=(2, 2000, 5))
    p[:, 2] = abs(p[:, 2]) * np.sign(p[:, 0] * p[:, 1])
    found = fdiv.explain(p, q)
    assert found.shifted in (["0"], ["1"], ["2"])
    assert {it["shifted"][0] for it in found.alternatives} & set("012")


def test_a_quarter_of_many_columns():
    rng = np.random.default_rng(0)
    p, q = np.split(rng.normal(size=(1600, 4)) @ rng.normal(size=(4, 120)), 2)
    p, q = p + rng.normal(size=p.shape), q + rng.normal(size=q.shape)
    p[:, :30] = rng.permutation(p[:, :30])
    assert sorted(map(int, fdiv.explain(p, q).shifted)) == list(range(30))


def test_nothing_is_named_where_nothing_changed():
    found = fdiv.explain(P, Q)
    assert (found.kind, found.shifted, found.explained, found.segments) == (None, [], None, [])
    assert not found.different
    assert not found.unclear


@slow_rate
@pytest.mark.parametrize("kind", ["independent", "clusters", "weights"])
def test_the_level(kind):
    def is_alarm(seed):
        rng = np.random.default_rng(seed)
        x = rng.normal(size=(300, 1)) + rng.normal(size=(300, 2))
        columns, options = {}, {}
        if kind == "clusters":
            x += np.repeat(rng.normal(size=(30, 2)), 10, axis=0)
            columns, options = {"unit": np.arange(300) // 10}, {"cluster": "unit"}
        if kind == "weights":
            columns, options = {"w": rng.lognormal(0, 1, 300)}, {"weights": "w"}
        table = {"a": x[:, 0], "b": x[:, 1].round(), **columns}
        p, q = (
            {name: v[rows] for name, v in table.items()} for rows in np.split(np.arange(300), [100])
        )
        return fdiv.explain(p, q, seed=seed, threads=1, **options).kind

    assert_level(is_alarm)


def test_weights_undo_a_mix_and_leave_a_fault():
    p = selected(lambda t: np.where(t.age > 45, 1, 0.3))
    p = p.assign(w=np.where(p.age > 45, 0.3, 1))
    assert fdiv.explain(p, Q, weights="w").kind is None
    assert fdiv.explain(p.assign(spend=shuffled(p.spend)), Q, weights="w").shifted == ["spend"]


def test_a_fault_among_clusters():
    def orders(seed):
        rng = np.random.default_rng(seed)
        t = (
            customers(seed, 200)
            .assign(key=np.arange(200) + 200 * seed)
            .sample(ROWS, replace=True, random_state=0)
        )
        return t.assign(spend=t.spend + rng.normal(0, 3, ROWS))

    p, q = orders(1), orders(2)
    assert fdiv.explain(p.assign(spend=shuffled(p.spend)), q, cluster="key").shifted == ["spend"]


def test_a_stray_word_is_a_problem():
    found = fdiv.explain(P.assign(spend=[*P.spend[1:], "#REF!"][::-1]), Q)
    assert [it["column"] for it in found.problems] == ["spend"]
    assert "Problems" in found.to_html()


def test_a_problem_is_never_called_no_change():
    assert fdiv.explain(P.drop(columns="plan"), Q).summary.endswith("have a problem")


def test_rare_labels_are_never_named():
    rng = np.random.default_rng(0)
    p, q = (
        {
            "who": [f"secret{k}" for k in rng.integers(low, low + 300, 3000)],
            "x": rng.normal(size=3000),
        }
        for low in (0, 150)
    )
    found = fdiv.explain(p, q, categorical="who")
    assert found.shifted == ["who"]
    assert "secret" not in json.dumps(found.to_dict()) + found.to_html()


def test_names_stay_text():
    name = "<script>'\n!"
    p, q = (
        t.rename(columns={"region": name}).replace("east", "<b>")
        for t in (selected(lambda t: np.where(in_segment(t), 1, 0.25)), Q)
    )
    found = fdiv.explain(p, q)
    assert name in found.shifted
    assert "<script>" not in found.to_html()
    assert "is <b>" not in found.to_html()
    assert "is <b>" in html.unescape(found.to_html())


@pytest.mark.parametrize(
    ("p", "q"),
    [
        ([1.0], [2.0]),
        ([7.0] * 50, [7.0] * 10),
        ([1.0] * 40, [2.0] * 40),
        (["a"] * 40, ["b"] * 40),
        ({"a": [np.nan] * 60, "b": range(60)}, {"a": np.arange(60) % 7, "b": range(60)}),
        (np.r_[np.inf, -np.inf, 1e308, -1e308].repeat(20), np.arange(80.0) % 9 * 1e-310),
        (np.eye(20, 50), np.eye(20, 50) + 3),
    ],
)
def test_odd_tables(p, q):
    found = fdiv.explain(p, q, block=1)
    assert found.summary in str(found)
    assert "nan" not in found.to_html() + str(found)


def test_few_rows_are_unclear():
    assert fdiv.explain(P.head(6), P.head(7)).unclear


def test_a_long_table_is_sampled():
    rng = np.random.default_rng(0)
    p, q = rng.normal(size=(2, 40_000, 2))
    found = fdiv.explain(p + np.array([0, 1]), q[:2000])
    assert found.shifted == ["1"]
    assert "32768 current rows" in found.notes[-1]


def test_profiles_need_a_row_sample():
    p = P.assign(income=shuffled(P.income))
    assert fdiv.explain(p, fdiv.profile(Q, sample=1000)).shifted == ["income"]
    with pytest.raises(ValueError, match="needs rows"):
        fdiv.explain(p, fdiv.profile(Q))


def test_refusals():
    with pytest.raises(ValueError, match="`slices` does not apply"):
        fdiv.explain(P, Q, slices=3)
    with pytest.raises(ValueError, match="one named `divergence`"):
        fdiv.explain(P, Q, divergence="all")
    with pytest.raises(ValueError, match="at most 4096 columns"):
        fdiv.explain(*np.random.default_rng(0).normal(size=(2, 10, 4097)))


def test_the_page_and_a_pickle():
    found = fdiv.explain(older(), Q, metric="spend")
    copy = pickle.loads(pickle.dumps(found))
    assert (copy.to_html(), copy.metric) == (found.to_html(), found.metric)
    page = found._repr_html_()
    assert page.index("The mix of rows moved") < page.index("<svg") < page.index("Does it matter")


def test_a_report_points_to_explain():
    for p, points in (older(), True), (P, False):
        found = fdiv.report(p, Q)
        assert ("fdiv explain" in str(found)) == ("fdiv explain" in found.to_html()) == points


def test_the_command_line(tmp_path):
    files = [tmp_path / name for name in ("p.csv", "q.csv", "page.html")]
    older().to_csv(files[0], index=False)
    Q.to_csv(files[1], index=False)
    done = run("explain", *files[:2], "-o", files[2])
    assert (done.returncode, done.stdout[:41]) == (0, "summary    the mix of rows moved on 'age'")
    assert "The mix of rows moved" in files[2].read_text()
    assert json.loads(run("explain", *files[:2], "--json").stdout)["shifted"] == ["age"]
    assert run("explain", *files[:2], "--json", "-o", "-").returncode == 2
    assert run("explain", *files[:2], "-o", tmp_path / "page.csv").returncode == 2
