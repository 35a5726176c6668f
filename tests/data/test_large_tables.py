"""Cost follows the rows explained, copies are light, and a change of rows is noticed."""

import copy
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from dice_widget import DiceExplainer
from dice_widget.analysis.evidence import observed
from dice_widget.data import store
from dice_widget.data.dataset import Dataset
from dice_widget.data.tables.convert import copy_table, one_copy
from tests.data.cases import COLUMNS, PANDAS_COLUMNS, frame_with

pytestmark = pytest.mark.usefixtures("no_warnings")

NUMBERS = np.random.default_rng(0).random((60, 3))


def dataset_of(X, **keywords):
    return Dataset(copy_table(X), **keywords)


@pytest.mark.parametrize("name", [*COLUMNS, *PANDAS_COLUMNS])
def test_a_large_table_reads_like_a_small_one(name, monkeypatch):
    X = frame_with((COLUMNS | PANDAS_COLUMNS)[name]())
    small = dataset_of(X).feature("x")
    monkeypatch.setattr(store, "KEPT_BYTES", 0)
    monkeypatch.setattr("dice_widget.data.tables.pandas._LONG", 8)
    dataset = dataset_of(X, max_rows=5)
    large = dataset.feature("x")

    assert (large.kind, large.levels, large.dtype) == (small.kind, small.levels, small.dtype)
    assert dataset.table.frame.dtypes.equals(X.dtypes)
    np.testing.assert_array_equal(large.values, small.values)
    for rows in (dataset.rows[::-1], np.arange(9), 3, dataset.rows[0]):
        np.testing.assert_array_equal(large.at(rows), small.values[rows], strict=True)


@pytest.mark.parametrize("container", [np.asarray, lambda X: pd.DataFrame(dict(enumerate(X.T)))])
@pytest.mark.parametrize("has_y", [False, True])
def test_a_summary_takes_little_more_than_one_copy(container, has_y, monkeypatch):
    monkeypatch.setattr(observed, "_BLOCK_BYTES", 1 << 20)
    monkeypatch.setattr(observed, "_ROWS_PER_CURVE", 300)
    monkeypatch.setattr(store, "KEPT_BYTES", 1 << 20)
    cells = np.random.default_rng(0).random((200_000, 30))
    X, y = container(cells), cells[:, 0] * cells[:, 1] if has_y else None

    def model(rows):
        return np.asarray(rows)[:, :2].prod(axis=1)

    DiceExplainer(model, X[:300]).effect(0).summary()  # imports what it needs
    tracemalloc.start()
    try:
        DiceExplainer(model, X, y=y, max_rows=300).effect(0, grid_resolution=20).summary()
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert cells.nbytes < peak < 1.5 * cells.nbytes


def test_a_wide_table_is_read_once(monkeypatch):
    dataset = dataset_of(np.random.default_rng(0).random((20, 300)))
    first = [dataset.feature(name).at(dataset.rows) for name in dataset.columns]
    monkeypatch.setattr(dataset.full, "column", None)
    again = [dataset.feature(name).at(dataset.rows) for name in dataset.columns]
    np.testing.assert_array_equal(first, again)


def test_a_large_sparse_matrix_is_read_in_blocks(monkeypatch):
    monkeypatch.setattr("dice_widget.data.tables.arrays._MANY_ENTRIES", 2)
    cells = np.array([[0, 2, 2, 0, np.nan], [0, 2, 0, 0, np.nan], [0, 2, 2, 5, np.nan]])
    dataset = dataset_of(sparse.csr_array(cells))
    assert dataset.varying == ["x2", "x3"]
    assert dataset.feature(3).values.tolist() == [0, 0, 5]


def test_a_long_frame_is_copied(monkeypatch):
    monkeypatch.setattr("dice_widget.data.tables.pandas._LONG", 8)
    cells = NUMBERS.copy()
    dataset = dataset_of(pd.DataFrame(cells, copy=False))
    cells[:] = 0
    np.testing.assert_array_equal(dataset.full.native(), NUMBERS)


def test_one_copy_is_shared_only_while_it_is_open():
    with one_copy():
        first, second, other = copy_table(NUMBERS), copy_table(NUMBERS), copy_table(NUMBERS + 1)
    assert first is second
    assert other is not first is not copy_table(NUMBERS)


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))])
def test_a_dataset_is_copied_without_what_it_has_read(clone, convert):
    dataset = dataset_of(convert(frame_with(COLUMNS["dates"]())), max_rows=20)
    size = len(pickle.dumps(dataset))
    values = [dataset.feature(name).values for name in dataset.varying]

    assert len(pickle.dumps(dataset)) < size + 100
    np.testing.assert_array_equal([clone(dataset).feature(at).values for at in range(3)], values)


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame, sparse.csr_array])
@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (np.copy, True),
        (lambda X: X * [1, 2, 1], True),
        (lambda X: np.c_[X, X[:, 0]], True),
        (lambda X: X[::-1], False),
        (lambda X: X[[1, 0, *range(2, 60)]], False),
        (lambda X: X[1:], False),
        (lambda X: X + 1, False),
    ],
    ids=["same", "edited column", "new column", "reversed", "two swapped", "fewer", "others"],
)
def test_whether_positions_mean_the_same_rows(change, expected, container):
    before, after = dataset_of(container(NUMBERS)), dataset_of(container(change(NUMBERS)))
    assert after.has_rows_of(before) is expected
