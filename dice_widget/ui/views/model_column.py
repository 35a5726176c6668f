"""One model's column: its verdict above its panes."""

from __future__ import annotations

from collections.abc import Hashable

from dice_widget.scene import html
from dice_widget.scene.drawing.primitives import Pane
from dice_widget.scene.feature_tab.panes import PANE_KINDS, Scene
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.factory import Component, WidgetFactory, set_class
from dice_widget.ui.views.gestures import Gestures
from dice_widget.ui.views.pane import AxisView, PaneView


class ModelColumn(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller, model: Hashable) -> None:
        self._controller, self._model = controller, model
        x = AxisView("bottom")
        self.panes = {name: PaneView(factory, name, x) for name in PANE_KINDS}
        self._gestures = Gestures(self.panes, controller)
        self._sentence = factory.html("dice-grow")
        self._to_link = factory.button(
            "", "Draw the model's raw score, where the curves are parallel",
            lambda: controller.change(scale="link"),
        )  # fmt: skip
        self._reveal = factory.button(
            "Show the verdict", "Decide for yourself first", controller.reveal
        )
        self._head = factory.box("dice-head")
        self.view = factory.box("dice-stack")

    def show(self, scene: Scene | None, panes: dict[str, Pane], left: int) -> None:
        names = [name for name in self.panes if name in self._controller.traits.panes]
        self._gestures.follow(scene)
        # Fewer panes share out part of the room that the others leave.
        heights = {name: kind.height for name, kind in PANE_KINDS.items()}
        growth = (sum(heights.values()) / sum(heights[name] for name in names)) ** 0.7
        for name in sorted(names, key=lambda name: name != "ice"):
            if scene is None:
                self.panes[name].clear()
                continue
            height = round(heights[name] * growth)
            self.panes[name].show(
                panes[name], height=height, left=left, with_x_labels=name == names[-1]
            )
        set_class(self.view, "dice-void", scene is None)
        self._show_head(scene)
        views = [(self.panes[name].caption, self.panes[name].view) for name in names]
        self.view.children = (self._head, *(view for pair in views for view in pair))

    def _show_head(self, scene: Scene | None) -> None:
        controller, verdict, buttons = self._controller, None, []
        analysis = controller.analyses[self._model]
        sentence = analysis.sentence.peek() or ""
        if scene and not analysis.curves.is_met:
            done, total = len(scene.effect.rows), len(controller.traits.dataset.rows)
            sentence = f"Provisional: drawn from {done:,} of {total:,} rows so far."
        elif not controller.traits.show_verdict:
            sentence, buttons = "Can this PDP be trusted?", [self._reveal]
        elif scene and sentence:
            verdict = scene.effect.verdict
            if verdict == "link-only" and "scale" in controller.traits.controls:
                self._to_link.description = (
                    f"Show {scene.effect.subject.model.scoring.raw_quantity}"
                )
                buttons = [self._to_link]
        self._sentence.value = html.verdict(sentence, verdict, self._model)
        self._head.children = (self._sentence, *buttons)
