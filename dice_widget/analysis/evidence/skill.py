"""Whether the model predicts y at all. If it does not, its curves say nothing about y."""

from __future__ import annotations

import numpy as np

from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.evidence.additive import fit_additive
from dice_widget.analysis.evidence.observed import predict_rows, predicted_rows
from dice_widget.analysis.evidence.refits import Data, has_refits, made_refits, wanted_counts
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats, Ints
from dice_widget.models.pipelines import last_estimator

#: Standard errors by which predictions must rise with y.
_SIGNIFICANT = 2.0
#: A model that explains less than this on its training rows may well have learnt only noise.
_WEAK_SHARE = 0.2
_HELD_OUT_REFITS = 3
_HELD_OUT_ROWS = 5000

NO_SKILL = "The model predicts y no better than its mean does"


def skill_warning(subject: Subject, output: int) -> str:
    """One sentence if the model has no skill, else "". It uses refits only if they are at hand."""
    if subject.outcome is None:
        return ""
    warning = _own_warning(subject, output)
    return warning or (_held_out_warning(subject, output) if has_refits(subject) else "")


@remembered
def _own_warning(subject: Subject, output: int) -> str:
    rows, predictions = predicted_rows(subject, output)
    y, weights = subject.outcome.values(output)[rows], subject.dataset.weights_of(rows)
    if len(rows) < 3 or not np.ptp(y):
        return ""
    spread = np.cov(y, aweights=weights, ddof=0)
    explained = 1 - np.average((y - predictions) ** 2, weights=weights) / spread
    is_mean = _predicts_mean(subject)
    if _association(y, predictions, weights) < _SIGNIFICANT and not (is_mean and explained > 0.2):
        return f"{NO_SKILL}, so these curves describe the model and say nothing about y."
    if is_mean and explained <= 0:
        return f"{NO_SKILL}: its predictions rise with y, but are off in level or in scale."
    if is_mean and explained < _WEAK_SHARE and not _has_any_effect(subject, rows, y):
        return (
            f"{NO_SKILL}, but for {explained:.0%} of the variance that it may have memorised: "
            "no feature alone tells anything about y."
        )
    return ""


@remembered
def _held_out_warning(subject: Subject, output: int) -> str:
    """On its own training rows, a model that has memorised noise looks as good as any."""
    if not np.ptp(subject.outcome.values(output)[subject.outcome.rows]):
        return ""
    refits = made_refits(subject)
    count = min(_HELD_OUT_REFITS, wanted_counts(subject, None).halves)
    unseen = (refits.left_out(index) for index in range(count))

    def association(refit: Subject) -> float:
        rows = next(unseen)
        rows = rows[:: max(1, len(rows) // _HELD_OUT_ROWS)]
        if len(rows) < 3:
            return np.inf
        predictions = predict_rows(refit, rows, refits.output_of(refit, output))
        y = subject.outcome.values(output)[rows]
        return _association(y, predictions, subject.dataset.weights_of(rows))

    if np.mean(refits.map(Data.HALF, count, association)) >= _SIGNIFICANT:
        return ""
    return (
        "Refitted to half of the rows, the model predicts the other half's y no better than its "
        "mean does."
    )


def _association(y: Floats, predictions: Floats, weights: Floats) -> float:
    """The correlation, in standard errors of what chance gives."""
    if not (np.ptp(y) and np.ptp(predictions)):
        return 0.0
    covariance = np.cov(y, predictions, aweights=weights, ddof=0)
    n_rows = weights.sum() ** 2 / (weights**2).sum()
    return float(covariance[0, 1] * np.sqrt(n_rows / covariance.diagonal().prod()))


def _predicts_mean(subject: Subject) -> bool:
    """Scores, labels and quantiles are not meant to be close to y in squared error."""
    model = subject.model
    final = last_estimator(model.estimator)
    parameters = final.get_params() if model.has_known_link and hasattr(final, "get_params") else {}
    words = [type(final).__name__, *(own for own in parameters.values() if isinstance(own, str))]
    is_quantile = any("quantile" in word.lower() for word in words)
    return model.is_probability or not (is_quantile or model.is_raw_score or model.scoring.classes)


def _has_any_effect(subject: Subject, rows: Ints, y: Floats) -> bool:
    every = max(1, len(rows) // 100_000)
    rows, y = rows[::every], y[::every]
    return fit_additive(subject.dataset, rows, y[:, None], "identity", strictness=6).degrees > 0
