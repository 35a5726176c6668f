"""Time imports, the widget's Python side and the exports, on a small and a large input."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.cases import fitted, parser_for, reference_forest, timed, wide_boosting
from dice_widget import DiceWidget
from dice_widget.datasets import load_reference

ROUNDS = 3


def import_seconds(statement):
    """In a fresh interpreter that has loaded what the user's own model needs."""
    code = (
        "import time, pandas, sklearn.ensemble; started = time.perf_counter(); "
        f"{statement}; print(time.perf_counter() - started)"
    )
    return float(subprocess.check_output([sys.executable, "-c", code]))


def one_round(model, X, folder):
    seconds = {}

    def step(title, work):
        seconds[title], result = timed(work)
        return result

    def change(**traits):
        for name, value in traits.items():
            setattr(w, name, value)
        w.wait()

    w = step("Make the widget", lambda: DiceWidget(model, X))
    step("… until verdict and side column are in", w.wait)
    step("The cell's picture", w._screen.picture.data)
    features = [name for name in w.explainer.features if name != w.feature]
    step("Another feature, until all is in", lambda: change(feature=features[1]))
    step("Window", lambda: change(window=0.1))
    step("Sigma", lambda: change(sigma=1))
    step("Centre", lambda: change(centered=True))
    step("Click a row", lambda: change(row=5))
    step("Select half the rows", lambda: change(selection=range(len(X) // 2)))
    step("Colour", lambda: change(color_by=features[0]))
    step("Colour by a value per row", lambda: change(color_by=np.arange(len(X)) % 3))
    low, high = w.effect.grid[[len(w.effect.grid) // 4, len(w.effect.grid) // 2]]
    step("Zoom in, until all is in", lambda: change(zoom=(low, high)))
    step("Zoom out", lambda: change(zoom=None))
    step("ALE", lambda: change(show_ale=True))
    step("Slopes", lambda: change(show_slopes=True))
    step("to_frame() and row_slopes()", lambda: (w.effect.to_frame(), w.effect.row_slopes()))
    for kind in ("png", "svg", "pdf"):
        step(f"Save {kind.upper()}", lambda kind=kind: w.save(folder / f"figure.{kind}"))
    step("Pair tab, with the ranking", lambda: change(tab="pair"))
    step("Overview tab", lambda: change(tab="overview"))
    step("Select in the overview", lambda: change(selection=range(100)))
    step("Save the report, overview computed", lambda: w.save(folder / "report.html"))
    step("Close", w.close)
    return seconds


def evidence_round():
    """Only on the small input, where the refits take seconds and not minutes."""
    model, X = reference_forest(11)
    w = DiceWidget(model, X, y=load_reference()[1])
    other = next(name for name in w.explainer.features if name != w.feature)
    w.wait()
    for title, name, value in [
        ("Observed", "show_observed", True),
        ("Evidence, refits included", "show_evidence", True),
        ("Another feature with its evidence", "feature", other),
    ]:
        yield title, timed(lambda name=name, value=value: setattr(w, name, value) or w.wait())[0]
    w.close()


def main():
    options = parser_for(__doc__).parse_args()
    for name in ("DiceExplainer", "DiceWidget"):
        times = [import_seconds(f"from dice_widget import {name}") for _ in range(ROUNDS)]
        print(f"{'Import ' + name:<42}{1000 * statistics.median(times):>12.0f}")
    columns = []
    with tempfile.TemporaryDirectory() as folder:
        for fit in (reference_forest, wide_boosting):
            model, X = fitted(fit, options)
            columns.append([one_round(model, X, Path(folder)) for _ in range(ROUNDS)])
    print(f"{'ms, median':<42}{'569 × 6':>12}{'10,000 × 80':>12}")
    for title in columns[0][0]:
        medians = (statistics.median(each[title] for each in rounds) for rounds in columns)
        print(f"{title:<42}" + "".join(f"{1000 * median:>12.0f}" for median in medians))
    for title, seconds in evidence_round():
        print(f"{title:<42}{1000 * seconds:>12.0f}")


if __name__ == "__main__":
    main()
