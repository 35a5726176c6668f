"""Centring, limits, the order of levels and ticks: what makes a real model readable."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestClassifier

from dice_widget import DiceExplainer
from dice_widget.datasets import load_reference
from dice_widget.scene.drawing.primitives import Point
from dice_widget.scene.drawing.ticks import number_ticks
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.feature_tab.panes import Look, Scene
from tests.ui.probes import criss_cross, table

X = table()
WORTH = {"a": 3, "b": 0, "c": 6, "d": 1, "e": 5, "f": 2, "g": 4}
LEVELS = X.assign(kind=np.resize(list(WORTH), len(X)))


def scene_of(model, X, feature, **look):
    return Scene(DiceExplainer(model, X).effect(feature), Look(**look), None, judged=True)


def span(pane, name):
    """The share of the pane's height that a mark covers."""
    return np.ptp(pane.y.share(pane.paths[name].y[np.isfinite(pane.paths[name].y)]))


def keys(pane):
    return [key.label for key in pane.legend]


def test_small_effects_on_skewed_prices_fill_the_pane_and_the_title_says_how():
    rng = np.random.default_rng(0)
    houses = pd.DataFrame(rng.normal(size=(1500, 5)), columns=list("abcde"))
    prices = 2e5 * np.exp(houses @ [0.4, 0.2, 0.06, 0.04, 0.03] + rng.normal(0, 0.03, 1500))
    model = HistGradientBoostingRegressor(max_iter=40, random_state=0).fit(houses, prices)
    for feature in "cde":
        plain = scene_of(model, houses, feature, centered=False).panes()["ice"]
        pane = scene_of(model, houses, feature).panes()["ice"]
        assert span(plain, "pdp") < 0.1 < 0.2 < span(pane, "pdp")
        assert "centred" in pane.title
        assert "centred" not in plain.title


def test_the_reference_example_keeps_its_heights():
    tumours, diagnosis = load_reference()
    forest = RandomForestClassifier(30, random_state=0).fit(tumours, diagnosis)
    pane = scene_of(forest, tumours, "worst radius").panes()["ice"]
    assert pane.y.low < 0.01 < 0.99 < pane.y.high
    assert "centred" not in pane.title


def test_the_curves_of_a_flag_fan_out_to_show_who_rises_and_who_falls():
    flagged = X.assign(flag=np.resize([0, 1], 400))
    pane = scene_of(lambda X: X["x1"] + X["flag"] * X["x2"], flagged, "flag").panes()["ice"]
    is_inked = np.asarray(pane.picture.render()) > 0
    left, right = is_inked[:, np.array([1, 3]) * is_inked.shape[1] // 4].mean(axis=0)
    assert left < 0.02 < 0.5 < right


@pytest.mark.parametrize("size", [0, 1e-5])
def test_a_trivial_effect_is_not_magnified(size):
    assert not scene_of(lambda X: X["x2"] + size * X["x1"] * X["x3"], X, "x1").centered


@pytest.mark.parametrize("centered", [False, True])
def test_a_few_wild_curves_are_cut_off_and_counted_unless_one_is_chosen(centered):
    wild = X.assign(x2=np.where(X.index < 2, 60, 1 + X["x2"] / 9))
    look = {"model": lambda X: X["x1"] * X["x2"], "X": wild, "feature": "x1", "centered": centered}
    pane = scene_of(**look).panes()["ice"]
    assert span(pane, "pdp") > 0.4
    assert "rows, 2 cut off" in keys(pane)
    assert span(scene_of(**look, row=0).panes()["ice"], "row") < 1


def test_the_few_rows_whose_probability_moves_are_not_cut_off():
    class Rare:
        classes_ = (0, 1)

        def predict_proba(self, X):
            p = np.where(X["x2"] > 0.97, 0.5, 1e-4) * (1.5 + X["x1"] / 3)
            return np.column_stack([1 - p, p])

    assert not any("cut off" in key for key in keys(scene_of(Rare(), X, "x1").panes()["ice"]))


def test_curves_that_coincide_show_beside_their_average():
    pane = scene_of(lambda X: X["x1"] + 20 * X["x2"], X, "x1").panes()["ice"]
    widths = {mark.name: mark.ink.width for mark in pane.marks}
    np.testing.assert_array_equal(pane.paths["coinciding"], pane.paths["pdp"])
    assert widths["coinciding"] > 2 * widths["pdp"]
    assert "coinciding" not in scene_of(criss_cross, X, "x2").panes()["ice"].paths


def test_curves_keep_their_width_beside_a_model_with_a_far_wider_range():
    scenes = [
        scene_of(lambda X, size=size: size * X["x2"].round(), X, "x1", centered=False)
        for size in (1, 30)
    ]
    pane = scenes[0].panes(scenes)["ice"]
    assert pane.picture.y == pytest.approx((pane.y.low, pane.y.high), rel=0.02)
    assert np.count_nonzero(np.asarray(pane.picture.render())[:, 0]) == 3 * 3


def by_kind(X):
    return X["kind"].map(WORTH).astype(float) + 8 * X["x1"] * X["kind"].isin(["c"])


def test_levels_go_in_order_of_effect_with_their_dashes_bars_and_shading():
    uneven = LEVELS[(LEVELS["kind"] != "b") | (LEVELS.index < 100)]
    scene = scene_of(by_kind, uneven, "kind", centered=False)
    pane = scene.panes()["pdp"]
    assert "".join(pane.x.labels) == "bdfagec"
    x, y = (part.reshape(-1, 3) for part in pane.paths["pdp"])
    drawn = {pane.x.labels[round(ends[:2].mean())]: at[0] for ends, at in zip(x, y, strict=True)}
    assert drawn == pytest.approx(dict(zip(scene.effect.grid, scene.effect.pdp, strict=True)))
    x, y = (part.reshape(-1, 6) for part in pane.paths["histogram"])
    assert np.nanmean(x[y[:, 1].argmin()]).round() == pane.x.labels.index("b")
    shaded = pane.paths["unreliable"].x
    assert (np.nanmin(shaded), np.nanmax(shaded)) == (5.5, 6.5)


def test_ordered_levels_keep_their_order_and_missing_stays_last():
    ordered = LEVELS.astype({"kind": pd.CategoricalDtype(list(WORTH), ordered=True)})
    assert "".join(scene_of(by_kind, ordered, "kind").x_axis.axis.labels) == "abcdefg"
    holes = LEVELS.assign(kind=LEVELS["kind"].where(LEVELS["kind"] != "a", None))
    labels = scene_of(lambda X: by_kind(X).fillna(2.5), holes, "kind").x_axis.axis.labels
    assert labels == (*"bdfgec", "missing")


@pytest.mark.parametrize("feature", ["kind", "x1"])
def test_a_box_over_empty_space_beside_a_dash_selects_nothing(feature):
    holes = LEVELS.assign(x1=X["x1"].where(X["x2"] > -0.8))
    scene = scene_of(lambda X: X["kind"].map(WORTH) + X["x1"].fillna(0), holes, feature)
    x_axis, everywhere = scene.x_axis, (-99, 99)
    edge = x_axis.places[-1] - x_axis.half
    assert not len(scene.cloud.crossing((edge - x_axis.half / 2, edge - 1e-3), everywhere))
    assert len(scene.cloud.crossing((edge - x_axis.half / 2, edge + 1e-3), everywhere)) == 400


def test_the_nearest_curve_is_the_nearest_on_screen_even_if_it_is_steep():
    two = pd.DataFrame({"a": [0.0, 1.0], "steep": [1, 0]})
    explainer = DiceExplainer(lambda X: np.where(X["steep"], 100 * (X["a"] - 0.5), 0.95), two)
    effect = explainer.effect("a", grid=np.linspace(0, 1, 11))
    cloud = Scene(effect, Look(centered=False), None, judged=False).cloud
    # One pixel left of the steep curve and 20 above it, and five below the flat one.
    assert cloud.nearest(Point(0.507, 0.9, 0.002, 0.01)) == 0


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [
        (0, 400_000, ["0", "200k", "400k"]),
        (1e6, 2e6, ["1M", "1.5M", "2M"]),
        (181_010, 181_030, ["181,010", "181,020", "181,030"]),
        (1980, 2020, ["1980", "2000", "2020"]),
    ],
)
def test_large_numbers_get_a_unit_or_separators_and_years_do_not(low, high, labels):
    assert number_ticks(low, high, 2)[1] == labels


@pytest.mark.parametrize("shift", [0, -3, 500])
def test_a_warped_axis_has_round_ticks_in_their_true_places_and_says_so(shift):
    skewed = X.assign(x1=np.exp(2.5 * np.random.default_rng(0).normal(size=400)) + shift)
    scene = scene_of(lambda X: np.arcsinh(X["x1"] - shift) * X["x2"], skewed, "x1")
    panes, warp = scene.panes(), scene.effect.curves.grid.warp
    axis = panes["dice"].x
    said = [float(label.replace("k", "e3").replace(",", "")) for label in axis.labels]
    np.testing.assert_allclose(warp.forward(said), axis.ticks, atol=1e-9)
    assert len(said) >= 3
    assert np.diff(axis.share(np.array(axis.ticks))).min() > 0.07
    assert "log" in axis.title
    # Slopes per unit would be dwarfed by those at the low end.
    np.testing.assert_allclose(
        panes["dice"].paths["spread"].y[: len(scene.effect.pdp)], scene.effect.change_std
    )
    assert len(panes["pdp"].paths["histogram"].x) > 6 * 20


@pytest.mark.parametrize("width", [150, 300, 640, 1200])
def test_labels_never_overprint(width):
    places = pd.DataFrame({"x": [f"Place {n}" for n in range(28)]})
    axis = XAxis(DiceExplainer(lambda X: X["x"].str.len(), places).effect("x").curves.grid).fitted(
        width
    )
    pitch = width * np.diff(axis.share(np.array(axis.ticks))).min()
    assert pitch >= {90: 11, 35: 24, 0: 56}[axis.slant]
    assert (len(axis.labels) == 28) != ("named" in axis.title)
