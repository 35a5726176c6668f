"""For how many rows each grid value is plausible, given their other features.

A tree on the related features that the model uses sorts the rows into groups. A stretch of the
feature is implausible for a group that has almost no rows there, when by its size it should have
had many.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from dice_widget.analysis.core.binned import COARSE_BINS, FINE_BINS, explained_bins
from dice_widget.analysis.core.curves import Curves, read_only
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.core.usage import in_use
from dice_widget.analysis.ruletree.conditions import meeting
from dice_widget.analysis.ruletree.grow import Growth, grow
from dice_widget.analysis.ruletree.splits import Limits, Sample
from dice_widget.analysis.stats.intervals import best_intervals
from dice_widget.data.feature import Feature
from dice_widget.data.grids.default import nearest_index
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, Ints

_GROWTH = Growth(leaves=12, limits=Limits(rows=8))
_GROWING_ROWS = 4000
_MOST_RELATED = 10
#: In standard deviations above chance, and more among many features.
_LEAST_ASSOCIATION = 3.2
_BINS = 60
#: The tree tells apart this many stretches of an axis, or this many levels.
_STRETCHES = 5
_COMMONEST = 30
#: A stretch is almost empty for a group that has under this share of its expected rows there,
_EMPTY_SHARE = 0.1
#: and this many rows short of that. Chance leaves it so about once in e**7, or 1,000, tries.
_LEAST_ABSENT = 7.0
#: How far beyond the data, as a share of its range, a value is still plausible.
_REACH = 0.1


@dataclass(frozen=True, eq=False)
class _Groups:
    """The group of each explained row, and whether each bin is plausible for each group."""

    of_row: np.ndarray
    plausible: np.ndarray
    edges: Floats


def plausibility(subject: Subject, curves: Curves) -> tuple[Ints, np.ndarray]:
    """(n,) The group of each curve, and (groups, G) whether each point is plausible for each."""
    groups = _groups(subject, curves.grid.feature.name, curves.output)
    of_row = groups.of_row[np.searchsorted(subject.dataset.rows, curves.rows)]
    return of_row, groups.plausible[:, np.searchsorted(groups.edges, curves.grid.settings)]


@remembered
def support_of(subject: Subject, curves: Curves) -> Floats:
    dataset, settings = subject.dataset, curves.grid.settings
    feature = dataset.feature(curves.grid.feature.name)  # the grid's may have levels without rows
    of_row, plausible = plausibility(subject, curves)
    shares = np.bincount(of_row, curves.weights, len(plausible))
    support = shares @ plausible / shares.sum()
    low, high = feature.extent
    reach = 0 if feature.is_category else _REACH * (high - low)
    is_near = (settings >= low - reach) & (settings <= high + reach)
    return read_only(np.where(is_near, support.clip(0, 1), 0))


def mean_support(subject: Subject, curves: Curves) -> float:
    """The share of the rows behind the PDP that are like the data."""
    return min(1.0, float(curves.density @ support_of(subject, curves)))


@remembered
def related_features(subject: Subject, name: Hashable, output: int) -> list[Hashable]:
    """The features that go with this one beyond chance and that the model uses, closest first."""
    binned, sample = explained_bins(subject), _sample(subject, name)
    if is_nearly_constant(subject.dataset.feature(name).at(sample.rows)):
        return []
    names = binned.candidates(name, sample.targets, np.arange(len(sample)))
    if not names:
        return []
    fine, coarse = binned.bins(names)[:, :, : len(sample)]
    scores = _association(coarse, sample.targets, COARSE_BINS)
    # A few bins say enough of a number, but would lump most levels of a category together.
    if levels := [at for at, other in enumerate(names) if binned.is_category(other)]:
        scores[levels] = _association(fine[levels], sample.targets, FINE_BINS)
    least = _LEAST_ASSOCIATION + np.log(len(names)) / 2
    closest = np.argsort(-scores, kind="stable")[:_MOST_RELATED]
    return in_use(subject, output, [names[at] for at in closest if scores[at] > least])


def is_nearly_constant(values: Floats) -> bool:
    """Whether so few rows differ from the rest that no absence of them could mean anything."""
    return bool(len(values) - np.unique(values, return_counts=True)[1].max() <= _LEAST_ABSENT)


def _sample(subject: Subject, name: Hashable) -> Sample:
    feature, rows = subject.dataset.feature(name), explained_bins(subject).rows[:_GROWING_ROWS]
    # Whether a combination occurs does not depend on how much its rows weigh.
    return Sample(rows, np.ones(len(rows)), _kinds(feature, feature.at(rows)))


def _association(bins: np.ndarray, kinds: Floats, size: int) -> Floats:
    """Each feature's chi-square against the kinds, in standard deviations above chance."""
    (n_features, n_rows), n_kinds = bins.shape, kinds.shape[1] + 1
    own = np.where(kinds.any(axis=1), kinds.argmax(axis=1), n_kinds - 1) * size
    counts = np.array([np.bincount(own + each, minlength=n_kinds * size) for each in bins])
    counts = counts.reshape(n_features, n_kinds, size)
    across, down = counts.sum(axis=1, keepdims=True), counts.sum(axis=2, keepdims=True)
    squares = n_rows * (counts**2 / np.maximum(across * down, 1)).sum(axis=(1, 2)) - n_rows
    freedom = ((across > 0).sum(axis=(1, 2)) - 1) * ((down > 0).sum(axis=(1, 2)) - 1)
    return (squares - freedom) / np.sqrt(2 * np.maximum(freedom, 1))


@remembered
def _groups(subject: Subject, name: Hashable, output: int) -> _Groups:
    dataset = subject.dataset
    feature = dataset.feature(name)
    values, counted = feature.at(dataset.rows), dataset.weights > 0
    related = related_features(subject, name, output)
    if not related:
        return _Groups(np.zeros(len(values), dtype=np.uint8), np.ones((1, 1), bool), np.empty(0))
    edges = _edges(feature, values[counted], _BINS)
    bins = _bins(edges, values)
    paths = grow(map(dataset.feature, related), _sample(subject, name), _GROWTH)
    of_row = np.zeros(len(values), dtype=np.uint8)
    counts = np.zeros((len(paths), len(edges) + 2))
    for group, path in enumerate(paths):
        inside = meeting(path, dataset.rows)
        of_row[inside] = group
        counts[group] = np.bincount(bins[inside], counted[inside], counts.shape[1])
    return _Groups(of_row, _plausible(counts, feature.is_category), edges)


def _edges(feature: Feature, values: Floats, most: int) -> Floats:
    """Between levels, or between bins of about equal count that never part equal values."""
    if feature.is_category:
        return np.arange(0.5, len(feature.levels) - 1, dtype=np.float64)
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    gaps = distinct[:-1] / 2 + distinct[1:] / 2
    if len(distinct) <= most:
        return gaps
    shares = counts.cumsum()[:-1] / counts.sum()
    return gaps[np.unique(nearest_index(shares, np.arange(1, most) / most))]


def _bins(edges: Floats, values: Floats) -> Ints:
    """Missing values get a last bin of their own."""
    return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))


def _kinds(feature: Feature, values: Floats) -> Floats:
    """Indicators of where the feature lies, scaled so that a split's gain is a chi-square."""
    bins = _bins(_edges(feature, values, _STRETCHES), values)
    shares = np.bincount(bins) / len(bins)
    kinds = np.argsort(-shares, kind="stable")[:_COMMONEST]
    kinds = kinds[shares[kinds] > 0]
    return (bins[:, None] == kinds) / np.sqrt(shares[kinds])


def _plausible(counts: Floats, is_category: bool) -> np.ndarray:
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    absent = (expected - counts / _EMPTY_SHARE)[:, :-1]
    if is_category:
        return _plausible_levels(absent < _LEAST_ABSENT, counts[:, :-1], expected[:, :-1])
    plausible = np.ones(absent.shape, dtype=bool)
    for group, scores in enumerate(absent):
        for first, last in best_intervals(scores, _LEAST_ABSENT):
            plausible[group, first : last + 1] = False
    return plausible


def _plausible_levels(plausible: np.ndarray, counts: Floats, expected: Floats) -> np.ndarray:
    """A level too rare to be missed anywhere is given no more credit than the other levels earn."""
    if plausible.all():
        return plausible
    is_rare = expected.max(axis=0) < _LEAST_ABSENT
    sizes = counts.sum(axis=1)
    worst = plausible[:, (sizes @ plausible).argmin()]
    seen = counts[:, is_rare] > 0
    plausible[:, is_rare] = np.where(sizes @ seen < sizes @ worst, seen, worst[:, None])
    return plausible
