"""All that is known about scikit-learn. The other modules here read its fitted estimators."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from dice_widget.models.forms.reading import exact_type
from dice_widget.models.libraries.sklearn.forests import FOREST_TYPES, TREE_TYPES
from dice_widget.models.libraries.sklearn.inner_links import with_inner_link
from dice_widget.models.libraries.sklearn.overhead import (
    MeanOfTrees,
    copied_forest,
    copied_tree,
    takes_arrays,
)
from dice_widget.models.libraries.sklearn.readers import READERS
from dice_widget.models.library import Library, library_of
from dice_widget.models.pipelines import owner_of, pipeline_steps
from dice_widget.models.scoring import (
    Kind,
    Scoring,
    chained,
    classes_by_target,
    method_scoring,
)

_TREES = {("sklearn", name) for name in TREE_TYPES}
_FORESTS = {("sklearn", name) for name in FOREST_TYPES}
_ENCODERS = ("OneHotEncoder", "OrdinalEncoder", "TargetEncoder", "CategoricalNB")
_THRESHOLD_WRAPPERS = ("FixedThresholdClassifier", "TunedThresholdClassifierCV")


class ScikitLearn(Library):
    readers: Mapping[str, Callable[[Any], Any]] = READERS
    is_trusted = True

    def inner_steps(self, estimator: Any) -> Sequence[Any]:
        if not self.knows(estimator):  # a subclass may do more than pass calls on
            return ()
        name = type(estimator).__name__
        if name == "Pipeline":
            *before, last = (step for _, step in estimator.steps)
            return [*filter(self.acts_in_predict, before), last]
        if name == "FrozenEstimator":
            return [estimator.estimator]
        if name in _THRESHOLD_WRAPPERS:  # a threshold moves the labels, and not the scores
            return [getattr(estimator, "estimator_", estimator.estimator)]
        return [estimator.best_estimator_] if hasattr(estimator, "best_estimator_") else ()

    def acts_in_predict(self, step: Any) -> bool:
        return step is not None and not isinstance(step, str)

    def scoring(self, estimator: Any) -> Scoring:
        scoring = method_scoring(estimator)
        if self.knows(estimator) and scoring.kind is Kind.AMOUNT:
            scoring = with_inner_link(estimator, scoring)
        loss = getattr(estimator, "_base_loss", None) or getattr(estimator, "_loss", None)
        is_log = type(getattr(loss, "link", None)).__name__ == "LogLink"
        if is_log or getattr(estimator, "out_activation_", "") == "exp":
            log_mean = chained(scoring.response, np.log)
            scoring = replace(scoring, raw=log_mean, raw_quantity="log mean", inverse_link=np.exp)
        return self.with_classes(estimator, scoring)

    def quickened(self, estimator: Any, scoring: Scoring) -> Scoring:
        if not (_is_plain_forest(estimator) and owner_of(scoring.response) is estimator):
            return scoring
        response = MeanOfTrees(scoring.response)
        return replace(scoring, response=response, takes_arrays=takes_arrays(estimator))

    def direct_copy(self, estimator: Any) -> Any:
        if _is_plain_forest(estimator):
            return copied_forest(estimator)
        return copied_tree(estimator) if _is_plain_tree(estimator) else None

    def hides_link(self, estimator: Any) -> bool:
        """A committee of Poisson boosters, for one, has a link that only its members know."""
        members = ("estimator", "estimators", "regressor")
        return any(estimator.get_params(deep=False).get(name) is not None for name in members)

    def with_classes(self, estimator: Any, scoring: Scoring) -> Scoring:
        classes = classes_by_target(_labels(estimator))
        binarizer = getattr(estimator, "label_binarizer_", None)
        binarizer = getattr(estimator, "_label_binarizer", binarizer)
        is_multi_label = len(classes) > 1 or "multilabel" in getattr(binarizer, "y_type_", "")
        is_multi_class = any(len(labels) > 2 for labels in classes)
        is_pairwise = is_multi_class and getattr(estimator, "decision_function_shape", "") == "ovo"
        if is_pairwise:  # a score for each pair of classes says nothing of one class
            scoring = Scoring(scoring.response, scoring.kind)
        return replace(
            scoring,
            classes=classes,
            is_multi_label=is_multi_label,
            is_pairwise=is_pairwise and scoring.kind is Kind.SCORE,
        )

    def runs_given_function(self, estimator: Any) -> bool:
        attributes = getattr(estimator, "__dict__", {}).items()
        return any(_may_mix_rows(value) for name, value in attributes if name == name.strip("_"))

    def refit_parameters(self, estimator: Any) -> dict[str, Any]:
        own = estimator.get_params(deep=False)
        changes: dict[str, Any] = {name: False for name in ("verbose", "prefit") if own.get(name)}
        if isinstance(own.get("cv"), str):  # "prefit"
            changes["cv"] = None
        return changes

    def picks_by_name(self, estimator: Any) -> bool:
        return hasattr(estimator, "transformers_")

    def coded_columns(self, estimator: Any, columns: Sequence[int]) -> set[int]:
        # An imputer leaves codes as they are.
        steps = (s for s in pipeline_steps(estimator) if type(s).__name__ != "SimpleImputer")
        first: Any = next(steps, None)
        if first is not estimator:
            return library_of(first).coded_columns(first, columns)
        if not self.knows(estimator):
            return set()
        if inputs := getattr(estimator, "_transformer_to_input_indices", None):
            return {
                column
                for name, branch, _ in estimator.transformers_
                for column in self.coded_columns(branch, [columns[i] for i in inputs.get(name, ())])
            }
        if type(estimator).__name__ in _ENCODERS:
            return set(columns)
        mask = getattr(estimator, "is_categorical_", None)
        return set() if mask is None else set(compress(columns, mask))


def _is_plain_tree(estimator: Any) -> bool:
    return exact_type(estimator) in _TREES and hasattr(estimator, "tree_")


def _is_plain_forest(estimator: Any) -> bool:
    """Fitted, and with no tree that the user has replaced by another kind."""
    members = getattr(estimator, "estimators_", []) if exact_type(estimator) in _FORESTS else []
    return len(set(map(type, members))) == 1 and _is_plain_tree(members[0])


def _may_mix_rows(parameter: Any) -> bool:
    if not callable(parameter) or isinstance(parameter, (type, np.ufunc)):
        return False
    # Trees with categories pass their other columns through this function.
    return getattr(getattr(parameter, "func", parameter), "__name__", "") != "check_array"


def _labels(estimator: Any) -> Any:
    """A clusterer's numbers count as classes: they are no amounts either."""
    if hasattr(estimator, "cluster_centers_"):
        return range(len(estimator.cluster_centers_))
    if hasattr(estimator, "subcluster_labels_"):
        return np.unique(estimator.subcluster_labels_)
    return getattr(estimator, "classes_", None)


LIBRARY = ScikitLearn()
