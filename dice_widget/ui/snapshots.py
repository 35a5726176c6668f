"""The widget as it stands, as a figure or a report."""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from matplotlib.figure import Figure

from dice_widget.export.figure import figure_of, rendered
from dice_widget.export.report import Brief, report_html
from dice_widget.export.saving import checked_path, write_whole
from dice_widget.export.tab_figures import overview_figure, pair_figure
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.feature_results import feature_scene, feature_scenes
from dice_widget.ui.compute.overview_results import order_of, overview_page
from dice_widget.ui.compute.pair_results import current_pair, current_ranking
from dice_widget.ui.compute.side_results import current_causes
from dice_widget.ui.traits import Traits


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
    target, kind = checked_path(path)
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
    effects = controller.finished_effects()
    with controller.lock:
        traits = controller.traits
        brief = Brief(
            {model: analysis.request for model, analysis in controller.analyses.items()},
            {"grid_resolution": traits.grid_resolution, "percentiles": traits.percentiles},
            current=effects,
            focus=traits.focus,
            look=feature_scene(controller, traits.focus, effects[traits.focus], judged=True).look,
            selection=traits.selection,
            order=order_of(traits),
            judged=traits.show_verdict,
            show_observed=traits.show_observed,
            all_outputs=traits.all_outputs,
            settings=_settings(traits),
        )
    return report_html(brief)


def _settings(traits: Traits) -> dict[str, object]:
    """Those that a headless report does not have."""
    names = ("feature", "grid", "zoom", "between", "centered", "color_by", "focus")
    listed = {name: value for name in names if (value := getattr(traits, name)) is not None}
    return listed | ({"selected rows": len(traits.selection)} if traits.selection else {})
