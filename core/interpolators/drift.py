"""The low-order part of a kernel surface, in powers of z = x + iy."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..numerics import Array, lengths, rms, row_product
from ..storage import stored
from .validation import require, require_numbers

# Points that spread less than this share of their length across it determine no tilt that way.
NARROWEST = 0.05


@stored("harmonic_polynomial")
@dataclass(frozen=True, eq=False)
class HarmonicPolynomial:
    """c + Σ (aₚ Re zᵖ + bₚ Im zᵖ) for each value, where z = (position - centre) / reach."""

    centre: Array  # (2,)
    reach: float
    coefficients: Array  # (1 + 2 · degree, k): c, a₁, b₁, a₂, b₂, ...

    def __post_init__(self) -> None:
        require_numbers("centre's coordinates", self.centre, 2)
        require(0 < self.reach < np.inf, "the polynomial's reach is not a positive number")
        require_numbers("coefficients", self.coefficients, None, None)
        rows = len(self.coefficients)
        require(rows >= 3 and rows % 2, "the polynomial lacks a coefficient")

    def __call__(self, positions: Array) -> Array:
        terms = _terms((positions - self.centre) / self.reach, len(self.coefficients) // 2)
        return row_product(terms, self.coefficients[1:]) + self.coefficients[0]


@dataclass(frozen=True, eq=False)
class Drift:
    """The polynomials on offer at some points.

    A *pattern* is a matrix that combines the terms into basis functions: `terms @ pattern`. A
    complex pattern acts on east + i north, which is how it ties the two together.
    """

    centre: Array
    reach: float  # the points' RMS distance from their centre
    terms: Array  # (n, 2 · degree): Re z, Im z, Re z², Im z², ...

    @classmethod
    def at(cls, positions: Array, degree: int = 1) -> Drift:
        centre = positions.mean(axis=0)
        reach = max(rms(lengths(positions - centre)), 0.001)
        return cls(centre, reach, _terms((positions - centre) / reach, degree))

    def tilts(self) -> Array:
        """The pattern of a plane's slopes, less any that the points barely determine."""
        plane = self.terms[:, :2]
        spreads, directions = np.linalg.eigh(plane.T @ plane / len(plane))
        determined = directions[:, spreads > NARROWEST**2 * max(spreads[-1], 0.5)]
        return np.eye(self.terms.shape[1], 2) @ determined

    def powers(self) -> Array:
        """The pattern of z, z², ...: conformal maps, of which the first is a Helmert."""
        return np.kron(np.eye(self.terms.shape[1] // 2), [[1], [1j]])

    def polynomial(self, constant: Array, coefficients: Array) -> HarmonicPolynomial:
        """The polynomial with this constant and these coefficients of the terms."""
        rows = as_real(np.vstack([constant, coefficients]))
        return HarmonicPolynomial(self.centre, self.reach, rows)


def as_complex(pairs: Array) -> Array:
    """(n, 2k) real columns as (n, k) complex ones."""
    return np.ascontiguousarray(pairs, dtype=float).view(complex)


def as_real(values: Array) -> Array:
    """The reverse of `as_complex`. Real columns stay as they are."""
    return np.ascontiguousarray(values).view(float)


def as_type_of(model: Array, values: Array) -> Array:
    """Real columns, paired up again if `model` is complex."""
    return as_complex(values) if np.iscomplexobj(model) else values


def _terms(places: Array, degree: int) -> Array:
    # Real arithmetic: numpy's complex product may round differently at the end of a batch.
    x, y = places.T
    terms = [x, y]
    for _ in range(degree - 1):
        real, imaginary = terms[-2:]
        terms += [real * x - imaginary * y, real * y + imaginary * x]
    return np.column_stack(terms)
