"""Watch a model's answers for a few rows, where its code is not known to behave."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from dice_widget.data.pandas_frames import renumbered
from dice_widget.data.table import Ints, Table

#: Room for float32 arithmetic inside a model, which rounds differently in another batch.
_BATCH_TOLERANCE = 1e-4


class Probe:
    """Given `answer`, the model's matrix for `table`, finds out what else that depends on.

    Attributes
    ----------
    needs_labels : bool
        Whether the model reads the index. If not, stacked rows are better off with a fresh one,
        as repeated labels break any join that the model makes.
    needs_other_rows : bool
        Whether a row's prediction changes with the rows that come with it.
    """

    def __init__(self, predict: Callable[[Any], np.ndarray], table: Table, answer: np.ndarray):
        self._predict, self._table, self._answer = predict, table, answer.copy()
        self._is_random = self.needs_labels = self.needs_other_rows = False
        some_rows = np.arange(table.n_rows)[::-1][: 1 + table.n_rows * 3 // 4]
        without_labels = self._agrees(some_rows, _BATCH_TOLERANCE, renumbered)
        if without_labels:
            return
        self._is_random = self.has_changed()
        with_labels = self._agrees(some_rows, _BATCH_TOLERANCE)
        self.needs_labels = bool(with_labels) or (without_labels, with_labels) == (None, False)
        self.needs_other_rows = not self._is_random and with_labels is without_labels is False

    def has_changed(self) -> bool:
        """A model that draws random numbers cannot be watched, and counts as unchanged."""
        tolerance = min(1e3 * float(np.finfo(self._answer.dtype).eps), _BATCH_TOLERANCE)
        return not self._is_random and not self._agrees(np.arange(self._table.n_rows), tolerance)

    def _agrees(
        self, rows: Ints, tolerance: float, prepare: Callable[[Any], Any] = lambda X: X
    ) -> bool | None:
        """Whether these rows get their first answers again. None if the model raises."""
        expected = self._answer[rows]
        try:
            actual = self._predict(prepare(self._table.build(rows)))
        except Exception:
            return None
        size = np.abs(self._answer[np.isfinite(self._answer)]).max(initial=0)
        return actual.shape == expected.shape and np.allclose(
            actual, expected, rtol=0, atol=tolerance * size, equal_nan=True
        )
