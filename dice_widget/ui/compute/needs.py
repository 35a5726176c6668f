"""How a view says what it wants computed in the background."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from dice_widget.data.memory import remembered
from dice_widget.kernels.progress import Preview

T = TypeVar("T")


@dataclass(frozen=True)
class Need(Generic[T]):
    """A call of a `remembered` function, to be made in the background.

    Each tab lists its needs, the most urgent first, in `needs()`. The list is read again after
    every result, so a need may appear only once those that it builds on are met.

    Attributes
    ----------
    label : str
        What the progress bar says. The screen is redrawn after the last of a run of equal labels,
        and now and then during slow work.
    function, arguments
        The function must not read the traits, which may change while it runs.
    model : Hashable
        The name to put before an error.
    share : float
        How much of what is left of the progress bar it gets, with the others of its label.
    on_preview : callable, optional
        Takes a kernel's finished rows, just before a redraw.
    """

    label: str
    function: remembered[T]
    arguments: tuple[Any, ...]
    model: Hashable = None
    share: float = field(default=0.9, compare=False)
    on_preview: Callable[[Preview], None] | None = field(default=None, compare=False)

    @property
    def is_met(self) -> bool:
        return self.function.is_known(*self.arguments)

    def peek(self) -> T | None:
        """The result if it is there. Never computes, so it is safe while drawing."""
        return self.function.peek(*self.arguments)

    def compute(self) -> T:
        return self.function(*self.arguments)
