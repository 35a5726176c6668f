"""Check that the model is fitted, and that X has the columns it was fitted on."""

from __future__ import annotations

import re
from typing import Any

from dice_widget.data.tables.base import Table
from dice_widget.models.library import is_known, library_of
from dice_widget.models.pipelines import first_estimator, last_estimator


def require_fitted(model: Any, *, has_failed: bool = False) -> None:
    """The user's own class may need no fitting, so it is suspected only once it has failed."""
    if isinstance(model, type):
        raise TypeError(f"model is the class {model.__name__}. Pass a fitted instance of it.")
    final = last_estimator(model)
    if (has_failed or is_known(final)) and not library_of(final).is_fitted(final):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"The {type(final).__name__} is not fitted yet. Fit or load it first.")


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
    if table.named and library_of(first).picks_by_name(first) and (names := _stored_names(first)):
        position = {label: at for at, label in enumerate(table.labels)}
        return [position.get(name, -1) for name in names]
    return _used_positions(first, table)


def _used_positions(first: Any, table: Table) -> list[int]:
    spare = library_of(first).spare_columns(first)
    return [at for at, label in enumerate(table.labels) if label not in spare]


def require_same_columns(model: Any, table: Table) -> None:
    """LightGBM, for one, reads columns by position and would answer a reordered X wrongly."""
    first = first_estimator(model)
    library = library_of(first)
    library.require_suited(first, table)
    labels = tuple(table.labels[at] for at in _used_positions(first, table))
    stored, given = _stored_names(first), [str(label) for label in labels]
    is_numbered = labels == tuple(range(len(given)))
    # Each library joins the parts of a MultiIndex label in its own way.
    has_names = table.named and not any(isinstance(label, tuple) for label in table.labels)
    if has_names and (sorted(stored) == sorted(given) or (fitted_names(model) and not is_numbered)):
        _require_same_names(stored, labels, by_name=library.picks_by_name(first))
        return
    width = len(stored) or library.n_columns(first)
    if width and width != len(given):
        message = f"X has {len(given)} columns, but the model was fitted on {width}."
        if len(given) > width:
            message += f" Is the target among them? The last is {table.labels[-1]!r}."
        raise ValueError(message)


def _require_same_names(expected: list[str], labels: tuple[Any, ...], *, by_name: bool) -> None:
    """A ColumnTransformer picks `by_name`: in any order, and it needs none that it drops."""
    if tuple(expected) == labels:
        return
    wanted, given = list(map(_spelling, expected)), list(map(_spelling, labels))
    if extra := _lacking(labels, set(wanted)):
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
    names = library_of(estimator).column_names(estimator)
    return [] if names is None else [str(name) for name in names]
