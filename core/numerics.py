"""Array helpers that keep a point's result independent of the batch that it comes in."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


def row_product(rows: Array, matrix: Array) -> Array:
    """`rows @ matrix`, to the same last bit for any number of rows, which BLAS doesn't promise."""
    return np.einsum("ij,kj->ik", np.ascontiguousarray(rows), np.ascontiguousarray(matrix.T))


def in_chunks(function: Callable[[Array], Array], rows: Array, size: int) -> Array:
    """`function(rows)`, `size` rows at a time, so that temporaries stay small."""
    if len(rows) <= size:
        return function(rows)
    starts = range(0, len(rows), size)
    return np.concatenate([function(rows[start : start + size]) for start in starts])


def picked(table: Array, rows: Array, out: Array | None = None) -> Array:
    """`table[rows]`, for rows known to be in range. Of numpy's ways, "wrap" is the quickest."""
    return table.take(rows, axis=0, out=out, mode="wrap")


def lengths(vectors: Array) -> Array:
    """The length of each row."""
    return np.sqrt(sum(column * column for column in vectors.T))


def rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
