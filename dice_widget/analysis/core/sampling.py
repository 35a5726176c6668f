"""Seeded samples of rows and grid points, for statistics that need not see them all."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.curves import Curves, totals
from dice_widget.data.grids.default import nearest_index
from dice_widget.data.tables.base import Floats, Ints

_KEY_POINTS = 24


def by_weight(weights: Floats, size: int, rng: np.random.Generator) -> Ints:
    """`size` rows in random order, each as often as its weight asks, so that they count alike."""
    order = rng.permutation(len(weights))
    marks = (np.arange(size) + rng.random()) / size
    reached = np.cumsum(weights[order])
    return rng.permutation(order[np.searchsorted(reached, marks * reached[-1])])


def shuffled(weights: Floats, most: int, seed: int) -> Ints:
    """At most `most` of the rows that have any weight, in random order."""
    return np.random.default_rng(seed).permutation(np.flatnonzero(weights))[:most]


def key_points(curves: Curves, stretch: slice) -> tuple[Ints, Floats]:
    """A few grid points that stand for a stretch, and the share of its rows that each has."""
    points, density = np.arange(len(curves.grid))[stretch], curves.density[stretch]
    if np.count_nonzero(density) < 2:
        density = np.ones(len(density))
    density = density / density.sum()
    # No level can stand in for another.
    if len(points) <= _KEY_POINTS or curves.grid.feature.is_category:
        return points, density
    marks = (np.arange(_KEY_POINTS) + 0.5) / _KEY_POINTS
    # Half by share of rows and half by position, so that thin tails keep some points.
    by_share = np.searchsorted(density.cumsum(), marks[::2])
    kept = np.union1d(by_share, np.linspace(0, len(points) - 1, _KEY_POINTS // 2).astype(int))
    nearest = nearest_index(kept.astype(float), np.arange(len(points), dtype=float))
    return points[kept], totals(nearest, density, len(kept))
