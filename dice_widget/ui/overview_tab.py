"""The overview tab: a page of cards, one per feature."""

from __future__ import annotations

from collections.abc import Hashable

from dice_widget.scene import markup
from dice_widget.scene.notes import sample_words
from dice_widget.ui.parts import ClickList, Kit, Part
from dice_widget.ui.state import State

_PAGE = 24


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
        settings, overview = self._state.settings, self._state.overview()
        # Ranking by what the PDP hides would give a hidden verdict away.
        order = settings.sort_by if settings.show_verdict else "importance"
        ranked = overview.ranked(order, settings.search)
        last_page = max(0, len(ranked) - 1) // _PAGE
        self._page = min(max(settings._page, 0), last_page)
        first = self._page * _PAGE
        names = self._names = ranked[first : first + _PAGE]
        cards = overview.cards(
            names, settings.selection, settings.sigma, judged=settings.show_verdict
        )
        self._cards.show(cards, [f"Open {name}" for name in names])

        total = len(overview.dataset.columns)
        parts = [
            f"{first + 1}–{first + len(names)} of {len(ranked):,} features"
            if names
            else "No features"
        ]
        parts += [f"{len(overview):,} of {total:,} computed"] * (len(overview) < total)
        parts += [self._state.quantity(), sample_words(overview.dataset), "click one to open it"]
        self._count.value = markup.text(" · ".join(parts), "dice-quiet")
        self._back.disabled, self._on.disabled = self._page == 0, self._page == last_page
        self._footer.children = (self._count, *[self._back, self._on] * bool(last_page))

    def _open(self, index: int) -> None:
        tab = "feature" if "feature" in self._state.settings.tabs else "overview"
        for name in self._names[index : index + 1]:
            self._state.change(feature=name, tab=tab)
