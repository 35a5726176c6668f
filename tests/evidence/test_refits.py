"""Refits are made on request, once, like the user's model, and without touching it."""

import os
import pickle
import re
import tracemalloc
import warnings

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from dice_widget import DiceExplainer
from dice_widget.analysis.evidence import model_store
from dice_widget.analysis.evidence.refits import Data, has_refits, refits_of
from dice_widget.kernels.progress import Cancelled, current_label, watching
from tests.evidence.problems import forest, polynomial, spy, table

pytestmark = pytest.mark.usefixtures("no_warnings")

X, y = table()
LINE = LinearRegression().fit(X, y)


def margin(model, feature="c", X=X, y=y, **keywords):
    evidence = DiceExplainer(model, X, y=y, **keywords).evidence(feature, 3, grid_resolution=8)
    return evidence.upper - evidence.effect.pdp


def refit_to_all(explainer):
    refits, _ = refits_of(explainer.subject, 2)
    return refits.map(Data.OBSERVED, 1, lambda refit: refit.own_predictions(0, "response"))[0]


def test_nothing_is_refitted_unasked_and_one_set_serves_every_feature():
    model = spy().fit(X, y)
    explainer = DiceExplainer(model, X, y=y)
    explainer.overview()
    explainer.effect("a").summary()
    assert (len(model.calls), has_refits(explainer.subject)) == (1, False)
    explainer.evidence("a", refits=3)
    explainer.evidence("b", scale="link", window=0.2)
    assert [len(own) for own, _, _ in model.calls[1:]] == [300] * 4 + [150] * 3
    explainer.evidence("a", refits=4)
    assert len(model.calls) == 1 + 7 + 2


def test_the_model_and_numpys_generator_are_left_alone_and_results_repeat():
    model = forest().fit(X, y)
    before, state = pickle.dumps(model), np.random.get_state()[1].copy()  # noqa: NPY002
    np.testing.assert_array_equal(margin(model), margin(model))
    assert pickle.dumps(model) == before
    np.testing.assert_array_equal(np.random.get_state()[1], state)  # noqa: NPY002


def test_each_row_keeps_its_weight_and_label_and_blanks_are_left_out():
    weights = pd.Series(np.arange(len(X)) + 1.0, X.index)
    model = make_pipeline(StandardScaler().set_output(transform="pandas"), spy()).fit(X, y)
    margin(model, y=y.mask(X["d"] > 0.5), sample_weight=weights)
    for own_X, own_y, own_weights in model[-1].calls[1:]:
        assert own_X.index.equals(own_y.index)
        assert X["d"][own_X.index].max() <= 0.5
        np.testing.assert_array_equal(own_weights, weights[own_X.index])


def test_a_learner_that_takes_no_weights_is_refitted_without():
    assert margin(KNeighborsRegressor().fit(X, y), sample_weight=X["a"] + 2).min() > 0


@pytest.mark.parametrize("library", ["sklearn", "lightgbm", "xgboost"])
def test_a_refit_with_the_offset_is_the_model_again(library):
    rng = np.random.default_rng(0)
    exposure = rng.uniform(0.2, 5, len(X))
    counts, offset = rng.poisson(exposure * np.exp(X["c"])), np.log(exposure)
    if library == "sklearn":
        model = PoissonRegressor().fit(X, counts / exposure, exposure)
    elif library == "lightgbm":
        model = pytest.importorskip(library).LGBMRegressor(objective="poisson", n_estimators=5)
        model.set_params(verbose=-1, n_jobs=1).fit(X, counts, init_score=offset)
    else:
        model = pytest.importorskip(library).XGBRegressor(objective="count:poisson", n_jobs=1)
        model.set_params(n_estimators=5).fit(X, counts, base_margin=offset)
    explainer = DiceExplainer(model, X, y=counts, offset=offset)
    expected = explainer.subject.own_predictions(0, "response")
    np.testing.assert_allclose(refit_to_all(explainer), expected, rtol=1e-4)
    assert "add up on the log scale" in explainer.evidence("c").summary()


@pytest.mark.parametrize("library", ["lightgbm", "xgboost", "catboost"])
def test_a_booster_keeps_its_early_stop_and_categories_and_says_nothing(
    library, capfd, tmp_path, monkeypatch
):
    module, coded = pytest.importorskip(library), X.assign(d=np.arange(len(X)) % 7)
    outcome = y + coded["d"] % 3
    watched = {"eval_set": [(coded[:60], np.random.default_rng(0).normal(outcome[:60] / 2))]}
    monkeypatch.chdir(tmp_path)
    if library == "lightgbm":
        model = module.LGBMRegressor(n_estimators=500, early_stopping_rounds=2, n_jobs=1)
        watched["categorical_feature"] = ["d"]
    elif library == "xgboost":
        model = module.XGBRegressor(n_estimators=500, early_stopping_rounds=2, n_jobs=1)
    else:
        model = module.CatBoostRegressor(n_estimators=40, eta=0.3, thread_count=1, train_dir="log")
        watched["cat_features"] = ["d"]
    with warnings.catch_warnings(action="ignore"):
        model.fit(coded, outcome, **watched)
    capfd.readouterr()
    files = set(tmp_path.rglob("*"))
    refitted = refit_to_all(DiceExplainer(model, coded, y=outcome))
    assert (capfd.readouterr().out, set(tmp_path.rglob("*"))) == ("", files)
    # The seed of a refit differs, and only CatBoost draws on it here.
    np.testing.assert_allclose(
        refitted, model.predict(coded), atol=0.9 if library == "catboost" else 1e-5
    )


def test_a_search_is_not_run_again():
    search = GridSearchCV(spy(), {}, cv=4).fit(X, y)
    calls = search.best_estimator_.calls
    calls.clear()
    margin(make_pipeline(search))
    assert len(calls) == 7


def test_frozen_models_are_thawed():
    np.testing.assert_allclose(margin(FrozenEstimator(LINE)), margin(LINE))
    np.testing.assert_allclose(margin(make_pipeline(FrozenEstimator(LINE))), margin(LINE))
    inner = LogisticRegression().fit(X, y > 0)
    calibrated = CalibratedClassifierCV(FrozenEstimator(inner)).fit(X, y > 0)
    # The model inside barely uses d, and calibration alone would never vary that.
    assert margin(calibrated, "d", y=y > 0).max() > margin(inner, "d", y=y > 0).max() / 2


def test_fit_serves_a_function_and_gets_the_keywords_that_it_names():
    def fit(X, y, sample_weight):
        line = LinearRegression().fit(X, y, sample_weight)
        return lambda X: line.predict(X)

    weights = X["a"] + 2
    own = margin(lambda X: LINE.predict(X), fit=fit, sample_weight=weights)
    np.testing.assert_allclose(own, margin(LINE, sample_weight=weights))


def test_an_estimators_own_fit_method_does_not_overwrite_it():
    model = LinearRegression().fit(X, y)
    np.testing.assert_allclose(margin(model, fit=model.fit), margin(LINE))
    np.testing.assert_array_equal(model.coef_, LINE.coef_)


def test_a_class_that_y_lacks_stands_in_the_way_of_no_other():
    grades = np.digitize(y, [-1, 1])
    explainer = DiceExplainer(LogisticRegression().fit(X, grades), X[y > -1], y=grades[y > -1])
    assert explainer.evidence("c", 2, target=2).margin.max() > 0
    with pytest.raises(ValueError, match="no row of the class 0"):
        explainer.evidence("c", target=0)


def test_fit_serves_one_column_of_probabilities_with_text_labels():
    labels = np.where(y > 0, "yes", "no")
    model = LogisticRegression().fit(X, labels)
    own = margin(lambda X: model.predict_proba(X)[:, 1], y=labels, fit=LogisticRegression().fit)
    np.testing.assert_allclose(own, margin(model, y=labels))


@pytest.mark.parametrize(
    ("model", "keywords", "cause"),
    [
        (LINE, {"y": None}, "Pass them as y="),
        (LINE, {"X": X[:6], "y": y[:6]}, "at least 10 rows"),
        (LINE, {"y": y * 0}, "same value in every row"),
        (lambda X: X["a"], {}, "Pass fit="),
        (LINE, {"fit": lambda X, y: LINE}, "frozen"),
        (LINE, {"fit": lambda X, y: None}, "returned None"),
        (LINE, {"fit": lambda X, y: LinearRegression()}, "not fitted"),
        (LINE, {"fit": lambda X, y: 1 / 0}, "300 rows failed: ZeroDivisionError"),
    ],
)
def test_what_cannot_be_refitted_is_refused_with_its_cause(model, keywords, cause):
    explainer = DiceExplainer(model, **{"X": X, "y": y} | keywords)
    for _ in range(2):
        with pytest.raises(ValueError, match=cause):
            explainer.evidence("c", 2)
    assert not has_refits(explainer.subject)
    assert explainer.effect("c").summary()


@pytest.mark.parametrize("refits", [1, 2.5, "many"])
def test_a_bad_number_of_refits_is_refused(refits):
    with pytest.raises(ValueError, match="refits must be"):
        DiceExplainer(LINE, X, y=y).evidence("c", refits)


def test_rare_levels_and_classes_are_in_every_half():
    rare = X.assign(kind=["lone", "pair", "pair"] + ["u", "v", "w"] * 99)
    encoder = make_column_transformer((OneHotEncoder(), ["kind"]), remainder="passthrough")
    lone, _, *common = margin(make_pipeline(encoder, LinearRegression()).fit(rare, y), "kind", rare)
    assert lone > 4 * max(common)
    labels = np.where(y > 0, "up", "down").astype(object)
    labels[0], labels[1] = "lone", None
    model = make_pipeline(encoder, LogisticRegression()).fit(
        rare.drop(X.index[1]), np.delete(labels, 1)
    )
    assert margin(model, "c", rare, labels).min() > 0


def test_simulated_outcomes_stay_positive_for_a_learner_that_takes_logs():
    prices = np.exp(X["c"] + np.random.default_rng(0).normal(size=len(X)))
    model = TransformedTargetRegressor(polynomial(), func=np.log, inverse_func=np.exp)
    assert not DiceExplainer(model.fit(X, prices), X, y=prices).evidence("c", 4).interacts


def test_a_learner_that_refuses_negative_counts_gets_none():
    counts = np.random.default_rng(0).poisson(np.exp(X["a"] + 2 * X["c"]))
    assert margin(forest(criterion="poisson").fit(X, counts), y=counts).min() > 0


def test_progress_has_a_time_estimate_and_a_cancelled_job_resumes():
    model, seen = spy().fit(X, y), []
    explainer = DiceExplainer(model, X, y=y)
    explainer.effect("a")

    def watcher(fraction, preview):
        seen.append((fraction, current_label()))
        if len(model.calls) == 4:
            raise Cancelled

    with pytest.raises(Cancelled), watching(watcher):
        explainer.evidence("a", 3)
    fractions, labels = zip(*seen, strict=True)
    assert (np.diff(fractions) >= -1e-9).all()
    assert 0.3 < fractions[-1] < 0.7
    assert re.fullmatch(r"Refit 4 of 7, about \d+ s left", labels[-1])
    assert not has_refits(explainer.subject)
    explainer.evidence("a", 3)
    assert len(model.calls) == 1 + 7


def test_large_refits_leave_memory_and_give_the_same_answer(monkeypatch):
    class Large(LinearRegression):
        def fit(self, X, y):
            self.ballast_ = np.ones(500_000)
            return super().fit(X, y)

    model = Large().fit(X, y)
    expected = margin(model)
    monkeypatch.setattr(model_store, "KEPT_BYTES", 1)
    tracemalloc.start()
    try:
        np.testing.assert_array_equal(margin(model), expected)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 5 * model.ballast_.nbytes  # of seven refits


def test_threads_give_the_same_answer():
    model = forest().fit(X, y)
    np.testing.assert_array_equal(margin(model, n_jobs=2), margin(model))


def test_a_dask_cluster_makes_the_refits(recwarn):
    distributed = pytest.importorskip("distributed")

    def fit(X, y):
        line = LinearRegression().fit(X, y)
        line.process_ = os.getpid()
        return line

    cluster = distributed.LocalCluster(
        n_workers=1, threads_per_worker=2, host="127.0.0.1", dashboard_address="127.0.0.1:0"
    )
    with cluster, distributed.Client(cluster) as client, parallel_config(backend="dask"):
        explainer = DiceExplainer(LINE, X, y=y, fit=fit)
        evidence = explainer.evidence("c", 3, grid_resolution=8)
        refits, _ = refits_of(explainer.subject)
        processes = refits.map(Data.HALF, 3, lambda refit: refit.model.estimator.process_)
        assert set(processes) == set(client.run(os.getpid).values()) != {os.getpid()}
    recwarn.clear()  # Dask's own
    np.testing.assert_allclose(evidence.upper - evidence.effect.pdp, margin(LINE))


@pytest.mark.parametrize("in_pipeline", [False, True])
def test_catboost_with_lists_among_its_parameters_is_refitted(in_pipeline):
    catboost = pytest.importorskip("catboost")
    named = X.assign(kind=np.where(X.a > X.a.median(), "high", "low"))
    model = catboost.CatBoostClassifier(
        iterations=5,
        cat_features=["kind"],
        class_weights=[1, 3],
        thread_count=1,
        verbose=0,
        allow_writing_files=False,
    )
    model = make_pipeline("passthrough", model) if in_pipeline else model
    before = model.fit(named, y > y.mean()).predict_proba(named)
    assert margin(model, X=named, y=y > y.mean()).max() > 0
    np.testing.assert_array_equal(model.predict_proba(named), before)


class Stepped(LinearRegression):
    def __init__(self, steps=10):
        super().__init__()
        self.steps = steps


def test_a_parameter_named_steps_makes_no_pipeline():
    np.testing.assert_allclose(margin(Stepped().fit(X, y)), margin(LINE))


def test_a_forest_is_refitted_to_a_float32_frame_with_blanks():
    cells = np.random.default_rng(0).normal(size=(80, 3)).astype(np.float32)
    y = cells[:, 0] * cells[:, 1]
    cells[::10, 2] = np.nan
    forest = RandomForestRegressor(2, random_state=0).fit(cells, y)
    named = RandomForestRegressor(2, random_state=0).fit(pd.DataFrame(cells).astype(float), y)
    of_array, of_frame = (
        DiceExplainer(model, X, y=y).evidence(0, 4).to_frame().to_numpy()
        for model, X in ((forest, cells), (named, pd.DataFrame(cells)))
    )
    np.testing.assert_allclose(of_frame, of_array)
