"""A cache of curves that is bounded in bytes."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from threading import Lock
from weakref import WeakValueDictionary

from dice_widget.analysis.core.curves import Curves

CACHE_BYTES = 256 << 20


class CurveCache:
    """Keeps the most recently used curves, and finds any that someone else still holds."""

    def __init__(self) -> None:
        self._recent: OrderedDict[Hashable, Curves] = OrderedDict()
        self._alive: WeakValueDictionary[Hashable, Curves] = WeakValueDictionary()
        self._lock = Lock()
        self.nbytes = 0

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A pickle or copy starts empty."""
        return CurveCache, ()

    def get(self, key: Hashable) -> Curves | None:
        with self._lock:
            if key in self._recent:
                self._recent.move_to_end(key)
            return self._alive.get(key)

    @contextmanager
    def one_of(self, count: int) -> Iterator[None]:
        """For one of `count` like jobs. If all their curves cannot stay, the quick ones do not.

        They would only push each other out, after all that was here, and fresh memory is slow.
        """
        with self._lock:
            known = set(self._recent)
        yield
        with self._lock:
            new = {key: self._recent[key] for key in self._recent.keys() - known}
            if count * sum(curves.nbytes for curves in new.values()) > CACHE_BYTES:
                for key in (key for key, curves in new.items() if curves.kernel != "predict"):
                    self.nbytes -= self._recent.pop(key).nbytes

    def put(self, key: Hashable, curves: Curves) -> None:
        with self._lock:
            self._alive[key] = curves
            if key in self._recent or curves.nbytes > CACHE_BYTES:
                return
            self._recent[key] = curves
            self.nbytes += curves.nbytes
            while self.nbytes > CACHE_BYTES:
                self.nbytes -= self._recent.popitem(last=False)[1].nbytes
