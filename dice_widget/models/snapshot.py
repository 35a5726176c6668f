"""A private copy of a model, which no later `fit` can change."""

from __future__ import annotations

import io
import pickle
from types import FunctionType
from typing import Any

from dice_widget.models.pipelines import KNOWN_LIBRARIES, is_known, owner_of
from dice_widget.models.quiet import ignoring

_NUMERIC_LIBRARIES = ("builtins", "collections", "copyreg", "numpy", "pandas", "scipy", "_loss")


def private_copy(model: Any) -> tuple[Any, bool]:
    """The copy, and whether it runs any code from outside the known libraries.

    Other objects may be huge or hold live state, so they come back as they are.
    """
    if not is_known(owner_of(model)):
        return model, True
    # Pickling is quicker than deepcopy, and keeps a LightGBM booster's best iteration.
    stream = io.BytesIO()
    pickler = _Pickler(stream)
    try:
        with ignoring():  # a deprecated class warns when remade
            pickler.dump(model)
            stream.seek(0)
            copy = _Unpickler(stream, pickler.code).load()
    except Exception:  # a step holds a lock or a connection, say
        return model, True
    return copy, not all(map(_is_library_code, pickler.code))


def _is_library_code(code: Any) -> bool:
    return str(code.__module__).partition(".")[0] in KNOWN_LIBRARIES + _NUMERIC_LIBRARIES


class _Pickler(pickle.Pickler):
    """Shares functions and classes, since a lambda or a notebook's class has no name to load by."""

    def __init__(self, stream: io.BytesIO) -> None:
        super().__init__(stream, pickle.HIGHEST_PROTOCOL)
        self.code: list[Any] = []

    def persistent_id(self, value: Any) -> int | None:
        if not isinstance(value, (type, FunctionType)):
            return None
        self.code.append(value)
        return len(self.code) - 1


class _Unpickler(pickle.Unpickler):
    def __init__(self, stream: io.BytesIO, code: list[Any]) -> None:
        super().__init__(stream)
        self._code = code

    def persistent_load(self, number: int) -> Any:
        return self._code[number]
