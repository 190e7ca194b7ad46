"""Bilinear look-up in a regular grid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .numerics import Array


@dataclass(frozen=True, eq=False)
class Grid:
    values: Array  # (rows, columns), at least 2 of each

    def at(self, x: Array, y: Array) -> Array:
        """The values at these fractional columns and rows, which must lie within the grid."""
        rows, columns = self.values.shape
        column = np.minimum(x.astype(np.intp), columns - 2)
        row = np.minimum(y.astype(np.intp), rows - 2)
        first, flat, right = row * columns + column, self.values.ravel(), x - column

        def along(start: Array) -> Array:
            left = flat.take(start)
            return left + right * (flat.take(start + 1) - left)

        lower = along(first)
        return lower + (y - row) * (along(first + columns) - lower)
