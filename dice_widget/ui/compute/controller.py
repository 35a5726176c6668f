"""Between the traits and the views: sets the one, and computes what the others need."""

from __future__ import annotations

import threading
from collections.abc import Callable, Hashable, Iterable
from concurrent import futures
from contextlib import suppress
from contextvars import copy_context
from typing import Any

from traitlets import TraitError

from dice_widget.analysis.core.request import Request
from dice_widget.analysis.effect import Effect
from dice_widget.data.grids.grid import Stretch
from dice_widget.data.memory import Remembering, remembered_latest
from dice_widget.kernels.progress import Cancelled
from dice_widget.ui.compute.analysis import Analysis
from dice_widget.ui.compute.job import Job
from dice_widget.ui.compute.needs import Need
from dice_widget.ui.traits import EFFECT_OPTIONS, Traits


class Controller(Remembering):
    """
    Attributes
    ----------
    lock : RLock
        Held while anything here changes or is drawn: handlers and jobs run on other threads.
        Never held while a trait is set, as the user's observers may wait for a job.
    analyses : dict of model name to Analysis
    stretch : tuple of int or None
        The grid points of the trait `between`.
    job : Job or None
        The work under way.
    refusal : str
        Why the last change was not taken or drawn.
    """

    traits: Traits

    def __init__(
        self,
        traits: Traits,
        needs: Callable[[], Iterable[Need[Any]]],
        redraw: Callable[[], None],
        show_status: Callable[[], None],
    ) -> None:
        self.traits, self._needs = traits, needs
        self._redraw, self._show_status = redraw, show_status
        self.lock = threading.RLock()
        self.analyses: dict[Hashable, Analysis] = {}
        self.stretch: Stretch | None = None
        self.job: Job | None = None
        self.refusal = ""
        self._failures: list[tuple[Need[Any], str]] = []
        self._cancelled: Need[Any] | None = None
        self._executor = futures.ThreadPoolExecutor(1, "dice_widget")
        self._future: futures.Future[None] | None = None

    @property
    def focus(self) -> Analysis:
        """That of the model which the side column, overview and pair describe."""
        return self.analyses[self.traits.focus]

    @property
    def is_working(self) -> bool:
        return self.job is not None

    @property
    def is_cancelled(self) -> bool:
        return self._cancelled is not None

    @property
    def problem(self) -> str:
        """Why some of the open tab could not be computed."""
        return "\n".join(dict.fromkeys(cause for _, cause in self._failures))

    def change(self, refusal: str = "", /, **values: Any) -> None:
        """Set traits for a control. An error shows in the widget, since no cell can take it.

        `refusal` replaces the error's own words, which are meant for programmers.
        """
        try:
            with self.traits.hold_trait_notifications():
                for name, value in values.items():
                    setattr(self.traits, name, value)
        except TraitError as error:
            self.refusal = refusal or str(error)
            self._redraw()

    def reveal(self) -> None:
        """Show a hidden verdict, until the feature, the pair or the tab changes."""
        self.change(show_verdict=True, _is_revealed=True)

    def update(self) -> None:
        """Follow the traits. Work that they still need goes on undisturbed."""
        traits, self.refusal = self.traits, ""
        subjects = [explainer.subject for explainer in traits.explainers.values()]
        options = [getattr(traits, name) for name in ("feature", *EFFECT_OPTIONS)]
        analyses = {}
        for model, request in self._requests(subjects, options).items():
            kept = self.analyses.get(model)
            analyses[model] = kept if kept and kept.serves(request) else Analysis(model, request)
            analyses[model].request = request
        self.analyses = analyses
        self.stretch = traits.stretch(self.focus.request)
        self._schedule()

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the work has ended, within `timeout` seconds."""
        while future := self._future:
            if futures.wait([future], timeout).not_done:
                return False
            if future is self._future:
                break
        return True

    def cancel(self) -> None:
        with self.lock:
            if self.job:
                self._cancelled = self.job.need
                self._stop()
                self._redraw()

    def resume(self) -> None:
        """Go on after a cancel, and try again what failed."""
        with self.lock:
            self._cancelled, self._failures = None, []
            self._schedule()
            self._redraw()

    def close(self) -> None:
        """Stop, and wait for the batch under way."""
        with self.lock:
            self._stop()
        with suppress(RuntimeError):  # closed by its own thread, which cannot wait for itself
            self._executor.shutdown()
        self.analyses, self._failures, self._cancelled = {}, [], None
        vars(self).pop("_memory", None)

    def finished_effects(self) -> dict[Hashable, Effect]:
        """Waits for the job's curves, or computes them here if it is not making them."""
        with self.lock:
            self.update()  # in case notifications are being held
            analyses = self.analyses
        curves = [analysis.curves for analysis in analyses.values()]
        while self._is_computing(curves):
            self.wait(0.002)
        if not all(need.is_met for need in curves):
            for need in curves:
                need.compute()
            self.resume()  # an error or a cancel on screen is out of date now
        return {model: analysis.finished_effect() for model, analysis in analyses.items()}

    @remembered_latest
    def _requests(self, subjects: list[Any], options: list[Any]) -> dict[Hashable, Request]:
        return {model: self.traits.request(model) for model in self.traits.explainers}

    def _is_computing(self, needs: list[Need[Any]]) -> bool:
        with self.lock:
            return self.job is not None and self.job.need in needs

    def _pending(self) -> list[Need[Any]]:
        unmet = [need for need in self._needs() if not need.is_met]
        self._failures = [(need, cause) for need, cause in self._failures if need in unmet]
        failed = [need for need, _ in self._failures]
        return [need for need in unmet if need not in failed]

    def _schedule(self) -> None:
        needs = self._pending()
        if needs and needs[0] in (self._cancelled, self.job and self.job.need):
            return
        self._stop()
        self._cancelled = None
        if needs:
            self.job = Job(needs, self._redraw, self._show_status)
            # ipykernel sends a thread's messages on behalf of the cell that its context names.
            self._future = self._executor.submit(copy_context().run, self._work, self.job)

    def _stop(self) -> None:
        if self.job:
            self.job.stopped.set()
        self.job = None

    def _work(self, job: Job) -> None:
        with suppress(Cancelled):
            while True:
                failure = job.compute()
                with self.lock:
                    has_redrawn = self._advance(job, failure)
                if has_redrawn:
                    job.settle()

    def _advance(self, job: Job, failure: str) -> bool:
        """Turn to the next need, or end the job. Says whether the screen was redrawn."""
        job.checkpoint()
        done = job.need
        if failure:
            self._failures.append((done, failure))
        try:
            needs = self._pending()
        except Exception:  # the traits are in mid-change, and `update` is about to follow them
            needs = []
        if not needs:
            self._stop()
        else:
            job.turn_to(needs)
        is_due = not needs or needs[0].label != done.label or job.is_redraw_due
        if is_due:
            job.redraw()
        return is_due
