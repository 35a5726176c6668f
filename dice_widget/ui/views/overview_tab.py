"""The Overview tab: how much the PDPs explain, over a page of cards, one per feature."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dice_widget.scene import html
from dice_widget.scene.overview_tab.page import Paging
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.needs import Need
from dice_widget.ui.compute.overview_results import overview_needs, overview_page, paging_of
from dice_widget.ui.controls.factory import ClickList, Component, WidgetFactory
from dice_widget.ui.views.banner import Banner


class OverviewTab(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller) -> None:
        self._controller = controller
        self.paging = Paging.of([], 0)
        self._banner, self._caption = Banner(factory, controller), factory.html()
        self._cards = ClickList(factory, "dice-cards", self._open)
        self._count = factory.html("dice-grow")
        self._previous = factory.button("Previous", "The page before", lambda: self._turn(-1))
        self._next = factory.button("Next", "The next page", lambda: self._turn(1))
        self._footer = factory.box("dice-row")
        children = [self._banner.view, self._caption, self._cards.view, self._footer]
        self.view = factory.box("dice-tab", children)

    def needs(self) -> Iterator[Need[Any]]:
        return overview_needs(self._controller)

    def show(self) -> None:
        controller = self._controller
        paging = self.paging = paging_of(controller)
        page = overview_page(controller, paging)
        waiting = "Adding up the PDPs…" if controller.is_working else ""
        self._banner.show(
            page.sentence or waiting, warning=page.warning, aside=html.keys(page.tally)
        )
        self._caption.value = html.caption(page.title, page.legend)
        tooltips = [f"Open {name}" if self._can_open else str(name) for name in paging.names]
        self._cards.show([card.html() for card in page.cards], tooltips)
        hint = " · click a card to open it" if self._can_open else ""
        self._count.value = html.text(page.footer + hint, "dice-quiet")
        self._previous.disabled, self._next.disabled = (
            paging.number == 0,
            paging.number == paging.last,
        )
        self._footer.children = (
            (self._count, self._previous, self._next) if paging.last else (self._count,)
        )

    @property
    def _can_open(self) -> bool:
        return len(self._controller.traits.tabs) > 1

    def _turn(self, pages: int) -> None:
        self._controller.change(_page=self.paging.number + pages)

    def _open(self, index: int) -> None:
        # Without another tab the click still sets `feature`, which a notebook may observe.
        controller, was_revealed = self._controller, self._controller.traits._is_revealed
        tab = next((tab for tab in controller.traits.tabs if tab != "overview"), "overview")
        for name in self.paging.names[index : index + 1]:
            controller.change(feature=name, tab=tab)
        if was_revealed and tab == "overview":
            controller.reveal()
