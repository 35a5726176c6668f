"""How often `interacts` is right, and how often the interval covers the learner's mean PDP.

    python benchmarks/calibration_evidence.py [--tuning] [--problems N] [--draws N] [--seed N]

Without --tuning it uses truths and seeds that played no part in setting the thresholds.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LinearRegression
from truths import HELD_OUT, TUNING, Problem, problems

from dice_widget import DiceExplainer
from dice_widget.analysis.evidence.result import floor_of

#: Each problem takes 21 fits, so the learners are smaller than their defaults.
SMALL = {
    "forest": {"n_estimators": 20},
    "extra trees": {"n_estimators": 20},
    "histogram booster": {"max_iter": 40, "max_leaf_nodes": 12, "learning_rate": 0.2},
    "LightGBM": {"n_estimators": 60, "max_bin": 63, "n_jobs": 1},
    "XGBoost": {"n_estimators": 30, "max_bin": 63, "n_jobs": 1},
    "network": {"hidden_layer_sizes": (24,), "max_iter": 60, "learning_rate_init": 0.01},
}
POINTS = 24


def fitted(problem, draw=0):
    X, y = problem.data(draw)
    model = problem.model()
    final = model[-1] if hasattr(model, "steps") else model
    final.set_params(**SMALL[problem.learner])
    with warnings.catch_warnings(action="ignore"):  # the network is stopped early
        return DiceExplainer(model.fit(X, y), X, y=y, random_state=draw)


def interaction_trials(chosen):
    """A row for each feature that is known to interact clearly, or not at all."""
    rows = []
    for problem in chosen:
        explainer, known = fitted(problem), problem.known
        for name in [*known.clear, *known.harmless]:
            floor = floor_of(explainer.effect(name, grid_resolution=POINTS))
            facts = {"feature": name, "is_clear": name in known.clear, "ratio": floor.ratio}
            rows.append(vars(problem) | facts | {"interacts": floor.interacts})
    return pd.DataFrame(rows)


def interaction_table(trials, by):
    def line(rows):
        harmless, clear = (rows.interacts[rows.is_clear == kind] for kind in (False, True))
        return {
            "additive or unused": len(harmless),
            "false alarms": f"{harmless.mean():.1%}",
            "clear": len(clear),
            "found": f"{clear.mean():.1%}",
        }

    groups = [group for name in by for group in trials.groupby(name)]
    return pd.DataFrame({label: line(rows) for label, rows in [*groups, ("all", trials)]}).T


def coverage(problem, draws, features=("x1", "x7", "x8", "x10")):
    """The share of points at which the interval holds the mean PDP over other samples.

    The first `draws` samples get an interval, and four times as many go into the mean.
    """
    first = fitted(problem)
    effects = [
        first.effect(name, grid_resolution=12, percentiles=(0.05, 0.95)) for name in features
    ]
    shapes, margins = [], []
    for draw in range(4 * draws):
        explainer = fitted(problem, draw)
        own = [explainer.effect(effect.feature, grid=effect.grid) for effect in effects]
        shapes.append(np.concatenate([e.pdp - e.pdp @ e.curves.density for e in own]))
        if draw < draws:
            evidence = [explainer.evidence(effect.feature, grid=effect.grid) for effect in effects]
            margins.append(np.concatenate([each.upper - each.effect.pdp for each in evidence]))
    shapes = np.array(shapes)
    others = (shapes.sum(axis=0) - shapes[:draws]) / (len(shapes) - 1)
    return float(np.mean(np.abs(shapes[:draws] - others) <= margins))


def linear_trials(draws, seed, n_rows=300):
    """The interval's width over the textbook's, and whether it holds the true line."""
    ratios, holds = [], []
    for draw in range(draws):
        rng = np.random.default_rng([seed, draw])
        X = rng.normal(size=(n_rows, 4)) + rng.normal(size=(n_rows, 1))
        slopes = np.array([1, -2, 0.5, 0])
        y = X @ slopes + rng.normal(size=n_rows)
        model = LinearRegression().fit(X, y)
        variance = np.sum((y - model.predict(X)) ** 2) / (n_rows - 5)
        errors = np.sqrt(variance * np.diag(np.linalg.inv(np.cov(X.T) * (n_rows - 1))))
        explainer = DiceExplainer(model, X, y=y, random_state=draw)
        for column, error in enumerate(errors):
            evidence = explainer.evidence(column, grid_resolution=POINTS)
            reach = evidence.effect.grid[-1] - X[:, column].mean()
            margin = (evidence.upper - evidence.effect.pdp)[-1] / reach
            ratios.append(margin / (stats.t.ppf(0.975, n_rows - 5) * error))
            holds.append(abs(model.coef_[column] - slopes[column]) <= margin)
    return np.array(ratios), np.array(holds)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tuning", action="store_true")
    parser.add_argument("--problems", type=int, default=90)
    parser.add_argument("--draws", type=int, default=6)
    parser.add_argument("--seed", type=int, default=2026)
    options = parser.parse_args()

    truths = TUNING if options.tuning else HELD_OUT | {"sum": TUNING["sum"]}
    if options.problems:
        trials = interaction_trials(
            problems(truths, options.problems, options.seed, (500, 1000, 2000))
        )
        print(
            interaction_table(trials, ["learner", "task", "design", "n_rows"]),
            end="\n\n",
            flush=True,
        )

    rng = np.random.default_rng(options.seed)
    print("Coverage of the learner's mean PDP")
    for learner, task, design in [
        ("forest", "regression", "independent"),
        ("extra trees", "classes", "skewed"),
        ("LightGBM", "regression", "correlated"),
        ("XGBoost", "classes", "independent"),
        ("network", "regression", "independent"),
    ]:
        truth, seed = str(rng.choice(list(truths))), int(rng.integers(2**31))
        covered = coverage(Problem(truth, learner, task, design, 400, 0.65, seed), options.draws)
        print(f"  {learner}, {task}, {design}, {truth}: {covered:.1%}", flush=True)

    ratios, holds = linear_trials(5 * options.draws, options.seed)
    low, middle, high = np.quantile(ratios, (0.05, 0.5, 0.95))
    print(
        f"  linear regression: {holds.mean():.1%}, at {middle:.2f} times the textbook width "
        f"({low:.2f} to {high:.2f} in nine cases of ten)"
    )


if __name__ == "__main__":
    main()
