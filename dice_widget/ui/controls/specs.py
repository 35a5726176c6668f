"""Which controls there are, what they offer and where they sit."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from itertools import islice
from typing import Any

import ipywidgets as iw

from dice_widget.analysis.overview import NOTHING_TO_VARY
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.gallery import matches
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.bindings import Choice, Control, Options
from dice_widget.ui.controls.factory import Part, WidgetFactory
from dice_widget.ui.traits import MAIN_CONTROLS, MORE_CONTROLS

_SEARCH_FROM = 20
_MOST_OPTIONS = 1000
#: A teacher's short list of controls needs no "more".
_FIT_IN_ONE_ROW = 5

_LABELS = {
    "tab": ("", "One feature, all features, or two together"),
    "focus": ("details of", "The model that the side column, overview and pair describe"),
    "drag_to_select": ("Drag to select", "Drag a box on the curves to select their rows"),
    "search": ("", "Type part of a name to narrow the list of features"),
    "feature": ("feature", "The feature that is varied while all others stay as they are"),
    "other": ("with", "The second feature of the pair"),
    "target": ("class", "The class or output that is explained"),
    "scale": ("", "The prediction itself, or the model's raw score before its link function"),
    "centered": ("centre", "Start every curve at 0, to compare their shapes"),
    "color_by": ("colour", "Colour each curve by its row's value of another feature"),
    "_more": ("More", "Grid, window, band and overlays"),
    "grid_resolution": ("grid points", "How many values of the feature are tried"),
    "percentiles": ("percentiles", "The part of the feature's distribution that the axis spans"),
    "window": ("window", "The share of the axis over which a slope is read, or one grid step"),
    "sigma": ("band (std)", "The band's half-width, in standard deviations of the change"),
    "between": ("partners in", "The stretch of the axis that the partners are ranked for"),
    "show_ale": ("ALE", "Accumulated local effects: an average that avoids unrealistic rows"),
    "show_slopes": ("slopes (d-ICE)", "Draw each row's slope in place of its prediction"),
    "sort_by": ("sort by", "What puts a feature first"),
    "show_interaction": ("interaction alone", "Take off what each feature does by itself"),
}


class Controls(Part):
    """Makes each control when it is first shown."""

    def __init__(self, factory: WidgetFactory, state: Controller, status: iw.Widget) -> None:
        self._factory, self._state, self._settings, self._status = (
            factory,
            state,
            state.settings,
            status,
        )
        self.by_trait: dict[str, Control] = {}
        self._rows = [factory.box(f"dice-row {more}") for more in ("", "", "dice-drawer")]
        self.view = factory.box("dice-controls", self._rows)

    def show(self) -> None:
        top, main, more = ([self._shown(name) for name in row] for row in self._arrangement())
        top.insert(int(len(self._settings.tabs) > 1), self._status)
        for row, children in zip(self._rows, (top, main, more), strict=True):
            row.children = tuple(children)

    def _arrangement(self) -> list[list[str]]:
        settings = self._settings
        models = [explainer.subject.model for explainer in settings.explainers.values()]
        has_picker = "feature" in settings.controls
        applies = {name: name in settings.controls for name in (*MAIN_CONTROLS, *MORE_CONTROLS)}
        applies["target"] &= settings.chooser() is not None
        applies["scale"] &= any(model.has_link for model in models)
        applies["between"] &= "side" in settings.panes and settings.show_verdict
        applies |= {
            "tab": len(settings.tabs) > 1,
            "focus": len(models) > 1 and (settings.tab != "feature" or "side" in settings.panes),
            "drag_to_select": "drag_to_select" in settings.controls and "ice" in settings.panes,
            "search": settings.tab == "overview"
            or bool(settings.search)
            or (has_picker and len(settings.dataset.columns) > _SEARCH_FROM),
            "other": has_picker,
            "sort_by": settings.show_verdict,
        }
        rows: list[Sequence[str]] = {
            "feature": [
                ("tab", "focus", "drag_to_select"),
                ("search", *MAIN_CONTROLS),
                MORE_CONTROLS,
            ],
            "overview": [("tab", "focus"), ("search", "sort_by", "target", "scale"), ()],
            "pair": [
                ("tab", "focus", "show_interaction"),
                ("search", "feature", "other", "target", "scale"),
                (),
            ],
        }[settings.tab]  # type: ignore[assignment]
        top, main, more = ([name for name in row if applies.get(name, True)] for row in rows)
        if len(main + more) <= _FIT_IN_ONE_ROW or not more:
            return [top, main + more, []]
        return [top, [*main, "_more"], more * settings._more]

    def _shown(self, trait: str) -> iw.Widget:
        if trait not in self.by_trait:
            self.by_trait[trait] = self._make(trait)
        control = self.by_trait[trait]
        control.show()
        if trait in ("grid_resolution", "percentiles"):
            is_category = self._state.requests[self._settings.focus].grid.feature.is_category
            control.view.disabled = is_category or self._settings.grid is not None
        return control.view

    def _make(self, trait: str) -> Control:
        def made(control: Callable[..., Control], kind: type, **traits: Any) -> Control:
            label, tooltip = _LABELS[trait]
            chooser = self._settings.chooser()
            if trait == "target" and chooser and not chooser.subject.model.outputs.are_classes:
                label = "output"
            return control(self._factory, self._state, trait, kind, label, tooltip, **traits)

        plain, choice = partial(made, Control), partial(made, Choice)
        slider = partial(choice, iw.SelectionSlider, continuous_update=False)
        span = partial(plain, iw.FloatRangeSlider, min=0, max=1, step=0.01, continuous_update=False)
        match trait:
            case "tab":
                return choice(iw.ToggleButtons, options=self._tabs)
            case "scale":
                return choice(iw.ToggleButtons, options=self._scales)
            case "feature" | "color_by" | "other":
                return choice(iw.Dropdown, options=partial(self._features, trait))
            case "target":
                return choice(iw.Dropdown, options=self._targets, shown=self._target_label)
            case "focus":
                return choice(
                    iw.Dropdown, options=lambda: [(str(m), m) for m in self._settings.explainers]
                )
            case "sort_by":
                orders = [("how much the PDP hides", "missed_share"), ("importance", "importance")]
                return choice(iw.Dropdown, options=lambda: orders)
            case "grid_resolution":
                return slider(
                    options=partial(self._steps, trait, [10, 20, 50, 100, 200, 500, 1000])
                )
            case "sigma":
                return slider(options=partial(self._steps, trait, [0, 0.5, 1, 1.5, 2, 2.5, 3]))
            case "window":
                return slider(options=self._windows)
            case "percentiles":
                return span(
                    readout_format=".0%",
                    shown=lambda shares: shares or (0, 1),
                    meant=lambda shares: None if shares == (0, 1) else shares,
                )
            case "between":
                return span(readout=False, shown=self._shares_of_axis, meant=self._between)
            case "search":
                return plain(iw.Text, placeholder="find a feature")
            case "drag_to_select" | "_more":
                return plain(iw.ToggleButton)
        return plain(iw.Checkbox, indent=False)

    def _tabs(self) -> Options:
        return [(name.capitalize(), name) for name in self._settings.tabs]

    def _scales(self) -> Options:
        models = (explainer.subject.model for explainer in self._settings.explainers.values())
        scorings = [model.scoring for model in models if model.has_link]
        links = {scoring.raw_quantity for scoring in scorings}
        return [
            (scorings[0].quantity, "response"),
            (links.pop() if len(links) == 1 else "raw score", "link"),
        ]

    def _features(self, trait: str) -> Options:
        settings = self._settings
        dataset, current = settings.dataset, getattr(settings, trait)
        found = (
            name for name in dataset.columns if name == current or matches(name, settings.search)
        )
        names: list[Hashable] = list(islice(found, _MOST_OPTIONS))
        names += [current] * (current is not None and current not in names)
        varying = set(dataset.varying)
        options = [
            (f"{name}{f' ({NOTHING_TO_VARY})' * (name not in varying)}", name) for name in names
        ]
        nothing = {"color_by": "none", "other": "strongest partner"}.get(trait)
        return [(nothing, None), *options] if nothing else options

    def _targets(self) -> Options:
        chooser = self._settings.chooser()
        assert chooser is not None
        outputs = chooser.subject.model.outputs
        return list(zip(outputs.names, outputs.labels, strict=True))

    def _target_label(self, target: Any) -> Any:
        chooser = self._settings.chooser()
        assert chooser is not None
        outputs = chooser.subject.model.outputs
        return outputs.labels[outputs.index(target)]

    def _steps(self, trait: str, usual: list[float]) -> Options:
        return [(f"{value:g}", value) for value in sorted({*usual, getattr(self._settings, trait)})]

    def _windows(self) -> Options:
        shares = sorted({0.01, 0.02, 0.05, 0.1, 0.2, 0.5, self._settings.window} - {"step"})
        return [("step", "step"), *((f"{100 * share:g}%", share) for share in shares)]

    def _x_axis(self) -> XAxis:
        return XAxis(self._state.requests[self._settings.focus].grid, with_missing=False)

    def _shares_of_axis(self, _: Any) -> tuple[float, ...]:
        x_axis, stretch = self._x_axis(), self._state.stretch
        ends = (
            x_axis.span(stretch.start, stretch.stop - 1) if stretch else (x_axis.low, x_axis.high)
        )
        return tuple((end - x_axis.low) / (x_axis.high - x_axis.low) for end in ends)

    def _between(self, shares: tuple[float, float]) -> Any:
        x_axis = self._x_axis()
        return None if shares == (0, 1) else x_axis.between(*map(x_axis.axis.at, shares))
