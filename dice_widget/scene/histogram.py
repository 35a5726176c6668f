"""Where the rows' own values lie along the axis."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.curves import Curves
from dice_widget.scene.shapes import Path
from dice_widget.scene.track import Track

_BINS = 40


def histogram(track: Track, curves: Curves, bottom: float, height: float) -> Path:
    own = track.own_x(curves.rows)
    shares = np.array([curves.weights[own == dash].sum() for dash in track.dashes])
    left, right = track.dashes - track.half, track.dashes + track.half
    if not track.slotted:
        edges = _edges(track)
        counted = np.histogram(own, edges, weights=curves.weights)[0]
        drawn = np.clip(edges, track.x[0], track.x[-1])
        gaps = np.diff(drawn) / 16
        left, right = np.append(drawn[:-1] + gaps, left), np.append(drawn[1:] - gaps, right)
        # The bar for "missing" stops at the tallest, or it would flatten the others.
        shares = np.append(counted, np.minimum(shares, counted.max() or 1))
    held = shares > 0
    # A bar never vanishes beside a much taller one.
    heights = np.maximum(shares[held] / (shares.max() or 1), 0.04)
    return Path.of_boxes(left[held], right[held], np.array(bottom), bottom + height * heights)


def _edges(track: Track) -> np.ndarray:
    low, high = track.x[0], track.x[-1]
    distinct = track.grid.feature.distinct[0]
    distinct = distinct[(distinct >= low) & (distinct <= high)]
    width = (high - low) / _BINS
    if 1 < len(distinct) <= 10 * _BINS:
        # Whole steps to a bin, or rounded values would draw a comb.
        step = np.median(np.diff(distinct))
        width, low = step * np.ceil(width / step), distinct[0] - step / 2
    return low + width * np.arange(np.ceil((high - low) / width - 1e-9) + 1)
