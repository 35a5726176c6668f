"""What traitlets lacks for our settings: values of any type, checked by ordinary functions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import traitlets
from traitlets import TraitError


class SettingError(TraitError, ValueError):
    """A trait was given a bad value, and keeps its old one."""


class Value(traitlets.Any):
    """Any value. Arrays become lists, since traitlets tells a change by `==`."""

    def _validate(self, obj: Any, value: Any) -> Any:
        is_array = hasattr(value, "__array__") and np.ndim(value) > 0
        if is_array or isinstance(value, Iterator):
            value = list(value)
        return super()._validate(obj, value)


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
                raise SettingError(str(error)) from None

        return traitlets.validate(*names)(validator)

    return decorate
