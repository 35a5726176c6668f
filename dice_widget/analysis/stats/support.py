"""For how many rows each grid value is plausible, given their other features.

A tree on the other features sorts the rows into groups. A stretch of the feature is implausible
for a group that has almost no rows there, when by its size it should have had many.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dice_widget.analysis.core.curves import Curves, read_only
from dice_widget.analysis.core.sampling import shuffled
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.ruletree.conditions import meeting
from dice_widget.analysis.ruletree.grow import Growth, grow
from dice_widget.analysis.ruletree.splits import Limits, Sample
from dice_widget.analysis.stats.intervals import best_intervals
from dice_widget.data.dataset import Dataset
from dice_widget.data.feature import Feature
from dice_widget.data.grids.default import nearest_index
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, Ints

_GROWTH = Growth(leaves=12, limits=Limits(rows=8))
_GROWING_ROWS = 4000
_MOST_COLUMNS = 100
_SCREENING_BYTES = 32 << 20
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


@remembered
def support_of(subject: Subject, curves: Curves) -> Floats:
    dataset, settings = subject.dataset, curves.grid.settings
    feature = dataset.feature(curves.grid.feature.name)  # the grid's may have levels without rows
    groups = _groups(subject, feature.name)
    of_row = groups.of_row[np.searchsorted(dataset.rows, curves.rows)]
    shares = np.bincount(of_row, curves.weights, len(groups.plausible))
    plausible = groups.plausible[:, np.searchsorted(groups.edges, settings)]
    support = shares @ plausible / shares.sum()
    low, high = feature.extent
    reach = 0 if feature.is_category else _REACH * (high - low)
    is_near = (settings >= low - reach) & (settings <= high + reach)
    return read_only(np.where(is_near, support.clip(0, 1), 0))


@remembered
def _groups(subject: Subject, name: Hashable) -> _Groups:
    dataset = subject.dataset
    feature = dataset.feature(name)
    values, counted = feature.at(dataset.rows), dataset.weights > 0
    edges = _edges(feature, values[counted], _BINS)
    bins = _bins(edges, values)
    members = shuffled(dataset.weights, _GROWING_ROWS, dataset.seed)
    # Whether a combination occurs does not depend on how much its rows weigh.
    sample = Sample(dataset.rows[members], np.ones(len(members)), _kinds(feature, values[members]))
    paths = grow(_others(dataset, feature, sample), sample, _GROWTH)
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


def _others(dataset: Dataset, feature: Feature, sample: Sample) -> Iterator[Feature]:
    """The other features. Of a wide matrix, those most correlated with the targets."""
    names = [name for name in dataset.varying if name != feature.name]
    if len(names) > _MOST_COLUMNS and not dataset.full.named:
        # Only the rows that choose the splits, so that the others stay a fair check.
        choosing = sample[::2][: _SCREENING_BYTES // dataset.full.bytes_per_row + 1]
        strengths = _correlations(dataset.full.build(choosing.rows), choosing.pulls)
        if strengths is not None:
            best = [strengths[dataset.columns[name][0]] for name in names]
            names = [names[at] for at in np.argsort(best, kind="stable")[-_MOST_COLUMNS:]]
    return map(dataset.feature, names)


def _correlations(matrix: object, centred: Floats) -> Floats | None:
    """Up to a factor, each column's summed squared correlation. None unless all are numbers."""
    dtype = getattr(matrix, "dtype", np.dtype(object))
    if dtype.kind not in "biuf":
        return None
    cells = sparse.csr_array(matrix, dtype=np.float64)
    cells.data[~np.isfinite(cells.data)] = 0
    spreads = (cells * cells).sum(axis=0) - cells.sum(axis=0) ** 2 / len(centred)
    products = np.square(cells.T @ centred).sum(axis=1)
    return np.divide(products, spreads, out=np.zeros(len(spreads)), where=spreads > 0)


def _plausible(counts: Floats, is_category: bool) -> np.ndarray:
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0) / counts.sum())
    absent = (expected - counts / _EMPTY_SHARE)[:, :-1]
    if is_category:
        return absent < _LEAST_ABSENT
    plausible = np.ones(absent.shape, dtype=bool)
    for group, scores in enumerate(absent):
        for first, last in best_intervals(scores, _LEAST_ABSENT):
            plausible[group, first : last + 1] = False
    return plausible
