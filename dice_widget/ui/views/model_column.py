"""One model's column: its verdict above its panes."""

from __future__ import annotations

from collections.abc import Hashable

import ipywidgets

from dice_widget.models.model import Scale
from dice_widget.scene import html
from dice_widget.scene.drawing.primitives import Pane
from dice_widget.scene.feature_tab.overlays import Overlays
from dice_widget.scene.feature_tab.panes import PANES, Scene
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.factory import Component, WidgetFactory, set_class
from dice_widget.ui.views.banner import reveal_button
from dice_widget.ui.views.gestures import Gestures
from dice_widget.ui.views.pane import AxisView, PaneView


class ModelColumn(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller, model: Hashable) -> None:
        self._controller, self._model = controller, model
        x = AxisView("bottom")
        self.panes = {name: PaneView(factory, name, x) for name in PANES}
        self._gestures = Gestures(self.panes, controller)
        self._sentence = factory.html("dice-grow")
        self._parallel_scale: Scale | None = None
        self._to_parallel = factory.button(
            "", "Draw the scale on which the curves are parallel", self._show_parallel
        )
        self._reveal = reveal_button(factory, controller)
        self._refit = factory.button(
            "Real or noise?",
            "Refit copies of the model, to test the interaction and give the PDP an interval",
            lambda: controller.change(show_evidence=True),
        )
        self._head = factory.box("dice-head")
        self.view = factory.box("dice-stack")

    def show(self, scene: Scene | None, panes: dict[str, Pane], left: int) -> None:
        names = [name for name in self.panes if name in self._controller.traits.panes]
        self._gestures.follow(scene)
        for name in sorted(names, key=lambda name: name != "ice"):  # the slowest to paint first
            if scene is None:
                self.panes[name].clear()
            else:
                self.panes[name].show(panes[name], left=left, with_x_labels=name == names[-1])
        set_class(self.view, "dice-void", scene is None)
        self._show_head(scene)
        views = [(self.panes[name].caption, self.panes[name].view) for name in names]
        self.view.children = (self._head, *(view for pair in views for view in pair))

    def _show_head(self, scene: Scene | None) -> None:
        traits, analysis = self._controller.traits, self._controller.analyses[self._model]
        sentence, verdict, buttons = analysis.sentence.peek() or "", None, []
        if scene and not analysis.curves.is_met:
            done, total = len(scene.effect.rows), len(traits.dataset.rows)
            sentence = f"Provisional: drawn from {done:,} of {total:,} rows so far."
        elif not traits.show_verdict:
            sentence, buttons = "Can this PDP be trusted?", [self._reveal]
        elif scene and sentence:
            verdict, buttons = scene.effect.verdict, self._follow_ups(scene)
        overlays = scene.overlays if scene else Overlays()
        lines = [html.verdict(sentence, verdict, self._model)]
        if overlays.warning:
            lines.insert(0, html.text(overlays.warning, "dice-warning"))
        if overlays.evidence and verdict:
            lines.append(html.text(overlays.evidence.sentence, "dice-evidence"))
        self._sentence.value = "".join(lines)
        self._head.children = (self._sentence, *buttons)

    def _follow_ups(self, scene: Scene) -> list[ipywidgets.Button]:
        """The buttons beside a verdict."""
        traits, effect, buttons = self._controller.traits, scene.effect, []
        scale = self._parallel_scale = effect.parallel_scale
        if scale and "scale" in traits.controls:
            name = effect.subject.scale_name(effect.curves.output, scale)
            self._to_parallel.description = f"Show {name}"
            buttons.append(self._to_parallel)
        can_refit = effect.subject.outcome is not None and "show_evidence" in traits.controls
        if can_refit and not traits.show_evidence:
            buttons.append(self._refit)
        return buttons

    def _show_parallel(self) -> None:
        if self._parallel_scale:
            self._controller.change(scale=self._parallel_scale)
