"""Check that the model is fitted, and that X has the columns it was fitted on."""

from __future__ import annotations

import re
from typing import Any

from dice_widget.data.tables.base import Table
from dice_widget.models.pipelines import (
    booster_of,
    first_estimator,
    is_known,
    last_estimator,
    library_of,
)


def require_fitted(model: Any, *, has_failed: bool = False) -> None:
    """The user's own class may need no fitting, so it is suspected only once it has failed."""
    if isinstance(model, type):
        raise TypeError(f"model is the class {model.__name__}. Pass a fitted instance of it.")
    final = last_estimator(model)
    _require_one_booster(final)
    if (has_failed or is_known(final)) and hasattr(final, "fit") and not _is_fitted(final):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"The {type(final).__name__} is not fitted yet. Call its fit first.")


def _require_one_booster(estimator: Any) -> None:
    kind = library_of(estimator), type(estimator).__name__
    if kind == ("lightgbm", "CVBooster"):
        raise TypeError(
            "A CVBooster holds a model for each fold. Pass one of its boosters, or their mean: "
            "lambda X: np.mean(cv_booster.predict(X), axis=0)."
        )
    if kind == ("xgboost", "Booster"):
        try:
            estimator.num_features()
        except ValueError as error:
            raise ValueError("The Booster is not fitted yet. Train or load it first.") from error


def _is_fitted(estimator: Any) -> bool:
    if library_of(estimator) == "catboost":
        return bool(estimator.is_fitted())
    if not hasattr(estimator, "__sklearn_tags__"):
        return True  # it follows no convention that would tell
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True


def fitted_names(model: Any) -> list[str] | None:
    """The names of the columns that the model was fitted on, if they had any."""
    names = _stored_names(first_estimator(model))
    # Boosters number the columns of an array.
    is_made_up = all(name in (f"Column_{at}", str(at)) for at, name in enumerate(names))
    return None if is_made_up else names


def input_positions(first: Any, table: Table) -> list[int]:
    """Where in X each column of a model's `first` step is.

    A ColumnTransformer finds them by name, and needs none that it drops: those may be at -1.
    """
    if table.named and hasattr(first, "transformers_") and hasattr(first, "feature_names_in_"):
        position = {label: at for at, label in enumerate(table.labels)}
        return [position.get(name, -1) for name in first.feature_names_in_]
    return list(range(len(table.labels)))


def require_same_columns(model: Any, table: Table) -> None:
    """LightGBM, for one, reads columns by position and would answer a reordered X wrongly."""
    first = first_estimator(model)
    stored, given = _stored_names(first), [str(label) for label in table.labels]
    is_numbered = table.labels == tuple(range(len(given)))
    # Each library joins the parts of a MultiIndex label in its own way.
    has_names = table.named and not any(isinstance(label, tuple) for label in table.labels)
    if has_names and (sorted(stored) == sorted(given) or (fitted_names(model) and not is_numbered)):
        _require_same_names(stored, table, by_name=hasattr(first, "transformers_"))
        return
    width = len(stored) or _stored_width(first)
    if width and width != len(given):
        hint = f" Is the target among them? The last is {table.labels[-1]!r}."
        raise ValueError(
            f"X has {len(given)} columns, but the model was fitted on {width}."
            + hint * (len(given) > width)
        )


def _require_same_names(expected: list[str], table: Table, *, by_name: bool) -> None:
    """A ColumnTransformer picks `by_name`: in any order, and it needs none that it drops."""
    wanted, given = list(map(_spelling, expected)), list(map(_spelling, table.labels))
    if extra := _lacking(table.labels, set(wanted)):
        raise ValueError(
            f"X has columns that the model was not fitted on: {extra[:10]}. "
            "Drop them; the target column is a common one."
        )
    if by_name:
        return
    if absent := _lacking(expected, set(given)):
        raise ValueError(f"X lacks columns that the model was fitted on: {absent[:10]}.")
    if wanted != given:
        raise ValueError(
            f"X has the model's columns in another order. Put them as fitted: {expected[:20]}."
        )


def _lacking(labels: Any, spellings: set[str]) -> list[Any]:
    return [label for label in labels if _spelling(label) not in spellings]


def _spelling(label: Any) -> str:
    """LightGBM stores names with underscores for spaces."""
    return re.sub(r"\s", "_", str(label))


def _stored_names(estimator: Any) -> list[str]:
    library = library_of(estimator)
    if library == "lightgbm":
        names = booster_of(estimator).feature_name()
    elif library == "catboost":
        names = estimator.feature_names_
    elif library == "xgboost" and not hasattr(estimator, "fit"):
        names = estimator.feature_names
    else:
        names = getattr(estimator, "feature_names_in_", None)
    return [] if names is None else [str(name) for name in names]


def _stored_width(estimator: Any) -> int | None:
    if library_of(estimator) == "xgboost" and not hasattr(estimator, "fit"):
        return int(estimator.num_features())
    return getattr(estimator, "n_features_in_", None)
