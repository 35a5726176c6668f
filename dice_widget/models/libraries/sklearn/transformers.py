"""The steps before a model, where each column that they make comes from one column of X."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from dice_widget.data.tables.base import Table
from dice_widget.models.forms.reading import Unreadable, exact_type
from dice_widget.models.pipelines import steps_of
from dice_widget.models.schema import input_positions

_ELEMENTWISE = (
    None, np.abs, np.arcsinh, np.cbrt, np.cos, np.exp, np.expm1, np.log, np.log10, np.log1p,
    np.log2, np.reciprocal, np.sign, np.sin, np.sqrt, np.square, np.tanh,
)  # fmt: skip
_ONE_TO_ONE = """
    Binarizer MaxAbsScaler MinMaxScaler OrdinalEncoder PowerTransformer QuantileTransformer
    RobustScaler StandardScaler
"""
_SELECTORS = """
    GenericUnivariateSelect RFE RFECV SelectFdr SelectFpr SelectFromModel SelectFwe SelectKBest
    SelectPercentile SequentialFeatureSelector VarianceThreshold
"""


def column_sources(steps: Sequence[Any], table: Table) -> np.ndarray:
    """For each column that the steps make, the position of the one in X that it is from."""
    return _through(steps, np.array(input_positions(steps[0] if steps else None, table)))


def _through(steps: Sequence[Any], sources: np.ndarray) -> np.ndarray:
    """Follow the columns, each marked with its source, through the steps."""
    for step in steps:
        if step is None or step == "passthrough":
            continue
        library, name = exact_type(step)
        if library != "sklearn" or name not in _RULES:
            raise Unreadable(f"{name} may mix its columns")
        sources = _RULES[name](step, sources)
    return sources


def _function(step: Any, sources: np.ndarray) -> np.ndarray:
    if step.kw_args or not any(step.func is known for known in _ELEMENTWISE):
        raise Unreadable(f"{step.func!r} may mix its columns")
    return sources


def _imputer(step: Any, sources: np.ndarray) -> np.ndarray:
    # A statistic that is NaN, and so differs from itself, marks a column that is dropped.
    kept = sources[step.keep_empty_features | (step.statistics_ == step.statistics_)]
    return np.append(kept, sources[step.indicator_.features_]) if step.add_indicator else kept


def _bins(step: Any, sources: np.ndarray) -> np.ndarray:
    return sources if step.encode == "ordinal" else np.repeat(sources, step.n_bins_)


def _target_encoder(step: Any, sources: np.ndarray) -> np.ndarray:
    return np.repeat(sources, len(step.encodings_) // len(sources))


def _polynomial(step: Any, sources: np.ndarray) -> np.ndarray:
    if len(set(sources.tolist())) > 1:
        raise Unreadable("PolynomialFeatures mixes its columns")
    return np.repeat(sources[:1], step.n_output_features_)


def _words(step: Any, sources: np.ndarray) -> np.ndarray:
    return np.repeat(sources, len(step.vocabulary_))


def _column_transformer(step: Any, sources: np.ndarray) -> np.ndarray:
    parts = [
        _through(steps_of(transformer), sources[step._transformer_to_input_indices[name]])
        for name, transformer, _ in step.transformers_
        if step.output_indices_[name].stop > step.output_indices_[name].start
    ]
    return np.concatenate(parts)


def _union(step: Any, sources: np.ndarray) -> np.ndarray:
    members = [member for _, member in step.transformer_list if member != "drop"]
    return np.concatenate([_through(steps_of(member), sources) for member in members])


_RULES: dict[str, Callable[[Any, np.ndarray], np.ndarray]] = {
    **dict.fromkeys(_ONE_TO_ONE.split(), lambda step, sources: sources),
    **dict.fromkeys(_SELECTORS.split(), lambda step, sources: sources[step.get_support()]),
    **dict.fromkeys(["CountVectorizer", "TfidfVectorizer"], _words),
    "ColumnTransformer": _column_transformer,
    "FeatureUnion": _union,
    "FunctionTransformer": _function,
    "KBinsDiscretizer": _bins,
    "MissingIndicator": lambda step, sources: sources[step.features_],
    "OneHotEncoder": lambda step, sources: np.repeat(sources, step._n_features_outs),
    "PolynomialFeatures": _polynomial,
    "SimpleImputer": _imputer,
    "SplineTransformer": lambda step, sources: sources.repeat(step.n_features_out_ // len(sources)),
    "TargetEncoder": _target_encoder,
}
