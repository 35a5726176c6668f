"""Scales that are worked out from a model's predictions, where it has no raw score to give."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from dice_widget.data.tables.base import Floats

#: Probabilities are kept this far from 0 and 1, whose log-odds are infinite.
LOGIT_CLIP = 1e-6
LOGIT_LIMIT = float(-logit(LOGIT_CLIP))


@dataclass(frozen=True)
class Transform:
    """A link function, defined from `low` to `high`. Predictions beyond `clip` are cut there.

    `slope` gives the derivative of `inverse` at the score of each prediction.
    """

    name: str
    forward: Callable[[Floats], Floats]
    inverse: Callable[[Floats], Floats]
    slope: Callable[[Floats], Floats]
    low: float
    high: float
    clip: tuple[float, float]
    needs: str

    def fits(self, predictions: Floats) -> bool:
        return bool(self.low <= np.nanmin(predictions) and np.nanmax(predictions) <= self.high)

    def __call__(self, predictions: Floats) -> Floats:
        if not self.fits(predictions):
            raise ValueError(
                f"The {self.name} scale needs predictions {self.needs}, and these run from "
                f'{np.nanmin(predictions):g} to {np.nanmax(predictions):g}. Use scale="response".'
            )
        return self.forward(np.clip(predictions, *self.clip))


_TINY = float(np.finfo(float).smallest_subnormal)
# The slack lets through a sum of probabilities that rounding took just past an end.
LOGIT = Transform(
    "log-odds",
    logit,
    expit,
    lambda p: p * (1 - p),
    -1e-6,
    1 + 1e-6,
    (LOGIT_CLIP, 1 - LOGIT_CLIP),
    "between 0 and 1",
)
LOG = Transform("log", np.log, np.exp, np.positive, _TINY, np.inf, (_TINY, np.inf), "above 0")
