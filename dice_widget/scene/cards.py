"""Small plots: a feature's card in the overview, and a subgroup's PDP."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from dice_widget.analysis.core.curves import normalised
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.regions import Region
from dice_widget.analysis.stats.derivative import DEFAULT_WINDOW
from dice_widget.data.tables.base import Floats
from dice_widget.scene.drawing.palette import GREY, INKS, Ink
from dice_widget.scene.drawing.primitives import Axis, Path
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.feature_tab.cloud import Cloud, swept_pdp, widened
from dice_widget.scene.feature_tab.coloring import coloring

_CLOUD_ROWS = 400
_CLOUD_PIXELS = (320, 150)
_POINTS_KEPT = 32


class Thumbnail:
    """What a card needs of an effect, in a small part of its memory."""

    def __init__(self, effect: Effect) -> None:
        effect = replace(effect, window=DEFAULT_WINDOW)
        self._x_axis = XAxis(effect.curves.grid)
        self._pdp, self._spread = swept_pdp(effect), effect.change_std
        self._rows, self._weights = effect.rows, effect.curves.weights
        some = effect.of_rows(_evenly(len(effect.rows), _CLOUD_ROWS))
        picture = Cloud(some, self._x_axis).picture(
            coloring(None, some.curves, None), _CLOUD_PIXELS
        )
        self.png = picture.png()
        self.x, self.y = Axis(*picture.x, (), ()), Axis(*picture.y, (), ())

        # A byte for each of a few points lets a selection be drawn without the model.
        size = len(self._x_axis.x)
        self._points = _evenly(size, size if self._x_axis.slotted else _POINTS_KEPT)
        kept = effect.ice[:, self._points]
        self._lowest, self._unit = kept.min(), np.ptp(kept) / 255 or 1.0
        self._bytes = ((kept - self._lowest) / self._unit + 0.5).astype(np.uint8)

    def paths(self, selected: np.ndarray, sigma: float) -> dict[str, Path]:
        """By ink. `selected` has a flag for each row of X."""
        x_axis = self._x_axis
        mean, reach = self._pdp[: len(x_axis.x)], sigma * self._spread
        paths = {"band": x_axis.area(mean - reach, mean + reach), "pdp": x_axis.line(self._pdp)}
        members = np.flatnonzero(selected[self._rows])
        if len(members):
            steps = normalised(self._weights[members]) @ self._bytes[members]
            own = np.interp(x_axis.x, x_axis.x[self._points], self._lowest + self._unit * steps)
            paths["selected"] = x_axis.line(own)
        return paths

    def svg(self, paths: dict[str, Path]) -> str:
        image = (
            '<image width="1000" height="1000" preserveAspectRatio="none" '
            f'href="data:image/png;base64,{base64.b64encode(self.png).decode()}"/>'
        )
        inked = [(path, INKS[name]) for name, path in paths.items()]
        return _svg(self._x_axis, self.y.low, self.y.high, inked, image)


class Card(NamedTuple):
    """A feature in the overview. Without a `plot`, its `lines` say why."""

    title: str
    plot: Thumbnail | None
    paths: dict[str, Path]
    lines: list[str]
    color: str


def subgroup_svgs(effect: Effect, regions: Sequence[Region]) -> list[str]:
    """Each subgroup's PDP against everyone's, on one scale."""
    x_axis = XAxis(effect.curves.grid, with_missing=False)
    values = np.concatenate([effect.pdp, *(region.effect.pdp for region in regions)])
    low, high = widened(values.min(), values.max(), effect.curves.noise)
    everyone = (x_axis.line(effect.pdp), Ink(GREY, 1.5))
    return [
        _svg(x_axis, low, high, [everyone, (x_axis.line(region.effect.pdp), INKS["selected"])])
        for region in regions
    ]


def _evenly(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)


def _svg(
    x_axis: XAxis, low: float, high: float, paths: list[tuple[Path, Ink]], under: str = ""
) -> str:
    across, down = Axis(x_axis.low, x_axis.high, (), ()), Axis(high, low, (), ())
    drawn = [
        f'<path d="{_outline(across.share(x), down.share(y))}" stroke="{ink.color}" '
        f'stroke-width="{ink.width * 0.75:g}" fill="{ink.color}" fill-opacity="{ink.fill}" '
        'vector-effect="non-scaling-stroke"/>'
        for (x, y), ink in paths
    ]
    return (
        '<svg class="dice-mini" viewBox="0 -40 1000 1080" preserveAspectRatio="none">'
        f"{under}{''.join(drawn)}</svg>"
    )


def _outline(x: Floats, y: Floats) -> str:
    drawn = np.isfinite(y)
    starts = ~np.append(False, drawn[:-1])[drawn]
    points = (1000 * np.column_stack([x, y])[drawn]).round().astype(int).tolist()
    return "".join(
        f"{'M' if start else ' '}{a},{b}" for start, (a, b) in zip(starts, points, strict=True)
    )
