"""Simulated outcomes that have the effects and the noise of y, but no interaction."""

from __future__ import annotations

from functools import cached_property, partial
from typing import Any

import numpy as np

from dice_widget.analysis.core.outcome import Target
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.evidence.additive import Link, fit_additive
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.models.isolation import hidden_warnings
from dice_widget.models.model import Scale
from dice_widget.models.pipelines import last_estimator

#: Residuals are shuffled among this many rows that have much the same mean and noise.
_NEIGHBOURS = 10
_NOISE_BANDS = 5
#: Cross-validation inside a learner needs this many rows of each class.
_ROWS_PER_CLASS = 5


class Simulation:
    """Of one column of y, in the rows that have an outcome, for curves on `scale`."""

    def __init__(self, subject: Subject, target: Target, scale: Scale) -> None:
        rows, self._link = subject.outcome.rows, additive_link(subject, target, scale)
        self._observed, self._n_classes = target.values[rows], len(target.classes)
        self._weights = subject.dataset.weights_of(rows)
        self._fit_additive = partial(fit_additive, subject.dataset, rows)
        columns = self._observed[:, None]
        if self._n_classes > 2:
            columns = (columns == np.arange(self._n_classes)).astype(np.float64)
        is_offset_scale = self._link == additive_link(subject, target, "response")
        offset = subject.offset[rows] if subject.offset is not None and is_offset_scale else None
        self._fit = self._fit_additive(columns, self._link, offset)

    def draw(self, rng: np.random.Generator, is_bounded: bool) -> Floats:
        """`is_bounded` keeps even a plain sum within the range of y, which bends it a little."""
        if self._n_classes:
            return self._draw_classes(rng)
        return self._draw_numbers(rng, is_bounded or self._link != "identity")

    def _draw_classes(self, rng: np.random.Generator) -> Floats:
        means, observed = self._fit.means, self._observed
        shares = np.hstack([1 - means, means]) if means.shape[1] == 1 else means
        drawn = (rng.random((len(shares), 1)) > shares.cumsum(axis=1)[:, :-1]).sum(axis=1)
        for code in np.unique(observed):
            if np.count_nonzero(drawn == code) < _ROWS_PER_CLASS:
                drawn[rng.permutation(np.flatnonzero(observed == code))[:_ROWS_PER_CLASS]] = code
        return drawn.astype(np.float64)

    def _draw_numbers(self, rng: np.random.Generator, is_bounded: bool) -> Floats:
        """Random signs keep each row's own noise, but could make a count or a price negative."""
        means, residuals, observed = self._fit.means[:, 0], self._residuals, self._observed
        if is_bounded:
            drawn = np.clip(means + residuals[self._shuffle(rng)], observed.min(), observed.max())
        else:
            drawn = means + residuals * rng.choice([-1, 1], len(means))
        return drawn if (observed % 1).any() else drawn.round()

    def _shuffle(self, rng: np.random.Generator) -> Ints:
        """For each row, another that has much the same mean and noise."""
        bands, n_rows = self._noise_bands, len(self._observed)
        order = np.lexsort((rng.random(n_rows), self._fit.means[:, 0], bands))
        runs = (np.arange(n_rows) + rng.integers(_NEIGHBOURS)) // _NEIGHBOURS
        donors = np.empty(n_rows, dtype=np.intp)
        donors[order] = order[np.lexsort((rng.random(n_rows), runs, bands[order]))]
        return donors

    @cached_property
    def _residuals(self) -> Floats:
        """Scaled up, as what a fit leaves is less than the noise."""
        n_rows = len(self._observed)
        free = max(n_rows - self._fit.degrees, n_rows / 4)
        return (self._observed - self._fit.means[:, 0]) * np.sqrt(n_rows / free)

    @cached_property
    def _noise_bands(self) -> Ints:
        roots = np.sqrt(self._weights)
        sizes = np.abs(self._residuals * roots)[:, None]
        noise = self._fit_additive(sizes, "identity", strictness=4).means[:, 0] / roots
        edges = np.quantile(noise, np.arange(1, _NOISE_BANDS) / _NOISE_BANDS)
        return np.searchsorted(edges, noise)


def additive_link(subject: Subject, target: Target, scale: Scale) -> Link:
    """Where effects add up in the simulated outcomes: on the learner's own scale, or the log."""
    model, values = subject.model, target.values[~np.isnan(target.values)]
    low, high = values.min(), values.max()
    if target.classes or (model.is_probability and low >= 0 and high <= 1):
        return "logit"
    if not model.has_known_link and np.isin(values, (0, 1)).all():
        return "logit"
    is_log = (
        scale == "log"
        or model.scoring.inverse_link is np.exp
        or _bends_y(model.estimator, low, high)
    )
    return "log" if is_log and low >= 0 else "identity"


def _bends_y(estimator: Any, low: float, high: float) -> bool:
    """Whether this is a `TransformedTargetRegressor` that takes logarithms, or does much alike."""
    transformer = getattr(last_estimator(estimator), "transformer_", None)
    if transformer is None or getattr(transformer, "n_features_in_", 1) != 1:
        return False
    with hidden_warnings():
        ends = np.ravel(transformer.transform(np.linspace(low, high, 3)[:, None]))
    first, second = np.diff(ends)
    return bool(first > 1.2 * second)
