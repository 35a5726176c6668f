"""How much room text takes, and text cut to fit."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from dice_widget.scene.drawing.primitives import Axis, Pane

#: The mean width of a letter in a tick's label.
LETTER_PIXELS = 6.3


def shortened(text: str, most: int) -> str:
    """Cut from the middle, since long names tend to differ at their ends."""
    text = " ".join(text.split())
    if len(text) <= most:
        return text
    tail = (most - 1) // 3
    return f"{text[: most - 1 - tail]}…{text[-tail:]}"


def text_width(text: str) -> int:
    """Roughly, in Latin letters. East Asian ones take about two."""
    return sum(2 if ord(letter) >= 0x2E80 else 1 for letter in text)


def letters_left(panes: Iterable[Pane]) -> float:
    """The room that labels need left of the plot, where the first slanted one also reaches."""
    widths = [0.0]
    for pane in panes:
        widths += map(text_width, pane.y.labels)
        if pane.x.slant:
            widths.append(text_width(pane.x.labels[0]) * np.cos(np.radians(pane.x.slant)) - 5)
    return max(widths)


def letters_below(axis: Axis) -> float:
    """The extra room that slanted labels need."""
    return max(map(text_width, axis.labels), default=0) * np.sin(np.radians(axis.slant))
