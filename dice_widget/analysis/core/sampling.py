"""Seeded samples of rows and grid points, for statistics that need not see them all."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.curves import Curves, totals
from dice_widget.data.grids.default import nearest_index
from dice_widget.data.sample import weighted_sample
from dice_widget.data.tables.base import Floats, Ints

_KEY_POINTS = 24


def by_weight(weights: Floats, size: int, rng: np.random.Generator) -> Ints:
    """`size` rows in random order, each as often as its weight asks, so that they count alike."""
    order = rng.permutation(len(weights))
    marks = (np.arange(size) + rng.random()) / size
    reached = np.cumsum(weights[order])
    return rng.permutation(order[np.searchsorted(reached, marks * reached[-1])])


def shuffled(weights: Floats, most: int, seed: int) -> tuple[Ints, Floats]:
    """At most `most` distinct rows in random order, with weights under which they stand for all."""
    rng = np.random.default_rng(seed)
    members, weights = weighted_sample(weights, most, rng)
    order = rng.permutation(len(members))
    return members[order], weights[order]


def key_points(
    curves: Curves, stretch: slice | list[int], most: int = _KEY_POINTS
) -> tuple[Ints, Floats]:
    """A few grid points that stand for a stretch, and the share of its rows that each has."""
    points, density = np.arange(len(curves.grid))[stretch], curves.density[stretch]
    if np.count_nonzero(density) < 2:
        density = np.ones(len(density))
    density = density / density.sum()
    # No level can stand in for another.
    if len(points) <= most or curves.grid.feature.is_category:
        return points, density
    marks = (np.arange(most) + 0.5) / most
    # Half by share of rows and half by position, so that thin tails keep some points.
    by_share = np.searchsorted(density.cumsum(), marks[::2])
    kept = np.union1d(by_share, np.linspace(0, len(points) - 1, most // 2).astype(int))
    nearest = nearest_index(kept.astype(float), np.arange(len(points), dtype=float))
    return points[kept], totals(nearest, density, len(kept))
