"""Slow, failing and changing models, and what is left after closing."""

import gc
import threading
import weakref

import ipywidgets
import numpy as np
import pytest
import sklearn

from dice_widget import DiceExplainer, DiceWidget, ModelError
from dice_widget.analysis.evidence.refits import has_refits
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
    w = make(model, X, feature="x1")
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
    w = make(model, X, feature="x1")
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

    w = make(model, X, feature="x1")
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


@pytest.mark.parametrize("fault", [SystemExit(3), TimeoutError("no answer")])
@pytest.mark.parametrize("mend", [lambda w: button(w, "Try again").click(), lambda w: w.effect])
def test_a_passing_failure_ends_the_work_and_can_be_left_behind(make, fault, mend):
    faults = []

    def model(X):
        if faults:
            raise faults.pop()
        return criss_cross(X)

    w = make(model, X, feature="x1")
    faults.append(fault)
    w.feature = "x2"
    assert w.wait(30)
    assert type(fault).__name__ in problem(w)
    assert not w._screen.controller.is_working

    mend(w)
    w.wait()
    assert not problem(w)
    assert "Misleading" in words(w)


def test_resuming_keeps_the_rows_that_were_done(make, eager):
    cells = []
    model = Watched(lambda X: cells.append(len(X)) or criss_cross(X)).hold()
    w = make(model, X, feature="x2", wait=False)
    model.await_call()
    while "Provisional" not in words(w):
        model.permit()
        model.await_call()
    w.cancel()
    model.release()
    w.wait()

    cells.clear()
    ice = w.explainer.effect("x2").ice
    assert 0 < sum(cells) < ice.size
    np.testing.assert_array_equal(ice, DiceExplainer(criss_cross, X).effect("x2").ice)


def test_one_labelled_bar_runs_through_every_phase(make, eager):
    model = Watched().hold()
    w = make(model, X, feature="x2", wait=False)
    model.await_call()
    status, seen = w._screen.status, []
    status.bar.observe(lambda change: seen.append((change.new, words(status.view))), "value")
    model.release()
    w.wait()
    fractions, labels = zip(*seen, strict=True)
    assert list(fractions) == sorted(fractions)
    assert {"Curves", "Partners"} <= set(labels)


def test_refits_run_only_on_request_and_their_failure_spoils_nothing(make):
    fits = []

    def fit(X, y):
        fits.append(len(X))
        raise MemoryError("too large")

    w = make(criss_cross, X, y=criss_cross(X), fit=fit, feature="x2")
    assert fits == []
    w.show_evidence = True
    w.wait()
    assert "too large" in problem(w)
    assert "Misleading" in words(w)
    w.show_evidence = False
    assert not problem(w)


def test_refits_say_how_far_they_are_and_can_be_cancelled(make, eager):
    fitter = Watched(lambda X: criss_cross).hold()
    y = criss_cross(X) + np.random.default_rng(0).normal(size=len(X))
    w = make(criss_cross, X, y=y, fit=lambda X, y: fitter.predict(X), feature="x2")
    w.show_evidence = True
    while " left" not in words(w._screen.status.view):
        fitter.permit()
        fitter.await_call()
    assert "Refit" in words(w._screen.status.view)
    w.cancel()
    fitter.release()
    w.wait()
    assert not has_refits(w.explainer.subject)
    assert "Misleading" in words(w)


def test_the_worker_has_the_callers_library_settings(make):
    seen = set()

    def model(X):
        seen.add(sklearn.get_config()["transform_output"])
        return criss_cross(X)

    with sklearn.config_context(transform_output="pandas"):
        make(model, X)
    assert seen == {"pandas"}


def test_nothing_remains_after_30_widgets():
    def open_widgets():
        gc.collect()
        return sum(
            isinstance(o, ipywidgets.Widget) and o.comm is not None for o in gc.get_objects()
        )

    before, references = open_widgets(), []
    for cycle in range(30):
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
