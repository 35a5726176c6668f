"""A PDP without its ICE curves: each leaf adds its value times the weight of its rows."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from dice_widget.kernels.progress import step
from dice_widget.kernels.trees.bits import WORD_BITS, BitWeights, present_bits
from dice_widget.kernels.trees.frontier import Frontier
from dice_widget.kernels.trees.points import PointSets, box_sums
from dice_widget.kernels.trees.scattered import row_sets
from dice_widget.models.forms.ensemble import Ensemble, Trees

_BLOCK_CELLS, _BLOCK_BITS = 2**20, 2**27  # rows × columns, and rows × nodes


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
    if trees.is_deep:
        leaf_weights, most_rows = Frontier(ensemble, sweeps).leaf_weights, len(weights)
    else:
        leaf_weights = partial(_leaf_weights, trees, sweeps)
        most_rows = _BLOCK_BITS // trees.n_nodes
    block_rows = max(WORD_BITS, min(most_rows, _BLOCK_CELLS // max(len(trees.columns), 16)))
    blocks = np.array_split(np.arange(len(weights)), -(-len(weights) // block_rows))
    by_node = np.zeros(trees.n_nodes)
    for index, rows in enumerate(blocks):
        with step(index, len(blocks)):
            by_node += leaf_weights(values_of(rows), weights[rows])

    leaves = np.flatnonzero(by_node != 0)
    added = by_node.take(leaves) * ensemble.values.take(leaves)
    own_sets = [sets.set_of_node.take(leaves) for sets in sweeps]
    shape = [len(sets.layout.order) for sets in sweeps]
    means = box_sums([sets.steps for sets in sweeps], own_sets, added, shape)
    for axis, sets in enumerate(sweeps):
        means = means.take(np.argsort(sets.layout.order), axis=axis)
    return means + ensemble.offset


def _leaf_weights(
    trees: Trees, sweeps: Sequence[PointSets], values: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """`Frontier.leaf_weights` for shallow trees, whose every node can have a bit for every row."""
    rows, set_of_node = row_sets(trees, np.concatenate([sets.varied for sets in sweeps]), values)
    rows &= present_bits(len(weights))
    return BitWeights(weights, WORD_BITS).of_sets(rows).take(set_of_node) * trees.is_leaf
