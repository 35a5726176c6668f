"""Models and tables that change under an open widget."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from tests.ui.probes import control, criss_cross, drawn, problem, table, words

X = table()


def slope(effect):
    return round(float(effect.dice.mean()), 6)


def times(factor):
    return lambda X: factor * X["x1"]


def test_a_refit_and_an_edit_are_picked_up_together(make):
    data = table()
    model = LinearRegression().fit(data, data["x1"] + data["x2"])
    w = make(model, data, feature="x2", color_by="x3")
    del data["x3"]
    model.fit(data, 5 * data["x1"] + 5 * data["x2"])

    w.feature = "x1"
    assert slope(w.effect) == 1
    w.refresh()
    assert (slope(w.effect), w.feature, w.color_by) == (5, "x1", None)


def test_models_may_be_replaced_added_and_removed(make):
    models = {"a": times(1), "b": times(2)}
    w = make(models, X, focus="b")
    models["a"], models["c"] = times(3), times(4)
    del models["b"]
    w.refresh()
    w.wait()
    assert {name: slope(effect) for name, effect in w.effects.items()} == {"a": 3, "c": 4}
    np.testing.assert_allclose(drawn(w, "pdp", "pdp", "c")[1], w.effects["c"].pdp, atol=1e-9)

    w.refresh(times(5), X[:100])
    assert (slope(w.effect), len(w.effect.rows), w.focus, problem(w)) == (5, 100, None, "")


def test_compared_models_share_one_copy_of_the_table(make):
    w = make({"a": times(1), "b": times(2)}, X)
    for _ in range(2):
        first, second = (each.subject.dataset.full for each in w.explainers.values())
        assert first is second
        w.refresh()


def test_what_refers_to_rows_stays_only_while_they_do(make):
    w = make(criss_cross, X, selection=[399], row=399, color_by=np.arange(400) % 2)
    w.refresh(X=X.copy())
    assert (w.selection, w.row, len(w.color_by)) == ([399], 399, 400)
    w.refresh(X=X[::-1].reset_index(drop=True))
    assert (w.selection, w.row, w.color_by) == ([], None, None)


@pytest.mark.parametrize("target", [None, "up"])
def test_the_screen_follows_a_change_of_classes(make, target):
    model = LogisticRegression().fit(X, np.where(X["x1"] > 0, "up", "down"))
    w = make(model, X, target=target, scale="link")
    model.fit(X, np.array(["low", "mid", "high"])[np.digitize(X["x1"], [-0.3, 0.3])])
    w.refresh()
    control(w, "target").label = "mid"
    w.wait()
    assert ("of mid" in words(w), problem(w)) == (True, "")

    w.refresh(criss_cross)
    w.wait()
    assert (control(w, "target"), w.target, problem(w)) == (None, None, "")


def test_a_refresh_that_fails_loses_nothing(make):
    w = make({"a": times(1), "b": LinearRegression().fit(X, X["x1"])}, X)
    with pytest.raises(ValueError, match="target"):
        w.refresh(X=X.assign(target=1.0)[:50])
    w.feature = "x2"
    assert [effect.ice.shape for effect in w.effects.values()] == [(400, 100)] * 2
    w.refresh()
    assert len(w.effect.rows) == 400
