"""The curves that a sum would give behind a link: a level for each row plus one common shape."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.scales import Transform
from dice_widget.data.tables.base import Floats

_ROUNDS = 5
_LARGEST_STEP = 2.0
_TINY = 1e-300


def linked_sum(
    ice: Floats, weights: Floats, density: Floats, link: Transform, epsilon: float
) -> Floats:
    """(n, G) predictions that are such a sum, with about the row and column means of `ice`.

    The misfit is on the scale of the predictions, where saturated cells count for nothing.
    """
    # Rounding leaves no trace of the score behind a prediction this close to an end.
    rounding = 1e3 * epsilon * ice.max()
    is_inside = (ice > rounding) & (ice < np.round(link.high) - rounding)
    if not is_inside.any():
        return np.zeros_like(ice)
    # A model may also clip its own predictions, so the lowest and highest are no guide either.
    bottom, top = ice[is_inside].min(), ice[is_inside].max()
    scores, is_exact = link.forward(np.clip(ice, bottom, top)), (ice > bottom) & (ice < top)
    shape = _common_shape(scores, is_exact, weights)
    trust = is_exact + 1e-9
    levels = np.einsum("ij,ij->i", scores - shape, trust) / trust.sum(axis=1)
    for _ in range(_ROUNDS):
        fit = link.inverse(levels[:, None] + shape)
        levels += _step((ice - fit) @ density, link.slope(fit) @ density)
        fit = link.inverse(levels[:, None] + shape)
        shape += _step(weights @ (ice - fit), weights @ link.slope(fit))
    return link.inverse(levels[:, None] + shape)


def _common_shape(scores: Floats, is_exact: np.ndarray, weights: Floats) -> Floats:
    """From the mean step between neighbouring points, among the rows that show it."""
    trust = (is_exact[:, 1:] & is_exact[:, :-1]) + 1e-9
    return np.append(0, np.cumsum(weights @ (np.diff(scores) * trust) / (weights @ trust)))


def _step(misfit: Floats, slope: Floats) -> Floats:
    return np.clip(misfit / (slope + _TINY), -_LARGEST_STEP, _LARGEST_STEP)
