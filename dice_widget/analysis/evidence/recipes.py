"""What a clone of each library's estimators needs, to be fitted as the original was."""

from __future__ import annotations

from typing import Any

from dice_widget.models.library import library_of


class Recipe:
    #: The keyword of `fit` that takes an offset.
    offset_keyword: str | None = None

    def refit_parameters(self, estimator: Any) -> dict[str, Any]:
        """What to change in a clone, so that it fits like `estimator` from X and y, silently."""
        own = estimator.get_params(deep=False)
        changes: dict[str, Any] = {"verbose": 0} if own.get("verbose") else {}
        if own.get("prefit") is True:
            changes["prefit"] = False
        if isinstance(own.get("cv"), str):  # "prefit"
            changes["cv"] = None
        return changes

    def fit_keywords(self, estimator: Any) -> dict[str, Any]:
        """What the fitted estimator was told in `fit`, and a clone does not know."""
        return {}


class LightGBM(Recipe):
    offset_keyword = "init_score"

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


_ROUNDS = {
    "n_estimators",
    "num_iterations",
    "num_boost_round",
    "num_round",
    "num_trees",
    "max_iter",
}
_PATIENCE = {"early_stopping_round", "early_stopping_rounds", "early_stopping", "n_iter_no_change"}


class XGBoost(Recipe):
    offset_keyword = "base_margin"

    def refit_parameters(self, estimator: Any) -> dict[str, Any]:
        if not hasattr(estimator, "best_iteration"):
            return {}
        # Early stopping needs the rows that it watched, so its choice stands.
        rounds = estimator.best_iteration + 1
        return {"n_estimators": rounds, "early_stopping_rounds": None, "callbacks": None}


class CatBoost(Recipe):
    offset_keyword = "baseline"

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
        return {name: own for name, own in columns.items() if own}


def recipe_of(estimator: Any) -> Recipe:
    recipes = {kind.__name__: kind for kind in Recipe.__subclasses__()}
    return recipes.get(type(library_of(estimator)).__name__, Recipe)()
