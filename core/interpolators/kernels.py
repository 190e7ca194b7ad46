"""The radial kernels of collocation and of the spline."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..numerics import Array
from ..storage import stored
from .validation import require, require_numbers


@stored("hirvonen_sum")
@dataclass(frozen=True, eq=False)
class HirvonenSum:
    """Σ variance / (1 + r² / length²), less its value at zero.

    Weights that sum to zero can't tell the difference, and without that large constant they lose
    fewer digits.
    """

    lengths: Array  # metres: each term falls to a half at its length
    variances: Array

    def __post_init__(self) -> None:
        require_numbers("kernel's lengths", self.lengths, None)
        require_numbers("kernel's variances", self.variances, len(self.lengths))
        require(
            self.lengths.min() > 0 and self.variances.min() >= 0,
            "a length or a variance of the kernel is not positive",
        )

    def __call__(self, squared_distances: Array) -> Array:
        total, term = np.zeros_like(squared_distances), np.empty_like(squared_distances)
        for length, variance in zip(self.lengths, self.variances):
            np.add(squared_distances, length * length, out=term)
            total -= np.divide(variance, term, out=term)
        return total * squared_distances


@stored("thin_plate")
@dataclass(frozen=True, eq=False)
class ThinPlate:
    """s ln s, where s = r² / length².

    The length only adds a multiple of r², which acts as a damped tilt. It has no effect in a
    direction in which the surface's own plane is free to tilt.
    """

    length: float  # metres, several times the width of the area

    def __post_init__(self) -> None:
        require(0 < self.length < np.inf, "the kernel's length is not a positive number")

    def __call__(self, squared_distances: Array) -> Array:
        squares = squared_distances / self.length**2
        return squares * np.log(np.maximum(squares, np.finfo(float).tiny))
