"""Groups of rows, by a feature or by one value for each row."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from dice_widget.data.dataset import Dataset
from dice_widget.data.grouping import grouping
from dice_widget.data.tables.convert import copy_table

pytestmark = pytest.mark.usefixtures("no_warnings")

NORMAL = np.random.default_rng(0).normal(size=400)


def dataset_of(n_rows, index=None, **keywords):
    return Dataset(copy_table(pd.DataFrame({"x": np.arange(n_rows)}, index=index)), **keywords)


@pytest.mark.parametrize(
    "container",
    [list, tuple, np.array, pd.Series, pd.Index, pd.Categorical, pd.DataFrame, pl.Series, pa.array],
)
def test_any_container_of_values(container):
    groups = grouping(dataset_of(4, max_rows=2), container(["m", None, "f", "m"]))
    assert groups.labels == ("f", "m", "missing")
    assert groups.keys == ("f", "m", None)
    assert groups.codes.tolist() == [1, 2, 0, 1]
    assert (groups.n_named, groups.is_ordered) == (2, False)


def test_a_feature_or_a_named_series_gives_the_title():
    dataset = dataset_of(3)
    assert grouping(dataset, "x").title == "x"
    assert grouping(dataset, 0).keys == (0, 1, 2)
    assert grouping(dataset, pl.Series("sex", [1, 2, 1])).title == "sex"
    assert grouping(dataset, pd.Series([1, 2, 1])).title == "group"


@pytest.mark.parametrize(
    "values",
    [
        NORMAL,
        np.exp(3 * NORMAL),
        np.where(NORMAL > 1.3, NORMAL, 0),
        np.minimum(NORMAL, -1),
        (NORMAL * 3).round(),
        2000 + NORMAL / 1000,
        np.append(NORMAL[2:], [np.nan, np.inf]),
    ],
)
def test_a_number_is_cut_where_its_labels_say(values):
    groups = grouping(dataset_of(400), values)
    assert 3 <= groups.n_named <= 5
    assert groups.is_ordered
    for code, label in enumerate(groups.labels[: groups.n_named]):
        low, _, high = label.strip("≥").partition("<")
        inside = values >= float(low.removesuffix(" to ") or "-inf")
        if high:
            inside &= values < float(high)
        elif "≥" not in label:
            inside &= values == float(label)
        assert inside.any()
        np.testing.assert_array_equal(groups.codes == code, inside)


def test_bins_hold_equal_weight():
    weights = np.exp(NORMAL)
    groups = grouping(dataset_of(400, sample_weight=weights), NORMAL)
    np.testing.assert_allclose(np.bincount(groups.codes, weights) / weights.sum(), 0.25, atol=0.06)


def test_rare_levels_go_together():
    groups = grouping(dataset_of(7), ["other", "other", "b", "b", "c", "d", None], most=2)
    assert groups.labels == ("b", "other", "(other)", "missing")
    assert groups.codes.tolist() == [1, 1, 0, 0, 2, 2, 3]


def test_all_missing_is_one_group():
    assert grouping(dataset_of(2), [np.nan, np.nan]).labels == ("missing",)


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ([1, 2], "number 2, but X has 3 rows"),
        (np.ones((3, 2)), "one column, not 2"),
        (pd.Series([1, 2, 3]), "another index than X"),
        (pd.Series([1, 2, 3], index=[5, 6, 7]), "another index than X"),
        ({1, 2, 3}, "in the order of X"),
        ("y", "no feature 'y'"),
    ],
)
def test_values_that_do_not_fit_the_rows(by, message):
    with pytest.raises((TypeError, ValueError), match=message):
        grouping(dataset_of(3, index=[2, 0, 1]), by)
