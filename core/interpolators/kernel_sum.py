"""A sum of one radial kernel over many centres."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from scipy.spatial.distance import cdist

from ..numerics import Array, in_chunks, row_product
from ..storage import stored


class Kernel(Protocol):
    """A radial function, smooth except perhaps at zero: a frozen dataclass marked `@stored`."""

    def __call__(self, squared_distances: Array) -> Array:
        """The kernel at these squared distances in metres, element by element."""


@stored("kernel_sum")
@dataclass(frozen=True, eq=False)
class KernelSum:
    """f(x) = Σ weights[i] · kernel(|x - centres[i]|²), in metres."""

    centres: Array  # (n, 2)
    weights: Array  # (n, k)
    kernel: Kernel

    def formula(self, positions: Array) -> Array:
        """The sum term by term: the quickest way for a few positions, as in cross-validation."""

        def chunk(rows: Array) -> Array:
            return row_product(self.kernel(cdist(rows, self.centres, "sqeuclidean")), self.weights)

        return in_chunks(chunk, positions, max(1, 65_536 // len(self.centres)))

    def predict(self, positions: Array) -> Array:
        """The sum as models evaluate it."""
        return self.formula(positions)
