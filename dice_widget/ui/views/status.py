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
        # These wait a moment before they appear, so a quick model never flashes them.
        self.bar = factory.make(ipywidgets.FloatProgress, "", "Progress", max=1.0)
        self._cancel = factory.button("Cancel", "Stop computing", controller.cancel)
        self._resume = factory.button("Resume", "Go on computing", controller.resume)
        self._clear = factory.button(
            "Clear", "Select no rows", lambda: controller.change(selection=[], drag_to_select=False)
        )
        self._label, self._words = factory.html("dice-phase"), factory.html("dice-words")
        self._work = factory.box("dice-work", [self._label, self.bar, self._cancel])
        self.view = factory.box("dice-row dice-status")
        self._cause = factory.html("dice-grow")
        self._retry = factory.button("Try again", "Ask the model again", controller.resume)
        self.error = factory.box("dice-error dice-row")

    def show(self) -> None:
        controller, job = self._controller, self._controller.job
        set_class(self._work, "dice-busy", job is not None)
        if job:
            self.bar.value = job.fraction
            self._label.value = html.text(job.label[:1].upper() + job.label[1:], "dice-quiet")
        else:
            self._label.value = ""
        words, buttons = [], []
        if controller.is_cancelled:
            words.append("Cancelled")
            buttons.append(self._resume)
        if (traits := controller.traits).selection:
            words.append(selection_words(traits.dataset, traits.selection, traits._rule))
            buttons.append(self._clear)
        self._words.value = html.text(" · ".join(words), "dice-quiet")
        self.view.children = (self._work, self._words, *buttons) if words else (self._work,)
        self._show_error()

    def _show_error(self) -> None:
        refusal, problem = self._controller.refusal, self._controller.problem
        self._cause.value = html.text(refusal or problem, "dice-cause")
        if refusal:
            self.error.children = (self._cause,)
        else:
            self.error.children = (self._cause, self._retry) if problem else ()
