"""The side column: partners, then subgroups or the clicked row."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.regions import Region
from dice_widget.scene import html
from dice_widget.scene.notes import range_words
from dice_widget.scene.side.causes import PARTNERS_TITLE, SUBGROUPS_TITLE, Causes
from dice_widget.scene.side.record import record_html, row_title
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.side_results import current_causes, prediction_need, regions_need
from dice_widget.ui.controls.factory import ClickList, Component, WidgetFactory

_NOT_YET = Causes([], "…", [], "")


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
        causes = current_causes(controller) or _NOT_YET
        self._partners = [partner.name for partner in causes.partners]
        upper, lower = [], []
        if effect and traits.show_verdict:
            self._show_partners(effect, causes)
            upper = [self._top, self._bars.view]
            if controller.stretch is not None:
                upper.append(self._whole_axis)
        if effect and traits.row is not None:
            self._show_row(effect, traits.row)
            lower = [self._middle, self._release]
        elif effect and causes.subgroups:
            self._show_subgroups(causes)
            lower = [self._middle, self._subgroups.view]
        self._upper.children, self._lower.children = tuple(upper), tuple(lower)

    def _show_partners(self, effect: Effect, causes: Causes) -> None:
        traits = self._controller.traits
        hint = "click to colour" if causes.partners else ""
        where = range_words(effect.curves.grid, self._controller.stretch)
        heading = html.heading(PARTNERS_TITLE, where or hint, traits.focus)
        self._top.value = heading + html.text(causes.partners_note, "dice-quiet")
        self._bars.show(
            [partner.html(self._colors_by(partner.name)) for partner in causes.partners],
            [f"Colour the curves by {name}" for name in self._partners],
        )

    def _show_subgroups(self, causes: Causes) -> None:
        regions = self._regions = regions_need(self._controller).peek() or []
        heading = html.heading(SUBGROUPS_TITLE, "click to select", self._controller.traits.focus)
        self._middle.value = heading + html.text(causes.subgroups_note, "dice-quiet")
        self._subgroups.show(
            [
                subgroup.html(self._is_selected(region))
                for subgroup, region in zip(causes.subgroups, regions, strict=True)
            ],
            [f"Select the rows where {region.rule}" for region in regions],
        )

    def _show_row(self, effect: Effect, row: int) -> None:
        absent = "" if row in effect.rows else "not among the rows drawn"
        title = row_title(effect.subject.dataset, row)
        prediction = prediction_need(self._controller).peek()
        self._middle.value = html.heading(
            title, absent, self._controller.traits.focus
        ) + record_html(effect, row, prediction, [effect.feature, *self._partners])

    def _color_by(self, index: int) -> None:
        for name in self._partners[index : index + 1]:
            self._controller.change(color_by=None if self._colors_by(name) else name)

    def _colors_by(self, name: Hashable) -> bool:
        color_by = self._controller.traits.color_by
        return isinstance(color_by, Hashable) and color_by == name

    def _select(self, index: int) -> None:
        for region in self._regions[index : index + 1]:
            rows: Any = [] if self._is_selected(region) else region.all_rows
            self._controller.change(selection=rows, _rule=region.rule)

    def _is_selected(self, region: Region) -> bool:
        selection = self._controller.traits.selection
        return len(selection) == len(region.all_rows) and selection == region.all_rows.tolist()
