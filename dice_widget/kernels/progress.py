"""How long work tells a watcher where it is, and how the watcher stops it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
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


def wants_previews() -> bool:
    """Whether a preview would reach a watcher, and so is worth some extra work."""
    return not isinstance(_watcher.get(), _Span | None)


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
def span(
    start: float, stop: float, label: str = "", preview: Preview | None = None
) -> Iterator[None]:
    """Report what happens inside as the stretch from `start` to `stop` of a longer job.

    Previews from inside stop here, as they show curves that the outer watcher did not ask for.
    It gets `preview` in their place.
    """
    token = _label.set(label or _label.get())
    try:
        with watching(_Span(_watcher.get(), start, stop, preview)):
            report(0.0)
            yield
    finally:
        _label.reset(token)


@dataclass(frozen=True)
class _Span:
    outer: Watcher | None
    start: float
    stop: float
    preview: Preview | None

    def __call__(self, fraction: float, preview: Preview | None) -> None:
        if self.outer is not None:
            self.outer(self.start + fraction * (self.stop - self.start), self.preview)
