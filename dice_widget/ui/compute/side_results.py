"""What the side column needs computed, for the screen or for a static picture."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from typing import Any

import numpy as np

from dice_widget.analysis.evidence.recurrence import Recurrence
from dice_widget.analysis.evidence.refits import has_refits
from dice_widget.analysis.evidence.result import recurrence_of
from dice_widget.analysis.regions import Region, regions_of
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.data.memory import remembered, remembered_latest
from dice_widget.data.tables.base import Sweep
from dice_widget.scene.side.causes import Causes
from dice_widget.ui.compute.analysis import Analysis
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.compute.needs import Need


def side_needs(controller: Controller) -> Iterator[Need[Any]]:
    if "side" in controller.traits.panes and controller.focus.sentence.is_met:
        if controller.traits.row is not None:
            yield prediction_need(controller)
        yield _partners_need(controller)
        yield regions_need(controller)
        if has_refits(controller.focus.request.subject):
            yield _recurrence_need(controller)


def current_causes(controller: Controller) -> Causes | None:
    """None until the partners are known, and while the verdict is hidden."""
    effect, shares = controller.focus.effect, _partners_need(controller).peek()
    if effect is None or shares is None or not controller.traits.show_verdict:
        return None
    regions = regions_need(controller).peek() or []
    # The refits' partners are those of the whole axis.
    recurrence = _recurrence_need(controller).peek() if controller.stretch is None else None
    return Causes.of(effect, shares, regions, recurrence)


def regions_need(controller: Controller) -> Need[list[Region]]:
    return Need("partners", _regions, (controller.focus,), controller.focus.model)


def prediction_need(controller: Controller) -> Need[float]:
    focus = controller.focus
    return Need("row", _prediction, (focus, controller.traits.row), focus.model)


def _partners_need(controller: Controller) -> Need[dict[Hashable, float]]:
    focus = controller.focus
    return Need("partners", _partners, (focus, controller.stretch), focus.model)


def _recurrence_need(controller: Controller) -> Need[Recurrence]:
    return Need("recurrence", _recurrence, (controller.focus,), controller.focus.model)


@remembered
def _recurrence(analysis: Analysis) -> Recurrence:
    return recurrence_of(analysis.finished_effect())


@remembered_latest
def _partners(analysis: Analysis, stretch: Any) -> dict[Hashable, float]:
    return partner_shares(analysis.request.subject, analysis.curves.compute(), stretch)


@remembered
def _regions(analysis: Analysis) -> list[Region]:
    return regions_of(analysis.finished_effect())


@remembered_latest
def _prediction(analysis: Analysis, row: int) -> float:
    request, rows = analysis.request, np.array([row])
    subject, output, scale, grid = request.subject, request.output, request.scale, request.grid
    if len(members := np.flatnonzero(subject.dataset.rows == row)):
        return float(subject.own_predictions(output, scale)[members[0]])
    table = subject.dataset.full.take(rows)
    as_it_is = Sweep(table, grid.feature.columns)
    return float(subject.sweep(table, as_it_is, output, scale, grid, rows=rows)[0, 0])
