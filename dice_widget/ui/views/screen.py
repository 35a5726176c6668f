"""Everything that the widget shows, drawn from its state."""

from __future__ import annotations

from importlib.resources import files
from typing import Any

from dice_widget.models.model import explained
from dice_widget.scene import html
from dice_widget.ui.compute.controller import Controller
from dice_widget.ui.controls.factory import Part, WidgetFactory, close_all
from dice_widget.ui.controls.specs import Controls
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


class Screen(Part):
    def __init__(self, settings: Traits) -> None:
        self.state = Controller(settings, self.draw, self._show_status)
        self.is_closed = False
        factory = self._factory = WidgetFactory()
        self.status = Status(factory, self.state)
        self.controls = Controls(factory, self.state, self.status.view)
        self.tabs: dict[str, Any] = {}
        self._body = factory.box("dice-body")
        style = factory.html("dice-style")
        style.value = f"<style>{_STYLE}</style>"
        self.children = (style, self.controls.view, self.status.error, self._body)

    def draw(self) -> None:
        state = self.state
        with state.lock:
            if self.is_closed:
                return
            name = state.settings.tab
            if name not in self.tabs:
                self.tabs[name] = _TABS[name](self._factory, state)
            try:
                self.tabs[name].show()
                self._body.children = (self.tabs[name].view,)
                self.controls.show()
            except Exception as error:  # half a picture could pass for a whole one
                self._body.children = ()
                state.refusal = f"This could not be drawn. {explained(error)}"
            self.status.show()

    def close(self) -> None:
        with self.state.lock:
            self.is_closed = True
        # Outside the lock, which the worker may need before it can stop.
        self.state.close()
        close_all(self, spare=self.state.settings)
        self.tabs.clear()

    def _show_status(self) -> None:
        if not self.is_closed:
            self.status.show()
