"""Decision trees in one form, whichever library grew them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

#: Per tree. Up to here it pays to keep a bit for every node and row; beyond, to follow the rows.
MAX_SHALLOW_NODES = 1_000


@dataclass(frozen=True, eq=False)
class Categories:
    """The category sets of the nodes that split on one."""

    levels: np.ndarray  # every code that some set lists, ascending
    members: np.ndarray  # (sets + 1, levels + 1); the last row and column are all False
    set_of_node: np.ndarray  # row of `members`; -1 for the other nodes

    def places(self, values: np.ndarray) -> np.ndarray:
        """Each value's column of `members`."""
        places = np.searchsorted(self.levels, values)
        places[self.levels.take(places, mode="clip") != values] = len(self.levels)
        return places


@dataclass(frozen=True, eq=False)
class Trees:
    """The splits of many trees, numbered level by level with the roots first.

    A value goes right if it is above `threshold`, listed in the node's category set, or NaN
    at a node with `missing_right`. The right child follows the left one. A leaf sends every
    value left and is its own left child, so a walk can rest there.
    """

    level_starts: np.ndarray  # first node of each level, then the number of nodes
    splits: np.ndarray  # the inner nodes, ascending. Their children, in order, follow the roots
    left: np.ndarray
    column: np.ndarray  # position in `columns`, in a type that just holds twice that
    threshold: np.ndarray
    missing_right: np.ndarray
    is_leaf: np.ndarray
    categories: Categories | None
    columns: np.ndarray  # the model's columns that are split on, ascending

    @property
    def n_trees(self) -> int:
        return int(self.level_starts[1])

    @property
    def n_nodes(self) -> int:
        return len(self.left)

    @property
    def is_deep(self) -> bool:
        return self.n_nodes > MAX_SHALLOW_NODES * self.n_trees

    @property
    def path_length(self) -> float:
        """About how many splits a row passes in all the trees together."""
        return self.n_trees * float(np.log2((self.n_nodes / self.n_trees + 1) / 2))

    @cached_property
    def splits_by_level(self) -> list[np.ndarray]:
        """The inner nodes of each level. Their children, in order, are the next level."""
        bounds = (self.level_starts[1:] - self.n_trees) // 2
        return [self.splits[start:stop] for start, stop in pairwise(bounds.tolist())]

    @cached_property
    def questions(self) -> np.ndarray:
        """By node: its column and its side for NaN, as `2 * column + missing_right`."""
        return 2 * self.column + self.missing_right

    def goes_right(self, nodes: np.ndarray, values: np.ndarray, *, has_nan: bool) -> np.ndarray:
        """Which way each value goes at its node. The arguments broadcast."""
        right = values > self.threshold.take(nodes)
        if self.categories is not None and (self.categories.set_of_node[nodes] >= 0).any():
            sets = self.categories.set_of_node[nodes]
            right |= self.categories.members[sets, self.categories.places(values)]
        if has_nan:
            right |= np.isnan(values) & self.missing_right.take(nodes)
        return right

    def splits_on(self, columns: np.ndarray) -> np.ndarray:
        """The nodes that split on some positions in `columns`, ascending."""
        is_own = self.column == columns[0] if len(columns) == 1 else np.isin(self.column, columns)
        return np.flatnonzero(is_own > self.is_leaf)


@dataclass(frozen=True, eq=False)
class Ensemble:
    """One raw score: `offset` plus the value of the leaf that a row reaches in each tree."""

    trees: Trees
    values: np.ndarray  # by node; only those of leaves count
    offset: float = 0.0


@dataclass(frozen=True)
class Nodes:
    """Trees as a reader finds them: one after another, each numbered from its own root."""

    sizes: Sequence[int]
    left: np.ndarray  # negative at a leaf
    right: np.ndarray
    column: np.ndarray
    threshold: np.ndarray  # values up to and including it go left
    missing_right: np.ndarray
    # By position in these arrays: the codes that go right. All other codes go left.
    right_categories: Mapping[int, np.ndarray] = field(default_factory=dict)


def build_ensemble(nodes: Nodes, values: np.ndarray, offset: float) -> Ensemble:
    """One score from `values`, which are in the order of `nodes`."""
    trees, origin = build_trees(nodes)
    return Ensemble(trees, values.take(origin).astype(np.float64, copy=False), float(offset))


def build_trees(nodes: Nodes) -> tuple[Trees, np.ndarray]:
    """The trees in level order, and each new node's position in `nodes`."""
    levels, inner = _levels(nodes)
    origin, starts = np.concatenate(levels), [0, *accumulate(map(len, levels))]
    splits = np.concatenate([start + each for start, each in zip(starts, inner, strict=False)])
    source = origin.take(splits)
    asked = (each.take(source) for each in (nodes.column, nodes.threshold, nodes.missing_right))
    return trees_of_splits(starts, splits, *asked, categories=_categories(nodes, origin)), origin


def trees_of_splits(
    level_starts: Sequence[int],
    splits: np.ndarray,
    model_column: np.ndarray,
    threshold: np.ndarray,
    missing_right: np.ndarray,
    *,
    categories: Categories | None = None,
) -> Trees:
    """From the inner nodes, numbered level by level, and what each of them asks."""
    n_trees, n_nodes = level_starts[1], level_starts[-1]

    def by_node(of_splits: Any, at_leaves: Any, dtype: Any) -> np.ndarray:
        values = np.full(n_nodes, at_leaves, dtype)
        values[splits] = of_splits
        return values

    left = np.arange(n_nodes)
    left[splits] = np.arange(n_trees, n_nodes, 2)
    columns = np.bincount(model_column).nonzero()[0]
    place = np.zeros(columns.max(initial=0) + 1, dtype=np.min_scalar_type(2 * len(columns)))
    place[columns] = np.arange(len(columns))
    threshold = by_node(threshold, np.inf, np.float64)
    if categories is not None:
        threshold[categories.set_of_node >= 0] = np.inf
    return Trees(
        level_starts=np.array(level_starts),
        splits=splits,
        left=left,
        column=by_node(place.take(model_column), 0, place.dtype),
        threshold=threshold,
        missing_right=by_node(missing_right, False, bool),
        is_leaf=by_node(False, True, bool),
        categories=categories,
        columns=columns,
    )


def codes_in_bitset(words: np.ndarray) -> np.ndarray:
    """The positions of the set bits in an array of 32-bit words."""
    return np.flatnonzero(np.unpackbits(words.astype("<u4").view(np.uint8), bitorder="little"))


def _levels(nodes: Nodes) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Level by level: positions in `nodes`, and which of those split. Pruned nodes are left out."""
    level = roots = np.array([0, *accumulate(nodes.sizes[:-1])])
    is_split, shift = nodes.left >= 0, roots.astype(np.int32).repeat(nodes.sizes)
    children = np.empty((len(shift), 2), dtype=np.int32)
    np.add(nodes.left, shift, out=children[:, 0])
    np.add(nodes.right, shift, out=children[:, 1])
    levels, inner = [], []
    while len(level):
        levels.append(level)
        inner.append(is_split.take(level).nonzero()[0])
        level = children.take(level.take(inner[-1]), axis=0).ravel()
    return levels, inner


def _categories(nodes: Nodes, origin: np.ndarray) -> Categories | None:
    sets = list(nodes.right_categories.values())
    if not sets:
        return None
    levels, places = np.unique(np.concatenate(sets), return_inverse=True)
    members = np.zeros((len(sets) + 1, len(levels) + 1), dtype=bool)
    members[np.repeat(np.arange(len(sets)), [len(codes) for codes in sets]), places] = True
    set_of_node = np.full(len(nodes.left), -1)
    set_of_node[list(nodes.right_categories)] = np.arange(len(sets))
    return Categories(levels.astype(np.float64), members, set_of_node[origin])
