"""One reader per library. None of them imports its library: the estimator brings it."""

from collections.abc import Callable
from typing import Any

from dice_widget.models.forms.reading import LinearReading, TreeReading, Unreadable, exact_type
from dice_widget.models.libraries import catboost, lightgbm, xgboost
from dice_widget.models.libraries.sklearn import forests, histogram_boosting, linear_models

_READERS: dict[tuple[str, str], Callable[[Any], Any]] = {
    (library, name): reader
    for library, names, reader in [
        ("sklearn", linear_models.TYPES, linear_models.read),
        ("sklearn", forests.FOREST_TYPES, forests.read_forest),
        ("sklearn", forests.BOOSTING_TYPES, forests.read_boosting),
        ("sklearn", histogram_boosting.TYPES, histogram_boosting.read),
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
