"""A pair of a number and a few levels, as one line for each level."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from dice_widget.analysis.joint import Joint
from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.palette import GREY, LEVELS, Ink
from dice_widget.scene.drawing.primitives import Entry, Mark, Pane, Path, Point, Readout
from dice_widget.scene.drawing.text_fit import shortened
from dice_widget.scene.drawing.ticks import value_axis
from dice_widget.scene.feature_tab.coloring import group_colors
from dice_widget.scene.pair_tab.surface import Surface

_MARGIN = 0.06
_LEGEND_LETTERS = 60


def side_along(joint: Joint) -> int | None:
    """Which of the two features lines can run along. None if the other has too many values."""
    for along, levels in ((0, 1), (1, 0)):
        are_few = joint.axes[levels].is_discrete and joint.swept.shape[levels] <= len(LEVELS)
        is_longer = joint.swept.shape[along] >= joint.swept.shape[levels]
        is_number = not joint.axes[along].feature.is_category
        if are_few and is_number and (is_longer or joint.axes[levels].feature.is_category):
            return along
    return None


@dataclass(frozen=True)
class LevelLines:
    """Each line is solid as far as the rows of its level reach, and dashed beyond."""

    surface: Surface
    along: int

    def pane(self, width: float) -> Pane:
        """For a plot of about this many pixels."""
        surface = self.surface
        x_axis, levels = surface.cells[self.along].x_axis, surface.cells[1 - self.along]
        solid, dashed = [], []
        lines = zip(self._by_level(surface.values), self._by_level(surface.counts), strict=True)
        for level, (values, counts) in enumerate(lines):
            is_reached = _reached(counts, len(x_axis.x))
            # With many or long labels, only the first names the feature.
            is_named = level == 0 or len(levels) * len(levels.setting(level)) <= _LEGEND_LETTERS
            value = shortened(levels.x_axis.grid.text(level), 26)
            label = levels.setting(level) if is_named else value
            path = x_axis.curve(np.where(is_reached, values, np.nan))
            solid.append(Mark(f"level {level}", path, self._ink(level), label))
            if not is_reached.all():
                ink = replace(self._ink(level), width=1.2, dashed=True)
                dashed.append(Mark(f"beyond {level}", x_axis.curve(values), ink))
        marks = [*dashed, *reversed(solid)]
        if dashed:
            nowhere = Path.of_pieces(np.array([np.nan]), np.array([np.nan]))
            marks.insert(0, Mark("key", nowhere, Ink(GREY, 1.2, dashed=True), "no such rows"))
        low, high = surface.limits
        y = value_axis(low - _MARGIN * (high - low), high + _MARGIN * (high - low), count=7)
        if surface.is_interaction:
            zero = Path.of_pieces(np.array([x_axis.low, x_axis.high]), np.zeros(1))
            marks.insert(0, Mark("zero", zero, Ink(GREY, 1)))
        return Pane(surface.title, x_axis.fitted(width), y, marks, read=self._read)

    def _by_level(self, table: Floats) -> Floats:
        return table if self.along else table.T

    def _ink(self, level: int) -> Ink:
        """As when the Feature tab's curves are coloured by the same feature."""
        levels = self.surface.cells[1 - self.along]
        grid = levels.x_axis.grid
        n_named = len(grid) - (None in grid.feature.levels)
        return Ink(group_colors(len(levels), n_named, grid.feature.is_ordered)[level], 2.4)

    def _read(self, point: Point) -> Readout:
        surface = self.surface
        along, levels = surface.cells[self.along], surface.cells[1 - self.along]
        at = along.x_axis.point_at(point.x)
        values = self._by_level(surface.values)[:, at]
        entries = [
            Entry(
                levels.setting(level),
                surface.text(values[level], signed=surface.is_interaction),
                self._ink(level),
            )
            for level in np.argsort(-values, kind="stable")
        ]
        return Readout(along.setting(at), entries, x=float(along.x_axis.places[at]))


def _reached(counts: Floats, n_points: int) -> np.ndarray:
    """The points from the first to the last that has rows, and "missing" if it has any."""
    held = counts > 0
    on_axis = held[:n_points]
    between = np.maximum.accumulate(on_axis) & np.maximum.accumulate(on_axis[::-1])[::-1]
    return np.append(between, held[n_points:])
