"""The side column: partners, then subgroups or the clicked row."""

from __future__ import annotations

from collections.abc import Hashable
from html import escape

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.regions import Region
from dice_widget.scene import html
from dice_widget.scene.notes import no_partners_reason, range_words, row_cells, row_title
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.jobs import stretch_key
from dice_widget.ui.controls.factory import ClickList, Part, WidgetFactory

_PARTNERS_SHOWN = 6


class SideColumn(Part):
    def __init__(self, factory: WidgetFactory, state: Controller) -> None:
        self._state = state
        self._partners: list[Hashable] = []
        self._regions: list[Region] = []
        self._top, self._middle = factory.html(), factory.html()
        self._bars = ClickList(factory, "dice-partners", self._color_by)
        self._subgroups = ClickList(factory, "dice-subgroups", self._select)
        self._whole_axis = factory.button(
            "Use the whole axis",
            "Rank the partners for all values",
            lambda: state.change(between=None),
        )
        self._release = factory.button(
            "Close", "Let go of this row", lambda: state.change(row=None)
        )
        self._upper, self._lower = factory.box("dice-section"), factory.box("dice-section")
        self.view = factory.box("dice-side", [self._upper, self._lower])

    def show(self, effect: Effect | None) -> None:
        state, settings = self._state, self._state.settings
        upper, lower = [], []
        if effect and settings.show_verdict:
            self._show_partners(effect)
            upper = [self._top, self._bars.view] + [self._whole_axis] * bool(state.stretch)
        if effect and settings.row is not None:
            self._show_row(effect, settings.row)
            lower = [self._middle, self._release]
        elif effect and settings.show_verdict:
            self._show_subgroups(effect)
            lower = [self._middle, self._subgroups.view]
        self._upper.children, self._lower.children = tuple(upper), tuple(lower)

    def _show_partners(self, effect: Effect) -> None:
        state = self._state
        found = state.results.partners.get((state.settings.focus, stretch_key(state.stretch)))
        shares = dict(list((found or {}).items())[:_PARTNERS_SHOWN])
        hint = "" if shares else "…" if found is None else no_partners_reason(effect)
        where = range_words(effect.curves.grid, state.stretch) or "click to colour" * bool(shares)
        self._top.value = _heading("Interacts with", where, state.settings.focus) + html.text(
            hint, "dice-quiet"
        )
        self._partners = list(shares)
        self._bars.show(
            html.partner_bars(shares, state.settings.color_by),
            [f"Colour the curves by {name}" for name in shares],
        )

    def _show_subgroups(self, effect: Effect) -> None:
        settings = self._state.settings
        regions = self._regions = self._state.results.regions.get(settings.focus, [])
        chosen = [self._is_selected(region) for region in regions]
        hint = f"They {html.subgroups_remove(regions)}."
        self._middle.value = (
            _heading("Subgroups", "click to select", settings.focus) + html.text(hint, "dice-quiet")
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
            self._state.change(color_by=None if name == self._state.settings.color_by else name)

    def _select(self, index: int) -> None:
        for region in self._regions[index : index + 1]:
            self._state.change(selection=[] if self._is_selected(region) else region.all_rows)

    def _is_selected(self, region: Region) -> bool:
        selection = self._state.settings.selection
        return len(selection) == len(region.all_rows) and selection == region.all_rows.tolist()


def _heading(title: str, aside: str = "", model: Hashable = None) -> str:
    # Named, since the column may drop to below another model's panes.
    name = "" if model is None else html.text(model, "dice-model", "span") + " "
    quiet = html.text(aside, "dice-quiet", "span")
    return f'<div class="dice-heading">{name}{escape(title)} {quiet}</div>'
