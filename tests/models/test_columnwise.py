import numpy as np
import pytest
from sklearn import preprocessing as pre
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.frozen import FrozenEstimator
from sklearn.impute import KNNImputer, MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline, make_union

from tests.kernels.oracle import LEVELS, assert_matches_predict, mixed, numbers, target

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning")

FINALS = {"trees": RandomForestRegressor(3, random_state=0), "linear": Ridge()}
GRID = [0.3, -2.0, 0.0, 1.5]
# Two levels are left out, so that their one-hot columns are the same at every point.
MIXED_GRIDS = {0: [*GRID, np.nan], 2: [*LEVELS[:4], None], 3: [0, 1, 4]}


class Reversed(pre.StandardScaler):
    def transform(self, X):
        return super().transform(X)[:, ::-1]


def encoder_for(categories, **options):
    return make_column_transformer(
        (categories, ["wood"]),
        (make_pipeline(SimpleImputer(add_indicator=True), pre.StandardScaler()), ["b", "a"]),
        (pre.MinMaxScaler(), []),
        **{"remainder": "passthrough"} | options,
    )


@pytest.mark.parametrize("kernel", FINALS)
@pytest.mark.parametrize(
    "step",
    [
        "passthrough",
        pre.Binarizer(),
        pre.FunctionTransformer(np.arcsinh),
        pre.KBinsDiscretizer([3, 5, 2, 4], strategy="uniform"),
        pre.KBinsDiscretizer(encode="ordinal", strategy="uniform"),
        pre.MaxAbsScaler(),
        pre.PowerTransformer(),
        pre.QuantileTransformer(n_quantiles=20),
        pre.RobustScaler(),
        pre.SplineTransformer(include_bias=False),
        SelectKBest(f_regression, k=2),
        make_union(pre.StandardScaler(), pre.SplineTransformer()),
        make_column_transformer((pre.PolynomialFeatures(3), [3]), (pre.Binarizer(), [3, 0])),
    ],
    ids=lambda step: type(step).__name__,
)
def test_steps_on_numbers(step, kernel):
    X, y = numbers(0, n_rows=100)
    model = clone(make_pipeline(step, FINALS[kernel])).fit(X, y)
    assert_matches_predict(model, X, {0: GRID, 3: GRID}, kernel)


@pytest.mark.parametrize(
    ("encoder", "kernel"),
    [
        (encoder_for(pre.OneHotEncoder(), sparse_threshold=1), "trees"),
        (encoder_for(pre.OneHotEncoder(drop="first", max_categories=5)), "linear"),
        (
            encoder_for(pre.OneHotEncoder(sparse_output=False)).set_output(transform="pandas"),
            "trees",
        ),
        (encoder_for(pre.OrdinalEncoder(), remainder="drop"), "trees"),
        (encoder_for(pre.TargetEncoder(target_type="continuous")), "linear"),
    ],
)
def test_encoders(encoder, kernel):
    X, y = mixed(0, n_rows=100)
    model = clone(make_pipeline(encoder, FINALS[kernel])).fit(X, y)
    assert_matches_predict(model, X, MIXED_GRIDS, kernel)


def test_columns_in_another_order():
    X, y = mixed(1, n_rows=100)
    model = make_pipeline(encoder_for(pre.OneHotEncoder()), Ridge()).fit(X, y)
    assert_matches_predict(model, X[["count", "wood", "b", "a"]], {1: LEVELS, 3: GRID}, "linear")


def test_a_column_of_text():
    X, y = mixed(1, n_rows=100)
    X["wood"] = [" ".join(LEVELS[count : count + 3]) for count in X["count"]]
    model = make_pipeline(
        make_column_transformer((SimpleImputer(), ["a"]), (TfidfVectorizer(), "wood")), Ridge()
    )
    assert_matches_predict(model.fit(X, y), X, {0: GRID, 2: ["oak", "elm elm fir", ""]}, "linear")


@pytest.mark.filterwarnings("ignore:Skipping features")
def test_an_imputer_that_drops_an_empty_column():
    X, y = numbers(2, missing=True)
    X[:, 0] = np.nan
    model = make_pipeline(make_union(SimpleImputer(), MissingIndicator()), Ridge()).fit(X, y)
    assert_matches_predict(model, X, {1: [*GRID, np.nan], 2: GRID}, "linear")


def test_wrappers_within_wrappers():
    X, y = numbers(3)
    y = target(y, "multi-class")
    search = GridSearchCV(
        make_pipeline(pre.StandardScaler(), LogisticRegression()),
        {"logisticregression__C": [0.1, 1]},
        cv=2,
    )
    model = Pipeline([("nothing", None), ("impute", SimpleImputer()), ("search", search)])
    assert_matches_predict(FrozenEstimator(model.fit(X, y)), X, {0: GRID}, "linear")


@pytest.mark.parametrize(
    "model",
    [
        make_pipeline(PCA(), Ridge()),
        make_pipeline(pre.Normalizer(), Ridge()),
        make_pipeline(pre.PolynomialFeatures(), Ridge()),
        make_pipeline(pre.FunctionTransformer(np.fliplr), Ridge()),
        make_pipeline(KNNImputer(), Ridge()),
        make_pipeline(Reversed(), Ridge()),
    ],
)
def test_what_may_mix_columns_takes_the_predict_path(model):
    X, y = numbers(4, n_rows=50)
    assert_matches_predict(model.fit(X, y), X, {0: GRID}, "predict")
