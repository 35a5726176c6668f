"""The first tab: each model's panes, the side column and the small print."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

import ipywidgets

from dice_widget.scene import html
from dice_widget.scene.drawing.x_axis import USUAL_WIDTH
from dice_widget.scene.feature_tab.panes import Scene
from dice_widget.scene.notes import scope_line
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.feature_results import evidence_needs, feature_needs, feature_scenes
from dice_widget.ui.compute.needs import Need
from dice_widget.ui.compute.side_results import side_needs
from dice_widget.ui.controls.factory import Component, WidgetFactory, set_class
from dice_widget.ui.views.model_column import ModelColumn
from dice_widget.ui.views.pane import PaneView, left_margin
from dice_widget.ui.views.side_column import SideColumn

#: In pixels: the least width of a model's column, its usual margins, and the gap to the next.
_NARROWEST, _MARGINS, _GAP = 270, 74, 12


class FeatureTab(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller) -> None:
        self._controller = controller
        self.columns = {
            model: ModelColumn(factory, controller, model) for model in controller.traits.explainers
        }
        self._side = SideColumn(factory, controller)
        self._footer = factory.html()
        views = [column.view for column in self.columns.values()]
        self._grid = ipywidgets.Box(views, _dom_classes=["dice-stacks"])
        self._zoom_out = factory.button(
            "Zoom out", "Show the whole axis again", lambda: controller.change(zoom=None)
        )
        self._last_line = factory.box("dice-last-line")
        self._plots = ipywidgets.Box([self._grid, self._last_line], _dom_classes=["dice-plots"])
        self.view = factory.box("dice-columns")
        self._width: float = USUAL_WIDTH / len(views) ** 0.6
        for pane in next(iter(self.columns.values())).panes.values():
            pane.on_resize = partial(self._fit, pane)

    def needs(self) -> Iterator[Need[Any]]:
        yield from feature_needs(self._controller)
        yield from side_needs(self._controller)
        yield from evidence_needs(self._controller)

    def show(self) -> None:
        controller, traits = self._controller, self._controller.traits
        scenes = feature_scenes(controller)
        # Until the new curves come the old ones fade out, which a quick model never lets begin.
        waiting = not scenes and controller.is_working and bool(self.view.children)
        if not waiting:
            self._show_columns(scenes)
            focus = scenes.get(traits.focus)
            self._footer.value = html.text(scope_line(scenes), "dice-quiet dice-scope")
            is_zoomed = traits.zoom is not None and "zoom" in traits.controls
            self._last_line.children = (
                (self._footer, self._zoom_out) if is_zoomed else (self._footer,)
            )
            self._side.show(focus.effect if focus else None)
            has_side = "side" in traits.panes
            self.view.children = (self._plots, self._side.view) if has_side else (self._plots,)
        set_class(self.view, "dice-stale", not scenes)

    def _show_columns(self, scenes: dict[Hashable, Scene]) -> None:
        beside = list(scenes.values())
        panes = {model: scene.panes(beside, self._width) for model, scene in scenes.items()}
        left = left_margin([pane for each in panes.values() for pane in each.values()])
        for model, column in self.columns.items():
            column.show(scenes.get(model), panes.get(model, {}), left)
        # Columns wrap before they are too narrow for their labels, and the side column first.
        least = max([_NARROWEST, *(scene.x_axis.least_width + _MARGINS for scene in beside)])
        self._grid.layout.grid_template_columns = (
            f"repeat(auto-fit, minmax(min({least}px, 100%), 1fr))"
        )
        self._plots.layout.flex = f"1000 1 {max(440, (least + _GAP) * len(self.columns))}px"

    def _fit(self, pane: PaneView) -> None:
        """Label the axes for the width that they have on the page."""
        with self._controller.lock:
            self._width = max((pane.width or 0) - _MARGINS, 60)
            scenes = feature_scenes(self._controller)
            shown = (scene.x_axis.fitted(self._width) for scene in scenes.values())
            if any(axis != pane.x.axis for axis in shown):
                self._show_columns(scenes)
