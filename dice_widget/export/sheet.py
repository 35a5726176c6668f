"""Text, bars and small plots at fixed places on one Axes: far quicker than an Axes for each."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle

from dice_widget.export.artists import draw_marks, lettering
from dice_widget.scene.drawing.limits import Limits
from dice_widget.scene.drawing.primitives import Mark, Path
from dice_widget.scene.drawing.text_fit import shortened, text_width

#: In points: the usual size of text, and the height of its lines.
SIZE, LINE = 8, 11
QUIET: dict[str, Any] = {"alpha": 0.7}
BOLD: dict[str, Any] = {"weight": "bold"}
#: The mean width of a letter, as a share of its size.
_LETTER = 0.56


class Sheet:
    """Places are in points, rightward and down from the top left corner."""

    def __init__(self, ax: Axes, width: float) -> None:
        self.ax, self.width = ax, width
        ax.set_axis_off()

    def finish(self, height: float) -> None:
        self.ax.set(xlim=(0, self.width), ylim=(height, 0))

    def text(
        self, x: float, y: float, text: str, room: float = np.inf, size: float = SIZE, **style: Any
    ) -> None:
        """One line, whose top is at `y`, cut to `room`."""
        if room < np.inf:
            text = shortened(text, _letters(text, room, size, style))
        self.ax.text(x, y + size, text, size=size, in_layout=False, **style, **lettering())

    def paragraph(
        self, x: float, y: float, text: str, room: float, size: float = SIZE, **style: Any
    ) -> float:
        """Wrapped text. Returns where it ends."""
        for line in textwrap.wrap(text, _letters(text, room, size, style), break_on_hyphens=False):
            self.text(x, y, line, size=size, **style)
            y += LINE * size / SIZE
        return y

    def box(self, x: float, y: float, width: float, height: float, **style: Any) -> None:
        self.ax.add_artist(Rectangle((x, y), width, height, in_layout=False, **style))

    def bar(self, x: float, y: float, width: float, color: str) -> None:
        """Beside a line of text at `y`."""
        self.box(x, y + 2.5, width, 5.5, color=color, linewidth=0, gid="bar")

    def plot(
        self, across: Limits, down: Limits, x: Limits, y: Limits, marks: Iterable[Mark]
    ) -> None:
        """Marks between the limits `x` and `y`, in the box that spans `across` and `down`."""

        def placed(path: Path) -> Path:
            return Path(np.interp(path.x, x, across), np.interp(path.y, y, down[::-1]))

        draw_marks(self.ax, [mark._replace(path=placed(mark.path)) for mark in marks])


def _letters(text: str, room: float, size: float, style: dict[str, Any]) -> int:
    letter = _LETTER * size * (1.12 if "weight" in style else 1)
    return max(4, int(room / letter * max(len(text), 1) / max(text_width(text), 1)))
