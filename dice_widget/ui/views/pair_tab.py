"""The Pair tab: a two-way PDP, beside the ranking of all pairs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from dice_widget.scene import html
from dice_widget.scene.drawing.x_axis import USUAL_WIDTH
from dice_widget.scene.pair_tab.pair import USUAL_HEIGHT
from dice_widget.scene.pair_tab.ranking import TITLE, RankedPair
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.needs import Need
from dice_widget.ui.compute.pair_results import (
    current_pair,
    current_ranking,
    pair_needs,
    shows_ranking,
)
from dice_widget.ui.controls.factory import ClickList, Component, WidgetFactory, set_class
from dice_widget.ui.views.banner import Banner
from dice_widget.ui.views.pane import RIGHT_MARGIN, AxisView, PaneView, left_margin

_NARROWEST = 100


class PairTab(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller) -> None:
        self._controller = controller
        self._banner, self._footer = Banner(factory, controller), factory.html()
        self.pane = PaneView(factory, "pair", AxisView("bottom"), USUAL_HEIGHT)
        self.pane.on_resize = self._fit
        self._left = left_margin([])
        self._color_bar = factory.html()
        row = factory.box("dice-map", [self.pane.view, self._color_bar])
        self._plot = factory.box(
            "dice-plots dice-pair-plot", [self._banner.view, self.pane.caption, row, self._footer]
        )
        self._pairs: list[RankedPair] = []
        self._heading, self._note = factory.html(), factory.html()
        self._ranking = ClickList(factory, "dice-ranking", self._open)
        self._side = factory.box(
            "dice-section dice-pairs", [self._heading, self._ranking.view, self._note]
        )
        self.view = factory.box("dice-columns")

    def needs(self) -> Iterator[Need[Any]]:
        return pair_needs(self._controller)

    def show(self) -> None:
        self._show_pair()
        self._show_ranking()
        has_side = shows_ranking(self._controller)
        self.view.children = (self._plot, self._side) if has_side else (self._plot,)

    def _show_pair(self) -> None:
        width = self.pane.width - self._left - RIGHT_MARGIN if self.pane.width else USUAL_WIDTH
        scene = current_pair(self._controller, max(width, _NARROWEST))
        if scene is not None:
            self._banner.show(scene.sentence, scene.color, scene.warning)
            self._left = left_margin([scene.pane])
            self.pane.show(scene.pane, left=self._left, with_x_labels=True)
            self._color_bar.value = (
                scene.color_bar.html(scene.pane.height) if scene.color_bar else ""
            )
            self._footer.value = html.text(scene.footer, "dice-quiet")
        elif not self._controller.is_working:
            self._banner.show("")
            self._footer.value = self._color_bar.value = ""
            self.pane.clear()
        set_class(self._plot, "dice-stale", scene is None)

    def _fit(self) -> None:
        """Label the axes for the width that they have on the page."""
        with self._controller.lock:
            self._show_pair()

    def _show_ranking(self) -> None:
        controller = self._controller
        ranking = current_ranking(controller)
        self._pairs = ranking.pairs if ranking else []
        heading = html.heading(TITLE, "click to open" if self._pairs else "")
        self._heading.value = heading + (ranking.columns_html() if ranking else "")
        self._ranking.show(
            [pair.html() for pair in self._pairs], [f"Open {pair.title}" for pair in self._pairs]
        )
        waiting = "Ranking all pairs…" if controller.is_working else ""
        self._note.value = html.text(ranking.note if ranking else waiting, "dice-quiet")

    def _open(self, index: int) -> None:
        for pair in self._pairs[index : index + 1]:
            first, second = pair.features
            if second == self._controller.traits.feature:
                first, second = second, first
            self._controller.change(feature=first, other=second)
