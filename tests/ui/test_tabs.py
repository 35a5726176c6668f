"""The Overview and Pair tabs, and the side column."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeRegressor

from dice_widget.analysis.evidence.skill import skill_warning
from dice_widget.analysis.text import HEADLINES
from dice_widget.analysis.whole_model import additivity_of, interactions_of
from dice_widget.scene.drawing.palette import GREY
from dice_widget.scene.overview_tab import gallery
from tests.ui.probes import button, criss_cross, markup, table, words

X = table()


def two_pairs(X):
    return 3 * X["x2"] * X["x3"] + X["x1"] * X["x2"]


def pair_on_screen(w):
    pane = w._screen.tabs["pair"].pane
    return pane.x.widget.label, pane.y.widget.label


def test_the_overview_leads_with_the_most_hidden_pattern_under_the_additivity(make):
    w = make(lambda X: X.x1 * (9 + 9 * X.x2) + X.x3 * X.x2 / 2, X, tab="overview")
    assert w._screen.tabs["overview"].paging.names[-1] == "x3"
    assert (
        f"explain {additivity_of(w.explainer.subject, 0, 'response'):.0%} of this model" in words(w)
    )


def test_the_pink_line_is_explained_once_there_is_one(make):
    w = make(criss_cross, X, tab="overview")
    assert "selected rows" not in words(w)
    w.selection = range(30)
    assert "PDP of the selected rows" in words(w)


def test_every_page_gets_its_plots_though_few_are_kept(make, monkeypatch):
    monkeypatch.setattr(gallery, "THUMBNAIL_BYTES", 1)
    wide = pd.DataFrame(np.random.default_rng(0).random((30, 27)))
    w = make(lambda X: X @ np.arange(1, 28), wide, tab="overview", grid_resolution=3)
    for label, n_cards in [("Next", 3), ("Previous", 24)]:
        button(w, label).click()
        w.wait()
        assert markup(w).count("<image") == n_cards


def test_a_click_in_the_ranking_opens_that_pair(make):
    w = make(two_pairs, X, feature="x1", tab="pair")
    strongest = interactions_of(w.explainer.subject, 0, "response").frame.iloc[0]
    listed = re.search(r"x2 × x3 (\S+) (\S+) x1 × x2", words(w))
    assert list(map(float, listed.groups())) == pytest.approx(list(strongest), abs=0.05)
    assert "x1 × x3" not in words(w)
    button(w, "Open x2 × x3").click()
    w.wait()
    assert (w.feature, w.other) == pair_on_screen(w) == ("x2", "x3")


@pytest.mark.parametrize("other", [None, "x3"])
def test_no_feature_is_called_a_partner_that_is_none(make, other):
    w = make(lambda X: 9 * X.x2 + X.x3, X, feature="x3", other=other, tab="pair")
    assert pair_on_screen(w) == ("x3", "x2")
    assert "x3 has no partner" in words(w)
    assert "strongest partner" not in words(w)
    assert ("paired with itself" in words(w)) == (other is not None)


@pytest.mark.parametrize(
    ("tab", "verdict"), [("overview", "Misleading"), ("pair", "Strong interaction")]
)
def test_a_student_can_get_the_verdict_and_not_before(make, tab, verdict):
    w = make(criss_cross, X, feature="x2", tabs=[tab], show_verdict=False, controls=[])
    hints = [*HEADLINES.values(), "hides", "hidden", "explain", "H²", "partner", "Strong"]
    assert [hint for hint in hints if hint in words(w)] == []
    assert set(re.findall(r"border[-\w]*-color:(#\w+)", markup(w))) == {GREY}
    button(w, "Show the verdict").click()
    w.wait()
    assert verdict in words(w)
    assert button(w, "Show the verdict") is None


@pytest.mark.parametrize("max_rows", [None, 20])
def test_a_clicked_row_shows_its_prediction(make, max_rows):
    w = make(criss_cross, X, feature="x1", row=5, max_rows=max_rows)
    assert (5 in w.effect.rows) == (max_rows is None)
    shown = re.search(r"Row 5 .*?prediction (\S+)", words(w)).group(1)
    assert float(shown) == pytest.approx(criss_cross(X)[5], rel=1e-3)


def test_refits_mark_the_cards_and_say_what_recurs(make):
    y = 4 * X["x2"] * np.sign(X["x3"]) + np.random.default_rng(0).normal(0, 0.3, len(X))
    model = DecisionTreeRegressor(min_samples_leaf=8, random_state=0).fit(X, y)
    w = make(model, X, y=y, tab="overview", grid_resolution=10)
    assert "dice-tag" not in markup(w)
    w.explainer.evidence("x2")
    w.sort_by = "importance"
    w.wait()
    tags = dict(re.findall(r'(x\d)</span><span class="dice-tag[^"]*">(\w+)', markup(w)))
    assert tags == {"x1": "adds", "x2": "interacts", "x3": "interacts"}

    w.feature, w.tab = "x2", "feature"
    w.wait()
    evidence = w.explainer.evidence("x2", grid_resolution=10)
    assert re.search(rf"x3 \S+ {evidence.partner_recurrence['x3']:.0%}", words(w))
    assert f"on x3, recurs in {evidence.split_recurrence['x3']:.0%} of refits" in words(w)


@pytest.mark.parametrize("tab", ["overview", "pair"])
def test_a_model_without_skill_is_named_above_the_verdict(make, tmp_path, tab):
    w = make(criss_cross, X, y=np.random.default_rng(0).normal(size=len(X)), tab=tab)
    warning = skill_warning(w.explainer.subject, 0)
    assert warning
    assert words(w).startswith(warning)
    assert warning[:40] in w.save(tmp_path / "a.svg").read_text(encoding="utf-8")


def test_one_answer_gives_no_other_away(make):
    w = make(two_pairs, X, feature="x1", show_verdict=False)
    button(w, "Show the verdict").click()
    w.tab = "overview"
    w.wait()
    assert "Misleading" not in words(w)

    w.tab = "pair"
    w.wait()
    button(w, "Show the verdict").click()
    w.wait()
    assert "H² =" in words(w)
    assert "x2 × x3" not in words(w)
    w.other = "x3"
    w.wait()
    assert "H²" not in words(w)
