"""One explainer for each model that the widget compares, all on one copy and one sample of X."""

from __future__ import annotations

import copy
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from dice_widget.data.tables.convert import one_copy
from dice_widget.explainer import DiceExplainer
from dice_widget.models.matching import share_class_names

Explainers = dict[Hashable, DiceExplainer]


def explainers_for(model: Any, X: Any, options: dict[str, Any]) -> Explainers:
    """By the model's name, which is None for a lone model."""
    (name, first), *others = _by_name(model).items()
    with one_copy():
        with _naming(name):
            explainer = DiceExplainer(first, X, **options)
        explainers = {name: explainer}
        for name, each in others:
            explainers[name] = copy.copy(explainer)
            with _naming(name):
                explainers[name].refresh(each)
    _match_classes(explainers)
    return explainers


@contextmanager
def refreshed(explainers: Explainers, model: Any, X: Any, y: Any) -> Iterator[Explainers]:
    """The explainers of `model`, read anew. An error, here or in the block, undoes it all."""
    before = {explainer: vars(explainer).copy() for explainer in explainers.values()}
    first = next(iter(explainers.values()))
    models = _by_name(model)
    after = {name: explainers.get(name) or copy.copy(first) for name in models}
    try:
        with one_copy():
            for name, explainer in after.items():
                with _naming(name):
                    explainer.refresh(models[name], X, y)
        _match_classes(after)
        yield after
    except BaseException:
        for explainer, attributes in before.items():
            vars(explainer).update(attributes)
        raise


def _match_classes(explainers: Explainers) -> None:
    subjects = {name: explainer.subject for name, explainer in explainers.items()}
    table = next(iter(subjects.values())).dataset.table
    share_class_names({name: subject.model for name, subject in subjects.items()}, table)


def _by_name(model: Any) -> Mapping[Hashable, Any]:
    models = model if isinstance(model, Mapping) else {None: model}
    if not models:
        raise ValueError("model is an empty dict. Give at least one model.")
    return models


@contextmanager
def _naming(name: Hashable) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if name is not None:
            error.add_note(f"This concerns the model {name!r}.")
        raise
