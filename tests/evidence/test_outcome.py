"""y is read as the model means it, set against the predictions, and refused if it cannot be."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, QuantileRegressor
from sklearn.tree import DecisionTreeRegressor

from dice_widget import DiceExplainer
from dice_widget.analysis.evidence.observed import LEAST_ROWS, observed_of
from dice_widget.analysis.evidence.skill import NO_SKILL, skill_warning
from tests.evidence.problems import table

pytestmark = pytest.mark.usefixtures("no_warnings")

X, y = table(400)
GRADE = pd.cut(y, [-99, -1, 1, 99], labels=["low", "mid", "high"]).astype(object)
LINE, GRADER = LinearRegression().fit(X, y), LogisticRegression().fit(X, GRADE)


def observed(effect):
    return observed_of(effect.subject, effect.curves)


def means_by_point(effect, values, weights):
    nearest = np.abs(X[effect.feature].to_numpy()[:, None] - effect.grid).argmin(axis=1)
    sums = pd.DataFrame({"total": values * weights, "weight": weights}).groupby(nearest).sum()
    return (sums.total / sums.weight).reindex(range(len(effect.grid))).to_numpy()


@pytest.mark.parametrize("max_rows", [None, 50])
def test_means_are_weighted_cover_all_of_x_and_leave_out_blanks(max_rows):
    weights = np.random.default_rng(0).exponential(size=len(X))
    blanked = y.mask(X["d"] > 0.7)
    explainer = DiceExplainer(LINE, X, y=blanked, sample_weight=weights, max_rows=max_rows)
    effect = explainer.effect("c", grid_resolution=30)
    weights = weights * blanked.notna().to_numpy()
    result = observed(effect)
    np.testing.assert_allclose(result.observed, means_by_point(effect, y.to_numpy(), weights))
    np.testing.assert_allclose(result.predicted, means_by_point(effect, LINE.predict(X), weights))
    assert result.bins.counts.sum() == pytest.approx(weights.sum())
    assert result.bins.counts @ result.bins.observed == pytest.approx(weights @ y)


@pytest.mark.parametrize("form", [list, np.array, lambda y: y.astype("category"), pd.DataFrame])
def test_text_labels_count_as_the_target_class(form):
    effect = DiceExplainer(GRADER, X, y=form(GRADE)).effect("c", target="low", grid_resolution=8)
    expected = means_by_point(effect, (GRADE == "low").to_numpy(), np.ones(len(X)))
    np.testing.assert_allclose(observed(effect).observed, expected)


def test_means_go_through_the_link():
    explainer = DiceExplainer(LogisticRegression().fit(X, y > 0), X, y=y > 0)
    plain, linked = (observed(explainer.effect("c", scale=s)).bins for s in ("response", "link"))
    is_inside = (plain.observed > 0) & (plain.observed < 1)
    np.testing.assert_allclose(linked.observed, logit(plain.observed[is_inside]))


def test_bins_hold_enough_rows_and_levels_are_never_merged():
    levels = X.assign(kind=np.repeat(["common", "rare", "usual"], [200, 5, 195]))
    explainer = DiceExplainer(lambda X: X["c"], levels, y=y)
    assert observed(explainer.effect("kind")).bins.x.tolist() == [0, 2]
    bins = observed(explainer.effect("c")).bins
    assert bins.counts.min() >= LEAST_ROWS
    assert 10 <= len(bins.x) <= 20


def test_masked_cells_and_empty_text_are_blanks():
    known = np.flatnonzero(y < 1)
    masked = np.ma.masked_greater(y.to_numpy(), 1)
    for model, blanked in [(LINE, masked), (GRADER, GRADE.where(y < 1, ""))]:
        np.testing.assert_array_equal(
            DiceExplainer(model, X, y=blanked).subject.outcome.rows, known
        )


def test_y_is_copied():
    own = y.to_numpy().copy()
    explainer = DiceExplainer(LINE, X, y=own)
    own[:] = 0
    assert np.nanstd(observed(explainer.effect("c")).observed) > 1


@pytest.mark.parametrize(
    ("model", "bad", "cause"),
    [
        (LINE, y[1:], "399 values for 400 rows"),
        (LINE, y.reset_index(drop=True), "another index"),
        (LINE, y[::-1], "another order"),
        (LINE, GRADE, "predicts numbers, but y holds '"),
        (LINE, y.where(y < 0, np.inf), "infinite"),
        (LINE, y * np.nan, "blank in every row"),
        (LINE, np.column_stack([y, y]), "2 columns, but the model predicts 1"),
        (GRADER, GRADE.replace("mid", "medium"), "does not know: 'medium'.*'high', 'low', 'mid'"),
    ],
)
def test_a_wrong_y_is_refused_with_its_cause(model, bad, cause):
    with pytest.raises(ValueError, match=cause):
        DiceExplainer(model, X, y=bad)


def warning(model, y, X=X):
    return skill_warning(DiceExplainer(model, X, y=y).subject, 0)


def test_a_model_without_skill_is_named_as_such():
    shuffled = np.random.default_rng(0).permutation(y)
    stumps = GradientBoostingRegressor(max_depth=1, n_estimators=50).fit(X, shuffled)
    assert warning(stumps, shuffled).startswith(NO_SKILL)  # even on its training rows
    assert warning(LINE, shuffled).startswith(NO_SKILL)
    assert "off in level" in warning(LINE, y + 10)


def test_a_weak_model_or_a_quantile_is_not():
    weak = X["c"] + np.random.default_rng(0).normal(0, 2, len(X))
    assert warning(LinearRegression().fit(X, weak), weak) == ""
    assert warning(QuantileRegressor(quantile=0.97, alpha=0).fit(X, y), y) == ""
    assert warning(GRADER, GRADE) == ""


def test_refits_find_out_a_model_that_has_memorised_noise():
    shuffled = np.random.default_rng(0).permutation(y)
    explainer = DiceExplainer(DecisionTreeRegressor().fit(X, shuffled), X, y=shuffled)
    assert skill_warning(explainer.subject, 0) == ""
    assert "no better than its mean" in explainer.evidence("a", 3).summary()
