"""Which kernel runs, and that the choice never shows in the answer."""

import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import GradientBoostingRegressor, RandomForestRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from dice_widget.data.tables.convert import copy_table
from dice_widget.kernels.progress import Cancelled, watching
from dice_widget.models.libraries.sklearn import forests
from tests.kernels.oracle import (
    assert_matches_predict,
    engine_for,
    numbers,
    plain_loop,
    sweep_of,
)

GRID = [-1.0, 0.0, 0.5, 2.0]
X, y = numbers(0)
FOREST = RandomForestRegressor(3, random_state=0).fit(X, y)
BOOSTER = GradientBoostingRegressor(n_estimators=3).fit(X, y)
RIDGE = Ridge().fit(X, y)


class Doubled(RandomForestRegressor):
    def predict(self, X):
        return 2 * super().predict(X)


def ice_of(engine, column=0, grid=GRID, table=None):
    return engine.ice(table or engine.table, sweep_of(engine, column, grid), 0, "response")


def test_a_subclass_takes_the_predict_path():
    assert_matches_predict(Doubled(2).fit(X, y), X, {0: GRID}, kernel="predict")


def test_two_points_take_the_predict_path():
    assert_matches_predict(FOREST, X, {0: [0.0, 1.0]}, kernel="predict")


def test_few_points_on_many_rows_of_deep_trees_take_the_predict_path():
    many, response = numbers(1, n_rows=8_000)
    model = RandomForestRegressor(12, max_features=1, max_samples=2_000, random_state=0).fit(
        many, response
    )
    engine = engine_for(model, many)
    assert ice_of(engine, grid=GRID[:2])[1] == "predict"
    assert ice_of(engine, grid=np.linspace(-1, 1, 20))[1] == "trees"


@pytest.mark.parametrize("misreading", [lambda table: table + 0.3, None])
def test_a_reader_that_is_wrong_is_found_out(monkeypatch, misreading):
    monkeypatch.setattr(forests, "as_float32", misreading)
    assert_matches_predict(FOREST, X, {0: GRID, 1: GRID}, kernel="predict")


def test_one_wrong_answer_ends_all_trust(monkeypatch):
    # Only the first column is misread, so a sweep that sets it to zero would pass its check.
    monkeypatch.setattr(forests, "as_float32", lambda table: table * [-1, 1, 1, 1])
    engine = engine_for(FOREST, X)
    assert ice_of(engine, column=1)[1] == "predict"
    assert ice_of(engine, column=0, grid=[0.0] * 3)[1] == "predict"


def test_a_reader_that_fails_leaves_the_predict_path(monkeypatch):
    monkeypatch.delattr(forests, "Nodes")
    assert_matches_predict(FOREST, X, {0: GRID}, kernel="predict")


REFUSALS = [(FOREST, np.inf), (FOREST, -1e39), (BOOSTER, np.nan), (RIDGE, np.nan), (RIDGE, -np.inf)]


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(("model", "value"), REFUSALS)
@pytest.mark.parametrize("where", ["grid", "own table", "other table"])
def test_what_predict_refuses_is_refused_after_a_good_request(model, value, where):
    spoilt = X.copy()
    spoilt[133, 2] = value
    engine = engine_for(model, spoilt if where == "own table" else X)
    assert ice_of(engine, column=2)[1] != "predict"
    request = {
        "grid": {"grid": [0.0, value, *np.linspace(1, 2, 20)]},
        "own table": {},
        "other table": {"table": copy_table(spoilt)},
    }[where]
    with pytest.raises(ValueError, match=r"NaN|infinity"):
        ice_of(engine, **request)


def test_a_table_with_other_columns_is_refused():
    engine = engine_for(FOREST, X)
    ice_of(engine)
    with pytest.raises(ValueError, match="5 features"):
        ice_of(engine, table=copy_table(np.c_[X, y]))


def test_an_unknown_level_is_refused_in_the_encoders_words():
    frame = pd.DataFrame({"wood": list("abc") * 100})
    engine = engine_for(make_pipeline(OneHotEncoder(), Ridge()).fit(frame, y), frame)
    with pytest.raises(ValueError, match="unknown categories"):
        ice_of(engine, grid=list("abz"))


@pytest.mark.parametrize("library", ["polars", "pyarrow", "list"])
@pytest.mark.parametrize(("model", "kernel"), [(FOREST, "trees"), (RIDGE, "linear")])
@pytest.mark.filterwarnings("ignore:X has feature names")
def test_other_containers_reach_the_same_kernels(library, model, kernel):
    columns = dict(zip("abcd", X.T, strict=True))
    make = {"polars": "DataFrame", "pyarrow": "table"}.get(library)
    table = getattr(pytest.importorskip(library), make)(columns) if make else X.tolist()
    ice, ran = ice_of(engine_for(model, table))
    assert ran == kernel
    np.testing.assert_allclose(ice, ice_of(engine_for(model, X))[0], rtol=1e-12)


@pytest.mark.parametrize("model", [FOREST, RIDGE, FOREST.predict])
def test_predictions_are_the_models_own(model):
    engine = engine_for(model, X)
    predictions = engine.predictions(0, "response")
    np.testing.assert_allclose(predictions, engine.model.predict(X, "response")[:, 0], rtol=1e-12)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("model", [FOREST, RIDGE, FOREST.predict])
def test_every_kernel_reports_progress_and_can_be_cancelled(model):
    def cancel(fraction, preview):
        if fraction > 0:
            raise Cancelled

    engine, fractions = engine_for(model, X), []
    with watching(cancel), pytest.raises(Cancelled):
        ice_of(engine)
    with watching(lambda fraction, preview: fractions.append(fraction)):
        ice, _ = ice_of(engine)
    assert fractions == sorted(fractions)
    assert fractions[0] < fractions[-1] == 1
    expected = plain_loop(engine.model, X, [{0: value} for value in GRID])
    np.testing.assert_allclose(ice, expected[..., 0], rtol=1e-9)


@pytest.mark.usefixtures("small_blocks", "either_form")
def test_threads_share_one_engine():
    columns = [0, 1, 2, 3] * 3
    alone, shared = engine_for(FOREST, X), engine_for(FOREST, X)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda column: ice_of(shared, column), columns))
    for column, (ice, ran) in zip(columns, results, strict=True):
        assert ran == "trees"
        np.testing.assert_array_equal(ice, ice_of(alone, column)[0])


def test_no_optional_library_is_imported():
    script = """
import sys
from sklearn.tree import DecisionTreeRegressor
from tests.kernels.oracle import assert_matches_predict, numbers
X, y = numbers(0)
assert_matches_predict(DecisionTreeRegressor().fit(X, y), X, {0: [0.0, 1.0, 2.0]})
print(sorted({"catboost", "dask", "distributed", "lightgbm", "xgboost"} & set(sys.modules)))
"""
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script], cwd=root).strip() == b"[]"


@pytest.mark.parametrize("copied", [deepcopy, lambda engine: pickle.loads(pickle.dumps(engine))])
def test_a_copy_answers_alike_and_carries_no_cache(copied):
    engine = engine_for(FOREST, X, n_jobs=2)
    size = len(pickle.dumps(engine))
    ice, _ = ice_of(engine)
    assert len(pickle.dumps(engine)) < 1.01 * size
    copy = copied(engine)
    assert (ice_of(copy)[1], copy.workers.n_jobs) == ("trees", 2)
    np.testing.assert_array_equal(ice_of(copy)[0], ice)


def test_only_a_tree_model_gives_its_trees():
    engine = engine_for(FOREST, X)
    trees = engine.trees(0, "response")
    assert (trees.factor, trees.sources.tolist()) == (1, [0, 1, 2, 3])
    np.testing.assert_array_equal(trees.encode(engine.table), X.astype(np.float32))
    assert engine_for(RIDGE, X).trees(0, "response") is None
