"""The plot on a card."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from dice_widget.analysis.core.curves import normalised
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.stats.derivative import DEFAULT_WINDOW
from dice_widget.data.sample import spread_out
from dice_widget.data.tables.base import Ints
from dice_widget.scene.drawing.limits import widened
from dice_widget.scene.drawing.palette import INKS
from dice_widget.scene.drawing.primitives import Mark, Path
from dice_widget.scene.drawing.text_fit import shortened
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.feature_tab.cloud import Cloud
from dice_widget.scene.feature_tab.coloring import coloring
from dice_widget.scene.level_order import level_order

_CLOUD_ROWS = 150
_CLOUD_PIXELS = (340, 140)
_POINTS_KEPT = 32
#: A card spans at least this much of the predictions' spread, so that slight looks slight.
_LEAST_SPAN = 0.15
_LABELS = {"band": "disagreement", "pdp": "PDP", "selected": "PDP of the selected rows"}


class Thumbnail:
    """An effect's centred curves, in a small part of its memory. It refers to no grid or table.

    Attributes
    ----------
    x, y : (float, float)
        The limits of the plot.
    png : bytes
        The cloud, which fills them.
    labels : (str, str, str)
        What goes under the left end, the middle and the right end.
    """

    def __init__(self, effect: Effect) -> None:
        effect = replace(effect, window=DEFAULT_WINDOW)
        curves, x_axis = effect.curves, XAxis(effect.curves.grid, order=level_order([effect]))
        some = effect.of_rows(spread_out(len(effect.rows), _CLOUD_ROWS))
        cloud = Cloud(effect, x_axis, centered=True)
        least = _LEAST_SPAN * effect.subject.spread(curves.output, curves.scale)
        picture = Cloud(some, x_axis, centered=True).picture(
            coloring(None, some.curves, None),
            _CLOUD_PIXELS,
            widened(*cloud.extent, curves.noise, least),
        )
        self.png, self.x, self.y = picture.png(), picture.x, picture.y
        self.labels = _axis_labels(x_axis)

        mean, spread = cloud.mean(effect), effect.change_std
        self._pdp = x_axis.curve(mean)
        # At this size the boxes of a band in slots would only hide the curves.
        self._has_band = not x_axis.slotted
        self._band_middle = x_axis.area(mean[: len(spread)], mean[: len(spread)])
        self._band_reach = x_axis.area(-spread, spread).y

        # A few points of each curve let a selection be drawn without the model.
        size = len(x_axis.x)
        points = spread_out(size, size if x_axis.slotted else _POINTS_KEPT)
        self._points = np.append(points, np.arange(size, len(mean)))
        self._places = x_axis.curve(np.arange(len(mean), dtype=np.float64)).y
        kept = cloud.shown(curves.swept)[:, self._points]
        self._unit = float(np.abs(kept).max()) or 1.0
        self._kept = (kept / self._unit).astype(np.float16)
        self._rows, self._weights = curves.rows, curves.weights

    @property
    def nbytes(self) -> int:
        arrays = (self._kept, self._rows, self._weights, self._places, self._band_reach)
        paths = (*self._pdp, *self._band_middle)
        return len(self.png) + sum(array.nbytes for array in (*arrays, *paths))

    def marks(self, selection: Ints, sigma: float) -> tuple[Mark, ...]:
        """What is drawn over the cloud. `selection` holds positions in X."""
        x, middle = self._band_middle
        paths = {"band": Path(x, middle + sigma * self._band_reach)} if self._has_band else {}
        paths["pdp"] = self._pdp
        members = np.flatnonzero(np.isin(self._rows, selection))
        if len(members):
            mean = self._unit * (normalised(self._weights[members]) @ self._kept[members])
            paths["selected"] = Path(self._pdp.x, np.interp(self._places, self._points, mean))
        return tuple(Mark(name, path, INKS[name], _LABELS[name]) for name, path in paths.items())


def _axis_labels(x_axis: XAxis) -> tuple[str, str, str]:
    grid = x_axis.grid
    first, last = (shortened(grid.text(point), 13) for point in x_axis.order[[0, -1]])
    is_warped = not (x_axis.slotted or grid.warp.is_linear)
    return first, "log" if is_warped else "", f"{last} | missing" if x_axis.has_missing else last
