"""What the Feature tab needs computed, and its scenes, for the screen or for a static picture."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

from dice_widget.analysis.effect import Effect
from dice_widget.data.memory import remembered_latest
from dice_widget.scene.choices import selected_part
from dice_widget.scene.feature_tab.panes import PANES, Look, Scene
from dice_widget.ui.compute.analysis import Analysis
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.needs import Need


def feature_needs(controller: Controller) -> Iterator[Need[Any]]:
    analyses = controller.analyses.values()
    yield from (analysis.curves for analysis in analyses)
    yield from (analysis.sentence for analysis in analyses if analysis.curves.is_met)


def feature_scenes(controller: Controller) -> dict[Hashable, Scene]:
    """The scene of each model that has curves."""
    return {
        model: feature_scene(controller, model, effect, judged=analysis.sentence.is_met)
        for model, analysis in controller.analyses.items()
        if (effect := analysis.effect)
    }


def feature_scene(
    controller: Controller, model: Hashable, effect: Effect, *, judged: bool
) -> Scene:
    traits = controller.traits
    look = Look(
        panes=[name for name in PANES if name in traits.panes],
        centered=traits.centered,
        color_by=traits.coloring,
        show_ale=traits.show_ale,
        show_slopes=traits.show_slopes,
        row=traits.row,
        stretch=controller.stretch,
    )
    selected = _selected_part(controller.analyses[model], effect, traits.selection)
    judged = judged and traits.show_verdict
    among = [each for analysis in controller.analyses.values() if (each := analysis.effect)]
    return Scene(effect, look, selected, judged=judged, among=among)


@remembered_latest
def _selected_part(analysis: Analysis, effect: Effect, selection: list[int]) -> Effect | None:
    return selected_part(effect, selection)
