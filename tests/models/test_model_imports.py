import subprocess
import sys

SCRIPT = """
import sys

class Uninstalled:
    def find_spec(self, name, path=None, target=None):
        if name.partition(".")[0] in ("xgboost", "lightgbm", "catboost", "polars", "pyarrow"):
            raise ModuleNotFoundError(name)

sys.meta_path.insert(0, Uninstalled())

import pandas as pd
from sklearn.tree import DecisionTreeRegressor
from dice_widget import DiceExplainer

X = pd.DataFrame({"a": [1, 2, 3], "b": [0.5, None, 0.1]})
tree = DecisionTreeRegressor().fit(X[["a"]], [2, 4, 6])
print(DiceExplainer(tree, X[["a"]]).effect("a").pdp.round().tolist())
print(DiceExplainer(lambda X: X["a"], X.assign(c=list("xyz"))).effect("c").grid.tolist())
"""


def test_works_without_the_optional_libraries():
    run = subprocess.run([sys.executable, "-c", SCRIPT], capture_output=True, text=True)
    assert run.stdout.splitlines() == ["[2.0, 4.0, 6.0]", "['x', 'y', 'z']"], run.stderr
