"""Tell from its cells what kind of feature a column is."""

from __future__ import annotations

import datetime as dt
from collections.abc import Hashable, Sequence
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from dice_widget.data.feature import Feature, Kind
from dice_widget.data.labels import plain_label
from dice_widget.data.tables.base import Table, factorized
from dice_widget.data.times import as_numpy_times, counts_of, time_zone_of, unit_of

#: In this order, because Python's booleans and numpy's durations pass for numbers.
_KIND_OF_CELL: tuple[tuple[Any, Kind], ...] = (
    (bool, "category"),
    (dt.timedelta | np.timedelta64, "duration"),
    (dt.date | np.datetime64 | pd.Period, "date"),
    (Real | Decimal, "number"),
)
_ORDERED_CELLS = bool | dt.date | dt.time | dt.timedelta | pd.Period | pd.Interval
#: From here on a float skips whole numbers.
_LAST_EXACT = 2**53


def read_column(table: Table, position: int, name: Hashable, *, categorical: bool) -> Feature:
    column = table.column(position)
    types = set(map(type, column.dropna())) if column.dtype == object else {column.dtype.type}
    kinds = set(map(_kind_of, types))
    is_declared = categorical or isinstance(column.dtype, pd.CategoricalDtype)
    kind = "category" if is_declared or len(kinds) != 1 else kinds.pop()
    if kind == "category":
        return _read_levels(column, position, name)
    if kind == "number":
        values = column.to_numpy(dtype=np.float64, na_value=np.nan)
        dtype = _grid_dtype(column, types, values)
        feature = Feature(name, (position,), kind, values, dtype=dtype)
    else:
        times, zone = as_numpy_times(column), time_zone_of(column)
        unit = unit_of(times)
        feature = Feature(
            name, (position,), kind, counts_of(times, unit), unit=unit, time_zone=zone
        )
    return feature if _has_axis(feature, column) else _read_levels(column, position, name)


def _kind_of(cell_type: type) -> Kind:
    return next((kind for base, kind in _KIND_OF_CELL if issubclass(cell_type, base)), "category")


def _grid_dtype(column: pd.Series, types: set[type], values: np.ndarray) -> np.dtype | None:
    is_whole = all(issubclass(cell_type, Integral) for cell_type in types)
    if is_whole and (np.abs(values) >= _LAST_EXACT).any():
        return None
    if column.dtype != object:
        return np.dtype(getattr(column.dtype, "numpy_dtype", column.dtype))
    if is_whole:
        return np.dtype(np.int64)
    is_plain = all(issubclass(cell_type, Integral | float | np.floating) for cell_type in types)
    return np.dtype(np.float64) if is_plain else None


def _has_axis(feature: Feature, column: pd.Series) -> bool:
    distinct, counts = feature.distinct
    if len(distinct) < 2 and counts.sum() < len(column):
        return False  # one value and blanks are two states, with nothing between them
    if feature.dtype is not None or np.ptp(distinct) > 1e-12 * np.abs(distinct).max():
        return True
    # Huge and close together, as serial numbers are: floats would run them into one another.
    return bool(column.nunique() == 1)


def _read_levels(column: pd.Series, position: int, name: Hashable) -> Feature:
    try:
        codes, found = factorized(column)
    except TypeError:
        raise ValueError(f"{name!r} holds lists or arrays, so it has nothing to vary.") from None
    levels = [plain_label(level) for level in found]
    unused: tuple[Any, ...] = ()
    if isinstance(column.dtype, pd.CategoricalDtype):
        declared = column.dtype.categories
        unused = tuple(map(plain_label, declared.delete(np.asarray(found.codes))))
    else:
        order = _natural_order(levels)
        levels = [levels[index] for index in order]
        codes = np.append(np.argsort(order), -1)[codes]
    is_ordered = getattr(column.dtype, "ordered", False) or _have_order(levels)
    if (codes < 0).any():
        codes = np.where(codes < 0, len(levels), codes)
        levels.append(None)
    values = codes.astype(np.float64)
    return Feature(
        name, (position,), "category", values, tuple(levels), unused, is_ordered=is_ordered
    )


def _have_order(levels: Sequence[Any]) -> bool:
    """Whole numbers do not: as levels, they are codes."""
    return all(isinstance(level, _ORDERED_CELLS) for level in levels)


def _natural_order(levels: Sequence[Any]) -> list[int]:
    try:
        return sorted(range(len(levels)), key=levels.__getitem__)
    except TypeError:
        return sorted(range(len(levels)), key=lambda index: _mixed_key(levels[index]))


def _mixed_key(level: Any) -> tuple[bool, Any]:
    """Numbers by size, then everything else as text."""
    return (False, level) if isinstance(level, int | float) else (True, str(level))


def read_group(table: Table, members: dict[int, Hashable], name: Hashable) -> Feature:
    """One-hot columns as one category. Rows with none of them set are the level "(none)"."""
    codes = np.full(table.n_rows, len(members))
    blank = np.zeros(table.n_rows, dtype=bool)
    for code, (position, label) in enumerate(members.items()):
        column = table.column(position).astype(object)
        if not column.dropna().isin([0, 1, False, True]).all():
            raise ValueError(f"Group {name!r} is not one-hot: {label!r} holds more than 0 and 1.")
        hot = column.to_numpy(na_value=0).astype(bool)
        if (codes[hot] < code).any():
            raise ValueError(f"Group {name!r} is not one-hot: some rows set two of its columns.")
        codes[hot] = code
        blank |= column.isna().to_numpy()
    names = [*members.values(), "(none)", None]
    present, codes = np.unique(np.where(blank, len(names) - 1, codes), return_inverse=True)
    levels = tuple(names[code] for code in present)
    return Feature(
        name, tuple(members), "category", codes.astype(np.float64), levels, is_ordered=False
    )
