"""Which rows are explained, and what they weigh."""

import numpy as np
import pandas as pd
import pytest

from dice_widget import DiceExplainer
from dice_widget.data.sample import weighted_sample

pytestmark = pytest.mark.usefixtures("no_warnings")


@pytest.mark.parametrize("size", [1, 3, 10, 29])
def test_a_weighted_sample_is_unbiased(size):
    rng = np.random.default_rng(0)
    weights = np.append(rng.lognormal(0, 2, 30), [0, 0])
    mean = np.zeros(len(weights))
    for _ in range(1000):
        rows, kept = weighted_sample(weights, size, rng)
        assert len(set(rows)) == size
        mean[rows] += kept / 1000
    np.testing.assert_allclose(mean, weights / weights.sum(), atol=0.05 / size)
    assert not mean[-2:].any()


def test_a_huge_weight_leaves_room_for_the_others():
    rows, kept = weighted_sample(np.append(1e300, np.ones(99)), 10, np.random.default_rng(0))
    assert (len(rows), rows[0], kept[0]) == (10, 0, 1)


def test_a_few_rows_with_half_the_weight_are_all_explained():
    rng = np.random.default_rng(0)
    is_heavy = np.arange(300_000) % 10_000 == 7
    X = np.c_[rng.random(300_000), np.where(is_heavy, -1, 1)]
    weights = np.where(is_heavy, (300_000 - 30) / 30, 1)
    explainer = DiceExplainer(lambda X: X[:, 0] * X[:, 1], X, sample_weight=weights, max_rows=500)
    effect = explainer.effect(0, grid_resolution=10)

    assert is_heavy[effect.rows].sum() == 30
    np.testing.assert_allclose(effect.pdp, 0, atol=1e-9)
    assert effect.verdict == "misleading"


def test_a_heavy_row_is_no_stray():
    x = np.append(np.linspace(0, 1, 999), 500)[:, None]
    ends = [
        DiceExplainer(lambda X: X[:, 0], x, sample_weight=weights).effect(0).grid[-1]
        for weights in (np.ones(1000), np.append(np.ones(999), 300))
    ]
    assert ends == [1, 500]


def test_the_levels_shown_are_the_heaviest():
    X = pd.DataFrame({"firm": [f"firm {chr(65 + row % 100)}" for row in range(300)] + ["giant"]})
    explainer = DiceExplainer(lambda X: X["firm"].str.len(), X, sample_weight=[1] * 300 + [900])
    assert "giant" in explainer.effect("firm").grid


def test_a_level_outside_the_sample_keeps_its_count():
    X = pd.DataFrame({"kind": np.where(np.arange(20_000) < 2, "rare", "usual")})
    explainer = DiceExplainer(lambda X: X["kind"].str.len(), X, max_rows=50)
    effect = explainer.effect("kind")
    assert effect.rows.min() >= 2
    assert explainer.subject.dataset.counts(effect.curves.grid).tolist() == [2, 19_998]
