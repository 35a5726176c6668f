"""lifelines' survival models, which leave it to the user to say what is predicted."""

from __future__ import annotations

from typing import Any

from dice_widget.models.library import Library


class Lifelines(Library):
    def wrapper(self, estimator: Any) -> str:
        has_hazard = hasattr(estimator, "predict_partial_hazard")
        return f"lambda X: model.predict_{'partial_hazard' if has_hazard else 'median'}(X)"


LIBRARY = Lifelines()
