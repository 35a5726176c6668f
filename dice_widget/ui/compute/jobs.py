"""What has been computed for the current settings, and the work that fills it in."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.request import Request
from dice_widget.analysis.joint import Joint, joint_effect
from dice_widget.analysis.regions import Region, regions_of
from dice_widget.analysis.stats.support import support_of
from dice_widget.analysis.text import verdict_sentence
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.kernels.progress import Preview, step, watching
from dice_widget.models.model import ModelError
from dice_widget.scene.gallery import Overview
from dice_widget.ui.compute.worker import Job

_PROGRESS_SECONDS = 0.1
_FIRST_PREVIEW_SECONDS = 0.3
_REDRAW_SECONDS = 0.7
#: Lets the panes reach the browser before more work competes for the processor.
_SETTLE_SECONDS = 0.08


@dataclass
class Results:
    """For one grid, output and scale. Every mapping is by model name first."""

    curves: dict[Hashable, Curves] = field(default_factory=dict)
    provisional: dict[Hashable, Curves] = field(default_factory=dict)
    sentences: dict[Hashable, str] = field(default_factory=dict)
    partners: dict[tuple[Hashable, Hashable], dict[Hashable, float]] = field(default_factory=dict)
    regions: dict[Hashable, list[Region]] = field(default_factory=dict)
    pairs: dict[tuple[Hashable, Hashable], Joint] = field(default_factory=dict)
    #: Set once the panes show the finished curves.
    drawn: threading.Event = field(default_factory=threading.Event)


def stretch_key(stretch: slice | None) -> Hashable:
    return stretch and (stretch.start, stretch.stop)


class Filler:
    """Fills in `results` on the worker's thread, the most urgent first, redrawing as it goes."""

    def __init__(
        self,
        job: Job,
        results: Results,
        redraw: Callable[[], None],
        show_progress: Callable[[float], None],
    ) -> None:
        self._job, self._results = job, results
        self._redraw, self._show_progress = redraw, show_progress
        self.failures: list[str] = []
        self._next_progress = time.monotonic() + _PROGRESS_SECONDS
        self._next_redraw = time.monotonic() + _FIRST_PREVIEW_SECONDS

    def watch(self, fraction: float, preview: Preview | None = None) -> None:
        self._job.checkpoint()
        if time.monotonic() >= self._next_progress:
            self._show_progress(fraction)
            self._next_progress = time.monotonic() + _PROGRESS_SECONDS

    def curves(self, requests: dict[Hashable, Request]) -> None:
        for model, request in requests.items():
            if model not in self._results.curves:
                with self._sparing_others(model), watching(self._previewer(model, request)):
                    self._results.curves[model] = request.effect().curves
                self._results.provisional.pop(model, None)
        self._publish()
        self._results.drawn.set()

    def verdicts(self, requests: dict[Hashable, Request]) -> None:
        results = self._results
        lacking = [model for model in results.curves if model not in results.sentences]
        for index, model in enumerate(lacking):
            self._job.checkpoint(_SETTLE_SECONDS * (index == 0))
            with self._sparing_others(model), step(index, len(lacking)):
                subject, curves = requests[model].subject, results.curves[model]
                support_of(subject, curves)  # here, so that drawing finds it ready
                results.sentences[model] = verdict_sentence(subject, curves)
            self._publish()

    def causes(self, model: Hashable, request: Request, stretch: slice | None) -> None:
        results = self._results
        if model not in results.sentences:
            return
        effect = request.effect(results.curves[model])
        shares = partner_shares(request.subject, effect.curves, stretch)
        results.partners[model, stretch_key(stretch)] = shares
        if model not in results.regions:
            self._publish_if_due()
            results.regions[model] = regions_of(effect)
        self._publish()

    def pair(
        self,
        model: Hashable,
        request: Request,
        other: Hashable,
        axis: Callable[[Hashable], Request],
    ) -> None:
        """`axis` gives a feature's grid for a pair."""
        own = request.grid.feature.name
        partner = other
        if other is None or other == own:
            shares = partner_shares(request.subject, request.effect().curves)
            rest = (name for name in [*shares, *request.subject.dataset.varying] if name != own)
            if (partner := next(rest, None)) is None:
                raise ValueError("A pair needs two features that vary, and X has only one.")
        grids = axis(own).grid, axis(partner).grid
        joint = joint_effect(request.subject, *grids, request.output, request.scale)
        self._job.checkpoint()
        self._results.pairs[model, other] = joint
        self._publish()

    def overview(self, overview: Overview) -> None:
        for _ in overview.gather():
            self._job.checkpoint()
            self._publish_if_due()
        self._publish()

    @contextmanager
    def _sparing_others(self, model: Hashable) -> Iterator[None]:
        """One model's failure does not stop those that it is compared with."""
        try:
            yield
        except ModelError as error:
            self.failures.append(str(error) if model is None else f"{model}: {error}")

    def _previewer(self, model: Hashable, request: Request) -> Callable[..., None]:
        def watch(fraction: float, preview: Preview | None) -> None:
            self.watch(fraction)
            if preview and fraction < 1 and time.monotonic() >= self._next_redraw:
                self._results.provisional[model] = request.subject.preview(
                    request.grid, request.output, request.scale, *preview()
                )
                self._publish()

        return watch

    def _publish_if_due(self) -> None:
        if time.monotonic() >= self._next_redraw:
            self._publish()

    def _publish(self) -> None:
        self._job.checkpoint()
        started = time.monotonic()
        self._redraw()
        # Drawing must stay a small part of the work, however many rows there are.
        now = time.monotonic()
        self._next_redraw = now + max(_REDRAW_SECONDS, 5 * (now - started))
