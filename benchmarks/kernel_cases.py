"""The rows of the kernels' table: a model, and the table that it is explained on."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import MultiOutputRegressor
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVR

from benchmarks.cases import Fitted, boosted, friedman, histogram_boosting, reference_forest

CALIFORNIA_CSV = os.environ.get("CALIFORNIA_CSV")
_TEXT = ["x8", "x9"]


@dataclass(frozen=True)
class Case:
    title: str
    fit: Callable[[int], Fitted]
    needs: str = "sklearn"  # a package, without which the row is left out
    n_points: int = 100
    # Positions of the two columns that are timed. The models lean on them, so they are slowest.
    feature: int = 0
    first_feature: int = 1


def two_classes(seed: int) -> tuple[Any, np.ndarray]:
    X, y = friedman(seed)
    return X, y > np.median(y)


def three_classes(seed: int) -> tuple[Any, np.ndarray]:
    X, y = friedman(seed)
    return X, np.digitize(y, np.quantile(y, [1 / 3, 2 / 3]))


def two_targets(seed: int) -> tuple[Any, np.ndarray]:
    X, y = friedman(seed)
    return X, np.column_stack([y, y * X[:, 0]])


def amounts(seed: int) -> tuple[Any, np.ndarray]:
    X, y = friedman(seed)
    return X, np.exp(y / 5)


def with_text(seed: int) -> tuple[Any, np.ndarray]:
    values, y = friedman(seed)
    X = pd.DataFrame(values).add_prefix("x")
    codes = (5 * values[:, 8:]).astype(int)
    X[_TEXT] = np.array(list("abcde"))[codes]
    return X, y + codes[:, 0] * values[:, 0]


def districts(seed: int, n_rows: int = 20_640) -> tuple[Any, np.ndarray]:
    """Like the California housing table: skewed columns, towns on a map, and a capped price."""
    rng = np.random.default_rng(seed)
    town = rng.zipf(1.5, n_rows) % 40
    place = rng.normal(size=(40, 2)) @ [[2, -1.8], [0, 0.8]]
    place = (place[town] + rng.normal(0, 0.25, (n_rows, 2))).round(2)
    income, crowding, people, bedrooms = rng.lognormal(0, [0.47, 0.27, 0.7, 0.15], (n_rows, 4)).T
    rooms = np.sqrt(income) * rng.lognormal(0, 0.2, n_rows)
    age = rng.integers(1, 53, n_rows)
    location = rng.normal(0, 0.25, 40)[town] + 0.2 * np.sin(5 * place).prod(axis=1)
    price = 1.8 * income**0.75 / np.sqrt(crowding) * np.exp(location + age / 400)
    X = np.column_stack([income, crowding, age, rooms, bedrooms, people, place])
    return X, (price * rng.lognormal(0, 0.22, n_rows)).clip(0.15, 5).round(3)


def california(seed: int) -> tuple[Any, np.ndarray]:
    """The numbers of the housing table of Pace and Barry (1997), in random order."""
    X = pd.read_csv(CALIFORNIA_CSV).select_dtypes("number").sample(frac=1, random_state=seed)
    return X.drop(columns="median_house_value").astype(float), X["median_house_value"].to_numpy()


def fit_case(name: str, seed: int) -> Fitted:
    return CASES[name].fit(seed)


def _on(data: Callable, make: Callable, fitted_rows: int | None = None) -> Callable[[int], Fitted]:
    def fit(seed: int) -> Fitted:
        X, y = data(seed)
        return make(seed).fit(X[:fitted_rows], y[:fitted_rows]), X[:10_000]

    return fit


def _classifier(seed: int) -> Any:
    return ensemble.HistGradientBoostingClassifier(early_stopping=False, random_state=seed)


def _lightgbm(seed: int) -> Any:
    from lightgbm import LGBMRegressor

    return LGBMRegressor(n_estimators=200, random_state=seed, verbose=-1)


def _xgboost(seed: int) -> Any:
    from xgboost import XGBRegressor

    return XGBRegressor(n_estimators=200, max_depth=6, random_state=seed)


def _catboost(seed: int, **options: Any) -> Any:
    from catboost import CatBoostRegressor

    return CatBoostRegressor(500, random_seed=seed, verbose=0, allow_writing_files=False, **options)


def _bound_method(seed: int) -> Fitted:
    model, X = _on(two_classes, _classifier)(seed)
    return model.predict_proba, X


def _resampled(seed: int) -> Any:
    from imblearn.over_sampling import SMOTE
    from imblearn.pipeline import make_pipeline

    return make_pipeline(SMOTE(random_state=seed), _classifier(seed))


def _members(seed: int) -> list[tuple[str, Any]]:
    return [("first", boosted(seed)), ("second", boosted(seed).set_params(max_depth=4))]


def _logged(seed: int) -> Any:
    return TransformedTargetRegressor(boosted(seed), func=np.log, inverse_func=np.exp)


def _encoder(*branches: tuple[Any, list[str]]) -> Any:
    text = OneHotEncoder(sparse_output=False), _TEXT
    return make_column_transformer(text, *branches, remainder=StandardScaler())


def _with_ratio(X: pd.DataFrame) -> pd.DataFrame:
    return X.assign(ratio=X["x3"] / (1 + X["x4"]))


def _behind(*steps: Any) -> Callable[[int], Fitted]:
    return _on(with_text, lambda seed: make_pipeline(*steps, boosted(seed)))


def _behind_package(module: str, name: str) -> Case:
    def fit(seed: int) -> Fitted:
        return _behind(getattr(import_module(module), name)())(seed)

    package = module.partition(".")[0]
    return Case(f"Booster behind {package}'s {name}", fit, package)


def _seeded(kind: type, **options: Any) -> Callable[[int], Any]:
    return lambda seed: kind(random_state=seed, **options)


_FOREST = _seeded(ensemble.RandomForestRegressor)
_MLP = partial(_seeded, MLPRegressor, tol=0.05)

GROUPS = {
    "trees": {
        "reference": Case("Reference forest", reference_forest, "sklearn", 200, 1, 4),
        "hist": Case("HistGradientBoosting, 200 trees", histogram_boosting),
        "lightgbm": Case("LightGBM, 200 trees", _on(friedman, _lightgbm), "lightgbm"),
        "xgboost": Case("XGBoost, 200 trees of depth 6", _on(friedman, _xgboost), "xgboost"),
        "catboost": Case("CatBoost, 500 trees", _on(friedman, _catboost), "catboost"),
        "tall": Case(
            "CatBoost, 500 trees of depth 10",
            _on(friedman, partial(_catboost, depth=10)),
            "catboost",
        ),
        "categories": Case(
            "CatBoost with categorical columns",
            _on(with_text, partial(_catboost, cat_features=_TEXT)),
            "catboost",
        ),
        "grown": Case("Fully grown forest, Friedman", _on(friedman, _FOREST)),
        "districts": Case("Fully grown forest, districts", _on(districts, _FOREST)),
    },
    "committees": {
        "bagging": Case("Bagging", _on(friedman, _seeded(ensemble.BaggingRegressor))),
        "ada": Case("AdaBoost classifier", _on(two_classes, _seeded(ensemble.AdaBoostClassifier))),
        "median": Case("AdaBoost regressor", _on(friedman, _seeded(ensemble.AdaBoostRegressor))),
        "isolation": Case("Isolation forest", _on(friedman, _seeded(ensemble.IsolationForest))),
    },
    "wrappers": {
        "calibrated": Case(
            "Calibrated booster",
            _on(two_classes, lambda seed: CalibratedClassifierCV(_classifier(seed), cv=3)),
        ),
        "voting": Case(
            "Voting of two boosters",
            _on(friedman, lambda seed: ensemble.VotingRegressor(_members(seed))),
        ),
        "stacking": Case(
            "Stacking of two boosters",
            _on(friedman, lambda seed: ensemble.StackingRegressor(_members(seed), cv=2)),
        ),
        "log": Case("Booster on a log target", _on(amounts, _logged)),
        "outputs": Case(
            "A booster for each of two targets",
            _on(two_targets, lambda seed: MultiOutputRegressor(boosted(seed))),
        ),
        "rest": Case(
            "One against the rest, three boosters",
            _on(three_classes, lambda seed: OneVsRestClassifier(_classifier(seed))),
        ),
        "threshold": Case(
            "Booster with a fixed threshold",
            _on(two_classes, lambda seed: FixedThresholdClassifier(_classifier(seed))),
        ),
        "imblearn": Case("Booster behind SMOTE", _on(two_classes, _resampled), "imblearn"),
        "bound": Case("A booster's bound predict_proba", _bound_method),
    },
    "steps": {
        "pipeline": Case("Booster behind one-hot and scaling", _behind(_encoder())),
        "pca": Case(
            "The same, with PCA of other columns", _behind(_encoder((PCA(), ["x3", "x4"])))
        ),
        "function": Case(
            "The same, after a function of one's own",
            _behind(FunctionTransformer(_with_ratio), _encoder()),
        ),
        "skrub": _behind_package("skrub", "TableVectorizer"),
        "encoders": _behind_package("category_encoders", "TargetEncoder"),
        "engine": _behind_package("feature_engine.encoding", "MeanEncoder"),
    },
    "others": {
        "logistic": Case("Logistic regression", _on(two_classes, _seeded(LogisticRegression))),
        "svm": Case("RBF SVM, about 1,000 vectors", _on(friedman, lambda seed: SVR(), 1_050)),
        "mlp": Case("MLP, one layer of 100", _on(friedman, _MLP())),
        "deep": Case("MLP, 64 × 64", _on(friedman, _MLP(hidden_layer_sizes=(64, 64)))),
        "bayes": Case("Naive Bayes, with no kernel", _on(two_classes, lambda seed: GaussianNB())),
    },
}
if CALIFORNIA_CSV:
    GROUPS["trees"]["california"] = Case(
        "Fully grown forest, California", _on(california, _FOREST), feature=7, first_feature=0
    )
CASES = {name: case for group in GROUPS.values() for name, case in group.items()}
