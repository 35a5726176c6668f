"""Numbers and dates that are stored as text, and numbers in words."""

import pandas as pd
import pytest

from dice_widget.data.feature import number_text
from tests.data.cases import cycle
from tests.data.test_grid import effect_of

pytestmark = pytest.mark.usefixtures("no_warnings")

DAYS = pd.Series(pd.date_range("2023-12-25", periods=20, freq="5D"))


@pytest.mark.parametrize("dtype", [None, "category"])
@pytest.mark.parametrize(
    "levels",
    [
        ["-3", "-0.5", "2", "10", "1e3"],
        ["$90", "$1,200", "$10,000.50"],
        ["0,5", "2,25", "10"],
        ["<5", "5-9", "10-14", "15+"],
        ["< 1 year", "1 year", "2 years", "10+ years", "unknown", None],
    ],
)
def test_numbers_as_text_are_ordered_by_value(levels, dtype):
    grid = effect_of(cycle(*levels[::-1], dtype=dtype)).curves.grid
    assert grid.values.tolist() == levels
    assert grid.feature.is_ordered


@pytest.mark.parametrize(
    ("column", "expected"),
    [
        (cycle("red", "blue"), False),
        (cycle("1Story", "2Story", "1.5Fin"), False),
        (cycle("01/02/2024", "03/02/2024"), False),
        (cycle(7, 3, dtype="category"), False),
        (cycle("s", "m", dtype=pd.CategoricalDtype(["s", "m"], ordered=True)), True),
        (cycle(True, False), True),
        (cycle(0.5, 2), True),
    ],
)
def test_which_features_are_ordered(column, expected):
    assert effect_of(column).curves.grid.feature.is_ordered is expected


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%Y",
        "%m/%d/%y",
        "%d.%m.%Y %H:%M",
        "%b %d, %Y",
        "%Y-%m-%dT%H:%M:%S.%fZ",
    ],
)
def test_dates_as_text_get_a_date_axis_and_stay_text(form, convert):
    texts = DAYS.dt.strftime(form).tolist()
    effect = effect_of([*texts[::-1], None], convert)
    grid = effect.curves.grid

    assert effect.grid.tolist() == texts
    assert (grid.x - grid.x[0]).tolist() == list(range(0, 100, 5))
    assert grid.text(0) == "2023-12-25"
    assert effect.missing_ice is not None


@pytest.mark.parametrize(
    ("texts", "keywords"),
    [
        (["01/02/2024", "03/02/2024", "02/03/2024"], {}),
        (["25/12/23", "26/12/23"], {}),
        (["1/13/55", "1/13/85"], {}),
        (["2024-01-01", "2024-02-30"], {}),
        (["2024-01-01", "2024-01-02", "soon"], {}),
        (["2024.1", "2024.2"], {}),
        (["2024-01-01", "2024-01-02"], {"categorical": "x"}),
    ],
    ids=["day or month", "day or year", "century", "no such day", "a word", "numbers", "declared"],
)
def test_text_that_is_not_surely_dates_stays_levels(texts, keywords):
    assert effect_of(cycle(*texts), **keywords).curves.grid.feature.is_category


def test_a_given_grid_of_dates_is_written_like_the_column(convert):
    column = ["1/2/2024", "13/2/2024", "n/a"]
    given = ["2024-02-01", "03/02/2024", pd.Timestamp("2025-01-02")]
    grid = effect_of(column, convert, grid=given).grid
    assert grid.tolist() == ["1/2/2024", "03/02/2024", "02/01/2025"]


def test_a_category_of_dates_takes_no_others():
    column = DAYS.dt.strftime("%Y-%m-%d").astype("category")
    assert effect_of(column).curves.grid.feature.kind == "date"
    with pytest.raises(ValueError, match="its categories are the dates that occur"):
        effect_of(column, grid=["2023-12-25", "2023-12-26"])


@pytest.mark.parametrize(
    ("number", "precision", "expected"),
    [
        (2024, None, "2024"),
        (-25_000, None, "-25,000"),
        (180_921.2, 1000, "181,000"),
        (1_234_567, None, "1,234,567"),
        (1_234_567, 1e5, "1.2M"),
        (3e9, None, "3B"),
        (1e30, None, "1e+30"),
    ],
)
def test_large_numbers_are_easy_to_read(number, precision, expected):
    assert number_text(number, precision) == expected


@pytest.mark.parametrize("dtype", [int, float])
def test_codes_take_no_separator(dtype):
    grid = effect_of(cycle(10115, 90210, dtype=dtype), categorical="x").curves.grid
    assert [grid.text(0), grid.text(1)] == ["10115", "90210"]
