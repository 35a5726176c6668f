"""Time one feature's effect against one stacked predict, scikit-learn and effector.

python -m benchmarks.kernels [row or group ...]
"""

from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_outlier_detector
from sklearn.inspection import partial_dependence

from benchmarks.cases import fitted, parser_for, read_effect, timed
from benchmarks.kernel_cases import CASES, GROUPS, Case, fit_case
from dice_widget import DiceExplainer

HEADER = (
    "Model", "Rows × points", "Kernel", "scikit-learn", "effector", "Stacked", "First call",
    "Next feature", "Speed-up, first", "Speed-up, next", "Error",
)  # fmt: skip
NOTE = """\
Times in ms. The first call includes making the explainer and reading the model. A stacked predict
that would take over a second is timed on part of the rows, and the peers on {} points; both are
scaled up.
"""
_PEER_POINTS = 10
_TRIAL_ROWS = 200


def predictor(model: Any) -> Callable[[Any], np.ndarray]:
    model = getattr(model, "__self__", model)
    if hasattr(model, "predict_proba"):
        column = int(len(model.classes_) == 2)
        return lambda X: model.predict_proba(X)[:, column]
    predict = getattr(model, "decision_function", model.predict)
    return lambda X: predict(X).reshape(len(X), -1)[:, 0]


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
    partial_dependence(
        getattr(model, "__self__", model),
        X,
        [column],
        grid_resolution=n_points,
        method="brute",
        kind="both",
    )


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


def time_ours(case: Case, model: Any, X: Any) -> tuple[float, float, Any]:
    """Seconds for the first call and for the next feature, and that feature's effect."""

    def first_call() -> DiceExplainer:
        explainer = DiceExplainer(model, X)
        read_effect(explainer, case.first_feature, case.n_points)
        return explainer

    first, explainer = timed(first_call)
    return first, *timed(read_effect, explainer, case.feature, case.n_points)


def time_stacked(case: Case, model: Any, X: Any, effect: Any) -> tuple[float, float]:
    """Seconds, and how far the effect's curves are from the stacked predict's."""
    trial, _ = timed(stacked_ice, model, X[:_TRIAL_ROWS], case.feature, effect.grid)
    n_rows = min(len(X), int(_TRIAL_ROWS / trial))
    seconds, expected = timed(stacked_ice, model, X[:n_rows], case.feature, effect.grid)
    error = np.abs(effect.ice[:n_rows] - expected).max() / np.abs(expected).max()
    return seconds * len(X) / n_rows, error


def time_peer(peer: Callable[..., None], case: Case, model: Any, X: Any) -> float | None:
    if peer is effector_ice and find_spec("effector") is None:
        return None
    if peer is effector_ice and np.any(pd.isna(X)):  # it takes no blanks
        return None
    if peer is sklearn_ice and is_outlier_detector(getattr(model, "__self__", model)):
        return None
    peer(model, X[:20], case.feature, 2)  # so that its imports are not timed
    return timed(peer, model, X, case.feature, _PEER_POINTS)[0] * case.n_points / _PEER_POINTS


def table_row(case: Case, model: Any, X: Any, repeats: int, *, with_peers: bool) -> list[str]:
    runs = []
    for _ in range(repeats):
        *ours, effect = time_ours(case, model, X)
        runs.append((*ours, *time_stacked(case, model, X, effect)))
    first, following, stacked, error = np.min(runs, axis=0)
    peers = (sklearn_ice, effector_ice)
    times = [time_peer(peer, case, model, X) if with_peers else None for peer in peers]
    times += [stacked, first, following]
    return [
        case.title,
        "{:,} × {:,}".format(*effect.ice.shape),
        effect.kernel,
        *("–" if seconds is None else f"{1e3 * seconds:,.1f}" for seconds in times),
        f"{stacked / first:.1f}×",
        f"{stacked / following:.1f}×",
        f"{error:.0e}",
    ]


def main() -> None:
    parser = parser_for(__doc__)
    known = "; ".join(f"{group} ({', '.join(rows)})" for group, rows in GROUPS.items())
    parser.add_argument("rows", nargs="*", help=f"by default all: {known}")
    parser.add_argument("--repeats", type=int, default=3, help="each time is the best of these")
    parser.add_argument("--no-peers", action="store_true", help="skip scikit-learn and effector")
    options = parser.parse_args()
    names = [name for each in options.rows or GROUPS for name in GROUPS.get(each, [each])]
    if unknown := set(names) - set(CASES):
        parser.error(f"unknown rows: {', '.join(sorted(unknown))}")

    print(NOTE.format(_PEER_POINTS))
    print("|", " | ".join(HEADER), "|\n" + "|---" * len(HEADER) + "|")
    lacking = {CASES[name].needs for name in names if find_spec(CASES[name].needs) is None}
    for name in (name for name in names if CASES[name].needs not in lacking):
        model, X = fitted(fit_case, options, name)
        row = table_row(CASES[name], model, X, options.repeats, with_peers=not options.no_peers)
        print("|", " | ".join(row), "|", flush=True)
    if lacking:
        print(f"\nSome rows are left out for lack of {', '.join(sorted(lacking))}.")


if __name__ == "__main__":
    main()
