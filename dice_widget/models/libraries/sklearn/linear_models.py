"""Read scikit-learn's linear models: a weight for each column, an offset and a link."""

from typing import Any

import numpy as np
from scipy import sparse

from dice_widget.models import links
from dice_widget.models.forms.reading import LinearReading, Unreadable, as_floats, tolerance_of

_REGRESSORS = """
    ARDRegression BayesianRidge ElasticNet ElasticNetCV HuberRegressor Lars LarsCV Lasso LassoCV
    LassoLars LassoLarsCV LassoLarsIC LinearRegression LinearSVR MultiTaskElasticNet
    MultiTaskElasticNetCV MultiTaskLasso MultiTaskLassoCV OrthogonalMatchingPursuit
    OrthogonalMatchingPursuitCV PassiveAggressiveRegressor QuantileRegressor Ridge RidgeCV
    SGDRegressor TheilSenRegressor
"""
_SCORERS = "LinearSVC PassiveAggressiveClassifier Perceptron RidgeClassifier RidgeClassifierCV"
_CLASSIFIERS = "LinearDiscriminantAnalysis LogisticRegression LogisticRegressionCV SGDClassifier"
_GLMS = "GammaRegressor PoissonRegressor TweedieRegressor"
TYPES = frozenset(f"{_REGRESSORS} {_SCORERS} {_CLASSIFIERS} {_GLMS}".split())


def read(estimator: Any) -> LinearReading:
    coef = estimator.coef_
    weights = np.atleast_2d(coef.toarray() if sparse.issparse(coef) else coef)
    return LinearReading(
        weights=weights.astype(np.float64),
        offsets=np.broadcast_to(estimator.intercept_, len(weights)).astype(np.float64),
        link=_link(estimator, len(weights)),
        encode=as_floats,
        tolerance=tolerance_of(weights),
    )


def _link(estimator: Any, n_scores: int) -> links.Link:
    name = type(estimator).__name__
    if name in _GLMS.split():
        return links.link_of_loss(estimator._base_loss)
    if not hasattr(estimator, "predict_proba"):
        return links.identity
    if name == "SGDClassifier" and estimator.loss != "log_loss":
        raise Unreadable(f"probabilities from the {estimator.loss} loss")
    # Before scikit-learn 1.8 a logistic regression could choose either form for any target.
    multi_class = getattr(estimator, "multi_class", "")
    if n_scores == 1:
        return links.Scaled(links.logistic, 2.0) if multi_class == "multinomial" else links.logistic
    one_against_rest = multi_class == "ovr" or getattr(estimator, "solver", "") == "liblinear"
    if one_against_rest or name == "SGDClassifier":
        return links.normalised_logistic
    return links.softmax
