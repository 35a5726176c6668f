"""The widget as it stands, for readers without a kernel: the cell's picture and saved files."""

from __future__ import annotations

import base64
import os
import time
import warnings
from collections.abc import Hashable
from importlib.metadata import version
from pathlib import Path

from IPython import get_ipython
from matplotlib.figure import Figure

from dice_widget.analysis.text import sample_words
from dice_widget.export.figure import figure_of, rendered
from dice_widget.export.report import report_html
from dice_widget.export.saving import checked_target, write_whole
from dice_widget.export.tab_figures import overview_figure, pair_figure
from dice_widget.scene.feature_tab.panes import Scene
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.feature_results import feature_scene, feature_scenes
from dice_widget.ui.compute.scenes import (
    cards_of,
    current_pair,
    overview_need,
    overview_page,
    quantity,
    ranked_features,
)
from dice_widget.ui.traits import EFFECT_OPTIONS

_PICTURE_DPI = 100
#: How long a cell holds back the live widget for the sake of a finished picture.
_PATIENCE_SECONDS = 0.8


def cell_picture(controller: Controller) -> dict[str, str]:
    """The PNG for the cell's output, by MIME type."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    is_watched, analyses = not _is_batch_run(), controller.analyses.values()
    while not all(each.sentence.is_met for each in analyses) and not controller.wait(0.005):
        if is_watched and (
            any(each.provisional for each in analyses) or time.monotonic() > deadline
        ):
            break
    with controller.lock:
        figure = _open_tab(controller)
    if figure is None:
        return {}
    with warnings.catch_warnings():
        # The live widget shows every script, so a warning under it would only confuse.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        png = rendered(figure, "png", _PICTURE_DPI)
    return {"image/png": base64.b64encode(png).decode()}


def _open_tab(controller: Controller) -> Figure | None:
    """What the open tab shows so far."""
    if controller.traits.tab == "overview":
        page = overview_page(controller)
        return overview_figure(page.cards, page.footer) if page.cards else None
    if controller.traits.tab == "pair":
        pair = current_pair(controller)
        return pair_figure(pair) if pair else None
    scenes = feature_scenes(controller)
    return figure_of(scenes) if scenes else None


def _is_batch_run() -> bool:
    """Whether a tool such as nbconvert runs the cell, so that the picture is all that remains."""
    kernel = getattr(get_ipython(), "kernel", None)
    if kernel is None or "VOILA_KERNEL_ID" in os.environ:
        return False
    return not kernel.get_parent().get("content", {}).get("allow_stdin", True)


def save(controller: Controller, path: str | os.PathLike[str]) -> Path:
    target, kind = checked_target(path)
    write_whole(
        target,
        _report(controller).encode() if kind == "html" else rendered(_figure(controller), kind),
    )
    return target


def _figure(controller: Controller) -> Figure:
    if controller.traits.tab == "feature":
        return figure_of(_finished_scenes(controller))
    if controller.is_cancelled:
        controller.resume()
    controller.wait()
    with controller.lock:
        figure = _open_tab(controller)
    if figure is None:
        raise ValueError(f"There is nothing to save. {controller.problem}".strip())
    return figure


def _report(controller: Controller) -> str:
    scenes = _finished_scenes(controller)
    with controller.lock:
        overview = overview_need(controller)
    overview.compute()
    return report_html(
        scenes, cards_of(controller, ranked_features(controller, "")), _settings(controller)
    )


def _finished_scenes(controller: Controller) -> dict[Hashable, Scene]:
    effects = controller.finished_effects()
    with controller.lock:
        return {
            model: feature_scene(controller, model, each, judged=True)
            for model, each in effects.items()
        }


def _settings(controller: Controller) -> dict[str, object]:
    traits = controller.traits
    names = ("feature", *EFFECT_OPTIONS, "centered", "color_by", "between", "focus")
    listed = {name: value for name in names if (value := getattr(traits, name)) is not None}
    estimators = (explainer.subject.model.estimator for explainer in traits.explainers.values())
    return {
        "model": ", ".join(getattr(each, "__name__", type(each).__name__) for each in estimators),
        "explained": quantity(controller),
        "rows": sample_words(traits.dataset),
        **listed,
        "selected rows": len(traits.selection),
        "random_state": traits.dataset.seed,
        "dice_widget": version("dice-widget"),
    }
