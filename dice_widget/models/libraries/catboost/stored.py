"""Fields of CatBoost's binary form, a FlatBuffer. Its JSON takes longer than all the curves."""

from __future__ import annotations

from typing import Any

import numpy as np

from dice_widget.models.forms.reading import Unreadable

#: Each kind of table's fields, in the order of CatBoost's model.fbs, features.fbs and ctr_data.fbs.
FIELDS = {
    "model": "version trees info parts",
    "trees": """
        dimension splits depths starts categories numbers one_hots statistics values weights
        steps leaf_of_node texts estimates scale bias biases bins embeddings
    """,
    "numbers": "has_nans index column borders name nan_treatment",
    "one_hots": "index values strings",
    "statistics": "counter borders",
    "counter": "base target_border numerator denominator shift scale",
    "base": "crossing type target_classifier",
    "crossing": "categories number_splits one_hot_splits",
}
_HEADER_BYTES = 8


class Stored:
    """One table. A field that holds tables has the name of their kind."""

    def __init__(self, data: bytes, pointer: int, kind: str) -> None:
        self._data = data
        start = self._target(pointer)
        directory = start - self._integer(start, 4)
        offsets = np.frombuffer(data, "<u2", self._integer(directory, 2) // 2, directory)[2:]
        names = FIELDS[kind].split()
        if offsets[len(names) :].any():
            raise Unreadable(f"the model has fields that the reader does not know, in {kind!r}")
        present = zip(names, offsets.tolist(), strict=False)
        self._places = {name: start + offset for name, offset in present if offset}

    @classmethod
    def trees_of(cls, estimator: Any) -> Stored:
        return cls(estimator._serialize_model(), _HEADER_BYTES, "model").table("trees")

    def integer(self, name: str, size: int, default: int) -> int:
        return self._integer(self._places[name], size) if name in self._places else default

    def array(self, name: str, dtype: Any) -> np.ndarray:
        start, length = self._vector(name)
        return np.frombuffer(self._data, dtype, length, start)

    def table(self, name: str) -> Stored:
        return Stored(self._data, self._places[name], name)

    def tables(self, name: str) -> list[Stored]:
        start, length = self._vector(name)
        return [Stored(self._data, start + 4 * at, name) for at in range(length)]

    def _vector(self, name: str) -> tuple[int, int]:
        if name not in self._places:
            return 0, 0
        start = self._target(self._places[name])
        return start + 4, self._integer(start, 4)

    def _target(self, pointer: int) -> int:
        return pointer + self._integer(pointer, 4)

    def _integer(self, at: int, size: int) -> int:
        return int.from_bytes(self._data[at : at + size], "little", signed=True)
