"""What clicks and drags do on a model's panes. Each ends in a trait."""

from __future__ import annotations

from collections.abc import Mapping

from dice_widget.scene.drawing.primitives import Point
from dice_widget.scene.feature_tab.panes import Scene
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.views.pane import Drag, PaneView

#: A drag must be this many pixels wide to zoom, or a shaky click would.
_NARROWEST_ZOOM = 8


class Gestures:
    def __init__(self, panes: Mapping[str, PaneView], controller: Controller) -> None:
        self._panes, self._controller = panes, controller
        self._scene: Scene | None = None
        panes["ice"].on_click = self._choose_row

    def follow(self, scene: Scene | None) -> None:
        """Offer what can be done in this scene."""
        self._scene, traits = scene, self._controller.traits
        can_zoom = scene is not None and not scene.x_axis.slotted and "zoom" in traits.controls
        for pane in self._panes.values():
            pane.drag = Drag("range", "drag to zoom", self._zoom) if can_zoom else None
        if traits.drag_to_select:
            self._panes["ice"].drag = Drag("box", "drag to select rows", self._select)
        if "side" in traits.panes and traits.show_verdict:
            self._panes["dice"].drag = Drag("range", "drag to rank partners here", self._rank)

    def _choose_row(self, point: Point) -> None:
        if scene := self._scene:
            self._controller.change(row=scene.cloud.nearest(point))

    def _select(self, start: Point, end: Point) -> None:
        if scene := self._scene:
            rows = scene.cloud.crossing(_ends(start.x, end.x), _ends(start.y, end.y))
            self._controller.change(selection=rows)

    def _rank(self, start: Point, end: Point) -> None:
        if scene := self._scene:
            self._controller.change(between=scene.x_axis.between(*_ends(start.x, end.x)))

    def _zoom(self, start: Point, end: Point) -> None:
        if self._scene is None or abs(end.x - start.x) < _NARROWEST_ZOOM * start.x_per_pixel:
            return
        if zoom := self._scene.x_axis.zoom(*_ends(start.x, end.x)):
            self._controller.change(zoom=zoom)


def _ends(first: float, second: float) -> tuple[float, float]:
    return min(first, second), max(first, second)
