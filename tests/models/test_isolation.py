"""A model among threads and processes: its turn, its warnings and its copies."""

import copy
import pickle
import re
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import joblib
import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.parallel import Parallel, delayed

from dice_widget import DiceExplainer, DiceWidget
from dice_widget.data.tables.convert import copy_table
from dice_widget.models.model import Model
from tests.models.cases import AMOUNT, CASES, NUMBERS

TABLE = copy_table(NUMBERS)
HIDING = "ignore", Warning


class Scratchpad:
    """Not safe on two threads: it keeps its input in an attribute."""

    def predict(self, X):
        self.latest = X["a"].to_numpy()
        time.sleep(0.002)
        return self.latest


class Holder:
    def __init__(self, inner):
        self.inner = inner

    def predict(self, X):
        return self.inner["model"].predict(X)


GLOBAL = Scratchpad()


def in_a_pipeline(model):
    step = FunctionTransformer(lambda X: model.predict(X)[:, None])
    return make_pipeline(step, Ridge(alpha=1e-12)).fit(NUMBERS, NUMBERS["a"])


@pytest.mark.parametrize(
    "wrap",
    [
        lambda model: model,
        lambda model: model.predict,
        lambda model: lambda X: model.predict(X),
        lambda model: lambda X: next(GLOBAL.predict(part) for part in [X]),
        lambda model: partial(Scratchpad.predict, model),
        lambda model: Holder({"model": model}),
        in_a_pipeline,
    ],
)
def test_one_model_gets_one_call_at_a_time_however_it_is_reached(wrap):
    explainers = [DiceExplainer(model, NUMBERS) for model in (GLOBAL, wrap(GLOBAL))]
    grids = [np.linspace(0, 1, 9), np.linspace(1, 2, 9)]
    with ThreadPoolExecutor(2) as pool:
        effects = pool.map(lambda each, grid: each.effect("a", grid=grid), explainers, grids)
    for effect, grid in zip(effects, grids, strict=True):
        np.testing.assert_allclose(effect.ice, np.tile(grid, (len(NUMBERS), 1)), atol=1e-9)


def test_two_widgets_and_the_notebook_share_an_additive_model():
    class Additive(Scratchpad):
        def predict(self, X):
            return super().predict(X) + X["d"].to_numpy()

    model = Additive()
    widgets = [DiceWidget(model, NUMBERS, feature=name, grid_resolution=5) for name in "ad"]
    overview = widgets[0].explainer.overview()
    verdicts = [*overview.loc[["a", "d"], "verdict"], *(w.effect.verdict for w in widgets)]
    for w in widgets:
        w.close()
    assert verdicts == ["reliable"] * 4


class Gated:
    """On any other thread than the test's, it waits inside predict until it is let go."""

    def __init__(self, inner=lambda X: X["a"]):
        self.inner, self.home = inner, threading.get_ident()
        self.entered, self.resume = threading.Event(), threading.Event()

    def predict(self, X):
        if threading.get_ident() != self.home:
            self.entered.set()
            assert self.resume.wait(30)
        return self.inner(X)


def while_inside(gated, X, action):
    explainer = DiceExplainer(gated, X)
    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(explainer.effect, 0, grid_resolution=3)
        assert gated.entered.wait(30)
        try:
            result = action()
        finally:
            gated.resume.set()
        running.result()
    return result


def test_a_slow_model_holds_up_no_other():
    other = DiceExplainer(Gated(lambda X: X["d"]), NUMBERS)
    effect = while_inside(Gated(), NUMBERS, lambda: other.effect("d", grid=[0, 1]))
    np.testing.assert_allclose(effect.pdp, [0, 1])


def test_a_model_may_ask_an_explainer_of_its_own_part():
    part = Scratchpad()
    inner = Model(part, TABLE)
    outer = DiceExplainer(lambda X: inner.predict(X, "response")[:, 0] + part.predict(X), NUMBERS)
    np.testing.assert_allclose(outer.effect("a", grid=[0, 1]).pdp, [0, 2])


def test_most_models_leave_the_warning_filters_alone():
    before = list(warnings.filters)
    assert while_inside(Gated(), NUMBERS, lambda: list(warnings.filters)) == before


def test_a_worker_hides_no_warning_of_another_thread_and_keeps_its_filters():
    def meanwhile():
        with pytest.raises(UserWarning):
            warnings.warn("X has feature names", stacklevel=1)
        warnings.filterwarnings("ignore", "the user's own")

    warnings.simplefilter("error")
    before = list(warnings.filters)
    while_inside(Gated(Ridge().fit(NUMBERS, AMOUNT).predict), NUMBERS.to_numpy(), meanwhile)
    assert warnings.filters[0][1].pattern == "the user's own"
    assert warnings.filters[1:] == before


def test_the_filters_that_scikit_learns_workers_rebuild_hide_nothing():
    """On threads they race, and can leave their filters set for the whole process."""
    hiding = []

    def task():
        hiding.extend(
            text for action, text, kind, *_ in warnings.filters if (action, kind) == HIDING
        )

    def model(X):
        Parallel()([delayed(task)()])
        return X["a"]

    DiceExplainer(model, NUMBERS)
    rebuilt = [text for text in hiding if isinstance(text, re.Pattern | None)]
    assert hiding
    assert all(text and not text.match("X has feature names") for text in rebuilt)


def through_cloudpickle(model):
    return pickle.loads(pickle.dumps(joblib.wrap_non_picklable_objects(model, False)))


@pytest.mark.parametrize(
    ("name", "copied"),
    [
        ("search in a pipeline", lambda model: pickle.loads(pickle.dumps(model))),
        ("hard voting", lambda model: pickle.loads(pickle.dumps(model))),
        ("lightgbm binary booster, on a", lambda model: pickle.loads(pickle.dumps(model))),
        ("lightgbm binary booster, on a", copy.deepcopy),
        ("function", through_cloudpickle),
        ("pipeline with a lambda", through_cloudpickle),
    ],
)
def test_a_copy_predicts_alike(name, copied):
    estimator, X, *_ = CASES[name]()
    model = Model(estimator, copy_table(X))
    twin = copied(model)
    twin.require_unchanged()
    np.testing.assert_array_equal(twin.predict(X, "response"), model.predict(X, "response"))
