"""Models that can be watched and held up, and ways to read what a widget shows."""

import html
import re
import threading

import numpy as np
import pandas as pd

from dice_widget.ui.views.pane import EXTENT


def table(n_rows=400, seed=0):
    values = np.random.default_rng(seed).uniform(-1, 1, (n_rows, 3))
    return pd.DataFrame(values, columns=["x1", "x2", "x3"])


def criss_cross(X):
    return (0.2 * X["x1"] - 5 * X["x2"] + 10 * X["x2"] * (X["x3"] >= 0)).to_numpy()


class Watched:
    """Counts its calls. Once `hold` is called, each call on a worker needs a `permit`."""

    def __init__(self, function=criss_cross):
        self.function, self.calls = function, 0
        self._permits, self._entries = None, threading.Semaphore(0)

    def predict(self, X):
        self.calls += 1
        permits = self._permits
        if permits and threading.current_thread() is not threading.main_thread():
            self._entries.release()
            assert permits.acquire(timeout=30)
        return self.function(X)

    def hold(self):
        self._permits = threading.Semaphore(0)
        return self

    def await_call(self):
        assert self._entries.acquire(timeout=30)

    def permit(self):
        self._permits.release()

    def release(self):
        permits, self._permits = self._permits, None
        permits.release(1000)


def descendants(widget):
    yield widget
    for child in getattr(widget, "children", ()):
        yield from descendants(child)


def markup(widget):
    values = (getattr(each, "value", None) for each in descendants(widget))
    return " ".join(v for v in values if isinstance(v, str) and not v.startswith("<style>"))


def words(widget):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup(widget))).split())


def control(widget, trait):
    """The control for a trait, or None if it is not on screen."""
    return next(
        (
            w
            for w in descendants(widget)
            if f"dice-{trait}" in w._dom_classes and "dice-control" in w._dom_classes
        ),
        None,
    )


def button(widget, label):
    """The button with this label or tooltip."""
    buttons = (each for each in descendants(widget) if hasattr(each, "click"))
    return next((b for b in buttons if label in (b.description, b.tooltip)), None)


def pane(widget, name, model=None):
    return widget._screen.tabs["feature"].columns[model].panes[name]


def drawn(widget, name, ink, model=None):
    """The x and y of a mark, in data coordinates."""
    view = pane(widget, name, model)
    mark = view.lines.get(ink)
    if mark is None or not len(mark.x):
        return np.empty(0), np.empty(0)
    return view.x.axis.at(mark.x / EXTENT), view.y.axis.at(mark.y / EXTENT)


def problem(widget):
    return words(widget._screen.status.error)
