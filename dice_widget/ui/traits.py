"""The widget's whole state, as validated traits."""

from __future__ import annotations

from collections.abc import Hashable, Mapping, Sequence, Set
from contextlib import suppress
from types import MappingProxyType
from typing import Any, Literal

import traitlets
from traitlets import Bool, Int, Unicode

from dice_widget.analysis.core.request import Request
from dice_widget.analysis.effect import DEFAULT_SIGMA
from dice_widget.analysis.stats.derivative import DEFAULT_WINDOW, Window
from dice_widget.analysis.whole_model import leading_feature
from dice_widget.data.dataset import Dataset
from dice_widget.data.grids.grid import DEFAULT_PERCENTILES, DEFAULT_RESOLUTION, Stretch
from dice_widget.data.grouping import grouping, is_per_row
from dice_widget.explainer import DiceExplainer
from dice_widget.models.model import Scale
from dice_widget.scene.choices import checked_positions, chosen_among
from dice_widget.scene.feature_tab.panes import PANES
from dice_widget.ui.controls.specs import CONTROLS, ORDERS
from dice_widget.ui.linking import IN_FEATURE_UNITS, InFeatureUnits
from dice_widget.ui.validation import Converted, RowValues, Value, checks

Tab = Literal["feature", "overview", "pair"]
Order = Literal["hidden_pattern", "missed_share", "importance"]
Range = tuple[Any, Any]

TABS: tuple[Tab, ...] = ("feature", "overview", "pair")
ALL_PANES = (*PANES, "side")
EFFECT_OPTIONS = (
    "grid",
    "grid_resolution",
    "percentiles",
    "window",
    "sigma",
    "target",
    "scale",
    "zoom",
)
#: What a revealed verdict was the answer to.
_QUESTION = ("feature", "other", "tab")


class Traits(InFeatureUnits):
    feature = Value[Hashable](help="The label of the feature to explain.")
    grid = Value[Any](None, help="Values to set the feature to. A change of feature resets it.")
    grid_resolution = Value[int](DEFAULT_RESOLUTION, help="The most points in the default grid.")
    percentiles = Value[tuple[float, float] | None](
        DEFAULT_PERCENTILES, help="The part of the distribution that the grid spans."
    )
    zoom = Value[Range | None](None, help="(low, high) to enlarge. A change of feature resets it.")
    window = Value[Window](DEFAULT_WINDOW, help='A share of the axis, or "step".')
    sigma = Value[float](DEFAULT_SIGMA, help="The band's half-width, in standard deviations.")
    target = Value[Any](None, help="The class or output.")
    scale = Value[Scale]("response", help='"response", "link" or "log".')

    centered = Value[bool | None](None, help="Start every curve at 0. None decides by the curves.")
    color_by = Converted[Any](None, help="A feature, or a value per row, to colour the curves by.")
    show_ale = Bool(False, help="Lay the ALE over the PDP.")
    show_slopes = Bool(False, help="Draw the d-ICE curves in place of the ICE curves.")
    show_observed = Bool(False, help="Lay the mean of y and of the predictions over the PDP.")
    all_outputs = Bool(False, help="Draw the PDP of every class or output.")
    show_evidence = Bool(False, help="Refit the learner, for a noise floor and an interval.")
    show_verdict = Bool(True, help="False hides the verdict and its hints behind a button.")
    between = Value[Range | Set[Any] | None](
        None, help="(low, high), or levels, to rank partners for. A change of feature resets it."
    )

    selection = Converted[list[int]](help="The positions in X of the selected rows, ascending.")
    row = Value[int | None](None, help="The position in X of the highlighted row.")
    drag_to_select = Bool(False, help="Dragging on the cloud selects rows, and does not zoom.")

    tab = Value[Tab](None, help='The open tab: "feature", "overview" or "pair".')
    focus = Value[Hashable](None, help="The model of the side column, overview and pair.")
    search = Unicode("", help="Words that narrow the feature picker and the overview.")
    sort_by = Value[Order](next(iter(ORDERS)), help="The overview's order.")
    other = Value[Hashable](None, help="The pair's second feature. None takes the strongest.")
    show_interaction = Bool(False, help="Draw the pair's interaction alone.")
    pair_as_lines = Bool(True, help="Draw a number paired with a few levels as lines.")

    controls = Value[Sequence[str]](CONTROLS, help="The controls that appear.")
    panes = Value[Sequence[str]](ALL_PANES, help="The panes that appear.")
    tabs = Value[Sequence[Tab]](TABS, help="The tabs that appear.")

    _more = Bool(False)
    _page = Int(0)
    #: The rule that the selection came from, if it was set together with it.
    _rule = Unicode("")
    #: The verdict was hidden, and shows for this feature or pair only.
    _is_revealed = Bool(False)

    #: By model name, which is None for a lone model.
    explainers: dict[Hashable, DiceExplainer]
    #: Some traits as of the last change.
    _settled: Mapping[str, Any] = MappingProxyType(
        dict.fromkeys((*_QUESTION, "selection", "_rule", *IN_FEATURE_UNITS))
    )

    @property
    def explainer(self) -> DiceExplainer:
        """The first model's explainer."""
        for explainer in self.explainers.values():
            return explainer
        raise RuntimeError("This widget is closed.")

    @property
    def dataset(self) -> Dataset:
        return self.explainer.subject.dataset

    @property
    def coloring(self) -> Any:
        """`color_by` as it was given: None, a feature's label, or an array of a value per row."""
        return self.color_by.given if isinstance(self.color_by, RowValues) else self.color_by

    @traitlets.default("selection")
    def _nothing_selected(self) -> list[int]:
        return []

    def request(self, model: Hashable, **changes: Any) -> Request:
        """What the traits, with `changes`, ask of one model."""
        subject = self.explainers[model].subject
        options = {name: getattr(self, name) for name in ("feature", *EFFECT_OPTIONS)} | changes
        if options["feature"] != self._settled["feature"]:
            options |= {n: None for n in ("grid", "zoom") if options[n] is self._settled[n]}
        if chooser := self.chooser():
            # Every model that has a choice explains the same class, wherever it lists it.
            outputs = chooser.subject.model.outputs
            label = outputs.shared_label(outputs.index(options["target"]))
            options["target"] = label if len(subject.model.outputs) > 1 else None
            try:
                subject.model.outputs.index(options["target"])
            except ValueError as error:
                raise ValueError(f"The model {model!r} cannot be compared. {error}") from None
        return Request.checked(subject, **options)

    def chooser(self) -> DiceExplainer | None:
        """The first model that has a choice of class or output, with names if any has."""
        choosers = [e for e in self.explainers.values() if len(e.subject.model.outputs) > 1]
        return min(choosers, key=lambda e: e.subject.model.outputs.are_numbered, default=None)

    def _outdated(self, changed: str) -> dict[str, Any]:
        """New values for the traits that the latest change has left without meaning."""
        settled, self._settled = self._settled, {n: getattr(self, n) for n in self._settled}
        resets: dict[str, Any] = {}
        if self.feature != settled["feature"]:
            # These were in the old feature's units, unless they came with the new one.
            resets = {n: None for n in IN_FEATURE_UNITS if getattr(self, n) is settled[n]}
        elif self.between and not self.stretch(self.request(self.focus)):
            resets["between"] = None
        if self._is_revealed and any(getattr(self, name) != settled[name] for name in _QUESTION):
            resets |= {"show_verdict": False, "_is_revealed": False}
        if not self.selection or (
            self.selection is not settled["selection"] and self._rule == settled["_rule"]
        ):
            resets["_rule"] = ""
        if self.tab not in self.tabs:
            resets["tab"] = self.tabs[0]
        if changed in ("search", "sort_by"):
            resets["_page"] = 0
        return {name: value for name, value in resets.items() if getattr(self, name) != value}

    def stretch(self, request: Request) -> Stretch | None:
        """The grid points of `between`, unless the grid has moved off it."""
        try:
            return request.grid.stretch(self.between) if self.between else None
        except ValueError:
            return None

    def _fitting(self, before: Dataset) -> dict[str, Any]:
        """New values for the traits that do not fit the models and X as they are now."""
        dataset = self.dataset
        # Each of these is kept if it works with those before it.
        defaults = {
            name: self.trait_defaults(name) for name in ("target", "scale", *EFFECT_OPTIONS)
        }
        fitting: dict[str, Any] = {"feature": self.first_feature(), **defaults}
        for name in fitting:
            with suppress(ValueError):
                for model in self.explainers:
                    self.request(model, **fitting | {name: getattr(self, name)})
                fitting[name] = getattr(self, name)
        if fitting["feature"] != self.feature:
            fitting |= dict.fromkeys(IN_FEATURE_UNITS)
            fitting["feature"] = self._leading_feature(fitting["target"])
        has_same_rows = dataset.has_rows_of(before)
        if not has_same_rows:
            fitting |= {"selection": [], "row": None}
        if not (
            has_same_rows
            if isinstance(self.color_by, RowValues)
            else self.color_by in dataset.varying
        ):
            fitting["color_by"] = None
        if self.other not in dataset.varying:
            fitting["other"] = None
        if self.focus not in self.explainers:
            fitting["focus"] = next(iter(self.explainers))
        return fitting

    def _leading_feature(self, target: Any) -> Hashable:
        """The feature that seems to matter most to the first model."""
        feature = self.first_feature()
        subject = self.explainer.subject
        with suppress(ValueError):  # a bad target is refused when it is set
            feature = leading_feature(subject, subject.model.outputs.index(target))
        return feature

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
        return tuple(value) if name in ("percentiles", "zoom") and value is not None else value

    @checks("color_by", optional=True)
    def _check_coloring(self, name: str, value: Any) -> Any:
        given = value.given if isinstance(value, RowValues) else value
        if not is_per_row(self.dataset, given):
            return self.dataset.feature(given).name
        grouping(self.dataset, given)
        return value if isinstance(value, RowValues) else RowValues(value)

    @checks("other", optional=True)
    def _check_other(self, name: str, value: Any) -> Hashable:
        feature = self.dataset.feature(value).name
        if feature not in self.dataset.varying:
            raise ValueError(f"{feature!r} has nothing to vary.")
        return feature

    @checks("show_observed", "show_evidence")
    def _check_outcome(self, name: str, value: bool) -> bool:
        if value and self.explainer.subject.outcome is None:
            raise ValueError(f"{name} needs the outcome. Pass y= to the widget, or to refresh().")
        return value

    @checks("centered", optional=True)
    def _check_flag(self, name: str, value: Any) -> bool:
        if value not in (True, False):
            raise ValueError(f"{name} must be True, False or None, not {value!r}.")
        return bool(value)

    @checks("between", optional=True)
    def _check_between(self, name: str, value: Any) -> tuple[Any, ...] | frozenset[Any]:
        self.request(self.focus).grid.stretch(value)
        return frozenset(value) if isinstance(value, Set) else tuple(value)

    @checks("selection")
    def _check_selection(self, name: str, value: Any) -> list[int]:
        return checked_positions(() if value is None else value, self.dataset.full.index).tolist()

    @checks("row", optional=True)
    def _check_row(self, name: str, value: Any) -> int:
        return int(checked_positions([value], self.dataset.full.index, name)[0])

    @checks("focus", "tab", "sort_by")
    def _check_choice(self, name: str, value: Any) -> Hashable:
        known = {"focus": list(self.explainers), "tab": self.tabs, "sort_by": list(ORDERS)}[name]
        return chosen_among([value], known, name)[0]

    @checks("controls", "panes", "tabs")
    def _check_parts(self, name: str, value: Any) -> tuple[str, ...]:
        known = {"controls": CONTROLS, "panes": ALL_PANES, "tabs": TABS}[name]
        chosen = chosen_among(value, known, name)
        if name != "controls" and chosen in ((), ("side",)):
            raise ValueError(f"{name} needs at least one of {known[:3]}.")
        return chosen


TRAITS = tuple(Traits.class_trait_names())
