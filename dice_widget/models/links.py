"""How a model turns its raw scores into one output."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

#: Computes one raw score, by its number, as a new array that may be overwritten.
Score: TypeAlias = Callable[[int], np.ndarray]
#: (score, the output's number, the number of scores) -> the output
Link: TypeAlias = Callable[[Score, int, int], np.ndarray]


def identity(score: Score, index: int, count: int) -> np.ndarray:
    return score(index)


def share(score: Score, index: int, count: int) -> np.ndarray:
    """A score that is a probability already, apart from rounding."""
    values = score(index)
    return np.clip(values, 0, 1, out=values)


def exponential(score: Score, index: int, count: int) -> np.ndarray:
    return _exp(score(index))


def logistic(score: Score, index: int, count: int) -> np.ndarray:
    # Several times quicker than scipy's expit, which is not vectorised.
    values = score(index)
    values = _exp(np.negative(values, out=values))
    values += 1
    return np.reciprocal(values, out=values)


def softmax(score: Score, index: int, count: int) -> np.ndarray:
    """Takes one score at a time, so memory does not grow with the number of classes."""
    own = score(index)
    total = np.ones_like(own)
    for other in range(count):
        if other != index:
            total += _exp(score(other) - own)
    return np.reciprocal(total, out=total)


def normalised_logistic(score: Score, index: int, count: int) -> np.ndarray:
    """One-against-the-rest probabilities, scaled to add up to 1."""

    def log_probability(other: int) -> np.ndarray:
        return -np.logaddexp(0, -score(other))

    return softmax(log_probability, index, count)


def ascending(score: Score, index: int, count: int) -> np.ndarray:
    """Each cell's scores in order, which keeps quantiles from crossing."""
    return np.sort([score(other) for other in range(count)], axis=0)[index]


@dataclass(frozen=True)
class Scaled:
    """`link`, applied to the scores times `factor`."""

    link: Link
    factor: float

    def __call__(self, score: Score, index: int, count: int) -> np.ndarray:
        def scaled(other: int) -> np.ndarray:
            values = score(other)
            return np.multiply(values, self.factor, out=values)

        return self.link(scaled, index, count)


@dataclass(frozen=True)
class Complement:
    """One minus `link`: the probability of the first of two classes."""

    link: Link

    def __call__(self, score: Score, index: int, count: int) -> np.ndarray:
        values = self.link(score, index, count)
        return np.subtract(1, values, out=values)


def link_of_loss(loss: Any) -> Link:
    """The link of one of scikit-learn's loss objects."""
    links: dict[str, Link] = {
        "IdentityLink": identity,
        "LogLink": exponential,
        "LogitLink": logistic,
        "HalfLogitLink": Scaled(logistic, 2.0),
        "MultinomialLogit": softmax,
    }
    return links[type(loss.link).__name__]


def _exp(values: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.exp(values, out=values)
