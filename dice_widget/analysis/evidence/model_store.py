"""Fitted models kept within a budget of memory, and beyond that in a temporary file."""

from __future__ import annotations

import gc
import pickle
import tempfile
import weakref
from collections.abc import Callable, Hashable
from threading import Lock
from typing import IO, Any, TypeVar

from joblib import wrap_non_picklable_objects

from dice_widget.analysis.core.subject import Subject
from dice_widget.models.isolation import hidden_warnings

T = TypeVar("T")

#: Of pickled models. Ready for use, with what a kernel has read, they take about three times that.
KEPT_BYTES = 128 << 20


class ModelStore:
    def __init__(self, prepare: Callable[[Any], Subject]) -> None:
        self._prepare = prepare
        self._ready: dict[Hashable, Subject] = {}
        self._places: dict[Hashable, int] = {}
        self._kept_bytes = 0
        self._file: IO[bytes] | None = None
        self._lock = Lock()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._ready or key in self._places

    def put(self, key: Hashable, model: Any) -> None:
        pickled = _pickled(model)
        if self._kept_bytes + len(pickled) <= KEPT_BYTES:
            self._ready[key] = self._prepare(model)
            self._kept_bytes += len(pickled)
            return
        with self._lock:
            if self._file is None:
                self._file = tempfile.TemporaryFile()  # noqa: SIM115 (it lives as long as the store)
                weakref.finalize(self, self._file.close)
            place = self._file.seek(0, 2)
            self._file.write(pickled)
            self._places[key] = place

    def apply(self, key: Hashable, function: Callable[[Subject], T]) -> T:
        """The result of `function` for one model, which is in memory no longer than it must be."""
        if key in self._ready:
            return function(self._ready[key])
        subject = self._prepare(self._load(key))
        result, model = function(subject), weakref.ref(subject.model)
        del subject
        # A model may be in a cycle, and large arrays do not prompt a collection.
        for generation in (1, 2):
            if model() is not None:
                gc.collect(generation)
        return result

    def _load(self, key: Hashable) -> Any:
        assert self._file is not None
        with self._lock, hidden_warnings():
            self._file.seek(self._places[key])
            return pickle.load(self._file)


def _pickled(model: Any) -> bytes:
    """Empty for a model that cannot be pickled, which therefore stays in memory."""
    try:
        return pickle.dumps(wrap_non_picklable_objects(model, keep_wrapper=False))
    except Exception:
        return b""
