"""Why curves are not parallel: scatter from noise, a link function, or a real interaction.

Sizes are shares of the standard deviation of the model's predictions. docs/method.md says how the
thresholds were set.
"""

from __future__ import annotations

from typing import Literal

import numpy as np

from dice_widget.analysis.core.curves import Curves, row_blocks
from dice_widget.analysis.core.scales import LOGIT, LOGIT_LIMIT, Transform
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.trust.pattern import pattern_of
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Floats
from dice_widget.kernels.progress import step
from dice_widget.models.model import Scale

Cause = Literal["none", "scatter", "link", "interaction"]

RELIABLE_BELOW = 0.05
#: A smaller missed share still counts if at the values of some rows the curves are this far
#: apart, and this many times further than overall.
_SOME_ROWS, _LOCAL_SIZE, _LOCAL_RATIO = 0.01, 0.15, 2.8
#: What the strongest pattern must reach, for a flat PDP from 1,000 rows of ten features.
_LEAST_PATTERN = 0.12
#: Disagreement is no scatter if it is this large, this well predicted, or this near one shape.
_MOST_SCATTER, _MOST_PATTERNED, _MOST_COHERENCE = 0.45, 0.85, 0.99
#: It takes this many rows to look for a pattern, and this many points to tell shapes apart.
_FEWEST_ROWS, _FEWEST_POINTS = 40, 12
#: A link explains the disagreement if it leaves the first share of it, and mostly at the second.
_LEFT_BY_LINK, _MOST_LEFT_BY_LINK = 0.02, 0.3
#: A patterned share that is plain to see.
_PLAIN_PATTERN = 0.7


def cause_of(subject: Subject, curves: Curves) -> tuple[Cause, Scale | None]:
    """The cause, and for a link the scale that undoes it."""
    if _is_slight(subject, curves):
        return "none", None
    if clipped_share(subject, curves):
        # Clipping bends parallel log-odds, and its jumps drown any pattern in the others.
        if _left_between_clips(curves) < _LEFT_BY_LINK:
            return "none", None
        if cause_of(subject, curves_on(subject, curves, "response"))[0] == "interaction":
            return "interaction", None
    if curves.scale == "link" and subject.model.has_raw_score:
        return "interaction" if _is_real_in_raw_score(subject, curves) else "scatter", None
    if curves.scale != "response":
        return "interaction" if _is_real(subject, curves) else "scatter", None
    if scale := _exact_link(subject, curves):
        return "link", scale
    if _is_real(subject, curves):
        return _beyond_link(subject, curves)
    if subject.model.has_raw_score:
        linked = curves_on(subject, curves, "link")
        if linked.missed_share < curves.missed_share / 2 and not _is_real(subject, linked):
            return "link", "link"
    return "scatter", None


@remembered
def clipped_share(subject: Subject, curves: Curves) -> float:
    """The share of the predictions whose log-odds had to be clipped."""
    if subject.transform(curves.output, curves.scale) is not LOGIT:
        return 0.0
    inside = sum(np.count_nonzero(_is_inside(curves.ice[rows])) for rows in row_blocks(curves.ice))
    return 1 - inside / curves.ice.size


def _is_inside(log_odds: Floats) -> np.ndarray:
    return np.abs(log_odds) < LOGIT_LIMIT - 0.01


def curves_on(subject: Subject, curves: Curves, scale: Scale) -> Curves:
    """The curves of the same rows on another scale."""
    with step(0, 1):  # a watcher must not take these for a preview of the curves at hand
        other = subject.curves(curves.grid, curves.output, scale)
    if len(other.rows) == len(curves.rows):
        return other
    return other.subset(other.members(curves.rows), subject.dataset.full_weights)


def _is_slight(subject: Subject, curves: Curves) -> bool:
    if curves.missed_share >= RELIABLE_BELOW:
        return False
    return not (_is_far_apart_somewhere(subject, curves) and _is_real(subject, curves))


def _exact_link(subject: Subject, curves: Curves) -> Scale | None:
    """The scale on which the curves are as good as parallel, if there is one."""
    for scale, link in subject.possible_links(curves.output).items():
        if link is None:
            is_parallel = _is_slight(subject, curves_on(subject, curves, scale))
        else:
            is_possible = link.fits(curves.swept) and not (
                link is LOGIT and _are_votes(subject, curves)
            )
            is_parallel = is_possible and _left(subject, curves, link) < _LEFT_BY_LINK
        if is_parallel:
            return scale
    return None


def _beyond_link(subject: Subject, curves: Curves) -> tuple[Cause, Scale | None]:
    """Even a sum's probabilities move most where they are near a half. Is there more than that?"""
    has_raw_score = subject.model.has_raw_score
    if has_raw_score and not _is_real_in_raw_score(subject, curves_on(subject, curves, "link")):
        return "link", "link"
    if not _may_be_logit(subject, curves) or _is_real(subject, curves, LOGIT):
        return "interaction", None
    if not has_raw_score and not _are_votes(subject, curves):
        return "link", "link"
    # No scale shows these curves parallel, so what is plainly a pattern cannot pass for scatter.
    is_plain = pattern_of(subject, curves, None).share > _PLAIN_PATTERN or (
        not has_raw_score and _left(subject, curves, LOGIT) < _MOST_LEFT_BY_LINK
    )
    return "interaction" if is_plain else "scatter", None


def _is_real_in_raw_score(subject: Subject, curves: Curves) -> bool:
    """Log-odds are loosely fitted where the probability is near 0 or 1, and prove little."""
    if not _is_real(subject, curves):
        return False
    is_logit = subject.model.is_probability and len(subject.model.outputs) <= 2
    if not is_logit or pattern_of(subject, curves, None).share > _MOST_PATTERNED:
        return True
    return _is_real(subject, curves_on(subject, curves, "response"), LOGIT)


def _are_votes(subject: Subject, curves: Curves) -> bool:
    """A forest's shares jump to exactly 0 or 1, which a link only approaches."""
    own = subject.own_predictions(curves.output, "response")
    probabilities = np.append(own, curves.ice[next(row_blocks(curves.ice))])
    doubts = np.minimum(probabilities, 1 - probabilities)
    is_certain = doubts < 1e-12
    return bool(is_certain.any() and (doubts[~is_certain] > 1e-6).all())


def _may_be_logit(subject: Subject, curves: Curves) -> bool:
    is_share = subject.model.is_probability or subject.transform(curves.output, "link") is LOGIT
    return is_share and LOGIT.fits(curves.swept)


def _left(subject: Subject, curves: Curves, link: Transform) -> float:
    """The share of the disagreement that a sum behind this link does not account for."""
    return pattern_of(subject, curves, link).disagreement / curves.hidden if curves.hidden else 1.0


def _left_between_clips(curves: Curves) -> float:
    """The share of the log-odds' steps that differs between rows, where neither end is clipped."""
    moments = np.zeros((3, len(curves.grid) - 1))
    for block in row_blocks(curves.ice):
        is_inside = _is_inside(curves.ice[block])
        is_known = is_inside[:, 1:] & is_inside[:, :-1]
        steps = np.diff(curves.ice[block]) * is_known
        moments += [curves.weights[block] @ each for each in (is_known, steps, steps**2)]
    counts, sums, squares = moments[:, moments[0] > 0]
    return 1 - (sums**2 / counts).sum() / squares.sum() if squares.any() else 1.0


def _is_real(subject: Subject, curves: Curves, link: Transform | None = None) -> bool:
    """Whether the disagreement, after any `link`, is more than a learner makes of noise."""
    if np.count_nonzero(curves.weights) < _FEWEST_ROWS:
        return not subject.model.is_noisy
    pattern = pattern_of(subject, curves, link)
    size, spread = np.sqrt(pattern.disagreement), subject.spread(curves.output, curves.scale)
    # A learner makes more of noise where it works on a large effect, and less from many rows.
    # With many features, less of it falls to any one partner.
    rows = np.clip(subject.dataset.full.n_rows / 1000, 0.5, 30)
    features = np.clip(len(subject.dataset.varying) / 10, 1, 10)
    least = _LEAST_PATTERN * (spread + np.sqrt(curves.shown)) / rows**0.3 / features**0.15
    return bool(
        size**2 * pattern.strongest > least**2 * (1 - pattern.share)
        or pattern.share > _MOST_PATTERNED
        or (pattern.coherence > _MOST_COHERENCE and len(curves.grid) >= _FEWEST_POINTS)
        or (size > _MOST_SCATTER * spread and not subject.model.is_noisy)
    )


def _is_far_apart_somewhere(subject: Subject, curves: Curves) -> bool:
    spread = subject.spread(curves.output, curves.scale)
    least = max((_LOCAL_SIZE * spread) ** 2, _LOCAL_RATIO**2 * curves.hidden)
    if curves.hidden <= _SOME_ROWS * least:
        return False
    variances = np.zeros(len(curves.grid))
    for block, residuals in curves.residual_blocks():
        variances += curves.weights[block] @ np.square(residuals, out=residuals)
    return bool(curves.density @ (variances > least) >= _SOME_ROWS)
