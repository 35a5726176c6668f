"""Functions whose answer for a row depends on more than that row."""

from functools import partial

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, scale

from dice_widget import DiceExplainer, ModelError
from tests.data.loop import assert_matches_loop
from tests.models.cases import AMOUNT, MIXED, NUMBERS

pytestmark = pytest.mark.usefixtures("no_warnings")

TEXT = MIXED.astype({"kind": object})


@pytest.mark.parametrize(
    "model",
    [
        lambda X: X["a"] / X["a"].max(),
        lambda X: X["a"] - X["a"].min(),
        lambda X: X["a"] + X["kind"].astype("category").cat.codes,
        lambda X: X["a"].cumsum(),
        lambda X: X["a"] / len(X),
    ],
)
@pytest.mark.parametrize("order", ["a", "d", "kind"])
def test_what_a_function_learns_from_the_batch_is_found_out(model, order):
    with pytest.raises(ModelError, match="depends on the other rows"):
        DiceExplainer(model, TEXT.sort_values(order))


@pytest.mark.parametrize("function", [zscore, scale, partial(np.cumsum, axis=0), pd.DataFrame.rank])
def test_a_librarys_function_in_a_pipeline_is_found_out_too(function):
    model = make_pipeline(FunctionTransformer(function), Ridge()).fit(NUMBERS, AMOUNT)
    with pytest.raises(ModelError, match="depends on the other rows"):
        DiceExplainer(model, NUMBERS)


@pytest.mark.parametrize("n_levels", [3, 50])
def test_a_function_that_needs_every_level_gets_the_whole_table(n_levels):
    X = NUMBERS.assign(kind=[f"k{row % n_levels}" for row in range(len(NUMBERS))])
    ridge = Ridge().fit(pd.get_dummies(X), AMOUNT)

    def model(X):
        return ridge.predict(pd.get_dummies(X)) * X["d"]

    effect = DiceExplainer(model, X).effect("a", grid_resolution=4)
    assert_matches_loop(effect, model, X, "a")
    assert effect.verdict == "partial"


def test_rounding_that_differs_at_each_call_is_no_change_but_a_refit_is():
    rng, slope = np.random.default_rng(0), [1.0]
    explainer = DiceExplainer(lambda X: slope[0] * X["a"] + rng.normal(0, 1e-7, len(X)), NUMBERS)
    effect = explainer.effect("a")
    np.testing.assert_allclose(effect.pdp, effect.grid, atol=1e-6)

    slope[0] = 1.001
    with pytest.raises(ModelError, match="has changed"):
        explainer.effect("d")


def test_half_precision_may_round_differently_in_another_batch():
    effect = DiceExplainer(lambda X: X["a"] * (1 + 1e-3 * (len(X) % 2)), NUMBERS).effect("a")
    np.testing.assert_allclose(effect.pdp, effect.grid, rtol=2e-3)


@pytest.mark.parametrize("seed", [0, np.random.default_rng(0)])
def test_noise_is_explained_and_named(seed):
    def model(X):
        return X["a"] + np.random.default_rng(seed).normal(0, 0.3, len(X))

    effect = DiceExplainer(model, NUMBERS).effect("a")
    np.testing.assert_allclose(effect.pdp, effect.grid, atol=0.2)
    assert "random noise counts as disagreement" in effect.summary()


@pytest.mark.parametrize("seed", range(20))
def test_labels_that_are_drawn_and_seldom_differ_are_not_refused(seed):
    rng = np.random.default_rng(seed)

    def model(X):
        return X["a"] + rng.normal(0, 0.05, len(X)) > 1

    np.testing.assert_allclose(DiceExplainer(model, NUMBERS).effect("a", grid=[0, 2]).pdp, [0, 1])


def test_noise_is_blamed_on_no_partner():
    rng = np.random.default_rng(0)
    X = rng.uniform(-1, 1, (400, 4))
    explainer = DiceExplainer(lambda X: X[:, 0] * X[:, 1] + rng.normal(0, 0.3, len(X)), X)
    assert explainer.partners(0).index.tolist() == ["x1"]
