"""Everything that the widget shows, drawn from its traits."""

from __future__ import annotations

from importlib.resources import files
from typing import Any

from dice_widget.models.model import error_text
from dice_widget.scene import html
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.bar import Controls
from dice_widget.ui.controls.factory import Component, WidgetFactory, close_all
from dice_widget.ui.notebook.picture import CellPicture
from dice_widget.ui.traits import Traits
from dice_widget.ui.views.feature_tab import FeatureTab
from dice_widget.ui.views.overview_tab import OverviewTab
from dice_widget.ui.views.pair_tab import PairTab
from dice_widget.ui.views.status import Status

_SHEETS = sorted(
    (file for file in files(__package__).iterdir() if file.name.endswith(".css")), key=str
)
_STYLE = html.STYLE + "".join(sheet.read_text(encoding="utf-8") for sheet in _SHEETS)
_TABS = {"feature": FeatureTab, "overview": OverviewTab, "pair": PairTab}


class Screen(Component):
    def __init__(self, traits: Traits) -> None:
        self.controller = Controller(
            traits, lambda: self._tab().needs(), self.draw, self._show_status
        )
        self.is_closed = False
        factory = self._factory = WidgetFactory()
        self.status = Status(factory, self.controller)
        self.controls = Controls(factory, self.controller, self.status.view)
        self.tabs: dict[str, Any] = {}
        self._body = factory.box("dice-body")
        self.picture = CellPicture(self.controller)
        style = factory.html("dice-style")
        style.value = f"<style>{_STYLE}{self.picture.hiding_style}</style>"
        self.children = (style, self.controls.view, self.status.error, self._body)

    def draw(self) -> None:
        controller = self.controller
        with controller.lock:
            if self.is_closed:
                return
            try:
                self._tab().show()
                self._body.children = (self._tab().view,)
                self.controls.show()
            except Exception as error:  # half a picture could pass for a whole one
                self._body.children = ()
                controller.refusal = f"This could not be drawn. {error_text(error)}"
            self.status.show()
            self.picture.outdate()

    def drop_tabs(self, *, keeps_open: bool) -> None:
        """Close the tabs, which hold results. Each is built anew when it is next shown."""
        traits = self.controller.traits
        for name in [name for name in self.tabs if not (keeps_open and name == traits.tab)]:
            close_all(self.tabs.pop(name), spare=[traits, self._factory, *self._factory.shared])

    def close(self) -> None:
        with self.controller.lock:
            self.is_closed = True
            self.picture.stop()
        # Outside the lock, which the worker may need before it can stop.
        self.controller.close()
        close_all(self, spare=[self.controller.traits])
        self.tabs.clear()

    def _tab(self) -> Any:
        """The open tab, which is built when first asked for."""
        name = self.controller.traits.tab
        if name not in self.tabs:
            self.tabs[name] = _TABS[name](self._factory, self.controller)
        return self.tabs[name]

    def _show_status(self) -> None:
        with self.controller.lock:
            if not self.is_closed:
                self.status.show()
