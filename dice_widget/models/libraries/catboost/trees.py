"""Read CatBoost's symmetric trees.

Every node of a level has the same split, and a float32 value above its border goes right. A split
is on a number, a level, or a statistic of levels crossed with splits on numbers. CatBoost numbers
all that it may split on in that order, and lists a tree's splits from the bottom up.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias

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

#: A column, a border, and whether NaN lies above it.
_Asked: TypeAlias = tuple[int, float, bool]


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
        by_score, bounds = leaves.T.copy(), pairwise([0, *np.cumsum(2**depths).tolist()])
        return LeafReading(
            leaves=estimator.calc_leaf_indexes,
            values=[by_score[:, start:stop] for start, stop in bounds],
            offsets=offsets,
            borders=_borders(depths, splits, stored, numbers),
            categorical=categorical,
            link=_link(estimator),
            encode=partial(_encode, categorical),
        )
    trees = _trees(depths, splits, _number_splits(numbers.values()))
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
        own_score=partial(_raw_score, estimator) if len(offsets) == 1 else None,
    )


def loss_of(estimator: Any) -> tuple[str, str]:
    """The name of the loss, and its options. A sum of models has neither."""
    params = estimator.get_all_params() if "params" in estimator.get_metadata() else {}
    name, _, options = str(params.get("loss_function", "")).partition(":")
    return name, options


def _raw_score(estimator: Any, matrix: np.ndarray) -> np.ndarray:
    """A ranker's `predict` takes no type."""
    from catboost import CatBoost

    return CatBoost.predict(estimator, matrix, prediction_type="RawFormulaVal")


def _number(stored: Stored) -> _Number:
    missing_above = stored.integer("nan_treatment", 1, 0) == _NAN_ABOVE
    return _Number(stored.integer("column", 4, -1), stored.array("borders", "<f4"), missing_above)


def _number_splits(numbers: Iterable[_Number]) -> np.ndarray:
    """Every possible split on a number, as a `BORDER` without its place."""
    columns, borders, missing_above = zip(*numbers, strict=True)
    counts = list(map(len, borders))
    splits = np.zeros(sum(counts), BORDER)
    splits["column"], splits["value"] = np.repeat(columns, counts), np.concatenate(borders)
    splits["missing_above"] = np.repeat(missing_above, counts)
    return splits


def _crossed(stored: Stored, numbers: dict[int, _Number]) -> Iterator[Sequence[_Asked]]:
    """For each possible split on levels, the splits on numbers that they are crossed with."""
    for one_hot in stored.tables("one_hots"):
        yield from [()] * len(one_hot.array("values", "<i4"))
    for statistic in stored.tables("statistics"):
        crossing = statistic.table("counter").table("base").table("crossing")
        parts = crossing.array("number_splits", "<i4,<f4").tolist()
        asked = [(numbers[at].column, border, numbers[at].missing_above) for at, border in parts]
        yield from [asked] * len(statistic.array("borders", "<f4"))


def _borders(
    depths: np.ndarray, splits: np.ndarray, stored: Stored, numbers: dict[int, _Number]
) -> np.ndarray:
    plain, crossed = _number_splits(numbers.values()), list(_crossed(stored, numbers))
    trees, bits = np.nonzero(np.arange(depths.max()) < depths[:, None])
    is_plain = splits < len(plain)
    own = plain.take(splits[is_plain])
    own["tree"], own["bit"] = trees[is_plain], bits[is_plain]
    places = np.column_stack([trees, bits, splits - len(plain)])[~is_plain].tolist()
    others = [(tree, bit, *each) for tree, bit, split in places for each in crossed[split]]
    return np.concatenate([own, np.array(others, BORDER)])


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


def _trees(depths: np.ndarray, splits: np.ndarray, possible: np.ndarray) -> Trees:
    """Full binary trees, with one split repeated across each level of a tree."""
    levels = np.arange(depths.max() + 1)
    is_reached = levels[:, None] <= depths
    level, tree = np.nonzero(is_reached)
    is_split, level_sizes = level < depths[tree], is_reached.sum(axis=1) * 2**levels
    asked = possible.take(splits[(np.cumsum(depths)[tree] - 1 - level)[is_split]])
    widths = 2 ** level[is_split]
    return trees_of_splits(
        [0, *np.cumsum(level_sizes)],
        np.flatnonzero(is_split.repeat(2**level)),
        *(asked[field].repeat(widths) for field in ("column", "value", "missing_above")),
    )
