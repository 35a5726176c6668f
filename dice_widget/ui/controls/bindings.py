"""A control that shows a trait and sets it, and holds no state of its own."""

from __future__ import annotations

from threading import get_ident
from typing import Any

from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.factory import Component, WidgetFactory
from dice_widget.ui.controls.specs import Spec


class Control(Component):
    def __init__(self, factory: WidgetFactory, controller: Controller, spec: Spec) -> None:
        self._controller, self._spec = controller, spec
        self._showing_on: int | None = None
        self._offered = list(spec.options(controller)) if spec.options else []
        keywords = spec.make.keywords | ({"options": self._labels()} if spec.options else {})
        classes = f"dice-control dice-{spec.trait.strip('_')}"
        self.view = factory.make(spec.make.func, classes, spec.tooltip, **keywords)  # type: ignore[arg-type]
        self.view.observe(self._moved, "index" if spec.options else "value")

    def show(self) -> None:
        controller, spec, view = self._controller, self._spec, self.view
        value = spec.shown(controller, getattr(controller.traits, spec.trait))
        self._showing_on = get_ident()
        try:
            with view.hold_sync():
                view.description = spec.label(controller) if callable(spec.label) else spec.label
                view.disabled = not spec.is_enabled(controller)
                if spec.options:
                    self._choose(list(spec.options(controller)), value)
                else:
                    view.value = value
        finally:
            self._showing_on = None

    def _choose(self, offered: list[tuple[str, Any]], value: Any) -> None:
        if offered != self._offered:
            self._offered = offered
            self.view.options = self._labels()
        self.view.index = [each for _, each in offered].index(value)

    def _labels(self) -> list[tuple[str, int]]:
        return [(label, index) for index, (label, _) in enumerate(self._offered)]

    def _moved(self, change: Any) -> None:
        # By thread, since the user may move the control just as a job is showing it.
        if self._showing_on != get_ident():
            controller, spec = self._controller, self._spec
            value = self._offered[change.new][1] if spec.options else change.new
            controller.change(spec.refusal, **{spec.trait: spec.meant(controller, value)})
