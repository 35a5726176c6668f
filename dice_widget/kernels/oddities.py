"""Where a matrix holds NaN or an infinity. A model may refuse those, or treat them apart."""

from typing import Any

import numpy as np
from scipy import sparse

#: For "nan", "inf" and "-inf": the columns that hold it, and the first such row of each.
Oddities = dict[str, tuple[np.ndarray, np.ndarray]]
#: For the same kinds: rows that hold it where the model sees it.
Witnesses = dict[str, list[int]]


def oddities_in(matrix: Any) -> Oddities:
    is_sparse = sparse.issparse(matrix)
    if np.isfinite(matrix.data if is_sparse else matrix).all():
        return {}
    cells = (
        matrix.tocoo() if is_sparse else sparse.coo_array(np.where(np.isfinite(matrix), 0, matrix))
    )
    kinds = {
        "nan": np.isnan(cells.data),
        "inf": cells.data == np.inf,
        "-inf": cells.data == -np.inf,
    }
    oddities = {}
    for kind, found in kinds.items():
        columns, first = np.unique(cells.col[found], return_index=True)
        oddities[kind] = columns, cells.row[found][first]
    return oddities


def add_witnesses(
    witnesses: Witnesses, oddities: Oddities, is_seen: np.ndarray, rows: np.ndarray
) -> None:
    """Note the oddities in the columns that `is_seen` flags, of a matrix made from `rows`."""
    for kind, (columns, first) in oddities.items():
        if is_seen[columns].any():
            witnesses.setdefault(kind, []).extend(rows[first[is_seen[columns]]].tolist())
