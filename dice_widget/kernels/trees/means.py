"""A PDP without its ICE curves: each leaf adds its value times the weight of its rows."""

from collections.abc import Callable, Sequence
from math import prod

import numpy as np

from dice_widget.kernels.progress import step
from dice_widget.kernels.trees.frontier import Frontier
from dice_widget.kernels.trees.points import PointSets, box_steps
from dice_widget.models.forms.ensemble import Ensemble

_BLOCK_CELLS = 2**20


def mean_scores(
    ensemble: Ensemble,
    sweeps: Sequence[PointSets],
    values_of: Callable[[np.ndarray], np.ndarray],
    weights: np.ndarray,
) -> np.ndarray:
    """The mean score at every combination of the points of one or two sweeps, laid out as lines.

    `values_of` gives the (columns, rows) values of the rows at some positions in `weights`.
    """
    trees = ensemble.trees
    frontier = Frontier(ensemble, sweeps)
    block_rows = max(1, _BLOCK_CELLS // max(len(trees.columns), 16))
    blocks = np.array_split(np.arange(len(weights)), -(-len(weights) // block_rows))
    by_node = np.zeros(trees.n_nodes)
    for index, rows in enumerate(blocks):
        with step(index, len(blocks)):
            by_node += frontier.leaf_weights(values_of(rows), weights[rows])

    leaves = np.flatnonzero(by_node != 0)
    added = by_node.take(leaves) * ensemble.values.take(leaves)
    own_sets = [sets.set_of_node.take(leaves) for sets in sweeps]
    positions, heights = box_steps([sets.steps for sets in sweeps], own_sets, added)
    shape = [len(sets.layout.order) for sets in sweeps]
    means = np.bincount(np.ravel_multi_index(positions, shape), heights, prod(shape)).reshape(shape)
    for axis, sets in enumerate(sweeps):
        means = means.cumsum(axis=axis).take(np.argsort(sets.layout.order), axis=axis)
    return means + ensemble.offset
