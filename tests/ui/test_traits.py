from inspect import signature

import ipywidgets
import numpy as np
import pandas as pd
import pytest
import traitlets
from sklearn.linear_model import LinearRegression, LogisticRegression

from dice_widget import DiceExplainer, DiceWidget
from dice_widget.ui.traits import TRAITS
from tests.ui.probes import (
    Watched,
    button,
    control,
    criss_cross,
    drawn,
    pane,
    problem,
    table,
    words,
)

X = table()


def picture(w):
    """The bytes of the cloud's image and of the lines over it."""
    marks = [mark for name in ("pdp", "ice") for mark in pane(w, name).lines.values()]
    return [bytes(pane(w, "ice").image.image.value), *(mark.y.tobytes() for mark in marks)]


def test_the_panes_draw_the_effect(make):
    w = make(criss_cross, X, feature="x3")
    effect = DiceExplainer(criss_cross, X).effect("x3")

    np.testing.assert_array_equal(w.effect.ice, effect.ice)
    for name in ("pdp", "ice"):
        np.testing.assert_allclose(drawn(w, name, "pdp"), [effect.grid, effect.pdp], atol=1e-9)
    band = np.append(effect.upper, effect.lower[::-1])
    np.testing.assert_allclose(drawn(w, "ice", "band")[1], band, atol=1e-9)
    np.testing.assert_allclose(drawn(w, "dice", "spread")[1][:100], effect.dice_std, atol=1e-9)
    assert effect.summary() in words(w)


@pytest.mark.parametrize(
    ("trait", "value"),
    [
        ("sigma", 1),
        ("window", "step"),
        ("window", 0.2),
        ("centered", True),
        ("color_by", "x1"),
        ("show_ale", True),
        ("show_slopes", True),
        ("selection", [1, 2, 3]),
        ("row", 7),
    ],
)
def test_a_change_of_looks_redraws_without_the_model(make, trait, value):
    model = Watched()
    w = make(model, X, feature="x3")
    before, calls = picture(w), model.calls

    setattr(w, trait, value)
    w.wait()

    assert picture(w) != before
    assert model.calls == calls
    assert not problem(w)


def test_the_band_moves_without_a_new_cloud(make):
    w = make(criss_cross, X, feature="x2")
    image = pane(w, "ice").image.image
    w.sigma = 3
    assert pane(w, "ice").image.image is image


@pytest.mark.parametrize(
    ("trait", "value", "cause"),
    [
        ("feature", "x9", "closest"),
        ("grid_resolution", 1, "grid_resolution"),
        ("grid_resolution", 10**6, "grid_resolution"),
        ("percentiles", (0.9, 0.1), "percentiles"),
        ("grid", ["a", "b"], "'a'"),
        ("window", 2, "window"),
        ("sigma", -1, "sigma"),
        ("target", "cat", "cat"),
        ("scale", "log", "scale"),
        ("color_by", "x9", "closest"),
        ("between", (5, 6), "between"),
        ("selection", [400], "400 rows"),
        ("selection", [0.5], "whole numbers"),
        ("row", -1, "row"),
        ("tab", "plot", "'overview'"),
        ("panes", [], "at least one"),
        ("controls", ["sigmas"], "'sigma'"),
    ],
)
def test_a_bad_value_raises_at_once_and_changes_nothing(make, trait, value, cause):
    with pytest.raises(ValueError, match=cause):
        DiceWidget(criss_cross, X, **{trait: value})
    w = make(criss_cross, X)
    before = getattr(w, trait)
    with pytest.raises(traitlets.TraitError, match=cause):
        setattr(w, trait, value)
    assert getattr(w, trait) == before


def test_a_misspelt_keyword_is_an_error():
    with pytest.raises(TypeError, match="Did you mean 'centered'"):
        DiceWidget(criss_cross, X, centred=True)


def test_every_trait_and_explainer_keyword_is_in_the_signature_with_its_default(make):
    keywords, w = signature(DiceWidget).parameters, make(criss_cross, X)
    for name, parameter in signature(DiceExplainer).parameters.items():
        assert keywords[name].default == parameter.default
    for name in (name for name in TRAITS if not name.startswith("_")):
        assert keywords[name].default in (None, getattr(w, name))
    assert all(name in DiceWidget.__doc__ for name in keywords)


def test_controls_and_traits_follow_each_other(make):
    w = make(criss_cross, X)
    control(w, "more").value = True
    control(w, "feature").label = "x2"
    control(w, "window").label = "step"
    assert (w.feature, w.window) == ("x2", "step")

    w.feature, w.sigma, w.grid_resolution = 2, 1.25, 37
    labels = [control(w, name).label for name in ("feature", "sigma", "grid_resolution")]
    assert labels == ["x3", "1.25", "37"]


@pytest.mark.parametrize("by_control", [False, True])
def test_a_new_feature_drops_what_was_in_the_old_units(make, by_control):
    mixed = X.assign(kind=np.where(X["x1"] > 0, "a", "b"))
    w = make(criss_cross, mixed, feature="x2", grid=np.linspace(0, 1, 5), between=(0, 0.5))
    assert len(w.effect.grid) == 5
    if by_control:
        control(w, "feature").label = "kind"
    else:
        w.feature = "kind"
    assert (w.grid, w.between, list(w.effect.grid)) == (None, None, ["a", "b"])


def test_a_grid_that_comes_with_its_feature_stays(make):
    w = make(criss_cross, X)
    with w.hold_trait_notifications():
        w.feature, w.grid = "x2", [0, 0.5]
    assert list(w.effect.grid) == [0, 0.5]


def test_a_constant_column_is_listed_and_refused(make):
    w = make(criss_cross, X.assign(same=1)[["same", *X]], feature="x1")
    control(w, "feature").label = "same (nothing to vary)"
    assert "nothing to vary" in problem(w)
    assert (w.feature, control(w, "feature").label) == ("x1", "x1")
    w.feature = "x2"
    assert not problem(w)


def test_pickers_appear_only_where_there_is_a_choice(make):
    regression = make(LinearRegression().fit(X, X["x1"]), X)
    assert [control(regression, name) for name in ("target", "scale", "search")] == [None] * 3

    outputs = make(LinearRegression().fit(X, X[["x1", "x2"]]), X)
    assert control(outputs, "target").description == "output"

    classes = make(LogisticRegression().fit(X, np.where(X["x1"] > 0, "up", "down")), X)
    control(classes, "target").label = "down"
    assert classes.effect.quantity == "probability of down"


def test_the_picker_of_a_wide_table_can_be_searched(make):
    wide = pd.DataFrame(np.random.default_rng(0).random((30, 500))).add_prefix("sensor ")
    w = make(lambda X: X["sensor 0"], wide)
    assert len(control(w, "feature").options) == 500
    control(w, "search").value = "SENS 499"
    assert [label for label, _ in control(w, "feature").options] == ["sensor 0", "sensor 499"]
    control(w, "feature").index = 1
    assert w.feature == "sensor 499"


def test_a_link_only_verdict_offers_the_link_scale(make):
    w = make(LogisticRegression(C=100).fit(X, X["x1"] + X["x2"] > 0), X)
    assert w.effect.verdict == "link-only"
    button(w, "Show log-odds").click()
    w.wait()
    assert (w.scale, w.effect.verdict) == ("link", "reliable")
    assert not drawn(w, "dice", "spread")[1].any()


def test_the_sample_is_always_mentioned(make):
    w = make(criss_cross, X, max_rows=100)
    for tab in w.tabs:
        w.tab = tab
        w.wait()
        assert "random sample of 100 of 400 rows" in words(w)


def test_a_teacher_chooses_what_appears(make):
    w = make(criss_cross, X, controls=["sigma"], panes=["ice"], tabs=["feature"])
    names = ("tab", "feature", "more", "drag_to_select", "sigma")
    assert [name for name in names if control(w, name)] == ["sigma"]
    assert "ICE" in words(w)
    assert not any(text in words(w) for text in ("Average", "rows disagree", "Interacts"))


def test_a_hidden_verdict_gives_nothing_away_until_asked(make):
    w = make(criss_cross, X, feature="x3", show_verdict=False)
    assert not len(drawn(w, "ice", "unreliable")[0])
    for tab in ("overview", "pair", "feature"):
        w.tab = tab
        w.wait()
        assert not any(text in words(w).lower() for text in ("misleading", "interacts", "h²"))
    button(w, "Show the verdict").click()
    assert "Misleading" in words(w)
    assert len(drawn(w, "ice", "unreliable")[0])


def test_widgets_are_independent_until_linked(make):
    first, second = (make(criss_cross, X, feature="x1") for _ in range(2))
    first.feature, first.selection = "x2", [3]
    assert (second.feature, second.selection) == ("x1", [])

    slider = ipywidgets.FloatSlider(1.0)
    traitlets.link((first, "selection"), (second, "selection"))
    traitlets.link((slider, "value"), (second, "sigma"))
    second.selection, slider.value = np.array([9, 4]), 0.5
    assert (first.selection, first.sigma, second.effect.sigma) == ([4, 9], 2, 0.5)


def test_a_range_that_the_grid_leaves_is_dropped(make):
    w = make(criss_cross, X, between=(0.7, 0.85))
    w.percentiles = (0.3, 0.6)
    assert w.between is None


def test_the_effect_follows_traits_whose_notifications_are_held(make):
    w = make(criss_cross, X)
    with w.hold_trait_notifications():
        w.feature = "x2"
        assert w.effect.feature == "x2"


def test_a_link_to_a_closed_widget_does_no_harm(make):
    first, second = (make(criss_cross, X, feature="x1") for _ in range(2))
    traitlets.link((first, "feature"), (second, "feature"))
    second.close()
    first.feature = "x2"
    assert first.effect.feature == "x2"
