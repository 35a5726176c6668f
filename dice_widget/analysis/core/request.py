"""The arguments of an effect, checked at once and computed later."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.effect import DEFAULT_SIGMA, Effect, checked_sigma
from dice_widget.analysis.stats.derivative import DEFAULT_WINDOW, Window, checked_window
from dice_widget.data.grids.grid import DEFAULT_PERCENTILES, DEFAULT_RESOLUTION, Grid, make_grid
from dice_widget.models.model import Scale


@dataclass(frozen=True, eq=False)
class Request:
    subject: Subject
    grid: Grid
    output: int
    scale: Scale
    window: Window
    sigma: float

    @classmethod
    def checked(
        cls,
        subject: Subject,
        feature: Any,
        grid: Any = None,
        grid_resolution: int = DEFAULT_RESOLUTION,
        percentiles: tuple[float, float] | None = DEFAULT_PERCENTILES,
        window: Window = DEFAULT_WINDOW,
        sigma: float = DEFAULT_SIGMA,
        target: Any = None,
        scale: Scale = "response",
        zoom: Any = None,
    ) -> Request:
        """Raises for any bad argument, and never calls the model."""
        dataset, model = subject.dataset, subject.model
        window, sigma = checked_window(window), checked_sigma(sigma)
        output = model.outputs.index(target)
        scale = subject.checked_scale(output, scale)
        points = make_grid(
            dataset.full, dataset.feature(feature), grid, grid_resolution, percentiles, zoom
        )
        subject.require_room(len(points))
        return cls(subject, points, output, scale, window, sigma)

    def shared_options(self, grid_resolution: int, percentiles: Any) -> dict[str, Any]:
        """Keywords of `checked` that ask of other features what this asks of its own."""
        return {
            "grid_resolution": grid_resolution,
            "percentiles": percentiles,
            "target": self.subject.model.outputs.labels[self.output],
            "scale": self.scale,
        }

    def effect(self, curves: Curves | None = None) -> Effect:
        """The effect, from the model unless its `curves` are at hand."""
        curves = curves or self.subject.curves(self.grid, self.output, self.scale)
        return Effect(self.subject, curves, self.window, self.sigma)
