"""The rows of controls above the open tab."""

from __future__ import annotations

import ipywidgets

from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.bindings import Control
from dice_widget.ui.controls.factory import Component, WidgetFactory
from dice_widget.ui.controls.specs import MORE_BUTTON, SPECS, Spec

#: A teacher's short list of controls needs no "more".
_FIT_IN_ONE_ROW = 5


class Controls(Component):
    """Makes each control when it is first shown."""

    def __init__(
        self, factory: WidgetFactory, controller: Controller, status: ipywidgets.Widget
    ) -> None:
        self._factory, self._controller, self._status = factory, controller, status
        self._made: dict[str, Control] = {}
        self._rows = [factory.box(f"dice-row {name}") for name in ("", "", "dice-drawer")]
        self.view = factory.box("dice-controls", self._rows)

    def show(self) -> None:
        top, main, more = ([self._shown(spec) for spec in row] for row in self._arrangement())
        top.insert(1 if len(self._controller.traits.tabs) > 1 else 0, self._status)
        for row, children in zip(self._rows, (top, main, more), strict=True):
            row.children = tuple(children)

    def _arrangement(self) -> list[list[Spec]]:
        traits = self._controller.traits
        top, main, more = (
            [spec for spec in SPECS if spec.rows.get(traits.tab) == row and self._is_wanted(spec)]
            for row in ("top", "main", "more")
        )
        if len(main + more) <= _FIT_IN_ONE_ROW or not more:
            return [top, main + more, []]
        return [top, [*main, MORE_BUTTON], more if traits._more else []]

    def _is_wanted(self, spec: Spec) -> bool:
        listed = self._controller.traits.controls
        is_listed = not spec.is_optional or spec.trait in listed or spec.comes_with in listed
        return is_listed and spec.applies(self._controller)

    def _shown(self, spec: Spec) -> ipywidgets.Widget:
        if spec.trait not in self._made:
            self._made[spec.trait] = Control(self._factory, self._controller, spec)
        self._made[spec.trait].show()
        return self._made[spec.trait].view
