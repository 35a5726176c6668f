"""Models as people have them: name -> function giving (model, X, explainer keywords, feature).

`ANSWERS` has, under the same names, what a user would call to get the default curves by hand.
"""

import warnings
from functools import partial

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.ensemble import (
    IsolationForest,
    RandomForestClassifier,
    StackingClassifier,
    VotingClassifier,
)
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.multioutput import ClassifierChain, MultiOutputClassifier
from sklearn.neighbors import LocalOutlierFactor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

_rng = np.random.default_rng(0)
NUMBERS = pd.DataFrame(_rng.uniform(0, 2, (60, 3)), columns=["a", "b c", "d"])
MIXED = NUMBERS.assign(kind=pd.Categorical(_rng.choice(["u", "v", "w"], 60), ["w", "u", "v"]))
AMOUNT = (1 + NUMBERS["a"] * NUMBERS["b c"] + (MIXED["kind"] == "u")).to_numpy()
AMOUNTS = np.column_stack([AMOUNT, NUMBERS["d"] - NUMBERS["a"]])
FLAG = (np.median(AMOUNT) < AMOUNT).astype(int)
FLAGS = (np.median(AMOUNTS, axis=0) < AMOUNTS).astype(int)
YES_NO = np.array(["no", "yes"])[FLAG]
THIRD = AMOUNT.argsort().argsort() // 20
GRADE = np.array(["low", "mid", "high"])[THIRD]

CASES = {}
ANSWERS = {}


def _add(name, build, answer, X=NUMBERS, feature="a"):
    def case():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # what fitting warns of is no concern of ours
            return build(), X.copy(), {}, feature

    CASES[name], ANSWERS[name] = case, answer


def _add_fitted(name, make, y, answer, X=NUMBERS, feature="a"):
    _add(name, lambda: make().fit(X.copy(), y), answer, X, feature)


def prediction(model, X):
    return model.predict(X)


def first_output(model, X):
    return model.predict(X)[:, 0]


def first_class(model, X):
    return model.predict_proba(X)[:, 0]


def second_class(model, X):
    return model.predict_proba(X)[:, 1]


def score(model, X):
    return model.decision_function(X)


def first_score(model, X):
    return model.decision_function(X)[:, 0]


def first_label(model, X):
    return model.predict_proba(X)[0][:, 1]


def called(model, X):
    return model(X)


def suggested(error, model):
    """The line of code at the end of an error, run as a user would."""
    return eval(str(error.value).partition("Pass this instead: ")[2], {"model": model})


def forest():
    return RandomForestClassifier(5, max_depth=4, random_state=0)


def encoded(final):
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), remainder=StandardScaler())
    return make_pipeline(columns, final)


def search():
    return GridSearchCV(LogisticRegression(), {"fit_intercept": [False, True]}, cv=2)


def _members():
    return [("forest", forest()), ("linear", LogisticRegression())]


class Sharpened(LogisticRegression):
    def predict_proba(self, X):
        squares = super().predict_proba(X) ** 2
        return squares / squares.sum(axis=1, keepdims=True)


class Threshold(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_, self.cut_ = np.unique(y), X["a"].median()
        return self

    def predict(self, X):
        return self.classes_[(X["a"] * X["d"] > self.cut_).to_numpy(dtype=int)]


class Product:
    def predict(self, X):
        return (X["a"] * X["d"]).tolist()


def overwriting(X):
    X *= 2
    return X[:, 0] * X[:, 1]


def overwriting_frame(X):
    X.iloc[:, :] = X.to_numpy() * 2
    X["product"] = X.pop("a") * X["d"]
    return X["product"]


def joining(X):
    return X.join((X["d"] ** 2).rename("square")).eval("a * square")


def by_label(X):
    return X["a"] * X.index.isin([5, 17, 40])


_add_fitted("regressor", Ridge, AMOUNT, prediction)
_add_fitted("log link", PoissonRegressor, AMOUNT, prediction)
_add_fitted("two classes", forest, YES_NO, second_class)
_add_fitted("three classes", forest, GRADE, first_class)
_add_fitted("boolean classes", LogisticRegression, FLAG.astype(bool), second_class)
_add_fitted("decision function only", LinearSVC, YES_NO, score)
_add_fitted("pairwise scores", partial(SVC, decision_function_shape="ovo"), GRADE, first_score)
_add_fitted("pipeline", lambda: encoded(Ridge()), AMOUNT, prediction, MIXED, "kind")
_add_fitted("search", search, YES_NO, second_class)
_add_fitted("search in a pipeline", lambda: encoded(search()), GRADE, first_class, MIXED)
_add_fitted(
    "pipeline in a search",
    lambda: GridSearchCV(encoded(Ridge()), {"ridge__alpha": [1, 9]}, cv=2),
    *(AMOUNT, prediction, MIXED),
)
_add_fitted(
    "pipeline with a lambda",
    lambda: make_pipeline("passthrough", FunctionTransformer(lambda X: X**2), Ridge()),
    *(AMOUNT, prediction),
)
_add_fitted(
    "pipeline of frames",
    lambda: make_pipeline(StandardScaler(copy=False), forest()).set_output(transform="pandas"),
    *(YES_NO, second_class),
)
_add_fitted("calibrated", lambda: CalibratedClassifierCV(LinearSVC(), cv=2), YES_NO, second_class)
_add_fitted("frozen", lambda: FrozenEstimator(search().fit(NUMBERS, GRADE)), GRADE, first_class)
_add_fitted(
    "tuned threshold",
    lambda: TunedThresholdClassifierCV(LogisticRegression(), cv=2, thresholds=5),
    *(YES_NO, second_class),
)
_add_fitted(
    "transformed target",
    lambda: TransformedTargetRegressor(Ridge(), func=np.log, inverse_func=np.exp),
    *(AMOUNT, prediction),
)
_add_fitted("stacking", lambda: StackingClassifier(_members(), cv=2), GRADE, first_class)
_add_fitted("one against the rest", lambda: OneVsRestClassifier(forest()), GRADE, first_class)
_add_fitted(
    "hard voting", lambda: VotingClassifier(_members()), GRADE, lambda m, X: m.predict(X) == "high"
)
_add_fitted("clusters", lambda: KMeans(3, random_state=0), None, lambda m, X: m.predict(X) == 0)
_add_fitted("outliers", lambda: IsolationForest(n_estimators=5, random_state=0), None, score)
_add_fitted("novelties", lambda: LocalOutlierFactor(novelty=True), None, score, NUMBERS.values, 0)
_add_fitted("two outputs", Ridge, AMOUNTS, first_output)
_add_fitted("two labels", forest, FLAGS, first_label)
_add_fitted("two labels, scores only", RidgeClassifier, FLAGS, first_score)
_add_fitted("two labels, no scores", lambda: MultiOutputClassifier(SVC()), FLAGS, first_output)
_add_fitted("two labels, one by one", lambda: OneVsRestClassifier(forest()), FLAGS, first_class)
_add_fitted("chain of labels", lambda: ClassifierChain(LogisticRegression()), FLAGS, first_class)
_add_fitted(
    "two targets with classes",
    partial(DecisionTreeClassifier, random_state=0),
    *(np.column_stack([YES_NO, GRADE]), first_label),
)
_add_fitted("subclass", Sharpened, YES_NO, second_class)
_add_fitted("own classifier", Threshold, YES_NO, lambda m, X: m.predict(X) == "yes")
_add("object with predict", Product, prediction)
_add("function", lambda: lambda X: X["a"] * X["d"], called)
_add("function of two outputs", lambda: lambda X: X[["d", "a"]] ** 2, lambda m, X: m(X)["d"])
_add("bound predict", lambda: Ridge().fit(NUMBERS, AMOUNT).predict, called)
_add("bound labels", lambda: forest().fit(NUMBERS, GRADE).predict, lambda m, X: m(X) == "high")
_add(
    "bound probability", lambda: forest().fit(NUMBERS, FLAG).predict_proba, lambda m, X: m(X)[:, 1]
)
_add(
    "function of probabilities",
    lambda: partial(RandomForestClassifier.predict_proba, forest().fit(NUMBERS, FLAG)),
    lambda m, X: m(X)[:, 1],
)
_add("overwrites an array", lambda: overwriting, called, NUMBERS.to_numpy(), 0)
_add("overwrites a frame", lambda: overwriting_frame, called)
_add("joins on the index", lambda: joining, called, NUMBERS.sample(frac=1, random_state=0))
_add("reads the index", lambda: by_label, called)


def xgboost_estimator(name, y, **params):
    import xgboost

    model = getattr(xgboost, name)(
        n_estimators=30, learning_rate=0.9, early_stopping_rounds=2, enable_categorical=True,
        n_jobs=1, **params,
    )  # fmt: skip
    return model.fit(MIXED[:40], y[:40], eval_set=[(MIXED[40:], y[40:])], verbose=False)


def xgboost_booster(y, **params):
    import xgboost

    return xgboost.train({"nthread": 1, **params}, xgboost_matrix(MIXED, y), 5)


def xgboost_matrix(X, y=None):
    import xgboost

    return xgboost.DMatrix(X, y, enable_categorical=True)


_LIGHTGBM = {"min_child_samples": 3, "min_data_per_group": 3, "n_jobs": 1, "verbose": -1}


def lightgbm_estimator(name, y, **params):
    import lightgbm

    model = getattr(lightgbm, name)(learning_rate=0.6, **_LIGHTGBM, **params)
    stop = lightgbm.early_stopping(2, verbose=False)
    return model.fit(MIXED[:40], y[:40], eval_set=[(MIXED[40:], y[40:])], callbacks=[stop])


def lightgbm_booster(y, **params):
    import lightgbm

    rows = lightgbm.Dataset(MIXED[:40], y[:40])
    return lightgbm.train(
        {"learning_rate": 0.6, **_LIGHTGBM, **params},
        rows,
        valid_sets=[rows.create_valid(MIXED[40:], y[40:])],
        callbacks=[lightgbm.early_stopping(2, verbose=False)],
        keep_training_booster=True,  # it keeps the trees past the best iteration
    )


def catboost_model(name, y, **params):
    import catboost

    params |= {"iterations": 12, "depth": 3, "thread_count": 1, "allow_writing_files": False}
    model = catboost.CatBoost(params) if name == "CatBoost" else getattr(catboost, name)(**params)
    return model.fit(
        MIXED[:40], y[:40], cat_features=["kind"], eval_set=(MIXED[40:], y[40:]),
        early_stopping_rounds=2, verbose=False,
    )  # fmt: skip


def catboost_sum():
    import catboost

    return catboost.sum_models([catboost_model("CatBoostRegressor", y) for y in AMOUNTS.T])


def _add_booster(name, answer, build, *args, **params):
    for feature in ("a", "kind"):
        _add(f"{name}, on {feature}", partial(build, *args, **params), answer, MIXED, feature)


def _native(booster, X):
    return booster.predict(xgboost_matrix(X))


def _first_of_softmax(booster, X):
    odds = np.exp(booster.predict(xgboost_matrix(X), output_margin=True))
    return odds[:, 0] / odds.sum(axis=1)


for _library, _prefix, _build in (
    ("xgboost", "XGB", xgboost_estimator),
    ("lightgbm", "LGBM", lightgbm_estimator),
    ("catboost", "CatBoost", catboost_model),
):
    _add_booster(f"{_library} regressor", prediction, _build, f"{_prefix}Regressor", AMOUNT)
    _add_booster(f"{_library} two classes", second_class, _build, f"{_prefix}Classifier", FLAG)
    _add_booster(f"{_library} three classes", first_class, _build, f"{_prefix}Classifier", THIRD)

_add_booster("xgboost two labels", first_class, xgboost_estimator, "XGBClassifier", FLAGS)
_add_booster("xgboost booster", _native, xgboost_booster, AMOUNT, objective="count:poisson")
_add_booster("xgboost binary booster", _native, xgboost_booster, FLAG, objective="binary:logistic")
_add_booster(
    "xgboost softmax booster", _first_of_softmax, xgboost_booster, THIRD,
    objective="multi:softmax", num_class=3,
)  # fmt: skip
_add_booster("lightgbm booster", prediction, lightgbm_booster, AMOUNT, objective="poisson")
_add_booster("lightgbm binary booster", prediction, lightgbm_booster, FLAG, application="binary")
_add_booster(
    "catboost counts", prediction, catboost_model, "CatBoostRegressor", AMOUNT,
    loss_function="Poisson",
)  # fmt: skip
_add_booster(
    "catboost two labels", first_class, catboost_model, "CatBoostClassifier", FLAGS,
    loss_function="MultiLogloss",
)  # fmt: skip
_add_booster(
    "catboost booster", prediction, catboost_model, "CatBoost", AMOUNT, loss_function="Poisson"
)
_add_booster(
    "catboost binary booster", lambda m, X: m.predict(X, prediction_type="Probability")[:, 1],
    catboost_model, "CatBoost", FLAG, loss_function="Logloss",
)  # fmt: skip
_add_booster("catboost sum of models", prediction, catboost_sum)
