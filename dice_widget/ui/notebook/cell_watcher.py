"""Which cell shows which widget: for its picture, and to let go of it when the cell runs again."""

from __future__ import annotations

import gc
import os
import re
from collections.abc import Iterator
from functools import cache, partial
from types import MethodType
from typing import Any

import ipywidgets
from IPython import get_ipython

from dice_widget.ui.views.screen import Screen

_HISTORY_NAME = re.compile(r"_+|_\d+")


def watch_cells() -> CellWatcher | None:
    """Follow the notebook's cells from now on, if there is a notebook to save anything in."""
    shell = get_ipython()
    is_notebook = hasattr(shell, "kernel") and "VOILA_KERNEL_ID" not in os.environ
    return _watcher_of(shell) if is_notebook else None


@cache
def _watcher_of(shell: Any) -> CellWatcher:
    return CellWatcher(shell)


class CellWatcher:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        #: The widgets, or the boxes around them, that each cell has displayed.
        self._shown: dict[str | None, list[ipywidgets.Box]] = {}
        self._orphans: list[ipywidgets.Box] = []
        self._has_new_orphans = False
        shell.display_formatter.formatters["text/html"].for_type(ipywidgets.Box, self.displaying)
        shell.events.register("pre_run_cell", self._before_cell)
        shell.events.register("post_run_cell", self._after_cell)

    def displaying(self, box: ipywidgets.Box) -> str | None:
        """Add a picture for each of our widgets in `box`, and give the box's own static HTML."""
        screens = list(_screens(box))
        if not screens:
            return None
        cell = self._request().get("metadata", {}).get("cellId")
        self._shown.setdefault(cell, []).append(box)
        for screen in screens:
            screen.picture.add_output()
            if screen.controller.is_cancelled:
                screen.controller.resume()
        return "<span></span>"  # in place of the box's repr

    def _before_cell(self, info: Any) -> None:
        cell = getattr(info, "cell_id", None)
        orphans = self._shown.pop(cell, []) if cell else []
        still_shown = set(self._shown_screens())
        for screen in {screen for box in orphans for screen in _screens(box)} - still_shown:
            screen.controller.cancel()  # its Cancel button has gone with the cell's output
        self._orphans += orphans
        self._has_new_orphans = bool(orphans)

    def _after_cell(self, result: Any) -> None:
        if self._has_new_orphans:
            self._close_orphans()
        for boxes in self._shown.values():
            boxes[:] = [box for box in boxes if box.comm]
        # A tool such as nbconvert takes no input, and may be gone once the cell has ended.
        if not self._request().get("content", {}).get("allow_stdin", True):
            for screen in self._shown_screens():
                screen.controller.wait()
                screen.picture.store()

    def _request(self) -> dict[str, Any]:
        return self._shell.kernel.get_parent()

    def _shown_screens(self) -> Iterator[Screen]:
        for boxes in self._shown.values():
            for box in boxes:
                yield from _screens(box)

    def _close_orphans(self) -> None:
        """Close those that the user can no longer reach, which ipywidgets would keep for ever."""
        pending = self._orphans
        kept: list[ipywidgets.Box] = []
        gc.collect()
        while pending:
            box = pending.pop()
            if box.comm is None or box in kept or not any(_screens(box)):
                continue
            if self._is_reachable(box):
                kept.append(box)
                continue
            pending += box.children
            box.close()
            box.children = ()
        self._orphans = kept

    def _is_reachable(self, box: ipywidgets.Box) -> bool:
        referrers = gc.get_referrers(box)
        is_users = partial(self._is_users, box=box)  # only now, as it refers to the box too
        return any(is_users(each) for each in referrers if each is not self._orphans)

    def _is_users(self, referrer: Any, box: ipywidgets.Box) -> bool:
        """Whether the user might reach `box` through this. In doubt, yes."""
        if isinstance(referrer, MethodType):
            return referrer.__name__[0] != "_" and hasattr(box, referrer.__name__)
        if referrer is self._shell.user_ns:
            names = [name for name, value in list(referrer.items()) if value is box]
            return not all(map(_HISTORY_NAME.fullmatch, names))
        shell, screen = self._shell, getattr(box, "_screen", None)
        holders = [shell.displayhook, shell.last_execution_result, screen and screen.controller]
        ours = [shell.user_ns.get("_oh"), shell.user_ns_hidden, *holders]
        ours += [vars(holder) for holder in holders if holder]
        is_registry = isinstance(referrer, dict) and referrer.get(box.model_id) is box
        return not is_registry and not any(referrer is each for each in ours)


def _screens(widget: ipywidgets.Widget) -> Iterator[Screen]:
    """Those of the open widgets of ours in `widget`, itself included."""
    if isinstance(screen := getattr(widget, "_screen", None), Screen):
        yield screen
    elif isinstance(widget, ipywidgets.Box):
        for child in widget.children:
            yield from _screens(child)
