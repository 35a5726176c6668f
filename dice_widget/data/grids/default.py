"""The default grid on a numeric or time axis: all the data but isolated wild values."""

from __future__ import annotations

import re

import numpy as np

from dice_widget.data.feature import Feature
from dice_widget.data.grids.warp import LINEAR, Warp, around, fitted_warp
from dice_widget.data.tables.base import Floats, Ints

#: With this many values a feature keeps its even grid, so a finer one draws the same picture.
_CONTINUOUS_FROM = 200
_QUANTILES = 201
#: A value with this share of the rows is a heap, as the zeros of an amount are.
_HEAP = 0.05
#: If this many times its even share of the rows lie between two points, half go where rows are.
_OVERFULL = 15
#: A gap isolates what lies beyond it if it is this many times as long as the rest of the axis,
_LINEAR_GAP, _LOG_GAP = 1.5, 0.5
#: and as long as this many steps between values, which the tail of a count is not.
_GAP_STEPS = 25
_LAST_STEPS = 3
#: So many rows at either end may be strays, or one in `_ROWS_PER_STRAY` of a long table.
_STRAYS = 5
_ROWS_PER_STRAY = 20_000
#: They may have this share of the weight.
_HEAVY = 0.01
#: So many codes may fill this share of the rows. More is too much of the feature to leave out.
_CODES = 3
_CODE_SHARE = 0.25
#: The leading digits of codes such as -999, 99, 9998 and 99999.
_CODE = re.compile(r"-9\.0*e|-?9\.9+[78]?0*e")


def default_settings(feature: Feature, resolution: int) -> tuple[Floats, Warp, Floats]:
    """Ascending settings, their axis, and the wild values that were left off."""
    distinct, counts = feature.distinct
    first, stop = _tame_stretch(feature)
    if stop - first < len(distinct) and feature.reader.store.weights is not None:
        first, stop = _with_heavy_rows(feature, first, stop)
    wild = np.append(distinct[:first], distinct[stop:])
    distinct, counts = distinct[first:stop], counts[first:stop]
    if has_few_values(distinct, resolution):
        return *_as_they_are(feature, distinct, counts), wild
    return *_spread(feature, distinct, counts, resolution), wild


def zoomed_settings(
    feature: Feature, resolution: int, low: float, high: float
) -> tuple[Floats, Warp]:
    """The same for a stretch, as far as the data reach."""
    every, counts = feature.distinct
    inside = (every >= low) & (every <= high)
    distinct, counts = every[inside], counts[inside]
    if has_few_values(every, resolution) or not feature.takes_new_values:
        if len(distinct) < 2:
            return distinct, LINEAR
        if has_few_values(distinct, resolution):
            return _as_they_are(feature, distinct, counts)
        return _spread(feature, distinct, counts, resolution)
    low, high = max(low, every[0]), min(high, every[-1])
    if low >= high:
        return distinct, LINEAR
    inner = (distinct > low) & (distinct < high)
    distinct, counts = np.r_[low, distinct[inner], high], np.r_[1, counts[inner], 1]
    return _spread(feature, distinct, counts, resolution)


def has_few_values(distinct: Floats, resolution: int) -> bool:
    """Whether the values themselves make the grid."""
    return len(distinct) < min(resolution, _CONTINUOUS_FROM) or len(distinct) == 2


def held_values(feature: Feature, distinct: Floats, wanted: Floats) -> Floats:
    """The nearest values that the column can hold and the model knows, without repeats."""
    if not feature.takes_new_values:
        return np.unique(distinct[nearest_index(distinct, wanted)])
    assert feature.dtype is not None
    rounded = wanted if feature.dtype.kind == "f" else wanted.round()
    return np.unique(rounded.astype(feature.dtype)).astype(np.float64)


def nearest_index(ascending: Floats, values: Floats) -> np.ndarray:
    return np.searchsorted(ascending[:-1] / 2 + ascending[1:] / 2, values)


def _as_they_are(feature: Feature, distinct: Floats, counts: Ints) -> tuple[Floats, Warp]:
    warp = _warp(feature, _quantiles(distinct, counts))
    return _apart(distinct, warp), warp


def _apart(settings: Floats, warp: Warp) -> Floats:
    """Without those that rounding would put in one place on the axis."""
    x = warp.forward(settings)
    is_new = np.diff(x - x[0], prepend=-np.inf) > 0
    return np.append(settings[is_new][:-1], settings[-1])


def _spread(
    feature: Feature, distinct: Floats, counts: Ints, resolution: int
) -> tuple[Floats, Warp]:
    quantiles = _quantiles(distinct, counts)
    warp = _warp(feature, quantiles)
    ends = warp.forward(distinct[[0, -1]])
    wanted = warp.inverse(np.linspace(ends[0], ends[1], resolution))
    # Tight clusters far apart, which no readable axis spreads out.
    fullest = np.histogram(warp.forward(quantiles), np.linspace(ends[0], ends[1], 101))[0].max()
    if fullest > _OVERFULL * _QUANTILES / 100 and resolution > 3:
        even = warp.inverse(np.linspace(ends[0], ends[1], resolution - resolution // 2))
        by_rank = _quantiles(distinct, counts, resolution // 2 + 2)[1:-1]
        wanted = np.union1d(even, by_rank)
    # The rows of a heap get a point at their very value.
    heaps = distinct[counts >= max(2, _HEAP * counts.sum())]
    wanted[nearest_index(wanted, heaps)] = heaps
    wanted[[0, -1]] = distinct[[0, -1]]
    return _apart(held_values(feature, distinct, wanted), warp), warp


def _warp(feature: Feature, quantiles: Floats) -> Warp:
    """Nobody reads a calendar on a log scale."""
    return LINEAR if feature.kind == "date" else fitted_warp(quantiles)


def _quantiles(distinct: Floats, counts: Ints, size: int = _QUANTILES) -> Floats:
    """From the lowest value to the highest. Heaps are cut down, as no axis can spread one."""
    most = max(1, int(_HEAP * (counts.sum() - counts.max())))
    reached = np.minimum(counts, most)
    reached.cumsum(out=reached)
    ranks = np.ceil(np.linspace(0, reached[-1], size)).astype(np.intp)
    return distinct[np.searchsorted(reached, ranks)]


def _tame_stretch(feature: Feature) -> tuple[int, int]:
    """Where the distinct values start and stop that no wide gap parts from the rest."""
    distinct, counts = feature.distinct
    first = _suspects(feature, distinct, counts)
    stop = len(distinct) - _suspects(feature, distinct[::-1], counts[::-1])
    if stop - first < 2 or stop - first == len(distinct):
        return 0, len(distinct)
    quantiles = _quantiles(distinct[first:stop], counts[first:stop])
    warp = _warp(feature, quantiles)
    if warp.kind == "log":  # zero and below are not infinitely far away
        warp = around(0.0, quantiles)
    x = warp.forward(np.append(distinct[: first + 1], distinct[stop - 1 :]))
    gaps = np.diff(x)
    if np.delete(gaps, first).max() <= min(_LINEAR_GAP, _LOG_GAP) * gaps[first]:
        return 0, len(distinct)  # as is usual, which saves going outward step by step

    def is_near(outer: int, inner: int) -> bool:
        behind = int(np.clip(inner + _LAST_STEPS * (inner - outer), first, stop - 1))
        low, high, *edge = warp.forward(distinct[[first, stop - 1, behind, inner, outer]])
        last_steps, gap = np.abs(np.diff(edge))
        step = (high - low) / (stop - first - 1)
        if not warp.is_linear:
            return gap <= max(_LOG_GAP * (high - low), _GAP_STEPS * step)
        # Steps that are already growing belong to a long tail, of which a small table shows little.
        step = max(step, last_steps / abs(inner - behind))
        return gap <= max(_LINEAR_GAP * (high - low), _GAP_STEPS * step)

    while True:
        if first > 0 and is_near(first - 1, first):
            first -= 1
        elif stop < len(distinct) and is_near(stop, stop - 1):
            stop += 1
        else:
            return first, stop


def _with_heavy_rows(feature: Feature, first: int, stop: int) -> tuple[int, int]:
    """A few rows that carry much of the weight are no strays."""
    counts, totals = feature.distinct[1], feature.totals[1]

    def is_heavy(end: slice) -> bool:
        return totals[end].sum() / totals.sum() > max(_HEAVY, 2 * counts[end].sum() / counts.sum())

    first = 0 if is_heavy(slice(first)) else first
    stop = len(counts) if is_heavy(slice(stop, None)) else stop
    return first, stop


def _suspects(feature: Feature, inward: Floats, counts: Ints) -> int:
    """How many values, from one end inward, are rare or look like codes."""
    n_rows = int(counts.sum())
    others = n_rows - int(counts.max())
    strays = min(max(_STRAYS, others // _ROWS_PER_STRAY), others // 10)
    codes, code_rows = _CODES, _CODE_SHARE * n_rows
    for index, (value, count) in enumerate(zip(inward, counts, strict=True)):
        is_code = feature.kind == "date" or _CODE.match(f"{value:.12e}")
        if count <= strays:
            strays -= count
        elif is_code and count <= code_rows and codes:
            code_rows, codes = code_rows - count, codes - 1
        else:
            return index
    return len(inward)
