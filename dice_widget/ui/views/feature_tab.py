"""The first tab: each model's panes, the side column and the small print."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dice_widget.scene import html
from dice_widget.scene.feature_tab.panes import Scene
from dice_widget.scene.notes import row_cells, row_title, scope_line
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.feature_results import feature_needs, feature_scenes
from dice_widget.ui.compute.needs import Need
from dice_widget.ui.compute.scenes import side_needs
from dice_widget.ui.controls.factory import Component, WidgetFactory, set_class
from dice_widget.ui.views.model_column import ModelColumn
from dice_widget.ui.views.pane import left_margin
from dice_widget.ui.views.side_column import SideColumn


class FeatureTab(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller) -> None:
        self._controller = controller
        self.stacks = {
            model: ModelColumn(factory, controller, model) for model in controller.traits.explainers
        }
        self._side = SideColumn(factory, controller)
        self._footer = factory.html()
        stacks = factory.box("dice-stacks", [stack.view for stack in self.stacks.values()])
        classes = "dice-plots dice-compared" if len(self.stacks) > 1 else "dice-plots"
        self._plots = factory.box(classes, [stacks, self._footer])
        self.view = factory.box("dice-columns")

    def needs(self) -> Iterator[Need[Any]]:
        yield from feature_needs(self._controller)
        yield from side_needs(self._controller)

    def show(self) -> None:
        controller = self._controller
        scenes = feature_scenes(controller, live=True)
        # Until the new curves come the old ones fade out, which a quick model never lets begin.
        waiting = not scenes and controller.is_working and bool(self.view.children)
        if not waiting:
            panes = {model: scene.panes(list(scenes.values())) for model, scene in scenes.items()}
            left = left_margin([pane for each in panes.values() for pane in each.values()])
            for model, stack in self.stacks.items():
                stack.show(scenes.get(model), panes.get(model, {}), left)
            focus = scenes.get(controller.traits.focus)
            self._footer.value = self._small_print(focus)
            self._side.show(focus.effect if focus else None)
            self.view.children = (
                self._plots,
                *[self._side.view] * ("side" in controller.traits.panes),
            )
        set_class(self._plots, "dice-pinned", controller.traits.row is not None)
        set_class(self.view, "dice-stale", not scenes)

    def _small_print(self, scene: Scene | None) -> str:
        if scene is None:
            return ""
        traits = self._controller.traits
        scope = html.text(scope_line(scene), "dice-quiet dice-scope")
        if traits._hovered is None or traits.row is not None:
            return scope
        cells = row_cells(traits.dataset, traits._hovered, [scene.effect.feature], most=8)
        listed = ", ".join(f"{name} = {value}" for name, value in cells)
        hovered = f"{row_title(traits.dataset, traits._hovered)}: {listed}"
        return html.text(hovered, "dice-quiet dice-name dice-hovered") + scope
