"""Read CatBoost's symmetric trees.

Every node of a level has the same split, and a float32 value above its border goes right. A split
is on a number, a level, or a statistic of levels crossed with splits on numbers. CatBoost numbers
all that it may split on in that order, and lists a tree's splits from the bottom up.
"""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from dice_widget.data.tables.base import factorized
from dice_widget.data.tables.convert import copy_table
from dice_widget.models import links
from dice_widget.models.forms.ensemble import Ensemble, Nodes, build_trees
from dice_widget.models.forms.reading import (
    BORDER,
    LeafReading,
    TreeReading,
    Unreadable,
    as_float32,
)
from dice_widget.models.libraries.catboost.stored import Stored

_NAN_ABOVE = 2


class _Number(NamedTuple):
    column: int
    borders: np.ndarray
    missing_above: bool


def read(estimator: Any) -> TreeReading | LeafReading:
    categorical = estimator.get_cat_feature_indices()
    if len(estimator._get_float_feature_indices() + categorical) != len(estimator.feature_names_):
        raise Unreadable("statistics of text or embeddings")
    if not estimator._object._is_oblivious():
        raise Unreadable("trees that are not symmetric")
    stored = Stored.trees_of(estimator)
    depths, splits = stored.array("depths", "<i4"), stored.array("splits", "<i4")
    numbers = {each.integer("index", 4, -1): _number(each) for each in stored.tables("numbers")}
    scale, bias = estimator.get_scale_and_bias()
    leaves = scale * stored.array("values", "<f8").reshape(np.sum(2**depths), -1)
    offsets = np.broadcast_to(np.asarray(bias, dtype=float), leaves.shape[1])
    if categorical:
        asked = list(_asked_of_numbers(stored, numbers))
        own = enumerate(np.split(splits, np.cumsum(depths[:-1])))
        places = [(tree, bit, split) for tree, each in own for bit, split in enumerate(each)]
        borders = [(tree, bit, *each) for tree, bit, split in places for each in asked[split]]
        return LeafReading(
            leaves=estimator.calc_leaf_indexes,
            values=[each.T.copy() for each in np.split(leaves, np.cumsum(2 ** depths[:-1]))],
            offsets=offsets,
            borders=np.array(borders, dtype=BORDER),
            categorical=categorical,
            link=_link(estimator),
            encode=partial(_encode, categorical),
        )
    nodes = _nodes(depths, splits, list(numbers.values()))
    trees, origin = build_trees(nodes)
    values = np.zeros((len(offsets), len(nodes.left)))
    values[:, np.flatnonzero(nodes.left < 0)] = leaves.T
    return TreeReading(
        ensembles=[Ensemble(trees, values[at].take(origin), b) for at, b in enumerate(offsets)],
        link=_link(estimator),
        encode=as_float32,
        step_ns=0.1,
        is_symmetric=True,
    )


def loss_of(estimator: Any) -> tuple[str, str]:
    """The name of the loss, and its options. A sum of models has neither."""
    params = estimator.get_all_params() if "params" in estimator.get_metadata() else {}
    name, _, options = str(params.get("loss_function", "")).partition(":")
    return name, options


def _number(stored: Stored) -> _Number:
    missing_above = stored.integer("nan_treatment", 1, 0) == _NAN_ABOVE
    return _Number(stored.integer("column", 4, -1), stored.array("borders", "<f4"), missing_above)


def _asked_of_numbers(
    stored: Stored, numbers: dict[int, _Number]
) -> Iterator[list[tuple[int, float, bool]]]:
    """For each possible split: the column, border and side for NaN of all that it depends on."""
    for column, borders, missing_above in numbers.values():
        yield from ([(column, border, missing_above)] for border in borders.tolist())
    for one_hot in stored.tables("one_hots"):
        yield from ([] for _ in one_hot.array("values", "<i4"))
    for statistic in stored.tables("statistics"):
        crossing = statistic.table("counter").table("base").table("crossing")
        parts = crossing.array("number_splits", "<i4,<f4").tolist()
        asked = [(numbers[at].column, border, numbers[at].missing_above) for at, border in parts]
        yield from (asked for _ in statistic.array("borders", "<f4"))


def _encode(categorical: list[int], X: Any) -> np.ndarray:
    """The levels get codes that only tell them apart."""
    table = copy_table(X)
    columns = (table.column(at) for at in range(len(table.labels)))
    coded = [factorized(each)[0] if at in categorical else each for at, each in enumerate(columns)]
    return as_float32(pd.DataFrame(dict(enumerate(coded))))


def _link(estimator: Any) -> links.Link:
    loss = loss_of(estimator)[0]
    if len(estimator.classes_):
        return links.softmax if loss == "MultiClass" else links.logistic
    if loss == "RMSEWithUncertainty":
        raise Unreadable("a link for each output")
    is_regressor = type(estimator).__name__ == "CatBoostRegressor"
    return links.exponential if is_regressor and loss in ("Poisson", "Tweedie") else links.identity


def _nodes(depths: np.ndarray, splits: np.ndarray, numbers: Sequence[_Number]) -> Nodes:
    """Full binary trees, each in heap order."""
    columns, borders, missing_above = zip(*numbers, strict=True)
    number_of_split = np.repeat(np.arange(len(numbers)), list(map(len, borders)))
    tree, level = np.nonzero(np.arange(depths.max() + 1) <= depths[:, None])
    # The level of the leaves takes some other split, which nothing reads.
    by_level = splits.take(np.cumsum(depths)[tree] - 1 - level, mode="clip")
    number, widths, sizes = number_of_split[by_level], 2**level, 2 ** (depths + 1) - 1
    left = np.arange(1, 2 * sizes.sum(), 2, dtype=np.int32)
    left -= np.repeat(2 * (np.cumsum(sizes) - sizes).astype(np.int32), sizes)
    left[np.repeat(level == depths[tree], widths)] = -1
    return Nodes(
        sizes=sizes.tolist(),
        left=left,
        right=left + 1,
        column=np.array(columns, dtype=np.int32)[number].repeat(widths),
        threshold=np.concatenate(borders)[by_level].repeat(widths),
        missing_right=np.array(missing_above)[number].repeat(widths),
    )
