import numpy as np
import pandas as pd
import pytest

from dice_widget import DiceExplainer
from dice_widget.scene.feature_tab.coloring import color_groups, coloring
from dice_widget.scene.feature_tab.panes import Look, Scene
from tests.ui.probes import criss_cross, table

X = table()


def panes_of(model, X, feature, look=None, **options):
    effect = DiceExplainer(model, X).effect(feature, **options)
    return effect, Scene(effect, look or Look(), None, judged=True).panes()


def on_axis(pane, name):
    y = pane.paths[name].y
    return pane.y.share(y[np.isfinite(y)])


def test_a_flat_pdp_looks_flat():
    _, panes = panes_of(criss_cross, X, "x2")
    assert np.ptp(on_axis(panes["pdp"], "pdp")) < 0.15


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("feature", ["x1", "x3"])
def test_no_axis_zooms_onto_rounding(dtype, feature):
    def additive(X):
        return (1000 + X["x1"] + X["x2"] + (X["x3"] + 1e3 - X["x3"])).astype(dtype)

    _, panes = panes_of(additive, X, feature, Look(centered=True))
    assert not on_axis(panes["dice"], "spread").any()
    assert panes["ice"].y.high - panes["ice"].y.low > 0.1
    assert all("unreliable" not in pane.paths for pane in panes.values())


def test_unreliable_ranges_are_shaded_across_the_panes():
    effect, panes = panes_of(criss_cross, X, "x3")
    for pane in panes.values():
        x = pane.paths["unreliable"].x
        assert [(np.nanmin(x), np.nanmax(x))] == effect.unreliable_ranges


def test_the_raw_method_is_drawn_per_grid_step():
    effect, panes = panes_of(criss_cross, X, "x2", window="step")
    np.testing.assert_allclose(panes["dice"].paths["spread"].y[:100], effect.change_std)
    assert "per grid step" in panes["dice"].legend[0].label


def test_slopes_take_the_place_of_the_curves():
    effect, panes = panes_of(criss_cross, X, "x2", Look(show_slopes=True))
    np.testing.assert_allclose(panes["ice"].paths["pdp"].y[:100], effect.dice.mean(axis=0))
    picture = panes["ice"].picture
    is_inked = np.asarray(picture.render())[::-1, 0] > 0
    heights = np.linspace(*picture.y, len(is_inked))[is_inked]
    np.testing.assert_allclose(np.abs(heights), 5, atol=0.1)


def test_missing_stands_apart_from_the_curve():
    holes = X.assign(x1=X["x1"].where(X["x2"] > -0.8))
    effect, panes = panes_of(lambda X: X["x1"].fillna(7), holes, "x1")
    x, y = panes["pdp"].paths["pdp"]
    assert np.isnan(x[100])
    assert x[101] > effect.grid[-1]
    assert y[101:103] == pytest.approx([7, 7])
    assert panes["pdp"].x.labels[-1] == "missing"


@pytest.mark.parametrize(
    ("values", "labels"),
    [
        (["b", "a", None], ("a", "b", "missing")),
        ([True, False], ("False", "True")),
        ([1, 2, 50], ("1", "2", "50")),
    ],
)
def test_few_values_get_labels_and_no_slope(values, labels):
    frame = pd.DataFrame({"x": values * 10})
    _, panes = panes_of(lambda X: X["x"].map(lambda v: len(str(v))), frame, "x")
    assert panes["pdp"].x.labels == labels
    dashes = panes["ice"].paths["pdp"].y.reshape(-1, 3)
    np.testing.assert_array_equal(dashes[:, 0], dashes[:, 1])
    assert "slope" not in " ".join(key.label for pane in panes.values() for key in pane.legend)


def test_many_long_levels_are_turned_and_stay_distinct():
    frame = pd.DataFrame({"x": [f"A very long name of place number {n}" for n in range(40)]})
    axis = panes_of(lambda X: X["x"].str.len(), frame, "x")[1]["pdp"].x
    assert axis.slant == 90
    assert len(set(axis.labels)) == 40
    assert max(map(len, axis.labels)) <= 18


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_dates_get_a_date_axis_and_a_unit(zone):
    frame = pd.DataFrame({"when": pd.date_range("2020-01-01", "2024-06-01", tz=zone)})
    effect, panes = panes_of(lambda X: X["when"].dt.year, frame, "when")
    axis = panes["dice"].x
    tick = axis.ticks[axis.labels.index("2022")]
    assert effect.curves.grid.feature.value(tick) == pd.Timestamp("2022-01-01", tz=zone)
    assert "per day" in panes["dice"].legend[0].label


@pytest.mark.parametrize("unit", [1e-30, 1e-6, 1, 1e6, 1e30])
def test_ticks_say_where_they_are_in_any_unit(unit):
    for pane in panes_of(lambda X: X["x1"], X * unit, "x1")[1].values():
        for axis in (pane.x, pane.y):
            assert len(axis.ticks) >= 2
            said = np.array(
                [float(label.replace("k", "e3").replace("M", "e6")) for label in axis.labels]
            )
            np.testing.assert_allclose(
                axis.share(said), axis.share(np.array(axis.ticks)), atol=1e-9
            )


def test_the_colour_legend_is_true_of_its_rows():
    effect = DiceExplainer(criss_cross, X).effect("x1")
    colors = coloring(color_groups(effect.subject.dataset, "x1"), effect.curves, None)
    lowest = float(colors.groups[0].label.removeprefix("<"))
    np.testing.assert_array_equal(colors.codes == 0, X["x1"] < lowest)
