"""Compare cells of each fast answer with the model's own predict.

The cells cover the whole grid, so that they lie on both sides of every split on the feature that
the curves pass, and each is from another row. They also include any NaN and infinity that the
model would see, so that a model which refuses those is found out.
"""

from collections.abc import Hashable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from dice_widget.data.tables.base import Floats, Ints, Sweep, Table
from dice_widget.data.tables.native import concatenated
from dice_widget.kernels.oddities import Witnesses
from dice_widget.kernels.protocol import Query
from dice_widget.models.forms.reading import Unreadable
from dice_widget.models.model import Model, Scale

#: A fault in 2% of a sweep's cells escapes once in 600 times, and one in 1% once in 25.
N_CELLS = 320
#: Sweeps that are checked together pass through the same splits, so each needs fewer cells.
_SHARED_CELLS, FEWEST_CELLS = 4 * N_CELLS, 160
_WITNESSES_PER_KIND, _CELLS_PER_WITNESS = 16, 4
_DRAWS = np.random.default_rng(0).random((3, N_CELLS))

#: (2, cells): the row and the point of each.
Cells = Ints
_NO_CELLS: Cells = np.empty((2, 0), dtype=np.intp)


class Checker:
    """Checks every sweep of the own table, and of other tables the first of each kind."""

    def __init__(self, model: Model, table: Table, tolerance: float) -> None:
        self._model = model
        self._table = table
        self._tolerance = tolerance
        self._passed: set[Hashable] = set()
        self._expected: WeakKeyDictionary[Sweep, tuple[Scale, Cells, np.ndarray]] = (
            WeakKeyDictionary()
        )
        self._is_misread = False

    def require_trusted(self) -> None:
        """After one wrong answer, a later check that passes would only be luck."""
        if self._is_misread:
            raise Unreadable("the model's own predict gave another answer")

    def expect(self, sweeps: Sequence[Sweep], scale: Scale) -> None:
        """Predict the cells of many coming sweeps of the own table in one call."""
        self.require_trusted()
        count = min(max(_SHARED_CELLS // len(sweeps), FEWEST_CELLS), N_CELLS)
        cells = [_spread_cells(self._table, sweep, count) for sweep in sweeps]
        parts = [sweep.cells(self._table, *own) for sweep, own in zip(sweeps, cells, strict=True)]
        predicted = self._model.predict(concatenated(parts), scale)
        bounds = np.cumsum([own.shape[1] for own in cells])[:-1]
        for sweep, own, expected in zip(sweeps, cells, np.split(predicted, bounds), strict=True):
            self._expected[sweep] = scale, own, expected

    def require_right(
        self, ice: Floats, query: Query, odd_rows: Witnesses, odd_points: Witnesses
    ) -> None:
        """Raise unless predict gives the same."""
        table, sweep, is_own = query.table, query.sweep, query.table is self._table
        kind = type(table), query.output, query.scale
        feature, oddity = (kind, frozenset(sweep.columns)), (kind, *sorted(odd_rows | odd_points))
        cells = _NO_CELLS
        if is_own or feature not in self._passed:
            scale, known, expected = self._expected.get(sweep, (None, _NO_CELLS, None))
            if is_own and expected is not None and scale == query.scale:
                self._compare(ice[tuple(known)], expected[:, query.output])
            else:
                cells = _spread_cells(table, sweep)
        if (odd_rows or odd_points) and oddity not in self._passed:
            n_rows, n_points = ice.shape
            odd = _odd_cells(odd_rows, n_points), _odd_cells(odd_points, n_rows)[::-1]
            cells = np.hstack([cells, *odd])
        if cells.size:
            # Like predictions take like paths down a tree, which the processor can then foresee.
            cells = cells[:, np.argsort(ice[tuple(cells)])]
            X = sweep.cells(self._model.input_from(table), *cells)
            expected = self._model.predict(X, query.scale)
            self._compare(ice[tuple(cells)], expected[:, query.output])
        self._passed |= {feature, oddity}

    def _compare(self, actual: Floats, expected: Any) -> None:
        if not np.isfinite(expected).all():
            raise Unreadable("the model's own predict gives no number to compare with")
        size = np.abs(expected).max()
        if self._model.is_probability:
            size = max(size, 1)  # a small probability is often worked out as 1 minus a large one
        self._is_misread |= not np.abs(actual - expected).max() <= self._tolerance * size
        self.require_trusted()


def _spread_cells(table: Table, sweep: Sweep, count: int = N_CELLS) -> Cells:
    """Each point, and each row, about equally often. Each feature gets a draw of its own."""
    n_rows, n_points = table.n_rows, sweep.points.n_rows
    if n_rows * n_points <= count:
        return np.indices((n_rows, n_points)).reshape(2, -1)
    # Whole multiples of a random fraction have fractions that are pairwise independent.
    for_rows, for_points, for_order = _DRAWS[:, :count] * (1 + sum(sweep.columns)) % 1
    points = _one_per_stretch(n_points, for_points)
    return np.array([_one_per_stretch(n_rows, for_rows), points[for_order.argsort()]])


def _one_per_stretch(size: int, draws: Floats) -> Ints:
    """For each draw from 0 to 1, a position in its own equal share of `size`."""
    bounds = np.arange(len(draws) + 1) * size // len(draws)
    return bounds[:-1] + (draws * (bounds[1:] - bounds[:-1])).astype(np.intp)


def _odd_cells(witnesses: Witnesses, n_partners: int) -> Cells:
    """Witnesses of each kind, as rows, with a few points each."""
    chosen = [row for rows in witnesses.values() for row in rows[:_WITNESSES_PER_KIND]]
    partners = np.linspace(0, n_partners - 1, _CELLS_PER_WITNESS)
    return np.array(np.meshgrid(chosen, partners), dtype=np.intp).reshape(2, -1)
