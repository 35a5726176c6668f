"""The two-way PDP of a pair of features, and how much of it is interaction."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from dice_widget.analysis.core.curves import totals
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.whole_model.dependence import dependence_of, rounding_of
from dice_widget.analysis.whole_model.link_only import additive_scale
from dice_widget.analysis.whole_model.tree_sum import tree_sum_of
from dice_widget.data.grids.grid import Grid
from dice_widget.data.tables.base import Floats, read_only
from dice_widget.kernels.progress import span, step
from dice_widget.models.model import Scale

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PAIR_RESOLUTION = 30
MAX_PAIR_POINTS = 40_000
_CELLS_AT_ONCE = 10_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Joint:
    """The joint effect of two features, with A and B grid points. Immutable.

    `DiceExplainer.joint` makes one.

    Attributes
    ----------
    features : tuple of two labels
    grids : tuple of two arrays, of shapes (A,) and (B,)
        The values that the features were set to.
    pdp : ndarray of shape (A, B)
        The mean prediction with both features set.
    interaction : ndarray of shape (A, B)
        What is left of `pdp` after each feature's own PDP is taken off.
    swept, swept_interaction : ndarray of shape (A, B), or one more along either axis
        The same two, with a last row or column for "missing" if that number or date ever is.
    density : ndarray of shape (A, B)
        The share of rows that lie nearest to each cell.
    strength : float
        The root mean square of the interaction at the rows' own values, in the units of `pdp`.
    h2 : float
        Friedman's H²: the share of the pair's joint effect that is interaction, over the rows.
    parallel_scale : "link", "log" or None
        The scale on which the two effects add up, if only a link makes them seem to interact.
    spread : float
        The standard deviation of the model's predictions, to compare `strength` with.
    quantity : str
        What `pdp` shows.

    Examples
    --------
    >>> import pandas as pd
    >>> from dice_widget import DiceExplainer
    >>> X = pd.DataFrame({"a": [-1, -1, 1, 1], "b": [-1, 1, -1, 1]})
    >>> joint = DiceExplainer(lambda X: X.a + 2 * X.a * X.b, X).joint("a", "b")
    >>> joint.strength, joint.h2
    (2.0, 0.8)
    """

    subject: Subject
    axes: tuple[Grid, Grid]
    output: int
    scale: Scale
    swept: Floats
    swept_interaction: Floats
    density: Floats
    strength: float
    h2: float
    parallel_scale: Scale | None
    spread: float

    def __post_init__(self) -> None:
        for array in (self.swept, self.swept_interaction, self.density):
            read_only(array)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.__post_init__()  # copied arrays can be written to

    @property
    def features(self) -> tuple[Hashable, ...]:
        return tuple(axis.feature.name for axis in self.axes)

    @property
    def grids(self) -> tuple[np.ndarray, ...]:
        return tuple(axis.values for axis in self.axes)

    @property
    def pdp(self) -> Floats:
        return self.swept[: len(self.axes[0]), : len(self.axes[1])]

    @property
    def interaction(self) -> Floats:
        return self.swept_interaction[: len(self.axes[0]), : len(self.axes[1])]

    @property
    def quantity(self) -> str:
        return self.subject.quantity(self.output, self.scale)

    def plot(
        self,
        ax: Any = None,
        *,
        show_interaction: bool = False,
        pair_as_lines: bool = True,
        show_verdict: bool = True,
    ) -> Figure:
        """Draw the pair with matplotlib, as the widget's Pair tab does.

        Parameters
        ----------
        ax : Axes, optional
            Where to draw. By default on a new figure.
        show_interaction : bool
            Draw `interaction` in place of `pdp`.
        pair_as_lines : bool
            Draw a number and a few levels as a line for each level, in place of a map.
        show_verdict : bool
            Head the figure with the sentence on the pair.

        Returns
        -------
        matplotlib.figure.Figure
        """
        from dice_widget.export.tab_figures import plot_joint

        return plot_joint(
            self,
            ax,
            show_interaction=show_interaction,
            pair_as_lines=pair_as_lines,
            show_verdict=show_verdict,
        )

    def __repr__(self) -> str:
        first, second = self.features
        link = f", additive on the {self.parallel_scale} scale" if self.parallel_scale else ""
        return (
            f"<Joint effect of {first!r} and {second!r} on {self.quantity}: "
            f"strength {self.strength:.3g}, H² {self.h2:.2f}{link}>"
        )


def require_pair(first: Grid, second: Grid) -> None:
    if first.feature.name == second.feature.name:
        raise ValueError(f"A pair needs two features, and both are {first.feature.name!r}.")
    if len(first) * len(second) > MAX_PAIR_POINTS:
        raise ValueError(f"A pair may have {MAX_PAIR_POINTS:,} grid points. Lower grid_resolution.")


def joint_effect(subject: Subject, first: Grid, second: Grid, output: int, scale: Scale) -> Joint:
    require_pair(first, second)
    dataset, names = subject.dataset, (first.feature.name, second.feature.name)
    with span(0, 0.8):
        across, down, swept = _swept_means(subject, first, second, output, scale)
    with span(0.8, 0.97):
        strength, h2 = dependence_of(subject, output, scale).strength(*names)
    with span(0.97, 1):
        parallel_scale = additive_scale(subject, output, scale, *names) if strength else None

    rows, columns = first.nearest(dataset.rows), second.nearest(dataset.rows)
    cells = np.where((rows >= 0) & (columns >= 0), rows * len(second) + columns, -1)
    density = totals(cells, dataset.weights, len(first) * len(second)).reshape(len(first), -1)
    interaction = swept - across[:, None] - down
    on_grid = interaction[: len(first), : len(second)]
    interaction -= np.average(on_grid, weights=density if density.any() else None)
    if np.abs(interaction).max() <= rounding_of(subject, swept):
        interaction[:] = 0
    return Joint(
        subject,
        (first, second),
        output,
        scale,
        swept,
        interaction,
        density,
        strength,
        h2,
        parallel_scale,
        subject.spread(output, scale),
    )


def _swept_means(
    subject: Subject, first: Grid, second: Grid, output: int, scale: Scale
) -> list[Floats]:
    """Each feature's PDP and the two-way PDP, points for "missing" included."""
    dataset, means = subject.dataset, []
    if tree_sum := tree_sum_of(subject, output, scale):
        return tree_sum.means(dataset, first.sweep, second.sweep)

    for index, grid in enumerate((first, second)):
        with span(0, 0.1), step(index, 2):
            means.append(dataset.weights @ subject.curves(grid, output, scale).swept)

    table, sweep = dataset.table, first.sweep.crossed(second.sweep)
    n_parts = -(-table.n_rows * sweep.points.n_rows // _CELLS_AT_ONCE)
    total = np.zeros(sweep.points.n_rows)
    for index, members in enumerate(np.array_split(np.arange(table.n_rows), n_parts)):
        part, rows = table.take(members) if n_parts > 1 else table, dataset.rows[members]
        with span(0.1, 1), step(index, n_parts):
            ice = subject.sweep(part, sweep, output, scale, first, second, rows=rows)
        total += dataset.weights[members] @ ice
    return [*means, total.reshape(first.sweep.points.n_rows, -1)]
