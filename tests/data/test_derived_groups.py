"""A group moves a column and those computed from it together."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.linear_model import LinearRegression

from dice_widget import DiceExplainer

pytestmark = pytest.mark.usefixtures("no_warnings")

_rng = np.random.default_rng(0)
AGE, OTHER = _rng.uniform(18, 80, 600), _rng.normal(size=600)
GROUP = {"age": ["age", "square", "log", "senior"]}


def table(age, other=OTHER):
    age = pd.Series(age, index=range(len(other)))
    columns = {"square": age**2, "other": other, "log": np.log(age), "senior": 1 * (age >= 65)}
    return pd.DataFrame({**columns, "age": age})


def loop(model, grid):
    return np.column_stack([model.predict(table(age)) for age in grid])


@pytest.mark.parametrize("age", [AGE, AGE.astype(int)], ids=["floats", "integers"])
@pytest.mark.parametrize("learner", [LinearRegression(), RandomForestRegressor(5, random_state=0)])
def test_derived_columns_follow_the_first(age, learner):
    model = learner.fit(table(age), (age - 40) ** 2 + age * OTHER)
    explainer = DiceExplainer(model, table(age), groups=GROUP)
    effect = explainer.effect("age", grid_resolution=12)

    assert explainer.features == ["age", "other"]
    assert effect.grid[[0, -1]].tolist() == [age.min(), age.max()]
    np.testing.assert_allclose(effect.ice, loop(model, effect.grid), atol=1e-6)


def test_a_given_grid_lies_between_the_rows(convert):
    def model(X):
        return np.asarray(X["square"]) + np.asarray(X["log"]) + 100 * np.asarray(X["senior"])

    age, grid = np.append(AGE[1:], np.nan), np.array([30, 50, 70])
    explainer = DiceExplainer(lambda X: np.nan_to_num(model(X)), convert(table(age)), groups=GROUP)
    effect = explainer.effect("age", grid=grid)

    assert effect.grid.tolist() == [30, 50, 70]
    np.testing.assert_allclose(effect.pdp, grid**2 + np.log(grid) + [0, 0, 100], rtol=1e-4)
    assert effect.missing_pdp == 0
    with pytest.raises(ValueError, match=r"grid must lie within 18\.0\d+ to 79\.\d+"):
        explainer.effect("age", grid=[30, 100])


def test_levels_and_dates_may_lead():
    days = pd.Series(pd.date_range("2024", periods=60))
    X = pd.DataFrame({"day": days, "weekday": days.dt.day_name(), "number": days.dt.day_of_week})
    by_name = DiceExplainer(lambda X: X["number"], X, groups={"g": ["weekday", "number"]})
    assert by_name.effect("g", grid=["Monday", "Friday"]).pdp == pytest.approx([0, 4])
    by_day = DiceExplainer(lambda X: X["number"], X, groups={"g": ["day", "number"]})
    assert by_day.effect("g").pdp == pytest.approx(X["number"].tolist())


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (AGE, OTHER),
        (AGE, AGE + OTHER),
        (AGE, 1 * (OTHER > 1)),
        (AGE.round(), AGE),
        (OTHER**2, OTHER),
    ],
    ids=["unrelated", "only correlated", "a flag", "finer", "in the wrong order"],
)
def test_columns_that_the_first_does_not_determine(first, second):
    X = pd.DataFrame({"a": first, "b": second})
    with pytest.raises(ValueError, match="Nor does its first column, 'a', determine 'b'"):
        DiceExplainer(lambda X: X["a"], X, groups={"g": ["a", "b"]})
