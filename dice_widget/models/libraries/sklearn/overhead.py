"""Copy and call a forest without the bookkeeping that scikit-learn does for each of its trees.

On a few hundred rows that takes several times as long as the trees themselves.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from dice_widget.data.tables.native import is_pandas
from dice_widget.models.outputs import n_rows_of

#: Beyond this the bookkeeping no longer counts, and the forest's `n_jobs` may.
_FEW_ROWS = 1_000


def copied_tree(estimator: Any) -> Any:
    """A fit replaces a tree's attributes. Only its nodes are ever edited, as by pruning."""
    kind, arguments, state = estimator.tree_.__reduce__()
    nodes = kind(*arguments)
    nodes.__setstate__(state)
    return _changed(estimator, tree_=nodes)


def predict_at_once(method: Any, X: Any) -> Any:
    """Call a forest's own method: for few rows, with all its trees as one job."""
    forest = method.__self__
    if n_rows_of(X) <= _FEW_ROWS and len(set(map(type, forest.estimators_))) == 1:
        with suppress(Exception):  # if the fault is in X, the forest says so below
            joined = _changed(forest, estimators_=[_MeanTree(forest.estimators_)], n_jobs=1)
            return method.__func__(joined, _without_names(joined, X))
    return method(X)


def _without_names(forest: Any, X: Any) -> Any:
    """A frame of numbers as an array, which is far quicker to validate. Changes `forest` to fit."""
    if not is_pandas(X) or getattr(forest, "is_categorical_", None) is not None:
        return X
    array, names = X.to_numpy(), getattr(forest, "feature_names_in_", None)
    if array.dtype.kind != "f" or names is None or X.columns.tolist() != names.tolist():
        return X
    del forest.feature_names_in_
    return array


class _MeanTree:
    """Stands for all the trees. It raises unless the first one answers with its leaves' values."""

    def __init__(self, members: Sequence[Any]) -> None:
        self._members = members

    def __getattr__(self, name: str) -> Any:
        return getattr(self._members[0], name)

    def predict(self, X: Any, check_input: bool) -> np.ndarray:
        return self._mean(X, self._members[0].predict(X, check_input=check_input))

    def predict_proba(self, X: Any, check_input: bool) -> np.ndarray:
        return self._mean(X, self._members[0].predict_proba(X, check_input=check_input))

    def _mean(self, X: Any, first: np.ndarray) -> np.ndarray:
        leaves = (member.tree_.predict(X) for member in self._members)
        total = next(leaves)
        if not np.array_equal(total.reshape(first.shape), first):
            raise ValueError("A tree does more than look up its leaf.")
        for values in leaves:
            total += values
        return total.reshape(first.shape) / len(self._members)


def _changed(estimator: Any, **attributes: Any) -> Any:
    """A shallow copy. `copy.copy` goes through scikit-learn's slow `__getstate__`."""
    new = object.__new__(type(estimator))
    vars(new).update(vars(estimator), **attributes)
    return new
