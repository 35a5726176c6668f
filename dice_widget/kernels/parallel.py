"""Where batches of predictions run: here, on threads, or on whatever joblib is set to use."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from threading import Lock, get_ident
from typing import Any

from joblib import Parallel, delayed, parallel_config
from joblib.parallel import get_active_backend

from dice_widget.kernels.progress import report, span

#: Calls a function with each tuple of arguments, and returns the results in order.
Map = Callable[[Callable[..., Any], Sequence[tuple[Any, ...]]], list[Any]]


class Workers:
    """joblib's backend and number of jobs, for one engine.

    joblib's settings belong to a thread. The widget computes on a thread of its own, so other
    threads get the settings that held when this was made.
    """

    def __init__(self, n_jobs: int | None) -> None:
        self.n_jobs = n_jobs
        self._home = get_ident()
        self._settings = self._current_settings()
        self._lock = Lock()  # a backend serves one job at a time

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy takes the joblib settings that hold where it is made."""
        return Workers, (self.n_jobs,)

    def map(self, function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
        """`function(*task)` for each task, in order. Progress and cancel act between waves."""
        results: list[Any] = []
        with self.started() as (run, count):
            for start in range(0, len(tasks), count):
                with span(start / len(tasks), min(start + count, len(tasks)) / len(tasks)):
                    results += run(function, tasks[start : start + count])
        report(1.0)
        return results

    @contextmanager
    def started(self) -> Iterator[tuple[Map, int]]:
        """A way to run tasks, and how many of them run at once."""
        backend, n_jobs = self._current_settings() if get_ident() == self._home else self._settings
        count = backend.effective_n_jobs(n_jobs)
        if count == 1:
            yield _in_turn, 1
            return
        with ExitStack() as stack:
            stack.enter_context(self._lock)
            stack.enter_context(parallel_config(backend=backend))
            pool = stack.enter_context(Parallel(n_jobs=n_jobs, batch_size=1))
            yield lambda function, tasks: pool(delayed(function)(*task) for task in tasks), count

    def _current_settings(self) -> tuple[Any, int]:
        # Threads need no copy of the model, and most models predict without holding the GIL.
        backend, _ = get_active_backend(prefer="threads")
        _, configured = get_active_backend()
        return backend, self.n_jobs or configured or backend.default_n_jobs


def _in_turn(function: Callable[..., Any], tasks: Sequence[tuple[Any, ...]]) -> list[Any]:
    return [function(*task) for task in tasks]
