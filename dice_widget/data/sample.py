"""The weights of the rows, and which rows are explained when there are too many."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np

from dice_widget.data.tables.base import NO_ROWS, Floats, Ints


def checked_weights(sample_weight: Any, n_rows: int) -> Floats | None:
    if sample_weight is None:
        return None
    try:
        weights = np.array(sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError("sample_weight must hold one number for each row of X.") from error
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has the wrong length: shape {weights.shape} for {n_rows} rows of X."
        )
    if not np.isfinite(weights).all():
        raise ValueError("sample_weight holds missing or infinite values.")
    if (weights < 0).any():
        raise ValueError("sample_weight holds negative values.")
    if not weights.any():
        raise ValueError("sample_weight is all zero.")
    return weights


def explained_rows(
    n_rows: int, weights: Floats | None, max_rows: int | None, seed: int
) -> tuple[Ints, Floats]:
    """Their positions, ascending, and weights that sum to 1."""
    if max_rows is not None and (not isinstance(max_rows, Integral) or max_rows < 1):
        raise ValueError(f"max_rows must be a positive whole number or None, not {max_rows!r}.")
    size = min(n_rows, max_rows or n_rows)
    if size < n_rows:
        rng = np.random.default_rng(seed)
        if weights is None:
            return np.sort(rng.choice(n_rows, size, replace=False)), np.full(size, 1 / size)
        return weighted_sample(weights, size, rng)
    weights = np.ones(size) if weights is None else weights / weights.max()
    return np.arange(n_rows), weights / weights.sum()


def weighted_sample(weights: Floats, size: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """At most `size` distinct rows, and the weights that make their mean unbiased.

    A row's chance is in proportion to its weight, up to certainty. A certain row keeps its own
    weight, and the other rows drawn share the rest equally (Horvitz and Thompson's estimator).

    Returns
    -------
    rows : ndarray of int
        Positions in `weights`, ascending.
    weights : ndarray
        Summing to 1.
    """
    rows = np.flatnonzero(weights)
    weights = weights[rows] / weights.max()
    if len(rows) <= size:
        return rows, weights / weights.sum()
    if weights.min() == 1:
        return np.sort(rng.choice(rows, size, replace=False)), np.full(size, 1 / size)
    certain = _certain(weights, size)
    others = rng.permutation(np.delete(np.arange(len(rows)), certain))
    reached, n_drawn = np.cumsum(weights[others]), size - len(certain)
    # Even steps through the shuffled weights: each row is shorter than a step, so none repeats.
    steps = (np.arange(n_drawn) + rng.random()) / n_drawn
    drawn = others[np.searchsorted(reached, steps * reached[-1])]
    chosen, places = np.unique(np.append(certain, drawn), return_inverse=True)
    kept = np.bincount(places, np.append(weights[certain], np.full(n_drawn, reached[-1] / n_drawn)))
    return rows[chosen], kept / kept.sum()


def _certain(weights: Floats, size: int) -> Ints:
    """The rows that outweigh what each row drawn from the lighter ones would stand for."""
    if size * weights.max() < 0.999 * weights.sum():
        return NO_ROWS
    order = np.argpartition(weights, -size)
    heaviest = order[-size:][np.argsort(weights[order[-size:]], kind="stable")]
    # Summed from the lightest up, or rounding would lose them beside a huge weight.
    up_to = weights[order[:-size]].sum() + np.cumsum(weights[heaviest])
    is_certain = weights[heaviest] * np.arange(1, size + 1) >= up_to
    is_certain[0] = False  # one place is always left for the lighter rows
    return heaviest[np.flatnonzero(~is_certain)[-1] + 1 :]


def spread_out(count: int, most: int) -> Ints:
    """At most `most` of `count` positions from all over: a sorted table's first rows are alike."""
    return np.linspace(0, count - 1, min(count, most)).round().astype(np.intp)
