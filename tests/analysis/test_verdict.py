"""The verdict raises no false alarm and gives no false comfort."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.datasets import load_breast_cancer, load_wine
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.calibration import judged
from benchmarks.truths import HELD_OUT, TUNING, problems
from dice_widget import DiceExplainer
from dice_widget.analysis.trust.ranges import unreliable_stretches
from tests.analysis import truths
from tests.analysis.truths import explained, uniform

DOUBTED = ["partial", "misleading"]


def effect_of(model, X, feature="x1", **options):
    return DiceExplainer(model, X, **options).effect(feature)


def noisy_booster(truth, X):
    y = truth(X) + np.random.default_rng(1).normal(0, truth(X).std(), len(X))
    return DiceExplainer(HistGradientBoostingRegressor(random_state=0).fit(X, y), X)


def test_the_quick_part_of_the_calibration():
    chosen = problems(TUNING | HELD_OUT, 16, 7, [1000], ["LightGBM", "XGBoost"])
    found = pd.DataFrame([each for problem in chosen for each in judged(problem)])
    assert found[found.kind.isin(["adds", "unused"])].doubted.mean() <= 0.05
    assert found[found.kind == "clear"].doubted.mean() >= 0.9


def test_scatter_is_noisy_and_has_no_shading_partner_or_subgroup():
    explainer = noisy_booster(truths.additive, uniform(2000, 5))
    for name in ("x1", "x4"):
        effect = explainer.effect(name)
        assert effect.missed_share > 0.1
        assert effect.summary().startswith("Reliable on average")
        assert (effect.verdict, effect.unreliable_ranges) == ("noisy", [])
        assert explainer.partners(name).empty
        assert explainer.regions(name) == []
    assert not explainer.overview().hidden_pattern.any()


@pytest.mark.parametrize(
    "truth",
    [
        lambda X: X.x1 * np.sign(X.x2 * X.x3),
        lambda X: X.x1 * (X.x2 + X.x3 + X.x4 + X.x5 + X.x6),
        lambda X: X.x1 * (1 + 8 * (X.x2 > 0.9)),
    ],
)
def test_an_interaction_is_seen_through_noise(truth):
    explainer = noisy_booster(truth, uniform(3000, 7))
    assert explainer.effect("x1").verdict in DOUBTED
    assert explainer.effect("x1").patterned_share > 0.5
    assert explainer.effect("x7").verdict not in DOUBTED


@pytest.mark.parametrize(
    "model",
    [
        lambda X: X.x1 * np.sign(X.x2 * X.x3 * X.x4) + 5 * X.x5,
        lambda X: X.x1 * np.sin(60 * X.x2) + 5 * X.x5,
        lambda X: 0.3 * X.x1 * X.x2 + 2 * X.x5,
    ],
)
def test_a_function_never_passes_for_noise(model):
    assert effect_of(model, uniform(1000, 5)).verdict == "misleading"


def test_a_plain_pattern_in_probabilities_is_not_called_noisy():
    X, y = load_wine(return_X_y=True)
    model = HistGradientBoostingClassifier(max_iter=40, random_state=0).fit(X, y)
    overview = pd.concat(DiceExplainer(model, X).overview(target=k) for k in range(3))
    plain = overview[(overview.patterned_share > 0.7) & (overview.importance > 0.1)]
    assert len(plain)
    assert "noisy" not in set(plain.verdict)


def test_random_predictions_are_scatter():
    rng = np.random.default_rng(0)
    assert effect_of(lambda X: X.x1 + rng.normal(size=len(X)), uniform()).verdict == "noisy"


def test_rows_that_differ_only_in_strength_are_not_misled():
    effect = effect_of(lambda X: X.x1 * np.exp(2 * X.x2), uniform())
    assert effect.missed_share > 0.5
    assert (effect.verdict, effect.against_share) == ("partial", 0)


def test_a_real_part_of_the_rows_going_against_is_misleading():
    X = uniform()
    effect = effect_of(lambda X: X.x1 * (X.x2 + 0.5), X)
    assert effect.against_share == pytest.approx((X.x2 < -0.5).mean())
    assert effect.verdict == "misleading"
    assert_allclose(effect.falls, (X.x2 < -0.5).mean())
    assert_allclose(effect.rises, (X.x2 > -0.5).mean())


def test_a_pdp_that_hardly_any_row_resembles_is_misleading():
    effect = effect_of(lambda X: X.x1 * (X.x2 > 0.9), uniform())
    assert (effect.verdict, effect.against_share) == ("misleading", 0)
    assert "rises for only 5% of rows" in effect.summary()


def test_a_monotonic_constraint_shows_in_the_falls():
    X = uniform()
    y = X.x1 + np.random.default_rng(0).normal(size=len(X))
    free, held = (
        effect_of(HistGradientBoostingRegressor(max_iter=30, monotonic_cst=cst).fit(X, y), X)
        for cst in (None, [1, 0, 0])
    )
    assert held.falls.max() == 0 < held.rises.max()
    assert free.falls.max() > 0.5


@pytest.mark.parametrize(("slope", "n_ranges"), [(0.6, 0), (1, 1)])
def test_disagreement_that_is_spread_evenly_is_not_shaded(slope, n_ranges):
    effect = effect_of(lambda X: X.x1 * (1 + slope * X.x2), uniform())
    assert effect.verdict == "partial"
    assert unreliable_stretches(effect.subject, effect.curves) == []
    assert len(effect.unreliable_ranges) == n_ranges


def test_the_worst_levels_are_named_first():
    X = uniform(520).assign(kind=list("abcdefghijklmnopqrstuvwxyz") * 20)
    sizes = dict(zip("abcxyz", [6, 6, 6, 8, 9, 10], strict=True))
    effect = effect_of(lambda X: X.x2 * X.kind.map(sizes).fillna(0), X, "kind")
    assert [level for level, _ in effect.unreliable_ranges[:3]] == ["z", "y", "x"]


def test_an_effect_in_the_top_tail_ranks_first():
    X = uniform(5000).assign(amount=np.random.default_rng(0).lognormal(4, 1, 5000))
    top = X.amount.quantile(0.97)
    overview = DiceExplainer(lambda X: 0.8 * (X.amount > top) + 0.02 * X.x1, X).overview()
    assert (overview.index[0], overview.verdict.iloc[0]) == ("amount", "reliable")


@pytest.mark.parametrize("slope", [0, 10])
def test_a_loading_for_young_men_is_found(slope):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.normal(47, 14, 5000), "male": rng.random(5000) < 0.5})
    effect = effect_of(lambda X: slope * X.age + 200 * X.male * (X.age < 23), X, "age")
    assert effect.verdict in DOUBTED
    [(low, high)] = effect.unreliable_ranges
    assert 18 < low < 23 < high < 28


@pytest.mark.parametrize("sigma", [2, 2.5])
def test_disagreement_among_the_low_values_of_a_skewed_feature_is_placed(sigma):
    X = uniform(4000).assign(x1=np.random.default_rng(1).lognormal(0, sigma, 4000))
    effect = effect_of(lambda X: X.x2 * X.x1.between(0.08, 0.3), X)
    assert effect.verdict == "misleading"
    ends = np.ravel(effect.unreliable_ranges)
    assert 0.03 < ends[0] < 0.08
    assert 0.3 < ends[-1] < 0.7


def test_rare_values_count_by_their_share_of_all_rows():
    X = uniform(200_000, 1).assign(kind=np.resize(["a", "b"], 200_000), flag=False)
    X.loc[:15, "kind"], X.loc[16:31, "flag"] = "rare", True
    explainer = DiceExplainer(
        lambda X: X.x1 + 100 * (X.kind == "rare") + 10 * X.flag, X, max_rows=500
    )
    assert explainer.effect("kind").counts.tolist() == [99_992, 99_992, 16]
    assert explainer.effect("kind").verdict == "reliable"
    assert explainer.effect("flag").importance == pytest.approx(10 * X.flag.std(), rel=0.01)


def test_a_few_heavy_rows_decide_the_verdict():
    X, weights = uniform(100_000).assign(heavy=lambda X: X.index < 30), np.ones(100_000)
    weights[:30] = 100_000 / 30
    effect = effect_of(lambda X: X.x1 * (1 - 2 * X.heavy), X, sample_weight=weights, max_rows=2000)
    assert effect.verdict == "misleading"


def test_many_equal_features_are_not_negligible():
    X = uniform(300, 300).to_numpy()
    assert effect_of(lambda X: X.sum(axis=1), X, 0).verdict == "reliable"


def test_the_negligible_features_together_are_negligible():
    X, sizes = uniform(500, 60).to_numpy(), 1 / np.arange(1, 61)
    overview = DiceExplainer(lambda X: X @ sizes**1.3, X).overview(grid_resolution=20)
    variances = overview.importance**2
    assert 0 < variances[overview.verdict == "negligible"].sum() < 0.01 * variances.sum()


def test_one_blank_does_not_make_a_feature_matter():
    X = uniform()
    X.loc[0, "x1"] = np.nan
    assert DiceExplainer(lambda X: X.x2 + 0.3 * X.x1.isna(), X).overview().note["x1"] == ""


def derived(X):
    kind = np.digitize(X.x3, [-0.4, 0.1, 0.5])
    return X.assign(
        age=50 + 30 * X.x1,
        age2=(50 + 30 * X.x1) ** 2,
        x2_squared=X.x2**2,
        red=kind == 1,
        green=kind == 2,
        blue=kind == 3,
        total=X.x4 + X.x5 + X.x6,
        rooms=np.exp(X.x7),
        people=np.exp(X.x8),
        crowding=np.exp(X.x8 - X.x7),
    ).drop(columns=["x1", "x3", "x7", "x8"])


@pytest.mark.parametrize(
    ("feature", "named", "remedy"),
    [
        ("age", ["age2"], "groups="),
        ("age2", ["age"], "groups="),
        ("x2", ["x2_squared"], "groups="),
        ("red", ["green", "blue"], "groups="),
        ("total", ["x4", "x5", "x6"], "refit"),
        ("x4", ["total", "x5", "x6"], "refit"),
        ("crowding", ["rooms", "people"], "refit"),
    ],
)
def test_a_feature_tied_to_other_columns_is_extrapolated(feature, named, remedy):
    X = derived(uniform(1000, 9))
    sizes = 1 / X.astype(float).std()
    effect = effect_of(lambda X: X.astype(float) @ sizes, X, feature)
    assert effect.verdict == "extrapolated"
    assert all(word in effect.summary() for word in [*named, remedy])
    assert "x9" not in effect.summary()


def test_groups_are_the_remedy_for_derived_columns():
    X = derived(uniform(1000, 9))
    effect = effect_of(lambda X: X.age - X.age2 / 100, X, "age", groups={"age": ["age", "age2"]})
    assert effect.verdict == "reliable"
    assert_allclose(effect.pdp, effect.grid - effect.grid**2 / 100)


@pytest.mark.parametrize("n_rows", [35, 200, 3000])
def test_features_that_only_correlate_are_not_extrapolated(n_rows):
    rng = np.random.default_rng(0)
    X = np.c_[
        rng.normal(size=(n_rows, 1)) + rng.normal(0, 0.25, (n_rows, 6)),
        rng.random((n_rows, 20)) < 0.1,
    ]
    assert "extrapolated" not in set(DiceExplainer(lambda X: X.sum(axis=1), X).overview().verdict)


@pytest.mark.parametrize(
    ("inverse", "scale", "name"), [(np.exp, "log", "log"), (expit, "link", "log-odds")]
)
def test_a_sum_behind_an_unknown_link_is_link_only(inverse, scale, name):
    X = uniform()
    explainer = DiceExplainer(lambda X: inverse(2 * X.x1 + 3 * X.x2), X)
    effect, linked = explainer.effect("x1"), explainer.effect("x1", scale=scale)
    assert (effect.verdict, effect.parallel_scale) == ("link-only", scale)
    assert effect.summary().endswith(f"nothing on the {name} scale.")
    assert (linked.verdict, linked.quantity.split()[0]) == ("reliable", name)
    assert_allclose(linked.dice, 2)
    assert effect_of(lambda X: inverse(2 * X.x1 * X.x2), X).verdict == "misleading"


def test_clipping_does_not_hide_a_forests_interaction():
    effect = truths.reference().effect("worst radius", scale="link")
    assert effect.verdict == "partial"
    assert "of the log-odds are clipped" in effect.summary()


@pytest.mark.parametrize("least", [0, 0.01])
def test_a_switch_between_0_and_1_is_no_link(least):
    effect = effect_of(lambda X: (X.x1 > 0) * np.where(X.x2 > -0.4, 1, least), uniform())
    assert effect.verdict == "partial"


def test_rows_that_go_opposite_ways_are_misleading_whatever_the_pdp():
    effect = effect_of(lambda X: X.x1 * np.sign(X.x2) + 1.5 * X.x1**2, uniform())
    assert effect.against_share == 0
    assert effect.verdict == "misleading"


def test_the_log_scale_needs_positive_predictions():
    with pytest.raises(ValueError, match="above 0"):
        explained(truths.additive).effect("x1", scale="log")


@pytest.mark.parametrize("scale", ["response", "link"])
@pytest.mark.parametrize("form", ["naive Bayes", "method", "lambda"])
def test_saturated_probabilities_are_no_interaction(form, scale):
    X, y = load_breast_cancer(return_X_y=True)
    logistic = make_pipeline(StandardScaler(), LogisticRegression(C=100, max_iter=500)).fit(X, y)
    model = {
        "naive Bayes": GaussianNB().fit(X, y),
        "method": logistic.predict_proba,
        "lambda": lambda X: logistic.predict_proba(X)[:, 1],
    }[form]
    verdicts = DiceExplainer(model, X).overview(grid_resolution=25, scale=scale).verdict
    assert not verdicts.isin([*DOUBTED, "noisy"]).any()


@pytest.mark.parametrize("resolution", [20, 100, 500])
def test_the_ale_of_a_forest_agrees_with_its_pdp_on_independent_columns(resolution):
    X = uniform(569, 5)
    y = np.random.default_rng(1).random(len(X)) < expit(2 * X.x1 + X.x2)
    explainer = DiceExplainer(RandomForestClassifier(50, random_state=0).fit(X, y), X)
    for name in ("x1", "x5"):
        effect = explainer.effect(name, grid_resolution=resolution)
        assert np.abs(effect.ale - effect.pdp).max() < 0.06


def test_the_overview_can_give_all_that_a_review_needs():
    explainer = explained(truths.criss_cross)
    row, effect = explainer.overview(details=True).loc["x3"], explainer.effect("x3")
    assert (row.partner, row.summary) == ("x2", effect.summary())
    assert row.unreliable_ranges == effect.unreliable_ranges
    assert (row.patterned_share, row.against_share) == (
        effect.patterned_share,
        effect.against_share,
    )
    assert row.hidden_pattern == pytest.approx(effect.importance, rel=0.05)
    assert row.support == 1
