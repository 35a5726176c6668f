"""The plainest threshold that falls between two values of a feature."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from dice_widget.data.feature import Feature

_START_OF_YEAR = {
    "month": 1, "day": 1, "hour": 0, "minute": 0, "second": 0, "microsecond": 0,
}  # fmt: skip


def roundest(feature: Feature, below: float, above: float) -> float:
    """A threshold with `below < threshold <= above` that takes the fewest digits to write."""
    finite = feature.extent
    below = max(below, finite[0] - abs(finite[0]) - 1)
    above = min(above, finite[-1] + abs(finite[-1]) + 1)
    if feature.dtype is not None and feature.dtype.kind == "f":
        # 0.7 lies above a float32 0.7, but not once the user's own comparison has cast it.
        following = float(np.nextafter(feature.dtype.type(below), feature.dtype.type(np.inf)))
        below = below if following >= above else following
    dates = feature.kind == "date"
    candidates = _moments(feature, below, above) if dates else _numbers(below, above)
    return float(next((at for at in candidates if below < at <= above), above))


def _numbers(below: float, above: float) -> Iterator[float]:
    yield 0.0
    middle = float(below / 2 + above / 2)
    largest = math.ceil(math.log10(max(abs(below), abs(above))))
    for digits in range(-largest, 17 - largest):
        yield round(middle, digits)
        yield round(float(above), digits)


def _moments(feature: Feature, below: float, above: float) -> Iterator[float]:
    """The start of a year, then of a month, of a day and so on."""
    moments = [feature.value(below / 2 + above / 2), feature.value(above)]
    fields = list(_START_OF_YEAR.items())
    for first in range(len(fields)):
        for moment in moments:
            yield feature.position(moment.replace(**dict(fields[first:])))
