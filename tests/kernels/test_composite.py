"""Wrappers reach their members' kernels, and give what predict gives."""

import numpy as np
import pytest
from sklearn import ensemble
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from tests.kernels.oracle import LEVELS, assert_matches_predict, mixed, numbers, target

X, y = numbers(0, n_rows=120)
GRIDS = {0: [0.3, -2.0, 0.0, 1.5]}
REGRESSOR = ensemble.GradientBoostingRegressor(n_estimators=3, random_state=0)
CLASSIFIER = ensemble.GradientBoostingClassifier(n_estimators=3, random_state=0)
FOREST = ensemble.RandomForestClassifier(4, random_state=0)
REGRESSORS = [("trees", REGRESSOR), ("line", make_pipeline(StandardScaler(), Ridge()))]
CLASSIFIERS = [("booster", CLASSIFIER), ("forest", FOREST)]


def logged(regressor):
    return TransformedTargetRegressor(regressor, func=np.log, inverse_func=np.exp)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(
    ("model", "task", "kernel"),
    [
        (CalibratedClassifierCV(CLASSIFIER, cv=2), "binary", "trees"),
        (CalibratedClassifierCV(FOREST, cv=2, method="isotonic"), "multi-class", "trees"),
        (CalibratedClassifierCV(SVC(), cv=2), "multi-class", "radial"),
        (ensemble.VotingRegressor(REGRESSORS, weights=[2, 1]), "regression", "linear+trees"),
        (ensemble.VotingClassifier(CLASSIFIERS, voting="soft"), "multi-class", "trees"),
        (ensemble.VotingClassifier(CLASSIFIERS), "binary", "predict"),
        (ensemble.StackingClassifier(CLASSIFIERS, cv=2), "binary", "trees"),
        (ensemble.StackingClassifier(CLASSIFIERS, FOREST, cv=2), "binary", "trees"),
        (
            ensemble.StackingRegressor(REGRESSORS, cv=2, passthrough=True),
            "regression",
            "linear+trees",
        ),
        (logged(REGRESSOR), "regression", "trees"),
        (
            ensemble.VotingRegressor([REGRESSORS[1], ("near", KNeighborsRegressor())]),
            "regression",
            "predict",
        ),
        (logged(KNeighborsRegressor()), "regression", "predict"),
        (MultiOutputRegressor(logged(REGRESSOR)), "multi-output", "trees"),
        (MultiOutputClassifier(CLASSIFIER), "multi-label", "trees"),
        (OneVsRestClassifier(CLASSIFIER), "multi-class", "trees"),
        (OneVsRestClassifier(LogisticRegression()), "multi-label", "linear"),
        (FixedThresholdClassifier(CLASSIFIER, threshold=0.2), "binary", "trees"),
    ],
    ids=lambda each: each if isinstance(each, str) else type(each).__name__,
)
def test_wrappers(model, task, kernel):
    assert_matches_predict(clone(model).fit(X, target(y, task)), X, GRIDS, kernel)


def test_a_bound_method():
    model = CalibratedClassifierCV(FrozenEstimator(clone(FOREST).fit(X, y > 1)), cv=2).fit(X, y > 1)
    assert_matches_predict(model.predict_proba, X, GRIDS, "trees")


@pytest.mark.parametrize("other", [Ridge(), KNeighborsRegressor()])
def test_steps_around_and_inside_a_wrapper_with_a_member_that_may_have_no_kernel(other):
    frame, response = mixed(0, n_rows=100)
    encoder = make_column_transformer((OneHotEncoder(), ["wood"]), remainder=SimpleImputer())
    members = [("a", make_pipeline(StandardScaler(), REGRESSOR)), ("b", other)]
    model = clone(make_pipeline(encoder, logged(ensemble.VotingRegressor(members))))
    kernel = "linear+trees" if isinstance(other, Ridge) else "trees"
    grids = {0: [0.0, 1.0, np.nan], 2: LEVELS}
    assert_matches_predict(model.fit(frame, response), frame, grids, kernel)


@pytest.mark.parametrize("library", ["xgboost", "lightgbm", "catboost"])
def test_steep_calibration_does_not_magnify_a_boosters_rounding(library):
    name, options = {
        "xgboost": ("XGBClassifier", {"n_jobs": 1}),
        "lightgbm": ("LGBMClassifier", {"n_jobs": 1, "verbose": -1}),
        "catboost": (
            "CatBoostClassifier",
            {"verbose": 0, "allow_writing_files": False, "thread_count": 1},
        ),
    }[library]
    booster = getattr(pytest.importorskip(library), name)(n_estimators=20, **options)
    table, response = numbers(1, n_rows=6_000 if library == "xgboost" else 200)
    labels = response * np.random.default_rng(0).lognormal(size=len(table)) > 1
    model = CalibratedClassifierCV(booster, cv=2, method="isotonic").fit(table, labels)
    assert_matches_predict(model, table, GRIDS, "trees", tolerance=1e-5)


def test_imbalanced_learns_pipeline():
    pipeline = pytest.importorskip("imblearn.pipeline")
    sampler = pytest.importorskip("imblearn.under_sampling").RandomUnderSampler(random_state=0)
    model = pipeline.make_pipeline(StandardScaler(), sampler, clone(CLASSIFIER))
    assert_matches_predict(model.fit(X, y > 1.5), X, GRIDS, "trees")


def test_trees_on_top_see_a_vote_that_lies_on_a_threshold_as_in_predict():
    table, response = numbers(1, n_rows=300)
    labels = response * np.random.default_rng(0).lognormal(size=len(table)) > 1
    forest = ensemble.RandomForestClassifier(30, random_state=0)
    final = ensemble.HistGradientBoostingClassifier(max_iter=3, min_samples_leaf=1)
    model = ensemble.StackingClassifier([("forest", forest)], final, cv=2).fit(table, labels)
    for stage in model.final_estimator_._predictors:
        stage[0].nodes["num_threshold"] = (stage[0].nodes["num_threshold"] * 30).round() / 30
    assert_matches_predict(model, table, GRIDS, "trees")


def test_trees_on_top_of_a_member_that_computes_in_float32_take_the_predict_path():
    booster = pytest.importorskip("xgboost").XGBRegressor(n_estimators=3, n_jobs=1)
    model = ensemble.StackingRegressor([("booster", booster)], REGRESSOR, cv=2)
    assert_matches_predict(model.fit(X, y), X, GRIDS, "predict")
