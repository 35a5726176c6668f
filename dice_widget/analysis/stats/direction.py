"""Which way the rows' curves go: against the PDP or with it, up or down, and how far."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from dice_widget.analysis.core.curves import Curves, centred, row_blocks
from dice_widget.analysis.core.sampling import by_weight
from dice_widget.analysis.stats.derivative import Window, change_of
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, Ints, read_only

#: A move under this share of the typical one counts as none.
SLIGHT = 0.1
#: A curve resembles the PDP if they correlate this well, and it is at least this share as large.
_LEAST_CORRELATION, _LEAST_SIZE = 0.5, 0.2
#: The ends of a quoted move leave this share of the rows outside on each side,
_TAIL = 0.05
#: unless less than this share of the whole swing lies between them.
_LEAST_SWING = 0.4
_MOST = (0.1, 0.9)
_ROWS = 250


def against_share(curves: Curves, least: float = 0.0) -> float:
    """The share of rows that go against the PDP, by more than `least` times the importance."""
    if curves.shown <= curves.noise**2:
        return 0.0
    margin = (least * curves.importance + curves.noise) * np.sqrt(curves.shown)
    return float(min(1, curves.weights @ (curves.agreements < -margin)))


def resembling_share(curves: Curves) -> float:
    """The share of rows whose curve has about the PDP's shape, and is not much flatter."""
    if curves.shown <= curves.noise**2:
        return 0.0
    agreements, shown = curves.agreements, curves.shown
    squares = np.maximum(curves.departures + 2 * agreements - shown, 0)
    least = np.maximum(_LEAST_CORRELATION * np.sqrt(squares * shown), _LEAST_SIZE * shown)
    return float(curves.weights @ (agreements > least))


@remembered
def rises_and_falls(curves: Curves, window: Window) -> Floats:
    """(2, G) The share of rows whose curve rises across each window, and the share that falls."""
    change, shares = change_of(curves.grid, window), np.zeros((2, len(curves.grid)))
    for block in row_blocks(curves.ice):
        changes = change.of(curves.ice[block])
        shares[0] += curves.weights[block] @ (changes > curves.noise)
        shares[1] += curves.weights[block] @ (changes < -curves.noise)
    return read_only(shares.clip(0, 1))


@dataclass(frozen=True, eq=False)
class Move:
    """How each row's prediction changes from the grid point `start` to `end`."""

    start: int
    end: int
    changes: Floats
    weights: Floats

    @property
    def mean(self) -> float:
        return float(self.weights @ self.changes)

    @property
    def for_most(self) -> Floats:
        """The bounds of the middle four fifths of the changes."""
        return np.quantile(self.changes, _MOST, weights=self.weights, method="inverted_cdf")

    def going(self, sign: float, least: float = SLIGHT) -> tuple[float, float]:
        """The share of rows that go this way by `least` of the typical move, and their mean."""
        typical = np.sqrt(self.weights @ self.changes**2)
        weights = self.weights * (sign * self.changes > max(least, 1e-9) * typical)
        share = float(weights.sum())
        return min(share, 1.0), float(weights @ self.changes / share) if share else 0.0


def average_move(curves: Curves) -> Move:
    """Between the PDP's lowest and highest point."""
    return _move(curves, curves.pdp[None], np.ones(1))


def return_move(curves: Curves) -> Move | None:
    """The PDP's way back before or after `average_move`, if it undoes much of that."""
    main, usual = average_move(curves), _usual_points(curves)
    if curves.grid.feature.is_category:
        return None
    heights = np.sign(main.mean) * curves.pdp
    legs = []
    if len(before := usual[usual < main.start]):
        legs.append(_between(curves, _highest(curves, before, heights[before]), main.start))
    if len(after := usual[usual > main.end]):
        legs.append(_between(curves, main.end, _highest(curves, after, -heights[after])))
    back = [leg for leg in legs if -leg.mean * main.mean > _LEAST_SWING * main.mean**2]
    return max(back, key=lambda leg: abs(leg.mean), default=None)


def widest_move(curves: Curves) -> Move:
    """Between the two points that the rows' own curves put furthest apart."""
    some = by_weight(curves.weights, _ROWS, np.random.default_rng(0))
    return _move(curves, curves.ice[some], np.full(_ROWS, 1 / _ROWS))


def _move(curves: Curves, lines: Floats, weights: Floats) -> Move:
    if not curves.grid.is_discrete:  # so that no move starts in a dip of one point
        lines = uniform_filter1d(lines, 1 + len(curves.grid) // 50 * 4, mode="nearest")
    lines = centred(lines.copy(), curves.density)
    *ends, swing = _furthest(curves, lines, weights, _usual_points(curves))
    *all_ends, whole = _furthest(curves, lines, weights, np.arange(len(curves.grid)))
    start, end = sorted(ends if swing >= _LEAST_SWING * whole else all_ends)
    if not curves.grid.feature.is_ordered and curves.pdp[end] < curves.pdp[start]:
        start, end = end, start
    return _between(curves, start, end)


def _between(curves: Curves, start: int, end: int) -> Move:
    return Move(int(start), int(end), curves.ice[:, end] - curves.ice[:, start], curves.weights)


def _usual_points(curves: Curves) -> Ints:
    density = curves.density
    if curves.grid.feature.is_category:
        return np.flatnonzero(density >= _TAIL * density.max())
    return np.flatnonzero((density.cumsum() >= _TAIL) & (density.cumsum() - density <= 1 - _TAIL))


def _furthest(
    curves: Curves, lines: Floats, weights: Floats, points: Ints
) -> tuple[int, int, float]:
    """Two of the points, and the root mean square of the lines' change between them."""
    first = _highest(curves, points, np.sqrt(weights @ lines[:, points] ** 2))
    gaps = np.sqrt(weights @ (lines[:, points] - lines[:, [first]]) ** 2)
    return first, _highest(curves, points, gaps), float(gaps.max())


def _highest(curves: Curves, points: Ints, heights: Floats) -> int:
    """Where a curve is level, rounding must not choose: the first point, or the commonest value."""
    level = points[heights >= heights.max() - curves.noise]
    return int(level[curves.density[level].argmax() if curves.grid.is_discrete else 0])
