"""What the side column, the overview and the pair need computed, and their scenes."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from dice_widget.analysis.core.request import Request
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.joint import PAIR_RESOLUTION, Joint, joint_effect
from dice_widget.analysis.regions import Region, regions_of
from dice_widget.analysis.text import counted, sample_words
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.data.memory import remembered, remembered_latest
from dice_widget.scene.cards import Card
from dice_widget.scene.gallery import Overview
from dice_widget.scene.notes import about
from dice_widget.scene.pair import PairScene, pair_scene
from dice_widget.ui.compute.analysis import Analysis
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.needs import Need

PAGE = 24


class Page(NamedTuple):
    """Component of the overview."""

    number: int
    last: int
    names: list[Hashable]
    cards: list[Card]
    footer: str


def side_needs(controller: Controller) -> Iterator[Need[Any]]:
    if "side" in controller.traits.panes and controller.focus.sentence.is_met:
        yield partners_need(controller)
        yield regions_need(controller)


def partners_need(controller: Controller) -> Need[dict[Hashable, float]]:
    focus = controller.focus
    return Need("partners", _partners, (focus, controller.stretch), focus.model)


def regions_need(controller: Controller) -> Need[list[Region]]:
    return Need("partners", _regions, (controller.focus,), controller.focus.model)


def pair_need(controller: Controller) -> Need[Joint]:
    focus, traits = controller.focus, controller.traits
    return Need("pair", _pair, (focus, traits.other, traits.percentiles), focus.model)


def overview_need(controller: Controller) -> Need[None]:
    focus = controller.focus
    return Need("overview", _gather, (focus.request.subject, overview_of(controller)), focus.model)


def overview_of(controller: Controller) -> Overview:
    request, traits = controller.focus.request, controller.traits
    options = _shared_options(request, traits.grid_resolution, traits.percentiles)
    return _overview(request.subject, options)


@remembered_latest
def _partners(analysis: Analysis, stretch: Any) -> dict[Hashable, float]:
    return partner_shares(analysis.request.subject, analysis.curves.compute(), stretch)


@remembered
def _regions(analysis: Analysis) -> list[Region]:
    return regions_of(analysis.finished_effect())


@remembered
def _pair(analysis: Analysis, other: Hashable, percentiles: Any) -> Joint:
    request = analysis.request
    subject, own = request.subject, request.grid.feature.name
    if other is None or other == own:
        shares = partner_shares(subject, analysis.curves.compute())
        rest = (name for name in [*shares, *subject.dataset.varying] if name != own)
        if (other := next(rest, None)) is None:
            raise ValueError("A pair needs two features that vary, and X has only one.")
    options = _shared_options(request, PAIR_RESOLUTION, percentiles)
    first, second = (Request.checked(subject, name, **options).grid for name in (own, other))
    return joint_effect(subject, first, second, request.output, request.scale)


@remembered_latest
def _overview(subject: Subject, options: dict[str, Any]) -> Overview:
    return Overview(
        subject.dataset, lambda name: Request.checked(subject, name, **options).effect()
    )


@remembered_latest
def _gather(subject: Subject, overview: Overview) -> None:
    for _ in overview.gather():
        pass


def _shared_options(request: Request, resolution: int, percentiles: Any) -> dict[str, Any]:
    """Options that ask for other features what `request` asks for its own."""
    return {
        "grid_resolution": resolution,
        "percentiles": percentiles,
        "target": request.subject.model.outputs.labels[request.output],
        "scale": request.scale,
    }


def current_pair(controller: Controller) -> PairScene | None:
    traits, joint = controller.traits, pair_need(controller).peek()
    if joint is None:
        return None
    interaction, judged = traits.show_interaction, traits.show_verdict
    return pair_scene(
        joint, traits.dataset, interaction=interaction, judged=judged, model=traits.focus
    )


def ranked_features(controller: Controller, search: str) -> list[Hashable]:
    # Ranking by what the PDP hides would give a hidden verdict away.
    order = controller.traits.sort_by if controller.traits.show_verdict else "importance"
    return overview_of(controller).ranked(order, search)


def cards_of(controller: Controller, names: list[Hashable]) -> list[Card]:
    traits = controller.traits
    return overview_of(controller).cards(
        names, traits.selection, traits.sigma, judged=traits.show_verdict
    )


def overview_page(controller: Controller) -> Page:
    overview, ranked = (
        overview_of(controller),
        ranked_features(controller, controller.traits.search),
    )
    last = max(0, len(ranked) - 1) // PAGE
    number = min(max(controller.traits._page, 0), last)
    first, total = number * PAGE, len(overview.dataset.columns)
    names = ranked[first : first + PAGE]
    shown = f"{first + 1}–{first + len(names)} of " if last else ""
    notes = [
        shown + counted(len(ranked), "feature"),
        quantity(controller),
        sample_words(overview.dataset),
    ]
    notes += [f"{len(overview):,} of {total:,} computed"] * (len(overview) < total)
    return Page(
        number, last, names, cards_of(controller, names), about(controller.traits.focus, notes)
    )


def quantity(controller: Controller) -> str:
    request = controller.focus.request
    return request.subject.quantity(request.output, request.scale)
