"""The best way to divide rows in two by one feature, so that each side's targets are alike."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dice_widget.analysis.ruletree.conditions import Condition
from dice_widget.analysis.ruletree.thresholds import roundest
from dice_widget.data.feature import Feature
from dice_widget.data.tables.base import Floats, Ints

#: A rounder threshold may cost this much of the gain, or of what is left if that is less.
_ROUNDING_SLACK = 0.01
#: A level with fewer rows says nothing about itself. An ID column would otherwise fit anything.
_LEAST_LEVEL_ROWS = 3


@dataclass(frozen=True, eq=False)
class Sample:
    """Positions in X, with a positive weight and a vector of targets for each."""

    rows: Ints
    weights: Floats
    targets: Floats

    def __getitem__(self, which: np.ndarray | slice) -> Sample:
        return Sample(self.rows[which], self.weights[which], self.targets[which])

    def __add__(self, other: Sample) -> Sample:
        return Sample(
            np.concatenate([self.rows, other.rows]),
            np.concatenate([self.weights, other.weights]),
            np.concatenate([self.targets, other.targets]),
        )

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def mean(self) -> Floats:
        return self.weights @ self.targets / self.weights.sum()

    @cached_property
    def pulls(self) -> Floats:
        """Each row's departure from the mean, times its weight."""
        return (self.targets - self.mean) * self.weights[:, None]

    @cached_property
    def error(self) -> float:
        """The weighted sum of squared departures from the mean."""
        return float(np.vdot(self.pulls, self.targets - self.mean))


@dataclass(frozen=True)
class Limits:
    """What each side of a split must hold, and how many levels its shorter side may list."""

    rows: int
    levels: int | None = None


@dataclass(frozen=True, eq=False)
class Split:
    """A threshold anywhere above `below` and up to `above` takes about `gain` off the error.

    For a category the threshold is on `scores`, which put its levels in order.
    """

    feature: Feature
    gain: float
    below: float
    above: float
    missing_left: bool
    scores: Floats | None

    @cached_property
    def sides(self) -> tuple[Condition, Condition]:
        feature = self.feature
        if self.scores is not None:
            left = self.scores < self.above
            return Condition(feature, levels=left), Condition(feature, levels=~left)
        at = np.inf if np.isnan(self.above) else roundest(feature, self.below, self.above)
        return (
            Condition(feature, high=at, missing=self.missing_left),
            Condition(feature, low=at, missing=not self.missing_left),
        )


def best_split(feature: Feature, sample: Sample, limits: Limits) -> Split | None:
    values = feature.at(sample.rows)
    scores = _level_scores(feature, sample) if feature.is_category else None
    if scores is not None:
        values = scores[values.astype(np.intp)]
    order = np.argsort(values)
    values = values[order]
    n_present = int(np.searchsorted(values, np.nan))
    # Cut i falls after the value at i. The last, if any are missing, sets just those apart.
    cuts = np.flatnonzero(values[:-1][:n_present] != values[1:][:n_present])
    if scores is not None and limits.levels is not None:
        n_left = np.searchsorted(np.sort(scores), values[cuts], side="right")
        cuts = cuts[np.minimum(n_left, len(scores) - n_left) <= limits.levels]
    if not len(cuts):
        return None
    gains = _gains(sample, order, cuts, n_present, limits)
    missing_left, best = divmod(int(gains.argmax()), len(cuts))
    gain = float(gains[missing_left, best])
    if gain <= 0:
        return None
    first = last = best
    if scores is None and cuts[best] + 1 < n_present:
        slack = _ROUNDING_SLACK * np.clip(sample.error - gain, 0, gain)
        close = (gains[missing_left] >= gain - slack) & (cuts + 1 < n_present)
        first, last = _run_around(close, best)
    below, above = float(values[cuts[first]]), float(values[cuts[last] + 1])
    return Split(feature, gain, below, above, bool(missing_left), scores)


def _gains(sample: Sample, order: Ints, cuts: Ints, n_present: int, limits: Limits) -> Floats:
    """The fall in error at each cut: with missing values on the right, then on the left."""
    pulls = sample.pulls.take(order, axis=0).cumsum(axis=0)
    weights = sample.weights[order].cumsum()
    options = [(pulls.take(cuts, axis=0), weights[cuts], cuts + 1)]
    if n_present < len(order):
        pull, weight, count = options[0]
        missing_weight = weights[-1] - weights[n_present - 1]
        options.append(
            (pull - pulls[n_present - 1], weight + missing_weight, count + len(order) - n_present)
        )
    gains = np.zeros((len(options), len(cuts)))
    for out, (pull, weight, count) in zip(gains, options, strict=True):
        balance = weight * (1 - weight / weights[-1])
        fits = (np.minimum(count, len(order) - count) >= limits.rows) & (
            balance > 1e-9 * weights[-1]
        )
        np.divide(np.einsum("ij,ij->i", pull, pull), balance, out=out, where=fits)
    return gains


def _level_scores(feature: Feature, sample: Sample) -> Floats:
    """Each level's mean target, along the direction in which the levels differ most."""
    codes, size = feature.at(sample.rows).astype(np.intp), len(feature.levels)
    known = np.flatnonzero(np.bincount(codes, minlength=size) >= _LEAST_LEVEL_ROWS)
    weights = np.bincount(codes, sample.weights, size)[known]
    pulls = np.column_stack([np.bincount(codes, pull, size)[known] for pull in sample.pulls.T])
    means = pulls / weights[:, None]
    scores = np.zeros(size)
    scores[known] = means @ np.linalg.eigh(means.T @ pulls)[1][:, -1]
    # The direction has no sign of its own, so let the first level come first.
    return -scores if len(known) and scores[known[0]] > 0 else scores


def _run_around(flags: np.ndarray, position: int) -> tuple[int, int]:
    breaks = np.concatenate([[-1], np.flatnonzero(~flags), [len(flags)]])
    after = int(np.searchsorted(breaks, position))
    return int(breaks[after - 1]) + 1, int(breaks[after]) - 1
