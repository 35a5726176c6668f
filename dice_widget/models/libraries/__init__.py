"""All that is known about each model library, in a module named after its package."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse

from dice_widget.models.forms.reading import Unreadable, as_floats
from dice_widget.models.library import library_named, package_of


def read(estimator: Any) -> Any:
    """The estimator in one of the `forms`. Only exact types: a subclass may predict otherwise."""
    name = type(estimator).__name__
    readers = library_named(package_of(type(estimator))).readers
    if name not in readers:
        raise Unreadable(f"there is no reader for {name}")
    return readers[name](estimator)


def require_known(fields: Iterable[str] | None, known: str) -> None:
    """A field that a later release adds to its models may change what the others mean."""
    if unknown := set(fields or ()).difference(known.split()):
        raise Unreadable(f"the model has fields that the reader does not know: {sorted(unknown)}")


def as_dense(X: Any) -> np.ndarray:
    """Any table of numbers as the plain array that a neural network takes."""
    matrix = as_floats(X)
    return matrix.toarray() if sparse.issparse(matrix) else np.ascontiguousarray(matrix)
