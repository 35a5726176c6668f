"""The widget's whole state, as validated traits."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import Any

import traitlets
from traitlets import Bool, HasTraits, Int, Unicode

from dice_widget.analysis.core.request import Request
from dice_widget.analysis.effect import DEFAULT_SIGMA
from dice_widget.analysis.stats.derivative import DEFAULT_WINDOW
from dice_widget.data.dataset import Dataset
from dice_widget.data.grids.grid import DEFAULT_PERCENTILES, DEFAULT_RESOLUTION
from dice_widget.explainer import DiceExplainer
from dice_widget.scene.choices import checked_positions, chosen_among
from dice_widget.scene.feature_tab.panes import PANES
from dice_widget.ui.validation import Value, checks

TABS = ("feature", "overview", "pair")
ALL_PANES = (*PANES, "side")
MAIN_CONTROLS = ("feature", "target", "scale", "centered", "color_by")
MORE_CONTROLS = (
    "grid_resolution", "percentiles", "window", "sigma", "between", "show_ale", "show_slopes",
)  # fmt: skip
CONTROLS = (*MAIN_CONTROLS, *MORE_CONTROLS, "drag_to_select")
_ORDERS = ("missed_share", "importance")
EFFECT_OPTIONS = ("grid", "grid_resolution", "percentiles", "window", "sigma", "target", "scale")


class Traits(HasTraits):
    feature = Value(help="The label of the feature to explain.")
    grid = Value(None, help="Values to set the feature to. A change of feature resets it.")
    grid_resolution = Value(DEFAULT_RESOLUTION, help="The most points in the default grid.")
    percentiles = Value(
        DEFAULT_PERCENTILES, help="The part of the distribution that the grid spans."
    )
    window = Value(DEFAULT_WINDOW, help='A share of the grid\'s range, or "step".')
    sigma = Value(DEFAULT_SIGMA, help="The band's half-width, in standard deviations.")
    target = Value(None, help="The class or output.")
    scale = Value("response", help='"response" or "link".')

    centered = Bool(False, help="Start every curve at 0.")
    color_by = Value(None, help="The feature that colours the curves.")
    show_ale = Bool(False, help="Lay the ALE over the PDP.")
    show_slopes = Bool(False, help="Draw the d-ICE curves in place of the ICE curves.")
    show_verdict = Bool(True, help="False hides the verdict and its hints behind a button.")
    between = Value(None, help="(low, high) to rank partners for. A change of feature resets it.")

    selection = traitlets.Any(help="The positions in X of the selected rows, as an ascending list.")
    row = Value(None, help="The position in X of the highlighted row.")
    drag_to_select = Bool(False, help="Dragging on the cloud selects rows, in place of clicks.")

    tab = Value(None, help='The open tab: "feature", "overview" or "pair".')
    focus = Value(None, help="The model that the side column, overview and pair describe.")
    search = Unicode("", help="Words that narrow the feature pickers and the overview.")
    sort_by = Value("missed_share", help="The overview's order.")
    other = Value(None, help="The pair's second feature. None takes the strongest partner.")
    show_interaction = Bool(False, help="Draw the pair's interaction alone.")

    controls = Value(CONTROLS, help="The controls that appear.")
    panes = Value(ALL_PANES, help="The panes that appear.")
    tabs = Value(TABS, help="The tabs that appear.")

    _hovered = Value(None)
    _more = Bool(False)
    _page = Int(0)

    #: By model name, which is None for a lone model.
    explainers: dict[Hashable, DiceExplainer]
    #: The feature as of the last change, and the traits that were given in its units.
    _settled: Mapping[str, Any] = MappingProxyType(dict.fromkeys(("feature", "grid", "between")))

    @property
    def explainer(self) -> DiceExplainer:
        """The first model's explainer."""
        for explainer in self.explainers.values():
            return explainer
        raise RuntimeError("This widget is closed.")

    @property
    def dataset(self) -> Dataset:
        return self.explainer.subject.dataset

    @traitlets.default("selection")
    def _nothing_selected(self) -> list[int]:
        return []

    def request(self, model: Hashable, **changes: Any) -> Request:
        """What the traits, with `changes`, ask of one model."""
        subject = self.explainers[model].subject
        options = {name: getattr(self, name) for name in ("feature", *EFFECT_OPTIONS)} | changes
        if (
            options["feature"] != self._settled["feature"]
            and options["grid"] is self._settled["grid"]
        ):
            options["grid"] = None
        if chooser := self.chooser():
            # Every model that has a choice explains the same class, wherever it lists it.
            outputs = chooser.subject.model.outputs
            label = outputs.labels[outputs.index(options["target"])]
            options["target"] = label if len(subject.model.outputs) > 1 else None
        return Request.checked(subject, **options)

    def chooser(self) -> DiceExplainer | None:
        """The first model that has a choice of class or output."""
        return next((e for e in self.explainers.values() if len(e.subject.model.outputs) > 1), None)

    def _outdated(self, changed: str) -> dict[str, Any]:
        """New values for the traits that the latest change has left without meaning."""
        settled, self._settled = self._settled, {n: getattr(self, n) for n in self._settled}
        resets: dict[str, Any] = {}
        if self.feature != settled["feature"]:
            # These were in the old feature's units, unless they came with the new one.
            resets = {n: None for n in ("grid", "between") if getattr(self, n) is settled[n]}
        elif self.between and not self.stretch(self.request(self.focus)):
            resets["between"] = None
        if self.tab not in self.tabs:
            resets["tab"] = self.tabs[0]
        if changed in ("search", "sort_by"):
            resets["_page"] = 0
        if changed != "_hovered":
            resets["_hovered"] = None
        return {name: value for name, value in resets.items() if getattr(self, name) != value}

    def stretch(self, request: Request) -> slice | None:
        """The grid points of `between`, unless the grid has moved off it."""
        try:
            return self.between and request.grid.stretch(self.between)
        except ValueError:
            return None

    def _misfits(self, before: Dataset) -> dict[str, Any]:
        """New values for the traits that do not fit the models and X as they are now."""
        varying = self.dataset.varying
        fitting: dict[str, Any] = {"feature": self.first_feature(), "grid": None, "target": None}
        for name in fitting:
            with suppress(ValueError):
                for model in self.explainers:
                    self.request(model, **fitting | {name: getattr(self, name)})
                fitting[name] = getattr(self, name)
        fitting |= {
            name: None for name in ("color_by", "other") if getattr(self, name) not in varying
        }
        if not self.dataset.full.index.equals(before.full.index):  # positions mean other rows now
            fitting |= {"selection": [], "row": None}
        return fitting | {"_hovered": None}

    def first_feature(self) -> Hashable:
        if not self.dataset.varying:
            raise ValueError(
                "Every column of X is constant or all missing: there is nothing to vary."
            )
        return self.dataset.varying[0]

    @checks("feature", *EFFECT_OPTIONS)
    def _check_request(self, name: str, value: Any) -> Any:
        if name == "feature":
            value = self.dataset.resolve(value)
        for model in self.explainers:
            self.request(model, **{name: value})
        return tuple(value) if name == "percentiles" and value is not None else value

    @checks("color_by", "other", optional=True)
    def _check_second_feature(self, name: str, value: Any) -> Hashable:
        feature = self.dataset.feature(value).name
        if name == "other" and feature not in self.dataset.varying:
            raise ValueError(f"{feature!r} has nothing to vary.")
        return feature

    @checks("between", optional=True)
    def _check_between(self, name: str, value: Any) -> tuple[Any, ...]:
        self.request(self.focus).grid.stretch(value)
        return tuple(value)

    @checks("selection")
    def _check_selection(self, name: str, value: Any) -> list[int]:
        return checked_positions(() if value is None else value, self.dataset.full.index).tolist()

    @checks("row", optional=True)
    def _check_row(self, name: str, value: Any) -> int:
        return int(checked_positions([value], self.dataset.full.index, name)[0])

    @checks("focus", "tab", "sort_by")
    def _check_choice(self, name: str, value: Any) -> Hashable:
        known = {"focus": list(self.explainers), "tab": self.tabs, "sort_by": _ORDERS}[name]
        return chosen_among([value], known, name)[0]

    @checks("controls", "panes", "tabs")
    def _check_parts(self, name: str, value: Any) -> tuple[str, ...]:
        known = {"controls": CONTROLS, "panes": ALL_PANES, "tabs": TABS}[name]
        chosen = chosen_among(value, known, name)
        if name != "controls" and chosen in ((), ("side",)):
            raise ValueError(f"{name} needs at least one of {known[:3]}.")
        return chosen


TRAITS = tuple(Traits.class_trait_names())
