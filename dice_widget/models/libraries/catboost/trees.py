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
from dice_widget.models.forms.ensemble import Ensemble, Trees, trees_of_splits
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
    trees = _trees(depths, splits, list(numbers.values()))
    if np.ptp(depths):  # level by level, the leaves of shallower trees come first
        leaves = leaves[np.argsort(depths.astype(np.int8).repeat(2**depths), kind="stable")]
    values = np.zeros((len(offsets), trees.n_nodes))
    for score, by_node in enumerate(values):
        by_node[trees.is_leaf] = leaves[:, score]
    return TreeReading(
        ensembles=[Ensemble(trees, *each) for each in zip(values, offsets, strict=True)],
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


def _trees(depths: np.ndarray, splits: np.ndarray, numbers: Sequence[_Number]) -> Trees:
    """Full binary trees, with one split repeated across each level of a tree."""
    columns, borders, missing_above = zip(*numbers, strict=True)
    is_reached = np.arange(depths.max() + 1)[:, None] <= depths
    level, tree = np.nonzero(is_reached)
    is_split, level_sizes = level < depths[tree], is_reached.sum(axis=1) << np.unique(level)
    asked = splits[(np.cumsum(depths)[tree] - 1 - level)[is_split]]
    number = np.repeat(np.arange(len(numbers)), list(map(len, borders)))[asked]
    widths = 2 ** level[is_split]
    return trees_of_splits(
        [0, *np.cumsum(level_sizes)],
        np.flatnonzero(is_split.repeat(2**level)),
        np.array(columns)[number].repeat(widths),
        np.concatenate(borders)[asked].repeat(widths),
        np.array(missing_above)[number].repeat(widths),
    )
