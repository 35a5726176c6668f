"""Round ticks, and labels that fit."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, num2date
from matplotlib.ticker import MaxNLocator

from dice_widget.data.feature import Feature, number_text
from dice_widget.scene.drawing.primitives import Axis, Pane

Ticks = tuple[list[float], list[str]]


def value_axis(low: float, high: float, title: str = "", count: int = 4) -> Axis:
    ticks, labels = number_ticks(low, high, count)
    return Axis(low, high, tuple(ticks), tuple(labels), title)


def number_ticks(low: float, high: float, count: int, *, whole: bool = False) -> Ticks:
    found = np.asarray(
        MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    )
    step = found[1] - found[0]
    ticks = found[(found >= low - 1e-9 * step) & (found <= high + 1e-9 * step)].tolist()
    if step >= 1e6:
        return ticks, [_scientific(tick) if tick else "0" for tick in ticks]
    return ticks, [number_text(tick, step / 2) for tick in ticks]


def _scientific(number: float) -> str:
    return np.format_float_scientific(number, 9, trim="-", exp_digits=1).replace("+", "")


def date_ticks(feature: Feature, low: float, high: float, count: int) -> tuple[Ticks, str]:
    """The ticks, and the part of the date that their labels leave out."""
    zone = feature.time_zone or "UTC"
    first, last = (feature.value(end).round("us").to_pydatetime() for end in (low, high))
    locator = AutoDateLocator(zone, minticks=3, maxticks=count + 1)
    days = np.asarray(locator.tick_values(first, last))
    formatter = ConciseDateFormatter(locator, zone)
    ticks = np.array([feature.position(num2date(day, zone)) for day in days])
    inside = (ticks >= low) & (ticks <= high)
    labels = formatter.format_ticks(days[inside].tolist())
    return (ticks[inside].tolist(), labels), formatter.get_offset()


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
