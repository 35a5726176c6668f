"""CatBoost's models: how they score, and their symmetric trees from the JSON form.

Every node of a level has the same split, and a float32 value above its border goes right.
"""

import json
import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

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
from dice_widget.models.libraries import require_known
from dice_widget.models.library import BoosterLibrary
from dice_widget.models.scoring import Kind, Scoring, classes_by_target, level_names

_TYPES = frozenset({"CatBoost", "CatBoostClassifier", "CatBoostRanker", "CatBoostRegressor"})
_FIELDS = """
    features_info model_info oblivious_trees scale_and_bias leaf_values leaf_weights splits
    border float_feature_index split_index split_type
"""
_SCORE_NAMES = {
    "Poisson": "log mean",
    "Tweedie": "log mean",
    "SurvivalAft": "log survival time",
    "Cox": "log hazard ratio",
}

Json = dict[str, Any]


def read(estimator: Any) -> TreeReading | LeafReading:
    categorical = estimator.get_cat_feature_indices()
    if len(estimator._get_float_feature_indices() + categorical) != len(estimator.feature_names_):
        raise Unreadable("statistics of text or embeddings")
    if not estimator._object._is_oblivious():
        raise Unreadable("trees that are not symmetric")
    model = _exported(estimator)
    if categorical:
        return _read_with_categories(estimator, model, categorical)
    members = model["oblivious_trees"]
    splits = [split for member in members for split in member["splits"] or []]
    require_known(chain(model, *members, *splits), _FIELDS)
    scale, biases = model["scale_and_bias"]
    offsets = [float(bias) for bias in biases]
    nodes = _nodes(members, model["features_info"]["float_features"])
    trees, origin = build_trees(nodes)
    leaf_values = np.concatenate([member["leaf_values"] for member in members])
    values = np.zeros((len(nodes.left), len(offsets)))
    values[nodes.left < 0] = scale * leaf_values.reshape(-1, len(offsets))
    return TreeReading(
        ensembles=[Ensemble(trees, values[origin, at], bias) for at, bias in enumerate(offsets)],
        link=_link(estimator),
        encode=as_float32,
        step_ns=0.1,
        is_symmetric=True,
    )


def _read_with_categories(estimator: Any, model: Json, categorical: list[int]) -> LeafReading:
    members, (scale, biases) = model["oblivious_trees"], model["scale_and_bias"]
    require_known(chain(model, *members), f"{_FIELDS} ctr_data")
    values = [np.reshape(member["leaf_values"], (-1, len(biases))) for member in members]
    return LeafReading(
        leaves=estimator.calc_leaf_indexes,
        values=[np.ascontiguousarray(scale * each.T) for each in values],
        offsets=np.array(biases, dtype=float),
        borders=np.array(list(_borders(members, model["features_info"])), dtype=BORDER),
        categorical=categorical,
        link=_link(estimator),
        encode=partial(_encode, categorical),
    )


def _borders(members: Sequence[Json], about: Json) -> Iterator[tuple[Any, ...]]:
    """A split is on a number, a level, or a statistic of levels crossed with splits on numbers.

    CatBoost numbers all that it may split on in that order.
    """
    numbers = about.get("float_features") or []
    start = sum(len(number["borders"] or ()) for number in numbers)
    start += sum(len(each.get("values") or ()) for each in about["categorical_features"])
    statistics = [each["elements"] for each in about.get("ctrs") or () for _ in each["borders"]]
    for tree, member in enumerate(members):
        for bit, split in enumerate(member["splits"] or ()):
            require_known([split["split_type"]], "FloatFeature OneHotFeature OnlineCtr")
            is_statistic = split["split_type"] == "OnlineCtr"
            for part in statistics[split["split_index"] - start] if is_statistic else [split]:
                if "float_feature_index" in part:
                    number = numbers[part["float_feature_index"]]
                    missing_above = number["nan_value_treatment"] == "AsTrue"
                    yield tree, bit, number["flat_feature_index"], part["border"], missing_above


def _encode(categorical: list[int], X: Any) -> np.ndarray:
    """The levels get codes that only tell them apart."""
    table = copy_table(X)
    columns = (table.column(at) for at in range(len(table.labels)))
    coded = [factorized(each)[0] if at in categorical else each for at, each in enumerate(columns)]
    return as_float32(pd.DataFrame(dict(enumerate(coded))))


def _exported(estimator: Any) -> Json:
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        estimator.save_model(str(path), format="json")
        return json.loads(path.read_bytes())


def _link(estimator: Any) -> links.Link:
    loss = _loss(estimator)[0]
    if len(estimator.classes_):
        return links.softmax if loss == "MultiClass" else links.logistic
    if loss == "RMSEWithUncertainty":
        raise Unreadable("a link for each output")
    is_regressor = type(estimator).__name__ == "CatBoostRegressor"
    return links.exponential if is_regressor and loss in ("Poisson", "Tweedie") else links.identity


def _nodes(members: Sequence[Json], features: Sequence[Json]) -> Nodes:
    """Full binary trees, each in heap order. CatBoost lists a tree's splits from the bottom up."""
    levels = [(member["splits"] or [])[::-1] for member in members]
    sizes = [2 ** (len(splits) + 1) - 1 for splits in levels]
    at_leaves = {"float_feature_index": 0, "border": 0.0}
    by_level = [split for splits in levels for split in (*splits, at_leaves)]
    widths = [2**depth for splits in levels for depth in range(len(splits) + 1)]
    feature = np.repeat([split["float_feature_index"] for split in by_level], widths)
    left = 2 * np.concatenate([np.arange(size) for size in sizes]) + 1
    return Nodes(
        sizes=sizes,
        left=np.where(left < np.repeat(sizes, sizes), left, -1),
        right=left + 1,
        column=np.array([about["flat_feature_index"] for about in features])[feature],
        threshold=np.repeat(np.array([split["border"] for split in by_level], np.float32), widths),
        missing_right=np.array([f["nan_value_treatment"] == "AsTrue" for f in features])[feature],
    )


def _loss(estimator: Any) -> tuple[str, str]:
    """The name of the loss, and its options. A sum of models has neither."""
    params = estimator.get_all_params() if "params" in estimator.get_metadata() else {}
    name, _, options = str(params.get("loss_function", "")).partition(":")
    return name, options


class CatBoost(BoosterLibrary):
    readers = dict.fromkeys(_TYPES, read)
    offset_keyword = "baseline"

    def scoring(self, estimator: Any) -> Scoring:
        loss, options = _loss(estimator)
        raw = partial(estimator.predict, prediction_type="RawFormulaVal")
        classes = classes_by_target(estimator.classes_)
        if classes or loss.endswith(("Logloss", "CrossEntropy")):
            probability = partial(estimator.predict, prediction_type="Probability")
            return Scoring(
                getattr(estimator, "predict_proba", probability),
                Kind.PROBABILITY,
                raw,
                "raw score",
                classes=classes or ((0, 1),),
                is_multi_label=loss in ("MultiLogloss", "MultiCrossEntropy"),
            )
        is_regressor = hasattr(estimator, "score")  # the base class's predict undoes no link
        if loss in ("Poisson", "Tweedie") and is_regressor:
            return Scoring(estimator.predict, Kind.AMOUNT, raw, "log mean", np.exp)
        if loss in _SCORE_NAMES:
            return Scoring(estimator.predict, Kind.SCORE, label=_SCORE_NAMES[loss])
        names: dict[Any, str] = {}
        if loss == "MultiQuantile" and (levels := re.search(r"alpha=([^;]*)", options)):
            names = level_names(levels[1].split(","))
        if loss == "RMSEWithUncertainty":
            spread = "variance" if is_regressor else "log standard deviation"
            names = {"mean": "mean", spread: spread}
        return Scoring(estimator.predict, output_names=names)

    def is_fitted(self, estimator: Any) -> bool:
        return bool(estimator.is_fitted())

    def column_names(self, estimator: Any) -> Sequence[Any] | None:
        return estimator.feature_names_

    def coded_columns(self, estimator: Any, columns: Sequence[int]) -> set[int]:
        return {columns[at] for at in estimator.get_cat_feature_indices() if at < len(columns)}

    def clone(self, estimator: Any) -> Any:
        """It copies lists such as `cat_features`, for which scikit-learn refuses to clone it."""
        return type(estimator)(**estimator.get_params())

    def refit_parameters(self, estimator: Any) -> dict[str, Any]:
        own = estimator.get_params()

        def spelt(*names: str) -> str:
            """CatBoost refuses two names for one setting."""
            return next((name for name in names if name in own), names[0])

        volume = spelt("verbose", "silent", "logging_level", "verbose_eval")
        changes = {volume: {"silent": True, "logging_level": "Silent"}.get(volume, False)}
        changes["allow_writing_files"] = False
        if estimator.is_fitted():
            # Early stopping may have cut the trees, and the default rate goes by their number.
            rounds = spelt("iterations", "n_estimators", "num_boost_round", "num_trees")
            changes |= {rounds: estimator.tree_count_, "use_best_model": False}
            changes[spelt("learning_rate", "eta")] = estimator.learning_rate_
        return changes

    def fit_keywords(self, estimator: Any) -> dict[str, Any]:
        columns = {
            "cat_features": estimator.get_cat_feature_indices(),
            "text_features": estimator.get_text_feature_indices(),
        }
        stated = estimator.get_params()
        return {name: own for name, own in columns.items() if own and name not in stated}


LIBRARY = CatBoost()
