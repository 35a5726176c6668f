"""How often the verdict is right on noisy fits whose interactions are known."""

import argparse
import warnings

import pandas as pd
from joblib import Parallel, delayed

from benchmarks.truths import HELD_OUT, TUNING, problems
from dice_widget import DiceExplainer

#: An interaction is clear only if the model has taken up this much of it.
LEAST_LEARNT = 1 / 3


def findings(problem, X, model):
    """For each harmless or clearly interacting feature, whether its PDP was put in doubt."""
    explainer, known = DiceExplainer(model, X, max_rows=2000), problem.known
    kinds = {name: "adds" if name in known.adding else "unused" for name in known.harmless}
    for name in known.clear:
        kinds[name] = "clear" if problem.learnt(model, name) >= LEAST_LEARNT else "not learnt"
    return [
        vars(problem)
        | {"kind": kind, "doubted": explainer.effect(name).verdict in ("partial", "misleading")}
        for name, kind in kinds.items()
    ]


def judged(problem):
    X, y = problem.data()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a default network stops before it converges
        model = problem.model().fit(X, y)
    return findings(problem, X, model)


def table(found):
    """The share of each kind of feature that is partial or misleading, and how many there are."""
    found = pd.DataFrame(found).assign(all="all")
    parts = {
        by: found.groupby([by, "kind"])
        .doubted.agg(lambda d: f"{d.mean():.1%} of {len(d)}")
        .unstack()
        for by in ("all", "learner", "task", "design", "n_rows", "r2", "truth")
    }
    return pd.concat(parts)[["adds", "unused", "clear", "not learnt"]].fillna("")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=200)
    parser.add_argument("--fits", type=int, default=288)
    arguments = parser.parse_args()
    sizes = (500, 500, 1000, 2000, 2000, 5000, 20_000)
    chosen = problems(TUNING | HELD_OUT, arguments.fits, arguments.seed, sizes)
    results = Parallel(n_jobs=2)(map(delayed(judged), chosen))
    print(table([each for result in results for each in result]).to_string())
