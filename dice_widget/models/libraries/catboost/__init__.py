"""CatBoost's models: how they score and are refitted. The other modules here read their trees."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from dice_widget.models.libraries.catboost.trees import loss_of, read
from dice_widget.models.library import BoosterLibrary
from dice_widget.models.scoring import Kind, Scoring, classes_by_target, level_names

_TYPES = frozenset({"CatBoost", "CatBoostClassifier", "CatBoostRanker", "CatBoostRegressor"})
_SCORE_NAMES = {
    "Poisson": "log mean",
    "Tweedie": "log mean",
    "SurvivalAft": "log survival time",
    "Cox": "log hazard ratio",
}


class CatBoost(BoosterLibrary):
    readers = dict.fromkeys(_TYPES, read)
    offset_keyword = "baseline"

    def scoring(self, estimator: Any) -> Scoring:
        loss, options = loss_of(estimator)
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
