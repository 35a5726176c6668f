"""Time the analysis against its targets, and the whole-model work beside woodelf-explainer.

    python -m benchmarks.analysis [reference] [booster] [forest] [peer]

Every run starts from a new explainer, so no curves are cached and the model is not yet read.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import partial
from importlib.util import find_spec
from io import StringIO
from statistics import median
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestRegressor

from benchmarks.cases import Fitted, boosted, fitted, parser_for, reference_forest, timed
from benchmarks.kernel_cases import districts
from dice_widget import DiceExplainer
from dice_widget.analysis.whole_model import leading_feature
from dice_widget.kernels.progress import Cancelled, Preview, watching

REFERENCE_GRID: dict[str, Any] = {"grid_resolution": 200, "percentiles": (0, 1)}
BOOSTER = "200 boosted trees, 10,000 × 80"


class Case(NamedTuple):
    name: str
    target_seconds: float
    model_and_table: Fitted
    work: Callable[[DiceExplainer], object]
    repeats: int


def wide_booster(seed: int) -> Fitted:
    """Every column matters a little, so the trees use them all, and a few interact."""
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(rng.uniform(-1, 1, (10_000, 80))).add_prefix("x")
    y = X @ rng.normal(0, 0.3, 80) + 3 * X.x0 * (X.x1 > 0) + 2 * X.x0 * X.x2 + np.sin(3 * X.x3)
    return boosted(seed).fit(X, y + rng.normal(0, 0.3, len(X))), X


def default_forest(seed: int) -> Fitted:
    X, y = districts(seed)
    return RandomForestRegressor(random_state=seed, n_jobs=-1).fit(X, y).set_params(n_jobs=None), X


def diagnose(explainer: DiceExplainer, feature: str, **options: Any) -> None:
    """All that a user waits for: the curves, the sentence with its support, partners, regions."""
    explainer.effect(feature, **options).summary()
    explainer.partners(feature, **options)
    if not explainer.regions(feature, **options):
        raise RuntimeError(f"{feature} has no regions, so this run skipped the work to be timed.")


def first_curves(explainer: DiceExplainer) -> None:
    """Until the widget has curves to draw for the feature that it opens on, be it a preview."""

    def stop_at_preview(fraction: float, preview: Preview | None) -> None:
        if preview is not None:
            preview()
            raise Cancelled

    feature = leading_feature(explainer.subject, 0)
    with suppress(Cancelled), watching(stop_at_preview):
        explainer.effect(feature)


def reference_cases(options: Any) -> Iterator[Case]:
    pair = fitted(reference_forest, options)
    work = partial(diagnose, feature="worst radius", **REFERENCE_GRID)
    yield Case("reference: verdict, partners, regions", 0.2, pair, work, 5)
    yield Case("reference: overview", 0.2, pair, DiceExplainer.overview, 5)
    joint = partial(DiceExplainer.joint, feature="worst radius", other="worst texture")
    yield Case("reference: 30 × 30 pair with H²", 0.3, pair, joint, 5)


def booster_cases(options: Any) -> Iterator[Case]:
    pair, work = fitted(wide_booster, options), partial(diagnose, feature="x0")
    yield Case(f"{BOOSTER}: verdict, partners, regions", 0.6, pair, work, 3)
    yield Case(f"{BOOSTER}: additivity", 0.5, pair, DiceExplainer.additivity, 3)


def forest_cases(options: Any) -> Iterator[Case]:
    pair, name = fitted(default_forest, options), "default forest, 20,640 × 8"
    yield Case(f"{name}: first curves", 0.7, pair, first_curves, 3)
    map_pair = partial(DiceExplainer.joint, feature=6, other=7)
    yield Case(f"{name}: 30 × 30 pair with H²", 3, pair, map_pair, 1)
    yield Case(f"{name}: all pairs", 5, pair, DiceExplainer.interactions, 1)


def seconds(
    model_and_table: Fitted, work: Callable[[DiceExplainer], object], repeats: int
) -> float:
    """The median, making the explainer included."""
    return median(timed(lambda: work(DiceExplainer(*model_and_table)))[0] for _ in range(repeats))


def print_cases(cases: Iterator[Case]) -> None:
    for name, target, *run in cases:
        took = seconds(*run)
        print(
            f"{name:<62}{took:>8.3f}{target:>8.1f}{'  missed' if took > target else ''}", flush=True
        )


def print_peer(options: Any) -> None:
    """woodelf-explainer gives PDPs alone: no ICE curves, verdicts or strengths."""
    pair = fitted(wide_booster, options)
    print(f"\n{BOOSTER:<46}{'woodelf':>16}{'ours':>8}{'ratio':>8}{'target':>8}")
    for name, work, peer, keywords, target in [
        ("overview", DiceExplainer.overview, "woodelf_pdp", {}, 1),
        ("all pairs", DiceExplainer.interactions, "woodelf_pdp_joint", {"k": 10}, 3),
    ]:
        if find_spec("woodelf") is None:
            print(f"{name:<46}{'not installed':>16}{seconds(pair, work, 5):>8.3f}")
            continue
        from woodelf import pdp

        with redirect_stdout(StringIO()), redirect_stderr(StringIO()):
            run = partial(getattr(pdp, peer), *pair, verbose=False, **keywords)
            # In turns, so that a slow spell of the machine falls on both.
            rounds = [(seconds(pair, work, 1), timed(run)[0]) for _ in range(5)]
        ours, theirs = np.median(rounds, axis=0)
        mark = "  missed" if theirs < target * ours else ""
        print(f"{name:<46}{theirs:>16.3f}{ours:>8.3f}{theirs / ours:>7.2f}×{target:>7}×{mark}")


def main() -> None:
    cases = {"reference": reference_cases, "booster": booster_cases, "forest": forest_cases}
    parser, parts = parser_for(__doc__), [*cases, "peer"]
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"unknown parts: {', '.join(sorted(unknown))}")
    print(f"{'median, making the explainer included':<62}{'seconds':>8}{'target':>8}")
    for part in options.parts or parts:
        if part == "peer":
            print_peer(options)
        else:
            print_cases(cases[part](options))


if __name__ == "__main__":
    main()
