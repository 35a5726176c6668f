"""Where the rows' own values lie along the axis."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.curves import Curves
from dice_widget.scene.drawing.primitives import Path
from dice_widget.scene.drawing.x_axis import XAxis

_BINS = 40


def histogram(x_axis: XAxis, curves: Curves, bottom: float, height: float) -> Path:
    own = x_axis.own_x(curves.rows)
    dashes = x_axis.places[0 if x_axis.slotted else len(x_axis.x) :]
    shares = np.array([curves.weights[own == dash].sum() for dash in dashes])
    left, right = dashes - x_axis.half, dashes + x_axis.half
    if not x_axis.slotted:
        edges = _edges(x_axis)
        counted = np.histogram(own, edges, weights=curves.weights)[0]
        drawn = np.clip(edges, x_axis.x[0], x_axis.x[-1])
        gaps = np.diff(drawn) / 16
        left, right = np.append(drawn[:-1] + gaps, left), np.append(drawn[1:] - gaps, right)
        # The bar for "missing" stops at the tallest, or it would flatten the others.
        shares = np.append(counted, np.minimum(shares, counted.max() or 1))
    held = shares > 0
    # A bar never vanishes beside a much taller one.
    heights = np.maximum(shares[held] / (shares.max() or 1), 0.04)
    return Path.of_boxes(left[held], right[held], np.array(bottom), bottom + height * heights)


def _edges(x_axis: XAxis) -> np.ndarray:
    low, high = x_axis.x[0], x_axis.x[-1]
    distinct = x_axis.grid.feature.distinct[0]
    distinct = distinct[(distinct >= low) & (distinct <= high)]
    width = (high - low) / _BINS
    if x_axis.grid.warp.is_linear and 1 < len(distinct) <= 10 * _BINS:
        # Whole steps to a bin, or rounded values would draw a comb.
        step = np.median(np.diff(distinct))
        width, low = step * np.ceil(width / step), distinct[0] - step / 2
    return low + width * np.arange(np.ceil((high - low) / width - 1e-9) + 1)
