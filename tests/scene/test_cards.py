"""The overview's cards, and the side column."""

import html
import re

import numpy as np
import pandas as pd
import pytest

from dice_widget import DiceExplainer
from dice_widget.analysis.text import HEADLINES
from dice_widget.analysis.trust.partners import partner_shares
from dice_widget.scene.drawing.palette import VERDICTS
from dice_widget.scene.overview_tab import gallery as gallery_module
from dice_widget.scene.overview_tab.gallery import Gallery
from dice_widget.scene.overview_tab.page import additivity_sentence
from dice_widget.scene.side.causes import Causes
from dice_widget.scene.side.record import record_html
from tests.ui.probes import table

X = table()


def gathered(model, X, **options):
    gallery = Gallery(DiceExplainer(model, X).subject, options)
    gallery.gather()
    return gallery


def height_of(card, name):
    """The share of the plot's height that a mark spans."""
    path = next(mark.path for mark in card.marks if mark.name == name)
    return (np.nanmax(path.y) - np.nanmin(path.y)) / np.ptp(card.y)


def plain(markup):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", markup)).split())


def test_a_card_shows_its_shape_whatever_the_heights_and_a_wild_curve():
    def model(X):
        return X.x1 * np.where(X.x3 > 0.995, 40, 1) + 20 * X.x2

    (card,) = gathered(model, X).cards(["x1"])
    assert height_of(card, "pdp") > 0.5


def test_a_slight_effect_looks_slight():
    (card,) = gathered(lambda X: X.x1 / 1000 + X.x2, X).cards(["x1"])
    assert height_of(card, "pdp") < 0.1


def test_a_selection_is_drawn_as_its_own_centred_pdp_and_fits_the_card():
    holes = X.assign(x1=X["x1"].mask(X.index % 9 == 0))
    gallery = gathered(lambda X: X.x1.fillna(3) * (1 + 4 * (X.x3 > 0.9)) + 100 * X.x2, holes)
    (card,) = gallery.cards(["x1"], np.flatnonzero(X["x3"] > 0.9))
    x, y = card.marks[-1].path
    expected = 5 * (np.where(x > holes["x1"].max(), 3, x) - holes["x1"].min())
    np.testing.assert_allclose(y[np.isfinite(x)], expected[np.isfinite(x)], atol=0.05)
    assert card.y[1] >= np.nanmax(y)


@pytest.mark.parametrize(
    ("order", "label"), [("importance", "importance"), ("hidden_pattern", "hidden pattern")]
)
def test_cards_are_in_the_order_of_a_number_that_they_show(order, label):
    wide = pd.DataFrame(np.random.default_rng(0).uniform(-1, 1, (200, 7)), columns=[*"abcdefg"])
    wide.loc[::3, "g"] = np.nan

    def model(X):
        return 900 * X.a + 300 * X.b * X.c + X.d * (300 + 400 * X.e) + X.f + 500 * X.g.isna()

    gallery = gathered(model, wide, grid_resolution=10)
    cards = gallery.cards(gallery.ranked(order))
    shown = [float(m.text.replace(",", "")) for c in cards for m in c.measures if m.label == label]
    assert shown == sorted(shown, reverse=True)
    assert len(set(shown)) > 2


def test_cards_use_the_words_and_colours_of_the_verdict():
    explainer = DiceExplainer(lambda X: X.x1 + X.x2 * X.x3, X)
    gallery = Gallery(explainer.subject, {})
    gallery.gather()
    for name, card in zip(X, gallery.cards(list(X)), strict=True):
        effect = explainer.effect(name)
        assert effect.summary().startswith(card.headline)
        assert card.color == VERDICTS[effect.verdict]
    assert set(HEADLINES) <= set(VERDICTS)


def test_plots_stay_within_their_bound_and_any_card_can_get_one(monkeypatch):
    wide = pd.DataFrame(np.random.default_rng(0).random((50, 30)))
    monkeypatch.setattr(gallery_module, "THUMBNAIL_BYTES", 40_000)
    gallery = gathered(lambda X: X @ np.arange(1, 31), wide, grid_resolution=5)
    names = gallery.ranked("importance")
    for page in (names[-2:], names[10:12], names[:2]):
        gallery.draw(page)
        assert all(card.plot for card in gallery.cards(page))
        plots = [card.plot for card in gallery.cards(names) if card.plot]
        assert len(plots) < 20
        assert sum(plot.nbytes for plot in plots) <= 40_000 + max(plot.nbytes for plot in plots)


@pytest.mark.parametrize(
    ("model", "words"),
    [
        (lambda X: X.x1 + X.x2**2, "explain all of this model"),
        (lambda X: np.exp(2 * X.x1 + 2 * X.x2), "comes from the link"),
        (lambda X: X.x1 + 2 * X.x2 * X.x3, "features acting together"),
    ],
)
def test_the_additivity_sentence_names_the_rest(model, words):
    assert words in additivity_sentence(DiceExplainer(model, X).subject, 0, "response")


def causes_of(model, X, feature):
    explainer = DiceExplainer(model, X)
    effect = explainer.effect(feature)
    return Causes.of(
        effect, partner_shares(effect.subject, effect.curves), explainer.regions(feature)
    )


def test_a_level_with_and_in_its_name_is_one_condition():
    places = X.assign(country=np.resize(["Trinidad and Tobago", "Peru"], len(X)))
    causes = causes_of(lambda X: X.x1 * np.where(X.country == "Peru", 1, -1), places, "x1")
    assert {each.lines for each in causes.subgroups} == {
        ("country is Trinidad and Tobago",),
        ("country is Peru",),
    }


def test_subgroups_show_their_shapes_whatever_their_heights():
    causes = causes_of(lambda X: (X.x1 + 6) * np.sign(X.x3), X, "x1")
    for subgroup in causes.subgroups:
        y = subgroup.marks[-1].path.y
        assert np.nanmax(y) - np.nanmin(y) > 0.4 * np.ptp(subgroup.y)
    assert len(causes.subgroups) == 2


@pytest.mark.parametrize(("n_columns", "words"), [(79, "79 features"), (400, "100 left out")])
def test_a_row_lists_all_its_features_or_says_how_many_it_leaves_out(n_columns, words):
    wide = pd.DataFrame(np.random.default_rng(0).random((5, n_columns))).add_prefix("c")
    effect = DiceExplainer(lambda X: X.c0, wide, y=[1, 2, 123456, 4, 5]).effect("c0")
    listed = plain(record_html(effect, 2, 0.123456, ["c7"]))
    assert listed.startswith("prediction 0.1235 observed 123,456 c7")
    assert len(re.findall(r"c\d+ ", listed)) == min(n_columns, 300)
    assert words in listed
