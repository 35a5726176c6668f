"""A model that numbers its classes, beside one that names them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from xgboost import XGBClassifier

from dice_widget import DiceExplainer, DiceWidget
from tests.data.loop import assert_matches_loop
from tests.models.cases import GRADE, NUMBERS, YES_NO


@pytest.mark.parametrize("y", [GRADE, YES_NO, 1 + pd.factorize(GRADE, sort=True)[0]])
@pytest.mark.parametrize("is_sorted", [True, False])
def test_classes_are_matched_however_they_were_numbered(y, is_sorted):
    labels = np.unique(y)[:: 1 if is_sorted else -1].tolist()
    booster = XGBClassifier(n_estimators=5).fit(NUMBERS, pd.Index(labels).get_indexer(y))
    models = {"booster": booster, "linear": LogisticRegression().fit(NUMBERS, y)}
    w = DiceWidget(models, NUMBERS, feature="a", target=labels[0], grid_resolution=3)
    for _ in range(2):
        assert w.effect.quantity.endswith(str(labels[0]))
        assert_matches_loop(w.effect, lambda X: booster.predict_proba(X)[:, 0], NUMBERS, "a", 1e-5)
        w.refresh()
    w.close()


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (DummyClassifier().fit(NUMBERS, pd.factorize(GRADE)[0]), "'other' numbers its classes"),
        (LogisticRegression().fit(NUMBERS, YES_NO), "'other' cannot be compared"),
    ],
)
def test_a_model_that_cannot_be_matched_is_named(other, message):
    with pytest.raises(ValueError, match=message):
        DiceWidget({"linear": LogisticRegression().fit(NUMBERS, GRADE), "other": other}, NUMBERS)


def test_named_outcomes_name_the_classes_of_a_booster():
    codes, labels = pd.factorize(GRADE)
    booster = XGBClassifier(n_estimators=5).fit(NUMBERS, codes)
    explainer = DiceExplainer(booster, NUMBERS, y=GRADE)
    for number, label in enumerate(labels):
        assert explainer.effect("a", target=label).quantity == f"probability of {label}"
        np.testing.assert_array_equal(explainer.subject.outcome.values(number), label == GRADE)
    with pytest.raises(ValueError, match="classes that the model does not know"):
        DiceExplainer(booster, NUMBERS, y=np.random.default_rng(0).permutation(GRADE))
