"""The order in which levels that have none of their own are drawn."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.data.grids.grid import Grid
from dice_widget.data.tables.base import Floats, Ints


def level_order(effects: Sequence[Effect]) -> Ints | None:
    """Unordered levels from the lowest PDP to the highest, alike for all the models."""
    grid = effects[0].curves.grid
    if grid.feature.is_ordered:
        return None
    heights = np.zeros(len(grid))
    for effect in effects:
        if (movement := np.ptp(effect.pdp)) > effect.curves.noise:
            heights += (effect.pdp - effect.pdp.min()) / movement
    return ascending_levels(grid, heights)


def ascending_levels(grid: Grid, heights: Floats) -> Ints:
    """By `heights`, which span about 1, with "missing" last."""
    is_missing = np.array([grid.feature.value(setting) is None for setting in grid.settings])
    return np.lexsort((heights.round(9), is_missing))
