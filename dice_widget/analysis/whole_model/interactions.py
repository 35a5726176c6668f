"""Pairs of features, ranked by how strongly they interact."""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias

import numpy as np
import pandas as pd

from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.whole_model.dependence import (
    NO_STRENGTH,
    Dependence,
    Strength,
    dependence_of,
    rough_dependence_of,
)
from dice_widget.analysis.whole_model.leading import leading_features
from dice_widget.analysis.whole_model.link_only import additive_scale
from dice_widget.analysis.whole_model.tree_sum import tree_sum_of
from dice_widget.data.memory import remembered
from dice_widget.kernels.progress import span, step
from dice_widget.models.model import Scale

Pair: TypeAlias = tuple[Hashable, Hashable]
Strengths: TypeAlias = dict[Pair, Strength]

#: Of a wider table, only the features that seem to matter most are looked at.
MAX_FEATURES = 200
_SCREENED_FEATURES = 16
_FINAL_PAIRS, _FINAL_PARTNERS = 10, 3
#: Of the standard deviation of the predictions. A weaker interaction makes no partner.
_LEAST_PARTNER_STRENGTH = 0.01


@dataclass(frozen=True, eq=False)
class Interactions:
    """
    Attributes
    ----------
    frame : DataFrame
        `strength` and `h2` by (feature, other), strongest first.
    note : str
        Sentences on what the frame leaves out and on any link. Empty if there is nothing to say.
    """

    frame: pd.DataFrame
    note: str


@remembered
def interactions_of(subject: Subject, output: int, scale: Scale) -> Interactions:
    """The strength of each pair of features, in the prediction's units, and its H²."""
    names = _examined(subject, output)
    with span(0, 0.05):
        linked = additive_scale(subject, output, scale)
    with span(0.05, 1):
        pairs = list(combinations(names, 2))
        strengths, notes = _strengths(subject, output, scale, pairs, _FINAL_PAIRS)
    if len(names) < (n_varying := len(subject.dataset.varying)):
        notes.insert(
            0, f"Only the {len(names)} of {n_varying:,} features that seem to matter most are here."
        )
    if linked:
        where = subject.quantity(output, linked)
        notes.insert(0, f"These strengths come from the link: in {where} the features add up.")
    return Interactions(_frame(strengths), " ".join(notes))


@remembered
def strongest_partner(
    subject: Subject, name: Hashable, output: int, scale: Scale
) -> Hashable | None:
    """The feature that `name` interacts with most. None if it only adds, be it behind a link."""
    if (ranking := interactions_of.peek(subject, output, scale)) is not None:
        found = {pair: each for pair, each in ranking.frame.strength.items() if name in pair}
    else:
        found = {}
    if not any(found.values()):
        with span(0, 0.9):
            pairs = [(name, other) for other in _examined(subject, output) if other != name]
            strengths = _strengths(subject, output, scale, pairs, _FINAL_PARTNERS)[0]
        found = {pair: each.strength for pair, each in strengths.items()}
    if max(found.values(), default=0) <= _LEAST_PARTNER_STRENGTH * subject.spread(output, scale):
        return None
    first, second = max(found, key=found.__getitem__)
    with span(0.9, 1):
        if additive_scale(subject, output, scale, first, second):
            return None
    return second if first == name else first


def _examined(subject: Subject, output: int) -> list[Hashable]:
    names = subject.dataset.varying
    if len(names) <= MAX_FEATURES:
        return names
    kept = set(leading_features(subject, output)[:MAX_FEATURES])
    return [name for name in names if name in kept]


def _strengths(
    subject: Subject, output: int, scale: Scale, pairs: Sequence[Pair], n_final: int
) -> tuple[Strengths, list[str]]:
    """The strengths of as many of the pairs as is affordable, and notes on the others."""
    if not tree_sum_of(subject, output, scale):
        return _screened_strengths(subject, output, scale, pairs, n_final)
    with span(0, 0.2, "Reading the leaves"):
        dependence = dependence_of(subject, output, scale)
    with span(0.2, 1, "Measuring every pair"):
        return _measured(dependence, pairs), []


def _screened_strengths(
    subject: Subject, output: int, scale: Scale, pairs: Sequence[Pair], n_final: int
) -> tuple[Strengths, list[str]]:
    """Screen the features, then their pairs, and measure the `n_final` strongest in full."""
    with span(0, 0.01):
        rough = rough_dependence_of(subject, output, scale)
    with span(0.01, 0.2, "Finding the features that interact"):
        names = dict.fromkeys(name for pair in pairs for name in pair)
        disagreement = {}
        for index, name in enumerate(names):
            with step(index, len(names)):
                disagreement[name] = rough.disagreement(name)

    # A pair can hardly be stronger than all that its weaker feature does with others.
    bound = {pair: min(map(disagreement.__getitem__, pair)) for pair in pairs}
    strengths = {pair: NO_STRENGTH for pair in pairs if not bound[pair]}
    possible = sorted(filter(bound.get, pairs), key=bound.__getitem__, reverse=True)
    n_screened = _SCREENED_FEATURES * (_SCREENED_FEATURES - 1) // 2
    screened, left_out = possible[:n_screened], possible[n_screened:]
    if len(screened) > n_final:
        with span(0.2, 0.5, "Screening pairs"):
            strengths |= _measured(rough, screened)
        screened = sorted(
            (pair for pair in screened if strengths[pair].strength),
            key=strengths.__getitem__,
            reverse=True,
        )
    with span(0.5, 1, "Measuring the strongest pairs"):
        strengths |= _measured(dependence_of(subject, output, scale), screened[:n_final])

    notes = []
    if len(screened) > n_final:
        notes.append(f"Below the top {n_final}, strengths are rough, from fewer rows.")
    if left_out:
        notes.append(
            f"{len(left_out):,} of {len(pairs):,} pairs are left out: the screen puts them "
            f"below about {float(f'{bound[left_out[0]]:.2g}'):,.15g}."
        )
    return {pair: strengths[pair] for pair in pairs if pair in strengths}, notes


def _measured(dependence: Dependence, pairs: Sequence[Pair]) -> Strengths:
    strengths = {}
    for index, pair in enumerate(pairs):
        with step(index, len(pairs)):
            strengths[pair] = dependence.strength(*pair)
    return strengths


def _frame(strengths: Strengths) -> pd.DataFrame:
    sides = [pd.Index([pair[side] for pair in strengths], tupleize_cols=False) for side in (0, 1)]
    frame = pd.DataFrame(
        np.reshape([*strengths.values()], (-1, 2)),
        index=pd.MultiIndex.from_arrays(sides, names=["feature", "other"]),
        columns=Strength._fields,
    )
    return frame.sort_values("strength", ascending=False, kind="stable")
