"""FLAML's AutoML, which picks its columns by name and then hands them on in another order."""

from __future__ import annotations

from typing import Any

from dice_widget.models.library import Library
from dice_widget.models.scoring import Scoring


class Flaml(Library):
    def knows(self, estimator: Any) -> bool:
        return hasattr(type(estimator), "best_config")

    def hides_link(self, estimator: Any) -> bool:
        return True

    def scoring(self, estimator: Any) -> Scoring:
        if self.knows(estimator) and not estimator._state.task.is_classification():
            return Scoring(estimator.predict)  # it has a predict_proba all the same
        return super().scoring(estimator)

    def is_fitted(self, estimator: Any) -> bool:
        return getattr(estimator, "model", None) is not None

    def column_names(self, estimator: Any) -> None:
        """Those that it shows are of the table that its best model gets."""

    def n_columns(self, estimator: Any) -> None:
        """It drops constant columns, and adds some for dates."""


LIBRARY = Flaml()
