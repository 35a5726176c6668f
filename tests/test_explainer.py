import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression

from dice_widget import DiceExplainer, ModelError
from tests.analysis import truths
from tests.analysis.truths import Counting, looped, uniform

HEADLESS = """
import sys
import numpy as np
from dice_widget import DiceExplainer

X = np.random.default_rng(0).normal(size=(200, 3))
explainer = DiceExplainer(lambda X: X[:, 0] * X[:, 1], X)
effect = explainer.effect(0)
effect.summary(), effect.to_frame(), effect.row_slopes()
explainer.overview(), explainer.partners(0), explainer.regions(0), explainer.joint(0, 1)
print(sorted({"ipywidgets", "bqplot", "matplotlib"} & set(sys.modules)))
"""


def test_computing_imports_nothing_that_draws(pytestconfig):
    command = [sys.executable, "-c", HEADLESS]
    assert subprocess.check_output(command, text=True, cwd=pytestconfig.rootpath).strip() == "[]"


def test_a_sample_keeps_positions_in_x_and_follows_the_seed():
    X = uniform(500).set_axis([7] * 500)
    first, again, other, free = (
        DiceExplainer(truths.scaled, X, max_rows=50, random_state=seed).effect("x1", grid=[0, 1])
        for seed in (1, 1, 2, None)
    )
    assert_allclose(first.ice, looped(truths.scaled, X.iloc[first.rows], "x1", [0, 1]))
    assert_array_equal(first.rows, again.rows)
    assert len({tuple(effect.rows) for effect in (first, other, free)}) == 3


def test_changes_to_the_model_and_table_wait_for_refresh():
    X = uniform(50)
    model = LinearRegression().fit(X, X.x1 + X.x2)
    explainer = DiceExplainer(model, X, feature_names=(name.upper() for name in list(X)))
    model.fit(X, 3 * X.x1 + X.x2)
    X["x2"] = 10.0
    old = explainer.effect("X1", grid=[0, 1])
    explainer.refresh()
    assert_allclose(explainer.effect("X1", grid=[0, 1]).pdp, [10, 13])
    assert_allclose(old.pdp, uniform(50).x2.mean() + np.array([0, 1]))
    assert explainer.features == ["X1", "X2", "X3"]


@pytest.mark.parametrize("label", [7, ("a", "b"), "<b>$x$", "価格"])
def test_any_label_names_a_partner_and_a_rule(label):
    X = uniform(200).set_axis(pd.Index(["own", label, "idle"], tupleize_cols=False), axis=1)
    explainer = DiceExplainer(lambda X: X.iloc[:, 0] * (X.iloc[:, 1] > 0), X)
    assert list(explainer.partners("own").index) == [label]
    assert explainer.regions("own")[0].rule == f"{label} < 0"
    assert label in list(explainer.overview().index)


def test_a_single_column_has_nobody_to_blame():
    explainer = DiceExplainer(lambda X: X.x1**2, uniform(100, 1))
    assert explainer.effect("x1").support.min() == 1
    assert explainer.partners("x1").empty
    assert explainer.regions("x1") == []


@pytest.mark.parametrize(
    "options",
    [
        {"window": 0},
        {"window": 1.5},
        {"window": np.nan},
        {"window": "raw"},
        {"window": True},
        {"sigma": -1},
        {"sigma": np.inf},
        {"sigma": "2"},
        {"scale": "logit"},
        {"grid_resolution": 1},
        {"grid_resolution": 10**6},
        {"percentiles": (5, 95)},
        {"grid": [0.5]},
        {"target": "benign"},
    ],
    ids=str,
)
@pytest.mark.parametrize("method", ["effect", "partners", "regions"])
def test_a_bad_option_is_named_before_the_model_runs(method, options):
    model = Counting(truths.scaled)
    explainer, calls = DiceExplainer(model, uniform(20)), model.calls
    with pytest.raises(ValueError, match=next(iter(options))):
        getattr(explainer, method)("x1", **options)
    assert model.calls == calls


@pytest.mark.parametrize("between", [0.5, (0.5, 0.1), (5, 6), (0, 1, 2)], ids=str)
def test_a_bad_stretch_is_named(between):
    with pytest.raises(ValueError, match="between"):
        truths.explained(truths.additive).partners("x1", between)


@pytest.mark.parametrize(
    "options",
    [{"n_jobs": 0}, {"n_jobs": 1.5}, {"random_state": -1}, {"random_state": "a"}, {"max_rows": 0}],
    ids=str,
)
def test_a_bad_setting_is_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        DiceExplainer(truths.scaled, uniform(20), **options)


def test_too_many_predictions_are_refused_with_the_remedy():
    explainer = DiceExplainer(truths.scaled, uniform(30_000), max_rows=None)
    with pytest.raises(ValueError, match="Lower max_rows or grid_resolution"):
        explainer.effect("x1", grid_resolution=10_000)


@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "infinite values")])
def test_a_prediction_that_is_no_number_names_the_grid_value(value, cause):
    explainer = DiceExplainer(lambda X: X.x1.mask(X.x1 > 1.5, value), uniform(20))
    with pytest.raises(ModelError, match=f"{cause} for 'x1' set to 2"):
        explainer.effect("x1", grid=[0, 1, 2, 3])
    assert explainer.effect("x1").verdict == "reliable"


def test_a_model_that_raises_is_quoted():
    def model(X):
        if X.x1.max() > 1:
            raise KeyError("out of range")
        return X.x1

    with pytest.raises(ModelError, match=r"'x1'.*KeyError.*out of range"):
        DiceExplainer(model, uniform(20)).effect("x1", grid=[0, 2])


@pytest.mark.parametrize("generator", [np.random.default_rng, np.random.RandomState])
def test_a_generator_seeds_the_sample(generator):
    X = np.arange(400.0).reshape(200, 2)

    def rows(seed):
        explainer = DiceExplainer(lambda X: X[:, 0], X, max_rows=20, random_state=generator(seed))
        return explainer.effect(0).rows.tolist()

    assert rows(1) == rows(1) != rows(2)


def test_a_row_that_fails_at_every_point_is_named():
    X = np.random.default_rng(0).uniform(size=(50, 2))
    X[17, 1] = np.nan
    with pytest.raises(ModelError, match="NaN for row 17 of X, whatever 'x0' is set to"):
        DiceExplainer(lambda X: X.sum(axis=1), X).effect(0)


@pytest.mark.parametrize("n_rows", [40, 400])
def test_one_wild_row_does_not_make_every_feature_negligible(n_rows):
    X = np.random.default_rng(0).integers(0, 10, (n_rows, 3))
    X[5, 0] = 1_000_000
    verdicts = DiceExplainer(lambda X: X @ [1, 1, 0.01], X).overview()["verdict"]
    assert verdicts.to_dict() == {"x0": "reliable", "x1": "reliable", "x2": "negligible"}
