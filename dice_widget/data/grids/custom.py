"""Grid values as rows of the user's table, each cell in its column's own dtype."""

from __future__ import annotations

from collections.abc import Iterable
from decimal import Decimal
from itertools import islice
from typing import Any

import numpy as np

from dice_widget.data.feature import Feature
from dice_widget.data.tables.base import Floats, Swap, Table
from dice_widget.data.times import time_like

MAX_POINTS = 10_000


def points_at(table: Table, feature: Feature, settings: Floats) -> Table:
    """A row per setting, then one for "missing" if the feature ever is.

    Unless the feature has a `dtype`, the settings must be levels, or values that occur.
    """
    if feature.dtype is not None:
        cells = settings.astype(feature.dtype)
        return table.filled(feature.columns[0], cells, feature.missing_row)
    if feature.is_category and settings.max() > feature.distinct[0][-1]:  # a level without rows
        return table.filled(feature.columns[0], [feature.value(code) for code in settings])
    # Copying cells from rows that hold them keeps any dtype exactly.
    holders = np.append(feature.rows_holding(settings), feature.missing_row)
    return table.take(np.zeros_like(holders), [Swap(table, feature.columns, holders)])


def given_points(table: Table, feature: Feature, values: Any) -> tuple[Floats, Table]:
    """The distinct settings of a user's grid, and their rows. Only levels keep the given order."""
    values = _listed(feature, values)
    settings = np.array([feature.position(value) for value in values], dtype=np.float64)
    if not np.isfinite(settings).all():
        raise ValueError("grid must hold finite values. The curves add a point for missing ones.")
    if feature.is_category:
        settings = settings[np.sort(np.unique(settings, return_index=True)[1])]
    elif feature.dtype is not None:
        settings = np.unique(_as_held(feature, settings))
    else:
        return _new_points(table, feature, values)
    return settings, points_at(table, feature, settings)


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
    example = table.take(feature.rows_holding(feature.distinct[0][:1])).column(position).iloc[0]
    try:
        cells = _cells_like(example, values, feature)
        points = table.filled(position, cells, feature.missing_row)
    except Exception as error:  # each table library has its own
        raise ValueError(f"grid holds values that {feature.name!r} cannot: {error}") from error
    kept = [feature.position(cell) for cell in points.column(position).iloc[: len(cells)]]
    settings, first = np.unique(kept, return_index=True)
    return settings, points.take(np.append(first, np.arange(len(cells), points.n_rows)))


def _cells_like(example: Any, values: list[Any], feature: Feature) -> Any:
    if feature.kind != "number":
        return [time_like(example, feature.parse_time(value)) for value in values]
    if isinstance(example, np.integer):
        return np.array([int(value) for value in values], dtype=example.dtype)
    return [Decimal(str(value)) for value in values] if isinstance(example, Decimal) else values
