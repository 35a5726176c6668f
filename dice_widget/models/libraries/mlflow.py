"""MLflow's loaded models, whose `predict` gives a classifier's labels and enforces a signature."""

from __future__ import annotations

from typing import Any

from dice_widget.models.library import Library


class MLflow(Library):
    def knows(self, estimator: Any) -> bool:
        return False  # there may be any model inside

    def wrapper(self, estimator: Any) -> str:
        return "model.get_raw_model()"


LIBRARY = MLflow()
