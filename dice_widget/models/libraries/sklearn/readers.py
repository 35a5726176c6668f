"""Which function reads each of scikit-learn's estimators, by class name."""

from collections.abc import Callable
from typing import Any

from dice_widget.models.libraries.sklearn import (
    committees,
    forests,
    histogram_boosting,
    kernel_machines,
    linear_models,
    perceptrons,
    wrappers,
)

READERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(linear_models.TYPES, linear_models.read),
    **dict.fromkeys(forests.TREE_TYPES | forests.FOREST_TYPES, forests.read_forest),
    **dict.fromkeys(forests.BOOSTING_TYPES, forests.read_boosting),
    **dict.fromkeys(histogram_boosting.TYPES, histogram_boosting.read),
    **dict.fromkeys(perceptrons.TYPES, perceptrons.read),
    **committees.READERS,
    **kernel_machines.READERS,
    **wrappers.READERS,
}
#: These take next to no time to read.
WITHOUT_TREES = linear_models.TYPES | perceptrons.TYPES | kernel_machines.READERS.keys()
