"""The steps before a model: which of them keep columns apart, and where each column goes.

Nothing here is needed for a step to reach a kernel. Each thing that is known of it only spares
some of the work of tracing a sweep through it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dice_widget.data.tables.base import Table
from dice_widget.models.forms.reading import Unreadable, as_floats, exact_type
from dice_widget.models.pipelines import pipeline_steps
from dice_widget.models.schema import input_positions

_ELEMENTWISE = (
    None, np.abs, np.arcsinh, np.cbrt, np.cos, np.exp, np.expm1, np.log, np.log10, np.log1p,
    np.log2, np.reciprocal, np.sign, np.sin, np.sqrt, np.square, np.tanh,
)  # fmt: skip
_ONE_TO_ONE = """
    Binarizer FunctionTransformer MaxAbsScaler MinMaxScaler OrdinalEncoder PowerTransformer
    QuantileTransformer RobustScaler StandardScaler
"""
_SELECTORS = """
    GenericUnivariateSelect RFE RFECV SelectFdr SelectFpr SelectFromModel SelectFwe SelectKBest
    SelectPercentile SequentialFeatureSelector VarianceThreshold
"""
# Other packages' steps that make each column from one column, by the start of their full name.
_COLUMNWISE = """
    category_encoders. feature_engine.discretisation. feature_engine.encoding.
    feature_engine.imputation. feature_engine.outliers. feature_engine.preprocessing.
    feature_engine.scaling. feature_engine.selection. feature_engine.transformation.
    feature_engine.creation.cyclical_features. feature_engine.datetime.datetime.
    skrub._apply_to_each_col. skrub._select_cols. skrub._squashing_scaler. skrub._table_vectorizer.
"""
_EXCEPTIONS = """
    category_encoders.hashing. category_encoders.wrapper. feature_engine.imputation.random_sample.
"""

# Steps that run another on some columns and pass the rest on, and where they keep that other.
_HOLDERS = {
    ("feature_engine", "SklearnTransformerWrapper"): "transformer_",
    ("skrub", "ApplyToCols"): "_wrapped_transformer",
    ("skrub", "ApplyToSubFrame"): "transformer_",
}


@dataclass(frozen=True, eq=False)
class Subset:
    """The step by which bagging gives each member some of the columns."""

    columns: np.ndarray

    def transform(self, X: Any) -> Any:
        return as_floats(X)[:, self.columns]


def column_sources(steps: Sequence[Any], table: Table) -> np.ndarray | None:
    """For each column that the steps make, the position of the one in X that it is from.

    None if some step has no rule for that.
    """
    try:
        return _through(steps, np.array(input_positions(steps[0] if steps else None, table)))
    except Unreadable:
        return None


def is_columnwise(step: Any) -> bool:
    """Whether each column that the step makes is sure to come from one column."""
    name = f"{type(step).__module__}.{type(step).__name__}"
    if isinstance(step, str) or step is None or name.startswith(tuple(_COLUMNWISE.split())):
        return not name.startswith(tuple(_EXCEPTIONS.split()))
    if held := getattr(step, _HOLDERS.get(exact_type(step), ""), None):
        return all(map(is_columnwise, pipeline_steps(held)))
    if parts := _parts(step):
        return all(is_columnwise(inner) for _, part in parts for inner in pipeline_steps(part))
    if exact_type(step) == ("sklearn", "PolynomialFeatures"):
        return bool(step.n_features_in_ == 1)
    return _rule(step) is not None


def keeps_apart(step: Any, table: Table, columns: Sequence[int]) -> bool:
    """Whether the step is sure to make nothing of both `columns` and other columns of `table`."""
    if exact_type(step) != ("sklearn", "ColumnTransformer"):
        return len(columns) in (0, len(table.labels))
    is_swept = np.isin(input_positions(step, table), columns)
    return all(
        len(set(is_swept[step._transformer_to_input_indices[name]])) < 2
        or all(map(is_columnwise, pipeline_steps(part)))
        for name, part in _parts(step)
    )


def _parts(step: Any) -> list[tuple[str, Any]]:
    """The branches, with their names, of a step that puts their results side by side."""
    if exact_type(step) == ("sklearn", "FeatureUnion"):
        return [(name, part) for name, part in step.transformer_list if part != "drop"]
    if exact_type(step) == ("sklearn", "ColumnTransformer"):
        made = step.output_indices_
        return [(n, part) for n, part, _ in step.transformers_ if made[n].stop > made[n].start]
    return []


def _rule(step: Any) -> Callable[[Any, np.ndarray], np.ndarray] | None:
    library, name = exact_type(step)
    if name == "FunctionTransformer" and library == "sklearn":
        is_elementwise = any(step.func is known for known in _ELEMENTWISE) and not step.kw_args
        return _RULES[name] if is_elementwise else None
    return _RULES.get(name) if library == "sklearn" or isinstance(step, Subset) else None


def _through(steps: Sequence[Any], sources: np.ndarray) -> np.ndarray:
    """Follow the columns, each marked with its source, through the steps."""
    for step in steps:
        if step is None or step == "passthrough":
            continue
        if (rule := _rule(step)) is None:
            raise Unreadable(f"{type(step).__name__} may mix its columns")
        sources = rule(step, sources)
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
    inputs = step._transformer_to_input_indices
    return np.concatenate(
        [_through(pipeline_steps(part), sources[inputs[name]]) for name, part in _parts(step)]
    )


def _union(step: Any, sources: np.ndarray) -> np.ndarray:
    return np.concatenate([_through(pipeline_steps(part), sources) for _, part in _parts(step)])


_RULES: dict[str, Callable[[Any, np.ndarray], np.ndarray]] = {
    **dict.fromkeys(_ONE_TO_ONE.split(), lambda step, sources: sources),
    **dict.fromkeys(_SELECTORS.split(), lambda step, sources: sources[step.get_support()]),
    **dict.fromkeys(["CountVectorizer", "TfidfVectorizer"], _words),
    "ColumnTransformer": _column_transformer,
    "FeatureUnion": _union,
    "KBinsDiscretizer": _bins,
    "MissingIndicator": lambda step, sources: sources[step.features_],
    "OneHotEncoder": lambda step, sources: np.repeat(sources, step._n_features_outs),
    "PolynomialFeatures": _polynomial,
    "SimpleImputer": _imputer,
    "SplineTransformer": lambda step, sources: sources.repeat(step.n_features_out_ // len(sources)),
    "Subset": lambda step, sources: sources[step.columns],
    "TargetEncoder": _target_encoder,
}
