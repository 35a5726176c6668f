"""A model of y in which no feature interacts: one smooth term each, fitted by backfitting.

Each term picks its own smoothness, or drops out, as in Hastie's BRUTO. That takes a small part of
the time of a boosted model and its cross-validation, and does not shrink the strong effects.
"""

from __future__ import annotations

import heapq
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import linalg
from scipy.special import expit, softmax

from dice_widget.analysis.stats.derivative import bracket
from dice_widget.data.dataset import Dataset
from dice_widget.data.feature import Feature
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.kernels.progress import report

Link = Literal["identity", "log", "logit"]

_KNOTS = 32
_LEVELS = 100
_MOST_TERMS = 200
_MOST_PASSES = 25
_PENALTIES = np.logspace(-3, 6, 19)[:, None]
_LARGEST_SCORE = 30


@dataclass(frozen=True)
class AdditiveFit:
    """`means` has the shape of the y that was fitted. `degrees` counts those of freedom used."""

    means: Floats
    degrees: float


def fit_additive(
    dataset: Dataset,
    rows: Ints,
    y: Floats,
    link: Link,
    offset: Floats | None = None,
    strictness: float = 2.0,
) -> AdditiveFit:
    """Fit (rows, K) `y`, where several columns are the indicators of as many classes.

    A degree of freedom must explain `strictness` times the noise's variance, and more on wide
    tables, where many would by chance.
    """
    weights = dataset.weights_of(rows)
    weights = weights / weights.mean()
    scores = _first_scores(y, weights, link, offset)
    terms = _telling_terms(dataset, rows, weights[:, None] * (y - _means(scores, link)))
    price = strictness + np.log(max(1, len(dataset.varying) / 8))
    fits = [[_TermFit(term) for term in terms] for _ in y.T]
    for index in range(_MOST_PASSES):
        report(index / _MOST_PASSES)
        moved = [
            _backfit(own, y, scores, column, weights, link, price)
            for column, own in enumerate(fits)
        ]
        if max(moved) < 1e-4:
            break
    return AdditiveFit(_means(scores, link), max(map(_degrees, fits)))


class _Term:
    """A feature as straight lines between knots, or as levels. `roughness` is the penalty."""

    def __init__(self, feature: Feature, rows: Ints) -> None:
        values = feature.at(rows)
        read = _levels if feature.is_category else _lines
        left, into, self.roughness = read(values)
        self._left, self._into = left.astype(np.uint8), into.astype(np.float32)
        self.size = len(self.roughness)

    def at(self, heights: Floats) -> Floats:
        """The term's value in each row, from its height at each knot."""
        return heights[self._left] + np.diff(heights, append=0)[self._left] * self._into

    def totals(self, values: Floats) -> Floats:
        """The values of the rows, each shared out between its two knots."""
        right = self._sums(values * self._into)
        return self._sums(values) - right + np.roll(right, 1)

    def gram(self, weights: Floats) -> Floats:
        between = self._sums(weights * self._into * (1 - self._into))
        own = self.totals(weights) - between - np.roll(between, 1)
        return np.diag(own) + np.diag(between[:-1], 1) + np.diag(between[:-1], -1)

    def _sums(self, values: Floats) -> Floats:
        return np.bincount(self._left, values, self.size).astype(np.float64)


def _levels(codes: Floats) -> tuple[Ints, Floats, Floats]:
    _, places, counts = np.unique(codes, return_inverse=True, return_counts=True)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    size = min(len(counts), _LEVELS)  # the rarest levels share the last place
    return np.minimum(ranks, size - 1)[places], np.zeros(len(codes)), np.eye(size) - 1 / size


def _lines(values: Floats) -> tuple[Ints, Floats, Floats]:
    is_known = np.isfinite(values)
    knots = np.unique(values[is_known])
    if len(knots) < 3:
        return _levels(values)
    if len(knots) > _KNOTS:
        # Closer together towards the ends, where a skewed feature covers the most ground.
        shares = (1 - np.cos(np.linspace(0, np.pi, _KNOTS))) / 4 + np.linspace(0, 0.5, _KNOTS)
        by_rows = np.quantile(values[is_known], shares, method="nearest")
        knots = np.union1d(by_rows, np.quantile(knots, (0.25, 0.5, 0.75), method="nearest"))
    left, into = bracket(knots, np.where(is_known, values, knots[0]))
    gaps = np.diff(knots)
    slopes = np.diff(np.eye(len(knots)), axis=0) / gaps[:, None]
    bends = np.diff(slopes, axis=0) * np.minimum(gaps[1:], gaps[:-1])[:, None]
    if not is_known.all():
        # Blanks get one more place, which is drawn towards the mean of the others.
        blank = np.append(np.full(len(knots), -1 / len(knots)), 1) / len(knots)
        bends = np.vstack([np.pad(bends, ((0, 0), (0, 1))), blank])
        left[~is_known] = len(knots)
    return left, into, bends.T @ bends


class _TermFit:
    def __init__(self, term: _Term) -> None:
        self._term = term
        self._heights = np.zeros(term.size)
        self.degrees = 0.0
        self.is_weighed = False

    def weigh(self, weights: Floats) -> None:
        """Find the shapes that a penalty shrinks one by one, so that all can be tried at once."""
        gram = self._term.gram(weights)
        penalty = self._term.roughness + 1e-10 * np.eye(len(gram))
        fitted, self._shapes = linalg.eigh(gram, gram + penalty * gram.trace() / len(gram))
        fitted = np.clip(fitted, 0, 1)
        self._divisors = fitted + _PENALTIES * (1 - fitted)
        self._kept = fitted / self._divisors
        self.is_weighed = True

    def update(self, residuals: Floats, weights: Floats, price: float) -> Floats:
        """Refit to what the other terms leave, and return the change in each row's score."""
        before = self._term.at(self._heights) if self.degrees else 0.0
        left = residuals + before
        level = weights @ left / weights.sum()
        parts = self._term.totals(weights * (left - level)) @ self._shapes
        degrees = self._kept.sum(axis=1) - 1
        gains = (parts**2 / self._divisors * (2 - self._kept)).sum(axis=1) - price * degrees
        best = int(gains.argmax())
        # A term must also pay for having been picked.
        if gains[best] <= price / 2:
            self.degrees = 0.0
            return np.full(len(left), level) - before
        self.degrees = float(degrees[best])
        self._heights = self._shapes @ (parts / self._divisors[best])
        return self._term.at(self._heights) + level - before


def _backfit(
    fits: list[_TermFit],
    y: Floats,
    scores: Floats,
    column: int,
    weights: Floats,
    link: Link,
    strictness: float,
) -> float:
    """One Newton step on a column of `scores`. Returns its mean square over the noise's."""
    own, means = y[:, column], _means(scores, link)[:, column]
    variances = _variances(means, link)
    noise = 1.0
    if link != "logit":
        freedom = max(1, len(own) - _degrees(fits))
        noise = float(weights @ ((own - means) ** 2 / variances)) / freedom
    if link == "log":  # a full step towards an outcome far above its mean would overshoot
        variances = np.maximum(variances, (own + means) / 4)
    residuals, weights = (own - means) / variances, weights * variances
    step = np.zeros(len(own))
    for fit in fits:
        if link != "identity" or not fit.is_weighed:
            fit.weigh(weights)
        step += fit.update(residuals - step, weights, strictness * noise)
    scores[:, column] += step
    return float(weights @ step**2 / len(own) / noise) if noise else 0.0


def _degrees(fits: list[_TermFit]) -> float:
    return sum(fit.degrees for fit in fits)


def _means(scores: Floats, link: Link) -> Floats:
    if link == "identity":
        return scores
    if link == "log":
        return np.exp(np.minimum(scores, scores.mean() + _LARGEST_SCORE))
    return expit(scores) if scores.shape[1] == 1 else softmax(scores, axis=1)


def _variances(means: Floats, link: Link) -> Floats:
    if link == "identity":
        return np.ones(len(means))
    variances = means if link == "log" else means * (1 - means)
    return np.maximum(variances, 0.02 * variances.mean() + 1e-12)


def _first_scores(y: Floats, weights: Floats, link: Link, offset: Floats | None) -> Floats:
    shifts = np.zeros((len(y), 1)) if offset is None else offset[:, None]
    mean = np.average(y, axis=0, weights=weights)
    if link == "log":
        return shifts + np.log(
            np.maximum(mean, 1e-12) / np.average(np.exp(shifts[:, 0]), 0, weights)
        )
    if link == "logit":
        mean = np.clip(mean, 1e-9, 1 - 1e-9)
        mean = np.log(mean / (1 - mean) if y.shape[1] == 1 else mean)
    return shifts - np.average(shifts[:, 0], weights=weights) + mean


def _telling_terms(dataset: Dataset, rows: Ints, residuals: Floats) -> list[_Term]:
    """The terms that say most about y by themselves, best first."""

    def strength(term: _Term) -> float:
        counts = term.totals(np.ones(len(rows))) + 1
        squares = sum((term.totals(own) ** 2 / counts).sum() for own in residuals.T)
        return float(squares - term.size * residuals.var(axis=0).sum() / 2)

    terms = (_Term(feature, rows) for feature in dataset.readable_features())
    return heapq.nlargest(_MOST_TERMS, (term for term in terms if term.size > 1), key=strength)
