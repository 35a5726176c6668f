"""A model behind steps that have no rule reaches its kernel only where that is exact."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import HistGradientBoostingRegressor, RandomForestRegressor
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from tests.kernels.oracle import (
    LEVELS,
    assert_matches_predict,
    engine_for,
    mixed,
    numbers,
    plain_loop,
    sweep_of,
)

GRID = [0.3, -2.0, 0.0, 1.5]
FOREST = RandomForestRegressor(3, random_state=0)
BOOSTER = HistGradientBoostingRegressor(max_iter=4, min_samples_leaf=3)
X, y = numbers(0, n_rows=120)
FRAME, TARGET = mixed(0, n_rows=120)


def fitted(*steps, table=X, target=y):
    return clone(make_pipeline(*steps)).fit(table, target)


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize(("final", "kernel"), [(FOREST, "trees"), (Ridge(), "linear")])
def test_a_branch_that_mixes_other_columns(final, kernel):
    branches = make_column_transformer(
        (PCA(), [1, 2]), (FunctionTransformer(lambda X: -X), [3]), remainder="passthrough"
    )
    model = fitted(StandardScaler(), branches, StandardScaler(), final)
    assert_matches_predict(model, X, {0: GRID, 3: GRID}, kernel)
    assert_matches_predict(model, X, {1: GRID}, "predict")


@pytest.mark.usefixtures("small_blocks")
@pytest.mark.parametrize("sparse_threshold", [0, 1])
def test_a_function_of_ones_own_that_overwrites_its_input(sparse_threshold):
    def engineer(frame):
        frame["product"], frame["b"] = frame["a"] * frame["count"], frame["b"].clip(-1, 1)
        return frame

    encoder = make_column_transformer(
        (OneHotEncoder(), ["wood"]), remainder=SimpleImputer(), sparse_threshold=sparse_threshold
    )
    model = fitted(
        FunctionTransformer(engineer), encoder, FOREST, table=FRAME.copy(), target=TARGET
    )
    assert_matches_predict(model, FRAME, {1: [*GRID, np.nan], 2: [*LEVELS[:3], None]}, "trees")
    assert_matches_predict(model, FRAME, {0: GRID}, "predict")


@pytest.mark.parametrize("container", [np.array, pd.DataFrame, sparse.csr_matrix])
def test_a_step_that_mixes_in_one_cell_is_found_out(container):
    table, target = numbers(1, n_rows=1_000)
    grid = np.linspace(-1, 1, 41)

    def trap(X):
        cells = X.toarray() if sparse.issparse(X) else np.array(X)
        cells[(cells[:, 0] == grid[17]) & (cells[:, 1] == table[777, 1]), 2] = 9
        return container(cells)

    model = fitted(FunctionTransformer(trap), FOREST, table=container(table), target=target)
    assert_matches_predict(model, container(table), {0: grid}, "predict")
    assert_matches_predict(model, container(table), {3: GRID}, "trees")


def test_an_imputer_mixes_only_where_there_are_blanks():
    model = fitted(KNNImputer(), FOREST)
    assert_matches_predict(model, X, {0: GRID}, "trees")
    blank = X.copy()
    blank[77, 1] = np.nan
    assert_matches_predict(model, blank, {0: GRID}, "predict")


def test_a_pair_may_mix_its_own_two_features():
    model = fitted(FunctionTransformer(lambda X: np.c_[X, X[:, 0] * X[:, 1]]), FOREST)
    engine = engine_for(model, X)
    sweep = sweep_of(engine, 0, GRID).crossed(sweep_of(engine, 1, GRID))
    ice, kernel = engine.ice(engine.table, sweep, 0, "response")
    expected = plain_loop(engine.model, X, [{0: a, 1: b} for a in GRID for b in GRID])
    assert kernel == "trees"
    np.testing.assert_allclose(ice, expected[..., 0])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("module", "name", "options"),
    [
        ("skrub", "TableVectorizer", {}),
        ("category_encoders", "TargetEncoder", {}),
        ("category_encoders", "BinaryEncoder", {}),
        ("category_encoders", "HashingEncoder", {"max_process": 1}),
        ("feature_engine.encoding", "OneHotEncoder", {}),
        ("feature_engine.encoding", "MeanEncoder", {}),
    ],
)
def test_other_packages_encoders(module, name, options):
    encoder = getattr(pytest.importorskip(module), name)(**options)
    frame = FRAME.assign(wood=FRAME["wood"].fillna("oak").astype(object))
    model = fitted(encoder, BOOSTER, table=frame, target=TARGET)
    assert_matches_predict(model, frame, {0: [*GRID, np.nan], 2: LEVELS[1:]}, "trees")


@pytest.mark.parametrize(("inner", "kernel"), [(StandardScaler(), "linear"), (PCA(), "predict")])
def test_a_step_that_holds_another_is_judged_by_that(inner, kernel):
    holder = pytest.importorskip("skrub").ApplyToCols(inner, cols=["a", "b"])
    frame = pd.DataFrame(X, columns=list("abcd"))
    assert_matches_predict(fitted(holder, Ridge(), table=frame), frame, {0: GRID}, kernel)


@pytest.mark.parametrize("library", ["polars", "pyarrow", "list"])
def test_other_containers_are_traced_and_checked_together(library):
    columns = dict(zip("abcd", X.T, strict=True))
    make = {"polars": "DataFrame", "pyarrow": "table"}.get(library)
    table = getattr(pytest.importorskip(library), make)(columns) if make else X.tolist()
    steps = FunctionTransformer(lambda X: X), FunctionTransformer(lambda X: np.asarray(X)[:, ::-1])
    model = fitted(*steps, FOREST)
    engine = engine_for(model, table)
    sweeps = [sweep_of(engine, column, GRID) for column in range(2)]
    engine._read().checker.expect(sweeps, "response")
    ice, kernel = engine.ice(engine.table, sweeps[1], 0, "response")
    assert kernel == "trees"
    expected = plain_loop(engine_for(model, X).model, X, [{1: value} for value in GRID])
    np.testing.assert_allclose(ice, expected[..., 0])
