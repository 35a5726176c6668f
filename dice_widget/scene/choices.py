"""Checks on what users choose to see, shared by the widget and `Effect.plot`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from dice_widget.analysis.effect import Effect
from dice_widget.data.table import Ints

T = TypeVar("T")


def chosen_among(chosen: Any, known: Sequence[T], what: str) -> tuple[T, ...]:
    """The `chosen` names in the order of `known`."""
    is_one = isinstance(chosen, str) or not isinstance(chosen, Iterable)
    names = [chosen] if is_one else list(chosen)
    if unknown := [name for name in names if name not in known]:
        listed = ", ".join(map(repr, known))
        raise ValueError(f"{what} cannot be {unknown[0]!r}. Choose among {listed}.")
    return tuple(name for name in known if name in names)


def checked_positions(chosen: Any, n_rows: int, what: str = "selection") -> Ints:
    """Ascending positions in X, from positions or from a flag for each row."""
    given = np.asarray(list(chosen) if isinstance(chosen, Iterable) else [chosen])
    if given.dtype == bool and given.shape == (n_rows,):
        return np.flatnonzero(given)
    if given.size and (given.ndim != 1 or given.dtype.kind not in "iu"):
        raise ValueError(f"{what} takes positions in X (whole numbers), or a flag for each row.")
    if len(outside := given[(given < 0) | (given >= n_rows)]):
        raise ValueError(f"{what} has the position {outside[0]}, and X has {n_rows:,} rows.")
    return np.unique(given).astype(np.intp)


def selected_part(effect: Effect, positions: Sequence[int] | Ints) -> Effect | None:
    """The effect for those of the selected rows that it covers, if any."""
    members = effect.curves.members(np.asarray(positions, dtype=np.intp))
    return effect.of_rows(members) if len(members) else None
