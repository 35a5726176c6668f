"""Each statistic of an effect against its definition, written out plainly."""

import tracemalloc
from dataclasses import FrozenInstanceError

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dice_widget import DiceExplainer
from tests.analysis import truths
from tests.analysis.truths import each_seed, explained, looped, uniform

ARRAYS = [
    "grid",
    "rows",
    "ice",
    "pdp",
    "dice",
    "dice_std",
    "change_std",
    "lower",
    "upper",
    "support",
    "ale",
    "rises",
    "falls",
    "counts",
]


def wavy(X):
    return np.sin(3 * X.x1 * X.x2) + X.x1 * X.x3**2


def by_colour(X):
    return X.colour.astype(str).map({"red": 0.0, "green": 1.0, "blue": 5.0}) * (1 + X.x2)


def with_colour(order=("red", "green", "blue")):
    X = uniform(300)
    return X.assign(colour=pd.Categorical(np.tile(["red", "green", "blue"], 100), order))


def weighted_std(matrix, weights):
    mean = np.average(matrix, axis=0, weights=weights)
    return np.sqrt(np.average((matrix - mean) ** 2, axis=0, weights=weights))


@each_seed
@pytest.mark.parametrize("window", [0.01, 0.05, 0.4, 1])
def test_statistics_follow_their_definitions_on_an_uneven_grid(seed, window):
    rng = np.random.default_rng(seed)
    X, weights, grid = (
        uniform(60, seed=seed),
        rng.exponential(size=60),
        np.sort(rng.normal(size=17)),
    )
    explainer = DiceExplainer(wavy, X, sample_weight=weights)
    effect = explainer.effect("x1", grid=grid, window=window, sigma=1.5)

    ice = looped(wavy, X, "x1", grid)
    widths = np.maximum(window * np.ptp(grid), np.gradient(grid))
    starts = np.clip(grid - widths / 2, grid[0], grid[-1] - widths)
    change = np.array(
        [np.interp(starts + widths, grid, c) - np.interp(starts, grid, c) for c in ice]
    )
    pdp, spread = np.average(ice, axis=0, weights=weights), weighted_std(change, weights)
    for name, expected in {
        "ice": ice,
        "pdp": pdp,
        "dice": change / widths,
        "change_std": spread,
        "dice_std": spread / widths,
        "lower": pdp - 1.5 * spread,
        "upper": pdp + 1.5 * spread,
    }.items():
        assert_allclose(getattr(effect, name), expected, atol=1e-11, err_msg=name)

    density = np.bincount(np.abs(X.x1.to_numpy()[:, None] - grid).argmin(axis=1), weights, 17)
    cells = np.outer(weights, density)
    C = ice - np.average(ice, axis=1, weights=density)[:, None]
    R = C - np.average(C, axis=0, weights=weights)
    assert effect.importance == pytest.approx(np.sqrt(np.average(C**2, weights=cells)))
    assert effect.missed_share == pytest.approx(np.sum(cells * R**2) / np.sum(cells * C**2))


def test_whole_weights_act_as_repeated_rows():
    X, counts = uniform(80), np.random.default_rng(0).integers(0, 4, 80)
    options = {"grid": np.linspace(-1, 1, 9)}
    weighted = DiceExplainer(wavy, X, sample_weight=counts).effect("x1", **options)
    repeated = DiceExplainer(wavy, X.loc[X.index.repeat(counts)]).effect("x1", **options)
    for name in ("pdp", "change_std", "importance", "missed_share", "ale"):
        assert_allclose(getattr(weighted, name), getattr(repeated, name), atol=1e-12, err_msg=name)


def test_categories_give_the_same_answer_in_any_order():
    first, second = (
        DiceExplainer(by_colour, with_colour(order)).effect("colour")
        for order in (["red", "green", "blue"], ["blue", "red", "green"])
    )
    assert_allclose(first.dice, first.ice - first.ice.mean(axis=1, keepdims=True))
    pd.testing.assert_frame_equal(first.to_frame().sort_index(), second.to_frame().sort_index())
    assert first.missed_share == pytest.approx(second.missed_share)


@pytest.mark.parametrize(("x_unit", "y_unit"), [(1e-12, 1e12), (1e12, 1e-12)])
def test_units_only_rescale_the_result(x_unit, y_unit):
    plain = explained(truths.hinge)
    rescaled = DiceExplainer(lambda X: y_unit * truths.hinge(X / x_unit), uniform() * x_unit)
    ours, theirs = plain.effect("x1"), rescaled.effect("x1")
    assert_allclose(theirs.dice_std * x_unit / y_unit, ours.dice_std, atol=1e-9)
    assert_allclose(np.array(theirs.unreliable_ranges) / x_unit, ours.unreliable_ranges)
    assert_allclose(rescaled.partners("x1").share, plain.partners("x1").share)
    assert len(rescaled.regions("x1")) == len(plain.regions("x1"))


def test_the_rounding_of_a_float32_model_is_no_disagreement():
    effect = DiceExplainer(lambda X: (1000 + X.x1 + X.x2).astype("f4"), uniform()).effect("x1")
    assert effect.change_std.max() > 0
    assert (effect.missed_share, effect.verdict) == (0, "reliable")


@pytest.mark.parametrize("resolution", [20, 1000])
def test_ale_is_the_pdp_of_an_additive_model(resolution):
    effect = explained(truths.additive).effect("x1", grid_resolution=resolution)
    assert_allclose(effect.ale, effect.pdp, atol=1e-12)


def test_ale_ignores_what_the_model_does_away_from_the_data():
    X = uniform().assign(x2=lambda X: X.x1)
    effect = DiceExplainer(lambda X: X.x1 + 10 * (np.abs(X.x1 - X.x2) > 0.5), X).effect("x1")
    assert_allclose(np.diff(effect.ale), np.diff(effect.grid))
    assert np.abs(effect.ale - effect.pdp).max() > 1


def test_ale_leaves_out_neighbours_that_a_step_would_make_unrealistic():
    X = uniform(1000)[["x1"]].assign(rooms=np.arange(1000) % 5 + 1)
    X["x1"] = 22 * X.rooms + 40 * (X.x1 - X.x1.min()) / np.ptp(X.x1)
    effect = DiceExplainer(lambda X: X.x1 + 6 * np.maximum(18 * X.rooms - X.x1, 0), X).effect("x1")
    assert_allclose(np.diff(effect.ale), np.diff(effect.grid))


def test_ale_of_additive_levels_is_their_pdp():
    effect = DiceExplainer(lambda X: by_colour(X.assign(x2=0)) + X.x2, with_colour()).effect(
        "colour"
    )
    assert_allclose(effect.ale, effect.pdp, atol=1e-12)


def test_row_slopes_cover_the_tails_and_keep_the_index():
    X = uniform(200).set_axis([f"row {at // 2}" for at in range(200)])
    X.iloc[7, 0] = np.nan
    slopes = DiceExplainer(lambda X: truths.scaled(X.fillna(0)), X).effect("x1").row_slopes()
    pd.testing.assert_series_equal(slopes, (1 + X.x2).where(X.x1.notna()).rename("x1"))


def test_raw_row_slopes_are_those_of_the_step_that_holds_the_row():
    X = pd.DataFrame({"x1": [0.0, 0.5, 1.5, 3.0], "x2": 0.0})
    effect = DiceExplainer(truths.additive, X).effect("x1", grid=[0, 1, 2, 3], window="step")
    assert effect.row_slopes().tolist() == [1, 1, 3, 5]


def test_the_frame_has_one_row_per_grid_point():
    effect = explained(truths.scaled).effect("x1")
    frame = effect.to_frame()
    assert_array_equal(frame.index, effect.grid)
    assert list(frame) == [
        "pdp",
        "lower",
        "upper",
        "change_std",
        "dice_std",
        "support",
        "ale",
        "rises",
        "falls",
        "counts",
    ]
    for name in frame:
        assert_array_equal(frame[name], getattr(effect, name))


@pytest.mark.parametrize("name", ARRAYS)
def test_an_effect_cannot_be_changed(name):
    effect = explained(truths.scaled).effect("x1")
    with pytest.raises(ValueError, match="read-only"):
        getattr(effect, name)[0] = 0
    with pytest.raises(FrozenInstanceError):
        setattr(effect, name, None)


def test_editing_a_result_leaves_the_next_one_alone():
    explainer = explained(truths.scaled)
    explainer.effect("x1").unreliable_ranges.clear()
    explainer.regions("x1").clear()
    assert explainer.effect("x1").unreliable_ranges
    assert explainer.regions("x1")


@pytest.mark.parametrize("has_missing", [False, True])
def test_no_statistic_makes_a_temporary_as_large_as_the_curves(has_missing):
    X = uniform(5000)
    X.iloc[0, 0] = np.nan if has_missing else 0
    explainer = DiceExplainer(lambda X: truths.scaled(X.fillna(0)), X)
    options = {"grid_resolution": 400, "percentiles": (0, 1)}
    effect = explainer.effect("x1", **options)
    tracemalloc.start()
    try:
        (
            effect.to_frame(),
            effect.summary(),
            effect.row_slopes(),
            explainer.partners("x1", **options),
        )
        without_dice = tracemalloc.get_traced_memory()[1]
        size = effect.dice.nbytes
        with_dice = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert without_dice < 0.4 * size
    assert with_dice < 1.4 * size
