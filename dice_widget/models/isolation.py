"""Keep a model apart from its surroundings: later fits, other threads' settings, and warnings."""

from __future__ import annotations

import io
import pickle
import re
import sys
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from types import FunctionType
from typing import Any

import numpy as np

from dice_widget.data.memory import Remembering
from dice_widget.models.library import is_known, is_library_code, library_of
from dice_widget.models.pipelines import owner_of
from dice_widget.models.scoring import Method
from dice_widget.models.turns import reachable_parts, turn

# The columns were checked at the start, and this would be said at every batch.
_NAMES_WARNING = "X (does not have valid|has) feature names"


def private_copy(model: Any) -> tuple[Any, bool]:
    """A copy that no later `fit` can change, and whether it runs code of the user's choice.

    Objects from outside the trusted libraries may be huge or hold live state, so they come back
    as they are.
    """
    owner = owner_of(model)
    if not (library_of(owner).is_trusted and is_known(owner)):
        return model, True
    # Pickling is quicker than deepcopy, and keeps a LightGBM booster's best iteration.
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    try:
        with hidden_warnings():  # a deprecated class warns when remade
            pickler.dump(model)
            stream.seek(0)
            copy = _Unpickler(stream, pickler.shared, pickler.arrays).load()
    except Exception:  # a step holds a lock or a connection, say
        return model, True
    return copy, pickler.runs_given_function or not all(map(is_library_code, pickler.code))


def _shared(number: int) -> Any:
    """Only a name in the pickle, which `_Unpickler` reads as a look-up in `_Pickler.shared`."""


class _Pickler(pickle.Pickler):
    """Shares functions and classes, since a lambda or a notebook's class has no name to load by.

    The contents of arrays stay out of the stream, which saves copying them twice more.
    """

    def __init__(self, stream: io.BytesIO) -> None:
        self.arrays: list[pickle.PickleBuffer] = []
        super().__init__(stream, pickle.HIGHEST_PROTOCOL, buffer_callback=self.arrays.append)
        self.code: list[Any] = []
        #: What the copy gets as it is: that code, and the parts that are copied already.
        self.shared: list[Any] = []
        self.runs_given_function = False

    def reducer_override(self, value: Any) -> Any:
        if value is _shared:
            return NotImplemented
        if isinstance(value, (type, FunctionType)):
            self.code.append(value)
            return self._by_number(value)
        library = library_of(value)
        if (copy := library.direct_copy(value)) is not None:
            return self._by_number(copy)
        self.runs_given_function |= library.runs_given_function(value)
        return NotImplemented

    def _by_number(self, value: Any) -> Any:
        self.shared.append(value)
        return _shared, (len(self.shared) - 1,)


class _Unpickler(pickle.Unpickler):
    def __init__(
        self, stream: io.BytesIO, shared: list[Any], arrays: list[pickle.PickleBuffer]
    ) -> None:
        super().__init__(stream, buffers=(np.array(array.raw()) for array in arrays))
        self._shared = shared

    def find_class(self, module: str, name: str) -> Any:
        found = super().find_class(module, name)
        return self._shared.__getitem__ if found is _shared else found


class Conditions(Remembering):
    """Calls a model in its turn, and under the settings that held when it was given.

    `shared` is the model and its methods, if other code than ours can reach any part of them.
    """

    def __init__(self, *shared: Any) -> None:
        self.takes_turns = True
        self._shared = shared
        # scikit-learn keeps settings such as `transform_output` for each thread.
        sklearn = sys.modules.get("sklearn")
        self.settings = sklearn.get_config() if sklearn else None
        self._warns_of_names: bool | None = None  # the first call tells

    @cached_property
    def _parts(self) -> frozenset[int]:
        return frozenset({id(self), *reachable_parts(*self._shared)})

    def call(self, method: Method, X: Any) -> Any:
        with ExitStack() as stack:
            if self.takes_turns:
                stack.enter_context(turn(self._parts))
            if self.settings is not None:
                from sklearn import config_context

                stack.enter_context(config_context(**self.settings))
            if self._warns_of_names is False:
                return method(X)
            hidden = stack.enter_context(hidden_warnings(_NAMES_WARNING))
            result = method(X)
            self._warns_of_names = self._warns_of_names or hidden.has_matched
            return result


class _ThreadPattern:
    """Stands for the compiled message of a warnings filter, and matches on one thread only."""

    #: Matches nothing. scikit-learn's threads make ordinary filters of it, and may leave them set.
    pattern = "(?!)"

    def __init__(self, message: str) -> None:
        self._message = message
        self.has_matched = False
        self.thread: int | None = threading.get_ident()

    def match(self, message: str) -> bool:
        matches = threading.get_ident() == self.thread and bool(re.match(self._message, message))
        self.has_matched |= matches
        return matches


@contextmanager
def hidden_warnings(message: str = "") -> Iterator[_ThreadPattern]:
    """Hide warnings that this thread raises, and no other's.

    `warnings.catch_warnings` acts on all threads, and then puts back the filters as it found
    them, which would undo any that the user has set in the meantime.
    """
    filters: Any = warnings.filters
    pattern = _ThreadPattern(message)
    entry = ("ignore", pattern, Warning, None, 0)
    filters.insert(0, entry)
    try:
        yield pattern
    finally:
        pattern.thread = None  # another thread may have copied the filters
        with suppress(ValueError):  # or reset them
            filters.remove(entry)
