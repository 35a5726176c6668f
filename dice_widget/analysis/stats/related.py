"""The other features that go with a feature beyond chance, and that the model uses."""

from __future__ import annotations

from collections.abc import Hashable

import numpy as np

from dice_widget.analysis.core.binned import COARSE_BINS, FINE_BINS, explained_bins
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.core.usage import in_use
from dice_widget.analysis.ruletree.splits import Sample
from dice_widget.data.broadcasting import unbuffered
from dice_widget.data.feature import Feature
from dice_widget.data.grids.default import nearest_index
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.kernels.trees.bits import packed

_SAMPLE_ROWS = 4000
_MOST_RELATED = 10
#: In standard deviations above chance, and more among many features.
_LEAST_ASSOCIATION = 3.2
#: A sample tells apart this many stretches of an axis, or this many levels.
_STRETCHES = 5
_COMMONEST = 30
#: Chance leaves this many expected rows absent about once in e**7, or 1,000, tries.
LEAST_ABSENT = 7.0


@remembered
def related_features(subject: Subject, name: Hashable, output: int) -> list[Hashable]:
    """The features that go with this one beyond chance and that the model uses, closest first."""
    binned, sample = explained_bins(subject), stretch_sample(subject, name)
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
    return bool(len(values) - np.unique(values, return_counts=True)[1].max() <= LEAST_ABSENT)


def stretch_sample(subject: Subject, name: Hashable) -> Sample:
    """Some rows, with targets that say in which stretch of the feature each lies."""
    feature, rows = subject.dataset.feature(name), explained_bins(subject).rows[:_SAMPLE_ROWS]
    # Whether a combination occurs does not depend on how much its rows weigh.
    return Sample(rows, np.ones(len(rows)), _kinds(feature, feature.at(rows)))


def bin_edges(feature: Feature, values: Floats, most: int) -> Floats:
    """Between levels, or between bins of about equal count that never part equal values."""
    if feature.is_category:
        return np.arange(0.5, len(feature.levels) - 1, dtype=np.float64)
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    gaps = distinct[:-1] / 2 + distinct[1:] / 2
    if len(distinct) <= most:
        return gaps
    shares = counts.cumsum()[:-1] / counts.sum()
    return gaps[np.unique(nearest_index(shares, np.arange(1, most) / most))]


def bin_numbers(edges: Floats, values: Floats) -> Ints:
    """Missing values get a last bin of their own."""
    return np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values))


def _kinds(feature: Feature, values: Floats) -> Floats:
    """Indicators of where the feature lies, scaled so that a split's gain is a chi-square."""
    bins = bin_numbers(bin_edges(feature, values, _STRETCHES), values)
    shares = np.bincount(bins) / len(bins)
    kinds = np.argsort(-shares, kind="stable")[:_COMMONEST]
    kinds = kinds[shares[kinds] > 0]
    return ((kinds[:, None] == bins) / np.sqrt(shares[kinds, None])).T


@unbuffered()
def _association(bins: np.ndarray, kinds: Floats, size: int) -> Floats:
    """Each feature's chi-square against the kinds, in standard deviations above chance."""
    n_rows, is_kind = bins.shape[1], kinds.T > 0
    in_bin = packed(bins[:, None] == np.arange(size, dtype=np.uint8)[:, None])
    in_kind = packed(np.vstack([is_kind, ~is_kind.any(axis=0)]))
    counts = np.einsum("fkbw->fkb", np.bitwise_count(in_bin[:, None] & in_kind[:, None]), dtype=int)
    across, down = counts.sum(axis=1, keepdims=True), counts.sum(axis=2, keepdims=True)
    squares = n_rows * (counts**2 / np.maximum(across * down, 1)).sum(axis=(1, 2)) - n_rows
    freedom = ((across > 0).sum(axis=(1, 2)) - 1) * ((down > 0).sum(axis=(1, 2)) - 1)
    return (squares - freedom) / np.sqrt(2 * np.maximum(freedom, 1))
