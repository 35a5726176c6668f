"""A picture of the widget's last finished state, kept in an output beside the live one."""

from __future__ import annotations

import base64
import threading
import uuid
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from html import escape
from importlib.resources import files
from typing import Any

import anywidget
import ipywidgets
import traitlets
from IPython.display import display
from matplotlib.artist import Artist
from matplotlib.figure import Figure

from dice_widget.export.figure import rendered
from dice_widget.kernels.progress import Cancelled
from dice_widget.models.isolation import hidden_warnings
from dice_widget.models.model import error_text
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.factory import Component
from dice_widget.ui.snapshots import open_tab_figure

_DPI = 100
#: Rendering waits this long after a change, and gives way to the next one.
_QUIET_SECONDS = 0.3
_STYLE = (files(__package__) / "picture.css").read_text(encoding="utf-8")


class _Restorer(anywidget.AnyWidget):
    """Takes its messages by a plain widget: anywidget drops them if its script was slow to load."""

    _esm = (files(__package__) / "restore.js").read_text(encoding="utf-8")
    channel = traitlets.Unicode().tag(sync=True)


class _Checkpoint(Artist):
    """Draws nothing, and lets a rendering that is out of date be dropped half way."""

    def __init__(self, check: Callable[[], None]) -> None:
        super().__init__()
        self._check = check
        self.set_in_layout(False)

    def draw(self, renderer: Any) -> None:
        self._check()


class CellPicture(Component):
    """
    Attributes
    ----------
    key : str
        The output's display id. The live widget has the class `dice-<key>`.
    hiding_style : str
        For the live widget to carry, so that the picture is hidden for as long as that is there.
    """

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self.key = uuid.uuid4().hex[:12]
        picture = f".dice-picture-{self.key}"
        self.hiding_style = (
            f"{picture}, .jp-OutputArea-child:has({picture}) {{ display: none !important; }}"
        )
        self._channel = ipywidgets.Layout()
        self._restorer: _Restorer | None = None
        self._timer: threading.Timer | None = None
        self._rendering = threading.Lock()
        self._revision, self._stored_revision = 0, -1
        self._data = self._notice("The widget had not finished computing.")

    def add_output(self) -> None:
        """Give the running cell an output for the picture."""
        self._restorer = self._restorer or _Restorer(
            layout=self._channel, channel=self._channel.model_id
        )
        self._publish(update=False)
        with self._controller.lock:
            self.outdate()

    def outdate(self) -> None:
        """Call after each redraw, holding the controller's lock."""
        self.stop()
        if self._restorer and not self._controller.is_working:
            self._timer = threading.Timer(_QUIET_SECONDS, copy_context().run, [self.store])
            self._timer.name, self._timer.daemon = "dice_widget picture", True
            self._timer.start()

    def stop(self) -> None:
        self._revision += 1
        if self._timer:
            self._timer.cancel()

    def store(self) -> None:
        """Bring the outputs up to date, unless the widget changes meanwhile."""
        with self._rendering, suppress(Cancelled):
            revision = self._revision
            if self._restorer and revision != self._stored_revision:
                data = self.data()
                if data != self._data:
                    self._data = data
                    self._publish(update=True)
                    self._channel.send({"key": self.key, "data": data})
                self._stored_revision = revision

    def data(self) -> dict[str, str]:
        """The picture by MIME type. Raises `Cancelled` if the widget is unfinished, or changes."""
        controller, revision = self._controller, self._revision

        def check() -> None:
            if revision != self._revision:
                raise Cancelled

        try:
            with controller.lock:
                if not controller.analyses or controller.is_working or controller.is_cancelled:
                    raise Cancelled  # the last finished state stays
                draw, alt_text = open_tab_figure(controller), _alt_text(controller)
                if draw is None:
                    return self._notice(controller.problem)
            data = self._picture(draw(), alt_text, check)
        except Exception as error:  # the live widget does not need it
            data = self._notice(f"The widget has no picture. {error_text(error)}")
        check()
        return data

    def _picture(self, figure: Figure, alt_text: str, check: Callable[[], None]) -> dict[str, str]:
        for axes in figure.axes:
            axes.add_artist(_Checkpoint(check))
        check()
        # The live widget shows every script, so a warning of missing glyphs would only confuse.
        with hidden_warnings():
            png = base64.b64encode(rendered(figure, "png", _DPI)).decode()
        image = (
            f'<img alt="{escape(alt_text)}" style="max-width: 100%" '
            f'src="data:image/png;base64,{png}">'
        )
        return {"text/plain": alt_text, "image/png": png, "text/html": self._html(image)}

    def _notice(self, words: str) -> dict[str, str]:
        return {"text/plain": words, "text/html": self._html(f"<p>{escape(words)}</p>")}

    def _html(self, content: str) -> str:
        style = _STYLE.replace("KEY", self.key)
        return (
            f'<div class="dice-picture dice-picture-{self.key} tex2jax_ignore">'
            f"<style>{style}</style>{content}</div>"
        )

    def _publish(self, *, update: bool) -> None:
        metadata = {"dice_widget": self.key}
        display(self._data, raw=True, metadata=metadata, display_id=self.key, update=update)


def _alt_text(controller: Controller) -> str:
    """What the picture shows, for those who cannot see it."""
    traits = controller.traits
    if traits.tab != "feature":
        return f"DiceWidget(feature={traits.feature!r}, tab={traits.tab!r})"
    sentences = [each.sentence.peek() for each in controller.analyses.values()]
    verdicts = filter(None, sentences) if traits.show_verdict else ()
    return " ".join([f"DiceWidget(feature={traits.feature!r})", *verdicts])
