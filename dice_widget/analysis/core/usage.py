"""Which features the model uses at all, found by giving rows another row's value."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

import numpy as np

from dice_widget.analysis.core.sampling import by_weight
from dice_widget.analysis.core.subject import Subject
from dice_widget.data.memory import remembered
from dice_widget.data.tables.base import Swap, Table
from dice_widget.kernels.progress import step
from dice_widget.models.model import ModelError

_ROWS = 256
_AT_ONCE = 16


def in_use(subject: Subject, output: int, names: Sequence[Hashable]) -> list[Hashable]:
    """Those of `names` that change some prediction."""
    return [name for name, size in movements(subject, output, names).items() if size]


def movements(subject: Subject, output: int, names: Sequence[Hashable]) -> dict[Hashable, float]:
    """The root mean square change in the prediction when each comes from another row."""
    known = _known(subject, output)
    unknown = [name for name in names if name not in known]
    for first in range(0, len(unknown), _AT_ONCE):
        batch = unknown[first : first + _AT_ONCE]
        try:
            with step(first // _AT_ONCE, -(-len(unknown) // _AT_ONCE)):
                known.update(zip(batch, _measured(subject, output, batch), strict=True))
        except ModelError:  # a model that refuses a shuffled column reads it
            known.update(dict.fromkeys(batch, np.inf))
    return {name: known[name] for name in names}


@remembered
def _known(subject: Subject, output: int) -> dict[Hashable, float]:
    return {}


def _measured(subject: Subject, output: int, names: Sequence[Hashable]) -> list[float]:
    dataset, rng = subject.dataset, np.random.default_rng(subject.dataset.seed)
    size = min(_ROWS, 4 * len(dataset.rows))
    members = np.concatenate([by_weight(dataset.weights, size, rng) for _ in range(2)])
    table = stacked(dataset.table.take(members), [(), *(dataset.columns[name] for name in names)])
    rows = np.tile(dataset.rows[members[:size]], len(names) + 1)
    own, *others = subject.predict(table, rows, output).reshape(-1, size)
    rounding = np.abs(own).max() * max(4 * subject.model.epsilon, 1e-12)
    changes = np.abs(np.array(others) - own)
    return np.sqrt(np.mean(np.where(changes > rounding, changes, 0) ** 2, axis=1)).tolist()


def stacked(pairs: Table, blocks: Sequence[tuple[int, ...]]) -> Table:
    """The first half of `pairs` once for each block, with that block from the second half."""
    size = pairs.n_rows // 2
    copy, rows = np.divmod(np.arange(len(blocks) * size), size)
    swaps = [Swap(pairs, block, rows + size * (copy == at)) for at, block in enumerate(blocks)]
    return pairs.take(rows, swaps)
