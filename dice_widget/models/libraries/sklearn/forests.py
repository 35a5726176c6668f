"""Read scikit-learn's decision trees, and the forests and boosters that are made of them.

They round their input to float32 and send it left if it is at most a float64 threshold. Since
version 1.10 they may also encode categories, and split on sets of their codes.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dice_widget.models import links
from dice_widget.models.forms.ensemble import (
    Ensemble,
    Nodes,
    build_ensemble,
    build_trees,
    codes_in_bitset,
)
from dice_widget.models.forms.reading import TreeReading, Unreadable, as_float32
from dice_widget.models.libraries import require_known

TREE_TYPES, FOREST_TYPES = (
    frozenset(family + task for family in families for task in ("Classifier", "Regressor"))
    for families in (("DecisionTree", "ExtraTree"), ("RandomForest", "ExtraTrees"))
)
BOOSTING_TYPES = frozenset({"GradientBoostingClassifier", "GradientBoostingRegressor"})
STEP_NS = 3.0
_NODE_FIELDS = """
    left_child right_child feature threshold impurity n_node_samples weighted_n_node_samples
    missing_go_to_left left_cat_bitset split_kind
"""
_READ_FIELDS: dict[str, type] = {
    "left_child": np.int32,
    "right_child": np.int32,
    "feature": np.int32,
    "threshold": np.float64,
    "missing_go_to_left": np.bool_,
}
_RECORDS_AT_ONCE = 2**11
_ON_NUMBER, _ON_SET = 0, 1  # values of split_kind


def read_forest(forest: Any) -> TreeReading:
    members = [member.tree_ for member in getattr(forest, "estimators_", [forest])]
    trees, origin = build_trees(tree_nodes(members))
    values = _as_one([member.value for member in members])
    has_categories = getattr(forest, "is_categorical_", None) is not None
    return TreeReading(
        ensembles=[
            Ensemble(trees, values[:, target, label].take(origin) / len(members))
            for target, label in _outputs(forest)
        ],
        link=links.share if hasattr(forest, "classes_") else links.identity,
        encode=partial(forest._preprocess_X, reset=False) if has_categories else as_float32,
        step_ns=STEP_NS,
    )


def read_boosting(booster: Any) -> TreeReading:
    if booster.init not in (None, "zero"):
        raise Unreadable("the first stage is an estimator of the user's choice")
    offsets = booster._raw_predict_init(np.zeros((1, booster.n_features_in_), np.float32))[0]
    ensembles = []
    for stages, offset in zip(booster.estimators_.T, offsets, strict=True):
        members = [stage.tree_ for stage in stages]
        values = np.concatenate([member.value[:, 0, 0] for member in members])
        ensembles.append(
            build_ensemble(tree_nodes(members), booster.learning_rate * values, offset)
        )
    return TreeReading(
        ensembles=ensembles,
        link=links.link_of_loss(booster._loss),
        encode=as_float32,
        step_ns=STEP_NS,
    )


def tree_nodes(members: Sequence[Any]) -> Nodes:
    records = [member.__getstate__()["nodes"] for member in members]
    require_known(records[0].dtype.names, _NODE_FIELDS)

    def joined(field: str) -> np.ndarray:
        return np.concatenate([each[field] for each in records])

    sizes = [member.node_count for member in members]
    # The records are wide, so a few trees' are read for all fields while they are in cache.
    count = max(1, _RECORDS_AT_ONCE // max(sizes))
    batches = (_as_one(records[at : at + count]) for at in range(0, len(records), count))
    parts: list[list[np.ndarray]] = [
        [each[field].astype(kind) for field, kind in _READ_FIELDS.items()] for each in batches
    ]
    left, right, column, threshold, missing_left = map(np.concatenate, zip(*parts, strict=True))
    nodes = Nodes(sizes, left, right, column, threshold, ~missing_left)
    if "split_kind" not in records[0].dtype.names:
        return nodes
    kinds = np.where(nodes.left < 0, _ON_NUMBER, joined("split_kind"))
    return _with_sets(nodes, kinds, joined("left_cat_bitset")) if kinds.any() else nodes


def _as_one(parts: Sequence[Any]) -> np.ndarray:
    """`np.concatenate` is slow to start on each array, above all on one with fields."""
    if len(parts) == 1:
        return parts[0]
    return np.frombuffer(b"".join(parts), parts[0].dtype).reshape(-1, *parts[0].shape[1:])


def _with_sets(nodes: Nodes, kinds: np.ndarray, bitsets: np.ndarray) -> Nodes:
    if not np.isin(kinds, (_ON_NUMBER, _ON_SET)).all():
        raise Unreadable("splits that hash their categories")
    # A categorical split lists the levels that go left, so its sides change places.
    swapped = kinds == _ON_SET
    return replace(
        nodes,
        left=np.where(swapped, nodes.right, nodes.left),
        right=np.where(swapped, nodes.left, nodes.right),
        missing_right=nodes.missing_right != swapped,
        right_categories={
            node: codes_in_bitset(bitsets[node]) for node in np.flatnonzero(swapped).tolist()
        },
    )


def _outputs(forest: Any) -> list[tuple[int, int]]:
    """Where each of the model's outputs is in a node's (target, class) values."""
    counts = np.atleast_1d(getattr(forest, "n_classes_", [1] * forest.n_outputs_)).tolist()
    # Among several targets, one with two classes is a single output: its second class.
    return [
        (target, label)
        for target, count in enumerate(counts)
        for label in ([1] if len(counts) > 1 and count == 2 else range(count))
    ]
