"""Additivity and the ranking of pairs, against closed forms and a plain predict loop."""

import copy
import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    RandomForestRegressor,
)
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer

from dice_widget import DiceExplainer
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.whole_model import (
    additive_scale,
    additivity,
    additivity_of,
    dependence,
    interactions,
    interactions_of,
    leading_feature,
    leading_features,
    strongest_partner,
)
from dice_widget.datasets import load_reference
from dice_widget.kernels.progress import watching
from dice_widget.kernels.trees import pairs
from tests.analysis.truths import Counting, uniform
from tests.kernels.oracle import mixed

PAIR = {"x1": ["x1"], "x3": ["x3"]}


def subject_of(model, X, **options):
    return DiceExplainer(model, X, **options).subject


def with_products(X):
    return X.x1 + 2 * X.x2 + 3 * X.x1 * X.x3 + X.x2 * X.x4


def by_loop(predict, X, weights=None, groups=None):
    """Additivity, and (strength, H²) by pair, by their definitions."""
    n_rows = len(X)
    groups = groups or {name: [name] for name in X}

    def centred(values):
        return values - np.average(values, weights=weights)

    def variance(values):
        return np.average(centred(values) ** 2, weights=weights)

    def mean_at_own(*names):
        stacked = pd.concat([X] * n_rows, ignore_index=True)
        for column in (column for name in names for column in groups[name]):
            stacked[column] = X[column].repeat(n_rows).array
        return np.average(np.reshape(predict(stacked), (n_rows, -1)), axis=1, weights=weights)

    one_way, own = {name: mean_at_own(name) for name in groups}, np.asarray(predict(X))
    by_pair = {}
    for first, second in combinations(groups, 2):
        both = mean_at_own(first, second)
        excess = variance(both - one_way[first] - one_way[second])
        by_pair[first, second] = excess**0.5, excess / variance(both)
    return 1 - variance(own - sum(one_way.values())) / variance(own), by_pair


def assert_equals_loop(subject, expected, output=0, scale="response"):
    share, by_pair = expected
    frame = interactions_of(subject, output, scale).frame
    assert 0.1 < share < 0.999
    assert additivity_of(subject, output, scale) == pytest.approx(share, abs=1e-9)
    assert set(frame.index) == set(by_pair)
    assert_allclose(frame.loc[list(by_pair)], list(by_pair.values()), atol=1e-9)
    assert frame.strength.is_monotonic_decreasing


@pytest.mark.parametrize("form", ["function", "linear", "booster"])
def test_a_sum_is_wholly_additive_and_has_no_pairs(form):
    X = uniform(3000, 4).assign(x2=lambda X: X.x1 + 0.3 * X.x2)

    def truth(X):
        return np.exp(X.x1) + np.sin(5 * X.x2) - X.x3

    booster = HistGradientBoostingRegressor(max_iter=20, interaction_cst="no_interactions")
    model = {"linear": Ridge(), "booster": booster}.get(form)
    subject = subject_of(truth if model is None else model.fit(X, truth(X)), X)
    ranking = interactions_of(subject, 0, "response")
    assert additivity_of(subject, 0, "response") == 1
    assert len(ranking.frame) == 6
    assert not ranking.frame.to_numpy().any()
    assert ranking.note == ""
    assert strongest_partner(subject, "x1", 0, "response") is None


@pytest.mark.parametrize(("form", "tolerance"), [("function", 0.07), ("booster", 0.12)])
def test_a_sum_with_products_matches_the_closed_form(form, tolerance):
    X = uniform(4000, 5)
    model = with_products
    if form == "booster":
        model = HistGradientBoostingRegressor(random_state=0).fit(X, with_products(X))
    subject = subject_of(model, X)
    frame = interactions_of(subject, 0, "response").frame
    # Each column has variance 1/3, and a product of two 1/9.
    assert additivity_of(subject, 0, "response") == pytest.approx(15 / 25, abs=0.04)
    assert frame.index.names == ["feature", "other"]
    assert frame.index[:2].tolist() == [("x1", "x3"), ("x2", "x4")]
    assert_allclose(frame.strength[:2], [1, 1 / 3], rtol=tolerance)
    assert_allclose(frame.h2[:2], [3 / 4, 1 / 13], atol=0.04)
    assert frame.strength.iloc[2] < 0.05


def encoded(model):
    steps = (OneHotEncoder(sparse_output=False), ["wood"]), (SplineTransformer(), ["count"])
    return make_pipeline(make_column_transformer(*steps, remainder="passthrough"), model)


@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize(
    "model",
    [
        HistGradientBoostingRegressor(max_iter=8, min_samples_leaf=5),
        encoded(RandomForestRegressor(4, random_state=0)),
    ],
    ids=["booster", "pipeline"],
)
def test_levels_blanks_and_weights_equal_a_loop(model, is_weighted):
    X, y = mixed(0)
    model, X = model.fit(X, y), X[:70]
    weights = np.random.default_rng(0).exponential(size=70) if is_weighted else None
    expected = by_loop(model.predict, X, weights)
    assert_equals_loop(subject_of(model, X, sample_weight=weights), expected)
    assert_equals_loop(subject_of(lambda X: model.predict(X), X, sample_weight=weights), expected)


@pytest.mark.parametrize("scale", ["response", "link"])
@pytest.mark.parametrize("output", [0, 1])
def test_a_classifier_equals_a_loop_on_either_scale(scale, output):
    X = uniform(500, 4)
    model = HistGradientBoostingClassifier(max_iter=15).fit(X, with_products(X) > 0)

    def predict(X):
        if scale == "link":
            return model.decision_function(X) * (2 * output - 1)
        return model.predict_proba(X)[:, output]

    assert_equals_loop(subject_of(model, X[:60]), by_loop(predict, X[:60]), output, scale)


def test_a_group_counts_as_one_feature():
    X, y = mixed(1)
    X = pd.get_dummies(X.fillna({"a": 0, "b": 0}), dtype=float)
    model, X = RandomForestRegressor(3, random_state=0).fit(X, y), X[:60]
    wood = {"wood": [name for name in X if name.startswith("wood")]}
    groups = {name: [name] for name in ("a", "b", "count")} | wood
    assert_equals_loop(subject_of(model, X, groups=wood), by_loop(model.predict, X, None, groups))


def test_trees_are_read_in_one_pass_and_leave_no_pair_out(monkeypatch):
    X = uniform(300, 20)
    model = RandomForestRegressor(3, random_state=0).fit(X, with_products(X))
    whole = interactions_of(subject_of(model, X), 0, "response")
    assert (len(whole.frame), whole.note) == (190, "")
    assert_allclose(
        whole.frame.loc["x1", "x3"], by_loop(model.predict, X, None, PAIR)[1]["x1", "x3"]
    )

    monkeypatch.setattr(pairs, "_TABLE_CELLS", 400)
    monkeypatch.delattr(Subject, "sweep")
    in_parts = interactions_of(subject_of(model, X), 0, "response").frame
    assert_allclose(in_parts.loc[whole.frame.index], whole.frame, atol=1e-9)


def test_a_large_forest_on_samples_stays_close_to_all_rows(monkeypatch):
    X = uniform(3000, 4)
    model = RandomForestRegressor(5, min_samples_leaf=5, random_state=0).fit(X, with_products(X))
    exact, sampled = subject_of(model, X), subject_of(model, X)
    expected = interactions_of(exact, 0, "response").frame[:2]
    monkeypatch.setattr(dependence, "_TREE_BITS", 0)
    found = interactions_of(sampled, 0, "response").frame[:2]
    assert not found.equals(expected)
    pd.testing.assert_series_equal(found.strength, expected.strength, rtol=0.1)
    share = additivity_of(exact, 0, "response")
    assert additivity_of(sampled, 0, "response") == pytest.approx(share, abs=0.04)


@pytest.mark.parametrize("scale", ["response", "link"])
def test_an_offset_is_no_part_of_what_the_pdps_should_explain(scale):
    X = uniform(120).assign(x2=0.0, x3=0.0)
    model = PoissonRegressor(alpha=0).fit(X, np.exp(X.x1))
    offset = np.random.default_rng(1).normal(size=len(X))
    assert additivity_of(subject_of(model, X, offset=offset), 0, scale) == 1


def test_a_model_that_needs_every_row_in_each_call():
    X = uniform(48, 2).assign(kind=["b", *"a" * 24, *"c" * 23])

    def model(X):
        return X.x1 * (1 + X.x2) + (X.kind == "c") * X.x2

    def whole(X):
        if len(X) < 48:
            raise KeyError("kind_b")
        return model(X)

    subject = subject_of(whole, X)
    assert subject.model.needs_whole_table
    assert_equals_loop(subject, by_loop(model, X))


def test_an_interaction_in_a_few_rows_is_not_lost_in_the_sample():
    X = uniform(10_000).assign(flag=np.arange(10_000) % 1000 == 7)

    def model(X):
        return X.x1 + 50 * X.flag * X.x2

    subject = subject_of(model, X)
    excess = 50 * (X.flag - X.flag.mean()) * (X.x2 - X.x2.mean())
    frame = interactions_of(subject, 0, "response").frame
    assert frame.index[0] == ("x2", "flag")
    assert frame.strength.iloc[0] == pytest.approx(excess.std(), rel=0.1)
    expected = 1 - excess.var() / model(X).var()
    assert additivity_of(subject, 0, "response") == pytest.approx(expected, abs=0.05)


def test_many_pairs_are_screened_with_progress_and_a_note():
    X = uniform(1000, 20).to_numpy()
    model = Counting(lambda X: 0.1 * X.sum(axis=1) ** 2 + 3 * X[:, 17] * X[:, 19])
    subject, fractions = subject_of(model, X), []
    with watching(lambda fraction, preview: fractions.append(fraction)):
        ranking = interactions_of(subject, 0, "response")
    assert ranking.frame.index[0] == ("x17", "x19")
    assert len(ranking.frame) == 120
    assert "70 of 190 pairs are left out" in ranking.note
    assert model.rows < 7_000_000
    assert np.diff(fractions).min() > -1e-9
    assert fractions[-1] > 0.95


def test_of_a_wide_table_the_leading_features_are_examined(monkeypatch):
    monkeypatch.setattr(interactions, "MAX_FEATURES", 4)
    X = uniform(100, 9)
    ranking = interactions_of(subject_of(lambda X: X.x7 * X.x9, X), 0, "response")
    assert ranking.frame.index[0] == ("x7", "x9")
    assert "4 of 9 features" in ranking.note


def test_of_a_wide_table_trees_give_the_features_that_they_split_on(monkeypatch):
    monkeypatch.setattr(interactions, "MAX_FEATURES", 2)
    monkeypatch.setattr(additivity, "MAX_FEATURES", 2)
    X = uniform(300, 9)
    model = RandomForestRegressor(3, max_depth=4, random_state=0).fit(X, X.x7 * (1 + X.x9))
    subject = subject_of(model, X)
    assert interactions_of(subject, 0, "response").frame.index.tolist() == [("x7", "x9")]
    assert additivity_of(subject, 0, "response") == pytest.approx(0.75, abs=0.1)
    with pytest.raises(ValueError, match="9 is over the limit of 2"):
        additivity_of(subject_of(lambda X: X.x1, X), 0, "response")


def test_a_feature_that_the_model_fails_on_does_not_stop_the_ranking():
    X = uniform(100, 4).assign(x4=lambda X: X.x3 + 0.1)
    subject = subject_of(lambda X: X.x1 * X.x2 + (X.x4 - X.x3).where(X.x4 > X.x3), X)
    ranking = interactions_of(subject, 0, "response")
    assert ranking.frame.index.tolist() == [("x1", "x2")]
    assert "fails on 5 other pairs" in ranking.note
    with pytest.raises(ValueError, match=r"NaN.*'x3'"):
        additivity_of(subject, 0, "response")


def test_dates_text_and_labels_of_any_type():
    X = pd.DataFrame(
        {
            ("day", 1): pd.date_range("2024-01-01", periods=60),
            7: pd.array(["a", "b", None] * 20, dtype="string"),
            "n": pd.array([1, None, 3, 5] * 15, dtype="Int64"),
        }
    )

    def model(X):
        return X["day", 1].dt.day * X[7].isna() + X["n"].fillna(0).astype(float)

    subject = subject_of(model, X)
    frame = interactions_of(subject, 0, "response").frame
    assert frame.index[frame.strength > 0].tolist() == [(("day", 1), 7)]
    assert strongest_partner(subject, 7, 0, "response") == ("day", 1)


def test_one_feature_and_a_constant_model():
    subject = subject_of(lambda X: X.x1**2, uniform(30, 1))
    assert interactions_of(subject, 0, "response").frame.empty
    assert strongest_partner(subject, "x1", 0, "response") is None
    assert additivity_of(subject_of(lambda X: 0 * X.x1 + 2, uniform(30)), 0, "response") == 1


def test_a_ranking_survives_a_pickle_and_a_copy():
    ranking = interactions_of(subject_of(with_products, uniform(30, 4)), 0, "response")
    for twin in (pickle.loads(pickle.dumps(ranking)), copy.deepcopy(ranking)):
        pd.testing.assert_frame_equal(twin.frame, ranking.frame)


def test_the_partner_is_the_strongest_one():
    def model(X):
        return 9 * X.x1 + X.x4 * (X.x2 + 2 * X.x5)

    subject = subject_of(model, uniform(200, 5))
    partners = {name: strongest_partner(subject, name, 0, "response") for name in ("x4", "x1")}
    assert partners == {"x4": "x5", "x1": None}


@pytest.mark.parametrize(
    ("model", "scale"),
    [
        (lambda X: expit(4 * X.x1 + 5 * X.x2 + X.x3), "link"),
        (lambda X: expit(30 * X.x1 + 40 * X.x2), "link"),
        (lambda X: np.exp(X.x1 + 2 * X.x2 + X.x3), "log"),
        (lambda X: expit(4 * X.x1 + 9 * X.x1 * X.x2), None),
        (lambda X: expit(300 * X.x1 * X.x2), None),
        (lambda X: 1.0 * (X.x1 * X.x2 > 0), None),
        (lambda X: 5 + X.x1 + X.x2, None),
    ],
)
def test_a_link_alone_is_told_from_an_interaction(model, scale):
    subject = subject_of(model, uniform(300))
    assert additive_scale(subject, 0, "response") == scale
    assert additive_scale(subject, 0, "response", "x1", "x2") == scale
    assert ("come from the link" in interactions_of(subject, 0, "response").note) == bool(scale)


@pytest.mark.parametrize("model", [GaussianNB(), LogisticRegression()])
def test_saturated_probabilities_are_no_evidence_of_interaction(model):
    X, y = load_reference()
    explainer = DiceExplainer(model.fit(X, y), X)
    joint = explainer.joint("worst radius", "worst texture", grid_resolution=3)
    assert joint.h2 > 0
    assert joint.parallel_scale == "link"
    assert additive_scale(explainer.subject, 1, "response") == "link"


def test_the_leading_feature_takes_one_call():
    model = Counting(lambda X: X.x3 + 4 * X.x17 * X.x20 + 3 * X.x17)
    subject = subject_of(model, uniform(500, 30))
    before = model.calls
    assert leading_features(subject, 0)[:3] == ["x17", "x20", "x3"]
    assert model.calls == before + 1


def test_the_leading_feature_of_a_wide_sparse_table():
    X = sparse.random(300, 3000, density=0.03, format="csr", random_state=0)
    weights = np.where(np.arange(3000) == 2345, 100, 0.1)
    assert leading_feature(subject_of(lambda X: X @ weights, X), 0) == "x2345"


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("Order", np.arange(100), "x2"),
        ("PID", np.arange(100)[::-1] ** 3, "x2"),
        ("code", [f"{at:03}" for at in range(100)], "x2"),
        ("income", np.arange(100)[::-1] ** 3, "income"),
    ],
)
def test_an_identifier_never_leads(name, cells, expected):
    X = uniform(100).assign(**{name: cells})
    subject = subject_of(lambda X: X[name].astype(float) + X.x2, X)
    assert leading_feature(subject, 0) == expected
