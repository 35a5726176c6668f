"""The breast cancer example: a forest that interacts, and a logistic regression that does not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.inspection import partial_dependence

from dice_widget.datasets import load_reference
from tests.analysis.truths import REFERENCE, reference, reference_model

each_forest = pytest.mark.parametrize("seed", range(5))


def radius(form="forest", seed=0, **options):
    return reference(form, seed).effect("worst radius", **(REFERENCE | options))


@each_forest
def test_the_forest_disagrees_around_a_third_of_the_radius(seed):
    effect = radius(seed=seed, window="step")
    assert effect.pdp[[0, -1]] == pytest.approx([0.76, 0.25], abs=0.06)
    assert effect.grid[effect.change_std.argmax()] == pytest.approx(0.32, abs=0.015)
    middle = (effect.grid >= 0.2) & (effect.grid <= 0.4)
    assert 0.8 < effect.change_std[middle].sum() / effect.change_std.sum() < 0.93
    assert effect.missed_share == pytest.approx(0.17, abs=0.035)


@each_forest
@pytest.mark.parametrize("resolution", [50, 200, 1000])
@pytest.mark.parametrize("percentiles", [(0, 1), (0.05, 0.95)])
def test_the_forest_is_partial_with_one_range_on_any_grid(seed, resolution, percentiles):
    effect = radius(seed=seed, grid_resolution=resolution, percentiles=percentiles)
    assert effect.verdict == "partial"
    [(low, high)] = effect.unreliable_ranges
    assert low < 0.32 < high < 0.42
    assert high - low < 0.25


@each_forest
def test_the_forest_has_partners_and_subgroups(seed):
    partners = reference(seed=seed).partners("worst radius", **REFERENCE)
    leading = {"worst texture", "worst concave points", "mean concave points"}
    assert set(partners.index[:3]) == leading
    regions = reference(seed=seed).regions("worst radius", **REFERENCE)
    assert 0.3 < sum(region.removed for region in regions) < 1


def test_the_logistic_regression_is_bent_only_by_its_link():
    effect = radius("linear", window="step")
    assert effect.change_std.max() < 0.003
    assert effect.missed_share == pytest.approx(0.21, abs=0.01)
    assert effect.verdict == "link-only"
    assert effect.unreliable_ranges == []
    assert reference("linear").partners("worst radius", **REFERENCE).empty
    linked = radius("linear", scale="link")
    assert linked.change_std.max() < 1e-13
    assert (linked.verdict, linked.missed_share) == ("reliable", 0)


@pytest.mark.parametrize(("form", "resolution"), [("forest", 60), ("linear", 200)])
@pytest.mark.parametrize("percentiles", [(0, 1), (0.05, 0.95)])
def test_the_raw_method_equals_scikit_learn(form, resolution, percentiles):
    options = {"grid_resolution": resolution, "percentiles": percentiles}
    theirs = partial_dependence(
        reference_model(form), load_reference()[0], ["worst radius"], method="brute", kind="both",
        **options,
    )  # fmt: skip
    ours = reference(form).effect("worst radius", window="step", **options)
    ice, pdp = theirs.individual[0], theirs.average[0]
    half = 2 * np.append(0, np.diff(ice).std(axis=0))
    for actual, expected in [
        (ours.grid, theirs.grid_values[0]),
        (ours.ice, ice),
        (ours.pdp, pdp),
        (ours.lower, pdp - half),
        (ours.upper, pdp + half),
    ]:
        assert_allclose(actual, expected, rtol=0, atol=1e-9)


@each_forest
def test_only_the_raw_band_shrinks_on_a_finer_grid(seed):
    def widths(window):
        effects = [
            radius(seed=seed, grid_resolution=n, window=window) for n in (50, 100, 200, 1000)
        ]
        return np.array([np.mean(effect.upper - effect.lower) for effect in effects])

    default, raw = widths(0.05), widths("step")
    assert default.max() < 1.15 * default.min()
    assert default.mean() / 2 == pytest.approx(0.04, abs=0.006)
    assert raw[-1] < raw[0] / 5
