"""Every kind of feature can be drawn in every way, read anywhere, and zoomed into."""

import numpy as np
import pandas as pd
import pytest

from dice_widget import DiceExplainer
from dice_widget.data.grids.grid import make_grid
from dice_widget.scene.choices import selected_part
from dice_widget.scene.drawing.primitives import Point
from dice_widget.scene.feature_tab.coloring import color_groups
from dice_widget.scene.feature_tab.overlays import Overlays
from dice_widget.scene.feature_tab.panes import Look, Scene

SIZE = 240
RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=SIZE)
HOLES = np.arange(SIZE) % 9 == 0
COLUMNS = {
    "holes": np.where(HOLES, np.nan, NORMAL),
    "skewed": np.where(HOLES, np.nan, np.exp(3 * NORMAL)),
    "mostly zero": np.where(NORMAL < 0.5, 0, np.exp(5 * NORMAL)),
    "both signs": np.sinh(4 * NORMAL),
    "tiny": 1e-12 * NORMAL,
    "far out": 1e12 + NORMAL.round(2),
    "wild": np.append(1e9, NORMAL[1:]),
    "flag": NORMAL > 0,
    "few with holes": np.where(HOLES, np.nan, NORMAL.round()),
    "levels": pd.Series(RNG.choice(list("abcdefgh"), SIZE)).where(~HOLES),
    "ids": [f"id {n}" for n in range(SIZE)],
    "dates": pd.date_range("2021-03-01", periods=SIZE, tz="Europe/Paris").where(~HOLES),
    "text dates": pd.date_range("2021-03-01", periods=SIZE).strftime("%Y-%m-%d"),
    "durations": pd.to_timedelta(np.exp(2 * NORMAL), "h"),
}


def effect_of(name):
    X = pd.DataFrame({"x": COLUMNS[name], "other": RNG.normal(size=SIZE)})

    def model(X):
        return pd.util.hash_pandas_object(X["x"], index=False) % 7 * (3 + X["other"])

    return DiceExplainer(model, X, y=NORMAL).effect("x", grid_resolution=20)


@pytest.mark.parametrize("name", COLUMNS)
def test_marks_are_finite_and_every_place_has_a_reading(name):
    effect = effect_of(name)
    by = color_groups(effect.subject.dataset, "x")
    for look in (
        Look(row=0),
        Look(centered=True, grouping=by, row=1),
        Look(show_slopes=True, row=0),
    ):
        overlays = Overlays.of(effect, True, False, False)
        scene = Scene(effect, look, selected_part(effect, [1, 2]), judged=True, overlays=overlays)
        for pane in scene.panes(width=300).values():
            assert len(pane.x.ticks) >= 2
            assert len(set(pane.y.labels)) == len(pane.y.labels) >= 1
            for x, y in pane.paths.values():
                np.testing.assert_array_equal(np.isfinite(x), np.isfinite(y))
            per_pixel = (pane.x.high - pane.x.low) / 300, (pane.y.high - pane.y.low) / 100
            for share in (0, 0.37, 1):
                reading = pane.read(Point(pane.x.at(share), pane.y.at(0.5), *per_pixel))
                assert reading.title.startswith("x = ")
                assert not any("nan" in entry.value for entry in reading.entries)
        assert np.asarray(scene.panes()["ice"].picture.render()).any()


@pytest.mark.parametrize("name", COLUMNS)
def test_a_zoom_shows_the_stretch_that_was_dragged(name):
    effect = effect_of(name)
    x_axis, grid = Scene(effect, Look(), None, judged=False).x_axis, effect.curves.grid
    if x_axis.slotted:
        assert x_axis.between(x_axis.low, x_axis.high) is not None
        return
    ends = grid.x[0] + np.ptp(grid.x) * np.array([0.3, 0.6])
    zoomed = make_grid(effect.subject.dataset.full, grid.feature, zoom=x_axis.zoom(*ends))
    np.testing.assert_allclose(
        grid.x_of(zoomed.settings[[0, -1]]), ends, rtol=0, atol=np.ptp(ends) / 5
    )
