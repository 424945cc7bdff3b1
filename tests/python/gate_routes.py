"""The routes by which two tables reach a gate."""

import pytest

import fdiv

LIMIT = 0.05


def stored(data, **options):
    return fdiv.Profile.from_bytes(fdiv.profile(data, **options).to_bytes())


def lazy(data):
    pandas, dask = pytest.importorskip("pandas"), pytest.importorskip("dask")
    with dask.config.set({"dataframe.convert-string": False}):
        frames = pytest.importorskip("dask.dataframe")
        return frames.from_pandas(pandas.DataFrame(data), npartitions=3)


def streamed(job, p, q, **options):
    with pytest.importorskip("dask").config.set(scheduler="synchronous"):
        return getattr(pytest.importorskip("fdiv.dask"), job)(p, q, **options)


ROUTES = {
    "rows": lambda job, p, q, **o: getattr(fdiv, job)(p, q, **o),
    "profile": lambda job, p, q, **o: getattr(fdiv, job)(p, stored(q), **o),
    "streams": lambda job, p, q, **o: streamed(job, lazy(p), lazy(q), **o),
    "stream and profile": lambda job, p, q, **o: streamed(job, lazy(p), stored(q), **o),
}
every_route = pytest.mark.parametrize("route", ROUTES)


def gate(route, p, q, **options):
    return ROUTES[route]("report", p, q, **{"fail_above": LIMIT, **options})


def kinds(report):
    return {problem["column"]: problem["kind"] for problem in report.problems}
