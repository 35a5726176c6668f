"""An even grid between two percentiles, as scikit-learn draws it."""

from __future__ import annotations

import numpy as np

from dice_widget.data.feature import Feature
from dice_widget.data.grids.default import has_few_values, held_values
from dice_widget.data.tables.base import Floats, Ints

#: A value this many spans beyond the bulk of the others would flatten the axis,
_OUTLIER_SPANS = 5
#: unless it is within this many of their steps, as in the tail of a count.
_OUTLIER_STEPS = 25
#: Far values that fill more of the rows than this are no outliers.
_OUTLIER_SHARE = 0.25
#: Up to this many far values are always strays.
_STRAYS = 3

Percentiles = tuple[float, float]


def percentile_settings(
    feature: Feature, resolution: int, percentiles: Percentiles
) -> tuple[Floats, Floats]:
    """Ascending settings, and the values that were left off as far outlying."""
    distinct, counts = feature.distinct
    if has_few_values(distinct, resolution):
        near = _near_rows(distinct, counts, percentiles)
        return distinct[near], distinct[~near]

    low, high = _quantiles(distinct, counts, percentiles)
    bulk = _inner_range(distinct, np.ones_like(counts), percentiles)
    if high - low <= (2 * _OUTLIER_SPANS + 1) * (bulk[1] - bulk[0]) or bulk[0] >= bulk[1]:
        return _spread(feature, distinct, counts, resolution, percentiles), distinct[:0]
    # A code such as -999 is common enough to reach the percentiles, and squeezes all the rest.
    near = _within_reach(distinct, *bulk)
    if counts[~near].sum() > _OUTLIER_SHARE * counts.sum():
        return _by_rank(distinct, counts, resolution, percentiles), distinct[:0]
    return _spread(feature, distinct[near], counts[near], resolution, percentiles), distinct[~near]


def _spread(
    feature: Feature, distinct: Floats, counts: Ints, resolution: int, percentiles: Percentiles
) -> Floats:
    low, high = _quantiles(distinct, counts, percentiles)
    share_of_distinct = np.mean((distinct >= low) & (distinct <= high))
    is_swamped = counts.max() > counts.sum() / 2
    if low == high or (is_swamped and share_of_distinct < (percentiles[1] - percentiles[0]) / 4):
        return _by_rank(distinct, counts, resolution, percentiles)
    return held_values(feature, distinct, np.linspace(low, high, resolution))


def _by_rank(distinct: Floats, counts: Ints, resolution: int, percentiles: Percentiles) -> Floats:
    """The commonest value, and points spread evenly over the ranks of the others."""
    commonest = counts.argmax()
    others = np.delete(distinct, commonest)
    ranks = np.linspace(*percentiles, resolution - 1) * (len(others) - 1)
    return np.union1d(others[ranks.round().astype(np.intp)], [distinct[commonest]])


def _at_ranks(distinct: Floats, counts: Ints, ranks: Floats) -> Floats:
    return distinct[np.searchsorted(np.cumsum(counts), ranks, side="right")]


def _quantiles(distinct: Floats, counts: Ints, percentiles: Percentiles) -> Floats:
    """Cunnane's quantiles, so that the grid is the one that scikit-learn draws."""
    n_rows = counts.sum()
    ranks = np.clip(np.array(percentiles) * (n_rows + 0.2) - 0.6, 0, n_rows - 1)
    below, above = _at_ranks(distinct, counts, np.array([np.floor(ranks), np.ceil(ranks)]))
    return below + (ranks % 1) * (above - below)


def _inner_range(distinct: Floats, counts: Ints, percentiles: Percentiles) -> Floats:
    """Quantiles rounded inward to observed values, so that no outlier leaks into them."""
    low, high = np.array(percentiles) * (counts.sum() - 1)
    return _at_ranks(distinct, counts, np.array([np.ceil(low), np.floor(high)]))


def _near_rows(distinct: Floats, counts: Ints, percentiles: Percentiles) -> np.ndarray:
    """Which of a few distinct values lie near those of most rows."""
    ends = _inner_range(distinct, counts, percentiles)
    if ends[0] >= ends[1]:
        others = np.arange(len(counts)) != counts.argmax()
        ends = np.append(
            distinct[~others], _inner_range(distinct[others], counts[others], percentiles)
        )
    near = _within_reach(distinct, ends.min(), ends.max())
    if np.count_nonzero(~near) > max(_STRAYS, _OUTLIER_SHARE * len(distinct)):
        # So many are a long tail, which may hold all that the feature does.
        near |= _within_reach(distinct, *_inner_range(distinct, np.ones_like(counts), (0.1, 0.9)))
    return near


def _within_reach(distinct: Floats, low: float, high: float) -> np.ndarray:
    step = (high - low) / (np.count_nonzero((distinct >= low) & (distinct <= high)) - 1)
    reach = max(_OUTLIER_SPANS * (high - low), _OUTLIER_STEPS * step)
    return (distinct >= low - reach) & (distinct <= high + reach)
