"""Time the analysis against its targets.

Every run starts from a new explainer, so no curves are cached and the model is not yet read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from benchmarks.cases import boosted, parser_for, reference_forest, timed
from dice_widget import DiceExplainer

REFERENCE_GRID: dict[str, Any] = {"grid_resolution": 200, "percentiles": (0, 1)}


class Case(NamedTuple):
    name: str
    target_seconds: float
    explainer: Callable[[], DiceExplainer]
    work: Callable[[DiceExplainer], object]
    repeats: int


def diagnose(explainer: DiceExplainer, feature: str, **options: Any) -> None:
    """All that a user waits for: the curves, the sentence with its support, partners, regions."""
    explainer.effect(feature, **options).summary()
    explainer.partners(feature, **options)
    if not explainer.regions(feature, **options):
        raise RuntimeError(f"{feature} has no regions, so this run skipped the work to be timed.")


def reference_cases(seed: int) -> Iterator[Case]:
    new = partial(DiceExplainer, *reference_forest(seed))
    work = partial(diagnose, feature="worst radius", **REFERENCE_GRID)
    yield Case("reference: verdict, partners, regions", 0.5, new, work, 5)
    yield Case("reference: overview", 0.2, new, DiceExplainer.overview, 5)
    pair = partial(DiceExplainer.joint, feature="worst radius", other="worst texture")
    yield Case("reference: 30 × 30 pair with H²", 0.3, new, pair, 5)


def boosted_cases(seed: int) -> Iterator[Case]:
    """Every column matters a little, so the trees use them all, and a few interact."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (10_000, 80))).add_prefix("x")
    y = X @ rng.normal(0, 0.3, 80) + 3 * X.x0 * (X.x1 > 0) + 2 * X.x0 * X.x2 + np.sin(3 * X.x3)
    new = partial(DiceExplainer, boosted(seed).fit(X, y + rng.normal(0, 0.3, len(X))), X)
    name = "200 boosted trees, 10,000 × 80"
    yield Case(f"{name}: verdict, partners, regions", 3, new, partial(diagnose, feature="x0"), 3)
    yield Case(f"{name}: overview", 5, new, DiceExplainer.overview, 3)


def seconds(case: Case) -> float:
    return timed(case.work, case.explainer())[0]


def main() -> None:
    seed = parser_for(__doc__).parse_args().seed
    print(f"{'median of a few runs':<60}{'seconds':>8}{'target':>8}")
    for case in (*reference_cases(seed), *boosted_cases(seed)):
        took = median(seconds(case) for _ in range(case.repeats))
        mark = "" if took <= case.target_seconds else "  missed"
        print(f"{case.name:<60}{took:>8.3f}{case.target_seconds:>8.1f}{mark}", flush=True)


if __name__ == "__main__":
    main()
