"""Containers, labels, weights and samples, and the tables that are refused."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

from dice_widget import DiceExplainer, DiceWidget
from tests.data.cases import N_ROWS, CellModel, cycle, frame_with, noise, numbers
from tests.data.loop import loop_ice

pytestmark = pytest.mark.usefixtures("no_warnings")

CONTAINERS = {
    "list": np.ndarray.tolist,
    "pandas": pd.DataFrame,
    "named pandas": lambda X: pd.DataFrame(X, columns=["a", "b", "c"]),
    "polars": pl.DataFrame,
    "pyarrow": lambda X: pa.table(list(X.T), names=["a", "b", "c"]),
    "csr": sparse.csr_array,
    "csc": sparse.csc_matrix,
    "diagonals": sparse.dia_array,
}


def explainer_of(X, **keywords):
    return DiceExplainer(CellModel(X), X, **keywords)


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("estimator", [Ridge, DecisionTreeRegressor])
@pytest.mark.parametrize("hidden", [False, True], ids=["estimator", "bound method"])
def test_every_container_gives_the_same_curves(container, estimator, hidden):
    X = numbers()
    model = estimator().fit(X, X[:, 0] * X[:, 1])
    effect = DiceExplainer(model.predict if hidden else model, CONTAINERS[container](X)).effect(1)

    np.testing.assert_array_equal(effect.grid, np.unique(X[:, 1]))
    np.testing.assert_allclose(effect.ice, loop_ice(model.predict, X, 1, effect.grid))


def test_a_wide_sparse_table_stays_sparse():
    rows = np.arange(200)
    X = sparse.csr_array((rows + 1.0, (rows, rows % 4)), shape=(200, 100_000))

    def model(batch):
        assert batch.nnz <= 2 * batch.shape[0]
        return batch.sum(axis=1)

    explainer = DiceExplainer(model, X)
    effect = explainer.effect(3)
    others = np.where(rows % 4 == 3, 0, rows + 1)
    np.testing.assert_allclose(effect.ice, others[:, None] + effect.grid)
    assert explainer.subject.dataset.varying == ["x0", "x1", "x2", "x3"]


def test_constant_and_blank_columns_have_nothing_to_vary(convert):
    dull = {"number": 1, "text": "same", "day": pd.Timestamp("2024"), "blank": np.nan, "no": None}
    late = np.arange(100) == 99
    explainer = explainer_of(convert(pd.DataFrame({"late": late, **dull})))

    assert explainer.subject.dataset.varying == ["late"]
    assert set(explainer.overview()["note"][list(dull)]) == {"nothing to vary"}
    for name in dull:
        state = "all missing" if name in ("blank", "no") else "constant"
        with pytest.raises(ValueError, match=f"'{name}' is {state}, so it has nothing to vary"):
            explainer.effect(name)


@pytest.mark.parametrize("container", [np.asarray, np.ndarray.tolist, sparse.csr_array])
def test_constant_columns_of_arrays(container):
    X = container(np.array([[0, 2, np.nan, np.nan, 0], [0, 2, np.nan, 1, 3]]))
    assert explainer_of(X).subject.dataset.varying == ["x3", "x4"]


def test_cells_that_hold_lists_stop_only_their_own_column():
    explainer = explainer_of(frame_with([[row] for row in range(N_ROWS)]))
    assert explainer.subject.dataset.varying == ["before", "after"]
    with pytest.raises(ValueError, match="'x' holds lists"):
        explainer.effect("x")


def test_a_label_comes_before_a_position():
    explainer = explainer_of(pd.DataFrame(numbers(), columns=[2, 10, 0]))
    resolve = explainer.subject.dataset.resolve
    assert [resolve(key) for key in (0, 1, 2, np.int64(10))] == [0, 10, 2, 10]


@pytest.mark.parametrize("name", ["<b>", "$x$", "面積"])
def test_names_are_kept_as_typed(name, convert):
    explainer = explainer_of(convert(pd.DataFrame({name: cycle(1, 2)})))
    assert explainer.features == [name]
    assert explainer.effect(name).curves.grid.feature.title == name


def test_an_unknown_feature_gets_the_closest_names(convert):
    explainer = explainer_of(convert(frame_with(noise())))
    with pytest.raises(ValueError, match=r"no feature 'Befor'\. The closest names are 'before'"):
        explainer.effect("Befor")
    with pytest.raises(ValueError, match="no feature 3, and only 3 columns"):
        explainer.effect(3)
    with pytest.raises(ValueError, match="Positions count from 0"):
        explainer.effect(-1)


def test_outcomes_in_the_place_of_a_feature_are_named_as_such():
    X = frame_with(noise())
    with pytest.raises(ValueError, match=r"^A feature is one label or position.* y=\.$"):
        DiceWidget(lambda X: X.before, X, X.before)


def test_feature_names_rename_without_reaching_the_model(convert):
    explainer = explainer_of(convert(frame_with(cycle(1, 2))), feature_names=np.array([*"uvw"]))
    assert explainer.effect("v").grid.tolist() == [1, 2]


def test_a_group_may_have_a_dropped_level_and_blanks():
    X = pd.DataFrame({"a": [1, 0, 0, np.nan], "b": [0, 1, 0, np.nan]})
    model = lambda X: X["a"].fillna(5) + 2 * X["b"].fillna(5)  # noqa: E731
    effect = DiceExplainer(model, X, groups={"g": ["a", "b"]}).effect("g")

    assert effect.grid.tolist() == ["a", "b", "(none)", None]
    assert effect.pdp.tolist() == [1, 2, 0, 15]


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"groups": {"g": ["b", "n"]}}, "not one-hot: 'n' holds more than 0 and 1"),
        ({"groups": {"g": ["b", "a"]}}, "not one-hot: some rows set two"),
        ({"groups": {"g": ["a"], "h": ["a"]}}, "'a' twice"),
        ({"groups": {"n": ["a"]}}, "name of another column"),
        ({"groups": {"g": []}}, "no columns"),
        ({"categorical": ["m"]}, "no feature 'm'"),
        ({"feature_names": ["a", "b"]}, "one name for each of X's 3 columns"),
        ({"feature_names": ["a", "b", "a"]}, r"duplicate column names: \['a'\]"),
        ({"sample_weight": [1, 2, 3]}, "wrong length"),
        ({"sample_weight": [1, -1]}, "negative"),
        ({"sample_weight": [0, 0]}, "all zero"),
        ({"sample_weight": [1, np.nan]}, "missing or infinite"),
        ({"max_rows": 0}, "max_rows"),
    ],
)
def test_bad_keywords(keywords, message, convert):
    X = convert(pd.DataFrame({"a": [0, 1], "b": [1, 1], "n": [2, 3]}))
    with pytest.raises(ValueError, match=message):
        explainer_of(X, **keywords)


def test_no_rows(convert):
    with pytest.raises(ValueError, match="X has no rows"):
        DiceExplainer(len, convert(frame_with(noise())[:0]))


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), r"duplicate column names: \['a'\]"),
        (pa.table([[1], [2]], names=["a", "a"]), r"duplicate column names: \['a'\]"),
        ([], "no rows"),
        (np.empty((3, 0)), "no columns"),
        (np.arange(3), "two dimensions"),
        ([[1, 2], [3]], "rows of equal length"),
        (np.ma.masked_equal([[1, 2]], 2), "masked cells"),
        (pd.Series([1, 2]), "to_frame"),
        (pl.LazyFrame({"a": [1]}), "Collect it"),
        ("table.csv", "must be a table"),
    ],
)
def test_what_is_no_table(X, message):
    with pytest.raises((TypeError, ValueError), match=message):
        DiceExplainer(len, X)


def test_a_weight_counts_like_repeated_rows(convert):
    frame, weights = frame_with(cycle(1, 2, 4)), np.arange(N_ROWS) % 4
    weighted = explainer_of(convert(frame), sample_weight=pd.Series(weights)).effect("x")
    repeated = explainer_of(convert(frame.loc[frame.index.repeat(weights)])).effect("x")

    for name in ("pdp", "change_std", "importance", "missed_share"):
        np.testing.assert_allclose(getattr(weighted, name), getattr(repeated, name))


def test_a_sample_is_seeded_and_announced(convert):
    X = convert(frame_with(cycle(1, 2)))
    first, again, other = (
        explainer_of(X, max_rows=20, random_state=seed).effect("x") for seed in (0, 0, 1)
    )
    assert first.rows.tolist() == again.rows.tolist() != other.rows.tolist()
    assert "20 of 48 rows" in first.summary()


def test_too_many_predictions_are_refused_at_once():
    explainer = DiceExplainer(lambda X: X[:, 0], noise(30_000)[:, None], max_rows=None)
    with pytest.raises(ValueError, match="max_rows or grid_resolution"):
        explainer.effect(0, grid_resolution=10_000)


@pytest.mark.parametrize(
    "view",
    [
        lambda cells: cells[:, None],
        lambda cells: pd.DataFrame({"x": cells}, copy=False),
        lambda cells: pl.DataFrame({"x": cells}),
        lambda cells: pa.table({"x": cells}),
    ],
    ids=["numpy", "pandas", "polars", "pyarrow"],
)
def test_an_edit_to_the_table_counts_only_after_refresh(view):
    cells = np.array([1.0, 2.0])
    explainer = explainer_of(view(cells))
    cells[1] = 5

    assert explainer.effect(0).grid.tolist() == [1, 2]
    explainer.refresh()
    assert explainer.effect(0).grid.tolist() == [1, 5]
