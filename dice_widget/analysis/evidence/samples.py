"""The data that refits are fitted to: halves of the rows, and outcomes without interaction."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from dice_widget.analysis.core.outcome import Outcome, Target
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.evidence.additive import (
    AdditiveFit,
    Link,
    fit_additive,
    readable_features,
)
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.models.pipelines import last_estimator

#: Outcomes are shuffled among this many rows whose additive means lie next to each other.
_NEIGHBOURS = 10
_WEIGHT_BANDS = 5
#: Cross-validation inside a learner needs this many rows of each class.
_ROWS_PER_CLASS = 5


class Samples:
    """
    Attributes
    ----------
    rows : ndarray of shape (n,)
        The positions in X of the rows that can be fitted to.
    observed : ndarray of shape (n, n_targets)
        Their outcomes.
    """

    def __init__(self, subject: Subject) -> None:
        self._dataset, self._outcome = subject.dataset, outcome_of(subject)
        self.rows, targets = self._outcome.rows, self._outcome.targets
        self.observed = np.column_stack([target.values[self.rows] for target in targets])
        self._offset = None if subject.offset is None else subject.offset[self.rows]
        self._links = [additive_link(subject, target) for target in targets]

    def half(self, rng: np.random.Generator) -> Ints:
        """A random half of `rows`, as positions among them, with half of each class.

        It holds every class and level, as a learner may refuse one that it has never seen.
        """
        order = rng.permutation(len(self.rows))
        by_class = order
        if self._outcome.targets[0].classes:
            by_class = order[np.argsort(self.observed[order, 0], kind="stable")]
        is_in = np.zeros(len(order), dtype=bool)
        is_in[by_class[rng.integers(2) :: 2]] = True
        for codes in self._levels:
            is_lacking = np.bincount(codes, is_in) == 0
            lacking = order[is_lacking[codes[order]]]
            is_in[lacking[np.unique(codes[lacking], return_index=True)[1]]] = True
        return np.flatnonzero(is_in)

    def additive(self, rng: np.random.Generator) -> Floats:
        """Outcomes like `observed`, with its effects and its noise, but with no interaction."""
        weights = self._dataset.full_weights
        weights = None if weights is None else weights[self.rows]
        columns = [
            _drawn_classes(own, fit.means, rng)
            if target.classes
            else _drawn_numbers(own, fit, weights, rng)
            for target, own, fit in zip(
                self._outcome.targets, self.observed.T, self._fits, strict=True
            )
        ]
        return np.column_stack(columns)

    @cached_property
    def _fits(self) -> list[AdditiveFit]:
        return [
            fit_additive(self._dataset, self.rows, _as_columns(own, target), link, self._offset)
            for target, own, link in zip(
                self._outcome.targets, self.observed.T, self._links, strict=True
            )
        ]

    @cached_property
    def _levels(self) -> list[Ints]:
        """The codes of each column that has a level so rare that a half might lack it."""
        columns = [
            own
            for target, own in zip(self._outcome.targets, self.observed.T, strict=True)
            if target.classes
        ]
        for feature in readable_features(self._dataset):
            values = feature.at(self.rows)
            columns.append(values if feature.is_category or feature.is_coded else np.isnan(values))
        coded = (np.unique(own, return_inverse=True, return_counts=True)[1:] for own in columns)
        # To hold every level of an identifier or of free text, a half would need all the rows.
        most_single = len(self.rows) / 10
        return [
            codes
            for codes, counts in coded
            if counts.min() < 30 and sum(counts == 1) <= most_single
        ]


def outcome_of(subject: Subject) -> Outcome:
    if subject.outcome is None:
        raise ValueError("Evidence needs the observed outcomes. Pass them as y=.")
    return subject.outcome


def additive_link(subject: Subject, target: Target) -> Link:
    """The scale on which effects add up in the outcomes without interaction: the learner's own."""
    model = subject.model
    low, high = np.nanmin(target.values), np.nanmax(target.values)
    if target.classes or (model.is_probability and low >= 0 and high <= 1):
        return "logit"
    if low == 0 and high == 1 and not model.has_known_link and not np.nansum(target.values % 1):
        return "logit"
    transforms_y = hasattr(last_estimator(model.estimator), "regressor_")
    is_log = model.scoring.inverse_link is np.exp or transforms_y
    return "log" if is_log and low >= 0 else "identity"


def _as_columns(values: Floats, target: Target) -> Floats:
    if len(target.classes) <= 2:
        return values[:, None]
    return (values[:, None] == np.arange(len(target.classes))).astype(np.float64)


def _drawn_classes(observed: Floats, means: Floats, rng: np.random.Generator) -> Floats:
    shares = np.hstack([1 - means, means]) if means.shape[1] == 1 else means
    drawn = (rng.random((len(shares), 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
    for code in np.unique(observed):
        if np.count_nonzero(drawn == code) < _ROWS_PER_CLASS:
            drawn[rng.permutation(np.flatnonzero(observed == code))[:_ROWS_PER_CLASS]] = code
    return drawn.astype(np.float64)


def _drawn_numbers(
    observed: Floats, fit: AdditiveFit, weights: Floats | None, rng: np.random.Generator
) -> Floats:
    """Residuals with random signs keep each row's own noise, but may make impossible outcomes."""
    means, n_rows = fit.means[:, 0], len(observed)
    # A fit's residuals are smaller than the noise.
    residuals = (observed - means) * np.sqrt(n_rows / max(n_rows - fit.degrees, n_rows / 4))
    low, high = observed.min(), observed.max()
    is_share = low >= 0 and high <= 1
    if not is_share and (low < 0 or (means > np.abs(residuals)).all()):
        drawn = means + residuals * rng.choice([-1, 1], n_rows)
    else:
        drawn = np.clip(means + residuals[_neighbours(means, weights, rng)], low, high)
    return drawn if (observed % 1).any() else drawn.round()


def _neighbours(means: Floats, weights: Floats | None, rng: np.random.Generator) -> Ints:
    """A shuffle that moves each row to one with much the same mean and weight."""
    n_rows = len(means)
    bands = np.zeros(n_rows)
    if weights is not None:
        edges = np.quantile(weights, np.arange(1, _WEIGHT_BANDS) / _WEIGHT_BANDS)
        bands = np.searchsorted(edges, weights)
    order = np.lexsort((rng.random(n_rows), means, bands))
    runs = (np.arange(n_rows) + rng.integers(_NEIGHBOURS)) // _NEIGHBOURS
    donors = np.empty(n_rows, dtype=np.intp)
    donors[order] = order[np.lexsort((rng.random(n_rows), runs, bands[order]))]
    return donors
