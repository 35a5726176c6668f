"""Which controls there are, when they are enabled, and what they say."""

import numpy as np
import pandas as pd
import pytest
import traitlets
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression, PoissonRegressor

from tests.ui.probes import button, control, criss_cross, descendants, problem, table, words

X = table()


def controls_on_screen(w):
    return [each for each in descendants(w) if "dice-control" in each._dom_classes]


def test_it_opens_on_the_feature_that_matters_most(make):
    assert make(lambda X: X["x1"] + 9 * X["x3"], X).feature == "x3"


@pytest.mark.parametrize("tab", ["feature", "overview", "pair"])
def test_no_controls_means_none(make, tab):
    model = LogisticRegression(C=100).fit(X, X["x1"] + X["x2"] > 0)
    w = make({"a": model, "b": model}, X, controls=[], tabs=[tab])
    assert controls_on_screen(w) == []
    assert button(w, "Show log-odds") is None


@pytest.mark.parametrize(
    ("traits", "disabled"),
    [
        ({"feature": "x2"}, set()),
        ({"feature": "x1"}, {"between"}),
        ({"feature": "x2", "zoom": (0, 0.5)}, {"percentiles"}),
        ({"feature": "x2", "grid": [0, 0.5, 1]}, {"percentiles", "grid_resolution"}),
        ({"feature": "x2", "show_slopes": True}, {"centered"}),
        ({"feature": "hour"}, {"percentiles", "between"}),
        ({"feature": "kind"}, {"percentiles", "grid_resolution", "window", "between"}),
    ],
)
def test_a_control_that_would_do_nothing_is_disabled(make, traits, disabled):
    mixed = X.assign(hour=np.arange(400) % 24, kind=["a", "b", "c", "d"] * 100)
    w = make(criss_cross, mixed, **traits)
    control(w, "more").value = True
    names = {each._dom_classes[1] for each in controls_on_screen(w) if each.disabled}
    assert names == {f"dice-{name}" for name in disabled}


def test_the_percentile_handles_reach_none_and_explain_themselves_when_they_meet(make):
    w = make(criss_cross, X, percentiles=(0.1, 0.9))
    control(w, "more").value = True
    control(w, "percentiles").value = (0.5, 0.5)
    assert problem(w) == "Too few values lie between the handles. Move them further apart."
    assert control(w, "percentiles").value == w.percentiles == (0.1, 0.9)
    control(w, "percentiles").value = (0, 1)
    assert (w.percentiles, problem(w)) == (None, "")


def test_a_positive_prediction_can_be_seen_on_a_log_scale(make):
    w = make(lambda X: np.exp(2 * X["x1"] + 2 * X["x2"]), X, feature="x1")
    control(w, "scale").index = 1
    assert (w.scale, w.effect.verdict) == ("log", "reliable")


def test_the_control_shows_the_log_where_that_is_the_link_of_a_committee(make):
    model = VotingRegressor([("glm", PoissonRegressor())]).fit(X, np.exp(X["x1"] + X["x2"]))
    w = make(model, X, feature="x1", scale="link")
    assert (control(w, "scale").label, w.effect.quantity) == ("log", "log prediction")


def test_the_search_leaves_the_colour_list_whole(make):
    w = make(criss_cross, X, feature="x1", search="3")
    assert [label for label, _ in control(w, "feature").options] == ["x1", "x3"]
    assert [label for label, _ in control(w, "color_by").options] == ["none", "x1", "x2", "x3"]


def test_the_colour_may_be_one_value_for_each_row(make):
    sex = pd.Series(np.where(X["x3"] > 0, "f", "m"), name="sex")
    w = make(criss_cross, X, feature="x2", color_by=sex)
    assert (control(w, "color_by").label, problem(w)) == ("sex", "")
    with pytest.raises(ValueError, match="400 rows"):
        w.color_by = sex[:10]
    control(w, "color_by").label = "x1"
    assert w.color_by == "x1"


def test_what_needs_y_is_offered_only_with_it(make):
    model, y = LinearRegression().fit(X, X["x1"]), X["x1"]
    w = make(model, X)
    control(w, "more").value = True
    assert control(w, "show_observed") is control(w, "show_evidence") is None
    with pytest.raises(ValueError, match="y="):
        w.show_evidence = True
    w.refresh(y=y)
    control(w, "show_observed").value = True
    assert w.show_observed


def test_the_status_names_the_rule_of_a_selection_until_that_changes(make):
    w = make(criss_cross, X, feature="x2")
    rule = w.explainer.regions("x2")[0].rule
    button(w, f"Select the rows where {rule}").click()
    w.feature = "x1"
    assert f"rows selected: {rule}" in words(w._screen.status.view)
    w.selection = [1, 2]
    w.wait()
    assert words(w._screen.status.view) == "2 rows selected"


def test_each_new_feature_hides_its_verdict_again(make):
    w = make(criss_cross, X, feature="x2", show_verdict=False)
    for feature in ("x3", "x2"):
        button(w, "Show the verdict").click()
        assert "Misleading" in words(w)
        w.feature = feature
        w.wait()
        assert "Misleading" not in words(w)
    w.show_verdict = True
    w.feature = "x3"
    assert w.show_verdict


@pytest.mark.parametrize("linked", [("feature", "grid"), ("grid", "feature")])
@pytest.mark.parametrize("assigned", [("feature", "grid"), ("grid", "feature")])
def test_a_feature_and_its_grid_can_be_linked_and_assigned_in_any_order(make, linked, assigned):
    mixed = X.assign(kind=["a", "b", "c", "d"] * 100)
    first, second = (make(criss_cross, mixed, feature="x1", grid=[0, 1]) for _ in range(2))
    for name in linked:
        traitlets.link((first, name), (second, name))
    with first.hold_trait_notifications():
        for name in assigned:
            setattr(first, name, {"feature": "kind", "grid": ["a", "c"]}[name])
    assert [list(w.effect.grid) for w in (first, second)] == [["a", "c"]] * 2

    second.feature = "x2"
    assert [(w.feature, w.grid) for w in (first, second)] == [("x2", None)] * 2
