"""Time one feature's effect against one stacked predict, scikit-learn and effector.

    python -m benchmarks.kernels [case ...]

Exits with status 1 if a case misses its target.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.inspection import partial_dependence

from benchmarks.cases import CASES, Case, fitted, parser_for, read_effect, timed
from dice_widget import DiceExplainer

HEADER = (
    "Model", "Rows × points", "Kernel", "scikit-learn", "effector", "Stacked", "First call",
    "Next feature", "Speed-up", "Target", "Error",
)  # fmt: skip


@dataclass(frozen=True)
class Timing:
    """Seconds, each the best of the repeats."""

    stacked: float
    first_call: float
    next_feature: float
    effect: Any
    error: float

    @property
    def speed_up(self) -> float:
        return self.stacked / self.next_feature

    def meets(self, target: float) -> bool:
        return self.speed_up >= target and (target <= 1 or self.first_call < self.stacked)


def predictor(model: Any) -> Callable[[Any], np.ndarray]:
    if hasattr(model, "predict_proba"):
        return lambda X: model.predict_proba(X)[:, 1]
    return model.predict


def stacked_ice(model: Any, X: Any, column: int, grid: np.ndarray) -> np.ndarray:
    """One predict call, with each row's points together: the quicker order for trees."""
    rows, values = np.arange(len(X)).repeat(len(grid)), np.tile(grid, len(X))
    stacked = X.take(rows, axis=0)
    if isinstance(X, pd.DataFrame):
        stacked.isetitem(column, values)
    else:
        stacked[:, column] = values
    return predictor(model)(stacked).reshape(len(X), len(grid))


def sklearn_ice(model: Any, X: Any, column: int, n_points: int) -> None:
    partial_dependence(model, X, [column], grid_resolution=n_points, method="brute", kind="both")


def effector_ice(model: Any, X: Any, column: int, n_points: int) -> None:
    import effector

    data, predict = _as_numbers(X, predictor(model))
    schema = {"feature_types": ["continuous"] * data.shape[1]}
    plot = effector.PDP(data, predict, nof_instances="all", schema=schema)
    plot.eval(column, np.linspace(*np.quantile(data[:, column], [0.05, 0.95]), n_points))


def _as_numbers(X: Any, predict: Callable[[Any], np.ndarray]) -> tuple[np.ndarray, Callable]:
    """effector takes an array of numbers, so a frame goes in as codes and is rebuilt."""
    if not isinstance(X, pd.DataFrame):
        return X, predict
    text = {name: pd.factorize(X[name]) for name in X.select_dtypes(exclude="number")}

    def on_array(array: np.ndarray) -> np.ndarray:
        frame = pd.DataFrame(array, columns=X.columns)
        levels = {name: known[frame[name].to_numpy(int)] for name, (_, known) in text.items()}
        return predict(frame.assign(**levels))

    codes = {name: column for name, (column, _) in text.items()}
    return X.assign(**codes).to_numpy(float), on_array


def time_case(case: Case, model: Any, X: Any, repeats: int) -> Timing:
    def first_call() -> DiceExplainer:
        explainer = DiceExplainer(model, X)
        read_effect(explainer, case.first_feature, case.n_points)
        return explainer

    runs = []
    for _ in range(repeats):
        first, explainer = timed(first_call)
        following, effect = timed(read_effect, explainer, case.feature, case.n_points)
        stacked, expected = timed(stacked_ice, model, X, case.feature, effect.grid)
        runs.append((stacked, first, following))
    stacked, first, following = np.min(runs, axis=0)
    error = np.abs(effect.ice - expected).max() / np.abs(expected).max()
    return Timing(stacked, first, following, effect, error)


def time_peers(case: Case, model: Any, X: Any) -> list[float | None]:
    arguments = model, X, case.feature, case.n_points
    by_sklearn = timed(sklearn_ice, *arguments)[0]
    if find_spec("effector") is None:
        return [by_sklearn, None]
    effector_ice(model, X[:20], case.feature, 2)  # so that its imports are not timed
    return [by_sklearn, timed(effector_ice, *arguments)[0]]


def table_row(case: Case, timing: Timing, peers: list[float | None]) -> list[str]:
    times = [*peers, timing.stacked, timing.first_call, timing.next_feature]
    return [
        case.title,
        "{:,} × {:,}".format(*timing.effect.ice.shape),
        timing.effect.kernel,
        *("–" if seconds is None else f"{1e3 * seconds:,.1f}" for seconds in times),
        f"{timing.speed_up:.1f}×",
        f"{case.target:g}×" + ("" if timing.meets(case.target) else " missed"),
        f"{timing.error:.0e}",
    ]


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("cases", nargs="*", help=f"any of {', '.join(CASES)}; by default all")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--no-peers", action="store_true", help="skip scikit-learn and effector")
    options = parser.parse_args()
    if unknown := set(options.cases) - set(CASES):
        parser.error(f"unknown cases: {', '.join(sorted(unknown))}")

    print("Times in ms. The first call includes making the explainer and reading the model.\n")
    print("|", " | ".join(HEADER), "|\n" + "|---" * len(HEADER) + "|")
    missed = False
    for case in (CASES[name] for name in options.cases or CASES):
        model, X = fitted(case.fit, options)
        timing = time_case(case, model, X, options.repeats)
        peers = [None, None] if options.no_peers else time_peers(case, model, X)
        print("|", " | ".join(table_row(case, timing, peers)), "|", flush=True)
        missed |= not timing.meets(case.target)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
