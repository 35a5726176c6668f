"""Round ticks and their labels."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, num2date
from matplotlib.ticker import MaxNLocator

from dice_widget.data.feature import Feature, rounded
from dice_widget.data.grids.warp import Warp
from dice_widget.scene.drawing.primitives import Axis

Ticks = tuple[list[float], list[str]]

_UNITS = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
#: Years stay as they are.
_SEPARATED_FROM = 10_000


def value_axis(low: float, high: float, title: str = "", count: int = 4) -> Axis:
    ticks, labels = number_ticks(low, high, count)
    return Axis(low, high, tuple(ticks), tuple(labels), title)


def number_ticks(low: float, high: float, count: int, *, whole: bool = False) -> Ticks:
    found = np.asarray(
        MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole).tick_values(low, high)
    )
    step = found[1] - found[0]
    ticks = found[(found >= low - 1e-9 * step) & (found <= high + 1e-9 * step)].tolist()
    return ticks, tick_labels(ticks, step / 2)


def warped_ticks(warp: Warp, low: float, high: float, count: int) -> Ticks:
    """Round values that keep apart on an axis that is not linear: the roundest that fit."""
    first, last = warp.inverse([low, high]).tolist()
    farthest = np.log10(max(abs(first - warp.centre), abs(last - warp.centre)))
    nearest = np.log10(first if warp.kind == "log" else warp.scale)
    powers = 10.0 ** np.arange(np.floor(nearest), farthest)
    tiers = [
        [
            rounded(warp.centre + sign * digit * power, power)
            for power in powers
            for digit in digits
            for sign in (1, -1)
        ]
        for digits in ((1,), (3,), (2, 5))
    ]
    kept: dict[float, float] = {}
    for tier in ([warp.centre, *tiers[0]], *tiers[1:], number_ticks(first, last, count)[0]):
        if len(kept) > count - 3 and len(kept) > 1:
            break
        for value, x in zip(tier, warp.forward(tier).tolist(), strict=True):
            if low <= x <= high and all(abs(x - at) > (high - low) / (1.7 * count) for at in kept):
                kept[x] = value
    ticks = sorted(kept)
    return ticks, [_short_text(kept[tick]) for tick in ticks]


def _short_text(number: float) -> str:
    """With a short unit, if that loses no digit."""
    for size, unit in _UNITS:
        if size <= abs(number) < 1000 * size and number % (size / 10) == 0:
            return f"{number / size:g}{unit}"
    return f"{number:,.12g}"


def tick_labels(ticks: Sequence[float], precision: float) -> list[str]:
    """Round numbers in one style: with a short unit if all allow it, else with separators."""
    largest = max(map(abs, ticks), default=0)
    if largest >= 1e15 and precision >= 1e9:
        return [_scientific(tick) if tick else "0" for tick in ticks]
    for size, unit in _UNITS:
        if largest >= max(size, _SEPARATED_FROM) and precision >= size / 20:
            return [value_text(t / size, precision / size) + unit if t else "0" for t in ticks]
    separated = largest >= _SEPARATED_FROM
    return [f"{rounded(tick, precision):{',' if separated else ''}.15g}" for tick in ticks]


def value_text(number: float, precision: float) -> str:
    """A number to about `precision`, with separators if it is large."""
    return f"{rounded(number, precision):,.15g}"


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
