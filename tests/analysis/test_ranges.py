from itertools import product

import numpy as np
import pandas as pd
import pytest

from dice_widget import DiceExplainer
from dice_widget.analysis.stats.intervals import best_intervals
from tests.analysis import truths
from tests.analysis.truths import each_seed, explained, uniform


@each_seed
def test_best_intervals_beat_every_other_choice(seed):
    choices = np.array(list(product([0, 1], repeat=9)))
    n_runs = (np.diff(choices, prepend=0) == 1).sum(axis=1)
    for scores in np.random.default_rng(seed).normal(size=(50, 9)):
        found = sum(
            scores[first : last + 1].sum() - 0.7 for first, last in best_intervals(scores, 0.7)
        )
        assert found == pytest.approx((choices @ scores - 0.7 * n_runs).max())


def test_ranges_do_not_depend_on_the_window():
    explainer = explained(truths.two_steps)
    found = [explainer.effect("x1", window=window).unreliable_ranges for window in ("step", 0.5)]
    assert found == [explainer.effect("x1").unreliable_ranges] * 2


def test_a_faint_step_gets_no_sliver():
    def model(X):
        return X.x2 * ((X.x1 > 0.5) + 0.05 * (X.x1 > -0.5))

    [(low, high)] = DiceExplainer(model, uniform()).effect("x1").unreliable_ranges
    assert 0.4 < low < 0.5 < high < 0.6


def test_many_steps_count_as_the_whole_axis():
    effect = DiceExplainer(lambda X: X.x2 * np.floor(4 * X.x1), uniform()).effect("x1")
    assert effect.unreliable_ranges == [(effect.grid[0], effect.grid[-1])]


@pytest.mark.parametrize("n_values", [2, 3, 5, 24])
@pytest.mark.parametrize("odd", [0, 1])
def test_every_range_of_whole_numbers_can_be_asked_about(n_values, odd):
    X = uniform(240).assign(x1=np.arange(240) % n_values)
    explainer = DiceExplainer(lambda X: X.x2 * (X.x1 == odd), X)
    [(low, high)] = explainer.effect("x1").unreliable_ranges
    assert low <= odd <= high
    assert list(explainer.partners("x1", between=(low, high)).index) == ["x2"]


@pytest.mark.parametrize("order", ["abcdef", "becadf", "fedcba"])
def test_odd_levels_are_named_in_any_order(order):
    X = uniform(300).assign(kind=pd.Categorical(list("abcdef") * 50, list(order)))
    effect = DiceExplainer(lambda X: X.x2 * X.kind.isin(["b", "e"]), X).effect("kind")
    assert sorted(effect.unreliable_ranges) == [("b", "b"), ("e", "e")]


def test_two_levels_share_the_disagreement():
    X = uniform(100).assign(flag=[False, True] * 50)
    effect = DiceExplainer(lambda X: X.x2 * X.flag, X).effect("flag")
    assert effect.unreliable_ranges == [(False, True)]


def test_ranges_of_dates_are_dates():
    X = uniform(365).assign(day=pd.date_range("2021-01-01", periods=365))
    summer = pd.Timestamp("2021-07-01")
    [(low, high)] = (
        DiceExplainer(lambda X: X.x2 * (X.day > summer), X).effect("day").unreliable_ranges
    )
    assert summer - pd.Timedelta(days=15) < low < summer < high < summer + pd.Timedelta(days=15)
