"""The verdict's sentence is short, and true in each case."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.datasets import load_breast_cancer
from sklearn.ensemble import RandomForestClassifier

from dice_widget import DiceExplainer
from dice_widget.analysis.text import percent
from tests.analysis import truths
from tests.analysis.truths import REFERENCE, explained, reference, uniform


class Classifier:
    """Gives probabilities but, like a forest, no raw score."""

    classes_ = np.array([0, 1])

    def __init__(self, log_odds):
        self.log_odds = log_odds

    def predict_proba(self, X):
        probability = expit(self.log_odds(X))
        return np.column_stack([1 - probability, probability])


@pytest.mark.parametrize(
    ("truth", "form", "feature", "pattern"),
    [
        (
            truths.additive,
            "function",
            "x2",
            r"Reliable: from -0\.\d+ to 0\.9\d* .* rises by 1\.8 in every row",
        ),
        (truths.additive, "forest", "x2", r"Reliable: .* rises by 1\.\d, much alike in all rows"),
        (truths.additive, "function", "x3", "Negligible: over this range .* does not move .*"),
        (truths.additive, "forest", "x3", r"Negligible: .* barely moves .*, typically by 0\.0\d+"),
        (
            truths.scaled,
            "function",
            "x1",
            r"Partly reliable: .* rises for nearly all rows, "
            r"by 1\.8 on average and 0\.3\d to 3\.2 for most",
        ),
        (
            truths.criss_cross,
            "function",
            "x2",
            r"Misleading: .* rises for \d\d% of rows \(by 9\) and falls for \d\d% \(by 9\)",
        ),
        (truths.criss_cross, "function", "x3", r"Misleading: .* mostly from -0\.0\d to 0\.0\d"),
        (truths.two_steps, "function", "x1", r".* mostly from \S+ to \S+ and from \S+ to \S+"),
        (truths.empty_corner, "function", "x1", r"Reliable: .*; 1\d% of the rows .* the data"),
    ],
)
def test_each_verdict_has_its_sentence(truth, form, feature, pattern):
    summary = explained(truth, form, 0).effect(feature).summary()
    assert re.fullmatch(pattern + r"\.", summary), summary
    assert len(summary) <= 185


def test_a_pdp_that_turns_is_quoted_both_ways():
    summary = explained(truths.additive).effect("x1").summary()
    assert re.search(
        r"falls by 0\.8\d* in every row, and from \S+ to 0\.9\d* it rises by 0\.8", summary
    )


def test_rows_that_rise_only_a_little_count_as_rising():
    X = uniform().assign(x1=lambda X: 1 * (X.x1 > 0))
    effect = DiceExplainer(lambda X: X.x1 * np.where(X.x2 > -0.6, 10, 0.1), X).effect("x1")
    assert effect.rises.min() == pytest.approx(1)
    assert "rises for nearly all rows, by 8" in effect.summary()


def test_a_mean_over_all_rows_is_not_put_down_to_those_that_move():
    X = uniform().assign(x1=lambda X: X.x1 > 0, x2=[0, 1] * 500)
    summary = DiceExplainer(lambda X: X.x1 * X.x2, X).effect("x1").summary()
    assert "rises for 50% of rows; across all rows, by 0.5 on average" in summary


def test_rows_that_go_the_other_way_are_named_though_they_share_the_shape():
    X = uniform().assign(x2=[-1, 1, 1, 1] * 250)
    explainer = DiceExplainer(lambda X: np.sign(np.sin(9 * X.x1)) + 1.5 * X.x2 * X.x1, X)
    assert re.search(r"rises for 75% of rows .* falls for 25%", explainer.effect("x1").summary())


def test_the_link_is_named():
    summary = reference("linear").effect("worst radius", **REFERENCE).summary()
    assert "% here, nothing on the log-odds scale" in summary


def test_saturated_probabilities_leave_nothing_on_the_link_scale():
    effect = DiceExplainer(Classifier(lambda X: 9 * (X.x1 + X.x2)), uniform()).effect("x1")
    assert effect.verdict == "link-only"
    assert effect.summary().endswith("here, nothing on the log-odds scale.")


def test_curves_that_clipping_flattens_are_not_called_parallel():
    effect = DiceExplainer(Classifier(lambda X: 3 * X.x1 * X.x2 - 30), uniform()).effect("x1")
    assert effect.verdict == "misleading"


@pytest.mark.parametrize("options", [{"max_rows": 1}, {"sample_weight": [0, 0, 1, 0, 0]}])
def test_one_row_is_not_called_parallel(options):
    effect = DiceExplainer(truths.scaled, uniform(5), **options).effect("x1")
    assert "only one row counts" in effect.summary()


def test_a_feature_that_acts_only_when_missing_is_not_written_off():
    X = uniform().assign(x1=lambda X: X.x1.where(X.x3 < 0.8))
    summary = DiceExplainer(lambda X: X.x2 + X.x1.isna(), X).effect("x1").summary()
    assert summary.endswith("a missing value, though, does move them.")


@pytest.mark.parametrize(
    ("odd", "ending"),
    [("c", "at c."), ("ac", "at a and c."), ("abcde", "at a, b, c and 2 more levels.")],
)
def test_few_levels_are_named(odd, ending):
    X = uniform(400).assign(kind=pd.Categorical(list("abcdefghijklmnopqrst") * 20))
    effect = DiceExplainer(lambda X: X.x2 * X.kind.isin(list(odd)), X).effect("kind")
    assert effect.summary().endswith(f"mostly {ending}")


def test_a_sample_is_disclosed():
    summary = DiceExplainer(truths.scaled, uniform(), max_rows=200).effect("x1").summary()
    assert summary.endswith("(a random sample of 200 of 1,000 rows)")


def test_percentages_do_not_round_to_all_or_nothing():
    texts = [percent(share) for share in (0, 0.001, 0.005, 0.174, 0.998, 1)]
    assert texts == ["0%", "under 1%", "under 1%", "17%", "over 99%", "100%"]


def test_a_long_sentence_still_says_that_most_rows_are_unrealistic():
    X, y = load_breast_cancer(return_X_y=True, as_frame=True)
    X = X[["worst radius", "worst perimeter", "worst area", "worst texture"]]
    effect = DiceExplainer(RandomForestClassifier(random_state=0).fit(X, y), X).effect(X.columns[0])
    assert effect.support.mean() < 0.5
    assert "of the rows it averages are unlike the data" in effect.summary()


@pytest.mark.parametrize("tilt", [-1e-15, 0, 1e-15])
def test_a_move_ends_at_the_commonest_of_the_values_that_are_level(tilt):
    X = pd.DataFrame({"rooms": np.repeat([1, 2, 3, 4, 5], [30, 60, 20, 70, 40])})
    explainer = DiceExplainer(lambda X: (X.rooms > 2) + tilt * X.rooms, X)
    assert "from 2 to 4 " in explainer.effect("rooms").summary()


def test_rounding_does_not_choose_where_a_move_ends():
    sentences = {
        DiceExplainer(lambda X, tilt=tilt: (X.x1 > 0) + tilt * X.x1, uniform())
        .effect("x1")
        .summary()
        for tilt in (-1e-14, 0, 1e-14)
    }
    assert len(sentences) == 1
