"""The widget as it stands, as a figure or a report."""

from __future__ import annotations

import os
from collections.abc import Callable, Hashable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from matplotlib.figure import Figure

from dice_widget.analysis.text import sample_words
from dice_widget.export.figure import figure_of, rendered
from dice_widget.export.report import report_html
from dice_widget.export.saving import checked_target, write_whole
from dice_widget.export.tab_figures import overview_figure, pair_figure
from dice_widget.scene.feature_tab.panes import Scene
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.feature_results import feature_scene, feature_scenes
from dice_widget.ui.compute.overview_results import gallery_of, order_of, overview_page
from dice_widget.ui.compute.pair_results import current_pair, current_ranking
from dice_widget.ui.compute.side_results import current_causes
from dice_widget.ui.traits import EFFECT_OPTIONS


def open_tab_figure(controller: Controller) -> Callable[[], Figure] | None:
    """A function that draws what the open tab shows now. Only making it needs the lock."""
    if controller.traits.tab == "overview":
        page = overview_page(controller)
        return partial(overview_figure, page) if page.cards else None
    if controller.traits.tab == "pair":
        pair = current_pair(controller)
        return partial(pair_figure, pair, current_ranking(controller)) if pair else None
    scenes = feature_scenes(controller)
    causes = current_causes(controller) if "side" in controller.traits.panes else None
    focus = controller.traits.focus
    return partial(figure_of, scenes, causes=causes, focus=focus) if scenes else None


def save(controller: Controller, path: str | os.PathLike[str]) -> Path:
    target, kind = checked_target(path)
    write_whole(
        target,
        _report(controller).encode() if kind == "html" else rendered(_figure(controller), kind),
    )
    return target


def _figure(controller: Controller) -> Figure:
    if controller.traits.tab == "feature":
        controller.finished_effects()  # raises if a model fails
    if controller.is_cancelled:
        controller.resume()
    controller.wait()
    with controller.lock:
        draw = open_tab_figure(controller)
    if draw is None:
        raise ValueError(f"There is nothing to save. {controller.problem}".strip())
    return draw()


def _report(controller: Controller) -> str:
    scenes = _finished_scenes(controller)
    with controller.lock:
        gallery, traits = gallery_of(controller), controller.traits
    gallery.gather()
    names = gallery.ranked(order_of(traits))
    cards = gallery.cards(names, traits.selection, traits.sigma, judged=traits.show_verdict)
    return report_html(scenes, cards, _settings(controller))


def _finished_scenes(controller: Controller) -> dict[Hashable, Scene]:
    effects = controller.finished_effects()
    with controller.lock:
        return {
            model: feature_scene(controller, model, each, judged=True)
            for model, each in effects.items()
        }


def _settings(controller: Controller) -> dict[str, object]:
    traits, request = controller.traits, controller.focus.request
    names = ("feature", *EFFECT_OPTIONS, "centered", "color_by", "between", "focus")
    listed = {name: value for name in names if (value := getattr(traits, name)) is not None}
    estimators = (explainer.subject.model.estimator for explainer in traits.explainers.values())
    return {
        "model": ", ".join(getattr(each, "__name__", type(each).__name__) for each in estimators),
        "explained": request.subject.quantity(request.output, request.scale),
        "rows": sample_words(traits.dataset),
        **listed,
        "selected rows": len(traits.selection),
        "random_state": traits.dataset.seed,
        "dice_widget": version("dice-widget"),
    }
