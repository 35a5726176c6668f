"""Random halves of the rows that a learner can still be fitted to."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.outcome import Outcome
from dice_widget.data.dataset import Dataset
from dice_widget.data.tables.base import Ints

#: A half is as good as certain to hold a level that has so many rows.
_COMMON = 30


class Halves:
    """Each holds half of every class, and every level: a learner may refuse one that is new."""

    def __init__(self, dataset: Dataset, outcome: Outcome) -> None:
        self._rows = rows = outcome.rows
        classes = [target.values[rows] for target in outcome.targets if target.classes]
        self._strata = classes[0] if classes else np.zeros(len(rows))
        self._levels = [np.unique(own, return_inverse=True)[1] for own in classes]
        for feature in dataset.readable_features():
            values = feature.at(rows)
            levels = values if feature.is_category or feature.is_coded else np.isnan(values)
            _, codes, counts = np.unique(levels, return_inverse=True, return_counts=True)
            # To hold every level of an identifier or of free text, a half would need all rows.
            if counts.min() < _COMMON and np.count_nonzero(counts == 1) <= len(rows) / 10:
                self._levels.append(codes.astype(np.min_scalar_type(len(counts))))

    def draw(self, rng: np.random.Generator) -> Ints:
        """Positions in X, ascending."""
        order = rng.permutation(len(self._rows))
        by_class = order[np.argsort(self._strata[order], kind="stable")]
        is_in = np.zeros(len(order), dtype=bool)
        is_in[by_class[rng.integers(2) :: 2]] = True
        for codes in self._levels:
            is_lacking = np.bincount(codes, is_in) == 0
            lacking = order[is_lacking[codes[order]]]
            is_in[lacking[np.unique(codes[lacking], return_index=True)[1]]] = True
        return self._rows[is_in]
