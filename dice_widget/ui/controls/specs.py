"""Every control, declared once: what it is, where it sits, and when it is there."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

import ipywidgets as iw

from dice_widget.ui.compute.pair_results import can_be_lines
from dice_widget.ui.controls import offers

if TYPE_CHECKING:
    from dice_widget.ui.compute.controller import Controller

Row = Literal["top", "main", "more"]

ORDERS = {
    "hidden_pattern": "hidden pattern",
    "missed_share": "share hidden",
    "importance": "importance",
}
_TOO_CLOSE = "Too few values lie between the handles. Move them further apart."
_SEARCH_FROM = 20
_RESOLUTIONS = (10, 20, 50, 100, 200, 500, 1000)


@dataclass(frozen=True)
class Spec:
    """One control. Each of its functions takes the controller first.

    Attributes
    ----------
    rows : dict of tab to row
        Where it sits. Within a row, controls come in the order of `SPECS`.
    applies, is_enabled : callable
        Whether it is there for these models, and whether it would do anything just now.
    options : callable, optional
        The (label, value) pairs of a picker.
    shown, meant : callable
        From the trait's value to the control's, and back.
    refusal : str, optional
        What to say if the trait does not take the value.
    comes_with : str, optional
        Another name in the trait `controls` that brings it too.
    is_optional : bool
        Whether `controls` can leave it out.
    """

    trait: str
    label: str | Callable[[Controller], str]
    tooltip: str
    make: partial[Any]
    rows: Mapping[str, Row] = field(default_factory=dict)
    applies: Callable[[Controller], bool] = lambda c: True
    is_enabled: Callable[[Controller], bool] = lambda c: True
    options: Callable[[Controller], offers.Options] | None = None
    shown: Callable[[Controller, Any], Any] = lambda c, value: value
    meant: Callable[[Controller, Any], Any] = lambda c, value: value
    refusal: str = ""
    comes_with: str | None = None
    is_optional: bool = True


_BUTTONS, _DROPDOWN, _TOGGLE = map(partial, (iw.ToggleButtons, iw.Dropdown, iw.ToggleButton))
_CHECKBOX = partial(iw.Checkbox, indent=False)
_SLIDER = partial(iw.SelectionSlider, continuous_update=False)
_RANGE = partial(iw.FloatRangeSlider, min=0, max=1, step=0.01, continuous_update=False)

_ALL_TOP: dict[str, Row] = {"feature": "top", "overview": "top", "pair": "top"}
_ALL_MAIN: dict[str, Row] = {"feature": "main", "overview": "main", "pair": "main"}
_MORE: dict[str, Row] = {"feature": "more"}

#: Opens the row "more". The bar adds it where that row would not fit beside the main one.
MORE_BUTTON = Spec("_more", "More", "Grid, window, band and overlays", _TOGGLE)


def _specs() -> tuple[Spec, ...]:
    return (
        Spec(
            "tab", "", "One feature, all features, or two together", _BUTTONS, _ALL_TOP,
            applies=lambda c: len(c.traits.tabs) > 1,
            options=lambda c: [(name.capitalize(), name) for name in c.traits.tabs],
            is_optional=False,
        ),
        Spec(
            "focus", "details of", "The model that the side column, overview and pair describe",
            _DROPDOWN, _ALL_TOP,
            applies=lambda c: len(c.analyses) > 1
            and (c.traits.tab != "feature" or "side" in c.traits.panes),
            options=lambda c: [(str(model), model) for model in c.analyses],
        ),
        Spec(
            "drag_to_select", "Drag to select", "Drag a box on the curves to select their rows",
            _TOGGLE, {"feature": "top"},
            applies=lambda c: "ice" in c.traits.panes,
        ),
        Spec(
            "pair_as_lines", "as lines", "Draw a line for each level in place of the map",
            _CHECKBOX, {"pair": "top"},
            applies=can_be_lines,
        ),
        Spec(
            "show_interaction", "interaction alone", "Take off what each feature does by itself",
            _CHECKBOX, {"pair": "top"},
        ),
        Spec(
            "search", "", "Type part of a name to narrow the list of features",
            partial(iw.Text, placeholder="find a feature"), _ALL_MAIN,
            applies=lambda c: c.traits.tab == "overview"
            or bool(c.traits.search)
            or len(c.traits.dataset.columns) > _SEARCH_FROM,
            comes_with="feature",
        ),
        Spec(
            "sort_by", "sort by", "What puts a feature first", _DROPDOWN, {"overview": "main"},
            applies=lambda c: c.traits.show_verdict,
            options=lambda c: [(label, order) for order, label in ORDERS.items()],
        ),
        Spec(
            "feature", "feature", "The feature that is varied while all others stay as they are",
            _DROPDOWN, {"feature": "main", "pair": "main"},
            options=offers.features,
        ),
        Spec(
            "other", "with", "The second feature of the pair", _DROPDOWN, {"pair": "main"},
            options=offers.others,
            shown=lambda c, other: None if other == c.traits.feature else other,
            comes_with="feature",
        ),
        Spec(
            "target", offers.target_word, "The class or output that is explained",
            _DROPDOWN, _ALL_MAIN,
            applies=lambda c: c.traits.chooser() is not None,
            options=offers.targets,
            shown=offers.target_label,
        ),
        Spec(
            "scale", "", "The prediction itself, or a scale on which effects may add up",
            _BUTTONS, _ALL_MAIN,
            applies=lambda c: len(offers.scales(c)) > 1,
            options=offers.scales,
            shown=offers.scale_in_use,
        ),
        Spec(
            "centered", "centre", "Start every curve at 0, to compare their shapes",
            _CHECKBOX, {"feature": "main"},
            is_enabled=lambda c: "ice" in c.traits.panes and not c.traits.show_slopes,
            shown=offers.is_centered,
        ),
        Spec(
            "color_by", "colour", "Colour each curve by its row's value of another feature",
            _DROPDOWN, {"feature": "main"},
            options=offers.colorings,
        ),
        Spec(
            "grid_resolution", "grid points", "How many values of the feature are tried",
            _SLIDER, _MORE,
            is_enabled=lambda c: offers.changes_grid(c, "grid_resolution", 10, 100),
            options=lambda c: offers.steps(c.traits.grid_resolution, *_RESOLUTIONS),
        ),
        Spec(
            "percentiles", "percentiles", "The part of the distribution that the axis spans",
            partial(_RANGE, readout_format=".0%"), _MORE,
            is_enabled=offers.takes_percentiles,
            shown=lambda c, percentiles: percentiles or (0, 1),
            meant=lambda c, shares: None if shares == (0, 1) else shares,
            refusal=_TOO_CLOSE,
        ),
        Spec(
            "window", "window", "The share of the axis over which a slope is read, or one step",
            _SLIDER, _MORE,
            is_enabled=offers.has_slopes,
            options=offers.windows,
        ),
        Spec(
            "sigma", "band (std)", "The band's half-width, in standard deviations of the change",
            _SLIDER, _MORE,
            is_enabled=lambda c: "ice" in c.traits.panes,
            options=lambda c: offers.steps(c.traits.sigma, 0, 0.5, 1, 1.5, 2, 2.5, 3),
        ),
        Spec(
            "between", "partners in", "The stretch of the axis that the partners are ranked for",
            partial(_RANGE, readout=False), _MORE,
            applies=lambda c: "side" in c.traits.panes and c.traits.show_verdict,
            is_enabled=offers.may_have_partners,
            shown=offers.shares_of_stretch,
            meant=offers.stretch_of_shares,
            refusal=_TOO_CLOSE,
        ),
        Spec(
            "show_ale", "ALE", "Accumulated local effects: an average that avoids unrealistic rows",
            _CHECKBOX, _MORE,
            is_enabled=lambda c: "pdp" in c.traits.panes,
        ),
        Spec(
            "show_slopes", "slopes (d-ICE)", "Draw each row's slope in place of its prediction",
            _CHECKBOX, _MORE,
            is_enabled=lambda c: "ice" in c.traits.panes,
        ),
        Spec(
            "all_outputs", offers.all_targets_words, "Draw every PDP in the top pane",
            _CHECKBOX, _MORE,
            applies=lambda c: c.traits.chooser() is not None,
            is_enabled=lambda c: "pdp" in c.traits.panes,
        ),
        Spec(
            "show_observed", "observed", "The mean outcome and prediction near each value",
            _CHECKBOX, _MORE,
            applies=offers.has_outcome,
            is_enabled=lambda c: "pdp" in c.traits.panes,
        ),
        Spec(
            "show_evidence", "real or noise?", "Refit copies of the model, to see what chance does",
            _CHECKBOX, _MORE,
            applies=offers.has_outcome,
        ),
    )  # fmt: skip


SPECS = _specs()
#: What the trait `controls` can name. Zooming is a drag on the panes.
CONTROLS = (*(spec.trait for spec in SPECS if spec.is_optional), "zoom")
