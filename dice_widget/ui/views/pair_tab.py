"""The pair tab: a two-way PDP."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dice_widget.scene import html
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.needs import Need
from dice_widget.ui.compute.scenes import current_pair, pair_need
from dice_widget.ui.controls.factory import Component, WidgetFactory, set_class
from dice_widget.ui.views.pane import AxisView, PaneView, left_margin


class PairTab(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller) -> None:
        self._controller = controller
        self._sentence, self._footer = factory.html(), factory.html()
        self.pane = PaneView(factory, "pair", AxisView("bottom"))
        children = [self._sentence, self.pane.caption, self.pane.view, self._footer]
        self.view = factory.box("dice-tab dice-narrow", children)

    def needs(self) -> Iterator[Need[Any]]:
        yield pair_need(self._controller)

    def show(self) -> None:
        scene = current_pair(self._controller)
        if scene is not None:
            self._sentence.value = html.verdict(scene.sentence, None)
            ramp = html.color_ramp(scene.ramp, scene.ramp_labels)
            left, height = left_margin([scene.pane]), max(400, 13 * len(scene.pane.y.labels))
            self.pane.show(scene.pane, height=height, left=left, with_x_labels=True, extra=ramp)
            self._footer.value = html.text(scene.footer, "dice-quiet")
        elif not self._controller.is_working:
            self._sentence.value = self._footer.value = ""
            self.pane.clear()
        set_class(self.view, "dice-stale", scene is None)
