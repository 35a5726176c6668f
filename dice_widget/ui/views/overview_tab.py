"""The overview tab: a page of cards, one per feature."""

from __future__ import annotations

from collections.abc import Hashable

from dice_widget.scene import html
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.scenes import overview_page
from dice_widget.ui.controls.factory import ClickList, Part, WidgetFactory


class OverviewTab(Part):
    def __init__(self, factory: WidgetFactory, state: Controller) -> None:
        self._state = state
        self._names: list[Hashable] = []
        self._page = 0
        self._cards = ClickList(factory, "dice-cards", self._open)
        self._count = factory.html("dice-grow")
        self._back = factory.button(
            "Previous", "The page before", lambda: state.change(_page=self._page - 1)
        )
        self._on = factory.button(
            "Next", "The next page", lambda: state.change(_page=self._page + 1)
        )
        self._footer = factory.box("dice-row")
        self.view = factory.box("dice-tab", [self._cards.view, self._footer])

    def show(self) -> None:
        page = overview_page(self._state)
        self._page, self._names = page.number, page.names
        tooltips = [f"Open {name}" for name in page.names]
        self._cards.show([html.card(card) for card in page.cards], tooltips)
        self._count.value = html.text(f"{page.footer} · click one to open it", "dice-quiet")
        self._back.disabled, self._on.disabled = page.number == 0, page.number == page.last
        self._footer.children = (self._count, *[self._back, self._on] * bool(page.last))

    def _open(self, index: int) -> None:
        tab = "feature" if "feature" in self._state.settings.tabs else "overview"
        for name in self._names[index : index + 1]:
            self._state.change(feature=name, tab=tab)
