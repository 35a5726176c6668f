"""From the traits to what can be drawn: decides what a change must recompute, and starts it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

from traitlets import TraitError

from dice_widget.analysis.core.request import Request
from dice_widget.analysis.effect import Effect
from dice_widget.analysis.joint import PAIR_RESOLUTION
from dice_widget.kernels.progress import watching
from dice_widget.models.model import explained
from dice_widget.scene.gallery import Overview
from dice_widget.ui.compute.jobs import Filler, Results, stretch_key
from dice_widget.ui.compute.worker import Job, Worker
from dice_widget.ui.traits import EFFECT_OPTIONS, Traits


class Controller:
    """
    Attributes
    ----------
    lock : RLock
        Held while the state changes or is drawn: handlers and the worker run on other threads.
        Never held while a trait is set, as the user's observers may wait for the worker.
    problem, refusal : str
        Why the work failed, and why the last change was not taken or drawn.
    progress : float or None
        How far the work is, once it has run long enough to say.
    """

    def __init__(
        self, settings: Traits, redraw: Callable[[], None], show_status: Callable[[], None]
    ) -> None:
        self.settings, self._redraw, self._show_status = settings, redraw, show_status
        self.lock = threading.RLock()
        self.worker = Worker()
        self.requests: dict[Hashable, Request] = {}
        self.results = Results()
        self.stretch: slice | None = None
        self.problem = self.refusal = ""
        self.progress: float | None = None
        self.is_working = self.is_cancelled = False
        self._kept: dict[Hashable, tuple[Any, Any]] = {}
        self._work_key: object = None

    def change(self, **traits: Any) -> None:
        """Set traits for a control. An error shows in the widget, since no cell can take it."""
        try:
            with self.settings.hold_trait_notifications():
                for name, value in traits.items():
                    setattr(self.settings, name, value)
        except TraitError as error:
            self.refusal = str(error)
            self._redraw()

    def update(self) -> None:
        """Follow the traits. Work that they still need goes on undisturbed."""
        settings, self.refusal = self.settings, ""
        subjects = [explainer.subject for explainer in settings.explainers.values()]
        options = [subjects, *(getattr(settings, name) for name in ("feature", *EFFECT_OPTIONS))]
        self.requests = self.keep(
            "requests",
            options,
            lambda: {name: settings.request(name) for name in settings.explainers},
        )
        curves_key = [(r.subject, r.grid.key, r.output, r.scale) for r in self.requests.values()]
        self.results = self.keep("results", curves_key, Results)
        self.stretch = settings.stretch(self.requests[settings.focus])
        wanted = {
            "feature": ("side" in settings.panes, stretch_key(self.stretch)),
            "overview": self._overview_key(),
            "pair": (settings.other, settings.percentiles),
        }[settings.tab]
        work_key = (curves_key, settings.tab, settings.focus, wanted)
        if work_key != self._work_key:
            self._work_key = work_key
            self.start()

    def start(self) -> None:
        settings, focus = self.settings, self.settings.focus
        requests, request = self.requests, self.requests[focus]
        steps: list[Callable[[Filler], None]]
        if settings.tab == "overview":
            steps = [partial(Filler.overview, overview=self.overview())]
        elif settings.tab == "pair":
            axis = self._request_maker(grid_resolution=PAIR_RESOLUTION)
            self.results.pairs = {}
            steps = [
                partial(Filler.pair, model=focus, request=request, other=settings.other, axis=axis)
            ]
        else:
            steps = [partial(each, requests=requests) for each in (Filler.curves, Filler.verdicts)]
            if "side" in settings.panes:
                steps.append(
                    partial(Filler.causes, model=focus, request=request, stretch=self.stretch)
                )
        self.problem, self.progress, self.is_working, self.is_cancelled = "", None, True, False
        self.worker.submit(partial(self._work, steps, self.results))

    def cancel(self) -> None:
        with self.lock:
            self.worker.cancel()
            self.is_cancelled |= self.is_working
            self.is_working, self.progress = False, None
            self._redraw()

    def resume(self) -> None:
        with self.lock:
            self.start()
            self._redraw()

    def close(self) -> None:
        self.worker.close()
        self.requests, self.results, self._kept, self._work_key = {}, Results(), {}, None

    def effect(self, model: Hashable) -> Effect | None:
        """The finished effect, else the provisional one, else None."""
        request = self.requests[model]
        curves = self.results.curves.get(model) or self.results.provisional.get(model)
        if curves is None:
            return None
        return self.keep(("effect", model), (request, curves), lambda: request.effect(curves))

    def finished_effects(self) -> dict[Hashable, Effect]:
        """Waits for the worker's curves, or computes them here if it is not making them."""
        with self.lock:
            self.update()  # in case notifications are being held
        while self.settings.tab == "feature" and not self.results.drawn.is_set():
            if self.worker.wait(0.002):
                break
        with self.lock:
            requests, results = self.requests, self.results
        for model, request in requests.items():
            if model not in results.curves:
                results.curves[model] = request.effect().curves
        with self.lock:
            if self.results is results:
                return {model: effect for model in requests if (effect := self.effect(model))}
        return self.finished_effects()

    def overview(self) -> Overview:
        request_for = self._request_maker()
        dataset = self.requests[self.settings.focus].subject.dataset
        return self.keep(
            ("overview", self.settings.focus),
            self._overview_key(),
            lambda: Overview(dataset, lambda name: request_for(name).effect()),
        )

    def _overview_key(self) -> Hashable:
        settings, request = self.settings, self.requests[self.settings.focus]
        grid = settings.grid_resolution, settings.percentiles
        return request.subject, request.output, request.scale, grid

    def _request_maker(self, **changes: Any) -> Callable[[Hashable], Request]:
        """Requests for other features, under the traits as they are now."""
        request = self.requests[self.settings.focus]
        options = {
            "grid_resolution": self.settings.grid_resolution,
            "percentiles": self.settings.percentiles,
            "target": request.subject.model.outputs.labels[request.output],
            "scale": request.scale,
        }
        return partial(Request.checked, request.subject, **(options | changes))

    def keep(self, slot: Hashable, key: Any, make: Callable[[], Any]) -> Any:
        """What `make` gave last time, if `key` is still the same."""
        if slot not in self._kept or self._kept[slot][0] != key:
            self._kept[slot] = key, make()
        return self._kept[slot][1]

    def _work(self, steps: list[Callable[[Filler], None]], results: Results, job: Job) -> None:
        filler = Filler(job, results, self._redraw, partial(self._report, job))
        problem = ""
        try:
            with watching(filler.watch):
                for run in steps:
                    run(filler)
            problem = "\n".join(filler.failures)
        except Exception as error:  # nothing raised on this thread would reach the notebook
            problem = str(error) if isinstance(error, ValueError) else explained(error)
            results.provisional.clear()
        with self.lock:
            job.checkpoint()
            self.problem, self.progress, self.is_working = problem or self.problem, None, False
            (self._redraw if problem else self._show_status)()

    def _report(self, job: Job, fraction: float) -> None:
        with self.lock:
            job.checkpoint()
            self.progress = fraction
            self._show_status()
