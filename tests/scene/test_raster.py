import numpy as np
import pandas as pd
import pytest
from PIL import ImageColor

from dice_widget import DiceExplainer
from dice_widget.scene.drawing.primitives import Point
from dice_widget.scene.drawing.raster import Canvas
from dice_widget.scene.drawing.x_axis import XAxis
from dice_widget.scene.feature_tab.cloud import Cloud
from dice_widget.scene.feature_tab.coloring import color_groups, coloring
from tests.ui.probes import criss_cross, table


def cloud_of(model, X, feature, **options):
    effect = DiceExplainer(model, X).effect(feature)
    return Cloud(effect, XAxis(effect.curves.grid), **options)


def test_counts_equal_a_plain_loop_over_curves_and_columns():
    cloud = cloud_of(lambda X: np.sin(5 * X["x1"]) * X["x2"], table(40), "x1")
    (low, high), x_axis = cloud.extent, cloud.x_axis
    counts = Canvas(x_axis, low, high, 150, 60).count(np.array_split(cloud.effect.ice, 3))

    expected = np.zeros((150, 60), dtype=int)
    for curve in cloud.effect.ice:
        heights = np.interp(np.linspace(x_axis.low, x_axis.high, 151), x_axis.x, curve)
        rows = ((high - heights) / (high - low) * 57).round().astype(int)
        for column in range(150):
            top, bottom = sorted(rows[column : column + 2])
            expected[column, top : bottom + 2] += 1
    # Single precision may put a curve that lies on a pixel's edge on either side.
    assert np.abs(counts - expected).sum() <= 4


def test_one_stray_curve_among_thousands_stays_visible():
    X = table(5000)
    X.loc[77, "x2"] = 50
    cloud = cloud_of(lambda X: X["x2"] + 0 * X["x1"], X, "x1")
    image = cloud.picture(coloring(None, cloud.effect.curves, None), limits=(-1, 50)).render()
    alpha = np.asarray(image.convert("RGBA"))[..., 3]
    assert alpha[0].min() > 25
    assert not alpha[10:400].any()


@pytest.mark.parametrize(("levels", "between"), [("abc", [7, 8, 9, 10, 11]), ("abcdefgh", [])])
def test_levels_are_flat_dashes_which_are_joined_if_they_are_few(levels, between):
    X = pd.DataFrame({"kind": list(levels) * 4})
    cloud = cloud_of(lambda X: 2.0 * (X["kind"] == "b") + (X["kind"] == "c"), X, "kind")
    counts = Canvas(cloud.x_axis, 0, 2, 10 * len(levels), 23).count([cloud.effect.ice])
    assert [np.flatnonzero(counts[column]).tolist() for column in (5, 10, 15, 25)] == [
        [20, 21], between, [0, 1], [10, 11],
    ]  # fmt: skip


def test_curves_beyond_the_limits_leave_the_image_and_do_not_pile_up_at_its_edge():
    cloud = cloud_of(lambda X: X["x1"], table(40), "x1")
    is_inked = Canvas(cloud.x_axis, -0.5, 0.5, 100, 50).count([cloud.effect.ice]).any(axis=1)
    assert is_inked[28:72].all()
    assert not is_inked[:20].any()
    assert not is_inked[80:].any()


def test_each_group_has_its_colour_where_its_curves_run():
    X = table().assign(side=lambda X: np.where(X["x3"] >= 0, "rising", "falling"))
    cloud = cloud_of(criss_cross, X, "x2")
    colors = coloring(color_groups(cloud.effect.subject.dataset, "side"), cloud.effect.curves, None)
    image = cloud.picture(colors).render().convert("RGBA")
    inks = {group.label: ImageColor.getrgb(group.ink.color) for group in colors.groups}
    assert image.getpixel((0, 8))[:3] == inks["falling"]
    assert image.getpixel((image.width - 1, 8))[:3] == inks["rising"]


@pytest.mark.parametrize("centered", [False, True])
def test_a_click_finds_the_curve_under_it(centered):
    cloud = cloud_of(lambda X: X["x1"] * X["x2"], table(50), "x1", centered=centered)
    y = cloud.shown(cloud.effect.ice)[17, 40]
    assert cloud.nearest(Point(cloud.x_axis.x[40], y, 0.003, 0.01)) == 17
    assert cloud.nearest(Point(cloud.x_axis.x[40], 99, 0.003, 0.01)) is None


def test_a_box_takes_the_curves_that_cross_it_even_between_grid_points():
    X = table()
    cloud = cloud_of(criss_cross, X, "x2")
    rising = np.flatnonzero(X["x3"] >= 0)
    np.testing.assert_array_equal(cloud.crossing((0.5, 0.8), (2, 9)), rising)
    np.testing.assert_array_equal(cloud.crossing((0.5001, 0.5002), (2, 9)), rising)
