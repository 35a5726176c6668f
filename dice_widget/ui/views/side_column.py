"""The side column: partners, then subgroups or the clicked row."""

from __future__ import annotations

from collections.abc import Hashable
from html import escape
from typing import Any

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.regions import Region
from dice_widget.scene import html
from dice_widget.scene.notes import no_partners_reason, range_words, row_cells, row_title
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.scenes import partners_need, regions_need
from dice_widget.ui.controls.factory import ClickList, Component, WidgetFactory

_PARTNERS_SHOWN = 6


class SideColumn(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller) -> None:
        self._controller = controller
        self._partners: list[Hashable] = []
        self._regions: list[Region] = []
        self._top, self._middle = factory.html(), factory.html()
        self._bars = ClickList(factory, "dice-partners", self._color_by)
        self._subgroups = ClickList(factory, "dice-subgroups", self._select)
        self._whole_axis = factory.button(
            "Use the whole axis",
            "Rank the partners for all values",
            lambda: controller.change(between=None),
        )
        self._release = factory.button(
            "Close", "Let go of this row", lambda: controller.change(row=None)
        )
        self._upper, self._lower = factory.box("dice-section"), factory.box("dice-section")
        self.view = factory.box("dice-side", [self._upper, self._lower])

    def show(self, effect: Effect | None) -> None:
        controller, traits = self._controller, self._controller.traits
        upper, lower = [], []
        if effect and traits.show_verdict:
            self._show_partners(effect)
            upper = [self._top, self._bars.view] + [self._whole_axis] * bool(controller.stretch)
        if effect and traits.row is not None:
            self._show_row(effect, traits.row)
            lower = [self._middle, self._release]
        elif effect and traits.show_verdict:
            self._show_subgroups(effect)
            lower = [self._middle, self._subgroups.view]
        self._upper.children, self._lower.children = tuple(upper), tuple(lower)

    def _show_partners(self, effect: Effect) -> None:
        controller = self._controller
        found = partners_need(controller).peek()
        shares = dict(list((found or {}).items())[:_PARTNERS_SHOWN])
        hint = "" if shares else "…" if found is None else no_partners_reason(effect)
        where = range_words(effect.curves.grid, controller.stretch) or "click to colour" * bool(
            shares
        )
        self._top.value = _heading("Interacts with", where, controller.traits.focus) + html.text(
            hint, "dice-quiet"
        )
        self._partners = list(shares)
        self._bars.show(
            html.partner_bars(shares, controller.traits.color_by),
            [f"Colour the curves by {name}" for name in shares],
        )

    def _show_subgroups(self, effect: Effect) -> None:
        traits = self._controller.traits
        regions = self._regions = regions_need(self._controller).peek() or []
        chosen = [self._is_selected(region) for region in regions]
        hint = f"They {html.subgroups_remove(regions)}."
        self._middle.value = (
            _heading("Subgroups", "click to select", traits.focus) + html.text(hint, "dice-quiet")
            if regions
            else ""
        )
        self._subgroups.show(
            html.subgroups(effect, regions, chosen.index(True) if any(chosen) else None),
            [f"Select the rows where {region.rule}" for region in regions],
        )

    def _show_row(self, effect: Effect, row: int) -> None:
        dataset = effect.subject.dataset
        cells = html.table(row_cells(dataset, row, [effect.feature, *self._partners]))
        absent = "" if row in effect.rows else "not among the rows drawn"
        heading = _heading(row_title(dataset, row), absent)
        self._middle.value = f'{heading}<div class="dice-record">{cells}</div>'

    def _color_by(self, index: int) -> None:
        for name in self._partners[index : index + 1]:
            self._controller.change(
                color_by=None if name == self._controller.traits.color_by else name
            )

    def _select(self, index: int) -> None:
        for region in self._regions[index : index + 1]:
            rows: Any = [] if self._is_selected(region) else region.all_rows
            self._controller.change(selection=rows, _rule=region.rule)

    def _is_selected(self, region: Region) -> bool:
        selection = self._controller.traits.selection
        return len(selection) == len(region.all_rows) and selection == region.all_rows.tolist()


def _heading(title: str, aside: str = "", model: Hashable = None) -> str:
    # Named, since the column may drop to below another model's panes.
    name = "" if model is None else html.text(model, "dice-model", "span") + " "
    quiet = html.text(aside, "dice-quiet", "span")
    return f'<div class="dice-heading">{name}{escape(title)} {quiet}</div>'
