"""The verdict as a sentence. It describes the model, and claims nothing about the world."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from dice_widget.analysis.core.curves import Curves
from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.ruletree.rules import listed
from dice_widget.analysis.stats.direction import (
    SLIGHT,
    Move,
    against_share,
    average_move,
    return_move,
    widest_move,
)
from dice_widget.analysis.stats.support import mean_support
from dice_widget.analysis.stats.ties import Tie
from dice_widget.analysis.text import HEADLINES, amount, percent
from dice_widget.analysis.trust.disagreement import RELIABLE_BELOW, clipped_share, curves_on
from dice_widget.analysis.trust.pattern import pattern_of
from dice_widget.analysis.trust.ranges import unreliable_stretches
from dice_widget.analysis.trust.verdict import (
    IN_DOUBT,
    acts_only_when_missing,
    is_in_doubt,
    judgement_of,
)
from dice_widget.data.feature import rounded
from dice_widget.data.grids.grid import Grid
from dice_widget.data.memory import remembered

#: The mean support below which the sentence mentions it, and does so before the ranges.
_LOW_SUPPORT, _VERY_LOW_SUPPORT = 0.92, 0.5
#: Lesser remarks on a PDP in doubt are left out beyond this many letters. The panes show them.
_MOST_LETTERS = 180
_MOST_NAMED = 3
#: A smaller share of the rows is "hardly any", and leaves "nearly all".
_FEW_ROWS = 0.05
_MANY_ROWS, _MOST_ROWS = 0.1, 0.7


@remembered
def verdict_sentence(subject: Subject, curves: Curves) -> str:
    verdict = judgement_of(subject, curves).verdict
    sentence = f"{HEADLINES[verdict]}: {_FINDINGS[verdict](subject, curves)}"
    for remark, is_vital in _remarks(subject, curves):
        has_room = len(sentence) + len(remark) <= _MOST_LETTERS
        if is_vital or has_room or not is_in_doubt(subject, curves):
            sentence += f"; {remark}"
    return f"{sentence}."


def _remarks(subject: Subject, curves: Curves) -> Iterator[tuple[str, bool]]:
    """The most telling first, and whether the sentence would mislead without it."""
    if subject.model.is_noisy and judgement_of(subject, curves).verdict in (*IN_DOUBT, "noisy"):
        yield "the model's random noise counts as disagreement", True
    if acts_only_when_missing(subject, curves):
        yield "a missing value, though, does move them", True
    if judgement_of(subject, curves).verdict in ("negligible", "extrapolated"):
        return
    if (clipped := clipped_share(subject, curves)) >= _FEW_ROWS:
        yield f"{percent(clipped)} of the log-odds are clipped", False
    support = mean_support(subject, curves)
    unlike = f"{percent(1 - support)} of the rows it averages are unlike the data"
    if support < _VERY_LOW_SUPPORT:
        yield unlike, True
    if stretches := unreliable_stretches(subject, curves):
        yield f"rows differ mostly {_where(curves.grid, stretches)}", False
    if _VERY_LOW_SUPPORT <= support < _LOW_SUPPORT:
        yield unlike, False


def _negligible(subject: Subject, curves: Curves) -> str:
    # The model may well use values that the grid leaves out.
    where = "across these levels" if curves.grid.feature.is_category else "over this range"
    if not curves.importance:
        return f"{where} the feature does not move the model's predictions"
    typical = amount(curves.importance)
    return f"{where} the feature barely moves the model's predictions, typically by {typical}"


def _reliable(subject: Subject, curves: Curves) -> str:
    if np.count_nonzero(curves.weights) == 1:
        return "only one row counts, so the PDP is that row's curve"
    if curves.missed_share >= RELIABLE_BELOW:
        return "the curves run parallel wherever they are not clipped"
    move = average_move(curves)
    size = amount(abs(move.mean))
    if not curves.hidden:
        return f"{_goes(curves, move)} by {size} in every row{_way_back(curves)}"
    return f"{_goes(curves, move)} by {size}, much alike in all rows{_way_back(curves)}"


def _noisy(subject: Subject, curves: Curves) -> str:
    move, scatter = average_move(curves), "rows differ, but no pattern stands out"
    if abs(move.mean) < np.sqrt(curves.hidden):
        return f"the PDP is nearly flat; {scatter}"
    return f"{_goes(curves, move)} by {amount(abs(move.mean))}{_way_back(curves)}; {scatter}"


def _way_back(curves: Curves) -> str:
    if (move := return_move(curves)) is None:
        return ""
    goes = "rises" if move.mean > 0 else "falls"
    return f", and {_stretch(curves, move)} it {goes} by {amount(abs(move.mean))}"


def _link_only(subject: Subject, curves: Curves) -> str:
    scale = judgement_of(subject, curves).parallel_scale
    assert scale is not None
    if link := subject.transform(curves.output, scale):
        name = link.name
        share = pattern_of(subject, curves, link).disagreement / curves.importance**2
    else:
        name = subject.scale_name(curves.output, scale)
        share = curves_on(subject, curves, scale).missed_share
    left = (
        "nothing" if share < 1e-6 else percent(share) if share < RELIABLE_BELOW else "only scatter"
    )
    return f"the PDP hides {percent(curves.missed_share)} here, {left} on the {name} scale"


def _extrapolated(subject: Subject, curves: Curves) -> str:
    tie = judgement_of(subject, curves).tie
    assert tie is not None
    remedy = (
        "refit without one of them"
        if tie.kind == "formula"
        else "move them together with groups=, or drop one"
    )
    return f"{_tied(tie)}, so the PDP averages rows that cannot exist; {remedy}"


def _tied(tie: Tie) -> str:
    names = _few([str(name) for name in tie.columns], "columns")
    if tie.kind == "derived":
        return f"{names} follows from this feature"
    if tie.kind == "dummies":
        return f"this flag is never set together with {names}"
    return f"this feature follows from {names}"


def _partial(subject: Subject, curves: Curves) -> str:
    move = average_move(curves)
    sign = np.sign(move.mean)
    if move.going(-sign)[0] >= _MANY_ROWS:
        return _both_ways(curves, move)
    share = float(move.weights @ (sign * move.changes > curves.noise))
    some = f"{percent(share)} of rows; across all rows"
    who = "nearly all rows" if share >= 1 - _FEW_ROWS else some
    size = abs(move.mean)
    low, high = (amount(rounded(end, size / 100 or 1)) for end in np.sort(sign * move.for_most))
    mean = amount(size)
    most = low if low == high else f"{low} to {high}"
    return f"{_goes(curves, move)} for {who}, by {mean} on average and {most} for most"


def _misleading(subject: Subject, curves: Curves) -> str:
    for move in (widest_move(curves), average_move(curves)):
        (up, rise), (down, fall) = move.going(1), move.going(-1)
        if min(up, down) >= _FEW_ROWS:
            return _both_ways(curves, move)
        if up + down < 0.5:
            goes, share, size = ("rises", up, rise) if up >= down else ("falls", down, -fall)
            return (
                f"{_stretch(curves, move)} the prediction {goes} for only {percent(share)} "
                f"of rows, by {amount(size)} on average"
            )
    if (against := against_share(curves)) >= _FEW_ROWS:
        return f"the curves of {percent(against)} of rows go against the PDP"
    return "hardly any row's curve has the PDP's shape"


def _both_ways(curves: Curves, move: Move) -> str:
    # If most rows clearly move, the slight moves may count too, as they do in `rises`.
    do_most_move = move.going(1)[0] + move.going(-1)[0] > _MOST_ROWS
    least, clearly = (0.0, "") if do_most_move else (SLIGHT, " clearly")
    (up, rise), (down, fall) = move.going(1, least), move.going(-1, least)
    return (
        f"{_stretch(curves, move)} the prediction{clearly} rises for {percent(up)} of rows "
        f"(by {amount(rise)}) and falls for {percent(down)} (by {amount(-fall)})"
    )


def _stretch(curves: Curves, move: Move) -> str:
    return _span(curves.grid, move.start, move.end)


def _span(grid: Grid, start: int, end: int) -> str:
    first, last = grid.text(start), grid.text(end)
    return f"at {first}" if first == last else f"from {first} to {last}"


def _goes(curves: Curves, move: Move) -> str:
    return f"{_stretch(curves, move)} the prediction {'rises' if move.mean >= 0 else 'falls'}"


def _where(grid: Grid, stretches: list[tuple[int, int]]) -> str:
    if grid.feature.is_category:
        return "at " + _few([grid.text(level) for level, _ in stretches], "levels")
    return listed([_span(grid, first, last) for first, last in stretches])


def _few(names: list[str], noun: str) -> str:
    if len(names) > _MOST_NAMED + 1:
        names = [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} more {noun}"]
    return listed(names)


_FINDINGS = {
    "negligible": _negligible,
    "reliable": _reliable,
    "noisy": _noisy,
    "link-only": _link_only,
    "extrapolated": _extrapolated,
    "partial": _partial,
    "misleading": _misleading,
}
