"""The pair tab: a two-way PDP."""

from __future__ import annotations

from dice_widget.scene import html
from dice_widget.scene.pair import DOTS
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.scenes import current_pair
from dice_widget.ui.controls.factory import Part, WidgetFactory, set_class
from dice_widget.ui.views.pane import AxisView, PaneView, left_margin


class PairTab(Part):
    def __init__(self, factory: WidgetFactory, state: Controller) -> None:
        self._state = state
        self._sentence, self._footer = factory.html(), factory.html()
        self.pane = PaneView(factory, "pair", AxisView("bottom"), set(DOTS), has_picture=True)
        children = [self._sentence, self.pane.caption, self.pane.figure, self._footer]
        self.view = factory.box("dice-tab dice-narrow", children)

    def show(self) -> None:
        scene = current_pair(self._state)
        if scene is not None:
            self._sentence.value = html.verdict(scene.sentence, None)
            ramp = html.color_ramp(scene.ramp, scene.ramp_labels)
            left, height = left_margin([scene.pane]), max(400, 13 * len(scene.pane.y.labels))
            self.pane.show(scene.pane, height=height, left=left, with_x_labels=True, extra=ramp)
            self._footer.value = html.text(scene.footer, "dice-quiet")
        elif not self._state.is_working:
            self._sentence.value = self._footer.value = ""
            self.pane.clear()
        set_class(self.view, "dice-stale", scene is None)
