"""The scenes that the state calls for, whether for the screen or for a static picture."""

from __future__ import annotations

from collections.abc import Hashable
from typing import NamedTuple

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.text import counted, sample_words
from dice_widget.scene.cards import Card
from dice_widget.scene.choices import selected_part
from dice_widget.scene.feature_tab.panes import PANES, Look, Scene
from dice_widget.scene.notes import about
from dice_widget.scene.pair import PairScene, pair_scene
from dice_widget.ui.compute.controller import Controller

PAGE = 24


class Page(NamedTuple):
    """Part of the overview."""

    number: int
    last: int
    names: list[Hashable]
    cards: list[Card]
    footer: str


def feature_scenes(state: Controller, *, live: bool = False) -> dict[Hashable, Scene]:
    """The scene of each model that has curves. Only a `live` one shows the hovered row."""
    effects = {model: state.effect(model) for model in state.requests}
    judged = state.results.sentences
    return {
        model: feature_scene(state, model, effect, judged=model in judged, live=live)
        for model, effect in effects.items()
        if effect
    }


def feature_scene(
    state: Controller, model: Hashable, effect: Effect, *, judged: bool, live: bool = False
) -> Scene:
    settings = state.settings
    look = Look(
        panes=[name for name in PANES if name in settings.panes],
        centered=settings.centered,
        color_by=settings.color_by,
        show_ale=settings.show_ale,
        show_slopes=settings.show_slopes,
        row=settings._hovered if live and settings.row is None else settings.row,
        is_row_pinned=settings.row is not None,
        stretch=state.stretch,
    )
    selection = settings.selection
    selected = state.keep(
        ("selected", model), (effect, selection), lambda: selected_part(effect, selection)
    )
    judged = judged and settings.show_verdict
    return Scene(effect, look, selected, judged=judged, across=len(state.requests))


def current_pair(state: Controller) -> PairScene | None:
    settings = state.settings
    joint = state.results.pairs.get((settings.focus, settings.other))
    if joint is None:
        return None
    interaction, judged = settings.show_interaction, settings.show_verdict
    return pair_scene(
        joint, settings.dataset, interaction=interaction, judged=judged, model=settings.focus
    )


def ranked_features(state: Controller, search: str) -> list[Hashable]:
    # Ranking by what the PDP hides would give a hidden verdict away.
    order = state.settings.sort_by if state.settings.show_verdict else "importance"
    return state.overview().ranked(order, search)


def cards_of(state: Controller, names: list[Hashable]) -> list[Card]:
    settings = state.settings
    return state.overview().cards(
        names, settings.selection, settings.sigma, judged=settings.show_verdict
    )


def overview_page(state: Controller) -> Page:
    overview, ranked = state.overview(), ranked_features(state, state.settings.search)
    last = max(0, len(ranked) - 1) // PAGE
    number = min(max(state.settings._page, 0), last)
    first, total = number * PAGE, len(overview.dataset.columns)
    names = ranked[first : first + PAGE]
    shown = f"{first + 1}–{first + len(names)} of " if last else ""
    notes = [
        shown + counted(len(ranked), "feature"),
        quantity(state),
        sample_words(overview.dataset),
    ]
    notes += [f"{len(overview):,} of {total:,} computed"] * (len(overview) < total)
    return Page(number, last, names, cards_of(state, names), about(state.settings.focus, notes))


def quantity(state: Controller) -> str:
    request = state.requests[state.settings.focus]
    return request.subject.quantity(request.output, request.scale)
