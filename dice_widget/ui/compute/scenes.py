"""The overview and the pair, as saved files ask for them."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from dice_widget.ui.compute import overview_results, pair_results

current_pair = pair_results.current_pair


def overview_page(controller: Any) -> Any:
    page = overview_results.overview_page(controller)
    return SimpleNamespace(cards=page if page.cards else None, footer=page.footer)


def overview_need(controller: Any) -> Any:
    return SimpleNamespace(compute=overview_results.gallery_of(controller).gather)


def ranked_features(controller: Any, search: str) -> Any:
    traits = controller.traits
    order = traits.sort_by if traits.show_verdict else "importance"
    return overview_results.gallery_of(controller).ranked(order, search)


def cards_of(controller: Any, names: Any) -> Any:
    traits, gallery = controller.traits, overview_results.gallery_of(controller)
    return gallery.cards(names, traits.selection, traits.sigma, judged=traits.show_verdict)


def quantity(controller: Any) -> str:
    request = controller.focus.request
    return request.subject.quantity(request.output, request.scale)
