"""The user's table as it stood at one moment: its features, weights and explained rows."""

from __future__ import annotations

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from difflib import get_close_matches
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from dice_widget.data.columns.groups import read_group
from dice_widget.data.columns.kinds import read_column
from dice_widget.data.feature import Feature
from dice_widget.data.grids.grid import Grid
from dice_widget.data.labels import Lookup, plain_label
from dice_widget.data.memory import Remembering, remembered
from dice_widget.data.sample import checked_weights, explained_rows, weighted_sample
from dice_widget.data.store import Store
from dice_widget.data.tables.base import NO_ROWS, Floats, Ints, Table, read_only
from dice_widget.data.tables.convert import refuse_repeats

#: Whether two tables hold the same rows is told from about this many of their columns.
_COLUMNS_COMPARED = 100
_ROWS_AT_ONCE = 1 << 18


class Dataset(Remembering):
    """A table, its features, and the n rows of it that are explained.

    Attributes
    ----------
    full : Table
        Every row of X. Grids and levels come from here.
    table : Table
        The rows that are explained.
    rows : ndarray of shape (n,)
        Their positions in X, ascending.
    weights : ndarray of shape (n,)
        Their weights, summing to 1. In a sample, each stands for the rows that were not drawn.
    full_weights : ndarray of shape (n_rows,) or None
        `sample_weight`, for every row of X.
    skipped : ndarray of int
        The rows with blanks that the model cannot take. They have no weight, and are not explained.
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
        skipped: Ints = NO_ROWS,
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

        self.full_weights = checked_weights(sample_weight, full.n_rows)
        self.skipped = skipped
        if len(skipped):
            weights = np.ones(full.n_rows) if self.full_weights is None else self.full_weights
            weights[skipped] = 0
            self.full_weights = checked_weights(weights, full.n_rows)
        self.rows, self.weights = explained_rows(full.n_rows, self.full_weights, max_rows, seed)
        if len(skipped):
            is_kept = ~np.isin(self.rows, skipped)
            self.rows, self.weights = self.rows[is_kept], self.weights[is_kept]
        self.table = full.take(self.rows) if len(self.rows) < full.n_rows else full
        self._store = Store(full, self.full_weights, self.table, self.rows)
        for name in self._groups:
            self.feature(name)

    @property
    def is_sampled(self) -> bool:
        return len(self.rows) < self.full.n_rows - len(self.skipped)

    @cached_property
    def varying(self) -> list[Hashable]:
        """The features that have something to vary."""
        constant = self.full.constant_columns()
        return [name for name, columns in self.columns.items() if not constant.issuperset(columns)]

    def thinned(self, most: int) -> Dataset:
        """The same table and features, with at most `most` of these rows explained."""
        if len(self.rows) <= most:
            return self
        thin = copy(self)
        members, thin.weights = weighted_sample(
            self.weights, most, np.random.default_rng(self.seed)
        )
        thin.rows, thin.table = self.rows[members], self.table.take(members)
        return thin

    def has_label(self, key: Any) -> bool:
        return self._group_names.get(key) is not None or self._positions.get(key) is not None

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
        return self._feature(self.columns[self.resolve(key)])

    def readable_features(self) -> Iterator[Feature]:
        """Every feature that varies, but for columns such as lists, which make no feature."""
        for name in self.varying:
            try:
                yield self.feature(name)
            except ValueError:
                continue

    def columns_of(self, names: Iterable[Hashable]) -> tuple[int, ...]:
        return tuple(column for name in names for column in self.columns[name])

    def weights_of(self, rows: Ints) -> Floats:
        """The `sample_weight` of these rows of X, or 1 for each."""
        return np.ones(len(rows)) if self.full_weights is None else self.full_weights[rows]

    @remembered
    def counts(self, grid: Grid) -> Floats:
        """(G,) The rows of all X, or their weight, nearest to each point of the grid."""
        values, counts = grid.feature.values, np.zeros(len(grid) + 1)
        for start in range(0, len(values), _ROWS_AT_ONCE):
            block = slice(start, start + _ROWS_AT_ONCE)
            weights = None if self.full_weights is None else self.full_weights[block]
            # Sorted values are placed several times sooner.
            own = np.sort(values[block]) if weights is None else values[block]
            counts += np.bincount(grid.nearest_to(own) + 1, weights, len(counts))
        return read_only(counts)[1:]

    def has_rows_of(self, other: Dataset) -> bool:
        """Whether a position means the same row in both. Some columns may have been edited."""
        if not self.full.index.equals(other.full.index):
            return False
        shared = [name for name in self.varying if name in other.columns]
        is_any_same = False
        for name in shared[:: len(shared) // _COLUMNS_COMPARED + 1]:
            mine, theirs = self._hashes(name), other._hashes(name)
            if np.array_equal(mine, theirs):
                is_any_same = True
            elif mine.sum() == theirs.sum():  # the same cells in another order
                return False
        return is_any_same

    def _hashes(self, name: Hashable) -> np.ndarray:
        column = self.full.column(self.columns[name][0])
        try:
            return pd.util.hash_pandas_object(column, index=False).to_numpy()
        except TypeError:  # cells that hold lists
            return np.zeros(len(column), dtype=np.uint64)

    @remembered
    def _feature(self, columns: tuple[int, ...]) -> Feature:
        for name, members in self._groups.items():
            if members == columns:
                labels = {at: self.labels[at] for at in columns}
                return read_group(self._store, labels, name, self._read_column)
        return self._read_column(*columns)

    def _read_column(self, position: int) -> Feature:
        is_declared = position in self._categorical
        feature = read_column(self._store, position, self.labels[position], categorical=is_declared)
        return replace(
            feature,
            is_coded=position in self._coded or feature.is_coded,
            takes_missing=not len(self.skipped),
        )

    def _column_position(self, key: Any, known: Iterable[Hashable]) -> int:
        if (position := self._positions.get(key)) is not None:
            return position
        if isinstance(key, Integral) and not isinstance(key, bool):
            if int(key) < 0:
                raise ValueError(f"X has no feature {key!r}. Positions count from 0.")
            if int(key) < len(self.labels):
                return int(key)
            raise ValueError(f"X has no feature {key!r}, and only {len(self.labels)} columns.")
        if not isinstance(key, Hashable):
            raise ValueError(
                "A feature is one label or position, not many values. Outcomes go in y=."
            )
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
