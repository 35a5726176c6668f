"""Compare a few cells of a fast answer with the model's own predict.

The cells include any NaN and infinity that the model would see, so that a model which refuses
those is found out. Each kind of query is compared once.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from dice_widget.data.tables.base import Floats, Sweep, Table
from dice_widget.kernels.predict import predict_cells
from dice_widget.models.forms.reading import Unreadable
from dice_widget.models.model import Model, Scale

_ORDINARY_CELLS_PER_SIDE = 6

#: For "nan", "inf" and "-inf": the columns that hold it, and the first such row of each.
Oddities = dict[str, tuple[np.ndarray, np.ndarray]]


def oddities_in(matrix: Any, first_row: int = 0) -> Oddities:
    is_sparse = sparse.issparse(matrix)
    if np.isfinite(matrix.data if is_sparse else matrix).all():
        return {}
    cells = (
        matrix.tocoo() if is_sparse else sparse.coo_array(np.where(np.isfinite(matrix), 0, matrix))
    )
    kinds = {
        "nan": np.isnan(cells.data),
        "inf": cells.data == np.inf,
        "-inf": cells.data == -np.inf,
    }
    oddities = {}
    for kind, found in kinds.items():
        columns, first = np.unique(cells.col[found], return_index=True)
        oddities[kind] = columns, first_row + cells.row[found][first]
    return oddities


def witnesses(found: Iterable[Oddities], is_seen: np.ndarray) -> dict[str, int]:
    """A row for each kind of oddity in the columns that `is_seen` flags."""
    return {
        kind: int(rows[is_seen[columns]][0])
        for oddities in found
        for kind, (columns, rows) in oddities.items()
        if is_seen[columns].any()
    }


@dataclass(frozen=True)
class Query:
    """One ICE matrix that is asked for."""

    table: Table
    sweep: Sweep
    output: int
    scale: Scale


class Checker:
    def __init__(self, model: Model, tolerance: float) -> None:
        self._model = model
        self._tolerance = tolerance
        self._passed: set[Hashable] = set()
        self._is_misread = False

    def require_trusted(self) -> None:
        """After one wrong answer, a later check that passes would only be luck."""
        if self._is_misread:
            raise Unreadable("the model's own predict gave another answer")

    def require_right(
        self, ice: Floats, query: Query, odd_rows: dict[str, int], odd_points: dict[str, int]
    ) -> None:
        """Raise unless predict gives the same, for this query or one of its kind."""
        table, sweep = query.table, query.sweep
        kind = (
            (type(table), table.labels),
            (query.output, query.scale, bool(sweep.columns)),
            frozenset([*odd_rows, *odd_points]),
        )
        if kind in self._passed:
            return
        rows, points = _sample(table.n_rows, odd_rows), _sample(sweep.points.n_rows, odd_points)
        expected = predict_cells(
            self._model, table.take(rows), sweep.thinned(points), query.output, query.scale
        )
        if not np.isfinite(expected).all():
            raise Unreadable("the model's own predict gives no number to compare with")
        self._is_misread |= not self._agree(ice[np.ix_(rows, points)], expected)
        self.require_trusted()
        self._passed.add(kind)

    def _agree(self, actual: Floats, expected: Floats) -> bool:
        size = np.abs(expected).max()
        if self._model.scoring.quantity == "probability":
            size = max(size, 1)  # a small probability is often worked out as 1 minus a large one
        return bool(np.abs(actual - expected).max() <= self._tolerance * size)


def _sample(count: int, odd: dict[str, int]) -> np.ndarray:
    spread = np.linspace(0, count - 1, _ORDINARY_CELLS_PER_SIDE).tolist()
    return np.unique(np.array([*spread, *odd.values()], dtype=np.intp))
