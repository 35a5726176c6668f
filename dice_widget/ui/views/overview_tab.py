"""The overview tab: a page of cards, one per feature."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from dice_widget.scene import html
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.needs import Need
from dice_widget.ui.compute.scenes import overview_need, overview_page
from dice_widget.ui.controls.factory import ClickList, Component, WidgetFactory


class OverviewTab(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller) -> None:
        self._controller = controller
        self._names: list[Hashable] = []
        self._page = 0
        self._cards = ClickList(factory, "dice-cards", self._open)
        self._count = factory.html("dice-grow")
        self._back = factory.button(
            "Previous", "The page before", lambda: controller.change(_page=self._page - 1)
        )
        self._on = factory.button(
            "Next", "The next page", lambda: controller.change(_page=self._page + 1)
        )
        self._footer = factory.box("dice-row")
        self.view = factory.box("dice-tab", [self._cards.view, self._footer])

    def needs(self) -> Iterator[Need[Any]]:
        yield overview_need(self._controller)

    def show(self) -> None:
        page = overview_page(self._controller)
        self._page, self._names = page.number, page.names
        tooltips = [f"Open {name}" for name in page.names]
        self._cards.show([html.card(card) for card in page.cards], tooltips)
        self._count.value = html.text(f"{page.footer} · click one to open it", "dice-quiet")
        self._back.disabled, self._on.disabled = page.number == 0, page.number == page.last
        self._footer.children = (self._count, *[self._back, self._on] * bool(page.last))

    def _open(self, index: int) -> None:
        tab = "feature" if "feature" in self._controller.traits.tabs else "overview"
        for name in self._names[index : index + 1]:
            self._controller.change(feature=name, tab=tab)
