"""What evidence costs beyond its fits, how much memory large refits take, and the report."""

import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMRegressor
from sklearn.ensemble import ExtraTreesRegressor, RandomForestClassifier

from dice_widget import DiceExplainer
from dice_widget.analysis.evidence.learner import Learner
from dice_widget.datasets import load_reference


def seconds(function, *arguments):
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def reference():
    X, y = load_reference()
    explainer = DiceExplainer(RandomForestClassifier(random_state=0).fit(X, y), X, y=y)
    fit, fits = Learner.fit, []

    def timed(*arguments):
        fits.append(-time.perf_counter())
        model = fit(*arguments)
        fits[-1] += time.perf_counter()
        return model

    Learner.fit = timed
    first, *further = (seconds(explainer.evidence, name) for name in X)
    Learner.fit = fit
    print(
        f"Reference forest: first feature {first:.2f} s, {first / sum(fits):.2f} times its "
        f"{len(fits)} fits; each further one at most {max(further):.3f} s"
    )


def large_forest():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(20_000, 3))
    y = X[:, 0] * X[:, 1] + rng.normal(size=len(X))
    model = ExtraTreesRegressor(20, max_features=1, random_state=0).fit(X, y)
    size = 72 * sum(tree.tree_.node_count for tree in model) / 2**20
    explainer = DiceExplainer(model, X, y=y, max_rows=1000)
    explainer.effect(0)
    before, took = peak_megabytes(), seconds(explainer.evidence, 0)
    print(
        f"21 refits of a forest of {size:.0f} MB: {took:.1f} s, and the peak of memory rises by "
        f"{peak_megabytes() - before:.0f} MB"
    )


def wide_report():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(2000, 500))).add_prefix("x")
    y = X.iloc[:, :40] @ (1 / np.arange(1, 41)) + X["x0"] * X["x450"] + rng.normal(size=len(X)) / 3
    explainer = DiceExplainer(LGBMRegressor(max_bin=31, verbose=-1).fit(X, y), X)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "report.html")
        took = seconds(explainer.report, path)
        print(
            f"Report on 2,000 rows × 500 columns: {took:.1f} s, {path.stat().st_size / 1e6:.1f} MB"
        )


if __name__ == "__main__":
    reference()
    large_forest()
    wide_report()
