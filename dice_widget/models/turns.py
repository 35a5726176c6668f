"""One call at a time for each model, whichever explainer, widget or thread makes it."""

from __future__ import annotations

import gc
import os
import sysconfig
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from dice_widget.models.library import is_library_code

#: The search for a model's parts stops after this many objects.
_MOST_OBJECTS = 2_000
_INSTALLED = (sysconfig.get_path("stdlib"), sysconfig.get_path("purelib"))


class _Queue:
    """Calls in the order in which they came. Each waits for earlier ones that share a part.

    Unlike a lock for each part, it cannot deadlock, and a busy worker cannot starve the notebook.
    """

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._changed = threading.Condition()
        self._parts: dict[int, frozenset[int]] = {}  # by thread

    @contextmanager
    def turn(self, parts: frozenset[int]) -> Iterator[None]:
        thread = threading.get_ident()
        if thread in self._parts:  # a call from within a call
            yield
            return
        try:
            with self._changed:
                self._parts[thread] = parts
                self._changed.wait_for(lambda: self._first_to_want(parts) == thread)
            yield
        finally:
            with self._changed:
                self._parts.pop(thread, None)
                self._changed.notify_all()

    def _first_to_want(self, parts: frozenset[int]) -> int:
        return next(thread for thread, wanted in self._parts.items() if wanted & parts)


_QUEUE = _Queue()
turn = _QUEUE.turn
if hasattr(os, "register_at_fork"):  # a child process has none of the threads that were waiting
    os.register_at_fork(after_in_child=_QUEUE.clear)


def reachable_parts(*roots: Any) -> set[int]:
    """The `id` of each model and function of the user's that a call to `roots` may enter."""
    seen: dict[int, Any] = {}
    waiting = deque(roots)
    while waiting and len(seen) < _MOST_OBJECTS:
        value = waiting.popleft()
        if id(value) not in seen and not isinstance(value, (type, ModuleType)):
            seen[id(value)] = value
            waiting.extend(filter(gc.is_tracked, _references(value)[:_MOST_OBJECTS]))
    return {*map(id, roots), *map(id, filter(_is_part, seen.values()))}


def _is_part(value: Any) -> bool:
    if isinstance(value, FunctionType):
        return not _is_installed(value)
    kind = type(value)
    is_model = any(hasattr(kind, name) for name in ("predict", "predict_proba", "fit"))
    return is_model or (callable(value) and not is_library_code(kind))


def _references(value: Any) -> list[Any]:
    if isinstance(value, MethodType):  # other instances share its function, and that is no matter
        return [value.__self__, *_references(value.__func__)]
    if not isinstance(value, FunctionType):
        return gc.get_referents(value)
    found = gc.get_referents(*value.__closure__ or (), value.__defaults__, value.__kwdefaults__)
    if _is_installed(value):
        return found
    names = _names_in(value.__code__)
    found += _named(value.__globals__, names)
    modules = [each for each in found if isinstance(each, ModuleType)]
    return found + [each for module in modules for each in _named(vars(module), names)]


def _is_installed(function: FunctionType) -> bool:
    """Unrelated models share the functions of Python and its packages, and need not wait."""
    return function.__code__.co_filename.startswith(_INSTALLED) or is_library_code(function)


def _names_in(code: CodeType) -> set[str]:
    inner = (_names_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return set(code.co_names).union(*inner)


def _named(namespace: dict[str, Any], names: set[str]) -> list[Any]:
    return [namespace[name] for name in names if name in namespace]
