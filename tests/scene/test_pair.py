"""What a pair draws and says."""

import numpy as np
import pandas as pd
import pytest
from PIL import ImageColor
from sklearn.linear_model import LogisticRegression

from dice_widget import DiceExplainer
from dice_widget.scene.drawing.primitives import Point
from dice_widget.scene.pair_tab.pair import pair_scene
from tests.ui.probes import table

X = table()
SHIFTS = {"day": 0.0, "night": -2.0, "late": 3.0}
WITH_SHIFT = X.assign(shift=np.resize(list(SHIFTS), len(X)))


def by_shift(X):
    return X["x1"] * X["shift"].map(SHIFTS).astype(float)


def scene_of(model, X, *pair, weights=None, percentiles=None, **options):
    explainer = DiceExplainer(model, X, sample_weight=weights)
    joint = explainer.joint(*pair, grid_resolution=12, percentiles=percentiles)
    return joint, pair_scene(joint, **options)


def pixel(pane, x, y):
    image = np.asarray(pane.picture.render().convert("RGBA"))
    across, up = pane.x.share(x), pane.y.share(y)
    return image[round((1 - up) * (len(image) - 1)), round(across * (image.shape[1] - 1))]


def value_by_color(scene, x, y):
    """What a reader finds by matching the map's colour with the colour bar."""
    bar = scene.color_bar
    stops, shares = np.linspace(0, 1, len(bar.colors)), np.linspace(0, 1, 400)
    channels = np.transpose([ImageColor.getrgb(color) for color in bar.colors])
    ramp = np.column_stack([np.interp(shares, stops, channel) for channel in channels])
    return bar.axis.at(shares[np.abs(ramp - pixel(scene.pane, x, y)[:3]).sum(axis=1).argmin()])


def reading(pane, x, y):
    found = pane.read(Point(x, y, 0.01, 0.01))
    return found and (found.title, {entry.label: entry.value for entry in found.entries})


def tick(axis, label):
    return axis.ticks[axis.labels.index(label)]


@pytest.mark.parametrize("interaction", [False, True])
def test_colour_bar_and_readout_give_each_cells_value(interaction):
    joint, scene = scene_of(
        lambda X: 3 * X.x1 + X.x2 + 2 * X.x1 * X.x2, X, "x1", "x2", interaction=interaction
    )
    values = joint.interaction if interaction else joint.pdp
    for a, b in [(1, 9), (10, 2), (5, 5)]:
        x, y = joint.grids[0][a], joint.grids[1][b]
        assert value_by_color(scene, x, y) == pytest.approx(values[a, b], abs=np.ptp(values) / 30)
        average, part, _ = map(float, reading(scene.pane, x, y)[1].values())
        assert [average, part] == pytest.approx(
            [joint.pdp[a, b], joint.interaction[a, b]], abs=0.01
        )
    assert scene.color_bar.axis.at(scene.color_bar.zero) == pytest.approx(0)
    assert "dice-zero" in scene.color_bar.html(400)


def test_a_colour_bar_far_from_zero_marks_none():
    assert scene_of(lambda X: 50 + X.x1, X, "x1", "x2")[1].color_bar.zero is None


def test_blanks_get_a_strip_of_their_own():
    holes = X.assign(x2=X["x2"].mask(X.index % 4 == 0))
    _, scene = scene_of(lambda X: X.x1 + 7 * X.x2.isna(), holes, "x1", "x2")
    at = tick(scene.pane.y, "missing")
    assert value_by_color(scene, 0.0, at) == pytest.approx(7, abs=0.5)
    title, values = reading(scene.pane, 0.0, at)
    assert title.split()[-3:] == ["x2", "=", "missing"]
    assert int(values["rows here"]) > 0
    gap = holes["x2"].max() + 0.02
    assert pixel(scene.pane, 0.0, gap)[3] == 0
    assert reading(scene.pane, 0.0, gap) is None
    assert "beyond" not in scene.footer


def test_a_skewed_feature_is_read_at_its_ticks():
    skewed = X.assign(x2=np.exp(6 * X["x2"]))
    _, scene = scene_of(lambda X: np.log10(X.x2) + 0 * X.x1, skewed, "x1", "x2")
    assert "log" in scene.pane.y.title
    for label in ("0.1", "10"):
        found = value_by_color(scene, 0.0, tick(scene.pane.y, label))
        assert found == pytest.approx(np.log10(float(label)), abs=0.35)


def test_the_key_tells_the_truth_about_every_dot():
    clumped = table(3000) ** 3
    _, scene = scene_of(lambda X: X.x1 * X.x2, clumped, "x1", "x2")
    pane, total = scene.pane, 0
    assert len(pane.marks) == len(pane.legend) == 3
    for mark, key in zip(pane.marks, pane.legend, strict=True):
        ends = [int(end) for end in key.label.split()[0].split("–")]
        low, high = ends[0], np.inf if "more" in key.label else ends[-1]
        counts = [
            int(reading(pane, x, y)[1]["rows here"].replace(",", ""))
            for x, y in zip(mark.path.x[::3], mark.path.y[::3], strict=True)
        ]
        assert low <= min(counts) <= max(counts) <= high
        assert key.ink.width == mark.ink.width
        total += sum(counts)
    assert total == len(clumped)


def test_rows_beyond_the_axes_get_a_note_and_no_dot():
    diagonal = X.assign(x2=X["x1"].where(X["x1"] < 0.95, 0))
    joint, scene = scene_of(lambda X: X.x1 * X.x2, diagonal, "x1", "x2", percentiles=(0.05, 0.95))
    assert max(np.nanmax(np.abs(path.x - path.y)) for path in scene.pane.paths.values()) < 0.3
    inside = [
        diagonal[n].between(*g[[0, -1]]) for n, g in zip(joint.features, joint.grids, strict=True)
    ]
    assert f"{1 - np.mean(inside[0] & inside[1]):.0%} of rows lie beyond the axes" in scene.footer


def test_levels_are_ordered_by_effect_and_keep_their_values():
    _, scene = scene_of(
        lambda X: X["shift"].map(SHIFTS).astype(float), WITH_SHIFT, "shift", "x1", as_lines=False
    )
    assert scene.pane.x.labels == ("night", "day", "late")
    for level, value in SHIFTS.items():
        assert value_by_color(scene, tick(scene.pane.x, level), 0.0) == pytest.approx(
            value, abs=0.2
        )


@pytest.mark.parametrize("pair", [("x1", "shift"), ("shift", "x1")])
def test_a_number_and_a_few_levels_are_lines(pair):
    _, scene = scene_of(by_shift, WITH_SHIFT, *pair)
    assert (scene.pane.x.title, scene.pane.picture, scene.color_bar) == ("x1", None, None)
    lines = {m.label.removeprefix("shift = "): m.path for m in scene.pane.marks if m.label}
    for level, slope in SHIFTS.items():
        np.testing.assert_allclose(lines[level].y, slope * lines[level].x, atol=1e-12)
    values = reading(scene.pane, 5.0, 0.0)[1]
    assert float(values["shift = late"]) == pytest.approx(3 * X["x1"].max(), abs=0.01)


def test_a_line_is_dashed_where_its_level_has_no_rows():
    apart = X.assign(shift=np.where(X["x1"] > 0, "late", "night"))
    pane = scene_of(by_shift, apart, "x1", "shift")[1].pane
    solid = next(mark.path for mark in pane.marks if mark.label.endswith("late"))
    assert solid.x[np.isfinite(solid.y)].min() > -0.2
    assert "no such rows" in [key.label for key in pane.legend]
    assert sum(mark.ink.dashed and np.isfinite(mark.path.y).any() for mark in pane.marks) == 2


def test_the_sentence_gives_the_strength_in_the_predictions_units():
    signs = pd.DataFrame({"a": [-1, -1, 1, 1], "b": [-1, 1, -1, 1]})
    sentence = scene_of(lambda X: 1000 * (X.a + 2 * X.a * X.b), signs, "a", "b")[1].sentence
    assert sentence.startswith("Strong interaction")
    assert "2,000" in sentence
    assert "H² = 0.80" in sentence


def test_a_logistic_regression_has_only_its_link():
    model = LogisticRegression().fit(X, X.x1 + X.x2 + 0.2 * X.x3 > 0)
    sentence = scene_of(model, X, "x1", "x2")[1].sentence
    assert sentence.startswith("Only the link")
    assert "log-odds" in sentence


def test_an_unjudged_pair_gives_nothing_away():
    _, scene = scene_of(lambda X: X.x1 * X.x2, X, "x1", "x2", judged=False, choice="x2 is best")
    assert scene.sentence.endswith("?")
    assert "best" not in scene.footer
    assert not any("interaction" in label for label in reading(scene.pane, 0.5, 0.5)[1])


@pytest.mark.parametrize(("size", "grade"), [(0.02, "Slight"), (0.4, "Some"), (2, "Strong")])
def test_the_grade_follows_the_size(size, grade):
    _, scene = scene_of(lambda X: X.x1 + X.x2 + size * X.x1 * X.x2, X, "x1", "x2")
    assert scene.sentence.startswith(grade)
