"""The pair tab: a two-way PDP."""

from __future__ import annotations

from dice_widget.scene import markup
from dice_widget.scene.notes import sample_words
from dice_widget.scene.pair import DOTS, pair_scene
from dice_widget.ui.pane import AxisView, PaneView, left_margin
from dice_widget.ui.parts import Kit, Part, set_class
from dice_widget.ui.state import State


class PairTab(Part):
    def __init__(self, kit: Kit, state: State) -> None:
        self._state = state
        self._sentence, self._footer = kit.html(), kit.html()
        self.pane = PaneView(kit, "pair", AxisView("bottom"), set(DOTS), has_picture=True)
        children = [self._sentence, self.pane.caption, self.pane.figure, self._footer]
        self.view = kit.box("dice-tab dice-narrow", children)

    def show(self) -> None:
        settings = self._state.settings
        joint = self._state.results.pairs.get((settings.focus, settings.other))
        if joint is not None:
            scene = pair_scene(joint, interaction=settings.show_interaction)
            sentence = (
                scene.sentence if settings.show_verdict else "Do these two features interact?"
            )
            self._sentence.value = markup.verdict(sentence, None, settings.focus)
            ramp = markup.color_ramp(scene.ramp, scene.ramp_labels)
            left = left_margin([scene.pane])
            self.pane.show(scene.pane, height=400, left=left, with_x_labels=True, extra=ramp)
            notes = [sample_words(settings.dataset), *(grid.note for grid in joint.axes)]
            self._footer.value = markup.text(" · ".join(filter(None, notes)), "dice-quiet")
        elif not self._state.is_working:
            self._sentence.value = self._footer.value = ""
            self.pane.clear()
        set_class(self.view, "dice-stale", joint is None)
