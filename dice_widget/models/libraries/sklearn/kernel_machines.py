"""Read support vector machines, kernel ridge and Gaussian processes that have an RBF kernel."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit

from dice_widget.models import links
from dice_widget.models.forms.reading import RadialReading, Unreadable, as_floats, exact_type

_LEAST_PROBABILITY = 1e-7  # libsvm's, of one class against another
_COUPLING_CELLS = 2**15  # times the classes


def _reading(centres: Any, gamma: Any, weights: Any, offsets: Any) -> RadialReading:
    if sparse.issparse(centres):
        raise Unreadable("sparse support vectors")
    weights = np.atleast_2d(weights).astype(np.float64)
    return RadialReading(
        centres=as_floats(centres),
        scales=np.sqrt(gamma),
        weights=weights,
        offsets=np.broadcast_to(offsets, len(weights)),
        link=links.identity,
        encode=as_floats,
    )


def _require_rbf(estimator: Any) -> None:
    if estimator.kernel != "rbf":
        raise Unreadable(f"the kernel {estimator.kernel}")


def read_machine(machine: Any) -> RadialReading:
    _require_rbf(machine)
    return _reading(
        machine.support_vectors_, machine._gamma, machine.dual_coef_, machine.intercept_
    )


def read_classifier(machine: Any) -> RadialReading:
    """With more than two classes, there is a score for each pair: positive for its first."""
    n_classes = len(machine.classes_)
    reading = read_machine(machine) if n_classes == 2 else _read_pairs(machine)
    if hasattr(machine, "predict_proba"):
        return replace(reading, link=partial(_coupled, n_classes, machine._probA, machine._probB))
    return reading


def _read_pairs(machine: Any) -> RadialReading:
    _require_rbf(machine)
    n_classes, coefficients = len(machine.classes_), machine.dual_coef_
    owner = np.repeat(np.arange(n_classes), machine.n_support_)
    weights = [
        np.select(
            [owner == first, owner == second], [coefficients[second - 1], coefficients[first]]
        )
        for first, second in combinations(range(n_classes), 2)
    ]
    reading = _reading(machine.support_vectors_, machine._gamma, weights, machine.intercept_)
    if machine.decision_function_shape == "ovo" and not hasattr(machine, "predict_proba"):
        return reading
    return replace(reading, raw_link=partial(_votes, n_classes), n_outputs=n_classes)


def _votes(n_classes: int, score: links.Score, index: int, count: int) -> np.ndarray:
    """A class's wins against the others, and its summed margins squeezed into ±1/3."""
    wins: Any = 0
    total: Any = 0
    for number, pair in enumerate(combinations(range(n_classes), 2)):
        if index in pair:
            margin = score(number)
            wins += (margin >= 0) == (index == pair[0])
            total += margin if index == pair[0] else -margin
    return wins + total / (3 * (np.abs(total) + 1))


def _coupled(
    n_classes: int, slopes: Any, biases: Any, score: links.Score, index: int, count: int
) -> np.ndarray:
    """libsvm's probabilities. For two classes, scikit-learn has turned the one score round."""
    margins = np.array([score(number) for number in range(count)])
    if n_classes == 2:
        margins, index = -margins, 1
    flat, size = margins.reshape(count, -1), _COUPLING_CELLS // n_classes
    parts = []
    for start in range(0, flat.shape[1], size):
        wins = expit(-(slopes[:, None] * flat[:, start : start + size] + biases[:, None]))
        wins = wins.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        parts.append(_consistent_shares(n_classes, wins)[index])
    return np.concatenate(parts).reshape(margins.shape[1:])


def _consistent_shares(n_classes: int, wins: np.ndarray) -> np.ndarray:
    """(classes, cells) from each pair's probability, by the second method of Wu, Lin and Weng.

    libsvm stops well short of the solution, so this takes the same steps and stops with it.
    """
    Q = np.zeros((n_classes, n_classes, wins.shape[1]))
    for (first, second), win in zip(combinations(range(n_classes), 2), wins, strict=True):
        Q[first, first] += (1 - win) ** 2
        Q[second, second] += win**2
        Q[first, second] = Q[second, first] = -win * (1 - win)
    shares = np.full(Q.shape[1:], 1 / n_classes)
    for _ in range(max(100, n_classes)):
        slope = np.einsum("ijc,jc->ic", Q, shares)
        level = np.einsum("ic,ic->c", shares, slope)
        goes_on = np.abs(slope - level).max(axis=0) >= 0.005 / n_classes
        if not goes_on.any():
            break
        for at in range(n_classes):
            change = np.where(goes_on, (level - slope[at]) / Q[at, at], 0)
            shrink = 1 / (1 + change)
            level = (level + change * (change * Q[at, at] + 2 * slope[at])) * shrink**2
            slope = (slope + change * Q[at]) * shrink
            shares[at] += change
            shares *= shrink
    return shares


def read_ridge(ridge: Any) -> RadialReading:
    _require_rbf(ridge)
    gamma = 1 / ridge.n_features_in_ if ridge.gamma is None else ridge.gamma
    return _reading(ridge.X_fit_, gamma, ridge.dual_coef_.T, 0.0)


def read_process(process: Any) -> RadialReading:
    height, gamma = _bump(process.kernel_)
    weights = height * process._y_train_std * process.alpha_
    return _reading(process.X_train_, gamma, weights.T, process._y_train_mean)


def _bump(kernel: Any) -> tuple[float, Any]:
    """A covariance function as height * exp(-gamma * distance²). Noise has no part in a mean."""
    library, name = exact_type(kernel)
    match name if library == "sklearn" else "":
        case "RBF":
            return 1.0, 0.5 / np.square(kernel.length_scale)
        case "ConstantKernel":
            return kernel.constant_value, 0.0
        case "WhiteKernel":
            return 0.0, 0.0
        case "Product":
            first, second = _bump(kernel.k1), _bump(kernel.k2)
            return first[0] * second[0], first[1] + second[1]
        case "Sum":
            terms = [term for term in map(_bump, (kernel.k1, kernel.k2)) if term[0]]
            if len(terms) == 1:
                return terms[0]
    raise Unreadable(f"the kernel {kernel}")


READERS: dict[str, Callable[[Any], RadialReading]] = {
    **dict.fromkeys(["SVR", "NuSVR", "OneClassSVM"], read_machine),
    **dict.fromkeys(["SVC", "NuSVC"], read_classifier),
    "KernelRidge": read_ridge,
    "GaussianProcessRegressor": read_process,
}
