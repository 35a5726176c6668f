"""Time the tree kernel on many features, on a pair of features and on a million rows.

    python -m benchmarks.scaling

Exits with status 1 if a figure is over its limit. Memory is read as on Linux and macOS.
"""

import resource
import sys
from typing import Any

import numpy as np

from benchmarks.cases import (
    fitted,
    friedman,
    histogram_boosting,
    parser_for,
    read_effect,
    reference_forest,
    timed,
    wide_boosting,
)
from dice_widget import DiceExplainer
from dice_widget.data.table import Sweep
from dice_widget.kernels.engine import Engine

Figure = tuple[str, float, float | None]  # what, its value, its limit

N_POINTS = 100


def sweep_of(engine: Engine, column: int, n_points: int) -> Sweep:
    low, high = engine.table.column(column).quantile([0.05, 0.95])
    return Sweep(engine.table.filled(column, np.linspace(low, high, n_points)), (column,))


def kernel_seconds(engine: Engine, sweep: Sweep) -> float:
    return timed(engine.ice, engine.table, sweep, engine.model.outputs.index(None), "response")[0]


def every_feature(model: Any, X: np.ndarray) -> list[Figure]:
    engine = DiceExplainer(model, X).subject.engine
    sweeps = [sweep_of(engine, column, N_POINTS) for column in range(X.shape[1])]
    seconds = sum(kernel_seconds(engine, sweep) for sweep in sweeps)
    return [("Kernel on all 80 features, 10,000 × 100 each (s)", seconds, 3)]


def pair(model: Any, X: Any) -> list[Figure]:
    engine = DiceExplainer(model, X).subject.engine
    sweep = sweep_of(engine, 1, 30).crossed(sweep_of(engine, 4, 30))
    return [("Kernel on a 30 × 30 pair, reference forest (s)", kernel_seconds(engine, sweep), 0.1)]


def many_rows(model: Any, seed: int) -> list[Figure]:
    def explain(X: np.ndarray) -> None:
        read_effect(DiceExplainer(model, X, max_rows=None), 0, N_POINTS)

    X, _ = friedman(seed + 1, 1_000_000)
    fewer = float(np.median([timed(explain, X[:100_000])[0] for _ in range(3)]))
    more = timed(explain, X)[0]
    allowed = 1.5 * 8 * len(X) * N_POINTS + X.nbytes + 300e6
    return [
        ("First call, 100,000 × 100 (s)", fewer, None),
        ("First call, 1,000,000 × 100 (s)", more, 12 * fewer),
        ("Peak memory of the whole process (MB)", peak_bytes() / 1e6, allowed / 1e6),
    ]


def peak_bytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak if sys.platform == "darwin" else 1024 * peak


def main() -> int:
    options = parser_for(__doc__).parse_args()
    figures = [
        *every_feature(*fitted(wide_boosting, options)),
        *pair(*fitted(reference_forest, options)),
        *many_rows(fitted(histogram_boosting, options)[0], options.seed),
    ]
    print("| What | Measured | Limit |\n|---|---|---|")
    for what, value, limit in figures:
        print(f"| {what} | {value:.4g} | {'–' if limit is None else f'{limit:.4g}'} |")
    return int(any(limit is not None and value > limit for _, value, limit in figures))


if __name__ == "__main__":
    sys.exit(main())
