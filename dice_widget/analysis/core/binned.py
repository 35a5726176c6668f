"""The other features of some rows, cut into a few bins, for statistics that search them all."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from dice_widget.analysis.core.sampling import shuffled
from dice_widget.analysis.core.subject import Subject
from dice_widget.data.dataset import Dataset
from dice_widget.data.memory import Remembering, remembered
from dice_widget.data.tables.base import Floats, Ints

#: Finer in the tails, where small subgroups lie.
_FINE = np.array([1, 2.5, 5, 10, 20, 30, 40, 50, 60, 70, 80, 90, 95, 97.5, 99]) / 100
_COARSE = np.array([0.25, 0.5, 0.75])
#: Each has one more for missing values, or for the rarer levels.
FINE_BINS, COARSE_BINS = len(_FINE) + 2, len(_COARSE) + 2
_MOST_ROWS, NUMBER_ROWS = 10_000, 2000
_MOST_COLUMNS = 100
#: For the bins that are kept, and for the cells that a wide matrix is screened on.
_BYTES = 32 << 20


class _Column(NamedTuple):
    bins: np.ndarray
    is_category: bool
    numbers: Floats | None


class BinnedRows(Remembering):
    """
    Attributes
    ----------
    members : ndarray of shape (m,)
        Which of the given rows were kept, in random order.
    rows, weights : ndarray of shape (m,)
        Their positions in X, and weights under which they stand for all the given rows.
    """

    def __init__(self, dataset: Dataset, rows: Ints, weights: Floats) -> None:
        self.dataset = dataset
        self.members, self.weights = shuffled(weights, _MOST_ROWS, dataset.seed)
        self.rows = rows[self.members]
        self._kept: dict[Hashable, _Column] = {}

    def candidates(self, own: Hashable, targets: Floats, some: Ints) -> list[Hashable]:
        """The features but `own`. Of a wide matrix, those most correlated with the targets.

        `targets` has a row for each of `some` of the rows.
        """
        varying = self.dataset.varying
        if len(varying) <= _MOST_COLUMNS + 1 or (screen := self._screen()) is None:
            return [name for name in varying if name != own]
        cells, spreads = screen
        placed = np.zeros((len(self.rows), targets.shape[1]))
        placed[some] = targets - targets.mean(axis=0)
        placed = placed[::2][: cells.shape[1]]
        strengths = np.square(cells @ (placed - placed.mean(axis=0))).sum(axis=1) / spreads
        best = np.argpartition(-strengths, _MOST_COLUMNS)[:_MOST_COLUMNS]
        return [varying[at] for at in np.sort(best) if varying[at] != own and strengths[at]]

    def bins(self, names: Sequence[Hashable]) -> np.ndarray:
        """(2, features, m) The fine and the coarse bin of each row."""
        return np.stack([self._binned(name).bins for name in names], axis=1)

    def numbers(self, names: Sequence[Hashable]) -> dict[Hashable, Floats]:
        """The values, in the first `NUMBER_ROWS` rows, of those features that are numbers."""
        columns = {name: self._binned(name).numbers for name in names}
        return {name: values for name, values in columns.items() if values is not None}

    def is_category(self, name: Hashable) -> bool:
        return self._binned(name).is_category

    def _binned(self, name: Hashable) -> _Column:
        if name in self._kept:
            return self._kept[name]
        feature = self.dataset.feature(name)
        cut = _commonest if feature.is_category else _quantile_bins
        values = feature.at(self.rows)
        is_number = not feature.is_category or len(feature.levels) == 2
        numbers = values[:NUMBER_ROWS].copy() if is_number else None
        binned = _Column(np.array(cut(values), dtype=np.uint8), feature.is_category, numbers)
        if len(self._kept) * (binned.bins.nbytes + 8 * NUMBER_ROWS) < _BYTES:
            self._kept[name] = binned
        return binned

    @remembered
    def _screen(self) -> tuple[sparse.csr_array, Floats] | None:
        """(features, rows) The cells of a matrix of numbers, and each feature's sum of squares.

        They are of every other row, so that the rest stay a fair check of what is found.
        """
        dataset, full = self.dataset, self.dataset.full
        rows = self.rows[::2][: _BYTES // full.bytes_per_row + 1]
        if (
            full.named
            or getattr(matrix := full.build(rows), "dtype", np.dtype(object)).kind not in "biuf"
        ):
            return None
        columns = [dataset.columns[name][0] for name in dataset.varying]
        cells = sparse.csr_array(matrix, dtype=np.float64).T.tocsr()[columns]
        cells.data[~np.isfinite(cells.data)] = 0
        spreads = (cells * cells).sum(axis=1) - cells.sum(axis=1) ** 2 / len(rows)
        return cells, np.where(spreads > 0, spreads, np.inf)


def bins_of(subject: Subject, rows: Ints, weights: Floats) -> BinnedRows:
    """For some of the explained rows. Those for all of them are kept."""
    is_all = len(rows) == len(subject.dataset.rows)
    return explained_bins(subject) if is_all else BinnedRows(subject.dataset, rows, weights)


@remembered
def explained_bins(subject: Subject) -> BinnedRows:
    return BinnedRows(subject.dataset, subject.dataset.rows, subject.dataset.weights)


def indicators(bins: np.ndarray, size: int) -> sparse.csr_array:
    """(m, features × size) A 1 for each row's bin of each feature."""
    n_features, n_rows = bins.shape
    columns = (bins + size * np.arange(n_features, dtype=np.int32)[:, None]).T.ravel()
    starts = np.arange(n_rows + 1, dtype=np.int32) * n_features
    return sparse.csr_array((np.ones(len(columns)), columns, starts), (n_rows, n_features * size))


def _commonest(codes: Floats) -> list[np.ndarray]:
    _, levels, counts = np.unique(codes, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))[levels]
    return [np.minimum(ranks, size - 1) for size in (FINE_BINS, COARSE_BINS)]


def _quantile_bins(values: Floats) -> list[np.ndarray]:
    missing = np.isnan(values)
    ordered = np.sort(values[~missing]) if not missing.all() else np.zeros(1)
    distinct = ordered[np.append(True, ordered[1:] != ordered[:-1])]
    binnings = []
    for shares in (_FINE, _COARSE):
        if len(distinct) <= len(shares) + 1:
            edges = distinct[1:]
        else:
            # A heap of equal values that spans several edges gets a bin of its own.
            at = np.searchsorted(distinct, ordered[(shares * len(ordered)).astype(np.intp)])
            edges = distinct[np.minimum(at + (at == np.append(0, at[:-1])), len(distinct) - 1)]
        bins = (values >= edges[:, None]).sum(axis=0, dtype=np.uint8)  # quicker than a search
        binnings.append(np.where(missing, len(shares) + 1, bins))
    return binnings
