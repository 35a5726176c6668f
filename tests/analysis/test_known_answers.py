"""Truths with known answers, as plain functions and as fitted models."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from dice_widget import DiceExplainer
from tests.analysis import truths
from tests.analysis.truths import each_form, each_seed, explained

pytestmark = [each_seed, each_form]


def whole_axis(effect):
    return [(effect.grid[0], effect.grid[-1])]


def test_an_additive_model_gets_no_shading_partner_or_region(form, seed):
    explainer = explained(truths.additive, form, seed)
    for feature in ("x1", "x2"):
        effect = explainer.effect(feature)
        assert effect.verdict == "reliable"
        assert effect.unreliable_ranges == []
        assert explainer.partners(feature).empty
        assert explainer.regions(feature) == []


def test_the_slope_of_a_square_is_twice_the_value(form, seed):
    explainer = explained(truths.additive, form, seed)
    if form == "function":
        effect = explainer.effect("x1")
        assert np.abs(effect.dice - 2 * effect.grid)[:, 3:-3].max() < 1e-9
        assert effect.dice_std.max() < 1e-12
        assert effect.missed_share == 0
    else:
        effect = explainer.effect("x1", window=0.25)
        assert_allclose(effect.dice.mean(axis=0)[15:-15], 2 * effect.grid[15:-15], atol=0.3)


def test_an_unused_column_is_negligible(form, seed):
    explainer = explained(truths.additive, form, seed)
    effect = explainer.effect("x3")
    assert effect.verdict == "negligible"
    assert effect.unreliable_ranges == []
    assert explainer.partners("x3").empty
    assert effect.missed_share == 0 if form == "function" else effect.missed_share > 0.5


def test_crossing_curves_make_a_flat_and_misleading_pdp(form, seed):
    effect = explained(truths.criss_cross, form, seed).effect("x2", window=0.25)
    tolerance = 0.02 if form == "function" else 0.8
    assert effect.verdict == "misleading"
    assert effect.pdp.std() < 0.1 * effect.importance
    assert np.median(np.abs(effect.dice)) == pytest.approx(5, abs=tolerance)
    assert np.median(effect.dice_std) == pytest.approx(5, abs=tolerance)
    assert effect.unreliable_ranges == whole_axis(effect)


def test_crossing_curves_are_split_by_their_one_partner(form, seed):
    explainer = explained(truths.criss_cross, form, seed)
    assert explainer.partners("x2").share.to_dict() == {"x3": pytest.approx(1, abs=0.12)}
    falling, rising = explainer.regions("x2")
    assert falling.rule.startswith("x3 < ")
    assert rising.rule == falling.rule.replace("<", "≥")
    assert float(falling.rule.split()[-1]) == pytest.approx(0, abs=0.03)
    assert falling.removed + rising.removed > 0.9
    for region, slope in ((falling, -5), (rising, 5)):
        assert np.polyfit(region.effect.grid, region.effect.pdp, 1)[0] == pytest.approx(slope, 0.15)


def test_a_switch_has_one_range_around_its_threshold(form, seed):
    [(low, high)] = explained(truths.criss_cross, form, seed).effect("x3").unreliable_ranges
    assert -0.15 < low < 0 < high < 0.15


def test_a_scaled_effect_is_partial_over_the_whole_axis(form, seed):
    explainer = explained(truths.scaled, form, seed)
    effect = explainer.effect("x1", window=0.25)
    assert effect.missed_share == pytest.approx(0.25, abs=0.035)
    assert np.median(effect.dice_std) == pytest.approx(
        0.577, abs=0.02 if form == "function" else 0.1
    )
    assert effect.verdict == "partial"
    assert effect.unreliable_ranges == whole_axis(effect)
    assert list(explainer.partners("x1").index) == ["x2"]


def test_support_falls_where_a_corner_is_empty(form, seed):
    effect = explained(truths.empty_corner, form, seed).effect("x1")
    assert_allclose(effect.support[effect.grid < -0.05], 1, atol=0.02)
    assert_allclose(effect.support[effect.grid > 0.05], 2 / 3, atol=0.05)
    assert "unlike the data" in effect.summary()


def test_a_hinge_is_unreliable_beyond_its_knee(form, seed):
    effect = explained(truths.hinge, form, seed).effect("x1")
    [(low, high)] = effect.unreliable_ranges
    assert low == pytest.approx(0.3, abs=0.1)
    assert high == pytest.approx(effect.grid[-1], abs=0.1)


def test_two_steps_make_two_ranges(form, seed):
    ranges = explained(truths.two_steps, form, seed).effect("x1").unreliable_ranges
    assert_allclose(ranges, [(-0.55, -0.45), (0.45, 0.55)], atol=0.05)


def test_a_column_that_only_correlates_with_the_partner_gets_no_blame(form, seed):
    X = truths.uniform(seed=seed)
    X["bystander"] = X.x3 + np.random.default_rng([seed, 2]).normal(0, 0.2, len(X))
    explainer = DiceExplainer(truths.fitted(truths.criss_cross, X, form, seed), X)
    shares = explainer.partners("x2").share
    assert shares["x3"] > 0.7
    # A model fitted with the column at hand may come to use it a little.
    assert shares.get("bystander", 0) <= (0 if form == "function" else 0.15)
    assert not any("bystander" in region.rule for region in explainer.regions("x2"))
