"""Check that the model is fitted, and that X has the columns it was fitted on."""

from __future__ import annotations

import re
from typing import Any

from dice_widget.data.table import Table
from dice_widget.models.scoring import final_step, library_of, unwrapped


def require_fitted(estimator: Any) -> None:
    if isinstance(estimator, type):
        raise TypeError(f"model is the class {estimator.__name__}. Pass a fitted instance of it.")
    final = final_step(estimator)
    library = library_of(final)
    if not hasattr(final, "fit") or library not in ("sklearn", "xgboost", "lightgbm", "catboost"):
        return
    from sklearn.exceptions import NotFittedError
    from sklearn.utils.validation import check_is_fitted

    message = f"The {type(final).__name__} is not fitted yet. Call its fit method first."
    if library != "catboost":
        check_is_fitted(final, msg=message + "%(name).0s")
    elif not final.is_fitted():
        raise NotFittedError(message)


def fitted_names(estimator: Any) -> list[str] | None:
    """The names of the columns that the model was fitted on, if they had any."""
    estimator = unwrapped(getattr(estimator, "__self__", estimator))
    library = library_of(estimator)
    if library == "lightgbm":
        names = getattr(estimator, "booster_", estimator).feature_name()
    elif library == "catboost":
        names = estimator.feature_names_
    elif library == "xgboost" and not hasattr(estimator, "fit"):
        names = estimator.feature_names
    else:
        names = getattr(estimator, "feature_names_in_", None)
    if names is None:
        return None
    # Boosters number the columns of an array.
    is_made_up = all(name in (f"Column_{at}", str(at)) for at, name in enumerate(names))
    return None if is_made_up else [str(name) for name in names]


def require_same_columns(estimator: Any, table: Table) -> None:
    """LightGBM, for one, reads columns by position and would answer a reordered X wrongly."""
    expected = fitted_names(estimator)
    if expected is None or not table.named or _selects_by_name(estimator):
        return
    # LightGBM stores names with underscores for spaces.
    wanted = {re.sub(r"\s", "_", name): name for name in expected}
    given = {re.sub(r"\s", "_", str(label)): label for label in table.labels}
    if extra := [label for key, label in given.items() if key not in wanted]:
        raise ValueError(
            f"X has columns that the model was not fitted on: {extra[:10]}. "
            "Drop them; the target column is a common one."
        )
    if absent := [name for key, name in wanted.items() if key not in given]:
        raise ValueError(f"X lacks columns that the model was fitted on: {absent[:10]}.")
    if list(wanted) != list(given):
        raise ValueError(
            f"X has the model's columns in another order. Put them as fitted: {expected[:20]}."
        )


def _selects_by_name(estimator: Any) -> bool:
    """A ColumnTransformer finds its columns in any order, and may leave some unread."""
    first = unwrapped(getattr(estimator, "__self__", estimator))
    while hasattr(first, "steps"):
        first = first.steps[0][1]
    return library_of(first) not in ("lightgbm", "xgboost", "catboost") and (
        hasattr(first, "transformers_") or library_of(first) != "sklearn"
    )
