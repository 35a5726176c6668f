"""MLflow's loaded models, whose `predict` gives a classifier's labels and enforces a signature."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from dice_widget.models.library import Library
from dice_widget.models.scoring import Classes, Scoring, chained, classes_by_target


class MLflow(Library):
    def knows(self, estimator: Any) -> bool:
        return False  # there may be any model inside

    def scoring(self, estimator: Any) -> Scoring:
        try:
            classes = classes_by_target(estimator.get_raw_model().classes_)
        except (AttributeError, NotImplementedError):  # no classifier, or the user's own code
            return super().scoring(estimator)
        return Scoring(chained(estimator.predict, partial(_unless_labels, classes)))

    def wrapper(self, estimator: Any) -> str:
        return "model.get_raw_model()"


def _unless_labels(classes: Classes, predicted: Any) -> Any:
    """Labels that are numbers would pass for amounts. It may also be saved to give scores."""
    cells = np.asarray(predicted)
    if cells.size == len(cells) * len(classes) and np.isin(cells, np.hstack(classes)).all():
        raise ValueError("it returned class labels, and curves need probabilities")
    return predicted


LIBRARY = MLflow()
