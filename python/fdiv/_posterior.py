"""The draws in an xarray or ArviZ object, as columns. Neither library is imported."""

from itertools import product
from typing import Any, NamedTuple


class Draws(NamedTuple):
    columns: list[tuple[str | None, Any]]
    rows: int
    chains: int | None  # None where the columns `chain` and `draw` tell


def is_labelled(data: object) -> bool:
    return any(kind.__module__.startswith(("xarray.", "arviz.")) for kind in type(data).__mro__)


def _posterior_of(data: Any, label: str) -> Any:
    """The Dataset of an InferenceData or a DataTree; anything else is itself."""
    if hasattr(type(data), "children"):
        if "posterior" in data.children:
            return data["posterior"].to_dataset()
        if data.has_data:
            return data.to_dataset()
    elif not hasattr(type(data), "groups"):
        return data
    elif "posterior" in data.groups():
        return data.posterior
    raise ValueError(f"{label} has no posterior: pass one of its groups {list(data)}")


def _row_dimensions(data: Any) -> list[str]:
    """`arviz.extract` stacks chain and draw into one dimension."""
    if "draw" in data.dims:
        return ["chain", "draw"] if "chain" in data.dims else ["draw"]
    return list(data["draw"].dims) if "draw" in data.coords and "chain" in data.coords else []


def _columns_of(name: object, variable: Any, rows: list[str]) -> list[tuple[str | None, Any]]:
    others = [dimension for dimension in variable.dims if dimension not in rows]
    values = variable.transpose(*rows, *others).to_numpy()
    places = [",".join(map(str, at)) for at in product(*(variable[d].values for d in others))]
    if name is not None:
        names: list[Any] = [f"{name}[{place}]" if others else str(name) for place in places]
    else:
        names = places if any(d in variable.coords for d in others) else [None] * len(places)
    return list(zip(names, values.reshape(-1, len(names)).T, strict=True)) if values.size else []


def draws_of(data: Any, label: str) -> Draws | None:
    """None if the object has no dimension of draws, and so is a plain array or table."""
    data = _posterior_of(data, label)
    if not (rows := _row_dimensions(data)):
        return None
    variables = data.data_vars if hasattr(type(data), "data_vars") else {data.name: data}
    columns = [
        column
        for name, variable in variables.items()
        if set(rows) <= set(variable.dims)
        for column in _columns_of(name, variable, rows)
    ]
    count = len(columns[0][1]) if columns else 0
    if rows[-1] == "draw":
        return Draws(columns, count, data.sizes.get("chain", 1))
    return Draws(columns + [(key, data[key].to_numpy()) for key in ("chain", "draw")], count, None)
