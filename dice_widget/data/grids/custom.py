"""Grid values as rows of the user's table, each cell in its column's own dtype."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from dice_widget.data.feature import Feature
from dice_widget.data.grids.default import nearest_index
from dice_widget.data.tables.base import Floats, Swap, Table
from dice_widget.data.text_dates import date_text
from dice_widget.data.times import time_like

MAX_POINTS = 10_000


def points_at(table: Table, feature: Feature, settings: Floats) -> Table:
    """A row per setting, then one for "missing" if the feature ever is.

    The settings must be levels or values that occur, unless it is one column with a `dtype`.
    """
    if feature.dtype is not None and not feature.derived:
        cells = settings.astype(feature.dtype)
        return table.filled(feature.columns[0], cells, feature.missing_row)
    holders = feature.rows_holding(settings)
    if holders.max() == table.n_rows:  # a level without rows
        return table.filled(feature.columns[0], [feature.value(code) for code in settings])
    # Copying cells from rows that hold them keeps any dtype exactly.
    holders = np.append(holders, feature.missing_row)
    return table.take(np.zeros_like(holders), [Swap(table, feature.columns, holders)])


def given_points(table: Table, feature: Feature, values: Any) -> tuple[Floats, Table]:
    """The distinct settings of a user's grid, and their rows. Only levels keep the given order."""
    values = _listed(feature, values)
    settings = np.array([feature.position(value) for value in values], dtype=np.float64)
    if not np.isfinite(settings).all():
        raise ValueError("grid must hold finite values. The curves add a point for missing ones.")
    if feature.is_category:
        settings = settings[np.sort(np.unique(settings, return_index=True)[1])]
        return settings, points_at(table, feature, settings)
    if feature.dtype is None:
        settings, points = _new_points(table, feature, values)
    else:
        settings = np.unique(_as_held(feature, settings))
        cells = settings.astype(feature.dtype)
        points = table.filled(feature.columns[0], cells, feature.missing_row)
    return settings, _with_derived(table, feature, settings, points) if feature.derived else points


def _with_derived(table: Table, feature: Feature, settings: Floats, points: Table) -> Table:
    """Derived columns as they are in the nearest rows, or between those if they are smooth."""
    distinct = feature.distinct[0]
    if settings[0] < distinct[0] or settings[-1] > distinct[-1]:
        low, high = map(feature.text, feature.extent)
        raise ValueError(
            f"grid must lie within {low} to {high}: beyond the data, nothing tells what the other "
            f"columns of the group {feature.name!r} would be."
        )
    above = np.searchsorted(distinct, settings)
    around = distinct[np.union1d(np.maximum(above - 1, 0), above)]
    neighbours = feature.rows_holding(around)
    nearest = np.append(neighbours[nearest_index(around, settings)], feature.missing_row)
    every, swaps = np.arange(points.n_rows), []
    for column in feature.derived:
        is_float = column.takes_new_values and np.issubdtype(column.dtype, np.floating)
        swap = Swap(table, column.columns, nearest)
        if is_float and len(column.distinct[0]) > len(distinct) / 3:
            cells = np.interp(settings, around, column.at(neighbours)).astype(column.dtype)
            between = table.filled(column.columns[0], cells, feature.missing_row)
            swap = Swap(between, column.columns, every)
        swaps.append(swap)
    return points.take(every, swaps)


def _listed(feature: Feature, values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise ValueError(f"grid must list values of {feature.name!r}; see also grid_resolution.")
    # Arrow arrays hand out wrapped scalars.
    listed = [v.as_py() if hasattr(v, "as_py") else v for v in islice(values, MAX_POINTS + 1)]
    if not 2 <= len(listed) <= MAX_POINTS:
        raise ValueError(f"grid must have at least two and at most {MAX_POINTS:,} values.")
    return listed


def _as_held(feature: Feature, settings: Floats) -> Floats:
    """Floats round to the column's precision. Anything coarser would change the question."""
    assert feature.dtype is not None
    with np.errstate(all="ignore"):
        held = settings.astype(feature.dtype).astype(np.float64)
    fits = np.isfinite(held) if feature.dtype.kind == "f" else held == settings
    if not fits.all():
        raise ValueError(
            f"grid holds {settings[~fits][0]:g}, which {feature.name!r} cannot, being "
            f"{feature.dtype}. Change grid, or convert the column to float64."
        )
    return held


def _new_points(table: Table, feature: Feature, values: list[Any]) -> tuple[Floats, Table]:
    """A column may cut a time to its day or round a decimal, so read back what it kept."""
    position = feature.columns[0]
    try:
        cells = _cells_for(table, feature, values)
        points = table.filled(position, cells, feature.missing_row)
    except Exception as error:  # each table library has its own
        raise ValueError(f"grid holds values that {feature.name!r} cannot: {error}") from error
    kept = [feature.position(cell) for cell in points.column(position).iloc[: len(cells)]]
    settings, first = np.unique(kept, return_index=True)
    return settings, points.take(np.append(first, np.arange(len(cells), points.n_rows)))


def _cells_for(table: Table, feature: Feature, values: list[Any]) -> Any:
    column = table.column(feature.columns[0])
    if feature.date_format:
        # A date that occurs keeps its very text, which may be all that the model knows.
        rows = feature.rows_holding(np.array([feature.position(value) for value in values]))
        if rows.max() == table.n_rows and isinstance(column.dtype, pd.CategoricalDtype):
            raise ValueError("its categories are the dates that occur.")
        return [
            column.iloc[row]
            if row < table.n_rows
            else date_text(feature.parse_time(value), feature.date_format)
            for row, value in zip(rows, values, strict=True)
        ]
    example = column.iloc[feature.rows_holding(feature.distinct[0][:1])[0]]
    if feature.kind != "number":
        return [time_like(example, feature.parse_time(value)) for value in values]
    if isinstance(example, np.integer):
        return np.array([int(value) for value in values], dtype=example.dtype)
    return [Decimal(str(value)) for value in values] if isinstance(example, Decimal) else values
