"""What the widget's panes draw, and what the pointer reads and does on them."""

import io

import numpy as np
import pandas as pd
import pytest
from PIL import Image, ImageColor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.ui.probes import button, control, criss_cross, drawn, pane, problem, table, words

X = table()
NOISE = np.random.default_rng(1).normal(size=400)


def place(view, x, y):
    """As the browser reports a point given in data coordinates."""
    shares = {"x": view.x.axis.share(x), "y": view.y.axis.share(y)}
    return shares | {"width": 640, "height": 212, "view": "test"}


def read(w, name, x, y=0):
    """The readout's title, and its values by label."""
    view, sent = pane(w, name), []
    view.view.send = sent.append
    view.receive({"type": "move", **place(view, x, y)})
    reading = sent[0]["reading"]
    return reading["title"], {entry["label"]: entry["value"] for entry in reading["entries"]}


def drag(w, name, left, right):
    view = pane(w, name)
    view.receive({"type": "drag", "start": place(view, left, 0), **place(view, right, 0)})


def heights(w, name, mark, model=None):
    y = drawn(w, name, mark, model)[1]
    return y[np.isfinite(y)]


def test_every_mark_of_the_scene_is_in_the_figure_and_no_other(make):
    w = make(criss_cross, X, feature="x2", selection=range(50), row=3, show_ale=True, color_by="x3")
    for change in ({}, {"selection": [], "color_by": None}, {"feature": "x3", "row": None}):
        for trait, value in change.items():
            setattr(w, trait, value)
        w.wait()
        for view in (pane(w, name) for name in ("pdp", "ice", "dice")):
            lines = [m for m in view.figure.marks if m is not view.image and len(m.x)]
            marks = [mark for mark in view.pane.marks if len(mark.path.x)]
            assert [(m.colors, m.stroke_width, m.fill_opacities, len(m.x) + 1) for m in lines] == [
                ([m.ink.color], m.ink.width, [m.ink.fill], len(m.path.x)) for m in marks
            ]


def test_the_histogram_has_the_shape_of_the_data(make):
    w = make(criss_cross, X.assign(x1=np.repeat([0, 1, 2, 3], [40, 80, 120, 160])), feature="x1")
    bars = np.ptp(heights(w, "pdp", "histogram").reshape(-1, 5), axis=1)
    np.testing.assert_allclose(bars / bars.max(), [0.25, 0.5, 0.75, 1])


def test_the_support_area_rises_where_rows_are_unlike_the_data(make):
    w = make(criss_cross, X.assign(x2=X["x1"] + X["x2"] / 2), feature="x1")
    unlike = 1 - w.effect.support
    area = heights(w, "pdp", "unsupported")[: len(unlike)] - pane(w, "pdp").y.axis.low
    np.testing.assert_allclose(area / area.max(), unlike / unlike.max(), atol=1e-9)


def test_selected_rows_have_a_band_of_their_own_and_a_count(make):
    w = make(lambda X: X["x1"] * X["x2"], X, feature="x1", selection=X["x2"] > 0, centered=False)
    own = w.effect.of_rows(np.array(w.selection))
    expected = np.append(own.upper, own.lower[::-1])
    np.testing.assert_allclose(heights(w, "ice", "selected band"), expected, atol=1e-9)
    assert f"{len(w.selection)} selected rows" in words(w)


@pytest.mark.parametrize("per_row", [False, True])
def test_groups_get_their_colour_their_own_pdp_and_their_size(make, per_row):
    side = pd.Series(np.where(X["x3"] >= 0, "rising", "falling"), name="side")
    data, by = (X, side) if per_row else (X.assign(side=side), "side")
    w = make(criss_cross, data, feature="x2", color_by=by)
    view = pane(w, "ice")
    image = Image.open(io.BytesIO(view.image.image.value)).convert("RGBA")
    for index, (label, column) in enumerate([("falling", 0), ("rising", -1)]):
        pixels = np.asarray(image)[:, column]
        color = ImageColor.getrgb(view.lines[f"group {index}"].colors[0])
        assert tuple(pixels[pixels[:, 3] > 0][0, :3]) == color
        expected = w.effect.ice[side == label].mean(axis=0)
        np.testing.assert_allclose(heights(w, "pdp", f"group {index}"), expected, atol=1e-9)
        assert f"{label} ({(side == label).sum()} rows)" in words(w)


def test_the_centre_box_shows_the_automatic_choice_and_overrules_it(make):
    w = make(lambda X: 30 * X["x1"] + X["x2"] * (2 + X["x3"]), X, feature="x2")
    assert (w.centered, control(w, "centered").value) == (None, True)
    assert heights(w, "ice", "pdp")[0] == pytest.approx(0, abs=1e-9)
    control(w, "centered").value = False
    np.testing.assert_allclose(heights(w, "ice", "pdp"), w.effect.pdp)


def test_compared_models_are_centred_and_ordered_alike(make):
    kinds = X.assign(kind=np.resize(list("abc"), 400))
    models = {
        "first": lambda X: X["kind"].map({"a": 3, "b": 0, "c": 1}) + 0 * X["x1"],
        "second": lambda X: X["kind"].map({"a": 3, "b": 1, "c": 0.5}) + 99 * X["x1"],
    }
    w = make(models, kinds, feature="kind")
    for model in models:
        assert pane(w, "dice", model).x.axis.labels == ("b", "c", "a")
        assert "centred" in pane(w, "ice", model).caption.value


def test_a_drag_over_sorted_levels_ranks_the_partners_of_just_those(make):
    def model(X):
        mixed = X["x1"] * (X["kind"] == "a") + X["x2"] * (X["kind"] == "b")
        return X["kind"].map({"a": 0, "b": 2, "c": 0.5, "d": 1}) + 4 * mixed

    w = make(model, X.assign(kind=np.resize(list("abcd"), 400)), feature="kind")
    drag(w, "dice", -0.3, 1.3)
    w.wait()
    assert w.between == {"a", "c"}
    assert button(w, "Colour the curves by x1")
    assert not button(w, "Colour the curves by x2")
    assert np.unique(drawn(w, "dice", "between")[0].round(6))[:2].tolist() == [-0.5, 1.5]


def test_each_pane_reads_out_its_values_without_changing_anything(make):
    w = make(criss_cross, X, feature="x2", grid=np.linspace(-1, 1, 21), centered=False)
    changes = []
    w.observe(changes.append)
    title, values = read(w, "pdp", 0.52)
    assert title == "x2 = 0.5"
    assert float(values["PDP"]) == pytest.approx(w.effect.pdp[15], abs=0.01)
    assert values["rows near here"] == str(X["x2"].between(0.45, 0.55).sum())
    _, values = read(w, "dice", 0.52)
    assert float(values["std of d-ICE, per unit"]) == pytest.approx(w.effect.dice_std[15], abs=0.02)
    assert values["rows that rise"] == f"{(X['x3'] >= 0).mean():.0%}"
    _, values = read(w, "ice", 0.5, w.effect.ice[7, 15])
    assert float(values["row 7"]) == pytest.approx(w.effect.ice[7, 15], abs=0.1)
    assert not changes


def test_a_drag_zooms_onto_a_finer_grid_and_a_button_comes_back(make):
    w = make(criss_cross, X, feature="x2")
    whole = w.effect.grid
    assert not button(w, "Zoom out")
    drag(w, "pdp", 0.4, 0.1)
    w.wait()
    assert w.zoom == pytest.approx((0.1, 0.4))
    assert np.median(np.diff(w.effect.grid)) < np.median(np.diff(whole)) / 3
    assert 0.09 < pane(w, "dice").x.axis.low < pane(w, "dice").x.axis.high < 0.41
    button(w, "Zoom out").click()
    np.testing.assert_array_equal(w.effect.grid, whole)


def test_a_drag_over_no_values_leaves_the_axis_as_it_is(make):
    w = make(criss_cross, X.assign(x2=X["x2"] + 3 * np.sign(X["x2"])), feature="x2")
    drag(w, "pdp", -1, 1)
    assert (w.zoom, problem(w)) == (None, "")


@pytest.mark.parametrize("side", [-1, 1])
def test_a_row_whose_value_is_off_the_axis_gets_an_arrow_at_that_end(make, side):
    row = int((side * X["x2"]).argmax())
    w = make(criss_cross, X, feature="x2", grid=np.linspace(-0.5, 0.5, 20), row=row)
    assert drawn(w, "ice", "off the axis")[0][0] == pytest.approx(side / 2)
    assert "is not on the axis" in words(w)


def test_all_classes_can_be_seen_together(make):
    labels = np.array(["low", "mid", "high"])[np.digitize(X["x1"], [-0.3, 0.3])]
    w = make(LogisticRegression().fit(X, labels), X, feature="x1", target="mid", all_outputs=True)
    for mark, label in [("output 0", "high"), ("output 1", "low"), ("pdp", "mid")]:
        expected = w.explainer.effect("x1", target=label).pdp
        np.testing.assert_allclose(heights(w, "pdp", mark), expected, atol=1e-9)
        assert label in pane(w, "pdp").caption.value


def test_observed_and_predicted_means_stand_in_the_slots_of_their_levels(make):
    kinds = X.assign(kind=np.resize(list("abc"), 400))
    worth = kinds["kind"].map({"a": 5, "b": 0, "c": 2})
    y = worth + NOISE + 1

    def model(X):
        return X["kind"].map({"a": 5, "b": 0, "c": 2})

    w = make(model, kinds, feature="kind", y=y, show_observed=True)
    for mark, values in [("observed", y), ("predicted", worth)]:
        x, means = (part[::3] for part in drawn(w, "pdp", mark))
        np.testing.assert_allclose(
            means[x.argsort()], values.groupby(kinds["kind"]).mean()[list("bca")], atol=1e-9
        )


def test_a_model_without_skill_says_so_above_its_verdict(make):
    w = make(criss_cross, X, feature="x2", y=NOISE)
    assert 0 <= words(w).find("no better than its mean") < words(w).find("Misleading")
    assert "no better" not in words(make(criss_cross, X, y=criss_cross(X) + NOISE))


def test_refits_come_on_request_and_bring_a_floor_an_interval_and_a_sentence(make):
    y = criss_cross(X) + NOISE
    model = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, y)
    assert not button(make(model, X, feature="x2"), "Real or noise?")
    w = make(model, X, feature="x2", y=y)
    assert not len(heights(w, "dice", "noise floor"))
    button(w, "Real or noise?").click()
    w.wait()
    evidence = w.explainer.evidence("x2")
    size = len(evidence.upper)
    np.testing.assert_allclose(heights(w, "pdp", "interval")[:size], evidence.upper, atol=1e-9)
    np.testing.assert_allclose(
        heights(w, "dice", "noise floor")[:size], evidence.noise_floor, atol=1e-9
    )
    assert evidence.sentence in words(w)
    assert not button(w, "Real or noise?")


def test_a_link_only_verdict_leads_to_the_scale_where_the_curves_are_parallel(make):
    linear = LinearRegression().fit(X, 2 * X["x1"] + X["x2"])

    def model(X):
        return np.exp(linear.predict(X))

    w = make(model, X, feature="x1")
    name = w.explainer.subject.scales(0)["log"]
    assert not button(make(model, X, feature="x1", controls=[]), f"Show {name}")
    button(w, f"Show {name}").click()
    assert (w.scale, w.effect.verdict) == ("log", "reliable")


def test_a_note_on_one_of_several_models_names_it(make):
    sure, calm = DecisionTreeClassifier(), LogisticRegression()
    models = {"calm": calm.fit(X, X["x1"] > 0), "sure": sure.fit(X, X["x1"] > 0)}
    assert "sure: 100% of log-odds are clipped" in words(make(models, X, scale="link"))
