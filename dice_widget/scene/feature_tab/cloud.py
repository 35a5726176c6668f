"""The curves of the middle pane: as they are, centred, or as slopes."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.effect import Effect
from dice_widget.data.memory import Remembering, remembered
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.scene.drawing.primitives import Picture
from dice_widget.scene.drawing.raster import Canvas, shade
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.feature_tab.coloring import Coloring

#: Twice the pane's usual size, for screens of double density.
_WIDTH, _HEIGHT = 1280, 440
#: Many curves blur together anyway, so they get fewer columns and cost about the same.
_CELLS, _FEWEST_COLUMNS = 5_000_000, 200
_BLOCK_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class Cloud(Remembering):
    effect: Effect
    x_axis: XAxis
    centered: bool = False
    slopes: bool = False

    @property
    def _key(self) -> Hashable:
        return ("slopes", self.effect.window) if self.slopes else ("centered", self.centered)

    def shown(self, swept: Floats) -> Floats:
        """Rows of predictions as this cloud draws them."""
        size = len(self.x_axis.x)
        if self.slopes:
            change = self.effect.change
            return change.of(swept[:, :size]) / (1 if self.x_axis.slotted else change.widths)
        if not self.centered:
            return swept
        if self.x_axis.grid.feature.is_category:  # no level comes first
            return swept - swept.mean(axis=1, keepdims=True)
        return swept - swept[:, :1]

    def mean(self, effect: Effect) -> Floats:
        """The mean curve of `effect`, which may be of some of the rows."""
        return self.shown(swept_pdp(effect)[None])[0]

    def band(self, effect: Effect) -> tuple[Floats, Floats]:
        spread = effect.dice_std if self.slopes and not self.x_axis.slotted else effect.change_std
        mean = self.mean(effect)[: len(spread)]
        return mean - effect.sigma * spread, mean + effect.sigma * spread

    @property
    def extent(self) -> tuple[float, float]:
        """The lowest and highest value, kept far enough apart that rounding does not show."""
        return self._extent(self.effect.curves, self._key)

    @remembered
    def _extent(self, curves: Curves, key: Hashable) -> tuple[float, float]:
        ends = np.array([(block.min(), block.max()) for block in self._blocks()])
        noise = curves.noise
        if self.slopes and not self.x_axis.slotted:
            noise /= self.effect.change.widths.min()
        return widened(ends.min(), ends.max(), noise)

    def picture(self, coloring: Coloring, size: tuple[int, int] = (_WIDTH, _HEIGHT)) -> Picture:
        key = (self.effect.curves, self._key, coloring.colors, coloring.groups.tobytes())
        bounds = Canvas.bounds(*self.extent, size[1])
        render = partial(self._render, coloring, *size)
        return Picture(key, (self.x_axis.low, self.x_axis.high), bounds, render)

    def nearest(self, x: float, y: float, within: float) -> int | None:
        """The row of X whose curve passes closest to a point, if any passes `within` it."""
        gaps = np.concatenate([np.abs(self.x_axis.read(block, x) - y) for block in self._blocks()])
        return int(self.effect.rows[gaps.argmin()]) if gaps.min() <= within else None

    def crossing(self, x: tuple[float, float], y: tuple[float, float]) -> Ints:
        """The rows of X whose curves pass through a box."""
        inside = self.x_axis.points_within(*x)
        hits = []
        for block in self._blocks():
            heights = np.column_stack(
                [block[:, inside], *(self.x_axis.read(block, at) for at in x)]
            )
            if self.x_axis.slotted:
                hits.append(((heights >= y[0]) & (heights <= y[1])).any(axis=1))
            else:
                hits.append((heights.max(axis=1) >= y[0]) & (heights.min(axis=1) <= y[1]))
        return self.effect.rows[np.concatenate(hits)]

    def _blocks(self, members: Ints | None = None) -> Iterator[Floats]:
        swept = self.effect.curves.swept
        size = max(1, _BLOCK_CELLS // swept.shape[1])
        for start in range(0, len(swept if members is None else members), size):
            part = slice(start, start + size)
            yield self.shown(swept[part if members is None else members[part]])

    def _render(self, coloring: Coloring, width: int, height: int) -> Image.Image:
        n_rows = len(coloring.groups)
        if not self.x_axis.slotted:
            width = min(width, max(_CELLS // n_rows, _FEWEST_COLUMNS))
        canvas = Canvas(self.x_axis, *self.extent, width, height)
        sizes = np.bincount(coloring.groups)
        groups = np.flatnonzero(sizes)
        members = (
            np.flatnonzero(coloring.groups == g) if len(groups) > 1 else None for g in groups
        )
        counts = (canvas.count(self._blocks(rows)) for rows in members)
        return shade(counts, sizes[groups].tolist(), [coloring.colors[g] for g in groups])


def swept_pdp(effect: Effect) -> Floats:
    """The PDP, followed by the mean for "missing" if there is one."""
    return effect.pdp if effect.missing_pdp is None else np.append(effect.pdp, effect.missing_pdp)


def widened(low: float, high: float, noise: float, least: float = 0.0) -> tuple[float, float]:
    """A range of at least `least` around the same middle. A flat one gets a span of its own."""
    middle = (low + high) / 2
    span = max(high - low, least)
    if span <= 30 * noise:
        span = (
            max(abs(middle) / 5, 1000 * noise)
            if abs(middle) > 30 * noise
            else max(1.0, 1000 * noise)
        )
    return float(middle - span / 2), float(middle + span / 2)
