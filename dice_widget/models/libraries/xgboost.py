"""XGBoost's estimators and boosters: how they score, and their trees from the JSON form.

The rules are those of `GetNextNode` in XGBoost's predict_fn.h: a float32 value goes left if it
is below the threshold, or is not among the listed categories.
"""

import json
import re
from collections.abc import Collection, Sequence
from functools import partial
from itertools import chain, compress, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import logit, softmax

from dice_widget.data.sample import spread_out
from dice_widget.data.tables.base import Table
from dice_widget.data.tables.native import categorical_columns, is_frame, is_pandas, with_codes
from dice_widget.models import links
from dice_widget.models.forms.ensemble import Ensemble, Nodes, build_ensemble
from dice_widget.models.forms.reading import FLOAT32_TOLERANCE, TreeReading, Unreadable, as_float32
from dice_widget.models.libraries import require_known
from dice_widget.models.library import BoosterLibrary
from dice_widget.models.scoring import (
    Kind,
    Scoring,
    chained,
    classes_by_target,
    extends,
    level_names,
)

_TYPES = frozenset(
    {"Booster", "XGBClassifier", "XGBRanker", "XGBRegressor", "XGBRFClassifier", "XGBRFRegressor"}
)

_IDENTITY = """
    reg:squarederror reg:squaredlogerror reg:pseudohubererror reg:absoluteerror reg:quantileerror
    rank:ndcg rank:map rank:pairwise binary:hinge binary:logitraw
"""
_EXPONENTIAL = "count:poisson reg:gamma reg:tweedie survival:cox survival:aft"
_LINKS: dict[str, links.Link] = {
    **dict.fromkeys(_IDENTITY.split(), links.identity),
    **dict.fromkeys(_EXPONENTIAL.split(), links.exponential),
    **dict.fromkeys(["binary:logistic", "reg:logistic"], links.logistic),
    **dict.fromkeys(["multi:softprob", "multi:softmax"], links.softmax),
}
_FIELDS = """
    attributes feature_names feature_types gradient_booster learner_model_param objective
    base_score boost_from_average num_class num_feature num_target
    gbtree model name weight_drop cats gbtree_model_param iteration_indptr tree_info trees
    base_weights categories categories_nodes categories_segments categories_sizes default_left id
    left_children loss_changes parents right_children split_conditions split_indices split_type
    sum_hessian tree_param
"""
_MISSING_CODES = (-999, -9_999, -99_999, -999_999)
_ROWS_SEARCHED = 2_000

Json = dict[str, Any]


def read(estimator: Any) -> TreeReading:
    booster = _booster(estimator)
    is_native = booster is estimator
    learner = json.loads(booster.save_raw("json"))["learner"]
    objective, gradient_booster = learner["objective"]["name"], learner["gradient_booster"]
    if objective not in _LINKS or gradient_booster["name"] == "gblinear":
        raise Unreadable(f"{gradient_booster['name']} with the objective {objective}")
    model = gradient_booster.get("gbtree", gradient_booster)["model"]
    trees = model["trees"]
    if any(int(tree["tree_param"]["size_leaf_vector"]) > 1 for tree in trees):
        raise Unreadable("leaves that hold a vector")
    parameters = learner["learner_model_param"]
    require_known(chain(learner, parameters, gradient_booster, model, *trees), _FIELDS)
    # An estimator predicts with the trees up to its best iteration, a booster with all.
    if not is_native and "best_iteration" in learner["attributes"]:
        trees = trees[: model["iteration_indptr"][booster.best_iteration + 1]]
    # Later releases keep the weights of dropout inside the model.
    weights = np.array((gradient_booster | model).get("weight_drop") or np.ones(len(trees)))
    score_of_tree = np.array(model["tree_info"][: len(trees)])
    ensembles = []
    for score, offset in enumerate(_offsets(learner, _LINKS[objective])):
        own = np.flatnonzero(score_of_tree == score)
        ensembles.append(_ensemble([trees[at] for at in own], weights[own], offset))
    categorical = [at for at, kind in enumerate(learner["feature_types"]) if kind == "c"]
    missing = np.nan if is_native or estimator.missing is None else estimator.missing
    is_sorted = objective == "reg:quantileerror" and _sorts_outputs(booster, len(ensembles))
    return TreeReading(
        ensembles=ensembles,
        link=links.ascending if is_sorted else _LINKS[objective],
        encode=partial(
            _encode,
            booster.num_features(),
            model.get("cats", {}).get("enc", []),
            np.float32(missing),
        ),
        recode=partial(_recode, categorical),
        absent=np.nan,
        tolerance=FLOAT32_TOLERANCE,
        step_ns=1.0,
    )


def _sorts_outputs(booster: Any, count: int) -> bool:
    """Later releases sort each row's quantiles. Margins in falling order show if this one does."""
    row, margins = np.zeros((1, booster.num_features())), -1e30 * np.arange(count)[None]
    answer = booster.inplace_predict(row, base_margin=margins, validate_features=False).ravel()
    return bool(answer[0] < answer[-1])


def _offsets(learner: Json, link: links.Link) -> np.ndarray:
    """The base score is stored on the scale of the predictions, except for a softmax."""
    parameters = learner["learner_model_param"]
    n_scores = max(int(parameters["num_class"]), int(parameters["num_target"]))
    stored = np.float32(json.loads(parameters["base_score"]))
    base = np.broadcast_to(stored, n_scores).astype(np.float64)
    if link is links.logistic:
        return logit(base)
    return np.log(base) if link is links.exponential else base


def _ensemble(trees: Sequence[Json], weights: np.ndarray, offset: float) -> Ensemble:
    def joined(key: str, dtype: type) -> np.ndarray:
        return np.fromiter(chain.from_iterable(tree[key] for tree in trees), dtype)

    sizes = [len(tree["left_children"]) for tree in trees]
    if joined("split_type", np.intp).max() > 1:
        raise Unreadable("a split on neither a number nor a category")
    conditions = joined("split_conditions", np.float32)  # at a leaf, its value
    nodes = Nodes(
        sizes=sizes,
        left=joined("left_children", np.intp),
        right=joined("right_children", np.intp),
        column=joined("split_indices", np.intp),
        threshold=np.nextafter(conditions, np.float32(-np.inf)),
        missing_right=~joined("default_left", np.bool_),
        right_categories={
            root + node: np.array(tree["categories"][start : start + size])
            for root, tree in zip(np.cumsum([0, *sizes[:-1]]).tolist(), trees, strict=True)
            for node, start, size in zip(
                tree["categories_nodes"],
                tree["categories_segments"],
                tree["categories_sizes"],
                strict=True,
            )
            if tree["left_children"][node] >= 0
        },
    )
    return build_ensemble(nodes, conditions * np.repeat(weights, sizes), offset)


def _encode(n_columns: int, fitted_levels: list[Json], missing: np.float32, X: Any) -> Any:
    if is_frame(X) and X.shape[1] != n_columns:
        raise Unreadable("a ranker sets aside the column of its queries")
    if is_pandas(X):
        codes = {
            at: _codes(column, fitted_levels[at] if fitted_levels else None, missing)
            for at, column in categorical_columns(X).items()
        }
        matrix = as_float32(with_codes(X, codes))
        is_number = ~np.isin(np.arange(X.shape[1]), list(codes))
        return np.where(is_number & (matrix == missing), np.nan, matrix)
    if is_frame(X) and any(stored["values"] for stored in fitted_levels):
        raise Unreadable("categories in a polars or Arrow table")
    matrix = as_float32(X)
    if np.isnan(missing):
        return matrix
    matrix = matrix.copy()
    cells = matrix.data if sparse.issparse(matrix) else matrix
    cells[cells == missing] = np.nan
    return matrix


def _codes(column: Any, stored: Json | None, missing: np.float32) -> np.ndarray:
    """Since version 3.1 XGBoost stores the levels that it was fitted on, and goes by those.

    It compares `missing` with the frame's own codes, before it turns them into the stored ones.
    """
    own = codes = np.arange(len(column.categories))
    if stored is not None:
        codes = pd.Index(_levels(stored)).get_indexer(column.categories)
        if (codes < 0).any():
            raise Unreadable("a level that the model does not know")
    by_own_code = np.append(np.where(own == missing, np.nan, codes), np.nan)
    return by_own_code.astype(np.float32)[column.codes]


def _levels(stored: Json) -> list[Any]:
    if "offsets" not in stored:
        return stored["values"]
    text = np.array(stored["values"]).astype(np.uint8).tobytes()
    if not text.isascii():
        raise Unreadable("XGBoost stores levels that are not ASCII cut in the wrong places")
    return [text[start:stop].decode() for start, stop in pairwise(stored["offsets"])]


def _recode(categorical: list[int], values: np.ndarray, columns: np.ndarray) -> None:
    for row in np.flatnonzero(np.isin(columns, categorical)):
        np.floor(values[row], out=values[row])


def _booster(estimator: Any) -> Any:
    return estimator.get_booster() if hasattr(estimator, "get_booster") else estimator


def _matrix(X: Any) -> Any:
    from xgboost import DMatrix

    return DMatrix(np.array(X) if isinstance(X, list) else X, enable_categorical=True)


def _code_for_missing(booster: Any, table: Table) -> int | None:
    """A usual code for "missing", in a column that has no blanks now and had some in training."""
    rows = spread_out(table.n_rows, _ROWS_SEARCHED)
    try:
        present = _matrix(table.build(rows)).get_data()
    except Exception:  # predict will say what is wrong with X
        return None
    is_full = np.bincount(present.indices, minlength=present.shape[1]) == len(rows)
    suspects = np.isin(present.data, _MISSING_CODES) & is_full[present.indices]
    if not suspects.any():
        return None
    # Without blanks to learn from, all the splits on a column send them the same way.
    dump = " ".join(booster.get_dump())
    names = booster.feature_names or [f"f{at}" for at in range(present.shape[1])]
    for column, code in set(zip(present.indices[suspects], present.data[suspects], strict=True)):
        split = rf"\[{re.escape(names[column])}<[^\]]*\] yes=(\d+),no=\d+,missing=(\d+)"
        if len({left == default for left, default in re.findall(split, dump)}) > 1:
            return int(code)
    return None


def _predict_native(booster: Any, X: Any, output_margin: bool = False) -> Any:
    matrix = _matrix(X)
    # An array has no names to check against the booster's.
    checked = matrix.feature_names is not None
    return booster.predict(matrix, output_margin=output_margin, validate_features=checked)


class XGBoost(BoosterLibrary):
    readers = dict.fromkeys(_TYPES, read)
    numbers_its_classes = True
    offset_keyword = "base_margin"

    def scoring(self, estimator: Any) -> Scoring:
        booster = _booster(estimator)
        is_native = booster is estimator
        learner = json.loads(booster.save_config())["learner"]
        objective = learner["objective"]["name"]
        predict = partial(_predict_native, booster) if is_native else estimator.predict
        raw = partial(predict, output_margin=True)
        response = getattr(estimator, "predict_proba", predict)
        if is_native and objective == "multi:softmax":  # its predict gives class numbers
            response = chained(raw, partial(softmax, axis=1))
        classes = classes_by_target(getattr(estimator, "classes_", None))
        if not classes and objective.startswith("binary:"):
            classes = ((0, 1),)
        is_multi_label = int(learner["learner_model_param"].get("num_target", 1)) > 1
        scored = partial(Scoring, classes=classes, is_multi_label=is_multi_label)
        if objective in ("binary:hinge", "binary:logitraw"):
            return scored(raw, Kind.SCORE)
        if classes or _LINKS.get(objective) in (links.logistic, links.softmax):
            return scored(response, Kind.PROBABILITY, raw, "raw score")
        if _LINKS.get(objective) is links.exponential:
            name = "log prediction" if objective.startswith("survival:") else "log mean"
            return Scoring(response, Kind.AMOUNT, raw, name, np.exp)
        for noun in ("quantile", "expectile"):
            if settings := learner["objective"].get(f"{noun}_loss_param"):
                levels = re.findall(r"[\d.E+-]+", settings[f"{noun}_alpha"])
                return Scoring(response, output_names=level_names(levels, noun))
        return Scoring(response)

    def zero_offset(self, estimator: Any) -> None:
        """A `base_margin` takes the place of the base score, which predict uses without one."""
        booster = _booster(estimator)
        saved = json.loads(booster.save_raw("json"))
        link = _LINKS.get(saved["learner"]["objective"]["name"], links.identity)
        neutral = str(link(lambda _: np.zeros(1), 0, 1)[0])  # the response for a margin of 0
        saved["learner"]["learner_model_param"]["base_score"] = neutral
        booster.load_model(bytearray(json.dumps(saved), "utf-8"))

    def is_fitted(self, estimator: Any) -> bool:
        try:
            return _booster(estimator).num_features() > 0
        except ValueError:
            return False

    def column_names(self, estimator: Any) -> Sequence[Any] | None:
        return _booster(estimator).feature_names

    def n_columns(self, estimator: Any) -> int:
        return int(_booster(estimator).num_features())

    def spare_columns(self, estimator: Any) -> Collection[str]:
        is_ranker = extends(estimator, "XGBRanker")
        return ("qid",) if is_ranker and "qid" not in (self.column_names(estimator) or ()) else ()

    def require_suited(self, estimator: Any, table: Table) -> None:
        is_native = _booster(estimator) is estimator
        if is_native and (code := _code_for_missing(estimator, table)) is not None:
            raise ValueError(
                f"X holds {code} where the Booster met missing values, and a Booster does not "
                "store its missing=. Pass this instead, with the value that it was trained with: "
                f"lambda X: model.predict(xgboost.DMatrix(X, missing={code}))"
            )

    def coded_columns(self, estimator: Any, columns: Sequence[int]) -> set[int]:
        kinds = _booster(estimator).feature_types or ()
        return set(compress(columns, (kind == "c" for kind in kinds)))

    def refit_parameters(self, estimator: Any) -> dict[str, Any]:
        if not hasattr(estimator, "best_iteration"):
            return {}
        # Early stopping needs the rows that it watched, so its choice stands.
        rounds = estimator.best_iteration + 1
        return {"n_estimators": rounds, "early_stopping_rounds": None, "callbacks": None}


LIBRARY = XGBoost()
