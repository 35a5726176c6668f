"""Copy and call a forest without the bookkeeping that scikit-learn does for each of its trees.

On a few hundred rows that takes several times as long as the trees themselves.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from dice_widget.data.tables.native import is_pandas
from dice_widget.models.forms.reading import as_float32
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
    """Stands for a forest's method. On few rows its trees answer directly.

    The first such call shows, on a forest of two of the trees, whether the method does just that.
    An array stands for a frame with the names that the forest was fitted on.
    """

    def __init__(self, method: Any) -> None:
        self._method = method
        self._shape: tuple[int, ...] = ()  # of the answer for one row
        self._is_mean: bool | None = None

    def __call__(self, X: Any) -> Any:
        forest, is_few = self._method.__self__, n_rows_of(X) <= _FEW_ROWS
        if takes_arrays(forest):
            X = _numbers(forest, X) if is_few and is_pandas(X) else X
            forest = _without_names(forest) if isinstance(X, np.ndarray) else forest
        if is_few and self._is_mean is not False:
            with suppress(Exception):  # if the fault is in X, the forest says so below
                matrix = _validated(forest, X)
                if self._is_mean is None:
                    self._try_out(forest, X, matrix)
                if self._is_mean:
                    return _mean(forest.estimators_, matrix).reshape(matrix.shape[0], *self._shape)
        return self._method.__func__(forest, X)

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


def takes_arrays(forest: Any) -> bool:
    return getattr(forest, "is_categorical_", None) is None


def _numbers(forest: Any, frame: Any) -> Any:
    """An array, which is far quicker to validate, if the frame has floats under the right names."""
    array, names = frame.to_numpy(), getattr(forest, "feature_names_in_", np.empty(0))
    return array if array.dtype.kind == "f" and frame.columns.tolist() == names.tolist() else frame


def _without_names(forest: Any) -> Any:
    nameless = _changed(forest)
    vars(nameless).pop("feature_names_in_", None)
    return nameless


def _validated(forest: Any, X: Any) -> Any:
    """The trees' input. Finite floats only need rounding; the forest judges anything else."""
    is_plain = takes_arrays(forest) and type(X) is np.ndarray and X.dtype.kind == "f"
    if is_plain and X.shape[1:] == (forest.n_features_in_,):
        matrix = as_float32(X)
        if np.isfinite(matrix).all():
            return matrix
    return forest._validate_X_predict(X)


def _changed(estimator: Any, **attributes: Any) -> Any:
    """A shallow copy. `copy.copy` goes through scikit-learn's slow `__getstate__`."""
    new = object.__new__(type(estimator))
    new.__dict__ = vars(estimator) | attributes
    return new
