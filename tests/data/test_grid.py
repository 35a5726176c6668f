"""Which values a grid holds."""

import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.inspection import partial_dependence
from sklearn.linear_model import Ridge

from dice_widget import DiceExplainer
from tests.data.cases import (
    COLUMNS,
    OTHER_CASES,
    PANDAS_COLUMNS,
    CellModel,
    cycle,
    frame_with,
    noise,
)
from tests.data.loop import assert_matches_loop, schema_of

pytestmark = pytest.mark.usefixtures("no_warnings")


def effect_of(column, convert=lambda frame: frame, categorical=None, **options):
    """The effect of a column, or of the one of that name, checked against the loop."""
    if isinstance(column, str):
        column = (COLUMNS | PANDAS_COLUMNS)[column]()
    X = convert(frame_with(column))
    model = CellModel(X)
    effect = DiceExplainer(model, X, categorical=categorical, max_rows=3).effect("x", **options)
    if len(effect.grid) < 30:
        assert_matches_loop(effect, model.predict, X, "x")
    return effect


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("hours", list(range(24))),
        ("rare flag", [0, 1]),
        ("one huge outlier", list(range(10))),
        ("one value and blanks", [1.0, None]),
        ("text with blanks", ["", "blue", "red", None]),
        ("ordered categories", ["small", "medium", "large", None]),
        ("booleans", [False, True]),
        ("booleans with blanks", [False, True, None]),
        ("decimals", [Decimal("0.1"), Decimal("2.25"), Decimal("7.5")]),
        ("integers past 2**53", [2**60 + 1, 2**61 + 3, 2**62 + 5]),
        ("serial numbers past 2**53", list(range(2**60, 2**60 + 5))),
    ],
)
def test_few_values_are_all_shown(name, expected, convert):
    assert effect_of(name, convert).grid.tolist() == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("numbered categories", [30, 20, 10]),
        ("objects: mixed", [2.5, 10, "?", None]),
        ("objects: text", ["a", "b", None]),
        ("objects: integers", [1, 3, 8]),
        ("arrow: dictionary", ["b", "a", None]),
        ("polars categorical", ["a", "m", "z", None]),
        ("pyarrow chunked dictionary", ["z", "m", "a", None]),
    ],
)
def test_order_of_levels(name, expected):
    model, X, _, feature = OTHER_CASES[name]()
    assert DiceExplainer(model, X).effect(feature).grid.tolist() == expected


@pytest.mark.parametrize(
    ("name", "dtype"),
    [("float32", "f4"), ("integers", "i8"), ("int8", "i1"), ("nullable integers", "i4")],
)
def test_grid_has_the_dtype_of_its_column(name, dtype, convert):
    grid = effect_of(name, convert).grid
    assert grid.dtype == dtype
    assert len(grid) > 90
    assert (np.diff(grid.astype(float)) > 0).all()


def test_percentiles_give_the_grid_of_scikit_learn():
    X = np.exp(noise(600).reshape(300, 2) * 2)
    model = Ridge().fit(X, X.sum(axis=1))
    expected = partial_dependence(model, X, [0], method="brute")["grid_values"][0]
    effect = DiceExplainer(model, X).effect(0, percentiles=(0.05, 0.95))
    np.testing.assert_allclose(effect.grid, expected)
    assert "10% of rows lie beyond the axis" in effect.summary()


def test_missing_values_stay_out_of_the_grid_and_keep_their_rows(convert):
    column = COLUMNS["floats, a tenth missing"]()
    X = convert(frame_with(column))
    effect = DiceExplainer(CellModel(X), X).effect("x", grid_resolution=5)

    np.testing.assert_array_equal(effect.grid, effect_of(column.dropna(), grid_resolution=5).grid)
    assert effect.ice.shape == (300, 5)
    assert effect.missing_ice.shape == (300,)


def test_codes_are_levels(convert):
    effect = effect_of(cycle(7, 100, 3), convert, categorical=["x"])
    assert effect.grid.tolist() == [3, 7, 100]
    assert effect.curves.grid.feature.is_category


def test_many_levels_are_cut_to_the_commonest(convert):
    column = [*(f"rare {k}" for k in range(300)), None, *(f"usual {k % 30}" for k in range(90))]
    effect = effect_of(column, convert)

    assert set(effect.grid) == {None, *(f"usual {k}" for k in range(30))}
    assert "30 most frequent of 331 levels" in effect.curves.grid.note


@pytest.mark.parametrize("zeros", [0.9, 0.97])
def test_mostly_zeros(zeros, convert):
    others = np.exp(noise(150))
    grid = effect_of(np.append(np.zeros(int(150 * zeros / (1 - zeros))), others), convert).grid

    assert grid[0] == 0
    assert len(grid) > 50
    assert grid[-1] > np.median(others)


@pytest.mark.parametrize("percentiles", [None, (0.05, 0.95)])
def test_a_code_for_missing_does_not_squeeze_the_axis(percentiles):
    grid = effect_of("missing code", percentiles=percentiles).curves.grid
    assert grid.values[0] > -4
    assert grid.note.endswith("at the far outlying value -999")


def test_a_far_value_that_most_rows_hold_stays():
    grid = effect_of(np.append(np.zeros(300), 1000 + noise(150)), percentiles=(0.05, 0.95)).grid
    assert grid[0] == 0
    assert (grid[1:] > 990).all()


def test_the_tail_of_a_count_is_no_outlier():
    assert effect_of([0] * 180 + [1] * 20 + [2, 3, 5, 8]).grid.tolist() == [0, 1, 2, 3, 5, 8]


def test_full_percentiles_keep_outliers():
    assert effect_of("one huge outlier", percentiles=(0, 1)).grid[-1] == 1_000_000


@pytest.mark.parametrize("unit", [1e-30, 1e30])
@pytest.mark.parametrize("name", ["floats", "one huge outlier", "missing code"])
def test_units_only_rescale(name, unit):
    column = np.asarray(COLUMNS[name](), dtype=float)
    X = np.column_stack([column, noise(len(column))])
    plain = DiceExplainer(lambda X: X[:, 0] * (1 + X[:, 1]), X).effect(0)
    scaled = DiceExplainer(lambda X: X[:, 0] / unit * (1 + X[:, 1]), X * [unit, 1]).effect(0)

    np.testing.assert_allclose(scaled.grid / unit, plain.grid, atol=1e-12)
    np.testing.assert_allclose(scaled.dice_std * unit, plain.dice_std)
    assert scaled.missed_share == pytest.approx(plain.missed_share)


@pytest.mark.parametrize(
    ("name", "kind", "unit"),
    [
        ("dates", "date", "day"),
        ("days", "date", "day"),
        ("times as the clocks change", "date", "hour"),
        ("times within a second", "date", "millisecond"),
        ("durations", "duration", "hour"),
    ],
)
def test_times_count_in_a_stated_unit(name, kind, unit, convert):
    grid = effect_of(name, convert).curves.grid
    times = pd.Series([grid.feature.value(position) for position in grid.x])

    assert (grid.feature.kind, grid.feature.unit) == (kind, unit)
    assert times.tolist() == list(map(type(times[0]), grid.values))
    np.testing.assert_allclose(times.diff()[1:] / pd.Timedelta(1, unit), np.diff(grid.x), rtol=1e-6)


def berlin(text):
    return pd.Timestamp(text, tz="Europe/Berlin")


@pytest.mark.parametrize(
    ("name", "given", "expected"),
    [
        ("floats", np.array([9, -1, 0.5, 9]), [-1, 0.5, 9]),
        ("float32", [0.1, 0.2], np.float32([0.1, 0.2]).tolist()),
        ("integers", range(3), [0, 1, 2]),
        ("decimals", [1, "0.25"], [Decimal("0.25"), 1]),
        ("integers past 2**53", [2**61 + 1, 7], [7, 2**61 + 1]),
        ("text with blanks", ["red", np.nan, "blue", "red"], ["red", None, "blue"]),
        ("booleans", [1, 0], [True, False]),
        ("durations", ["1h", dt.timedelta(1)], [pd.Timedelta("1h"), pd.Timedelta("1D")]),
        (
            "times as the clocks change",
            ["2024-03-31 02:30", pd.Timestamp("2024-07-01", tz="UTC")],
            [berlin("2024-03-31 03:00"), berlin("2024-07-01 02:00")],
        ),
    ],
)
def test_a_given_grid(name, given, expected, convert):
    assert pd.Series(effect_of(name, convert, grid=given).grid, dtype=object).tolist() == expected


def test_a_given_grid_is_cut_to_what_a_column_of_days_can_hold(convert):
    given = np.array(["2030-01-01T09:00", "2030-01-01T18:00", "2030-02-01T00:00"])
    effect = effect_of("days", convert, grid=given)
    assert list(map(pd.Timestamp, effect.grid)) == list(pd.to_datetime(["2030-01", "2030-02"]))
    assert np.diff(effect.curves.grid.x).tolist() == [31]


def test_a_given_grid_of_periods():
    effect = effect_of("periods", grid=["2031-05-17", pd.Period("2030-01")])
    assert effect.grid.tolist() == [pd.Period("2030-01"), pd.Period("2031-05")]


def test_a_given_grid_varies_a_single_row(convert):
    assert effect_of([1.5], convert, grid=[0, 1, 2]).ice.shape == (1, 3)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("integers", {"grid": [0.5, 1]}, "holds 0.5, which 'x' cannot, being int64"),
        ("int8", {"grid": [0, 300]}, "holds 300, which 'x' cannot"),
        ("floats", {"grid": [0, np.nan]}, "finite"),
        ("floats", {"grid": ["low", "high"]}, "holds numbers, and 'low' is none"),
        ("floats", {"grid": [1, 1]}, "two distinct values"),
        ("floats", {"grid": 50}, "grid_resolution"),
        ("floats", {"grid": range(10**9)}, "at most 10,000"),
        ("floats", {"grid_resolution": 10_001}, "grid_resolution must be .* 2 to 10,000"),
        ("floats", {"percentiles": (5, 95)}, "percentiles must be"),
        ("dates", {"grid": [1, 2]}, "holds dates, and 1 is none"),
        ("dates", {"grid": ["2024", None]}, "finite"),
        ("text", {"grid": ["red", "pink"]}, "'pink' is no level of 'x', which has 'blue'"),
        ("objects: tuples", {"grid": [(1, 2), [0, 5]]}, "is no level"),
    ],
)
def test_a_bad_grid(name, options, message):
    with pytest.raises(ValueError, match=message):
        effect_of(name, **options)


@pytest.mark.parametrize(
    ("column", "options", "expected"),
    [
        (cycle(1, 2, 5), {}, True),
        (cycle(1, 2, 5), {"grid": [1, 5]}, False),
        (cycle(1, 2, 5), {"grid": [1, 2, 3, 4, 5]}, False),
        ([*cycle(1, 2, 5, n_rows=99), 10**4, 10**5, 10**6], {}, True),
        (noise(), {"grid_resolution": 5}, False),
    ],
)
def test_discrete_means_no_values_between_the_points(column, options, expected):
    assert effect_of(column, **options).curves.grid.is_discrete is expected


@pytest.mark.parametrize(
    ("column", "keywords", "expected"),
    [
        (["", " ", "missing", None], {}, ["(blank)", "' '", "'missing'", "missing"]),
        (np.float32([0.1, 2]), {"categorical": "x"}, ["0.1", "2"]),
        ([1_000_000.25, 1_000_000.5], {}, ["1,000,000.2", "1,000,000.5"]),
        (pd.to_timedelta(["1D", "2D"]), {}, ["1 day", "2 days"]),
    ],
)
def test_points_read_differently(column, keywords, expected):
    grid = effect_of(column, **keywords).curves.grid
    assert [grid.text(point) for point in range(len(grid))] == expected


def test_the_long_tail_of_a_mostly_zero_column_stays_on_the_axis():
    tail = np.append([0.1, 0.2, 0.3], np.geomspace(10, 1000, 24))
    X = np.append(np.zeros(473), tail)[:, None]
    assert DiceExplainer(lambda X: X[:, 0], X).effect(0).grid[-1] == pytest.approx(1000)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow"])
@pytest.mark.parametrize("present", [["b"], ["c", "b", None]])
def test_a_grid_may_name_a_declared_level_that_no_row_has(library, present):
    kinds = pd.Categorical(present * 12, categories=["a", "b", "c"])
    X = pd.DataFrame({"kind": kinds, "size": noise()[: len(kinds)]})
    if library == "polars":
        X = pl.from_pandas(X).cast({"kind": pl.Enum(["a", "b", "c"])})
    elif library == "pyarrow":
        X = pa.Table.from_pandas(X)
    worth = {"a": 5, "b": 1, "c": 2}

    def model(rows):
        assert schema_of(rows) == schema_of(X)
        frame = rows if library == "pandas" else rows.to_pandas()
        return [worth.get(kind, 0) for kind in frame["kind"]] * frame["size"].to_numpy()

    explainer, grid = DiceExplainer(model, X), ["a", *present]
    effect = explainer.effect("kind", grid=grid)
    assert effect.grid.tolist() == grid
    np.testing.assert_allclose(
        effect.ice, np.outer(np.asarray(X["size"]), [worth.get(kind, 0) for kind in grid])
    )
    assert effect.to_frame()["support"].tolist() == [0] + [1] * len(present)
    assert explainer.partners("kind", grid=grid).index.tolist() == ["size"]
