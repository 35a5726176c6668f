"""A frame of one type of number is held as an array, and behaves as any other frame."""

import numpy as np
import pandas as pd
import pytest

from dice_widget.data.tables.base import Swap
from dice_widget.data.tables.convert import copy_table
from dice_widget.data.tables.pandas import PandasTable, UniformTable

ROWS, DONORS = np.array([3, 0, 0, 2]), np.array([1, 1, 2, 0])


def frame(dtype="float64"):
    columns = pd.MultiIndex.from_tuples([("a", 1), ("a", 2), ("b", 1)], names=["group", "part"])
    index = pd.Index(list("wxxz"), name="site")
    return pd.DataFrame(np.arange(12).reshape(4, 3), index, columns).astype(dtype)


@pytest.mark.parametrize("dtype", ["float64", "float32", "int16", "uint64"])
def test_it_builds_the_frames_that_pandas_would(dtype):
    tables = copy_table(frame(dtype)), PandasTable(frame(dtype))
    assert isinstance(tables[0], UniformTable)
    built = [
        [
            *(table.build(ROWS, [Swap(donor, (0, 2), DONORS)]) for donor in tables),
            table.take(ROWS).filled(1, [7, 9], ROWS[:1]).native(),
            table.take(ROWS).take(DONORS).native(),
            table.column(2).to_frame(),
        ]
        for table in tables
    ]
    for own, expected in zip(*built, strict=True):
        pd.testing.assert_frame_equal(own, expected)


def test_neither_the_user_nor_a_model_can_change_it():
    X = frame()
    table = copy_table(X)
    for other in (X, table.native()):
        other.iloc[:, :] = -1.0
    pd.testing.assert_frame_equal(table.native(), frame())


def test_what_an_array_would_lose_is_kept():
    class Special(pd.DataFrame):
        _constructor = property(type)

    tagged = frame()
    tagged.attrs["unit"] = "m"
    assert copy_table(tagged).native().attrs == {"unit": "m"}
    assert type(copy_table(Special(frame())).native()) is Special
