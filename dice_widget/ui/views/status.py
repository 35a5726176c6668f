"""The right end of the top row: progress, cancel and the selection. Below it, any error."""

from __future__ import annotations

import ipywidgets

from dice_widget.scene import html
from dice_widget.scene.notes import selection_words
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.factory import Part, WidgetFactory, set_class


class Status(Part):
    def __init__(self, factory: WidgetFactory, state: Controller) -> None:
        self._state = state
        # Both wait a moment before they appear, so a quick model never flashes them.
        self.bar = factory.make(ipywidgets.FloatProgress, "", "Progress", max=1.0)
        self._cancel = factory.button("Cancel", "Stop computing", state.cancel)
        self._resume = factory.button("Resume", "Go on computing", state.resume)
        self._clear = factory.button(
            "Clear", "Select no rows", lambda: state.change(selection=[], drag_to_select=False)
        )
        self._words = factory.html()
        self._work = factory.box("dice-work", [self.bar, self._cancel])
        self.view = factory.box("dice-row dice-status")
        self.error = factory.html()

    def show(self) -> None:
        state, selection = self._state, self._state.settings.selection
        words = ["Cancelled"] * state.is_cancelled
        words += [selection_words(state.settings.dataset, selection)] if selection else []
        self._words.value = html.text(" · ".join(words), "dice-quiet") if words else ""
        self.bar.value = state.progress or 0.0
        set_class(self._work, "dice-busy", state.is_working)
        buttons = [self._resume] * state.is_cancelled + [self._clear] * bool(selection)
        self.view.children = (self._work, self._words, *buttons)
        error = state.refusal or state.problem
        self.error.value = html.text(error, "dice-error") if error else ""
