"""The first tab: each model's panes, the side column and the small print."""

from __future__ import annotations

from dice_widget.scene import markup
from dice_widget.scene.feature import Scene
from dice_widget.scene.notes import row_cells, row_title, scope_line
from dice_widget.ui.pane import left_margin
from dice_widget.ui.parts import Kit, Part, set_class
from dice_widget.ui.scenes import feature_scenes
from dice_widget.ui.side import Side
from dice_widget.ui.stack import Stack
from dice_widget.ui.state import State


class FeatureTab(Part):
    def __init__(self, kit: Kit, state: State) -> None:
        self._state = state
        self.stacks = {model: Stack(kit, state, model) for model in state.settings.explainers}
        self._side = Side(kit, state)
        self._footer = kit.html()
        stacks = kit.box("dice-stacks", [stack.view for stack in self.stacks.values()])
        classes = "dice-plots dice-compared" if len(self.stacks) > 1 else "dice-plots"
        self._plots = kit.box(classes, [stacks, self._footer])
        self.view = kit.box("dice-columns")

    def show(self) -> None:
        state = self._state
        scenes = feature_scenes(state, live=True)
        # Until the new curves come the old ones fade out, which a quick model never lets begin.
        waiting = not scenes and state.is_working and bool(self.view.children)
        if not waiting:
            panes = {model: scene.panes(list(scenes.values())) for model, scene in scenes.items()}
            left = left_margin([pane for each in panes.values() for pane in each.values()])
            for model, stack in self.stacks.items():
                stack.show(scenes.get(model), panes.get(model, {}), left)
            focus = scenes.get(state.settings.focus)
            self._footer.value = self._small_print(focus)
            self._side.show(focus.effect if focus else None)
            self.view.children = (
                self._plots,
                *[self._side.view] * ("side" in state.settings.panes),
            )
        set_class(self._plots, "dice-pinned", state.settings.row is not None)
        set_class(self.view, "dice-stale", not scenes)

    def _small_print(self, scene: Scene | None) -> str:
        if scene is None:
            return ""
        settings = self._state.settings
        scope = markup.text(scope_line(scene), "dice-quiet dice-scope")
        if settings._hovered is None or settings.row is not None:
            return scope
        cells = row_cells(settings.dataset, settings._hovered, [scene.effect.feature], most=8)
        listed = ", ".join(f"{name} = {value}" for name, value in cells)
        hovered = f"{row_title(settings.dataset, settings._hovered)}: {listed}"
        return markup.text(hovered, "dice-quiet dice-name dice-hovered") + scope
