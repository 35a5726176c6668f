"""One run of background work: when it reports, when it redraws, and how it is stopped."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Any

from dice_widget.kernels.progress import Cancelled, Preview, current_label, watching
from dice_widget.models.model import error_text
from dice_widget.ui.compute.needs import Need

_PROGRESS_SECONDS = 0.1
_FIRST_PREVIEW_SECONDS = 0.3
_REDRAW_SECONDS = 0.7
#: Lets the panes reach the browser before more work competes for the processor.
_SETTLE_SECONDS = 0.08

_exiting = threading.Event()
# Python waits for an executor's work before it runs the hooks of `atexit`.
threading._register_atexit(_exiting.set)  # type: ignore[attr-defined]


class Job:
    """
    Attributes
    ----------
    need : Need
        What is being computed.
    label : str
        The same in words, and in more detail if the work gives any.
    fraction : float
        How much of the whole job is done, roughly. It never falls.
    """

    def __init__(
        self, needs: list[Need[Any]], redraw: Callable[[], None], show_status: Callable[[], None]
    ) -> None:
        self._redraw, self._show_status = redraw, show_status
        self.stopped = threading.Event()
        self._pause = _SETTLE_SECONDS
        self._next_status = time.monotonic() + _PROGRESS_SECONDS
        self._next_redraw = time.monotonic() + _FIRST_PREVIEW_SECONDS
        self.fraction = 0.0
        self.turn_to(needs)

    @property
    def is_redraw_due(self) -> bool:
        return time.monotonic() >= self._next_redraw

    def turn_to(self, needs: list[Need[Any]]) -> None:
        """Take up the first of the needs that are known to be left."""
        need = self.need = needs[0]
        self.label, self._started = need.label, time.monotonic()
        alike = sum(each.label == need.label for each in needs)
        self._stretch = self.fraction, (1 - self.fraction) * need.share / alike

    def compute(self) -> str:
        """Meet the need, or say why not: nothing raised on this thread would reach the user."""
        self.checkpoint()
        try:
            with watching(self._watch):
                self.need.compute()
        except Cancelled:
            raise
        except BaseException as error:  # a model may even call sys.exit
            cause = str(error) if isinstance(error, ValueError) else error_text(error)
            return cause if self.need.model is None else f"{self.need.model}: {cause}"
        return ""

    def checkpoint(self, pause: float = 0.0) -> None:
        """Raise if the job was cancelled or replaced, now or within `pause` seconds."""
        if self.stopped.wait(pause) or _exiting.is_set():
            raise Cancelled

    def redraw(self) -> None:
        started = time.monotonic()
        self._redraw()
        # Drawing must stay a small part of the work, however many rows there are.
        now = time.monotonic()
        self._next_redraw = now + max(_REDRAW_SECONDS, 5 * (now - started))

    def settle(self) -> None:
        pause, self._pause = self._pause, 0.0
        self.checkpoint(pause)

    def _watch(self, fraction: float, preview: Preview | None) -> None:
        self.checkpoint()
        now, (start, length) = time.monotonic(), self._stretch
        if now - self._started >= _PROGRESS_SECONDS:  # quick work leaves the bar to slow work
            self.fraction = max(self.fraction, start + fraction * length)
        # The first detail may be followed by a long silence, as during a fit.
        is_first_detail = self.label == self.need.label and current_label() not in ("", self.label)
        self.label = current_label() or self.label
        if is_first_detail or now >= self._next_status:
            self._show_status()
            self._next_status = time.monotonic() + _PROGRESS_SECONDS
        if fraction >= 1 or not self.is_redraw_due:
            return
        if self.need.on_preview:
            if preview is None:
                return
            self.need.on_preview(preview)
        self.redraw()
