"""Everything that the widget shows, drawn from its state."""

from __future__ import annotations

from importlib.resources import files
from typing import Any

from dice_widget.models.model import explained
from dice_widget.scene import markup
from dice_widget.ui.controls import Controls
from dice_widget.ui.feature_tab import FeatureTab
from dice_widget.ui.overview_tab import OverviewTab
from dice_widget.ui.pair_tab import PairTab
from dice_widget.ui.parts import Kit, Part, close_all
from dice_widget.ui.settings import Settings
from dice_widget.ui.state import State
from dice_widget.ui.status import Status

_STYLE = markup.STYLE + files(__package__).joinpath("screen.css").read_text(encoding="utf-8")
_TABS = {"feature": FeatureTab, "overview": OverviewTab, "pair": PairTab}


class Screen(Part):
    def __init__(self, settings: Settings) -> None:
        self.state = State(settings, self.draw, self._show_status)
        self.is_closed = False
        kit = self._kit = Kit()
        self.status = Status(kit, self.state)
        self.controls = Controls(kit, self.state, self.status.view)
        self.tabs: dict[str, Any] = {}
        self._body = kit.box("dice-body")
        style = kit.html("dice-style")
        style.value = f"<style>{_STYLE}</style>"
        self.children = (style, self.controls.view, self.status.error, self._body)

    def draw(self) -> None:
        state = self.state
        with state.lock:
            if self.is_closed:
                return
            name = state.settings.tab
            if name not in self.tabs:
                self.tabs[name] = _TABS[name](self._kit, state)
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
