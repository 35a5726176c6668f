"""Any pane of a scene as a bqplot figure under a caption."""

from __future__ import annotations

from typing import Any

import bqplot
import ipywidgets
import numpy as np
import traitlets

from dice_widget.scene import html
from dice_widget.scene.drawing.palette import INKS
from dice_widget.scene.drawing.primitives import Axis, Pane, Path, Picture
from dice_widget.scene.drawing.ticks import letters_below, letters_left, shortened
from dice_widget.ui.controls.factory import Component, WidgetFactory

#: Every figure runs from 0 to this on both axes. The scales then never change, so an update
#: redraws each mark once, and no unit is too large or small for the browser's tick labels.
EXTENT = 100_000

_LETTER_PIXELS = 6.3
_NO_PATH = Path(np.empty(0), np.empty(0))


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

    def position(self, coordinate: float) -> float:
        assert self.axis is not None
        return self.axis.at(coordinate / EXTENT)


def left_margin(panes: list[Pane]) -> int:
    return max(58, round(28 + _LETTER_PIXELS * letters_left(panes)))


class PaneView(Component):
    """`inks` names the paths that this pane can hold."""

    def __init__(
        self,
        factory: WidgetFactory,
        name: str,
        x: AxisView,
        inks: set[str],
        *,
        has_picture: bool = False,
    ) -> None:
        self.x, self.y = x, AxisView("left")
        self.scales = {"x": x.scale, "y": self.y.scale}
        self.lines = {key: self._lines(key) for key in INKS if key in inks}
        self._picture: Picture | None = None
        self._image_layout = ipywidgets.Layout() if has_picture else None
        self.image = bqplot.Image(
            image=self._image_widget(None), scales=self.scales, pixelated=False, visible=False
        ) if has_picture else None  # fmt: skip
        self.figure = bqplot.Figure(
            marks=[*filter(None, [self.image]), *self.lines.values()],
            axes=[x.widget, self.y.widget],
            scale_x=x.scale,
            scale_y=self.y.scale,
            padding_y=0,
            fig_margin={"top": 5, "bottom": 5, "left": 58, "right": 14},
            layout=ipywidgets.Layout(width="auto", height="100px"),
            _dom_classes=[f"dice-{name}"],
        )
        self.caption = factory.html()

    def show(
        self, pane: Pane, *, height: int, left: int, with_x_labels: bool, extra: str = ""
    ) -> None:
        self.caption.value = html.caption(pane.title, pane.legend, extra)
        labels = 18 + round(_LETTER_PIXELS * letters_below(pane.x))
        bottom = labels + 16 if with_x_labels else 5
        self.figure.fig_margin = {"top": 5, "bottom": bottom, "left": left, "right": 14}
        self.figure.layout.height = f"{height + 5 + bottom}px"
        self.figure._dom_classes = (self.figure._dom_classes[0], f"dice-slant-{pane.x.slant}")
        self._show_picture(pane)
        for name in self.lines:
            self._show_path(name, pane, pane.paths.get(name, _NO_PATH))
        self.y.show(pane.y, left - 16, height // 6)
        if with_x_labels:
            self.x.show(pane.x, labels + 4)

    def clear(self) -> None:
        self.caption.value = ""
        for mark in self.lines.values():
            with mark.hold_sync():
                mark.x, mark.y = _NO_PATH
        if self.image:
            self.image.visible, self._picture = False, None
        self.x.show(None)
        self.y.show(None)

    def _lines(self, name: str) -> ThemedLines:
        ink = INKS[name]
        return ThemedLines(
            scales=self.scales,
            labels=[name],
            colors=[f"var(--dice-{name.replace(' ', '-')}-stroke, {ink.color})"],
            stroke_width=ink.width,
            line_style="dashed" if ink.dashed else "solid",
            fill="inside" if ink.fill else "none",
            fill_colors=[ink.color],
            fill_opacities=[ink.fill],
        )

    def _show_path(self, name: str, pane: Pane, path: Path) -> None:
        mark = self.lines[name]
        # A path ends on NaN, where bqplot would try to put a label.
        x, y = EXTENT * pane.x.share(path.x[:-1]), EXTENT * pane.y.share(path.y[:-1])
        if np.array_equal(x, mark.x, equal_nan=True) and np.array_equal(y, mark.y, equal_nan=True):
            return
        with mark.hold_sync():
            mark.x, mark.y = x, y

    def _show_picture(self, pane: Pane) -> None:
        if self.image is None or pane.picture is None:
            return
        stale = self.image.image
        # bqplot redraws only for a new image widget, not for a new value.
        fresh = stale if pane.picture == self._picture else self._image_widget(pane.picture)
        with self.image.hold_sync():
            self.image.image, self.image.visible = fresh, True
            self.image.x = EXTENT * pane.x.share(np.array(pane.picture.x))
            self.image.y = EXTENT * pane.y.share(np.array(pane.picture.y))
        self._picture = pane.picture
        if fresh is not stale:
            stale.close()

    def _image_widget(self, picture: Picture | None) -> Any:
        return ipywidgets.Image(value=picture.png() if picture else b"", layout=self._image_layout)
