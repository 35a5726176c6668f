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


def copied_forest(forest: Any) -> Any:
    return _changed(forest, estimators_=list(map(copied_tree, forest.estimators_)))


class MeanOfTrees:
    """Stands for a forest's method. On few rows the forest validates X, and its trees answer.

    The first such call shows, on a forest of two of the trees, whether the method does just that.
    """

    def __init__(self, method: Any) -> None:
        self._method = method
        self._shape: tuple[int, ...] = ()  # of the answer for one row
        self._is_mean: bool | None = None

    def __call__(self, X: Any) -> Any:
        if self._is_mean is not False and n_rows_of(X) <= _FEW_ROWS:
            with suppress(Exception):  # if the fault is in X, the forest says so below
                forest, table = _without_names(self._method.__self__, X)
                matrix = forest._validate_X_predict(table)
                if self._is_mean is None:
                    self._try_out(forest, table, matrix)
                if self._is_mean:
                    return _mean(forest.estimators_, matrix).reshape(matrix.shape[0], *self._shape)
        return self._method(X)

    def _try_out(self, forest: Any, table: Any, matrix: Any) -> None:
        two = _changed(forest, estimators_=forest.estimators_[:2], n_jobs=1)
        own, mean = self._method.__func__(two, table), _mean(two.estimators_, matrix)
        self._shape = getattr(own, "shape", ())[1:]
        self._is_mean = isinstance(own, np.ndarray) and np.array_equal(own.ravel(), mean.ravel())


def _mean(members: Sequence[Any], matrix: Any) -> np.ndarray:
    leaves = (member.tree_.predict(matrix) for member in members)
    total = next(leaves)
    for values in leaves:
        total += values
    return total / len(members)


def _without_names(forest: Any, X: Any) -> tuple[Any, Any]:
    """A frame of numbers as an array, which is far quicker to validate, and a forest to match."""
    if not is_pandas(X) or getattr(forest, "is_categorical_", None) is not None:
        return forest, X
    array, names = X.to_numpy(), getattr(forest, "feature_names_in_", None)
    if array.dtype.kind != "f" or names is None or X.columns.tolist() != names.tolist():
        return forest, X
    nameless = _changed(forest)
    del nameless.feature_names_in_
    return nameless, array


def _changed(estimator: Any, **attributes: Any) -> Any:
    """A shallow copy. `copy.copy` goes through scikit-learn's slow `__getstate__`."""
    new = object.__new__(type(estimator))
    new.__dict__ = vars(estimator) | attributes
    return new
