"""Tell from its cells what kind of feature a column is."""

from __future__ import annotations

import datetime as dt
from collections.abc import Hashable
from decimal import Decimal
from functools import partial
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from dice_widget.data.columns.levels import level_order
from dice_widget.data.feature import Feature, Kind
from dice_widget.data.labels import Lookup, plain_label
from dice_widget.data.store import Reader, Store
from dice_widget.data.tables.base import Floats, factorized
from dice_widget.data.text_dates import date_format, decode_dates, parsed, text_time_zone
from dice_widget.data.times import as_numpy_times, counts_of, time_zone_of, unit_of

#: In this order, because Python's booleans and numpy's durations pass for numbers.
_KIND_OF_CELL: tuple[tuple[Any, Kind], ...] = (
    (bool, "category"),
    (dt.timedelta | np.timedelta64, "duration"),
    (dt.date | np.datetime64 | pd.Period, "date"),
    (Real | Decimal, "number"),
)
#: From here on a float skips whole numbers.
_LAST_EXACT = 2**53


def read_column(
    store: Store, position: int, name: Hashable, *, categorical: bool = False
) -> Feature:
    if not categorical and (feature := _read_plain_numbers(store, position, name)):
        return feature
    column = store.full.column(position)
    types = _cell_types(column)
    kinds = set(map(_kind_of, types))
    is_declared = categorical or isinstance(column.dtype, pd.CategoricalDtype)
    kind = "category" if is_declared or len(kinds) != 1 else kinds.pop()
    if kind == "category":
        return _read_levels(store, column, position, name, are_codes=categorical)
    if kind == "number":
        reader = Reader(store, (position,), _decode_numbers)
        feature = Feature(name, (position,), kind, reader, dtype=_grid_dtype(column, types))
    else:
        unit = unit_of(as_numpy_times(column))
        reader = Reader(store, (position,), partial(_decode_times, unit))
        zone = time_zone_of(column)
        feature = Feature(name, (position,), kind, reader, unit=unit, time_zone=zone)
    return feature if _has_axis(feature, column) else _read_levels(store, column, position, name)


def _read_plain_numbers(store: Store, position: int, name: Hashable) -> Feature | None:
    """Most columns show what they are without a pass over all of X."""
    column = store.near.column(position)
    if column.dtype.kind not in "iuf":
        return None
    reader = Reader(store, (position,), _decode_numbers)
    values = _decode_numbers(column)
    values = values[np.isfinite(values)]
    if not len(values) or values.min() == values.max():
        return None
    may_be_huge = column.dtype.kind != "f" and _numpy_dtype(column).itemsize == 8
    if may_be_huge and _is_huge(store.full.column(position)):
        return None
    return Feature(name, (position,), "number", reader, dtype=_numpy_dtype(column))


def _cell_types(column: pd.Series) -> set[type]:
    if column.dtype != object:
        return {column.dtype.type}
    # Any text makes a column one of levels, whatever else it holds.
    return {str} if isinstance(column.iloc[0], str) else set(map(type, column.dropna()))


def _kind_of(cell_type: type) -> Kind:
    return next((kind for base, kind in _KIND_OF_CELL if issubclass(cell_type, base)), "category")


def _numpy_dtype(column: pd.Series) -> np.dtype:
    return np.dtype(getattr(column.dtype, "numpy_dtype", column.dtype))


def _is_huge(column: pd.Series) -> bool:
    present = column.dropna() if column.hasnans else column
    return len(present) > 0 and max(int(present.max()), -int(present.min())) >= _LAST_EXACT


def _grid_dtype(column: pd.Series, types: set[type]) -> np.dtype | None:
    is_whole = all(issubclass(cell_type, Integral) for cell_type in types)
    if is_whole and _is_huge(column):
        return None
    if column.dtype != object:
        return _numpy_dtype(column)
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


def _read_levels(
    store: Store, column: pd.Series, position: int, name: Hashable, *, are_codes: bool = False
) -> Feature:
    try:
        codes, found = factorized(column)
    except TypeError:
        raise ValueError(f"{name!r} holds lists or arrays, so it has nothing to vary.") from None
    levels = [plain_label(level) for level in found]
    if not are_codes and (form := date_format(levels)):
        return _read_text_dates(store, position, name, levels, form)
    order, is_ordered = level_order(levels)
    unused: tuple[Any, ...] = ()
    if isinstance(column.dtype, pd.CategoricalDtype):
        declared = column.dtype.categories
        unused = tuple(map(plain_label, declared.delete(np.asarray(found.codes))))
        # An order that somebody chose stays, and the alphabet's does not.
        if column.dtype.ordered or not declared.is_monotonic_increasing:
            is_ordered = column.dtype.ordered or (is_ordered and order == sorted(order))
            order.sort()
    levels = [levels[index] for index in order]
    if codes.min() < 0:
        levels.append(None)
    reader = Reader(store, (position,), partial(_decode_levels, Lookup(levels), len(order)))
    return Feature(
        name, (position,), "category", reader, tuple(levels), unused, is_ordered=bool(is_ordered)
    )


def _read_text_dates(
    store: Store, position: int, name: Hashable, texts: list[str], form: str
) -> Feature:
    unit, zone = unit_of(as_numpy_times(parsed(texts, form))), text_time_zone(texts)
    reader = Reader(store, (position,), partial(decode_dates, form, unit))
    return Feature(name, (position,), "date", reader, unit=unit, time_zone=zone, date_format=form)


def _decode_numbers(column: pd.Series) -> Floats:
    if isinstance(column.dtype, np.dtype) and column.dtype != object:
        return column.to_numpy(dtype=np.float64)
    return column.to_numpy(dtype=np.float64, na_value=np.nan)


def _decode_times(unit: str, column: pd.Series) -> Floats:
    return counts_of(as_numpy_times(column), unit)


def _decode_levels(known: Lookup, missing: int, column: pd.Series) -> Floats:
    codes, found = factorized(column)
    return np.array([*map(known.get, found), missing], dtype=np.float64)[codes]
