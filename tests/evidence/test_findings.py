"""What the refits say is right on noisy problems whose truth is known."""

import pickle
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.tree import DecisionTreeRegressor

from dice_widget import DiceExplainer
from dice_widget.analysis.evidence.additive import fit_additive
from dice_widget.analysis.evidence.refits import has_refits
from dice_widget.analysis.evidence.result import floor_of
from tests.evidence.problems import forest, polynomial, table

pytestmark = pytest.mark.usefixtures("no_warnings")

X, y = table(600)


@pytest.fixture(scope="module")
def explainer():
    return DiceExplainer(forest(random_state=0).fit(X, y), X, y=y)


@pytest.fixture
def calibration(monkeypatch):
    pytest.importorskip("lightgbm"), pytest.importorskip("xgboost")
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    return pytest.importorskip("calibration_evidence")


def test_only_the_interaction_stands_above_the_floor(explainer):
    evidence = {name: explainer.evidence(name, window=0.3) for name in X}
    assert [name for name in X if evidence[name].interacts] == ["a", "b"]
    real, idle = (evidence[name] for name in "ad")
    assert np.median(real.effect.dice_std / real.noise_floor) > 1.5
    assert 0.6 < np.median(idle.effect.dice_std / idle.noise_floor) < 1.4
    assert real.summary().startswith(
        f"The interaction is real: the curves disagree {real.ratio:.1f}"
    )
    assert idle.summary().startswith("No interaction beyond chance")
    assert floor_of(real.effect).ratio == real.ratio


def test_the_true_partner_and_split_recur(explainer):
    evidence = explainer.evidence("a")
    partners = evidence.partner_recurrence
    assert partners.pop("b") == evidence.split_recurrence["b"] == 1
    assert np.mean([partners.get(name, 0) for name in "cd"]) < 0.9


@pytest.mark.parametrize("copied", [deepcopy, lambda own: pickle.loads(pickle.dumps(own))])
def test_a_copy_has_the_findings_and_not_the_refits(explainer, copied):
    evidence = explainer.evidence("b")
    copy = copied(evidence)
    pd.testing.assert_frame_equal(copy.to_frame(), evidence.to_frame())
    assert (repr(copy), copy.summary()) == (repr(evidence), evidence.summary())
    assert copy.partner_recurrence == evidence.partner_recurrence != {}
    assert not has_refits(copy.effect.subject)


def test_the_figure_shows_the_interval_and_the_floor(explainer):
    evidence = explainer.evidence("a")
    figure = evidence.plot()
    assert any("The interaction is real" in text.get_text() for text in figure.texts)
    plain = evidence.effect.plot()
    for pane in (0, 2):
        assert len(figure.axes[pane].get_children()) > len(plain.axes[pane].get_children())


def test_a_model_trained_on_few_other_rows_is_not_taken_to_interact():
    """Its curves scatter far more than those of any refit to X."""
    model = polynomial().fit(*table(25, seed=1))
    evidence = DiceExplainer(model, X, y=y).evidence("d", 4, grid_resolution=8)
    refitted = DiceExplainer(polynomial().fit(X, y), X, y=y).evidence("d", 4, grid_resolution=8)
    assert evidence.effect.dice_std.mean() > 3 * refitted.effect.dice_std.mean()
    assert (evidence.ratio, evidence.interacts) == (pytest.approx(refitted.ratio), False)
    assert evidence.noise_floor.mean() > 3 * refitted.noise_floor.mean()


def test_a_link_is_no_interaction():
    line = DiceExplainer(LinearRegression().fit(X, y), X, y=y).evidence("a", 3)
    assert (line.ratio, line.interacts) == (0, False)
    logistic = DiceExplainer(LogisticRegression().fit(X, y > 0), X, y=y > 0)
    assert not any(logistic.evidence(name, 4).interacts for name in X)


def test_a_product_interacts_in_the_units_of_y_and_not_on_the_log_scale():
    prices = np.exp(X["a"] + X["c"] + np.random.default_rng(0).normal(0, 0.1, len(X)))
    explainer = DiceExplainer(forest(random_state=0).fit(X, prices), X, y=prices)
    assert explainer.evidence("c", 4).interacts
    assert not explainer.evidence("c", scale="log").interacts


def test_an_effect_that_no_half_can_learn_is_not_called_sure():
    flagged = X.assign(d=1.0 * (np.arange(len(X)) < 40))
    outcome = 5 * flagged["d"] + X["a"]
    model = DecisionTreeRegressor(min_samples_leaf=36, max_depth=1).fit(flagged, outcome)
    evidence = DiceExplainer(model, flagged, y=outcome).evidence("d", 4)
    assert evidence.margin[1] > 4
    assert evidence.summary().endswith("The PDP spans 4.9, give or take 4.9.")


def test_a_real_interaction_that_leaves_the_pdp_reliable_is_called_slight():
    outcome = y + 30 * X["a"]
    evidence = DiceExplainer(polynomial().fit(X, outcome), X, y=outcome).evidence("a", 3)
    assert (evidence.effect.verdict, evidence.interacts) == ("reliable", True)
    assert evidence.summary().startswith("Refits do find a slight interaction")


def test_several_classes():
    rng = np.random.default_rng(0)
    scores = np.column_stack([5 * X["a"] * X["b"], 2 * X["c"], np.zeros(len(X))])
    labels = np.array(["u", "v", "w"])[(scores + rng.gumbel(size=scores.shape)).argmax(axis=1)]
    model = make_pipeline(PolynomialFeatures(), LogisticRegression()).fit(X, labels)
    explainer = DiceExplainer(model, X, y=labels)
    real, idle = (explainer.evidence(name, 5, target="u", grid_resolution=8) for name in "ad")
    assert (real.interacts, idle.interacts) == (True, False)
    assert "add up in log-odds" in real.summary()


def test_noise_that_grows_with_a_feature_is_no_interaction():
    rng = np.random.default_rng(0)
    prices = np.abs(5 + X["c"] + np.exp(2 * X["d"]) * rng.normal(0, 0.5, len(X)))
    model = forest(min_samples_leaf=1, random_state=0).fit(X, prices)
    assert DiceExplainer(model, X, y=prices).evidence("d", 5).ratio < 1.3


@pytest.mark.parametrize(
    ("link", "inverse"), [("identity", None), ("log", np.exp), ("logit", expit)]
)
def test_the_additive_model_finds_curves_levels_and_blanks(link, inverse):
    rng = np.random.default_rng(0)
    own, _ = table(3000)
    own = own.assign(kind=rng.choice(list("uvw"), len(own)), b=own["b"].mask(own["d"] > 0.8))
    scores = np.sin(3 * own["a"]) + own["b"].fillna(-1) + (own["kind"] == "v")
    means = scores if inverse is None else inverse(scores)
    draws = {"identity": rng.normal, "log": rng.poisson, "logit": lambda p: rng.binomial(1, p)}
    dataset = DiceExplainer(lambda X: X["a"], own).subject.dataset
    fit = fit_additive(dataset, dataset.rows, draws[link](means)[:, None].astype(float), link)
    assert np.mean((fit.means[:, 0] - means) ** 2) < 0.05 * means.var()
    assert fit.degrees < 30


def test_a_quick_part_of_the_calibration(calibration):
    chosen = calibration.problems(calibration.HELD_OUT, 4, 5, (1000,), ("LightGBM", "XGBoost"))
    trials = calibration.interaction_trials(chosen)
    assert trials.interacts[trials.is_clear].mean() >= 0.8
    assert trials.interacts[~trials.is_clear].mean() <= 0.1


def test_the_interval_of_a_line_is_the_textbook_one(calibration):
    ratios, holds = calibration.linear_trials(draws=5, seed=0)
    assert 0.9 < np.median(ratios) < 1.2
    assert holds.mean() >= 0.85


def test_the_interval_covers_a_forests_mean_pdp():
    grid = np.linspace(-0.9, 0.9, 10)
    explainers = []
    for seed in range(24):
        own, outcome = table(200, seed)
        explainers.append(
            DiceExplainer(forest(random_state=seed).fit(own, outcome), own, y=outcome)
        )
    effects = [each.effect("c", grid=grid) for each in explainers]
    shapes = np.array([effect.pdp - effect.pdp @ effect.curves.density for effect in effects])
    margins = np.array([each.evidence("c", 6, grid=grid).margin for each in explainers[:4]])
    assert np.mean(np.abs(shapes[:4] - shapes.mean(axis=0)) <= margins) >= 0.88
    assert margins.mean() < 4.5 * shapes.std(axis=0).mean()


def test_rounding_is_not_quoted_as_a_margin():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(100, 2)), rng.normal(1, size=100)
    evidence = DiceExplainer(DummyRegressor().fit(X, y), X, y=y).evidence(0)
    assert evidence.interval_sentence == "The PDP is flat, and so in every refit."
