"""The widget as it stands, for readers without a kernel: the cell's picture and saved files."""

from __future__ import annotations

import base64
import os
import time
import warnings
from collections.abc import Callable, Hashable
from importlib.metadata import version
from pathlib import Path

from IPython import get_ipython

from dice_widget.analysis.effect import Effect
from dice_widget.export.figure import figure_of, rendered
from dice_widget.export.report import report_html
from dice_widget.export.saving import checked_target, write_whole
from dice_widget.scene.notes import sample_words
from dice_widget.ui.settings import EFFECT_OPTIONS
from dice_widget.ui.state import State

_PICTURE_DPI = 100
#: How long a cell holds back the live widget for the sake of a finished picture.
_PATIENCE_SECONDS = 0.8


def cell_picture(state: State, wait: Callable[[float], bool]) -> dict[str, str]:
    """The PNG for the cell's output, by MIME type."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    is_unwatched = _is_batch_run()
    while len(state.results.sentences) < len(state.requests) and not wait(0.005):
        if time.monotonic() > deadline and not is_unwatched:
            break
    with state.lock:
        scenes = state.scenes()
    if not scenes:
        return {}
    figure = figure_of(scenes)
    with warnings.catch_warnings():
        # The live widget shows every script, so a warning under it would only confuse.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        png = rendered(figure, "png", _PICTURE_DPI)
    return {"image/png": base64.b64encode(png).decode()}


def _is_batch_run() -> bool:
    """Whether a tool such as nbconvert runs the cell, so that the picture is all that remains."""
    kernel = getattr(get_ipython(), "kernel", None)
    if kernel is None or "VOILA_KERNEL_ID" in os.environ:
        return False
    return not kernel.get_parent().get("content", {}).get("allow_stdin", True)


def save(
    state: State, effects: Callable[[], dict[Hashable, Effect]], path: str | os.PathLike[str]
) -> Path:
    target, kind = checked_target(path)
    finished = effects()
    with state.lock:
        scenes = {
            model: state.scene(model, effect, judged=True) for model, effect in finished.items()
        }
    if kind == "html":
        write_whole(target, report_html(scenes, _cards(state), _settings(state)).encode())
    else:
        write_whole(target, rendered(figure_of(scenes), kind))
    return target


def _cards(state: State) -> list[str]:
    settings = state.settings
    with state.lock:
        overview = state.overview()
    for _ in overview.gather():
        pass
    judged = settings.show_verdict
    names = overview.ranked(settings.sort_by if judged else "importance")
    return overview.cards(names, settings.selection, settings.sigma, judged=judged)


def _settings(state: State) -> dict[str, object]:
    settings = state.settings
    names = ("feature", *EFFECT_OPTIONS, "centered", "color_by", "between", "focus")
    listed = {name: value for name in names if (value := getattr(settings, name)) is not None}
    estimators = (explainer.subject.model.estimator for explainer in settings.explainers.values())
    return {
        "model": ", ".join(getattr(each, "__name__", type(each).__name__) for each in estimators),
        "explained": state.quantity(),
        "rows": sample_words(settings.dataset),
        **listed,
        "selected rows": len(settings.selection),
        "random_state": settings.dataset.seed,
        "dice_widget": version("dice-widget"),
    }
