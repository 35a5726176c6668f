"""Read scikit-learn's HistGradientBoosting models.

They compare in float64. With categorical features they first encode the levels, turn unknown
ones into NaN, and move those columns to the front.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from dice_widget.models.forms.ensemble import Ensemble, Nodes, build_ensemble, codes_in_bitset
from dice_widget.models.forms.reading import TreeReading, as_floats
from dice_widget.models.libraries import require_known
from dice_widget.models.links import link_of_loss

TYPES = frozenset({"HistGradientBoostingClassifier", "HistGradientBoostingRegressor"})
_NODE_FIELDS = """
    value count feature_idx num_threshold missing_go_to_left left right gain depth is_leaf
    bin_threshold is_categorical bitset_idx
"""


def read(booster: Any) -> TreeReading:
    sources = np.arange(booster.n_features_in_)
    encode = as_floats
    if booster._preprocessor is not None:
        sources = np.argsort(~booster.is_categorical_, kind="stable")
        encode = partial(_encode, booster._preprocessor, np.argsort(sources))
    by_score = zip(*booster._predictors, strict=True)
    return TreeReading(
        ensembles=[
            _ensemble(predictors, sources, offset)
            for predictors, offset in zip(by_score, booster._baseline_prediction[0], strict=True)
        ],
        link=link_of_loss(booster._loss),
        encode=encode,
        step_ns=2.5,
    )


def _encode(preprocessor: Any, original_order: np.ndarray, X: Any) -> np.ndarray:
    return as_floats(preprocessor.transform(X))[:, original_order]


def _ensemble(predictors: Sequence[Any], sources: np.ndarray, offset: float) -> Ensemble:
    sizes = [len(predictor.nodes) for predictor in predictors]
    records = np.concatenate([predictor.nodes for predictor in predictors])
    require_known(records.dtype.names, _NODE_FIELDS)
    is_leaf = records["is_leaf"] == 1
    # A categorical split lists the levels that go left, so its sides change places.
    swapped = (records["is_categorical"] == 1) & ~is_leaf
    left, right = records["left"].astype(np.intp), records["right"].astype(np.intp)
    tree_of_node = np.repeat(np.arange(len(sizes)), sizes)
    nodes = Nodes(
        sizes=sizes,
        left=np.where(is_leaf, -1, np.where(swapped, right, left)),
        right=np.where(swapped, left, right),
        column=sources[records["feature_idx"]],
        threshold=records["num_threshold"],
        missing_right=(records["missing_go_to_left"] == 1) == swapped,
        right_categories={
            node: codes_in_bitset(
                predictors[tree_of_node[node]].raw_left_cat_bitsets[records["bitset_idx"][node]]
            )
            for node in np.flatnonzero(swapped).tolist()
        },
    )
    return build_ensemble(nodes, records["value"], offset)
