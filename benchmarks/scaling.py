"""Check that time and memory grow no faster than the job, up to a million rows.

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
    timed,
)
from dice_widget import DiceExplainer

Figure = tuple[str, float, float | None]  # what, its value, its limit

N_POINTS = 100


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
    figures = many_rows(fitted(histogram_boosting, options)[0], options.seed)
    print("| What | Measured | Limit |\n|---|---|---|")
    for what, value, limit in figures:
        print(f"| {what} | {value:.4g} | {'–' if limit is None else f'{limit:.4g}'} |")
    return int(any(limit is not None and value > limit for _, value, limit in figures))


if __name__ == "__main__":
    sys.exit(main())
