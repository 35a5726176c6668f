"""The right end of the top row: progress, cancel and the selection. Below it, any error."""

from __future__ import annotations

import ipywidgets

from dice_widget.scene import html
from dice_widget.scene.notes import selection_words
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.factory import Component, WidgetFactory, set_class


class Status(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller) -> None:
        self._controller = controller
        # Both wait a moment before they appear, so a quick model never flashes them.
        self.bar = factory.make(ipywidgets.FloatProgress, "", "Progress", max=1.0)
        self._cancel = factory.button("Cancel", "Stop computing", controller.cancel)
        self._resume = factory.button("Resume", "Go on computing", controller.resume)
        self._clear = factory.button(
            "Clear", "Select no rows", lambda: controller.change(selection=[], drag_to_select=False)
        )
        self._words = factory.html()
        self._work = factory.box("dice-work", [self.bar, self._cancel])
        self.view = factory.box("dice-row dice-status")
        self.error = factory.html()

    def show(self) -> None:
        controller, selection = self._controller, self._controller.traits.selection
        words = ["Cancelled"] * controller.is_cancelled
        words += [selection_words(controller.traits.dataset, selection)] if selection else []
        self._words.value = html.text(" · ".join(words), "dice-quiet") if words else ""
        self.bar.value = controller.job.fraction if controller.job else 0.0
        set_class(self._work, "dice-busy", controller.is_working)
        buttons = [self._resume] * controller.is_cancelled + [self._clear] * bool(selection)
        self.view.children = (self._work, self._words, *buttons)
        error = controller.refusal or controller.problem
        self.error.value = html.text(error, "dice-error") if error else ""
