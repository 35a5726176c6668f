"""Slow, failing and changing models, and what is left after closing."""

import gc
import threading
import weakref

import ipywidgets
import numpy as np
import pytest
import sklearn
from sklearn.linear_model import LinearRegression

from dice_widget import DiceExplainer, DiceWidget, ModelError
from dice_widget.ui.compute import job
from tests.ui.probes import (
    Watched,
    button,
    control,
    criss_cross,
    drawn,
    pane,
    problem,
    table,
    words,
)

X = table()


@pytest.fixture
def eager(monkeypatch):
    """Report and preview after every batch, however quick."""
    monkeypatch.setattr(job, "_FIRST_PREVIEW_SECONDS", 0)
    monkeypatch.setattr(job, "_PROGRESS_SECONDS", 0)


def worker_threads():
    return [thread for thread in threading.enumerate() if thread.name.startswith("dice_widget")]


def test_a_slow_model_gets_a_provisional_picture_that_is_then_refined(make, eager):
    model = Watched().hold()
    w = make(model, X, feature="x2", wait=False)
    model.await_call()
    while "Provisional" not in words(w):
        model.permit()
        model.await_call()
    assert len(drawn(w, "ice", "pdp")[1]) == 100
    assert 0 < w._screen.status.bar.value < 1

    model.release()
    w.wait()
    assert "Provisional" not in words(w)
    np.testing.assert_allclose(drawn(w, "pdp", "pdp")[1], w.effect.pdp, atol=1e-9)
    assert len(w.effect.rows) == len(X)


def test_fifty_quick_changes_end_on_the_last(make):
    model = Watched().hold()
    w = make(model, X, wait=False)
    model.await_call()
    calls = model.calls
    for count in range(50):
        w.feature, w.grid_resolution = X.columns[count % 3], 10 + count
    assert model.calls == calls
    model.release()
    w.wait()

    expected = DiceExplainer(criss_cross, X).effect("x2", grid_resolution=59)
    np.testing.assert_allclose(drawn(w, "pdp", "pdp"), [expected.grid, expected.pdp], atol=1e-9)
    assert pane(w, "dice").x.widget.label == "x2"


def test_a_change_of_looks_does_not_restart_the_work(make):
    model = Watched().hold()
    w = make(model, X, wait=False)
    model.await_call()
    running = w._screen.controller.job
    w.sigma, w.centered, w.selection = 1, True, [1]
    assert w._screen.controller.job is running
    model.release()
    assert w.effect.sigma == 1


def test_cancel_takes_effect_within_a_batch_and_can_be_undone(make):
    model = Watched()
    w = make(model, X)
    model.hold()
    w.feature = "x2"
    model.await_call()
    calls = model.calls
    button(w, "Cancel").click()
    model.release()
    w.wait()
    assert model.calls == calls
    assert "Cancelled" in words(w)
    assert not len(drawn(w, "pdp", "pdp")[0])

    button(w, "Resume").click()
    w.wait()
    assert "Misleading" in words(w)


def test_effect_is_computed_even_after_a_cancel(make):
    model = Watched().hold()
    w = make(model, X, wait=False)
    model.await_call()
    w.cancel()
    model.release()
    assert w.effect.ice.shape == (400, 100)


def test_the_panes_do_not_wait_for_the_partners(make):
    model = Watched()
    w = make(model, X)
    w.explainer.effect("x2")
    model.hold()
    w.feature = "x2"
    model.await_call()
    assert pane(w, "dice").x.widget.label == "x2"
    assert w.effect.feature == "x2"
    model.release()


def test_closing_in_mid_computation_leaves_no_thread(make):
    model = Watched().hold()
    w = make(model, X, wait=False)
    model.await_call()
    running = w._screen.controller.job
    threading.Thread(target=lambda: running.stopped.wait(30) and model.release()).start()
    w.close()
    assert worker_threads() == []
    with pytest.raises(RuntimeError, match="closed"):
        _ = w.effect


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        (lambda y: 1 / 0, "ZeroDivisionError"),
        (lambda y: y * np.nan, "NaN"),
        (lambda y: y + np.inf, "infinite"),
        (lambda y: y[:1], "shape"),
    ],
)
def test_a_later_failure_shows_and_leaves_the_widget_usable(make, fault, cause):
    known = set(X["x2"])

    def model(X):
        return criss_cross(X) if known.issuperset(X["x2"]) else fault(criss_cross(X))

    w = make(model, X)
    w.feature = "x2"
    w.wait()
    assert "'x2'" in problem(w)
    assert cause in problem(w)
    assert not len(drawn(w, "pdp", "pdp")[0])
    assert not pane(w, "ice").image.visible
    with pytest.raises(ModelError, match=cause):
        _ = w.effect

    w.feature = "x1"
    w.wait()
    assert not problem(w)
    assert pane(w, "ice").image.visible


def test_refresh_picks_up_a_refit_and_an_edit_together(make):
    data = table()
    model = LinearRegression().fit(data, data["x1"] + data["x2"])
    w = make(model, data, feature="x2", color_by="x3")
    del data["x3"]
    model.fit(data, 5 * data["x1"] + 5 * data["x2"])

    w.feature = "x1"
    np.testing.assert_allclose(w.effect.dice, np.ones((400, 100)))
    w.refresh()
    np.testing.assert_allclose(w.effect.dice, np.full((400, 100), 5))
    assert (w.feature, w.color_by) == ("x1", None)


def test_a_refresh_drops_a_selection_that_no_longer_fits(make):
    rows = X.to_numpy().tolist()
    w = make(lambda rows: [row[0] for row in rows], rows, selection=[399], row=399)
    del rows[300:]
    w.refresh()
    assert (w.selection, w.row, len(w.effect.rows)) == ([], None, 300)


def test_a_refresh_that_fails_loses_nothing(make):
    data = table()
    w = make(LinearRegression().fit(data, data["x1"]), data)
    data["target"] = 1.0
    with pytest.raises(ValueError, match="target"):
        w.refresh()
    w.feature = "x2"
    assert w.effect.ice.shape == (400, 100)


def test_the_worker_has_the_callers_library_settings(make):
    seen = set()

    def model(X):
        seen.add(sklearn.get_config()["transform_output"])
        return criss_cross(X)

    with sklearn.config_context(transform_output="pandas"):
        make(model, X)
    assert seen == {"pandas"}


def test_nothing_remains_after_100_widgets():
    def open_widgets():
        gc.collect()
        return sum(
            isinstance(o, ipywidgets.Widget) and o.comm is not None for o in gc.get_objects()
        )

    before, references = open_widgets(), []
    for cycle in range(100):
        w = DiceWidget(criss_cross, X[:60], feature="x2")
        references += [weakref.ref(w), weakref.ref(w.explainer.subject)]
        if cycle % 25 == 0:
            w._more = w.drag_to_select = True
            for tab in ("overview", "pair", "feature"):
                w.tab = tab
                w.wait()
        w.close()
    del w
    with pytest.raises(ValueError, match="sigma"):
        DiceWidget(criss_cross, X, sigma=-1)

    assert open_widgets() == before
    assert not any(reference() for reference in references)
    assert worker_threads() == []


def test_a_layout_of_the_users_stays_open(make):
    layout = ipywidgets.Layout(width="500px")
    make(criss_cross, X, layout=layout).close()
    assert layout.comm is not None


def test_an_observer_may_read_the_effect_that_a_control_asked_for(make):
    w, seen = make(criss_cross, X, grid=[0, 1]), []
    w.observe(lambda change: seen.append(w.effect.feature), ["feature", "grid"])
    mover = threading.Thread(
        target=setattr, args=(control(w, "feature"), "label", "x2"), daemon=True
    )
    mover.start()
    mover.join(30)
    assert seen == ["x2", "x2"]
