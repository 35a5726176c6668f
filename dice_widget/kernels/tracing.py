"""Find which of the model's columns a feature moves, behind steps with no rule for that.

The steps transform a cross: all rows at the first point, and the first row at all points. A
column that changes along the points is the feature's, and any other is the row's. That fills in
every cell only if no step mixes the two, and no sample can show as much. So a step that is not
known to keep them apart is run on every cell, which still saves the work of all that follows.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from dice_widget.data.tables.base import Ints, Sweep, Table
from dice_widget.data.tables.convert import copy_table
from dice_widget.data.tables.native import are_equal
from dice_widget.data.tables.pandas import renumbered
from dice_widget.kernels.progress import report
from dice_widget.models.forms.reading import Unreadable
from dice_widget.models.libraries.sklearn.transformers import is_columnwise, keeps_apart

_BATCH_BYTES = 4 << 20
_FIRST_BATCH_ROWS = 16  # most steps that mix show it at once


def cross(table: Table, rows: Ints, sweep: Sweep) -> Any:
    """`rows` at the first point, and then the first of them at each point."""
    points = np.arange(sweep.points.n_rows)
    all_rows = np.append(rows, np.full_like(points, rows[0]))
    return renumbered(sweep.cells(table, all_rows, np.append(np.zeros_like(rows), points)))


def traced(steps: Sequence[Any], n_rows: int, X: Any, *, may_try_all: bool) -> Any:
    """A cross of `n_rows` rows after the steps. Raises if it no longer tells every cell."""
    for step in steps:
        if is_columnwise(step):
            X = step.transform(X)
            continue
        before = copy_table(X)
        X = step.transform(X)
        sweep = _sweep_in(before, n_rows)
        if keeps_apart(step, before, sweep.columns):
            continue
        if not may_try_all:
            raise Unreadable(f"{type(step).__name__} may mix the feature with other columns")
        _try_all_cells(step, before, sweep, copy_table(X))
    return X


def moved_columns(rows: Any, points: Any) -> np.ndarray:
    """Flags the columns of an encoded cross that follow the points.

    A matrix product may round equal rows differently, so the larger spread decides.
    """
    spread = _spread(points)
    is_moved = spread > 0
    is_moved[is_moved] = spread[is_moved] > _spread(rows[:, np.flatnonzero(is_moved)])
    return is_moved


def _sweep_in(table: Table, n_rows: int) -> Sweep:
    points = table.take(np.arange(n_rows, table.n_rows))
    return Sweep(points, tuple(sorted(set(range(len(table.labels))) - points.constant_columns())))


def _try_all_cells(step: Any, before: Table, sweep: Sweep, after: Table) -> None:
    n_points = sweep.points.n_rows
    n_rows = before.n_rows - n_points
    if after.n_rows != before.n_rows:
        raise Unreadable(f"{type(step).__name__} drops rows")
    made = _sweep_in(after, n_rows)
    size = max(1, _BATCH_BYTES // (n_points * max(before.bytes_per_row, after.bytes_per_row)))
    for rows in np.split(np.arange(n_rows), range(min(size, _FIRST_BATCH_ROWS), n_rows, size)):
        report(rows[0] / n_rows)
        cells = rows.repeat(n_points), np.tile(np.arange(n_points), len(rows))
        actual = step.transform(renumbered(sweep.cells(before, *cells)))
        if not are_equal(renumbered(actual), renumbered(made.cells(after, *cells))):
            raise Unreadable(f"{type(step).__name__} mixes the feature with other columns")


def _spread(matrix: Any) -> np.ndarray:
    """Each column's range, in which NaN and the infinities count as three far values."""
    matrix = matrix.astype(np.float64)
    values = matrix.data if sparse.issparse(matrix) else matrix
    np.nan_to_num(values, copy=False, nan=2e300, posinf=1e300, neginf=-1e300)
    spread = matrix.max(axis=0) - matrix.min(axis=0)
    return spread.toarray().ravel() if sparse.issparse(spread) else spread
