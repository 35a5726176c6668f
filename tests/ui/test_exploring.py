"""Partners, subgroups, rows, the overview, pairs and several models."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from tests.ui.probes import (
    Watched,
    button,
    control,
    criss_cross,
    drawn,
    markup,
    pane,
    problem,
    table,
    words,
)

X = table()


def test_a_partner_colours_the_cloud_and_a_second_click_undoes_it(make):
    w = make(criss_cross, X, feature="x2")
    button(w, "Colour the curves by x3").click()
    assert w.color_by == "x3"
    assert "x3:" in words(w)
    button(w, "Colour the curves by x3").click()
    assert w.color_by is None


def test_partners_are_ranked_for_the_chosen_range(make):
    def two_sided(X):
        return np.minimum(X["x1"], 0) * X["x2"] + np.maximum(X["x1"], 0) * X["x3"]

    w = make(two_sided, X, feature="x1")
    for between, blamed, cleared in [((-1, -0.1), "x2", "x3"), ((0.1, 1), "x3", "x2")]:
        w.between = between
        w.wait()
        assert button(w, f"Colour the curves by {blamed}")
        assert not button(w, f"Colour the curves by {cleared}")


def test_a_subgroup_selects_positions_in_a_sampled_table_with_a_repeating_index(make):
    repeating = X.set_axis([7, 8] * 200)
    w = make(criss_cross, repeating, feature="x2", max_rows=150)
    region = w.explainer.regions("x2")[0]
    button(w, f"Select the rows where {region.rule}").click()

    assert w.selection == np.flatnonzero(repeating.eval(region.rule)).tolist()
    assert set(region.rows) == set(w.selection) & set(w.effect.rows)
    assert len(w.selection) > 150
    np.testing.assert_allclose(drawn(w, "ice", "selected")[1], region.effect.pdp, atol=1e-9)


def test_a_selection_survives_a_new_feature_and_can_be_cleared(make):
    weights = np.arange(400.0)
    w = make(criss_cross, X, selection=X["x3"] > 0, sample_weight=weights)
    w.feature = "x2"
    w.wait()
    assert w.selection == np.flatnonzero(X["x3"] > 0).tolist()
    expected = np.average(w.effect.ice[w.selection], axis=0, weights=weights[w.selection])
    np.testing.assert_allclose(drawn(w, "pdp", "selected")[1], expected, atol=1e-9)

    button(w, "Clear").click()
    assert w.selection == []
    assert not len(drawn(w, "pdp", "selected")[1])


def test_selected_rows_outside_the_sample_are_kept_and_counted(make):
    w = make(criss_cross, X, max_rows=100, selection=range(400))
    assert len(w.selection) == 400
    assert "400 rows selected, 100 of them in the sample" in words(w)


def test_a_row_is_drawn_marked_and_listed(make):
    w = make(criss_cross, X.set_axis([f"id{n}" for n in range(400)]), feature="x2", row=5)
    np.testing.assert_allclose(drawn(w, "ice", "row")[1], w.effect.ice[5], atol=1e-9)
    x, y = drawn(w, "ice", "own value")
    np.testing.assert_allclose([x[0], y[0]], [X["x2"][5], criss_cross(X)[5]])
    assert "Row 5 (index id5)" in words(w)
    assert f"x3 {X['x3'][5]:.6g}" in words(w)


def names_in_overview(w):
    return w._screen.tabs["overview"].paging.names


def test_the_overview_is_computed_when_opened_and_sorts_filters_and_opens(make):
    model = Watched(lambda X: 9 * X["x1"] + 3 * X["x2"] * X["x3"] + 2 * X["x3"])
    w = make(model, X.assign(same=0))
    calls = model.calls
    w.tab = "overview"
    w.wait()
    assert model.calls > calls
    assert names_in_overview(w) == ["x2", "x3", "x1", "same"]
    assert "nothing to vary" in words(w)

    calls, plain = model.calls, markup(w)
    w.selection = range(50)
    assert markup(w).count("<path") == plain.count("<path") + 3
    w.sort_by = "importance"
    assert names_in_overview(w) == ["x1", "x3", "x2", "same"]
    w.search = "3"
    assert names_in_overview(w) == ["x3"]
    assert model.calls == calls

    button(w, "Open x3").click()
    assert (w.tab, w.feature) == ("feature", "x3")


def test_a_wide_overview_comes_in_pages(make):
    wide = pd.DataFrame(np.random.default_rng(0).random((30, 60)))
    w = make(lambda X: X @ np.arange(60), wide, tab="overview", grid_resolution=5)
    first = names_in_overview(w)
    button(w, "Next").click()
    assert len(first) == len(names_in_overview(w)) == 24
    assert not set(first) & set(names_in_overview(w))
    assert "25–48 of 60" in words(w)


def test_the_pair_opens_on_the_strongest_partner(make):
    w = make(lambda X: X["x1"] * X["x3"] + X["x2"], X, feature="x1", tab="pair")
    view = w._screen.tabs["pair"].pane
    assert (view.x.widget.label, view.y.widget.label) == ("x1", "x3")
    assert f"H² = {w.explainer.joint('x1', 'x3').h2:.2f}" in words(w)

    whole = view.image.image
    control(w, "show_interaction").value = True
    assert view.image.image is not whole
    control(w, "other").label = "x2"
    w.wait()
    assert "No interaction (H² = 0)" in words(w)


def test_a_pair_needs_two_features(make):
    assert "two features" in words(make(lambda X: X["x1"], X[["x1"]], tab="pair"))


def test_models_share_controls_and_axes_and_have_a_verdict_each(make):
    w = make(
        {"crossed": criss_cross, "plain": lambda X: X["x2"]}, X, max_rows=200, random_state=None
    )
    w.feature = "x2"
    w.wait()
    assert {name: e.verdict for name, e in w.effects.items()} == {
        "crossed": "misleading",
        "plain": "reliable",
    }
    assert w.effect is w.effects["crossed"]
    np.testing.assert_array_equal(w.effect.rows, w.effects["plain"].rows)
    for name in ("pdp", "ice", "dice"):
        assert pane(w, name, "crossed").y.axis == pane(w, name, "plain").y.axis
    assert "crossed Misleading" in words(w)
    assert "plain Reliable" in words(w)
    assert "crossed Subgroups" in words(w)

    assert button(w, "Colour the curves by x3")
    control(w, "focus").label = "plain"
    w.wait()
    assert not button(w, "Colour the curves by x3")


def test_compared_models_explain_the_same_class(make):
    labels = np.where(X["x1"] > 0, "up", "down")
    first = LogisticRegression().fit(X, labels)

    class Reversed:
        classes_ = first.classes_[::-1]

        def predict_proba(self, X):
            return first.predict_proba(X)[:, ::-1]

    w = make({"first": first, "reversed": Reversed(), "score": criss_cross}, X)
    np.testing.assert_allclose(w.effects["reversed"].ice, w.effects["first"].ice)
    with pytest.raises(ValueError, match="'up'"):
        make(
            {"first": first, "other": LogisticRegression().fit(X, np.where(X["x1"] > 0, "a", "b"))},
            X,
        )


def test_a_failing_model_is_named_and_spoils_no_other(make):
    def fussy(X):
        return np.where(X["x1"] > 1.5, np.nan, X["x1"])

    w = make({"fussy": fussy, "sound": criss_cross}, X, grid=[0, 1, 2])
    assert problem(w).startswith("fussy: ")
    assert "sound Reliable" in words(w) or "sound Negligible" in words(w)
    assert len(drawn(w, "pdp", "pdp", "sound")[0])


@pytest.mark.parametrize(
    ("choose", "cause"),
    [
        (lambda X: X.index[:5], "index labels"),
        (lambda X: (X["x1"] > 0).sort_index(), "another index"),
        (lambda X: (X["x1"] > 0).astype(int), "True and False"),
    ],
)
def test_a_selection_that_could_mean_other_rows_is_refused(make, choose, cause):
    shuffled = X.sample(frac=1, random_state=0)
    with pytest.raises(ValueError, match=cause):
        make(criss_cross, shuffled).selection = choose(shuffled)


def test_weights_show(make):
    w = make(criss_cross, X, feature="x2", sample_weight=X["x1"] > 0)
    for text in ("400 weighted rows", "zero weight", "of the weight"):
        assert text in words(w)


def test_the_small_print_says_what_the_axis_and_the_scale_cut_off(make):
    model = DecisionTreeClassifier().fit(X, X["x1"] > 0)
    w = make(model, X, scale="link", percentiles=(0.05, 0.95))
    assert "10% of rows lie beyond the axis" in words(w)
    assert "100% of log-odds are clipped" in words(w)


def test_a_feature_that_acts_through_its_blanks_stands_out_in_the_overview(make):
    holes = X.assign(x2=X["x2"].where(X["x2"] > -0.4))
    w = make(lambda X: 5 * X["x2"].isna() + X["x3"], holes, tab="overview")
    assert names_in_overview(w) == ["x3", "x2", "x1"]
    assert "missing Matters only if missing" in words(w)
