"""What the Feature tab needs computed, and its scenes, for the screen or for a static picture."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

from dice_widget.analysis.effect import Effect
from dice_widget.analysis.evidence.observed import observed_of
from dice_widget.analysis.evidence.result import Evidence, evidence_of
from dice_widget.analysis.stats.derivative import Window
from dice_widget.data.dataset import Dataset
from dice_widget.data.grouping import Grouping
from dice_widget.data.memory import remembered, remembered_latest
from dice_widget.scene.choices import selected_part
from dice_widget.scene.feature_tab.coloring import color_groups
from dice_widget.scene.feature_tab.overlays import Overlays, output_pdps
from dice_widget.scene.feature_tab.panes import PANES, Look, Scene
from dice_widget.ui.compute.analysis import Analysis
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.needs import Need
from dice_widget.ui.compute.warning import warning_need
from dice_widget.ui.traits import Traits


def feature_needs(controller: Controller) -> Iterator[Need[Any]]:
    analyses = controller.analyses.values()
    yield from (analysis.curves for analysis in analyses)
    drawn = [analysis for analysis in analyses if analysis.curves.is_met]
    wanted = [_overlay_needs(analysis, controller.traits) for analysis in drawn]
    # The warning comes first, so that no verdict shows without it.
    yield from (needs["skill"] for needs in wanted if "skill" in needs)
    yield from (analysis.sentence for analysis in drawn)
    for part in ("outputs", "observed"):
        yield from (needs[part] for needs in wanted if part in needs)


def evidence_needs(controller: Controller) -> Iterator[Need[Any]]:
    """These can take minutes, so they come after all else."""
    for analysis in controller.analyses.values():
        if analysis.sentence.is_met and (
            need := _overlay_needs(analysis, controller.traits).get("evidence")
        ):
            yield need


def _overlay_needs(analysis: Analysis, traits: Traits) -> dict[str, Need[Any]]:
    """By the name of their result in `Overlays`."""
    request, curves, model = analysis.request, analysis.curves.peek(), analysis.model
    subject, needs = request.subject, dict[str, Need[Any]]()
    if curves is None:
        return needs
    if traits.all_outputs and len(subject.model.outputs) > 1:
        needs["outputs"] = Need("all outputs", output_pdps, (subject, curves), model)
    if subject.outcome is not None:
        needs["skill"] = warning_need(analysis)
        if traits.show_observed:
            needs["observed"] = Need("observed", observed_of, (subject, curves), model)
        if traits.show_evidence:
            needs["evidence"] = Need("refits", _evidence, (analysis, request.window), model)
    return needs


@remembered
def _evidence(analysis: Analysis, window: Window) -> Evidence:
    return evidence_of(replace(analysis.finished_effect(), window=window))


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
        grouping=_grouping(controller, traits.dataset, traits.color_by),
        show_ale=traits.show_ale,
        show_slopes=traits.show_slopes,
        rule=traits._rule,
        row=traits.row,
        stretch=controller.stretch,
    )
    selected = _selected_part(controller.analyses[model], effect, traits.selection)
    judged = judged and traits.show_verdict
    among = [each for analysis in controller.analyses.values() if (each := analysis.effect)]
    needs = _overlay_needs(controller.analyses[model], traits)
    known: dict[str, Any] = {part: need.peek() for part, need in needs.items() if need.is_met}
    overlays = Overlays(**known)
    return Scene(effect, look, selected, judged=judged, among=among, overlays=overlays)


@remembered_latest
def _grouping(controller: Controller, dataset: Dataset, color_by: Any) -> Grouping | None:
    return color_groups(dataset, controller.traits.coloring)


@remembered_latest
def _selected_part(analysis: Analysis, effect: Effect, selection: list[int]) -> Effect | None:
    return selected_part(effect, selection)
