"""Watch a model's answers for a few rows, where its code is not known to behave."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

import numpy as np

from dice_widget.data.tables.base import Ints, Table
from dice_widget.data.tables.pandas import renumbered
from dice_widget.models.isolation import hidden_warnings

#: Room for float32 arithmetic inside a model, which rounds differently in another batch.
_BATCH_ROUNDING = 1e-4
#: Of the answers' range. Other rows may sway an answer this much, as half precision does.
_HARMLESS_SHARE = 0.01
#: Calls that must agree before a model is accused: drawn labels often repeat by chance.
_REPEATS = 8
_BATCH_ROWS = 50_000


class Probe:
    """Given `answer`, the model's matrix for `table`, finds out what else that depends on.

    Attributes
    ----------
    needs_labels : bool
        Whether the model reads the index. If not, stacked rows are better off with a fresh one,
        as repeated labels break any join that the model makes.
    needs_other_rows : bool
        Whether a row's prediction changes with the rows that come with it.
    needs_variety : bool
        Whether the model raises on copies of one row, as one that calls `get_dummies` does.
    is_noisy : bool
        Whether the model draws random numbers, with a fixed seed or without.
    """

    def __init__(self, predict: Callable[[Any], np.ndarray], table: Table, answer: np.ndarray):
        self._predict, self._table, self._answer = predict, table, answer.copy()
        self._every_row = np.arange(table.n_rows)
        self.needs_labels = self.needs_other_rows = self.needs_variety = self.is_noisy = False

        finite = answer[np.isfinite(answer)].astype(np.float64)
        size, extent = (np.abs(finite).max(), np.ptp(finite)) if len(finite) else (0.0, 0.0)
        epsilon = float(np.finfo(answer.dtype).eps)
        self._call_rounding = size * min(1e3 * epsilon, _BATCH_ROUNDING)
        self._batch_rounding = size * max(4 * epsilon, _BATCH_ROUNDING)
        self._harmless = max(self._batch_rounding, _HARMLESS_SHARE * extent)

        moved = self._try_other_places()
        if not self.is_noisy:
            self._try_other_company(is_swayed=moved > self._harmless)
        if self.needs_other_rows and self._ever_strays(self._answer, by=self._batch_rounding):
            self.needs_other_rows, self.is_noisy = False, True

    def has_changed(self) -> bool:
        """A model that draws random numbers cannot be watched, and counts as unchanged."""
        if self.is_noisy:
            return False
        now = self._ask(self._every_row)
        drift = _gap(now, self._answer)
        # Sums on several threads or a GPU round differently at each call, which is no change.
        return not (drift <= self._call_rounding or self._ever_strays(now, by=drift / 10))

    def _ever_strays(self, answer: np.ndarray | None, by: float) -> bool:
        return any(_gap(self._ask(self._every_row), answer) > by for _ in range(_REPEATS))

    def _try_other_places(self) -> float:
        """Ask for most rows in reverse, and return how far their answers move."""
        rows = self._every_row[::-1][: 1 + self._table.n_rows * 3 // 4]
        without_labels = _gap(self._ask(rows, with_labels=False), self._answer[rows])
        if without_labels <= self._batch_rounding:
            return without_labels
        self.is_noisy = _gap(self._ask(self._every_row), self._answer) > self._batch_rounding
        with_labels = _gap(self._ask(rows), self._answer[rows])
        if np.isnan(without_labels):
            self.needs_labels = not np.isnan(with_labels)
        else:
            self.needs_labels = with_labels <= self._batch_rounding
        return with_labels if self.needs_labels else without_labels

    def _try_other_company(self, *, is_swayed: bool) -> None:
        """Leave a row in its place, among copies of itself: a batch of curves looks like that."""
        last = self._answer[:, -1]
        for row in {int(last.argmin()), int(last.argmax())}:
            copies = self._ask(np.full_like(self._every_row, row), with_labels=self.needs_labels)
            if copies is None:
                self.needs_variety = True
                continue
            self.needs_other_rows |= _gap(copies[row], self._answer[row]) > self._harmless
            # Noise from a fixed seed goes by place, and not by what the other rows hold.
            self.is_noisy |= is_swayed and _gap(copies, copies[row]) > self._batch_rounding
        self.needs_other_rows |= is_swayed and not self.is_noisy

    def _ask(self, rows: Ints, *, with_labels: bool = True) -> np.ndarray | None:
        """The model's answer for these rows. None if it raises or gives another shape."""
        X = self._table.build(rows)
        is_odd = rows is not self._every_row  # what our own trials provoke is no news
        try:
            with hidden_warnings() if is_odd else nullcontext():
                answer = self._predict(X if with_labels else renumbered(X))
        except Exception:
            return None
        return answer if answer.shape[1] == self._answer.shape[1] else None


def unanswered_rows(predict: Callable[[Any], np.ndarray], table: Table) -> Ints:
    """The rows with a blank for which the model gives NaN."""
    has_blank = np.zeros(table.n_rows, dtype=bool)
    for position in range(len(table.labels)):
        has_blank |= table.column(position).isna().to_numpy()
    rows = np.flatnonzero(has_blank)
    if not len(rows):
        return rows
    batches = np.array_split(rows, 1 + len(rows) // _BATCH_ROWS)
    answers = np.vstack([predict(renumbered(table.build(batch))) for batch in batches])
    return rows[np.isnan(answers).any(axis=1)]


def _gap(first: np.ndarray | None, second: np.ndarray | None) -> float:
    """The largest difference between two answers. NaN if either is lacking."""
    if first is None or second is None:
        return np.nan
    is_same = (first == second) | (np.isnan(first) & np.isnan(second))
    with np.errstate(invalid="ignore", over="ignore"):
        gaps = np.where(is_same, 0, np.abs(first - second))
    return float(np.where(np.isnan(gaps), np.inf, gaps).max())
