"""The one way to keep a costly result: on the object that it describes, while that lives."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, update_wrapper
from types import MethodType
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class Remembering:
    """Holds the results of `remembered` functions. Pickles and copies leave them behind."""

    def __getstate__(self) -> dict[str, Any]:
        return {
            name: value
            for name, value in vars(self).items()
            if name != "_memory"
            and not isinstance(getattr(type(self), name, None), cached_property)
        }


class remembered(Generic[T]):
    """Runs a function or method once for each owner and set of other, positional arguments.

    The owner is the last argument that is `Remembering`. Any before it, such as the subject of
    some curves, are taken to go with it.

    `cached_property` will not do for slow work: in Python 3.11 it holds one lock for all
    instances, so a slow model would stall every other widget.
    """

    def __init__(self, function: Callable[..., T]) -> None:
        self._function = function
        update_wrapper(self, function)

    def __get__(self, owner: Any, kind: Any = None) -> remembered[T]:
        return self if owner is None else MethodType(self, owner)  # type: ignore[return-value]

    def __call__(self, *arguments: Any) -> T:
        results, key = self._slot(arguments)
        if key not in results:
            results[key] = self._function(*arguments)
        return results[key]

    def peek(self, *arguments: Any) -> T | None:
        """The result if it has been computed, else None. For a method, pass the instance too."""
        results, key = self._slot(arguments)
        return results.get(key)

    def is_known(self, *arguments: Any) -> bool:
        results, key = self._slot(arguments)
        return key in results

    def _slot(self, arguments: tuple[Any, ...]) -> tuple[dict[Any, T], tuple[Any, ...]]:
        *_, owner = (each for each in arguments if isinstance(each, Remembering))
        key = tuple(each for each in arguments if not isinstance(each, Remembering))
        return vars(owner).setdefault("_memory", {}).setdefault(self, {}), key


class remembered_latest(remembered[T]):
    """Keeps one result only, on the first argument, for as long as the others stay equal."""

    def _slot(self, arguments: tuple[Any, ...]) -> tuple[dict[Any, T], tuple[Any, ...]]:
        owner, *others = arguments
        memory = vars(owner).setdefault("_memory", {})
        kept = memory.get(self)
        if kept is None or kept[0] != others:
            kept = memory[self] = others, {}
        return kept[1], ()
