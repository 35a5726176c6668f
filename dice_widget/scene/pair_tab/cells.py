"""A pair's grid as cells on the screen, and the rows that lie in them."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.curves import totals
from dice_widget.analysis.joint import Joint
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.scene.drawing.text_fit import shortened
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.level_order import ascending_levels


class Cells:
    """The stretch of an axis that each point of one of a pair's grids stands for.

    Attributes
    ----------
    starts, ends : ndarray of shape (G,) or (G + 1,)
        By point, with "missing" last.
    """

    def __init__(self, joint: Joint, side: int) -> None:
        grid = joint.axes[side]
        own_pdp = (joint.pdp - joint.interaction).mean(axis=1 - side)
        order = (
            None
            if grid.feature.is_ordered
            else ascending_levels(grid, own_pdp / (joint.spread or 1))
        )
        x_axis = self.x_axis = XAxis(grid, order=order)
        ranks = np.argsort(x_axis.order)
        self.starts, self.ends = x_axis.edges[:-1][ranks], x_axis.edges[1:][ranks]
        if x_axis.has_missing:
            self.starts = np.append(self.starts, 2 * x_axis.places[-1] - x_axis.high)
            self.ends = np.append(self.ends, x_axis.high)
        self.centres = (self.starts + self.ends) / 2

    def __len__(self) -> int:
        return len(self.starts)

    def at(self, positions: Floats) -> Ints:
        """The point whose cell holds each position, or -1."""
        ascending = np.argsort(self.starts)
        points = ascending[np.searchsorted(self.starts[ascending], positions, side="right") - 1]
        is_inside = (positions >= self.starts[points]) & (positions <= self.ends[points])
        return np.where(is_inside, points, -1)

    def setting(self, point: int) -> str:
        grid = self.x_axis.grid
        return f"{shortened(grid.feature.title, 30)} = {grid.text(point)}"


def row_counts(joint: Joint, first: Cells, second: Cells) -> Floats:
    """The explained rows in each cell, by weights whose mean is 1.

    `Joint.density` will not do: it piles the rows beyond the axes onto the cells at the edge.
    """
    dataset = joint.subject.dataset
    across, up = (cells.at(cells.x_axis.own_x(dataset.rows)) for cells in (first, second))
    places = np.where((across >= 0) & (up >= 0), across * len(second) + up, -1)
    counts = totals(places, dataset.weights * len(dataset.rows), len(first) * len(second))
    return counts.reshape(len(first), len(second)).round(6)
