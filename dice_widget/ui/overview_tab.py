"""The overview tab: a page of cards, one per feature."""

from __future__ import annotations

from collections.abc import Hashable

from dice_widget.scene import markup
from dice_widget.ui.parts import ClickList, Kit, Part
from dice_widget.ui.scenes import overview_page
from dice_widget.ui.state import State


class OverviewTab(Part):
    def __init__(self, kit: Kit, state: State) -> None:
        self._state = state
        self._names: list[Hashable] = []
        self._page = 0
        self._cards = ClickList(kit, "dice-cards", self._open)
        self._count = kit.html("dice-grow")
        self._back = kit.button(
            "Previous", "The page before", lambda: state.change(_page=self._page - 1)
        )
        self._on = kit.button("Next", "The next page", lambda: state.change(_page=self._page + 1))
        self._footer = kit.box("dice-row")
        self.view = kit.box("dice-tab", [self._cards.view, self._footer])

    def show(self) -> None:
        page = overview_page(self._state)
        self._page, self._names = page.number, page.names
        tooltips = [f"Open {name}" for name in page.names]
        self._cards.show([markup.card(card) for card in page.cards], tooltips)
        self._count.value = markup.text(f"{page.footer} · click one to open it", "dice-quiet")
        self._back.disabled, self._on.disabled = page.number == 0, page.number == page.last
        self._footer.children = (self._count, *[self._back, self._on] * bool(page.last))

    def _open(self, index: int) -> None:
        tab = "feature" if "feature" in self._state.settings.tabs else "overview"
        for name in self._names[index : index + 1]:
            self._state.change(feature=name, tab=tab)
