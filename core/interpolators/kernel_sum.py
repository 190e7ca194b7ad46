"""A sum of one radial kernel over many centres."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from threading import Lock
from typing import Protocol
from weakref import WeakKeyDictionary

import numpy as np

from ..numerics import Array
from ..storage import stored
from .drift import HarmonicPolynomial
from .summation.checking import fast_sum
from .summation.formula import Formula
from .validation import require, require_numbers, require_same_columns

# Threads that arrive together prepare a sum once. A lock within the sum would stop it being copied.
_PREPARING: WeakKeyDictionary[KernelSum, Lock] = WeakKeyDictionary()


class Kernel(Protocol):
    """A radial function, smooth except perhaps at zero: a frozen dataclass marked `@stored`."""

    def __call__(self, squared_distances: Array) -> Array:
        """The kernel at these squared distances in metres, element by element."""


@stored("kernel_sum")
@dataclass(frozen=True, eq=False)
class KernelSum:
    """f(x) = Σ weights[i] · kernel(|x - centres[i]|²) + polynomial(x), in metres."""

    centres: Array  # (n, 2)
    weights: Array  # (n, k)
    kernel: Kernel
    polynomial: HarmonicPolynomial | None = None

    def __post_init__(self) -> None:
        require_numbers("centres", self.centres, None, 2)
        require_numbers("weights", self.weights, len(self.centres), None)
        require(callable(self.kernel), "the kernel is missing")
        if self.polynomial is not None:
            require_same_columns(self.weights, self.polynomial.coefficients)

    def formula(self, positions: Array) -> Array:
        """The sum term by term: the quickest way for a few positions, as in cross-validation."""
        return self._formula(positions)

    def predict(self, positions: Array) -> Array:
        """The sum as models evaluate it: within 0.1 mm of `formula`, and far quicker for many."""
        with _PREPARING.setdefault(self, Lock()):
            evaluate = self._evaluate
        return evaluate(positions)

    @property
    def _formula(self) -> Formula:
        centres, weights = (np.ascontiguousarray(each) for each in (self.centres, self.weights))
        return Formula(centres, weights, self.kernel, self.polynomial)

    @cached_property
    def _evaluate(self) -> Callable[[Array], Array]:
        return fast_sum(self._formula)
