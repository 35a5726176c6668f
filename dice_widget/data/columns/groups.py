"""Several columns as one feature: one-hot columns, or a column and others derived from it."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from dice_widget.data.feature import Feature
from dice_widget.data.store import Reader, Store
from dice_widget.data.tables.base import Floats

#: Along its source, a derived column zigzags at most this share as often as it does in no order.
_ZIGZAGS = 0.6
#: Derived values may differ by this share of their size, as float32 rounding does.
_ROUNDING = 1e-6


def read_group(
    store: Store, members: dict[int, Hashable], name: Hashable, read: Callable[[int], Feature]
) -> Feature:
    """`members` has the label of each column by position, and `read` gives one as a feature."""
    fault = _why_not_one_hot(store, members)
    if not fault:
        return _read_one_hot(store, members, name)
    source, *derived = map(read, members)
    for column in derived:
        if not _is_derived(column.values, source.values):
            raise ValueError(
                f"Group {name!r} is not one-hot: {fault}. Nor does its first column, "
                f"{source.name!r}, determine {column.name!r}. List the column first that the "
                "others are computed from."
            )
    return replace(
        source, name=name, columns=tuple(members), derived=tuple(derived), unused_levels=()
    )


def _why_not_one_hot(store: Store, members: dict[int, Hashable]) -> str:
    n_set = np.zeros(store.full.n_rows, dtype=np.int32)
    for position, label in members.items():
        column = store.full.column(position)
        is_set = _equals(column, 1)
        if not (is_set | _equals(column, 0) | column.isna().to_numpy()).all():
            return f"{label!r} holds more than 0 and 1"
        n_set += is_set
    return "some rows set two of its columns" if n_set.max() > 1 else ""


def _equals(column: pd.Series, number: int) -> np.ndarray:
    return (column == number).to_numpy(dtype=bool, na_value=False)


def _read_one_hot(store: Store, members: dict[int, Hashable], name: Hashable) -> Feature:
    """Rows with none of the columns set are the level "(none)"."""
    names, columns = [*members.values(), "(none)", None], tuple(members)
    states = _decode_one_hot(np.arange(len(names)), *map(store.full.column, columns))
    is_present = np.bincount(states, minlength=len(names)) > 0
    reader = Reader(store, columns, partial(_decode_one_hot, is_present.cumsum() - 1.0))
    levels = tuple(names[state] for state in np.flatnonzero(is_present))
    return Feature(name, columns, "category", reader, levels, is_ordered=False)


def _decode_one_hot(codes: np.ndarray, *columns: pd.Series) -> np.ndarray:
    """`codes` has an entry for each column, then one for none of them and one for missing."""
    states = np.full(len(columns[0]), len(columns), dtype=np.int32)
    is_blank = np.zeros(len(states), dtype=bool)
    for state, column in enumerate(columns):
        states[_equals(column, 1)] = state
        is_blank |= column.isna().to_numpy()
    states[is_blank] = len(columns) + 1
    return codes[states]


def _is_derived(values: Floats, source: Floats) -> bool:
    _, firsts, places, counts = np.unique(
        source, return_index=True, return_inverse=True, return_counts=True
    )
    along = values[firsts]
    if not np.allclose(values, along[places], rtol=_ROUNDING, atol=0, equal_nan=True):
        return False
    if np.mean(counts > 1) > 0.5:
        return True
    # Where no value repeats, anything is a function of it. A real one does not jump about.
    unordered = np.random.default_rng(0).permutation(along)
    return _zigzags(along) <= max(2, _ZIGZAGS * _zigzags(unordered))


def _zigzags(values: Floats) -> int:
    """How many values lie above both of their neighbours, or below both."""
    before, middle, after = values[:-2], values[1:-1], values[2:]
    peaks, troughs = (middle > before) & (middle > after), (middle < before) & (middle < after)
    return int(np.count_nonzero(peaks | troughs))
