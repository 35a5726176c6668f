"""A saved picture holds what was on screen, and plots can share their axes."""

import numpy as np
import pytest
from matplotlib.figure import Figure
from sklearn.tree import DecisionTreeRegressor

from dice_widget import DiceExplainer, DiceWidget
from dice_widget.ui.snapshots import open_tab_figure
from tests.ui.probes import button, criss_cross, table

X = table()


def pictured(w):
    """The widget's figure, and all its words."""
    w.wait()
    figure = open_tab_figure(w._screen.controller)()
    w.close()
    texts = figure.findobj(lambda artist: hasattr(artist, "get_text"))
    return figure, " ".join(" ".join(text.get_text() for text in texts).split())


def marks(ax):
    return {artist.get_gid() for artist in ax.get_children()} - {None}


def test_a_picture_has_the_side_column_and_the_rule_of_the_selected_rows():
    w = DiceWidget(criss_cross, X, feature="x2")
    region = w.explainer.regions("x2")[0]
    w.wait()
    button(w, f"Select the rows where {region.rule}").click()
    figure, words = pictured(w)
    assert "Interacts with" in words
    assert "Subgroups" in words
    assert f"{len(region.rows)} selected rows: {region.rule}" in words
    assert {"histogram", "pdp", "selected"} <= marks(figure.axes[0])
    assert {"band", "selected band"} <= marks(figure.axes[1])


@pytest.mark.parametrize("options", [{"panes": ["pdp", "ice"]}, {"show_verdict": False}])
def test_a_picture_gives_away_nothing_that_the_screen_hides(options):
    assert "Interacts" not in pictured(DiceWidget(criss_cross, X, feature="x2", **options))[1]


def test_a_picture_has_the_evidence():
    y = criss_cross(X) + np.random.default_rng(1).normal(size=400)
    model = DecisionTreeRegressor(max_depth=4, random_state=0).fit(X, y)
    w = DiceWidget(model, X, feature="x2", y=y, show_evidence=True, show_observed=True)
    sentence = w.explainer.evidence("x2").sentence
    plotted = w.effect.plot(show_evidence=True, show_observed=True)
    lone = w.effect.plot(Figure().subplots(), show_evidence=True)
    assert "interval" in marks(lone.axes[0])
    saved, words = pictured(w)
    assert sentence in words
    for figure in (saved, plotted):
        assert {"interval", "observed", "predicted"} <= marks(figure.axes[0])
        assert "noise floor" in marks(figure.axes[2])


@pytest.mark.parametrize("sizes", [(20, 1), (1, 20)])
@pytest.mark.parametrize("pane", ["pdp", "ice", "dice"])
def test_plots_that_share_a_y_axis_cut_nothing_off_each_other(sizes, pane):
    effects = [
        DiceExplainer(lambda X, size=size: size * (X["x1"] * (2 + X["x2"]) + 9), X).effect("x1")
        for size in sizes
    ]
    axes = Figure().subplots(1, 2, sharey=True)
    for effect, ax in zip(effects, axes, strict=True):
        effect.plot(ax, panes=[pane])
    low, high = axes[0].get_ylim()
    for effect in effects:
        values = effect.dice_std if pane == "dice" else effect.pdp
        assert low <= values.min() <= values.max() <= high
    assert np.ptp(axes[0].get_yticks()) > (high - low) / 2


def test_plots_that_share_an_x_axis_keep_the_levels_in_one_order():
    kinds = X.assign(kind=np.resize(list("abc"), 400))
    effect = DiceExplainer(lambda X: X["kind"].map({"a": 2, "b": 0, "c": 1}), kinds).effect("kind")
    shared, own = Figure().subplots(2, sharex=True), Figure().subplots(3, sharex=True)
    effect.plot(shared[1])
    effect.plot(own)
    orders = ["".join(t.get_text() for t in axes[-1].get_xticklabels()) for axes in (shared, own)]
    assert orders == ["abc", "bca"]
