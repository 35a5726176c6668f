"""The sentence at the head of a tab, with the button that reveals a hidden verdict."""

from __future__ import annotations

import ipywidgets

from dice_widget.scene import html
from dice_widget.scene.drawing.palette import GREY
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.factory import Component, WidgetFactory


class Banner(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller) -> None:
        self._controller = controller
        self._sentence = factory.html("dice-grow")
        self._reveal = reveal_button(factory, controller)
        self.view = factory.box("dice-head")

    def show(self, sentence: str, color: str = GREY, warning: str = "", aside: str = "") -> None:
        """`aside` is HTML."""
        above = html.text(warning, "dice-warning") if warning else ""
        self._sentence.value = above + html.banner(sentence, color, aside=aside)
        is_hidden = not self._controller.traits.show_verdict
        self.view.children = (self._sentence, self._reveal) if is_hidden else (self._sentence,)


def reveal_button(factory: WidgetFactory, controller: Controller) -> ipywidgets.Button:
    return factory.button("Show the verdict", "Decide for yourself first", controller.reveal)
