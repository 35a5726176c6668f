import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from dice_widget import DiceExplainer
from tests.analysis.truths import each_seed, uniform, without_corner


def uses_every_column(X):
    if isinstance(X, pd.DataFrame):
        return (pd.util.hash_pandas_object(X, index=False) % 1000).to_numpy(float)
    return np.asarray(X.astype(float).sum(axis=1)).ravel()


def effect_of(X, feature="x1", grid=None, **options):
    explainer = DiceExplainer(uses_every_column, X, **options)
    return explainer.effect(feature, grid=grid, percentiles=(0, 1), grid_resolution=30)


def both_sides(X, feature="x1", **options):
    return effect_of(X, feature, [-0.5, 0.5], **options).support


@each_seed
@pytest.mark.parametrize("n_rows", [2, 10, 40, 200, 3000])
def test_independent_features_are_plausible_everywhere(seed, n_rows):
    rng = np.random.default_rng(seed)
    X = uniform(n_rows, 12, seed).assign(
        skewed=rng.lognormal(0, 2, n_rows),
        gappy=np.append([0, 1], np.where(rng.random(n_rows) < 0.3, np.nan, rng.random(n_rows))[2:]),
        level=["a", "rare", *rng.choice(list("abcd"), n_rows - 2, p=[0.8, 0.15, 0.04, 0.01])],
        name=[f"id {at}" for at in range(n_rows)],
    )
    for feature in ("x1", "skewed", "gappy", "level", "name"):
        assert effect_of(X, feature).support.min() > 0.97


@each_seed
def test_chance_finds_nothing_among_many_columns(seed):
    assert effect_of(uniform(100, 500, seed).to_numpy(), 0).support.min() > 0.97


@each_seed
@pytest.mark.parametrize("n_rows", [500, 12_000])
def test_an_empty_corner_shows_at_any_size(seed, n_rows):
    assert_allclose(both_sides(without_corner(n_rows, seed)), [1, 2 / 3], atol=0.08)


def test_a_few_strays_do_not_fill_the_corner():
    strays = pd.DataFrame({"x1": [0.3, 0.5, 0.8], "x2": [0.2, 0.5, 0.9], "x3": 0.0})
    assert_allclose(both_sides(pd.concat([without_corner(), strays])), [1, 2 / 3], atol=0.05)


def test_a_hole_in_the_middle_shows():
    X = uniform(2000)
    X = X[(X.x1.abs() > 0.3) | (X.x2 < 0)]
    assert_allclose(effect_of(X, grid=[-0.7, 0, 0.7]).support, [1, (X.x2 < 0).mean(), 1], atol=0.03)


@each_seed
def test_support_falls_as_correlation_rises(seed):
    first, second = np.random.default_rng(seed).normal(size=(2, 2000))
    means = [
        effect_of(
            np.c_[first, r * first + np.sqrt(1 - r**2) * second], 0, [-1, 0, 1]
        ).support.mean()
        for r in (0.3, 0.9, 0.999)
    ]
    assert means[0] > 0.95
    assert 0.5 < means[1] < 0.9
    assert means[2] < 0.3


def test_levels_are_plausible_only_where_they_occur():
    X = pd.DataFrame({"city": ["Lyon", "Oslo", "Paris", "Paris"] * 50})
    X["country"] = np.where(X.city == "Oslo", "Norway", "France")
    assert_allclose(effect_of(X, "city").support, [0.75, 0.25, 0.75])


@pytest.mark.parametrize("recode", [lambda x: x.where(x < 0), lambda x: np.where(x < 0, "a", "b")])
def test_missing_values_and_levels_can_mark_the_corner(recode):
    X = without_corner()
    assert_allclose(both_sides(X.assign(x2=recode(X.x2))), [1, (X.x2 < 0).mean()], atol=0.01)


def test_no_value_is_plausible_for_rows_that_never_have_one():
    X = uniform().assign(x1=lambda X: X.x1.where(X.x2 < 0.5))
    assert_allclose(both_sides(X), X.x1.notna().mean(), atol=0.02)


def test_weights_enter_the_share():
    X = without_corner()
    weights = np.where(X.x2 > 0, 4, 1)
    expected = np.average(X.x2 < 0, weights=weights)
    assert_allclose(both_sides(X, sample_weight=weights), [1, expected], atol=0.03)


def test_rows_without_weight_are_not_data():
    X = uniform(2000)
    assert_allclose(both_sides(X, sample_weight=(X.x1 < 0) | (X.x2 < 0)), [1, 2 / 3], atol=0.05)


def test_a_subset_is_judged_against_all_the_data():
    X = without_corner(3000)
    effect = effect_of(X, grid=[-0.5, 0.5], max_rows=1000)
    x2 = X.x2.to_numpy()[effect.rows]
    assert_allclose(effect.of_rows(np.flatnonzero(x2 > 0.1)[:5]).support, [1, 0])
    assert_allclose(effect.of_rows(np.flatnonzero(x2 < -0.1)).support, [1, 1])


def test_values_far_outside_the_data_have_none():
    assert effect_of(uniform(), grid=[-3, -1, 1, 3]).support.tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(("container", "width"), [(np.asarray, 500), (sparse.csr_matrix, 20_000)])
def test_the_one_column_that_matters_is_found_in_a_wide_table(container, width):
    X, rng = without_corner(800), np.random.default_rng(0)
    places = rng.integers(len(X), size=20_000), rng.integers(width, size=20_000)
    noise = sparse.csr_array((np.ones(20_000), places), (len(X), width))
    columns = [sparse.csr_array(column.to_numpy(float)[:, None]) for column in (X.x1, X.x2 > 0)]
    wide = sparse.hstack([columns[0], noise[:, :250], columns[1], noise[:, 250:]])
    table = container(wide.toarray() if container is np.asarray else wide)
    assert_allclose(both_sides(table, 0), [1, (X.x2 < 0).mean()], atol=0.02)


@pytest.mark.parametrize("dtype", ["f2", ">f8", "O"])
def test_a_wide_array_may_have_any_dtype(dtype):
    X = without_corner(800)
    wide = np.c_[X.x1, uniform(len(X), 120, seed=1), X.x2].astype(dtype)
    assert_allclose(both_sides(wide, 0), [1, (X.x2 < 0).mean()], atol=0.02)


def test_a_column_that_the_model_ignores_lowers_no_support():
    X = uniform().assign(target=lambda X: X.x1 + 0.01 * X.x2)
    ignoring = DiceExplainer(lambda X: X.x1 + X.x2, X).effect("x1")
    assert (ignoring.support.min(), ignoring.verdict) == (1, "reliable")
    assert DiceExplainer(lambda X: X.x1 + X.target, X).effect("x1").support.max() < 0.5


def test_a_level_with_one_row_is_no_better_supported_than_a_common_one():
    X = pd.DataFrame({"city": np.repeat(["a", "b", "c", "lone"], [345, 200, 900, 1])})
    X["height"] = X.city.map({"a": 0, "b": 5, "c": 10, "lone": 10}) + uniform(len(X)).x1
    *common, lone = effect_of(X, "city").support
    assert lone <= min(common) < 0.5
