"""A small tree whose every split is chosen on half of the rows and confirmed on the others."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from heapq import nlargest

import numpy as np

from dice_widget.analysis.ruletree.conditions import Condition
from dice_widget.analysis.ruletree.splits import Limits, Sample, Split, best_split
from dice_widget.data.feature import Feature
from dice_widget.kernels.progress import report

#: The features that split the root best are the only ones tried further down.
_FEATURES_KEPT = 8
#: How many standard errors apart the two sides must lie on the confirming rows.
_LEAST_EVIDENCE = 2.5


@dataclass(frozen=True)
class Growth:
    """`least_removed` is the share of the root's error that a split must take off, if any."""

    leaves: int
    limits: Limits
    least_removed: float = -np.inf


@dataclass(frozen=True, eq=False)
class _Node:
    path: tuple[Condition, ...]
    choosing: Sample
    confirming: Sample

    def where(self, condition: Condition) -> _Node:
        halves = (half[condition.holds(half.rows)] for half in (self.choosing, self.confirming))
        return _Node((*self.path, condition), *halves)


def grow(
    features: Iterable[Feature], sample: Sample, growth: Growth
) -> list[tuple[Condition, ...]]:
    """The conditions on the way to each leaf. `sample` must be in random order."""
    root = _Node((), sample[::2], sample[1::2])
    if len(root.confirming) < 2 * growth.limits.rows:
        return [()]
    kept = [split.feature for split in _ranked(features, root.choosing, growth, _FEATURES_KEPT)]
    least_gain = growth.least_removed * max(root.confirming.error, np.finfo(float).tiny)
    leaves = [root]
    splits: dict[_Node, Split | None] = {}
    while len(leaves) < growth.leaves:
        report(len(leaves) / growth.leaves)
        for leaf in leaves:
            if leaf not in splits:
                splits[leaf] = _confirmed_split(kept, leaf, growth, least_gain)
        options = [(split, at) for at, leaf in enumerate(leaves) if (split := splits[leaf])]
        if not options:
            break
        split, at = max(options, key=lambda option: option[0].gain)
        leaves[at : at + 1] = [leaves[at].where(side) for side in split.sides]
    return [leaf.path for leaf in leaves]


def _ranked(features: Iterable[Feature], sample: Sample, growth: Growth, most: int) -> list[Split]:
    splits = (best_split(feature, sample, growth.limits) for feature in features)
    return nlargest(most, filter(None, splits), key=lambda split: split.gain)


def _confirmed_split(
    features: Sequence[Feature], node: _Node, growth: Growth, least_gain: float
) -> Split | None:
    if min(len(node.choosing), len(node.confirming)) < 2 * growth.limits.rows:
        return None
    if most := growth.limits.levels:
        # A second split on the same category would make its list of levels too long to read.
        listed = {each.feature.name for each in node.path if len(each.feature.levels) > most}
        features = [feature for feature in features if feature.name not in listed]
    for split in _ranked(features, node.choosing, growth, 2):
        evidence, gain = _trial(node, split.sides[0])
        if evidence >= _LEAST_EVIDENCE and gain >= least_gain:
            # Now that the split is known to be real, all rows may help to place it.
            return best_split(split.feature, node.choosing + node.confirming, growth.limits)
    return None


def _trial(node: _Node, side: Condition) -> tuple[float, float]:
    """How the confirming rows bear out the gap between the sides: in standard errors, and gain."""
    choosing, confirming = node.choosing, node.confirming
    chosen = side.holds(choosing.rows)
    gap = choosing[chosen].mean - choosing[~chosen].mean
    weights, inside = confirming.weights, side.holds(confirming.rows)
    contrast = inside - np.average(inside, weights=weights)
    along = (confirming.targets - confirming.mean) @ gap
    agreement = weights @ (contrast * along)
    variance = np.average(along**2, weights=weights) * np.sum((weights * contrast) ** 2)
    gain = 2 * agreement - (gap @ gap) * (weights @ contrast**2)
    return float(agreement / np.sqrt(variance)) if variance > 0 else 0.0, float(gain)
