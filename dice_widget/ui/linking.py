"""Lets a feature, and the values given in its units, be linked between widgets in any order.

A widget that hears of a new feature drops its old grid. If both are linked, that must neither
overwrite the new grid at its source nor come after the new grid has arrived.
"""

from __future__ import annotations

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from traitlets import Bunch, HasTraits

IN_FEATURE_UNITS = ("grid", "zoom", "between")


class InFeatureUnits(HasTraits):
    feature: Any

    #: The feature and the values in its units, as observers last heard of them.
    _announced: Mapping[str, Any] = MappingProxyType(dict.fromkeys(("feature", *IN_FEATURE_UNITS)))
    #: While a new feature is announced, the values that came with it.
    _arrivals: Mapping[str, Any] = MappingProxyType({})

    def __setattr__(self, name: str, value: Any) -> None:
        if value is None and name in self._arrivals:
            return
        before = getattr(self, name) if name in IN_FEATURE_UNITS else None
        super().__setattr__(name, value)
        # An equal value passes unannounced, and would then seem to come with the next feature.
        is_settled = before is not None and self.feature == self._announced["feature"]
        if is_settled and not self._cross_validation_lock and getattr(self, name) == before:
            self._announce_value(name)

    def notify_change(self, change: Any) -> None:
        name = change["name"]
        if name == "feature":
            self._announce_feature(change)
        elif name not in IN_FEATURE_UNITS:
            super().notify_change(change)
        elif self.feature == self._announced["feature"]:  # or else it follows its feature
            self._announce_value(name)

    def _announce_feature(self, change: Any) -> None:
        self._announced = {**self._announced, "feature": change["new"]}
        values = {name: getattr(self, name) for name in IN_FEATURE_UNITS}
        self._arrivals = {
            name: value
            for name, value in values.items()
            if value is not None and value is not self._announced[name]
        }
        try:
            super().notify_change(change)
        finally:
            self._arrivals = {}
        for name in IN_FEATURE_UNITS:
            self._announce_value(name)

    def _announce_value(self, name: str) -> None:
        old, new = self._announced[name], getattr(self, name)
        if new is not old:
            self._announced = {**self._announced, name: new}
            super().notify_change(Bunch(name=name, old=old, new=new, owner=self, type="change"))
