"""Seeded samples of rows and grid points, for statistics that need not see them all."""

from __future__ import annotations

import numpy as np

from dice_widget.data.table import Floats, Ints


def by_weight(weights: Floats, size: int, rng: np.random.Generator) -> Ints:
    """`size` rows in random order, each as often as its weight asks, so that they count alike."""
    order = rng.permutation(len(weights))
    marks = (np.arange(size) + rng.random()) / size
    totals = np.cumsum(weights[order])
    return rng.permutation(order[np.searchsorted(totals, marks * totals[-1])])


def thinned(density: Floats, most: int) -> tuple[Ints, Floats]:
    """At most `most` grid points that stand for all, and the share of rows that each stands for."""
    if not density.any():
        density = np.ones(len(density))
    if len(density) <= most:
        return np.arange(len(density)), density / density.sum()
    totals = np.cumsum(density)
    marks = (np.arange(most) + 0.5) / most
    # Half by share of rows and half by position, so that thin tails keep some points.
    points = np.union1d(
        np.searchsorted(totals, marks[::2] * totals[-1]), (marks[1::2] * len(density)).astype(int)
    )
    nearest = np.searchsorted((points[:-1] + points[1:]) / 2, np.arange(len(density)))
    return points, np.bincount(nearest, density, len(points)) / totals[-1]
