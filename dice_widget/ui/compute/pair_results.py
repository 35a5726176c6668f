"""What the Pair tab needs computed, and its scene, for the screen or for a static picture."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

from dice_widget.analysis.core.request import Request
from dice_widget.analysis.joint import PAIR_RESOLUTION, Joint, joint_effect
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.analysis.whole_model import (
    Interactions,
    interactions_of,
    leading_features,
    strongest_partner,
)
from dice_widget.data.memory import remembered
from dice_widget.kernels.progress import span
from dice_widget.scene.drawing.x_axis import USUAL_WIDTH
from dice_widget.scene.pair_tab.level_lines import side_along
from dice_widget.scene.pair_tab.pair import PairScene, pair_scene
from dice_widget.scene.pair_tab.ranking import Ranking
from dice_widget.ui.compute.analysis import Analysis
from dice_widget.ui.compute.needs import Need
from dice_widget.ui.compute.warning import warning_need

if TYPE_CHECKING:
    from dice_widget.ui.compute.controller import Controller


class ChosenPair(NamedTuple):
    """`choice` says how the second feature was chosen, unless the user named it."""

    joint: Joint
    choice: str


def pair_needs(controller: Controller) -> Iterator[Need[Any]]:
    pair = pair_need(controller)
    if controller.focus.request.subject.outcome is not None:
        yield warning_need(controller.focus)
    yield pair
    if pair.is_met and shows_ranking(controller):
        yield _ranking_need(controller)


def pair_need(controller: Controller) -> Need[ChosenPair]:
    focus, traits = controller.focus, controller.traits
    return Need("pair", _pair, (focus, traits.other, traits.percentiles), focus.model)


def shows_ranking(controller: Controller) -> bool:
    traits = controller.traits
    # A student who has asked about one pair is not told about all the others.
    return traits.show_verdict and not traits._is_revealed and "side" in traits.panes


def can_be_lines(controller: Controller) -> bool:
    pair = pair_need(controller).peek()
    return pair is not None and side_along(pair.joint) is not None


def current_pair(controller: Controller, width: float = USUAL_WIDTH) -> PairScene | None:
    traits, pair = controller.traits, pair_need(controller).peek()
    if pair is None:
        return None
    scene = pair_scene(
        pair.joint,
        interaction=traits.show_interaction,
        as_lines=traits.pair_as_lines,
        judged=traits.show_verdict,
        model=traits.focus,
        choice=pair.choice,
        width=width,
    )
    return replace(scene, warning=warning_need(controller.focus).peek() or "")


def current_ranking(controller: Controller) -> Ranking | None:
    interactions, pair = _ranking_need(controller).peek(), pair_need(controller).peek()
    if interactions is None or not shows_ranking(controller):
        return None
    return Ranking.of(interactions, pair.joint.features if pair else ())


def _ranking_need(controller: Controller) -> Need[Interactions]:
    request = controller.focus.request
    arguments = request.subject, request.output, request.scale
    return Need("ranking pairs", interactions_of, arguments, controller.focus.model)


@remembered
def _pair(analysis: Analysis, other: Hashable, percentiles: Any) -> ChosenPair:
    request, choice = analysis.request, ""
    subject, own = request.subject, request.grid.feature.name
    is_own = other == own
    if other is None or is_own:
        with span(0, 0.4):
            other, choice = _automatic(request)
    if is_own:
        choice = f"a feature cannot be paired with itself · {choice}"
    options = request.shared_options(PAIR_RESOLUTION, percentiles)
    first, second = (Request.checked(subject, name, **options).grid for name in (own, other))
    with span(0.4 if choice else 0, 1):
        joint = joint_effect(subject, first, second, request.output, request.scale)
    return ChosenPair(joint, choice)


def _automatic(request: Request) -> tuple[Hashable, str]:
    subject, own = request.subject, request.grid.feature.name
    if len(subject.dataset.varying) < 2:
        raise ValueError("A pair needs two features that vary, and X has only one.")
    # The first name in the side column, so that the two tabs agree.
    for partner in partner_shares(subject, request.effect().curves):
        return partner, f"{partner} is the strongest partner of {own}"
    if (other := strongest_partner(subject, own, request.output, request.scale)) is not None:
        return other, f"of the pairs with {own}, this is the strongest"
    other = next(name for name in leading_features(subject, request.output) if name != own)
    return other, f"{own} has no partner, so {other} is only an example"
