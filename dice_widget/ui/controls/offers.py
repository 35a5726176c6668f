"""What the controls offer, and how their values map onto the traits."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.overview import NOTHING_TO_VARY
from dice_widget.analysis.trust.verdict import is_in_doubt
from dice_widget.models.model import Scale
from dice_widget.models.outputs import Outputs
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.feature_tab.cloud import needs_centering
from dice_widget.scene.level_order import level_order
from dice_widget.scene.overview_tab.gallery import matches
from dice_widget.ui.validation import RowValues

if TYPE_CHECKING:
    from dice_widget.ui.compute.controller import Controller

Options = Sequence[tuple[str, Any]]

_MOST_OPTIONS = 1000


def features(controller: Controller) -> Options:
    traits = controller.traits
    names = traits.dataset.columns
    found = (name for name in names if name == traits.feature or matches(name, traits.search))
    return _labelled(controller, found, traits.feature)


def others(controller: Controller) -> Options:
    traits = controller.traits
    listed = _labelled(controller, _all_that_fit(controller), traits.other)
    return [("automatic", None), *(option for option in listed if option[1] != traits.feature)]


def colorings(controller: Controller) -> Options:
    current, own = controller.traits.color_by, []
    if isinstance(current, RowValues):
        own.append((current.title, current))
        current = None
    return [("none", None), *own, *_labelled(controller, _all_that_fit(controller), current)]


def _all_that_fit(controller: Controller) -> Iterable[Hashable]:
    """Every feature. Where a list cannot hold them all, the search's matches come first."""
    names, search = controller.traits.dataset.columns, controller.traits.search
    if len(names) <= _MOST_OPTIONS or not search:
        return names
    return sorted(names, key=lambda name: not matches(name, search))


def _labelled(controller: Controller, names: Iterable[Hashable], current: Hashable) -> Options:
    listed = list(islice(names, _MOST_OPTIONS))
    if current is not None and current not in listed:
        listed.append(current)
    varying = set(controller.traits.dataset.varying)
    return [(str(n) if n in varying else f"{n} ({NOTHING_TO_VARY})", n) for n in listed]


def _outputs(controller: Controller) -> Outputs:
    traits = controller.traits
    return (traits.chooser() or traits.explainer).subject.model.outputs


def target_word(controller: Controller) -> str:
    return "class" if _outputs(controller).are_classes else "output"


def all_targets_words(controller: Controller) -> str:
    return "all classes" if _outputs(controller).are_classes else "all outputs"


def targets(controller: Controller) -> Options:
    outputs = _outputs(controller)
    return list(zip(outputs.names, outputs.labels, strict=True))


def target_label(controller: Controller, target: Any) -> Any:
    outputs = _outputs(controller)
    return outputs.labels[outputs.index(target)]


def scales(controller: Controller) -> Options:
    """The link if any model has one, and the logarithm if all can take it."""
    requests = [analysis.request for analysis in controller.analyses.values()]
    known = [request.subject.scales(request.output) for request in requests]
    mixed_names: dict[Scale, str] = {"response": "prediction", "link": "raw score", "log": "log"}
    options = []
    for scale, mixed in mixed_names.items():
        names = {each[scale] for each in known if scale in each}
        is_offered = all(scale in each for each in known) if scale == "log" else bool(names)
        if is_offered or scale == scale_in_use(controller, controller.traits.scale):
            options.append((names.pop() if len(names) == 1 else mixed, scale))
    return options


def scale_in_use(controller: Controller, scale: str) -> str:
    """For some models "link" stands for another scale."""
    used = [each.request.scale for each in controller.analyses.values()]
    return scale if scale in used else next(iter(used), "response")


def steps(current: float, *usual: float) -> Options:
    return [(f"{value:g}", value) for value in sorted({*usual, current})]


def windows(controller: Controller) -> Options:
    window = controller.traits.window
    shares = {0.01, 0.02, 0.05, 0.1, 0.2, 0.5} | (set() if isinstance(window, str) else {window})
    return [("step", "step"), *((f"{100 * share:g}%", share) for share in sorted(shares))]


def changes_grid(controller: Controller, trait: str, *values: Any) -> bool:
    """Whether any of these values of a trait gives another grid than the present one."""
    traits, present = controller.traits, controller.focus.request.grid.settings
    for value in values:
        with suppress(ValueError):
            grid = traits.request(traits.focus, **{trait: value}).grid
            if not np.array_equal(grid.settings, present):
                return True
    return False


def takes_percentiles(controller: Controller) -> bool:
    return changes_grid(controller, "percentiles", None, (0.25, 1), (0, 0.75))


def has_slopes(controller: Controller) -> bool:
    grid = controller.focus.request.grid
    return len(grid) > 2 and not grid.feature.is_category


def may_have_partners(controller: Controller) -> bool:
    focus = controller.focus
    if not focus.sentence.is_met:
        return True
    return is_in_doubt(focus.request.subject, focus.curves.compute())


def has_outcome(controller: Controller) -> bool:
    return controller.traits.explainer.subject.outcome is not None


def _x_axis(controller: Controller) -> XAxis:
    effects = _effects(controller)
    order = level_order(effects) if effects else None
    return XAxis(controller.focus.request.grid, order=order, with_missing=False)


def _effects(controller: Controller) -> list[Effect]:
    return [effect for analysis in controller.analyses.values() if (effect := analysis.effect)]


def is_centered(controller: Controller, centered: bool | None) -> bool:
    return needs_centering(_effects(controller)) if centered is None else centered


def shares_of_stretch(controller: Controller, between: Any) -> tuple[float, ...]:
    x_axis, stretch = _x_axis(controller), controller.stretch
    if stretch is None:
        return 0, 1
    ends = x_axis.spans(stretch).ravel()[[0, -1]].tolist()
    return tuple((end - x_axis.low) / (x_axis.high - x_axis.low) for end in ends)


def stretch_of_shares(controller: Controller, shares: tuple[float, float]) -> Any:
    x_axis = _x_axis(controller)
    return None if shares == (0, 1) else x_axis.between(*map(x_axis.axis.at, shares))
