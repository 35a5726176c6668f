"""Whether the curves' disagreement follows the rows' other features, or is only scatter.

A learner that memorises noise makes single curves wobble, a little with every other feature. An
interaction stands out from that: one partner, or one pair of them, accounts for much of it.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from dice_widget.analysis.core.binned import COARSE_BINS, FINE_BINS, BinnedRows, bins_of, indicators
from dice_widget.analysis.core.curves import Curves, centred
from dice_widget.analysis.core.sampling import key_points
from dice_widget.analysis.core.scales import Transform
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.trust.linked_sum import linked_sum
from dice_widget.data.memory import remembered
from dice_widget.data.sample import weighted_sample
from dice_widget.data.tables.base import Floats, Ints

_ROWS, _POINTS = 1000, 100
#: Disagreement under this share of the predictions' spread is judged on fewer rows.
_TINY, _FEWER_ROWS = 0.03, 300
_SHAPES = 3
#: How many features enter alone, and how many of the best of those in pairs.
_SINGLES, _PAIRED = 6, 3
#: The features that are searched for a pair which acts only together.
_MOST_SEARCHED = 100
#: Each bin is pulled towards zero as if by this many more rows.
_SHRINKAGE = 2.0


@dataclass(frozen=True)
class Pattern:
    """
    Attributes
    ----------
    disagreement : float
        Mean R².
    share : float
        The part of it that can be predicted from other features, on rows left out.
    strongest : float
        The part that the best feature or pair predicts alone.
    coherence : float
        The part that has one and the same shape in every row.
    """

    disagreement: float = 0.0
    share: float = 0.0
    strongest: float = 0.0
    coherence: float = 0.0


@remembered
def pattern_of(subject: Subject, curves: Curves, link: Transform | None) -> Pattern:
    """Given a `link`, the pattern in what is left after a sum on that scale is taken off."""
    if not curves.hidden:
        return Pattern()
    binned = bins_of(subject, curves.rows, curves.weights)
    # Rows with unusual curves are drawn more often and count for less.
    odds = 1 + curves.departures[binned.members] / curves.hidden
    rng = np.random.default_rng(subject.dataset.seed)
    is_tiny = np.sqrt(curves.hidden) < _TINY * subject.spread(curves.output, curves.scale)
    some, weights = weighted_sample(binned.weights * odds, _FEWER_ROWS if is_tiny else _ROWS, rng)
    weights = weights / odds[some]
    weights /= weights.sum()
    points, density = key_points(curves, slice(None), _POINTS)
    ice = curves.ice[np.ix_(binned.members[some], points)]
    if link is not None:
        ice = ice - linked_sum(ice, weights, density, link, curves.epsilon)
    residuals = centred(ice - weights @ ice, density)
    residuals *= np.sqrt(density / curves.hidden)
    left = float(weights @ np.einsum("ij,ij->i", residuals, residuals))
    if left * curves.hidden <= curves.noise**2:
        return Pattern()
    found = _predicted(binned, curves, some, residuals / np.sqrt(left), weights * len(some))
    return replace(found, disagreement=curves.hidden * (left if link else 1))


def _predicted(
    binned: BinnedRows, curves: Curves, some: Ints, residuals: Floats, weights: Floats
) -> Pattern:
    """The residuals' weighted squares sum to the number of rows, and so do the weights."""
    scores = residuals @ _leading_shapes(residuals * np.sqrt(weights)[:, None])
    coherence = float(weights @ scores[:, 0] ** 2) / len(some)
    names = binned.candidates(curves.grid.feature.name, scores, some)
    if not names:
        return Pattern(coherence=coherence)
    fine, coarse = binned.bins(names).take(some, axis=2)
    order = np.argsort(-_gains(fine, scores, weights))
    searched = order[:_MOST_SEARCHED]
    hidden_pair = searched[_best_pair(coarse[searched], weights * scores[:, 0])]
    pairs = [tuple(hidden_pair), *combinations(order[:_PAIRED], 2)]
    cells = [coarse[first] * COARSE_BINS + coarse[second] for first, second in pairs]
    n_pairs = 2 if len(some) <= _FEWER_ROWS else len(cells)  # few rows cannot fill more cells
    share = _explained([*fine[order[:_SINGLES]], *cells[:n_pairs]], scores, weights)
    strongest = max(
        _explained([term], scores[:, :1], weights) for term in (fine[order[0]], cells[0])
    )
    return Pattern(share=max(share, strongest), strongest=strongest, coherence=coherence)


def _leading_shapes(residuals: Floats) -> Floats:
    """(G, k) Orthonormal shapes that hold most of the residuals, by power iteration."""
    shapes = np.random.default_rng(0).normal(size=(residuals.shape[1], 2 * _SHAPES))
    for _ in range(2):
        shapes = np.linalg.qr(residuals.T @ (residuals @ shapes))[0]
    scores = residuals @ shapes
    return shapes @ np.linalg.eigh(scores.T @ scores)[1][:, ::-1][:, :_SHAPES]


def _gains(fine: np.ndarray, scores: Floats, weights: Floats) -> Floats:
    """How much of the scores' weighted squares each feature's bins explain, beyond chance."""
    weighted = scores * weights[:, None]
    terms = np.column_stack([weights, np.square(weighted).sum(axis=1), weighted])
    sums = indicators(fine, FINE_BINS).T @ terms
    gains = (np.square(sums[:, 2:]).sum(axis=1) - sums[:, 1]) / (sums[:, 0] + _SHRINKAGE)
    return gains.reshape(-1, FINE_BINS).sum(axis=1)


def _best_pair(coarse: np.ndarray, pulls: Floats) -> list[int]:
    """The two features that say most together and not alone, as in the sign of their product."""
    # Two contrasts stand for a feature's bins: the upper half, and the outer quarters.
    contrasts = np.array([[-1, -1, 1, 1, 0], [1, -1, -1, 1, 0]], dtype=np.float32)
    signs = contrasts.take(coarse, axis=1).reshape(-1, len(pulls))
    signs -= signs.mean(axis=1, keepdims=True)
    signs /= np.sqrt(np.einsum("ij,ij->i", signs, signs))[:, None] + 1e-9
    products = np.square((signs * pulls.astype(np.float32)) @ signs.T)
    strengths = np.triu(products.reshape(2, len(coarse), 2, -1).sum(axis=(0, 2)), 1)
    return list(divmod(int(strengths.argmax()), len(coarse)))


def _explained(terms: list[np.ndarray], scores: Floats, weights: Floats) -> float:
    """The mean square that a ridge regression on bins explains, each row left out in turn."""
    cells = np.array(terms) + COARSE_BINS**2 * np.arange(len(terms))[:, None]
    columns = (np.bincount(cells.ravel()) > 0).cumsum()[cells] - 1
    size, (one, other) = columns.max() + 1, np.tri(len(terms), dtype=bool).nonzero()
    # A row has one bin in each term, so it touches few entries of the normal equations.
    entries = columns[one] * size + columns[other]
    gram = np.bincount(entries.ravel(), np.tile(weights, len(one)), size**2).reshape(size, size)
    # scipy's Cholesky is no quicker: its BLAS threads and numpy's get in each other's way.
    inverse = np.linalg.inv(np.maximum(gram, gram.T) + _SHRINKAGE * np.eye(size))
    sums = [np.bincount(columns.ravel(), np.tile(weights * own, len(terms))) for own in scores.T]
    effects = inverse @ np.transpose(sums)
    leverages = weights * (np.where(one == other, 1.0, 2.0) @ inverse.take(entries))
    errors = (scores - effects.take(columns, axis=0).sum(axis=0)) / (1 - leverages[:, None])
    return float(np.clip(weights @ (scores**2 - errors**2).sum(axis=1) / len(weights), 0, 1))
