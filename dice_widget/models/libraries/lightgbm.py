"""LightGBM's estimators and boosters: how they score, and their trees from the text form.

The rules are those of `NumericalDecision` and `CategoricalDecision` in LightGBM's tree.h.
"""

import re
from collections.abc import Sequence
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np

from dice_widget.data.tables.native import categorical_columns, is_pandas, with_codes
from dice_widget.models import links
from dice_widget.models.forms.ensemble import Ensemble, Nodes, build_ensemble, codes_in_bitset
from dice_widget.models.forms.reading import TreeReading, Unreadable, as_floats
from dice_widget.models.libraries import require_known
from dice_widget.models.library import BoosterLibrary
from dice_widget.models.scoring import Kind, LeftOut, Scoring, classes_by_target

_TYPES = frozenset({"Booster", "LGBMClassifier", "LGBMRanker", "LGBMRegressor"})
_ROUNDS = {
    "n_estimators",
    "num_iterations",
    "num_boost_round",
    "num_round",
    "num_trees",
    "max_iter",
}
_PATIENCE = {"early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"}

_ZERO = float(np.float32(1e-35))  # LightGBM reads anything up to this size as zero
# Bits of a split's decision type. With neither of the last two, NaN is read as zero.
_CATEGORICAL, _DEFAULT_LEFT, _ZERO_IS_MISSING, _NAN_IS_MISSING = 1, 2, 4, 8
_LINKS: dict[str, links.Link] = {
    **dict.fromkeys(["regression", "regression_l1", "huber", "fair", "quantile"], links.identity),
    **dict.fromkeys(["mape", "lambdarank", "rank_xendcg", "custom"], links.identity),
    **dict.fromkeys(["poisson", "gamma", "tweedie"], links.exponential),
    **dict.fromkeys(["binary", "multiclassova", "cross_entropy"], links.logistic),
    "multiclass": links.softmax,
}
_FIELDS = """
    tree version num_class num_tree_per_iteration label_index max_feature_idx objective
    average_output feature_names monotone_constraints feature_infos tree_sizes
    Tree num_leaves num_cat split_feature split_gain threshold decision_type left_child right_child
    leaf_value leaf_weight leaf_count internal_value internal_weight internal_count cat_boundaries
    cat_threshold is_linear shrinkage
"""

Fields = dict[str, str]


def read(estimator: Any) -> TreeReading:
    booster = _booster(estimator)
    # Like predict, this stops at the best iteration.
    text = booster.model_to_string().partition("\nend of trees")[0]
    header, *trees = map(_fields, re.split("\n(?=Tree=)", text))
    if any(tree.get("is_linear") == "1" for tree in trees):
        raise Unreadable("linear leaves")
    require_known(chain(header, *trees), _FIELDS)
    if booster is not estimator and estimator.get_params().get("pred_early_stop"):
        raise Unreadable("each row stops at a tree of its own")
    n_scores = int(header["num_tree_per_iteration"])
    column, decision = _joined(trees, "split_feature", int), _joined(trees, "decision_type", int)
    if (decision >= 2 * _NAN_IS_MISSING).any():
        raise Unreadable("a kind of split that the reader does not know")
    is_categorical = decision & _CATEGORICAL > 0
    zero_is_missing = (decision & _ZERO_IS_MISSING > 0) & ~is_categorical
    return TreeReading(
        ensembles=[_ensemble(trees[score::n_scores]) for score in range(n_scores)],
        link=_link(header, len(trees) // n_scores),
        encode=partial(_encode, booster.pandas_categorical, booster is not estimator),
        recode=partial(_recode, *_exclusive(column, is_categorical, zero_is_missing)),
        step_ns=2.0,
    )


def _fields(section: str) -> Fields:
    return dict(line.partition("=")[::2] for line in section.split("\n") if line)


def _joined(trees: Sequence[Fields], key: str, dtype: type) -> np.ndarray:
    return np.array(" ".join(tree[key] for tree in trees).split(), dtype=dtype)


def _exclusive(column: np.ndarray, *flags: np.ndarray) -> list[np.ndarray]:
    """The columns of the flagged splits. A column has to be read in one way by all its splits."""
    flagged = [np.unique(column[flag]) for flag in flags]
    if any(np.isin(column[~flag], own).any() for flag, own in zip(flags, flagged, strict=True)):
        raise Unreadable("training was continued with other settings for a column")
    return flagged


def _link(header: Fields, n_iterations: int) -> links.Link:
    objective, *options = header.get("objective", "custom").split()
    if objective not in _LINKS or "sqrt" in options:
        raise Unreadable(f"the objective {header['objective']}")
    factor = float(dict(option.split(":") for option in options).get("sigmoid", 1))
    if "average_output" in header:  # a random forest, whose raw score is still the sum
        factor /= n_iterations
    return _LINKS[objective] if factor == 1 else links.Scaled(_LINKS[objective], factor)


def _ensemble(trees: Sequence[Fields]) -> Ensemble:
    """LightGBM numbers splits and leaves apart; here each tree's leaves follow its splits."""
    n_splits = np.array([int(tree["num_leaves"]) - 1 for tree in trees])
    sizes = 2 * n_splits + 1
    is_split = np.concatenate([np.arange(2 * count + 1) < count for count in n_splits])
    tree_of_split = np.repeat(np.arange(len(trees)), n_splits)

    def by_node(of_splits: np.ndarray) -> np.ndarray:
        spread = np.full(len(is_split), -1).astype(of_splits.dtype)
        spread[is_split] = of_splits
        return spread

    def children(key: str) -> np.ndarray:
        child = _joined(trees, key, int)
        return np.where(child < 0, n_splits[tree_of_split] + ~child, child)

    decision, threshold = _joined(trees, "decision_type", int), _joined(trees, "threshold", float)
    left, right = children("left_child"), children("right_child")
    # A categorical split lists the levels that go left, so its sides change places.
    swapped = decision & _CATEGORICAL > 0
    has_default = decision & (_ZERO_IS_MISSING | _NAN_IS_MISSING) > 0
    missing_right = np.where(has_default, decision & _DEFAULT_LEFT == 0, threshold < 0) & ~swapped
    listing = zip(
        np.flatnonzero(is_split)[swapped], tree_of_split[swapped], threshold[swapped], strict=True
    )
    nodes = Nodes(
        sizes=sizes.tolist(),
        left=by_node(np.where(swapped, right, left)),
        right=by_node(np.where(swapped, left, right)),
        column=by_node(_joined(trees, "split_feature", int)),
        threshold=by_node(threshold),
        missing_right=by_node(missing_right),
        right_categories={node: _levels(trees[tree], int(at)) for node, tree, at in listing},
    )
    values = np.zeros(len(is_split))
    values[~is_split] = _joined(trees, "leaf_value", float)
    return build_ensemble(nodes, values, offset=0.0)


def _levels(tree: Fields, index: int) -> np.ndarray:
    start, stop = map(int, tree["cat_boundaries"].split()[index : index + 2])
    return codes_in_bitset(np.array(tree["cat_threshold"].split()[start:stop], dtype=np.uint32))


def _encode(fitted_levels: list[list[Any]] | None, is_estimator: bool, X: Any) -> Any:
    if is_pandas(X):
        return as_floats(_coded(X, fitted_levels))
    if isinstance(X, list | np.ndarray):
        X = np.asarray(X)  # of any other type, even int64, LightGBM makes float32
        is_double = X.dtype == np.float64 or (is_estimator and X.dtype == object)
        return as_floats(X, np.float64 if is_double else np.float32)
    return as_floats(X)


def _coded(frame: Any, fitted_levels: list[list[Any]] | None) -> Any:
    codes = {}
    for rank, (position, column) in enumerate(categorical_columns(frame).items()):
        if fitted_levels is not None and column.categories.tolist() != fitted_levels[rank]:
            column = column.set_categories(fitted_levels[rank])
        codes[position] = np.where(column.codes < 0, np.nan, column.codes)
    return with_codes(frame, codes)


def _recode(
    categorical: np.ndarray, zero_is_missing: np.ndarray, values: np.ndarray, columns: np.ndarray
) -> None:
    values[np.abs(values) <= _ZERO] = 0
    for row in np.flatnonzero(np.isin(columns, categorical)):
        np.trunc(values[row], out=values[row])
    for row in np.flatnonzero(np.isin(columns, zero_is_missing)):
        values[row, values[row] == 0] = np.nan


def _booster(estimator: Any) -> Any:
    return getattr(estimator, "booster_", estimator)


def _header(estimator: Any) -> Fields:
    """The parameters may spell a setting in many ways, but the saved model has only one."""
    return _fields(_booster(estimator).model_to_string(num_iteration=1).partition("\n\n")[0])


def _had_initial_score(estimator: Any) -> bool:
    """Only then does the first tree go without the mean, which would set its shrinkage to 1."""
    text = _booster(estimator).model_to_string(num_iteration=1)
    adds_mean = "[boost_from_average: 1]" in text and "[boosting: gbdt]" in text
    return adds_mean and "\nshrinkage=1\n" not in text


def _signed_square(raw: np.ndarray) -> np.ndarray:
    return raw * np.abs(raw)


class LightGBM(BoosterLibrary):
    readers = dict.fromkeys(_TYPES, read)
    offset_keyword = "init_score"

    def scoring(self, estimator: Any) -> Scoring:
        objective, *options = _header(estimator).get("objective", "custom").split()
        raw = partial(estimator.predict, raw_score=True)
        response = getattr(estimator, "predict_proba", estimator.predict)
        classes = classes_by_target(getattr(estimator, "classes_", None))
        if not classes and objective == "binary":
            classes = ((0, 1),)
        if classes and objective == "custom":
            return Scoring(raw, Kind.SCORE, label="raw score", classes=classes)
        if classes or _LINKS.get(objective) in (links.logistic, links.softmax):
            return Scoring(response, Kind.PROBABILITY, raw, "raw score", classes=classes)
        if _LINKS.get(objective) is links.exponential:
            left_out = LeftOut.OFFSET if _had_initial_score(estimator) else None
            return Scoring(response, Kind.AMOUNT, raw, "log mean", np.exp, left_out=left_out)
        if objective == "cross_entropy_lambda":  # it predicts an intensity, which may exceed 1
            return Scoring(response, Kind.AMOUNT, raw, "raw score", partial(np.logaddexp, 0))
        if "sqrt" in options:
            name = "square root of the prediction"
            return Scoring(response, Kind.AMOUNT, raw, name, _signed_square)
        return Scoring(response)

    def is_fitted(self, estimator: Any) -> bool:
        if type(estimator).__name__ == "CVBooster":
            raise TypeError(
                "A CVBooster holds a model for each fold. Pass one of its boosters, or their "
                "mean: lambda X: np.mean(cv_booster.predict(X), axis=0)."
            )
        return super().is_fitted(estimator)

    def column_names(self, estimator: Any) -> Sequence[Any]:
        return _booster(estimator).feature_name()

    def coded_columns(self, estimator: Any, columns: Sequence[int]) -> set[int]:
        # A number is listed as [min:max], and a category as its codes.
        kinds = _header(estimator)["feature_infos"].split()
        return set(compress(columns, (kind != "none" and kind[0] != "[" for kind in kinds)))

    def refit_parameters(self, estimator: Any) -> dict[str, Any]:
        own = estimator.get_params()
        changes: dict[str, Any] = {"verbosity" if "verbosity" in own else "verbose": -1}
        if rounds := getattr(estimator, "best_iteration_", 0):
            # Early stopping needs the rows that it watched, so its choice stands.
            changes |= dict.fromkeys(own.keys() & _ROUNDS, rounds)
            changes |= dict.fromkeys(own.keys() & _PATIENCE, 0)
        return changes

    def fit_keywords(self, estimator: Any) -> dict[str, Any]:
        columns = estimator.booster_.params.get("categorical_column")
        return {"categorical_feature": list(columns)} if columns else {}


LIBRARY = LightGBM()
