"""Small, costly results, kept for as long as their owner lives."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TypeVar

T = TypeVar("T")


class Remembering:
    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        """The result of `compute`, which runs the first time that `key` is asked for.

        `cached_property` will not do for slow work: in Python 3.11 it holds one lock for all
        instances, so a slow model would stall every other widget.
        """
        memory = vars(self).setdefault("_memory", {})
        if key not in memory:
            memory[key] = compute()
        return memory[key]
