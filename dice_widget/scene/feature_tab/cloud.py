"""The curves of the middle pane: as they are, centred, or as slopes."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from PIL import Image

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.effect import Effect
from dice_widget.data.memory import Remembering, remembered
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.scene.drawing.limits import Limits, widened
from dice_widget.scene.drawing.primitives import Picture, Point
from dice_widget.scene.drawing.raster import Canvas, shade
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.feature_tab.coloring import Coloring

#: Twice the pane's usual size, for screens of double density.
PIXELS = 1280, 440
#: Many curves blur together anyway, so they get fewer columns and cost about the same.
_CELLS, _FEWEST_COLUMNS = 5_000_000, 200
_BLOCK_CELLS = 2_000_000
#: The part of the cloud's height that the PDP must span for its shape to be read.
_LEGIBLE = 0.3
#: The shares of curves that may be cut off at each end, and what the PDP must then span.
_TAILS, _ENOUGH = np.array([0, 0.005, 0.02, 0.05]), np.array([_LEGIBLE, _LEGIBLE, 0.25, 0.19])
#: Curves that move by less than this share of their heights are not worth magnifying.
_TRIVIAL = 0.003
#: With so few values, only curves that fan out from one height show who rises and who falls.
_FAN = 3
#: How near the pointer must be to a curve.
_REACH_PIXELS = 8


@dataclass(frozen=True, eq=False)
class Cloud(Remembering):
    effect: Effect
    x_axis: XAxis
    centered: bool = False
    slopes: bool = False

    @property
    def _key(self) -> Hashable:
        return ("slopes", self.effect.window) if self.slopes else ("centered", self.centered)

    @property
    def is_per_unit(self) -> bool:
        """Whether slopes make sense. On a log axis those of the lowest values would dwarf all."""
        return not self.x_axis.slotted and self.x_axis.grid.warp.is_linear

    def shown(self, swept: Floats) -> Floats:
        """Rows of predictions as this cloud draws them."""
        size = len(self.x_axis.x)
        if self.slopes:
            change = self.effect.change
            return change.of(swept[:, :size]) / (change.widths if self.is_per_unit else 1)
        if not self.centered:
            return swept
        if self.x_axis.grid.feature.is_category:  # no level comes first
            return swept - swept.mean(axis=1, keepdims=True)
        return swept - swept[:, :1]

    def mean(self, effect: Effect) -> Floats:
        """The mean curve of `effect`, which may be of some of the rows."""
        return self.shown(swept_pdp(effect)[None])[0]

    def band(self, effect: Effect) -> tuple[Floats, Floats]:
        spread = effect.dice_std if self.slopes and self.is_per_unit else effect.change_std
        mean = self.mean(effect)[: len(spread)]
        return mean - effect.sigma * spread, mean + effect.sigma * spread

    @property
    def ends(self) -> Floats:
        """(2, n): the lowest and the highest value of each curve."""
        return self._ends(self.effect.curves, self._key)

    @remembered
    def _ends(self, curves: Curves, key: Hashable) -> Floats:
        return np.hstack([(block.min(axis=1), block.max(axis=1)) for block in self._blocks()])

    @property
    def thickness(self) -> float:
        """How far apart the highest and the lowest curve ever are."""
        return self._thickness(self.effect.curves, self._key)

    @remembered
    def _thickness(self, curves: Curves, key: Hashable) -> float:
        ends = np.array([(block.min(axis=0), block.max(axis=0)) for block in self._blocks()])
        return float(np.ptp(ends, axis=(0, 1)).max())

    @property
    def extent(self) -> Limits:
        """The heights of the curves, but for a few wild ones that would flatten the rest."""
        (lows, highs), mean = self.ends, self.mean(self.effect)
        noise = self.effect.curves.noise
        if self.slopes and self.is_per_unit:
            noise /= self.effect.change.widths.min()
        bottoms = np.minimum(np.quantile(lows, _TAILS, method="lower"), mean.min())
        tops = np.maximum(np.quantile(highs, 1 - _TAILS, method="higher"), mean.max())
        # No probability is wild: where a few rows move and the rest hardly do, they are the story.
        least = np.ptp(self.ends) / 4 if shows_probabilities(self.effect) else 30 * noise
        chosen = _fewest_cut(tops - bottoms, float(np.ptp(mean)), least)
        return widened(bottoms[chosen], tops[chosen], noise)

    def count_beyond(self, limits: Limits) -> int:
        """How many curves leave an axis with these limits."""
        lows, highs = self.ends
        return int(np.count_nonzero((lows < limits[0]) | (highs > limits[1])))

    def picture(
        self,
        coloring: Coloring,
        size: tuple[int, int] = PIXELS,
        limits: Limits | None = None,
    ) -> Picture:
        """The curves between `limits`, by default `extent`, as an image of `size` pixels."""
        limits, x_axis = limits or self.extent, self.x_axis
        key = (self.effect.curves, self._key, limits, size, x_axis.order.tobytes(), coloring.key)
        render = partial(self._render, coloring, limits, *size)
        bounds = Canvas.bounds(*limits, size[1])
        return Picture(key, (x_axis.low, x_axis.high), bounds, render, coloring.legend)

    def nearest(self, point: Point) -> int | None:
        """The row of X whose curve passes closest to the pointer on screen, if any is near."""
        reach, gaps = _REACH_PIXELS * point.x_per_pixel, []
        for block in self._blocks():
            x, y = self.x_axis.segments(block, point.x - reach, point.x + reach)
            x, y = (x - point.x) / point.x_per_pixel, (y - point.y) / point.y_per_pixel
            gaps.append(_distances(x, y).min(axis=1, initial=np.inf))
        gap = np.concatenate(gaps)
        return int(self.effect.rows[gap.argmin()]) if gap.min() <= _REACH_PIXELS else None

    def crossing(self, x: Limits, y: Limits) -> Ints:
        """The rows of X whose curves pass through a box."""
        hits = []
        for block in self._blocks():
            _, heights = self.x_axis.segments(block, *x)
            hits.append(((heights.max(axis=2) >= y[0]) & (heights.min(axis=2) <= y[1])).any(axis=1))
        return self.effect.rows[np.concatenate(hits)]

    def _blocks(self, members: Ints | None = None) -> Iterator[Floats]:
        swept = self.effect.curves.swept
        size = max(1, _BLOCK_CELLS // swept.shape[1])
        for start in range(0, len(swept if members is None else members), size):
            part = slice(start, start + size)
            yield self.shown(swept[part if members is None else members[part]])

    def _render(self, coloring: Coloring, limits: Limits, width: int, height: int) -> Image.Image:
        if len(self.x_axis.knots[0]):
            width = min(width, max(_CELLS // len(coloring.codes), _FEWEST_COLUMNS))
        canvas = Canvas(self.x_axis, *limits, width, height)
        sizes = np.bincount(coloring.codes)
        groups = np.flatnonzero(sizes)
        members = (np.flatnonzero(coloring.codes == g) if len(groups) > 1 else None for g in groups)
        counts = (canvas.count(self._blocks(rows)) for rows in members)
        return shade(counts, sizes[groups].tolist(), [coloring.colors[g] for g in groups])


def _fewest_cut(heights: Floats, movement: float, least: float) -> int:
    """Which of `_TAILS` to cut, given the cloud's height with each, and the PDP's."""
    is_worthwhile = (heights > least) & ((_TAILS == 0) | (heights < 0.85 * heights[0]))
    heights = np.where(is_worthwhile, heights, np.inf)
    if len(legible := np.flatnonzero(movement >= _ENOUGH * heights)):
        return int(legible[0])
    # The PDP is flat however much is cut, so only curves far from all others go.
    return int(np.argmax(heights <= 1.5 * heights[:-1].min()))


def _distances(x: Floats, y: Floats) -> Floats:
    """From the origin to each segment, whose ends are on the last axis."""
    run, rise = x[..., 1] - x[..., 0], y[..., 1] - y[..., 0]
    along = -(x[..., 0] * run + y[..., 0] * rise) / np.maximum(run**2 + rise**2, 1e-12)
    along = along.clip(0, 1)
    return np.hypot(x[..., 0] + along * run, y[..., 0] + along * rise)


def needs_centering(effects: Sequence[Effect]) -> bool:
    """Whether the curves' heights would hide their shapes, for any of the models."""
    return any(map(_is_hidden_by_heights, effects))


def _is_hidden_by_heights(effect: Effect) -> bool:
    x_axis = XAxis(effect.curves.grid)
    plain, centred = Cloud(effect, x_axis), Cloud(effect, x_axis, centered=True)
    height = np.ptp(plain.ends)
    if np.ptp(swept_pdp(effect)) >= _LEGIBLE * height:
        return False
    if np.ptp(centred.ends) <= max(30 * effect.curves.noise, _TRIVIAL * np.ptp(plain.extent)):
        return False
    if x_axis.is_joined and len(x_axis.x) <= _FAN:
        return True
    # The heights of probabilities are worth keeping, unless much is gained without them.
    gain = 2.5 if shows_probabilities(effect) else 1.25
    return bool(height >= gain * np.ptp(centred.extent))


def shows_probabilities(effect: Effect) -> bool:
    return effect.curves.scale == "response" and effect.subject.model.is_probability


def swept_pdp(effect: Effect) -> Floats:
    """The PDP, followed by the mean for "missing" if there is one."""
    return effect.pdp if effect.missing_pdp is None else np.append(effect.pdp, effect.missing_pdp)
