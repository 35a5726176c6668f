"""Small building blocks, and the closing of all that was built from them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeVar

import ipywidgets

W = TypeVar("W", bound=ipywidgets.Widget)


class Component:
    """A piece of the screen. `close_all` closes every widget that its attributes lead to."""


class WidgetFactory(Component):
    """Makes widgets that share one layout and are styled by class, which halves their number."""

    def __init__(self) -> None:
        self._layout = ipywidgets.Layout()
        self._styles: dict[type, Any] = {}

    @property
    def shared(self) -> list[ipywidgets.Widget]:
        return [self._layout, *self._styles.values()]

    def make(self, kind: type[W], classes: str = "", tooltip: str = "", **traits: Any) -> W:
        known = kind.class_traits()
        if tooltip:  # ipywidgets 7 has another name for it on all but buttons
            traits["tooltip" if "tooltip" in known else "description_tooltip"] = tooltip
        if "style" in known:
            style = known["style"].klass
            traits["style"] = self._styles[style] = self._styles.get(style) or style()
        return kind(layout=self._layout, _dom_classes=classes.split(), **traits)

    def box(self, classes: str, children: Iterable[Any] = ()) -> ipywidgets.Box:
        return self.make(ipywidgets.Box, classes, children=tuple(children))

    def html(self, classes: str = "") -> ipywidgets.HTML:
        return self.make(ipywidgets.HTML, classes)

    def button(
        self, label: str, tooltip: str, action: Callable[[], Any], classes: str = ""
    ) -> ipywidgets.Button:
        button = self.make(ipywidgets.Button, classes, tooltip, description=label)
        button.on_click(lambda _: action())
        return button


class ClickList(Component):
    """Items drawn as HTML, each under an invisible button: both layers use one CSS grid."""

    def __init__(self, factory: WidgetFactory, grid: str, on_click: Callable[[int], None]) -> None:
        self._factory, self._grid, self._on_click = factory, grid, on_click
        self._items = factory.html()
        self._buttons: list[ipywidgets.Button] = []
        self._overlay = factory.box(f"dice-overlay {grid}")
        self.view = factory.box("dice-layers", [self._items, self._overlay])

    def show(self, items: Sequence[str], tooltips: Sequence[str]) -> None:
        for index in range(len(self._buttons), len(items)):
            self._buttons.append(self._factory.button("", "", lambda at=index: self._on_click(at)))  # type: ignore[misc]
        self._items.value = f'<div class="{self._grid}">{"".join(items)}</div>'
        self._overlay.children = tuple(self._buttons[: len(items)])
        for button, tooltip in zip(self._buttons, tooltips, strict=False):
            button.tooltip = tooltip


def set_class(widget: ipywidgets.DOMWidget, name: str, wanted: bool) -> None:
    (widget.add_class if wanted else widget.remove_class)(name)


def close_all(thing: Component, *, spare: Iterable[object]) -> None:
    """A box's own `close` leaves its children, marks, scales, layouts and styles open."""
    seen = set(map(id, spare))
    pending: list[Any] = [thing]
    while pending:
        item = pending.pop()
        if isinstance(item, dict | list | tuple):
            pending.extend(item.values() if isinstance(item, dict) else item)
        elif isinstance(item, Component | ipywidgets.Widget) and id(item) not in seen:
            seen.add(id(item))
            if isinstance(item, Component):
                pending.extend(vars(item).values())
            else:
                pending.extend(getattr(item, key) for key in item.keys)
                item.close()
