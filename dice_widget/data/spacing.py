"""Where the points of a default grid go on a numeric or time axis."""

from __future__ import annotations

import numpy as np

from dice_widget.data.feature import Feature
from dice_widget.data.table import Floats

#: A value this many spans beyond the percentile range would flatten the axis.
_OUTLIER_SPANS = 5
#: With this many values a feature keeps its even grid, so a finer one draws the same picture.
_CONTINUOUS_FROM = 200


def default_positions(
    feature: Feature, resolution: int, percentiles: tuple[float, float]
) -> tuple[Floats, str]:
    """Ascending positions, and a note on any values that were left off."""
    distinct, counts = feature.distinct
    values = feature.values[np.isfinite(feature.values)]
    commonest = distinct[counts.argmax()]
    if len(distinct) < min(resolution, _CONTINUOUS_FROM) or len(distinct) == 2:
        return _without_outliers(distinct, values, commonest, percentiles)

    low, high = _quantiles(values, percentiles)
    share_of_distinct = np.mean((distinct >= low) & (distinct <= high))
    swamped = counts.max() > len(values) / 2 and share_of_distinct < np.ptp(percentiles) / 4
    if swamped or low == high:
        # One value fills the percentile range, so spread the points over the others.
        shares = np.linspace(*percentiles, resolution - 1)
        return np.union1d(np.quantile(distinct, shares, method="nearest"), [commonest]), ""
    even = np.linspace(low, high, resolution)
    if feature.dtype is None:
        return np.unique(distinct[nearest_index(distinct, even)]), ""
    rounded = even if feature.dtype.kind == "f" else even.round()
    return np.unique(rounded.astype(feature.dtype)).astype(np.float64), ""


def nearest_index(ascending: Floats, values: Floats) -> np.ndarray:
    return np.searchsorted(ascending[:-1] / 2 + ascending[1:] / 2, values)


def _quantiles(values: Floats, percentiles: tuple[float, float]) -> Floats:
    """Cunnane's quantiles, so that the grid is the one that scikit-learn draws."""
    n, shares = len(values), np.array(percentiles)
    return np.quantile(values, np.clip((shares * (n + 0.2) - 0.6) / (n - 1), 0, 1))


def _without_outliers(
    distinct: Floats, values: Floats, commonest: float, percentiles: tuple[float, float]
) -> tuple[Floats, str]:
    low, high = _inner_range(values, percentiles)
    if low >= high:
        others = _inner_range(values[values != commonest], percentiles)
        low, high = min(commonest, *others), max(commonest, *others)
    reach = _OUTLIER_SPANS * (high - low)
    kept = distinct[(distinct >= low - reach) & (distinct <= high + reach)]
    dropped = len(distinct) - len(kept)
    plural = "s" if dropped > 1 else ""
    return kept, f"{dropped} far outlying value{plural} left off the axis" if dropped else ""


def _inner_range(values: Floats, percentiles: tuple[float, float]) -> tuple[float, float]:
    """Quantiles rounded inward to observed values, so that no outlier leaks into them."""
    return (
        float(np.quantile(values, percentiles[0], method="higher")),
        float(np.quantile(values, percentiles[1], method="lower")),
    )
