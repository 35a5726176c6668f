"""Any pane of a scene as a bqplot figure under a caption."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import bqplot
import ipywidgets
import numpy as np
import traitlets

from dice_widget.data.tables.base import Floats
from dice_widget.scene import html
from dice_widget.scene.drawing.primitives import NO_PATH, Axis, Mark, Pane, Picture, Point
from dice_widget.scene.drawing.text_fit import LETTER_PIXELS, letters_below, letters_left, shortened
from dice_widget.ui.controls.factory import Component, WidgetFactory
from dice_widget.ui.views.pointer import Pointer, as_message, point_in

#: Every figure runs from 0 to this on both axes. The scales then never change, so an update
#: redraws each mark once, and no unit is too large or small for the browser's tick labels.
EXTENT = 100_000

RIGHT_MARGIN = 14
_TOP_MARGIN = 5


class ThemedLines(bqplot.Lines):
    """Lines whose colours the style sheet can set, which ipywidgets' colour trait refuses."""

    colors = traitlets.List(traitlets.Unicode()).tag(sync=True)
    fill_colors = traitlets.List(traitlets.Unicode()).tag(sync=True)


class AxisView(Component):
    def __init__(self, side: str) -> None:
        self.scale = bqplot.LinearScale(min=0, max=EXTENT, allow_padding=False)
        self.widget = bqplot.Axis(scale=self.scale, side=side, tick_values=np.empty(0))
        self.axis: Axis | None = None

    def show(self, axis: Axis | None, title_offset: int = 0, title_letters: int = 200) -> None:
        widget, self.axis = self.widget, axis
        shares = axis.share(np.array(axis.ticks)) if axis else np.empty(0)
        values = (shares * EXTENT).round()
        labels = dict(zip(values.astype(int).tolist(), axis.labels if axis else (), strict=True))
        if labels != widget.tick_labels and np.array_equal(values, widget.tick_values):
            widget.tick_values = np.empty(0)  # bqplot redraws labels only when the values change
        with widget.hold_sync():
            widget.tick_labels = labels
            widget.label = shortened(axis.title, title_letters) if axis else ""
            widget.label_offset = f"{title_offset}px"
        widget.tick_values = values


class Drag(NamedTuple):
    """The `shape` that a drag draws, the readout's last line, and what is done with its ends."""

    shape: Literal["range", "box"]
    hint: str
    action: Callable[[Point, Point], None]


def left_margin(panes: list[Pane]) -> int:
    return max(58, round(28 + LETTER_PIXELS * letters_left(panes)))


class PaneView(Component):
    """Put `caption` and `view` on screen. Pointing at it shows what the pane's `read` gives.

    Attributes
    ----------
    on_click, on_resize : callable
        A click gives its `Point`.
    drag : Drag or None
        What a drag does, from the next `show` on.
    width : int or None
        In pixels, margins included, once the page has said.
    lines : dict of str to Lines
        The pane's marks by name.
    """

    def __init__(self, factory: WidgetFactory, name: str, x: AxisView, height: int = 100) -> None:
        self.x, self.y = x, AxisView("left")
        self.pane: Pane | None = None
        self.width: int | None = None
        self.on_click: Callable[[Point], None] = lambda point: None
        self.drag: Drag | None = None
        self.on_resize: Callable[[], None] = lambda: None
        self.lines: dict[str, ThemedLines] = {}
        self.image: bqplot.Image | None = None
        self._scales = {"x": x.scale, "y": self.y.scale}
        # Marks take these in turn: bqplot would rebuild all that follow one that came or went.
        self._slots: list[ThemedLines] = []
        self._picture: Picture | None = None
        self.figure = bqplot.Figure(
            axes=[x.widget, self.y.widget],
            scale_x=x.scale,
            scale_y=self.y.scale,
            padding_y=0,
            # The margins are the box's. bqplot would take its own off a hidden figure's size of 0.
            fig_margin=dict.fromkeys(("top", "bottom", "left", "right"), 0),
            # bqplot is slow to follow a change of height, so start with the likely one.
            layout=ipywidgets.Layout(width="auto", height=f"{height}px"),
            _dom_classes=[f"dice-{name}"],
        )
        self.caption = factory.html()
        self.view = ipywidgets.Box(_dom_classes=["dice-pane"])
        self.view.on_msg(lambda _, message, __: self.receive(message))
        pointer = factory.make(Pointer, "dice-pointer", channel=self.view.model_id)
        self.view.children = (self.figure, pointer)

    def show(self, pane: Pane, *, left: int, with_x_labels: bool) -> None:
        self.pane, height = pane, pane.height
        self.caption.value = html.caption(pane.title, pane.legend)
        labels = 18 + round(LETTER_PIXELS * letters_below(pane.x))
        bottom = labels + 16 if with_x_labels else _TOP_MARGIN
        self.view.layout.padding = f"{_TOP_MARGIN}px {RIGHT_MARGIN}px {bottom}px {left}px"
        self.figure.layout.height = f"{height}px"
        style = f"dice-slant-{pane.x.slant}" if with_x_labels else "dice-unlabelled"
        self.view._dom_classes = (
            "dice-pane",
            style,
            f"dice-drag-{self.drag.shape if self.drag else 'none'}",
        )
        self._show_picture(pane)
        self._show_marks(pane)
        self.figure.marks = [*filter(None, [self.image]), *self._slots]
        self.y.show(pane.y, left - 16, height // 6)
        if with_x_labels:
            self.x.show(pane.x, labels + 4)

    def clear(self) -> None:
        self.pane, self.lines, self.caption.value = None, {}, ""
        for slot in self._slots:
            _set_path(slot, *NO_PATH)
        if self.image:
            self.image.visible = False
        self.x.show(None)
        self.y.show(None)

    def receive(self, message: dict[str, Any]) -> None:
        """Act on what pointer.js reports."""
        kind, pane = message["type"], self.pane
        if kind == "resize":
            self.width = message["width"]
            self.on_resize()
        elif kind == "move":
            answer = None
            if pane and pane.read and (reading := pane.read(point_in(pane, message))):
                answer = as_message(pane, reading, self.drag.hint if self.drag else "")
            self.view.send({"view": message["view"], "reading": answer})
        elif pane and kind == "click":
            self.on_click(point_in(pane, message))
        elif pane and self.drag and kind == "drag":
            self.drag.action(point_in(pane, message["start"]), point_in(pane, message))

    def _show_marks(self, pane: Pane) -> None:
        for index, mark in enumerate(pane.marks):
            # bqplot tries to put a label at the last point, which must not be NaN.
            end = np.flatnonzero(~np.isnan(mark.path.x + mark.path.y)).max(initial=-1) + 1
            x = EXTENT * pane.x.share(mark.path.x[:end])
            y = EXTENT * pane.y.share(mark.path.y[:end])
            if index == len(self._slots):
                self._slots.append(ThemedLines(x=x, y=y, scales=self._scales, **_style(mark)))
                continue
            slot = self._slots[index]
            with slot.hold_sync():
                for trait, value in _style(mark).items():
                    setattr(slot, trait, value)
                _set_path(slot, x, y)
        for slot in self._slots[len(pane.marks) :]:
            _set_path(slot, *NO_PATH)
        self.lines = {mark.name: slot for mark, slot in zip(pane.marks, self._slots, strict=False)}

    def _show_picture(self, pane: Pane) -> None:
        picture, image = pane.picture, self.image
        if picture is None:
            if image:
                image.visible = False
            return
        x, y = (
            EXTENT * pane.x.share(np.array(picture.x)),
            EXTENT * pane.y.share(np.array(picture.y)),
        )
        if image is None:
            png = ipywidgets.Image(value=picture.png())
            self.image = bqplot.Image(image=png, x=x, y=y, scales=self._scales, pixelated=False)
        else:
            stale = fresh = image.image
            if picture != self._picture:  # bqplot redraws for a new widget, not for a new value
                fresh = ipywidgets.Image(value=picture.png(), layout=stale.layout)
            with image.hold_sync():
                image.image, image.x, image.y, image.visible = fresh, x, y, True
            if fresh is not stale:
                stale.close()
        self._picture = picture


def _style(mark: Mark) -> dict[str, Any]:
    ink = mark.ink
    return {
        "colors": [ink.color],
        "stroke_width": ink.width,
        "line_style": "dashed" if ink.dashed else "solid",
        "fill": "inside" if ink.fill else "none",
        "fill_colors": [ink.color],
        "fill_opacities": [ink.fill],
    }


def _set_path(lines: ThemedLines, x: Floats, y: Floats) -> None:
    if not np.array_equal([x, y], [lines.x, lines.y], equal_nan=True):
        with lines.hold_sync():
            lines.x, lines.y = x, y
