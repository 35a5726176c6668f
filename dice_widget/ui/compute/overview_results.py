"""What the Overview tab needs computed, and its page, for the screen or for a static picture."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.evidence.refits import has_refits
from dice_widget.analysis.text import sample_words
from dice_widget.data.memory import remembered, remembered_latest
from dice_widget.scene.notes import selection_words, small_print
from dice_widget.scene.overview_tab.cards import TAG_KEY
from dice_widget.scene.overview_tab.gallery import Gallery
from dice_widget.scene.overview_tab.page import (
    QUESTION,
    Page,
    Paging,
    additivity_sentence,
    verdict_tally,
)
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.needs import Need
from dice_widget.ui.compute.warning import warning_need
from dice_widget.ui.traits import Traits


def overview_needs(controller: Controller) -> Iterator[Need[Any]]:
    gallery, model = gallery_of(controller), controller.focus.model
    if controller.focus.request.subject.outcome is not None:
        yield warning_need(controller.focus)
    if gallery.lacks(names := paging_of(controller).names):
        yield Need("cards", _draw, (gallery, names), model)
    yield Need("cards", _gather, (gallery,), model)
    if controller.traits.show_verdict:
        yield _additivity_need(controller)
        if has_refits(controller.focus.request.subject) and gallery.untested(names):
            yield Need("noise floors", _test, (gallery, names), model)


def gallery_of(controller: Controller) -> Gallery:
    request, traits = controller.focus.request, controller.traits
    options = request.shared_options(traits.grid_resolution, traits.percentiles)
    return _gallery(request.subject, options)


def order_of(traits: Traits) -> str:
    # Ranking by what the PDP hides would give a hidden verdict away.
    return traits.sort_by if traits.show_verdict else "importance"


def paging_of(controller: Controller) -> Paging:
    traits = controller.traits
    return Paging.of(gallery_of(controller).ranked(order_of(traits), traits.search), traits._page)


def overview_page(controller: Controller, paging: Paging | None = None) -> Page:
    traits, request, gallery = controller.traits, controller.focus.request, gallery_of(controller)
    paging, judged = paging or paging_of(controller), traits.show_verdict
    done, total = len(gallery), len(gallery.dataset.columns)
    notes = [paging.words, sample_words(gallery.dataset)]
    if done < total:
        notes.append(f"{done:,} of {total:,} computed")
    quantity = request.subject.quantity(request.output, request.scale)
    cards = gallery.cards(paging.names, traits.selection, traits.sigma, judged=judged)
    if traits.selection:
        notes.append(selection_words(gallery.dataset, traits.selection, traits._rule))
    if any(card.tag for card in cards):
        notes.append(TAG_KEY)
    return Page(
        warning_need(controller.focus).peek() or "",
        (_additivity_need(controller).peek() or "") if judged else QUESTION,
        verdict_tally(gallery) if judged else [],
        f"Centred {quantity}, each card on its own scale",
        cards,
        small_print(traits.focus, notes),
    )


def _additivity_need(controller: Controller) -> Need[str]:
    request = controller.focus.request
    arguments = request.subject, request.output, request.scale
    return Need("additivity", additivity_sentence, arguments, controller.focus.model)


@remembered_latest
def _gallery(subject: Subject, options: dict[str, Any]) -> Gallery:
    return Gallery(subject, options)


@remembered
def _gather(gallery: Gallery) -> None:
    gallery.gather()


@remembered_latest
def _draw(gallery: Gallery, names: list[Hashable]) -> None:
    gallery.draw(names)


@remembered_latest
def _test(gallery: Gallery, names: list[Hashable]) -> None:
    gallery.test(names)
