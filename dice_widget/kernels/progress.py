"""How long work tells a watcher where it is, and how the watcher stops it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TypeAlias

from dice_widget.data.tables.base import Floats, Ints

#: Gives the rows finished so far, as positions in the table, and a copy of their curves.
#: They must be a fair sample of the table, not its first rows.
Preview: TypeAlias = Callable[[], tuple[Ints, Floats]]
Watcher: TypeAlias = Callable[[float, Preview | None], None]

_watcher: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_label: ContextVar[str] = ContextVar("label", default="")


class Cancelled(BaseException):
    """Raised by a watcher to stop the work. No `except Exception` may take it for a failure."""


def report(fraction: float, preview: Preview | None = None) -> None:
    """Call between batches, on the thread that asked for the work."""
    watcher = _watcher.get()
    if watcher is not None:
        watcher(fraction, preview)


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


def current_label() -> str:
    """What the work is doing now, for a watcher to show: the innermost label, if there is one."""
    return _label.get()


def step(index: int, count: int, label: str = "") -> AbstractContextManager[None]:
    """Report what happens inside as one of `count` equal steps of a longer job."""
    return span(index / count, (index + 1) / count, label)


@contextmanager
def span(start: float, stop: float, label: str = "") -> Iterator[None]:
    """Report what happens inside as the stretch from `start` to `stop` of a longer job.

    Previews stop here: they show some part's curves, which the outer watcher did not ask for.
    """
    outer = _watcher.get()

    def scaled(fraction: float, preview: Preview | None) -> None:
        if outer is not None:
            outer(start + fraction * (stop - start), None)

    token = _label.set(label or _label.get())
    try:
        with watching(scaled):
            report(0.0)
            yield
    finally:
        _label.reset(token)
