"""One background thread, on which the latest job wins."""

from __future__ import annotations

import threading
from collections.abc import Callable
from contextlib import suppress

from dice_widget.kernels.progress import Cancelled


class Job:
    def __init__(self, work: Callable[[Job], None]) -> None:
        self.work = work
        self.stopped = threading.Event()
        self.finished = threading.Event()

    def checkpoint(self, pause: float = 0.0) -> None:
        """Raise if the job was cancelled or replaced, now or within `pause` seconds."""
        if self.stopped.wait(pause):
            raise Cancelled


class Worker:
    """The thread lives only while there is work, so an idle widget holds none."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._thread: threading.Thread | None = None
        self._threads: list[threading.Thread] = []
        self._waiting: Job | None = None
        self.latest: Job | None = None

    def submit(self, work: Callable[[Job], None]) -> None:
        with self._lock:
            self._stop_latest()
            self.latest = self._waiting = Job(work)
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="dice_widget", daemon=True)
                self._threads = [*filter(threading.Thread.is_alive, self._threads), self._thread]
                self._thread.start()

    def wait(self, timeout: float | None = None) -> bool:
        """Whether the latest job has ended, within `timeout` seconds."""
        while (job := self.latest) and job.finished.wait(timeout):
            if job is self.latest:
                return True
        return job is None

    def cancel(self) -> None:
        with self._lock:
            self._stop_latest()

    def close(self) -> None:
        """Cancel, and wait for the batch under way."""
        self.cancel()
        for thread in self._threads:
            if thread is not threading.current_thread():
                thread.join()
        self.latest = None

    def _stop_latest(self) -> None:
        if self.latest:
            self.latest.stopped.set()
        if self._waiting:
            self._waiting.finished.set()
            self._waiting = None

    def _run(self) -> None:
        while True:
            with self._lock:
                job, self._waiting = self._waiting, None
                if job is None:
                    self._thread = None
                    return
            try:
                with suppress(Cancelled):
                    job.work(job)
            finally:
                job.finished.set()
