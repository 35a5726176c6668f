"""For how many rows each grid value is plausible, given their other features.

A tree on the related features that the model uses sorts the rows into groups. A stretch of the
feature is implausible for a group that has almost no rows there, when by its size it should have
had many.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass

import numpy as np

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.ruletree.conditions import meeting
from dice_widget.analysis.ruletree.grow import Growth, grow
from dice_widget.analysis.ruletree.splits import Limits
from dice_widget.analysis.stats.intervals import best_intervals
from dice_widget.analysis.stats.related import (
    LEAST_ABSENT,
    bin_edges,
    bin_numbers,
    related_features,
    stretch_sample,
)
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, Ints, read_only

_GROWTH = Growth(leaves=12, limits=Limits(rows=8))
_BINS = 60
#: A stretch is almost empty for a group that has under this share of its expected rows there,
#: and is `LEAST_ABSENT` rows short of that.
_EMPTY_SHARE = 0.1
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
    of_row = groups.of_row
    if len(curves.rows) < len(of_row):
        of_row = of_row[np.searchsorted(subject.dataset.rows, curves.rows)]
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
def _groups(subject: Subject, name: Hashable, output: int) -> _Groups:
    dataset = subject.dataset
    feature = dataset.feature(name)
    values, counted = feature.at(dataset.rows), dataset.weights > 0
    related = related_features(subject, name, output)
    if not related:
        return _Groups(np.zeros(len(values), dtype=np.uint8), np.ones((1, 1), bool), np.empty(0))
    edges = bin_edges(feature, values[counted], _BINS)
    bins = bin_numbers(edges, values)
    paths = grow(map(dataset.feature, related), stretch_sample(subject, name), _GROWTH)
    of_row = np.zeros(len(values), dtype=np.uint8)
    counts = np.zeros((len(paths), len(edges) + 2))
    for group, path in enumerate(paths):
        inside = meeting(path, dataset.rows)
        of_row[inside] = group
        counts[group] = np.bincount(bins[inside], counted[inside], counts.shape[1])
    return _Groups(of_row, _plausible(counts, feature.is_category), edges)


def _plausible(counts: Floats, is_category: bool) -> np.ndarray:
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    absent = (expected - counts / _EMPTY_SHARE)[:, :-1]
    if is_category:
        return _plausible_levels(absent < LEAST_ABSENT, counts[:, :-1], expected[:, :-1])
    plausible = np.ones(absent.shape, dtype=bool)
    for group, scores in enumerate(absent):
        for first, last in best_intervals(scores, LEAST_ABSENT):
            plausible[group, first : last + 1] = False
    return plausible


def _plausible_levels(plausible: np.ndarray, counts: Floats, expected: Floats) -> np.ndarray:
    """A level too rare to be missed anywhere is given no more credit than the other levels earn."""
    if plausible.all():
        return plausible
    is_rare = expected.max(axis=0) < LEAST_ABSENT
    sizes = counts.sum(axis=1)
    worst = plausible[:, (sizes @ plausible).argmin()]
    seen = counts[:, is_rare] > 0
    plausible[:, is_rare] = np.where(sizes @ seen < sizes @ worst, seen, worst[:, None])
    return plausible
