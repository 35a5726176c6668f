"""Checks on what users choose to see, shared by the widget and `Effect.plot`."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from dice_widget.analysis.effect import Effect
from dice_widget.data.tables.base import Ints

T = TypeVar("T")


def chosen_among(chosen: Any, known: Sequence[T], what: str) -> tuple[T, ...]:
    """The `chosen` names in the order of `known`."""
    is_one = isinstance(chosen, str) or not isinstance(chosen, Iterable)
    names = [chosen] if is_one else list(chosen)
    if unknown := [name for name in names if name not in known]:
        listed = ", ".join(map(repr, known))
        raise ValueError(f"{what} cannot be {unknown[0]!r}. Choose among {listed}.")
    return tuple(name for name in known if name in names)


def checked_positions(chosen: Any, index: pd.Index, what: str = "selection") -> Ints:
    """Ascending positions in X, which has this `index`, from positions or a flag for each row."""
    given, n_rows = (
        np.asarray(list(chosen) if isinstance(chosen, Iterable) else [chosen]),
        len(index),
    )
    if given.dtype == bool and given.shape == (n_rows,):
        if isinstance(chosen, pd.Series) and not chosen.index.equals(index):
            raise ValueError(f"{what} has flags under another index than that of X.")
        return np.flatnonzero(given)
    if isinstance(chosen, pd.Index) and not index.equals(pd.RangeIndex(n_rows)):
        raise ValueError(f"{what} takes positions, not index labels. Try X.index.isin(labels).")
    if given.shape == (n_rows,) and n_rows > 2 and np.isin(given, [0, 1]).all():
        raise ValueError(f"{what} has a 0 or 1 for each row. Give them as True and False.")
    if given.size and (given.ndim != 1 or given.dtype.kind not in "iu"):
        raise ValueError(f"{what} takes positions in X (whole numbers), or a flag for each row.")
    if len(outside := given[(given < 0) | (given >= n_rows)]):
        raise ValueError(f"{what} has the position {outside[0]}, and X has {n_rows:,} rows.")
    return np.unique(given).astype(np.intp)


def selected_part(effect: Effect, positions: Sequence[int] | Ints) -> Effect | None:
    """The effect for those of the selected rows that it covers, if any."""
    members = effect.curves.members(np.asarray(positions, dtype=np.intp))
    return effect.of_rows(members) if len(members) else None
