"""The questions that we ask about an estimator, which each library answers in its own way.

To add a library, write `libraries/<its package>.py` with a `LIBRARY` that overrides what
differs. That module is loaded when one of its estimators is first seen, and need not import the
library: the estimator brings it.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from pkgutil import iter_modules
from types import MappingProxyType
from typing import Any

from dice_widget.data.tables.base import Table
from dice_widget.models.scoring import Scoring, classes_by_target, method_scoring

_FOLDER = "dice_widget.models.libraries"
_STATELESS_PACKAGES = "builtins collections copyreg dice_widget numpy pandas scipy _loss"


class Library:
    """The answers for an estimator of unknown origin, by the conventions that most follow."""

    #: By class name, the functions that turn an estimator into one of the `forms`.
    readers: Mapping[str, Callable[[Any], Any]] = MappingProxyType({})
    #: Whether its estimators are cheap to pickle, and treat each row by itself.
    is_trusted = False
    #: Whether its classifiers take no labels but 0, 1 and so on.
    numbers_its_classes = False
    #: Whether its fit leaves out the rows with blanks, for which it then predicts NaN.
    skips_blank_rows = False
    #: The keyword of `fit` that takes an offset.
    offset_keyword: str | None = None

    def knows(self, estimator: Any) -> bool:
        """Whether the answers here are sure to hold for it, as they may not for a subclass."""
        return library_named(package_of(type(estimator))) is self and self is not UNKNOWN

    def name(self, estimator: Any) -> str:
        name = getattr(estimator, "__name__", type(estimator).__name__)
        return name if isinstance(name, str) and name.isidentifier() else "function"

    def wrapper(self, estimator: Any) -> str:
        """A line of code to pass instead of the estimator, for when it gives no numbers."""
        methods = [name for name in dir(estimator) if name.startswith("predict")]
        has_no_usual = methods and not {"predict", "predict_proba"}.intersection(methods)
        return f"lambda X: model.{methods[0]}(X)" if has_no_usual else ""

    def inner_steps(self, estimator: Any) -> Sequence[Any]:
        """What a pipeline or a wrapper passes a table through, if that is all that it does."""
        return ()

    def scoring(self, estimator: Any) -> Scoring:
        return self.with_classes(estimator, method_scoring(estimator))

    def quickened(self, estimator: Any, scoring: Scoring) -> Scoring:
        """The estimator's scoring, or one that gives the same numbers at less cost per call."""
        return scoring

    def direct_copy(self, estimator: Any) -> Any:
        """A copy that runs only library code, if it can be had sooner than by pickling, or None."""
        return None

    def stands_for(self, estimator: Any, method: str) -> bool:
        """Whether to pass its method of this name is the same as to pass the estimator."""
        return bool(self.scoring(estimator).response == getattr(estimator, method, None))

    def hides_link(self, estimator: Any) -> bool:
        """Whether a link may lie inside it, although its scoring has no raw score."""
        return False

    def with_classes(self, estimator: Any, scoring: Scoring) -> Scoring:
        """The scoring of one of the estimator's methods, with what its columns stand for."""
        classes = classes_by_target(getattr(estimator, "classes_", None))
        return replace(scoring, classes=classes, is_multi_label=len(classes) > 1)

    def zero_offset(self, estimator: Any) -> None:
        """Make our own copy of the estimator score as with an offset of 0. Most do already."""

    def runs_given_function(self, estimator: Any) -> bool:
        """Whether a parameter is a function, which may look at a whole batch as `zscore` does."""
        return False

    def is_fitted(self, estimator: Any) -> bool:
        if not (hasattr(estimator, "fit") and hasattr(estimator, "__sklearn_tags__")):
            return True  # it follows no convention that would tell
        from sklearn.exceptions import NotFittedError
        from sklearn.utils.validation import check_is_fitted

        try:
            check_is_fitted(estimator)
        except NotFittedError:
            return False
        return True

    def column_names(self, estimator: Any) -> Sequence[Any] | None:
        """The names that it stored of the columns that it was fitted on."""
        return getattr(estimator, "feature_names_in_", None)

    def n_columns(self, estimator: Any) -> int | None:
        return getattr(estimator, "n_features_in_", None)

    def spare_columns(self, estimator: Any) -> Collection[str]:
        """Names of columns that X may hold, and that its predict sets aside."""
        return ()

    def require_suited(self, estimator: Any, table: Table) -> None:
        """Raise if the estimator would misread X, in a way that only its library has."""

    def picks_by_name(self, estimator: Any) -> bool:
        """Whether it takes its columns in any order."""
        return False

    def coded_columns(self, estimator: Any, columns: Sequence[int]) -> set[int]:
        """Which of its input `columns` it reads as codes, with no meaning between two of them."""
        return set()

    def clone(self, estimator: Any) -> Any:
        """An unfitted estimator with the same parameters."""
        from sklearn import clone

        return clone(estimator)

    def refit_parameters(self, estimator: Any) -> dict[str, Any]:
        """What to change in a clone, so that it fits like `estimator` from X and y, silently."""
        return {}

    def fit_keywords(self, estimator: Any) -> dict[str, Any]:
        """What the fitted estimator was told in `fit`, and a clone does not know."""
        return {}


UNKNOWN = Library()


def package_of(code: Any) -> str:
    """The top-level package that defines a class or a function."""
    return str(getattr(code, "__module__", "")).partition(".")[0]


def library_of(estimator: Any) -> Library:
    """The library of the estimator's class, or else of the nearest class that it extends."""
    kind: type = type(estimator)
    return _library_of_class(kind)


@lru_cache(maxsize=256)
def _library_of_class(kind: type) -> Library:
    libraries = (library_named(package_of(base)) for base in kind.__mro__)
    return next((library for library in libraries if library is not UNKNOWN), UNKNOWN)


@cache
def library_named(package: str) -> Library:
    if package not in {module.name for module in iter_modules(import_module(_FOLDER).__path__)}:
        return UNKNOWN
    return import_module(f"{_FOLDER}.{package}").LIBRARY


def is_known(estimator: Any) -> bool:
    return library_of(estimator).knows(estimator)


def is_library_code(code: Any) -> bool:
    """Whether a class or a function is from a package that is trusted to keep no state."""
    package = package_of(code)
    return package in _STATELESS_PACKAGES.split() or library_named(package).is_trusted


class BoosterLibrary(Library):
    """A subclass of a booster still scores through the library, so it counts as known."""

    is_trusted = True

    def knows(self, estimator: Any) -> bool:
        return True
