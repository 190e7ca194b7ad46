"""The sum term by term, which the tiles stand in for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

from scipy.spatial.distance import cdist

from ...numerics import Array, in_chunks, row_product
from .smoothing import Radial


@dataclass(frozen=True, eq=False)
class Formula:
    centres: Array  # (n, 2)
    weights: Array  # (n, k)
    kernel: Radial
    polynomial: Callable[[Array], Array] | None = None  # harmonic, and of low degree

    def __call__(self, positions: Array) -> Array:
        return in_chunks(self._chunk, positions, max(1, 65_536 // len(self.centres)))

    def _chunk(self, positions: Array) -> Array:
        total = row_product(
            self.kernel(cdist(positions, self.centres, "sqeuclidean")), self.weights
        )
        return total if self.polynomial is None else total + self.polynomial(positions)
