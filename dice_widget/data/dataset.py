"""The user's table as it stood at one moment: its features, weights and explained rows."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np

from dice_widget.data.columns import read_column, read_group
from dice_widget.data.feature import Feature
from dice_widget.data.grids.grid import Grid
from dice_widget.data.labels import Lookup, plain_label
from dice_widget.data.tables.base import Floats, Ints, Table
from dice_widget.data.tables.convert import refuse_repeats

_FEATURES_KEPT = 128


class Dataset:
    """
    Attributes
    ----------
    full : Table
        Every row of X. Grids and levels come from here.
    table : Table
        The rows that are explained.
    rows : ndarray of shape (n,)
        Their positions in X, ascending.
    weights : ndarray of shape (n,)
        Their weights, summing to 1.
    full_weights : ndarray of shape (n_rows,) or None
        `sample_weight`, for every row of X.
    columns : dict
        The column positions of each feature, by name, in the order of X.
    """

    def __init__(
        self,
        full: Table,
        *,
        feature_names: Iterable[Hashable] | None = None,
        categorical: Iterable[Hashable] | None = None,
        groups: Mapping[Hashable, Sequence[Hashable]] | None = None,
        coded: Collection[int] = (),
        sample_weight: Any = None,
        max_rows: int | None = None,
        seed: int = 0,
    ) -> None:
        self.full = full
        self.seed = seed
        self.labels = _checked_names(feature_names, full)
        self._positions = Lookup(self.labels)
        self._categorical = set(self._column_positions(categorical))
        self._coded = coded
        self._groups = self._checked_groups({} if groups is None else groups)
        self._group_names = Lookup(self._groups)
        self.columns = self._feature_columns()
        self._features: dict[Hashable, Feature] = {}

        weights = _checked_weights(sample_weight, full.n_rows)
        self.full_weights = None if sample_weight is None else weights
        self.rows = _sample(weights, max_rows, seed)
        self.table = full.take(self.rows) if self.is_sampled else full
        weights = weights[self.rows] / weights.max()
        self.weights: Floats = weights / weights.sum()
        for name in self._groups:
            self.feature(name)

    @property
    def is_sampled(self) -> bool:
        return len(self.rows) < self.full.n_rows

    @cached_property
    def varying(self) -> list[Hashable]:
        """The features that have something to vary."""
        constant = self.full.constant_columns()
        return [name for name, columns in self.columns.items() if not constant.issuperset(columns)]

    def resolve(self, key: Any) -> Hashable:
        """The name of the feature that `key` means: a label first, else a column's position."""
        if (group := self._group_names.get(key)) is not None:
            return list(self._groups)[group]
        position = self._column_position(key, self.columns)
        for name, members in self._groups.items():
            if position in members:
                raise ValueError(f"{key!r} is part of the group {name!r}. Ask for that instead.")
        return self.labels[position]

    def feature(self, key: Any) -> Feature:
        name = self.resolve(key)
        feature = self._features.get(name)
        if feature is None:
            if len(self._features) >= _FEATURES_KEPT:
                self._features = {}
            feature = self._features[name] = self._read(name)
        return feature

    def counts(self, grid: Grid) -> Floats:
        """(G,) The rows of all X, or their weight, nearest to each point of the grid."""
        nearest = grid.nearest_to(grid.feature.values)
        return np.bincount(nearest + 1, self.full_weights, len(grid) + 1)[1:].astype(np.float64)

    def _read(self, name: Hashable) -> Feature:
        columns = self.columns[name]
        if name in self._groups:
            return read_group(self.full, {at: self.labels[at] for at in columns}, name)
        [position] = columns
        feature = read_column(self.full, position, name, categorical=position in self._categorical)
        return replace(feature, is_coded=True) if position in self._coded else feature

    def _column_position(self, key: Any, known: Iterable[Hashable]) -> int:
        if (position := self._positions.get(key)) is not None:
            return position
        if isinstance(key, Integral) and not isinstance(key, bool):
            if int(key) < 0:
                raise ValueError(f"X has no feature {key!r}. Positions count from 0.")
            if int(key) < len(self.labels):
                return int(key)
            raise ValueError(f"X has no feature {key!r}, and only {len(self.labels)} columns.")
        by_text = {str(label).casefold(): label for label in known}
        closest = get_close_matches(str(key).casefold(), by_text, n=3, cutoff=0)
        names = ", ".join(repr(by_text[text]) for text in closest)
        raise ValueError(f"X has no feature {key!r}. The closest names are {names}.")

    def _column_positions(self, keys: Any) -> tuple[int, ...]:
        if keys is None:
            return ()
        is_one = isinstance(keys, str) or self._positions.get(keys) is not None
        keys = [keys] if is_one or not isinstance(keys, Iterable) else list(keys)
        if len(keys) == len(self.labels) and all(isinstance(k, bool | np.bool_) for k in keys):
            return tuple(np.flatnonzero(keys).tolist())
        return tuple(self._column_position(key, self.labels) for key in keys)

    def _checked_groups(self, groups: Any) -> dict[Hashable, tuple[int, ...]]:
        if not isinstance(groups, Mapping):
            raise TypeError('groups must map names to columns, as in {"colour": ["red", "blue"]}.')
        return {name: self._column_positions(members) for name, members in groups.items()}

    def _feature_columns(self) -> dict[Hashable, tuple[int, ...]]:
        group_of: dict[int, Hashable] = {}
        for name, members in self._groups.items():
            if not members:
                raise ValueError(f"Group {name!r} has no columns.")
            if self._positions.get(name) not in (None, *members):
                raise ValueError(f"Group {name!r} has the name of another column of X.")
            for position in members:
                if position in group_of:
                    raise ValueError(f"groups lists the column {self.labels[position]!r} twice.")
                group_of[position] = name
        return {
            group_of.get(at, label): self._groups[group_of[at]] if at in group_of else (at,)
            for at, label in enumerate(self.labels)
        }


def _checked_names(names: Iterable[Hashable] | None, table: Table) -> tuple[Hashable, ...]:
    if names is None:
        return table.labels
    labels = tuple(map(plain_label, names))
    if isinstance(names, str) or len(labels) != len(table.labels):
        raise ValueError(
            f"feature_names must list one name for each of X's {len(table.labels)} columns."
        )
    refuse_repeats(labels, "feature_names")
    return labels


def _checked_weights(sample_weight: Any, n_rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(n_rows)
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


def _sample(weights: Floats, max_rows: int | None, seed: int) -> Ints:
    if max_rows is not None and (not isinstance(max_rows, Integral) or max_rows < 1):
        raise ValueError(f"max_rows must be a positive whole number or None, not {max_rows!r}.")
    if max_rows is None or len(weights) <= max_rows:
        return np.arange(len(weights))
    # A row without weight would only take the place of one that counts.
    pool = np.flatnonzero(weights)
    chosen = np.random.default_rng(seed).choice(pool, min(max_rows, len(pool)), replace=False)
    return np.sort(chosen)
