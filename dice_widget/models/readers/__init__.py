"""One reader per library. None of them imports its library: the estimator brings it."""

from collections.abc import Callable
from typing import Any

from dice_widget.models import linear
from dice_widget.models.readers import catboost, lightgbm, sklearn_hist, sklearn_trees, xgboost
from dice_widget.models.reading import LinearReading, TreeReading, Unreadable, exact_type

_READERS: dict[tuple[str, str], Callable[[Any], Any]] = {
    (library, name): reader
    for library, names, reader in [
        ("sklearn", linear.TYPES, linear.read),
        ("sklearn", sklearn_trees.FOREST_TYPES, sklearn_trees.read_forest),
        ("sklearn", sklearn_trees.BOOSTING_TYPES, sklearn_trees.read_boosting),
        ("sklearn", sklearn_hist.TYPES, sklearn_hist.read),
        ("xgboost", xgboost.TYPES, xgboost.read),
        ("lightgbm", lightgbm.TYPES, lightgbm.read),
        ("catboost", catboost.TYPES, catboost.read),
    ]
    for name in names
}


def read(estimator: Any) -> LinearReading | TreeReading:
    """Only exact types are read, because a subclass may predict otherwise."""
    if exact_type(estimator) not in _READERS:
        raise Unreadable(f"there is no reader for {type(estimator).__name__}")
    return _READERS[exact_type(estimator)](estimator)
