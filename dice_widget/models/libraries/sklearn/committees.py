"""Read bagging, AdaBoost and isolation forests, whose members are scikit-learn's own trees."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dice_widget.models import links
from dice_widget.models.forms.ensemble import Ensemble, build_trees
from dice_widget.models.forms.reading import (
    MedianReading,
    TreeReading,
    Unreadable,
    WrapperReading,
    as_float32,
    exact_type,
)
from dice_widget.models.libraries.sklearn.forests import STEP_NS, TREE_TYPES, tree_nodes
from dice_widget.models.libraries.sklearn.transformers import Subset
from dice_widget.models.pipelines import pipeline_steps


def _is_tree(member: Any) -> bool:
    first, *others = pipeline_steps(member)
    library, name = exact_type(first)
    is_plain = not others and getattr(first, "is_categorical_", None) is None
    return is_plain and library == "sklearn" and name in TREE_TYPES


def _trees(committee: Any) -> list[Any]:
    if not all(map(_is_tree, committee.estimators_)):
        raise Unreadable("members other than plain trees on numbers")
    return [pipeline_steps(member)[0] for member in committee.estimators_]


def _ensembles(
    members: Sequence[Any], values: Sequence[np.ndarray], subsets: Sequence[np.ndarray] = ()
) -> list[Ensemble]:
    """From each member's (nodes, scores) values, and the columns that each sees if not all."""
    nodes = tree_nodes([member.tree_ for member in members])
    if subsets:
        pairs = zip(subsets, members, strict=True)
        columns = [subset[member.tree_.feature.clip(0)] for subset, member in pairs]
        nodes = replace(nodes, column=np.concatenate(columns))
    trees, origin = build_trees(nodes)
    return [Ensemble(trees, score[origin]) for score in np.concatenate(values).T]


_reading = partial(TreeReading, encode=as_float32, step_ns=STEP_NS)


def read_bagging(bag: Any) -> TreeReading | WrapperReading:
    subsets = bag.estimators_features_
    if not all(map(_is_tree, bag.estimators_)):
        pairs = zip(subsets, bag.estimators_, strict=True)
        return WrapperReading([([Subset(own)], each) for own, each in pairs], bag.n_features_in_)
    members = _trees(bag)
    values = [member.tree_.value[:, 0] / len(members) for member in members]
    if not hasattr(bag, "classes_"):
        return _reading(ensembles=_ensembles(members, values, subsets), link=links.identity)
    # A member may have seen only some of the classes.
    places = [np.eye(bag.n_classes_)[member.classes_.astype(int)] for member in members]
    values = list(map(np.matmul, values, places))
    return _reading(ensembles=_ensembles(members, values, subsets), link=links.share)


def read_ada_classifier(booster: Any) -> TreeReading:
    members, n_classes = _trees(booster), booster.n_classes_
    values = []
    for member, weight in zip(members, booster.estimator_weights_, strict=False):
        labels = member.classes_[member.tree_.value[:, 0].argmax(axis=1)]
        votes = np.where(labels[:, None] == booster.classes_, 1, -1 / (n_classes - 1))
        votes *= weight / booster.estimator_weights_.sum()
        values.append(np.diff(votes) if n_classes == 2 else votes)
    link = links.logistic if n_classes == 2 else links.Scaled(links.softmax, 1 / (n_classes - 1))
    return _reading(ensembles=_ensembles(members, values), link=link)


def read_ada_regressor(booster: Any) -> MedianReading:
    members = _trees(booster)
    return MedianReading(
        ensembles=_ensembles(members, [member.tree_.value[:, 0] for member in members]),
        tree_weights=booster.estimator_weights_[: len(members)],
        link=links.identity,
        encode=as_float32,
        step_ns=STEP_NS,
    )


def read_isolation_forest(forest: Any) -> TreeReading:
    from sklearn.ensemble._iforest import _average_path_length

    members = _trees(forest)
    usual = len(members) * _average_path_length([forest._max_samples])
    lengths = zip(forest._decision_path_lengths, forest._average_path_length_per_tree, strict=True)
    values = [(depth + rest - 1)[:, None] / usual for depth, rest in lengths]
    sees_all = forest._max_features == forest.n_features_in_
    link = partial(_normality, forest.offset_)
    return _reading(
        ensembles=_ensembles(members, values, () if sees_all else forest.estimators_features_),
        link=link,
        raw_link=link,
    )


def _normality(offset: float, score: links.Score, index: int, count: int) -> np.ndarray:
    return -np.exp2(-score(index)) - offset


READERS: dict[str, Callable[[Any], Any]] = {
    "AdaBoostClassifier": read_ada_classifier,
    "AdaBoostRegressor": read_ada_regressor,
    "BaggingClassifier": read_bagging,
    "BaggingRegressor": read_bagging,
    "IsolationForest": read_isolation_forest,
}
