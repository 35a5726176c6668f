"""Check that time and memory follow the rows explained, on tables of up to 5 million rows.

    python -m benchmarks.scaling

Exits with status 1 if a figure is over its limit. Memory is read as on Linux and macOS, and the
largest table needs about 5 GB of it.
"""

import resource
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingRegressor

from benchmarks.cases import (
    fitted,
    friedman,
    histogram_boosting,
    parser_for,
    read_effect,
    timed,
)
from dice_widget import DiceExplainer, DiceWidget

Figure = tuple[str, float, float | None]  # what, its value, its limit

N_POINTS = 100
#: Extra memory may be this many times the table, which is copied once.
MOST_EXTRA = 1.5
ADDRESS_SPACE = 6_000_000_000


def table_and_model(n_rows: int, n_columns: int, is_frame: bool, seed: int) -> tuple[Any, Any]:
    """A table made without temporaries, and a booster in which its first columns interact."""
    cells = np.random.default_rng(seed).random((n_columns, n_rows))
    X = pd.DataFrame(cells.T, copy=False) if is_frame else cells.reshape(n_rows, n_columns)
    head = np.asarray(X[:5000])
    y = (head[:, :3].sum(axis=1) - 1.5) * (head[:, 3] - 0.5)
    return X, HistGradientBoostingRegressor(max_iter=30, random_state=seed).fit(X[:5000], y)


def long_table(
    n_rows: int, n_columns: int, is_frame: bool, seed: int, has_y: bool = False
) -> list[Figure]:
    if sys.platform == "linux":
        resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    X, model = table_and_model(n_rows, n_columns, is_frame, seed)

    def summarise(table: Any) -> str:
        y = np.asarray(table)[:, 3] if has_y else None
        return DiceExplainer(model, table, y=y).effect(0).summary()

    summarise(X[:500])
    before = peak_bytes()
    seconds = timed(summarise, X)[0]
    extra = (peak_bytes() - before) / (8 * n_rows * n_columns)
    what = f"summary(), {'frame' if is_frame else 'array'} of {n_rows:,} × {n_columns}"
    what += ", with y" if has_y else ""
    # On a short table, the curves of the rows explained outweigh the table itself.
    limit = MOST_EXTRA if n_rows > 1_000_000 else None
    return [(f"{what} (s)", seconds, None), (f"{what}, extra memory (tables)", extra, limit)]


def compared_models(seed: int) -> list[Figure]:
    X, model = table_and_model(2_000_000, 30, False, seed)
    DiceWidget(model, X[:500]).close()
    before = peak_bytes()
    widget = DiceWidget(dict.fromkeys("abc", model), X)
    widget.effect.summary()
    extra = (peak_bytes() - before) / X.nbytes
    widget.close()
    return [("Widget of 3 models, 2,000,000 × 30, extra memory (tables)", extra, MOST_EXTRA)]


def wide_tables(seed: int) -> list[Figure]:
    def further_summary(n_columns: int) -> float:
        X, model = table_and_model(300_000, n_columns, True, seed)
        explainer = DiceExplainer(model, X)
        return min(timed(lambda at: explainer.effect(at).summary(), at)[0] for at in range(3))

    narrow, wide = further_summary(120), further_summary(140)
    return [
        ("A further summary(), 300,000 × 120 (s)", narrow, None),
        ("A further summary(), 300,000 × 140 (s)", wide, 2 * narrow),
    ]


def many_rows(model: Any, seed: int) -> list[Figure]:
    def explain(X: np.ndarray) -> None:
        read_effect(DiceExplainer(model, X, max_rows=None), 0, N_POINTS)

    X, _ = friedman(seed + 1, 1_000_000)
    fewer = float(np.median([timed(explain, X[:100_000])[0] for _ in range(3)]))
    more = timed(explain, X)[0]
    allowed = 1.5 * 8 * len(X) * N_POINTS + X.nbytes + 300e6
    return [
        ("Every row explained, 100,000 × 100 (s)", fewer, None),
        ("Every row explained, 1,000,000 × 100 (s)", more, 12 * fewer),
        ("Every row explained, peak memory of the process (MB)", peak_bytes() / 1e6, allowed / 1e6),
    ]


def peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak


def in_new_process(measure: Callable[..., list[Figure]], *arguments: Any) -> list[Figure]:
    """A process has one peak of memory, which never falls."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(measure, *arguments).result()


def main() -> int:
    options = parser_for(__doc__).parse_args()
    seed = options.seed
    figures = [
        *in_new_process(long_table, 300_000, 30, True, seed),
        *in_new_process(long_table, 3_000_000, 30, True, seed),
        *in_new_process(long_table, 3_000_000, 30, True, seed, True),
        *in_new_process(long_table, 5_000_000, 50, False, seed),
        *in_new_process(compared_models, seed),
        *in_new_process(wide_tables, seed),
        *in_new_process(many_rows, fitted(histogram_boosting, options)[0], seed),
    ]
    print("| What | Measured | Limit |\n|---|---|---|")
    for what, value, limit in figures:
        print(f"| {what} | {value:.4g} | {'–' if limit is None else f'{limit:.4g}'} |")
    return int(any(limit is not None and value > limit for _, value, limit in figures))


if __name__ == "__main__":
    sys.exit(main())
