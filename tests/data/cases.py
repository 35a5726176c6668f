"""Tables as people have them: name -> function giving (model, X, explainer keywords, feature).

`FRAME_CASES` take a function that turns a pandas frame into one of some library. `CASES` holds
each of them on pandas and on polars, and every other table, and its functions take nothing.
"""

import datetime as dt
import zlib
from decimal import Decimal
from functools import cache, partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse

from tests.data.loop import cells_of, schema_of

N_ROWS = 48
LIBRARIES = {
    "pandas": lambda frame: frame,
    "polars": lambda frame: _to_polars(frame),
    "pyarrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
}


def _to_polars(frame):
    ordered = {
        name: pl.Enum(list(dtype.categories))
        for name, dtype in frame.dtypes.items()
        if isinstance(dtype, pd.CategoricalDtype)
    }
    return pl.from_pandas(frame).cast(ordered)


class CellModel:
    """Answers to every cell of any table, and refuses one whose schema is not that of X."""

    def __init__(self, X):
        self.schema = schema_of(X)

    def predict(self, X):
        assert schema_of(X) == self.schema, f"got {schema_of(X)} for {self.schema}"
        scores = np.array([[_score(cell) for cell in column] for column in cells_of(X)])
        return scores.prod(axis=0) + np.arange(1, len(scores) + 1) @ scores


def _score(cell):
    return _hashed(str(cell.item() if isinstance(cell, np.generic) else cell))


@cache
def _hashed(text):
    is_missing = text in ("None", "nan", "NaT", "<NA>")
    return 2.0 if is_missing else 0.5 + zlib.crc32(text.encode()) / 2**32


def noise(n_rows=N_ROWS):
    return np.random.default_rng(n_rows).normal(size=n_rows)


def cycle(*values, dtype=None, n_rows=N_ROWS):
    return pd.Series([values[row % len(values)] for row in range(n_rows)], dtype=dtype)


def with_blanks(column, every=10):
    column = pd.Series(column)
    return column.mask(column.index % every == 3)


def _dates(freq, tz=None, start="2024-03-30", n_rows=N_ROWS):
    return pd.Series(pd.date_range(start, periods=n_rows, freq=freq, tz=tz))


_DAYS = [dt.date(2024, 1, 1) + dt.timedelta(days=9 * k) for k in range(8)]
_SIZES = pd.CategoricalDtype(["small", "unused", "medium", "large"], ordered=True)

#: Columns that every data frame library can hold.
COLUMNS = {
    "floats": lambda: noise(120),
    "float32": lambda: noise(120).astype(np.float32),
    "integers": lambda: np.arange(130) * 7 - 300,
    "int8": lambda: np.arange(-120, 120, 2, dtype=np.int8),
    "nullable integers": lambda: with_blanks(pd.Series(np.arange(130), dtype="Int32")),
    "integers past 2**53": lambda: cycle(2**60 + 1, 2**61 + 3, 2**62 + 5),
    "serial numbers past 2**53": lambda: cycle(*range(2**60, 2**60 + 5)),
    "largest uint64": lambda: cycle(0, 2**63 + 1, 2**64 - 1, dtype=np.uint64),
    "floats, a tenth missing": lambda: with_blanks(noise(300)),
    "floats with infinities": lambda: np.append(noise(120), [np.inf, -np.inf]),
    "one value and blanks": lambda: cycle(1.0, np.nan),
    "text": lambda: cycle("red", "green", "blue"),
    "text with blanks": lambda: cycle("red", None, "", "blue"),
    "markup in levels": lambda: cycle("<b>bold</b>", "$x$", "東京"),
    "ordered categories": lambda: cycle("large", "small", "medium", None, dtype=_SIZES),
    "booleans": lambda: cycle(True, False, False),
    "booleans with blanks": lambda: cycle(True, None, False, dtype="boolean"),
    "identifiers": lambda: [f"id{row:03}" for row in range(150)],
    "dates": lambda: _dates("3D", n_rows=130),
    "dates with blanks": lambda: with_blanks(_dates("D")),
    "days": lambda: cycle(*_DAYS, None),
    "times as the clocks change": lambda: with_blanks(_dates("h", "Europe/Berlin")),
    "times within a second": lambda: _dates("7ms"),
    "durations": lambda: with_blanks(pd.to_timedelta(np.arange(N_ROWS) * 17, unit="min")),
    "decimals": lambda: cycle(Decimal("0.10"), Decimal("2.25"), None, Decimal("7.50")),
    "hours": lambda: cycle(*range(24)),
    "rare flag": lambda: (np.arange(100) < 3).astype(int),
    "one huge outlier": lambda: [*cycle(*range(10)), 1_000_000],
    "missing code": lambda: np.where(np.arange(150) % 10, noise(150), -999),
    "tiny units": lambda: noise(120) * 1e-30,
    "huge units": lambda: noise(120) * 1e30,
}
PANDAS_COLUMNS = {
    "float16": lambda: noise(120).astype(np.float16),
    "nullable floats": lambda: with_blanks(pd.Series(noise(120), dtype="Float32")),
    "sparse floats": lambda: pd.Series(with_blanks(noise(120)), dtype="Sparse[float64]"),
    "sparse integers": lambda: cycle(0, 0, 3, 5, dtype="Sparse[int64]"),
    "nullable text": lambda: cycle("b", None, "a", dtype="string"),
    "numbered categories": lambda: cycle(30, 10, 20, dtype=pd.CategoricalDtype([30, 20, 10])),
    "intervals": lambda: pd.cut(noise(), 4),
    "periods": lambda: with_blanks(pd.period_range("2020-01", periods=N_ROWS, freq="M")),
    "complex numbers": lambda: cycle(1j, 2 + 1j),
    "objects: text": lambda: cycle("a", np.nan, "b", None, dtype=object),
    "objects: integers": lambda: cycle(3, 1, None, 8, dtype=object),
    "objects: floats": lambda: with_blanks(noise(120)).astype(object),
    "objects: booleans": lambda: cycle(True, np.nan, False, dtype=object),
    "objects: mixed": lambda: cycle(10, "?", 2.5, None, dtype=object),
    "objects: tuples": lambda: cycle((1, 2), (0, 5), None, dtype=object),
    "objects: times of day": lambda: cycle(dt.time(9), dt.time(17, 30)),
    "objects: durations": lambda: cycle(*(day - _DAYS[0] for day in _DAYS), dtype=object),
    "objects: far dates": lambda: cycle(dt.date(1500, 1, 1), _DAYS[0], dt.date(2900, 12, 31)),
    "objects: times": lambda: _dates("h", "Asia/Tokyo").astype(object),
    "arrow: integers": lambda: with_blanks(pd.Series(np.arange(130), dtype="int16[pyarrow]")),
    "arrow: floats": lambda: with_blanks(pd.Series(noise(120), dtype="float[pyarrow]")),
    "arrow: booleans": lambda: cycle(True, None, False, dtype="bool[pyarrow]"),
    "arrow: text": lambda: cycle("b", None, "a", dtype=pd.ArrowDtype(pa.string())),
    "arrow: days": lambda: cycle(*_DAYS, None, dtype="date32[pyarrow]"),
    "arrow: times": lambda: _dates("h", "Asia/Tokyo").astype(
        pd.ArrowDtype(pa.timestamp("s", "Asia/Tokyo"))
    ),
    "arrow: decimals": lambda: COLUMNS["decimals"]().astype(pd.ArrowDtype(pa.decimal128(6, 2))),
    "arrow: dictionary": lambda: cycle(
        "b", None, "a", dtype=pd.ArrowDtype(pa.dictionary(pa.int8(), pa.string()))
    ),
}


def frame_with(column):
    """`column` as "x", between a number and a text column."""
    column = pd.Series(column).reset_index(drop=True)
    kinds = cycle("p", "q", n_rows=len(column))
    return pd.DataFrame({"before": noise(len(column)).round(1), "x": column, "after": kinds})


def _case(X, feature="x", **keywords):
    return CellModel(X), X, keywords, feature


def _column_case(column, convert=LIBRARIES["pandas"]):
    return _case(convert(frame_with(column())))


def _one_hot(convert):
    dummies = pd.get_dummies(cycle("red", "green", "blue"), dtype=int)
    X = convert(dummies.assign(size=noise()))
    return _case(X, "colour", groups={"colour": ["red", "green", "blue"]})


def _named(name, convert):
    return _case(convert(frame_with(noise()).rename(columns={"x": name})), name)


FRAME_CASES = {
    **{name: partial(_column_case, column) for name, column in COLUMNS.items()},
    "codes": lambda convert: _case(convert(frame_with(cycle(7, 100, 3))), categorical=["x"]),
    "one-hot group": _one_hot,
    "beside a constant and a blank column": lambda convert: _case(
        convert(frame_with(noise()).assign(constant=1, blank=np.nan))
    ),
    "weights": lambda convert: _case(convert(frame_with(noise())), sample_weight=noise() ** 2),
    "sampled": lambda convert: _case(convert(frame_with(noise())), max_rows=20),
    **{f"named {name}": partial(_named, name) for name in ("<b>", "$x$", "面積", "^.*$", "*")},
}


def _labelled(columns, feature):
    return _case(frame_with(noise()).set_axis(columns, axis=1), feature)


def _indexed(index):
    return _case(frame_with(with_blanks(noise())).set_axis(index))


def numbers(n_rows=N_ROWS):
    """Three columns, with zeros for a sparse matrix to leave out."""
    return np.random.default_rng(1).normal(size=(n_rows, 3)).clip(0)


def _records():
    fields = [("size", ">f4"), ("x", "i2"), ("kind", "U5")]
    return np.array(list(zip(noise(), cycle(1, 5, 9), cycle("ab", "cde"), strict=True)), fields)


def _chunked_dictionary():
    chunks = [pa.array(cells * 8).dictionary_encode() for cells in (["z", "m"], ["a", None, "z"])]
    return _case(pa.table({"x": pa.chunked_array(chunks), "other": noise(40)}))


def _sparse(container):
    return _case(container(numbers()), 1)


OTHER_CASES = {
    **{name: partial(_column_case, column) for name, column in PANDAS_COLUMNS.items()},
    "integer labels": lambda: _labelled([2, 0, 1], 0),
    "tuple labels": lambda: _labelled(
        pd.MultiIndex.from_arrays([list("aab"), [1, 2, 1]]), ("a", 2)
    ),
    "a NaN label": lambda: _labelled([1.5, np.nan, 2.5], np.nan),
    "labels that print alike": lambda: _labelled([1, "1", None], "1"),
    "repeated index": lambda: _indexed(np.arange(N_ROWS) // 3),
    "text index": lambda: _indexed([f"row {row}" for row in range(N_ROWS)]),
    "two-level index": lambda: _indexed(pd.MultiIndex.from_arrays([cycle("a", "b"), _dates("D")])),
    "array": lambda: _case(numbers(), 1),
    "array in column order": lambda: _case(np.asfortranarray(numbers(), np.float32), 1),
    "array of integers": lambda: _case((numbers() * 9).astype(np.uint8), 1),
    "array of booleans": lambda: _case(numbers() > 0, 1),
    "array of text": lambda: _case(numbers().round().astype(str), 1),
    "array of dates": lambda: _case((numbers() * 9).astype(int).astype("datetime64[D]"), 1),
    "array of objects": lambda: _case(frame_with(with_blanks(noise())).to_numpy(), 1),
    "structured array": lambda: _case(_records()),
    "record array": lambda: _case(_records().view(np.recarray), "size"),
    "list of rows": lambda: _case(numbers().tolist(), 1),
    "list of mixed rows": lambda: _case(frame_with(cycle(1, 4, 9)).to_numpy().tolist(), 1),
    **{
        name: partial(_sparse, getattr(sparse, name))
        for form in ("csr", "csc", "coo", "lil", "dok", "bsr")
        for name in (f"{form}_matrix", f"{form}_array")
    },
    "polars categorical": lambda: _case(
        pl.DataFrame({"x": pl.Series(["z", "a", None, "m"] * 9, dtype=pl.Categorical)})
    ),
    "pyarrow from polars": lambda: _case(pa.table(_to_polars(frame_with(cycle("b", None, "a"))))),
    "pyarrow from a polars enum": lambda: _case(
        pa.table(_to_polars(frame_with(COLUMNS["ordered categories"]())))
    ),
    "pyarrow chunked dictionary": _chunked_dictionary,
}

CASES = {
    **{
        f"{name} ({library})": partial(build, LIBRARIES[library])
        for name, build in FRAME_CASES.items()
        for library in ("pandas", "polars")
    },
    **OTHER_CASES,
}
