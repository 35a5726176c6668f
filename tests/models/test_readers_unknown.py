"""A model that a later release stores in a new way goes to predict."""

import json
from functools import partial

import lightgbm
import numpy as np
import pytest
import xgboost
from catboost import CatBoostRegressor
from numpy.lib.recfunctions import append_fields
from sklearn.ensemble import HistGradientBoostingRegressor

from dice_widget.models.forms.reading import Unreadable
from dice_widget.models.libraries import read
from dice_widget.models.libraries.catboost import stored
from tests.kernels.oracle import numbers

X, y = numbers(0, 100)


def assert_refused_after(model, change, match="novelty"):
    read(model)
    change()
    with pytest.raises(Unreadable, match=match):
        read(model)


def test_xgboost(monkeypatch):
    model = xgboost.XGBRegressor(n_estimators=2).fit(X, y)
    saved = json.loads(model.get_booster().save_raw("json"))
    saved["learner"]["gradient_booster"]["model"]["trees"][1]["novelty"] = []
    text = json.dumps(saved)
    assert_refused_after(
        model, lambda: monkeypatch.setattr(xgboost.Booster, "save_raw", lambda *_: text)
    )


def test_lightgbm(monkeypatch):
    model = lightgbm.LGBMRegressor(n_estimators=2, verbose=-1).fit(X, y)
    text = model.booster_.model_to_string().replace("Tree=1\n", "Tree=1\nnovelty=1\n")
    assert_refused_after(
        model, lambda: monkeypatch.setattr(lightgbm.Booster, "model_to_string", lambda _: text)
    )


def test_catboost(monkeypatch):
    model = CatBoostRegressor(2, verbose=False, allow_writing_files=False)
    model.fit(np.where(X > 1, np.nan, X), y)
    *known, _ = stored.FIELDS["numbers"].split()  # as if the last had come with a new release
    forget = partial(monkeypatch.setitem, stored.FIELDS, "numbers", " ".join(known))
    assert_refused_after(model, forget, "fields that the reader does not know")


def test_histogram_boosting():
    model = HistGradientBoostingRegressor(max_iter=1).fit(X, y)
    [[tree]] = model._predictors
    nodes = append_fields(tree.nodes, "novelty", np.zeros(len(tree.nodes)), usemask=False)
    assert_refused_after(model, lambda: setattr(tree, "nodes", nodes))
