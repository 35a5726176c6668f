"""The axis that a feature is drawn on: linear, unless that would crowd most rows into a sliver."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from dice_widget.data.feature import number_text
from dice_widget.data.tables.base import Floats

#: An axis fails if half of the rows fit into this share of it, which is the default window.
_CROWDED = 0.05
#: A log-like axis that gives them this share is good enough not to try a less familiar one.
_ROOMY = 0.065
#: A log-like axis is about linear for this share of the rows: those nearest to its centre.
_LINEAR_SHARE = 0.15
#: With rows on both sides, a narrow linear part would draw one hump as two.
_TWO_SIDED_SHARE = 0.7
#: On a true log axis those rows may take up this much, which values near 0 soon exceed.
_MOST_FOR_LOWEST = 0.5


@dataclass(frozen=True)
class Warp:
    """The map from a feature's values to positions on the drawn axis.

    "log" is the natural logarithm. "asinh" is linear within about `scale` of `centre`, and
    logarithmic in the distance from it further out, so it takes zeros and both signs.
    """

    kind: Literal["linear", "log", "asinh"] = "linear"
    centre: float = 0.0
    scale: float = 1.0

    @property
    def is_linear(self) -> bool:
        return self.kind == "linear"

    @property
    def name(self) -> str:
        """Words for the title of the axis, or "linear"."""
        if self.kind != "asinh":
            return "linear" if self.is_linear else "log scale"
        around = f" around {number_text(self.centre, self.scale)}" if self.centre else ""
        return f"log-like scale{around}"

    def forward(self, values: Any) -> Floats:
        """Positions on the axis. A value that a log axis cannot hold lies at minus infinity."""
        values = np.asarray(values, dtype=np.float64)
        if self.is_linear:
            return values
        with np.errstate(divide="ignore", over="ignore"):
            if self.kind == "asinh":
                return np.arcsinh((values - self.centre) / self.scale)
            return np.log(np.maximum(values, 0))

    def inverse(self, x: Any) -> Floats:
        """The values at these positions."""
        x = np.asarray(x, dtype=np.float64)
        if self.kind == "asinh":
            return self.centre + self.scale * np.sinh(x)
        return x if self.is_linear else np.exp(x)

    def units_per_x(self, x: float) -> float:
        """The slope of `inverse`."""
        if self.kind == "asinh":
            return float(self.scale * np.cosh(x))
        return 1.0 if self.is_linear else float(np.exp(x))


LINEAR = Warp()


def fitted_warp(quantiles: Floats) -> Warp:
    """The most familiar axis that spreads out values with these evenly spaced quantiles."""
    if _room(LINEAR, quantiles) >= _CROWDED:
        return LINEAR
    rooms = {LINEAR: _CROWDED / 2}  # what a harder axis has to beat to be worth reading
    for warp in _log_like(quantiles):
        rooms[warp] = _room(warp, quantiles)
        if rooms[warp] >= _ROOMY:
            return warp
    return max(rooms, key=rooms.__getitem__)


def around(centre: float, quantiles: Floats, share: float = _LINEAR_SHARE) -> Warp:
    """The log-like axis with this centre that is about linear for this share of the rows."""
    distances = np.sort(np.abs(quantiles[quantiles != centre] - centre))
    return Warp("asinh", float(centre), float(distances[int(share * len(distances))]))


def _centred_on(centre: float, quantiles: Floats) -> Iterator[Warp]:
    if min(np.mean(quantiles < centre), np.mean(quantiles > centre)) > _LINEAR_SHARE:
        yield around(centre, quantiles, _TWO_SIDED_SHARE)
    yield around(centre, quantiles)


def _log_like(quantiles: Floats) -> Iterator[Warp]:
    if quantiles[0] > 0:
        low, inner, high = np.log(quantiles[[0, int(_LINEAR_SHARE * len(quantiles)), -1]])
        if inner - low <= _MOST_FOR_LOWEST * (high - low):
            yield Warp("log")
    yield from _centred_on(0.0, quantiles)
    tenth = len(quantiles) // 10
    densest = quantiles[np.argmin(quantiles[tenth:] - quantiles[:-tenth]) + tenth // 2]
    scale = around(densest, quantiles).scale
    digits = -int(np.floor(np.log10(scale)))
    rounded = (round(float(densest), places) for places in (digits - 1, digits))
    yield from _centred_on(
        min(rounded, key=lambda centre: abs(centre - densest) > scale), quantiles
    )


def _room(warp: Warp, quantiles: Floats) -> float:
    """The least share of the axis that holds over half of the rows."""
    x, half = warp.forward(quantiles), len(quantiles) // 2 + 1
    return float((x[half:] - x[:-half]).min() / (x[-1] - x[0])) if x[-1] > x[0] else 0.0
