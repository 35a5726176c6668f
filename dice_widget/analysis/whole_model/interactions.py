"""Pairs of features, ranked by how strongly they interact."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd

from dice_widget.analysis.core.subject import Subject
from dice_widget.analysis.text import amount, counted
from dice_widget.analysis.whole_model.dependence import (
    NO_STRENGTH,
    Strength,
    dependence_of,
    rough_dependence_of,
)
from dice_widget.analysis.whole_model.leading import leading_features
from dice_widget.analysis.whole_model.link_only import additive_scale
from dice_widget.analysis.whole_model.tree_sum import tree_sum_of
from dice_widget.data.memory import remembered
from dice_widget.kernels.progress import span, step
from dice_widget.models.model import ModelError, Scale

K = TypeVar("K")
V = TypeVar("V")
Pair: TypeAlias = tuple[Hashable, Hashable]
Strengths: TypeAlias = dict[Pair, Strength]

#: Of a wider table, only the features that seem to matter most are looked at.
MAX_FEATURES = 200
_SCREENED_PAIRS = 120  # as many as 16 features make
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
    names = _examined(subject, output, scale)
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
            pairs = [(name, other) for other in _examined(subject, output, scale) if other != name]
            strengths = _strengths(subject, output, scale, pairs, _FINAL_PARTNERS)[0]
        found = {pair: each.strength for pair, each in strengths.items()}
    if max(found.values(), default=0) <= _LEAST_PARTNER_STRENGTH * subject.spread(output, scale):
        return None
    first, second = max(found, key=found.__getitem__)
    with span(0.9, 1):
        if additive_scale(subject, output, scale, first, second):
            return None
    return second if first == name else first


def _examined(subject: Subject, output: int, scale: Scale) -> list[Hashable]:
    dataset = subject.dataset
    if len(dataset.varying) <= MAX_FEATURES:
        return dataset.varying
    tree_sum = tree_sum_of(subject, output, scale)
    ranked = tree_sum.most_split(dataset) if tree_sum else leading_features(subject, output)
    kept = set(ranked[:MAX_FEATURES])
    return [name for name in dataset.varying if name in kept]


def _strengths(
    subject: Subject, output: int, scale: Scale, pairs: Sequence[Pair], n_final: int
) -> tuple[Strengths, list[str]]:
    """The strengths of as many of the pairs as is affordable, and notes on the others."""
    if not tree_sum_of(subject, output, scale):
        return _screened_strengths(subject, output, scale, pairs, n_final)
    with span(0, 0.2, "Reading the leaves"):
        dependence = dependence_of(subject, output, scale)
    with span(0.2, 1, "Measuring every pair"):
        return _each(lambda pair: dependence.strength(*pair), pairs), []


def _screened_strengths(
    subject: Subject, output: int, scale: Scale, pairs: Sequence[Pair], n_final: int
) -> tuple[Strengths, list[str]]:
    """Screen the features, then their pairs, and measure the `n_final` strongest in full."""
    with span(0, 0.01):
        rough = rough_dependence_of(subject, output, scale)
    with span(0.01, 0.2, "Finding the features that interact"):
        names = list(dict.fromkeys(name for pair in pairs for name in pair))
        disagreement = _each(rough.disagreement, names)

    # A pair can hardly be stronger than all that its weaker feature does with others.
    bound = {
        (first, second): min(disagreement[first], disagreement[second])
        for first, second in pairs
        if first in disagreement and second in disagreement
    }
    strengths = {pair: NO_STRENGTH for pair, most in bound.items() if not most}
    possible = sorted(filter(bound.get, bound), key=bound.__getitem__, reverse=True)
    finalists, left_out = possible[:_SCREENED_PAIRS], possible[_SCREENED_PAIRS:]
    if len(finalists) > n_final:
        with span(0.2, 0.5, "Screening pairs"):
            screened = _each(lambda pair: rough.strength(*pair), finalists)
        strengths |= screened
        finalists = sorted(screened, key=screened.__getitem__, reverse=True)
        finalists = [pair for pair in finalists if screened[pair].strength]
    with span(0.5, 0.51):
        full = dependence_of(subject, output, scale)
    with span(0.51, 1, "Measuring the strongest pairs"):
        strengths |= _each(lambda pair: full.strength(*pair), finalists[:n_final])

    notes = []
    if len(finalists) > n_final:
        notes.append(f"Beyond about the top {n_final}, strengths are rough, from fewer rows.")
    if left_out:
        notes.append(
            f"{len(left_out):,} of {len(pairs):,} pairs are left out: the screen puts them "
            f"below about {amount(bound[left_out[0]])}."
        )
    if n_failed := len(pairs) - len(strengths) - len(left_out):
        notes.append(f"The model fails on {counted(n_failed, 'other pair')}.")
    if subject.model.is_noisy:
        notes.append("The model's random noise counts as interaction.")
    return {pair: strengths[pair] for pair in pairs if pair in strengths}, notes


def _each(measure: Callable[[K], V], items: Sequence[K]) -> dict[K, V]:
    """With progress. One item that the model fails on does not stop the others."""
    found: dict[K, V] = {}
    for index, item in enumerate(items):
        try:
            with step(index, len(items)):
                found[item] = measure(item)
        except ModelError:
            if index == len(items) - 1 and not found:
                raise
    return found


def _frame(strengths: Strengths) -> pd.DataFrame:
    sides = [pd.Index([pair[side] for pair in strengths], tupleize_cols=False) for side in (0, 1)]
    frame = pd.DataFrame(
        np.reshape([*strengths.values()], (-1, 2)),
        index=pd.MultiIndex.from_arrays(sides, names=["feature", "other"]),
        columns=Strength._fields,
    )
    return frame.sort_values("strength", ascending=False, kind="stable")
