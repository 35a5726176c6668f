"""Keras models, whose `predict` prints a progress bar and takes 32 rows at a time."""

from __future__ import annotations

from functools import partial
from typing import Any

from dice_widget.models.libraries import as_dense
from dice_widget.models.library import Library
from dice_widget.models.scoring import Scoring, chained

_BATCH_ROWS = 4_096


class Keras(Library):
    def knows(self, estimator: Any) -> bool:
        return hasattr(estimator, "predict_on_batch")

    def hides_link(self, estimator: Any) -> bool:
        return True

    def scoring(self, estimator: Any) -> Scoring:
        if not self.knows(estimator):
            return super().scoring(estimator)
        predict = partial(estimator.predict, verbose=0, batch_size=_BATCH_ROWS)
        return Scoring(chained(as_dense, predict))

    def stands_for(self, estimator: Any, method: str) -> bool:
        return method == "predict"


LIBRARY = Keras()
