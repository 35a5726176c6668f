"""A forest that is copied and called without scikit-learn's bookkeeping answers as it would."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier, RandomForestRegressor
from sklearn.tree import DecisionTreeRegressor

from dice_widget import DiceExplainer
from dice_widget.models.isolation import private_copy
from dice_widget.models.pipelines import model_scoring
from tests.kernels.oracle import numbers, target

X, y = numbers(0, 200)


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize(
    ("kind", "task"),
    [
        (RandomForestRegressor, "regression"),
        (RandomForestRegressor, "multi-output"),
        (RandomForestClassifier, "binary"),
        (ExtraTreesClassifier, "multi-class"),
        (RandomForestClassifier, "multi-label"),
    ],
)
def test_the_answers_are_the_very_same(kind, task, container):
    forest = kind(7, max_depth=5, random_state=0).fit(X, target(y, task))
    own = getattr(forest, "predict_proba", forest.predict)
    np.testing.assert_array_equal(model_scoring(forest).response(container(X)), own(X))


def test_a_named_frame_gives_the_same_and_its_names_still_count():
    frame = pd.DataFrame(X, columns=list("abcd")).astype({"d": int})
    forest = RandomForestRegressor(3, random_state=0).fit(frame, y)
    response = model_scoring(forest).response
    np.testing.assert_array_equal(response(frame), forest.predict(frame))
    with pytest.raises(ValueError, match="same order"):
        response(frame[list("bacd")])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", ["float64", "float32", "int64"])
@pytest.mark.parametrize("is_mean", [True, False])
def test_a_frame_of_one_type_is_explained_as_its_array(monkeypatch, dtype, is_mean):
    if not is_mean:
        predict = RandomForestRegressor.predict
        monkeypatch.setattr(RandomForestRegressor, "predict", lambda *a: predict(*a).round(1))
    frame = pd.DataFrame(10 * X, columns=list("abcd")).astype(dtype)
    forest = RandomForestRegressor(3, random_state=0).fit(frame, y)
    effect = DiceExplainer(forest, frame).effect("b", grid_resolution=9)
    expected = [forest.predict(frame.assign(b=value)) for value in effect.grid]
    assert effect.kernel == ("trees" if is_mean else "predict")
    np.testing.assert_allclose(effect.ice.T, expected, atol=1e-12)


def test_names_that_only_the_forest_tells_apart_are_refused_at_once():
    forest = RandomForestRegressor(2).fit(pd.DataFrame(X, columns=["a b", *"cde"]), y)
    with pytest.raises(ValueError, match="names should match"):
        DiceExplainer(forest, pd.DataFrame(X, columns=["a_b", *"cde"]))


def test_only_two_trees_are_asked_in_full_and_only_once(monkeypatch):
    forest, asked = RandomForestRegressor(7, random_state=0).fit(X, y), []
    predict = DecisionTreeRegressor.predict
    monkeypatch.setattr(
        DecisionTreeRegressor, "predict", lambda *a, **k: asked.append(a) or predict(*a, **k)
    )
    response = model_scoring(forest).response
    np.testing.assert_array_equal(response(X), response(X))
    assert len(asked) == 2


def test_a_release_whose_forests_take_no_plain_mean_is_asked_in_full(monkeypatch):
    predict = RandomForestRegressor.predict
    monkeypatch.setattr(RandomForestRegressor, "predict", lambda *a: predict(*a).round(1))
    forest = RandomForestRegressor(7, random_state=0).fit(X, y)
    np.testing.assert_array_equal(model_scoring(forest).response(X), forest.predict(X))


class Doubling(DecisionTreeRegressor):
    def predict(self, X, check_input=True):
        return 2 * super().predict(X, check_input)


@pytest.mark.parametrize("changed", [slice(None), slice(2, 3)])
def test_trees_that_do_more_than_look_up_a_leaf_are_asked(changed):
    forest = RandomForestRegressor(4, random_state=0).fit(X, y)
    for member in forest.estimators_[changed]:
        member.__class__ = Doubling
    np.testing.assert_array_equal(model_scoring(forest).response(X), forest.predict(X))


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize(
    ("table", "words"),
    [
        (np.where(X > 1, np.inf, X), "contains infinity"),
        (np.where(X > 1, 1e39, X), "too large"),
        (X[:, :3], "has 3 features"),
    ],
)
def test_a_fault_in_the_table_is_told_in_the_words_of_the_forest(table, words):
    response = model_scoring(RandomForestRegressor(2, random_state=0).fit(X, y)).response
    response(X)
    with pytest.raises(ValueError, match=words):
        response(table)


def test_the_copy_outlasts_pruning_and_refitting():
    forest = RandomForestRegressor(3, random_state=0).fit(X, y)
    (copy, runs_own_code), before = private_copy(forest), forest.predict(X)
    forest.estimators_[0].tree_.children_left[1] = -1
    forest.estimators_[1].fit(X, -y)
    forest.estimators_[2].tree_.value[:] = 0
    assert not runs_own_code
    np.testing.assert_array_equal(copy.predict(X), before)
