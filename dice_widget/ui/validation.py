"""What traitlets lacks for our traits: values of any type, checked by ordinary functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import traitlets
from traitlets import TraitError

T = TypeVar("T")


class TraitValueError(TraitError, ValueError):
    """A trait was given a bad value, and keeps its old one."""


class Value(traitlets.Any, Generic[T]):
    """A trait of type T. Arrays become lists, since traitlets tells a change by `==`."""

    if TYPE_CHECKING:  # the traits of traitlets 5.7 take no type argument

        def __get__(self, obj: Any, cls: Any = None) -> T: ...  # type: ignore[override]
        def __set__(self, obj: Any, value: T) -> None: ...  # type: ignore[override]

    def _validate(self, obj: Any, value: Any) -> Any:
        is_array = hasattr(value, "__array__") and np.ndim(value) > 0
        if is_array or isinstance(value, Iterator):
            value = list(value)
        return super()._validate(obj, value)


class Converted(traitlets.Any, Generic[T]):
    """A trait that takes many forms, which its check turns into a T."""

    if TYPE_CHECKING:

        def __get__(self, obj: Any, cls: Any = None) -> T: ...  # type: ignore[override]


class RowValues(list[Any]):
    """One value per row of X: a list, to compare by `==`, that keeps the form it was given in."""

    def __init__(self, given: Any) -> None:
        super().__init__(given)
        self.given = given.copy() if hasattr(given, "copy") else given
        self.title = str(getattr(given, "name", None) or "group")

    def __repr__(self) -> str:
        return f"<{self.title}: {len(self):,} values>"


def checks(*names: str, optional: bool = False) -> Callable[[Callable[[Any, str, Any], Any]], Any]:
    """Make a method of (name, value) the validator of some traits. `optional` ones take None."""

    def decorate(check: Callable[[Any, str, Any], Any]) -> Any:
        def validator(owner: Any, proposal: Any) -> Any:
            # A closed widget has nothing to check against, and may still be linked to an open one.
            if (optional and proposal.value is None) or not owner.explainers:
                return proposal.value
            try:
                return check(owner, proposal.trait.name, proposal.value)
            except (TypeError, ValueError) as error:
                raise TraitValueError(str(error)) from None

        return traitlets.validate(*names)(validator)

    return decorate
