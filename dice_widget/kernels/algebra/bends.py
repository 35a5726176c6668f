"""Along one column, a layer of rectifiers is a broken line: each unit bends it at most once."""

import numpy as np
from scipy import sparse


def broken_lines(
    by_row: np.ndarray, rates: np.ndarray, x: np.ndarray, layer: np.ndarray
) -> np.ndarray:
    """`max(by_row + x * rates, 0) @ layer` as (points, rows, outputs), for distinct `x` in order.

    `by_row` is (rows, units). A sum along the points takes the place of a product at each.
    """
    first = by_row + x[0] * rates
    is_on = first > 0
    lines = _bends(first, is_on, rates, x - x[0]) @ layer
    lines = lines.reshape(len(x), len(by_row), -1)
    slope = (is_on * rates) @ layer
    lines[0] = np.maximum(first, 0) @ layer
    for before, own, step in zip(lines, lines[1:], np.diff(x).tolist(), strict=False):
        slope += own
        np.multiply(slope, step, out=own)
        own += before
    return lines


def _bends(
    first: np.ndarray, is_on: np.ndarray, rates: np.ndarray, x: np.ndarray
) -> sparse.csc_array:
    """(points × rows, units) How much steeper a unit is on its way to a point than before.

    A bend between two points is shared by the step that it lies in and the next.
    """
    n_rows, n_units = first.shape
    switches = is_on != (first + x[-1] * rates > 0)
    unit, row = np.divmod(np.flatnonzero(switches.T), n_rows)
    rate = rates.take(unit)
    at = np.interp(-first.take(row * n_units + unit) / rate, x, np.arange(len(x)))
    after = np.minimum(at.astype(np.intp) + 1, len(x) - 1)
    early = np.abs(rate) * (after - at)
    # What would follow the last point goes to the first, which has no step.
    following = np.where(after + 1 < len(x), after + 1, 0)
    cells = np.column_stack([after * n_rows + row, following * n_rows + row])
    sizes = np.column_stack([early, np.abs(rate) - early])
    starts = 2 * np.searchsorted(unit, np.arange(n_units + 1))
    return sparse.csc_array((sizes.ravel(), cells.ravel(), starts), (len(x) * n_rows, n_units))
