"""What the pointer does on the panes: hover, click and brush, each ending in a trait."""

from __future__ import annotations

from typing import Any

import bqplot
import numpy as np
from bqplot.interacts import BrushIntervalSelector, BrushSelector

from dice_widget.scene.drawing.palette import GREY, PINK
from dice_widget.scene.feature_tab.panes import Scene
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.factory import Component
from dice_widget.ui.views.pane import EXTENT, PaneView

#: How near the pointer must be to a curve, as a share of the pane's height.
_REACH = 0.04
_SENSORS = (30, 14)


class CloudGestures(Component):
    def __init__(self, pane: PaneView, controller: Controller) -> None:
        self._pane, self._controller = pane, controller
        self.scene: Scene | None = None
        # An image reports clicks but no hovering, so a lattice of invisible dots does that.
        x, y = np.meshgrid(*((np.arange(count) + 0.5) / count * EXTENT for count in _SENSORS))
        self._sensors = bqplot.Scatter(
            x=x.ravel(), y=y.ravel(), scales=pane.scales, marker="square", default_size=90,
            opacities=[0.0], interactions={},
        )  # fmt: skip
        self._sensors.on_hover(lambda _, event: self._point("_hovered", event["data"], "x", "y"))
        self._sensors.on_element_click(lambda _, event: self._point("row", event["data"], "x", "y"))
        assert pane.image is not None
        pane.image.on_element_click(
            lambda _, event: self._point("row", event["data"], "click_x", "click_y")
        )
        self._brush = BrushSelector(x_scale=pane.x.scale, y_scale=pane.y.scale, color=PINK)
        self._brush.observe(self._brushed, "brushing")

    def show(self) -> None:
        # The dots come last, so that the page need not build all at one go.
        figure, is_on_screen = self._pane.figure, getattr(self._controller.traits, "_view_count", 0)
        if is_on_screen and self._sensors not in figure.marks:
            figure.marks = [*figure.marks, self._sensors]
        # A brush swallows clicks and hovers, so it is there only when asked for.
        figure.interaction = self._brush if self._controller.traits.drag_to_select else None

    def _point(self, trait: str, data: dict[str, float], x_key: str, y_key: str) -> None:
        x, y = self._pane.x, self._pane.y
        if self.scene and y.axis:
            reach = _REACH * (y.axis.high - y.axis.low)
            row = self.scene.cloud.nearest(x.position(data[x_key]), y.position(data[y_key]), reach)
            self._controller.change(**{"_hovered": None, trait: row})

    def _brushed(self, change: Any) -> None:
        brush, pane = self._brush, self._pane
        if change.new or not self.scene:
            return
        rows = np.empty(0, dtype=np.intp)
        if brush.selected_x is not None and len(brush.selected_x):
            left, right = sorted(map(pane.x.position, brush.selected_x))
            bottom, top = sorted(map(pane.y.position, brush.selected_y))
            rows = self.scene.cloud.crossing((left, right), (bottom, top))
        brush.selected = None
        self._controller.change(selection=rows)


class RangeBrush(Component):
    def __init__(self, pane: PaneView, controller: Controller) -> None:
        self._pane, self._controller = pane, controller
        self.scene: Scene | None = None
        self._brush = BrushIntervalSelector(scale=pane.x.scale, color=GREY)
        self._brush.observe(self._brushed, "brushing")
        pane.figure.interaction = self._brush

    def _brushed(self, change: Any) -> None:
        ends = self._brush.selected
        if change.new or not self.scene:
            return
        between = None
        if ends is not None and len(ends):
            between = self.scene.x_axis.between(*sorted(map(self._pane.x.position, ends)))
        # The range is drawn from the trait, so the brush keeps no copy of it.
        self._brush.selected = None
        self._controller.change(between=between)
