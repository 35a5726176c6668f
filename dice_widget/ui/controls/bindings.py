"""Controls that show a trait and set it, and hold no state of their own."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from threading import get_ident
from typing import Any

import ipywidgets

from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.factory import Part, WidgetFactory

Options = Sequence[tuple[str, Any]]


class Control(Part):
    """A control whose value is the trait's, after `shown` and before `meant`."""

    def __init__(
        self,
        factory: WidgetFactory,
        state: Controller,
        trait: str,
        kind: type[ipywidgets.DOMWidget],
        label: str,
        tooltip: str,
        *,
        shown: Callable[[Any], Any] = lambda value: value,
        meant: Callable[[Any], Any] = lambda value: value,
        **traits: Any,
    ) -> None:
        self._state, self._trait, self._shown, self._meant = state, trait, shown, meant
        self._showing_on: int | None = None
        classes = f"dice-control dice-{trait.strip('_')}"
        self.view = factory.make(kind, classes, tooltip, description=label, **traits)
        self.view.observe(self._moved, "index" if self.view.has_trait("index") else "value")

    def show(self) -> None:
        self._showing_on = get_ident()
        try:
            self._set(self._shown(getattr(self._state.settings, self._trait)))
        finally:
            self._showing_on = None

    def _set(self, value: Any) -> None:
        self.view.value = value

    def _moved(self, change: Any) -> None:
        # By thread, since the user may move the control just as the worker is showing it.
        if self._showing_on != get_ident():
            self._state.change(**{self._trait: self._meant(change.new)})


class Choice(Control):
    """A control with `options`: (label, value) pairs that may depend on the other traits."""

    def __init__(self, *args: Any, options: Callable[[], Options], **traits: Any) -> None:
        self._options, self._offered = options, list(options())
        labels = [(label, index) for index, (label, _) in enumerate(self._offered)]
        super().__init__(
            *args, meant=lambda index: self._offered[index][1], options=labels, **traits
        )

    def _set(self, value: Any) -> None:
        offered = list(self._options())
        index = [each for _, each in offered].index(value)
        with self.view.hold_sync():
            if offered != self._offered:
                self._offered = offered
                self.view.options = [(label, at) for at, (label, _) in enumerate(offered)]
            self.view.index = index
