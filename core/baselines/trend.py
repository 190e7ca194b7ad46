"""Trends as the model keeps them. Each gives the shift from source to target in the frame."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ..numerics import Array, row_product
from ..storage import stored

# Far above any baseline's. It keeps a damaged model file from taking all memory.
_HIGHEST_DEGREE = 20


class Trend(Protocol):
    def shift(self, metres: Array) -> Array:
        """(n, k) metres, for each row the same to the last bit in any batch."""


@stored("basis")
@dataclass(frozen=True, eq=False)
class Basis:
    """Monomials of (coordinate - origin) / scale, lowest degree first: 1, x, y, x², xy, y²..."""

    origin: Array  # (2,) or (3,)
    scale: float
    powers: Array  # (m, 2) or (m, 3)

    def __post_init__(self) -> None:
        if self.degree > _HIGHEST_DEGREE:
            raise ValueError(f"a polynomial has degree {self.degree}")

    @classmethod
    def around(cls, inputs: Array, weights: Array, degree: int) -> Basis:
        origin = np.average(inputs, axis=0, weights=weights)
        scale = float(np.sqrt(np.square(inputs - origin).sum(axis=1).mean())) or 1.0
        if inputs.shape[1] == 3:
            return cls(origin, scale, np.eye(4, 3, -1, dtype=int)[: 1 + 3 * degree])
        powers = [(total - y, y) for total in range(degree + 1) for y in range(total + 1)]
        return cls(origin, scale, np.array(powers))

    @property
    def degree(self) -> int:
        return int(self.powers.max())

    def terms(self, metres: Array) -> list[Array]:
        """Each monomial but the constant."""
        raised = []
        for column, origin in zip(metres.T, self.origin):
            series = [(column - origin) / self.scale]
            while len(series) < self.degree:
                series.append(series[-1] * series[0])
            raised.append(series)
        terms = []
        for powers in self.powers[1:].tolist():
            term, *others = (series[power - 1] for series, power in zip(raised, powers) if power)
            for other in others:
                term = term * other
            terms.append(term)
        return terms

    def __call__(self, metres: Array) -> Array:
        return np.column_stack([np.ones(len(metres)), *self.terms(metres)])


@stored("polynomial_trend")
@dataclass(frozen=True, eq=False)
class PolynomialTrend:
    basis: Basis
    coefficients: Array  # (m, k)

    def shift(self, metres: Array) -> Array:
        terms = self.basis.terms(metres)
        shifts = np.empty((len(metres), self.coefficients.shape[1]), order="F")
        for total, (constant, *factors) in zip(shifts.T, self.coefficients.T):
            total[:] = constant
            for term, factor in zip(terms, factors):
                total += factor * term
        return shifts

    def linear_part(self) -> tuple[Array, Array]:
        """(matrix, offset) such that shift = matrix @ source + offset, higher powers aside."""
        basis = self.basis
        matrix = np.zeros((self.coefficients.shape[1], len(basis.origin)))
        if basis.degree:
            matrix = self.coefficients[1 : 1 + len(basis.origin)].T / basis.scale
        return matrix, self.coefficients[0] - matrix @ basis.origin


@stored("trend_variance")
@dataclass(frozen=True, eq=False)
class TrendVariance:
    """The variance of a trend's shift, summed over the axes."""

    basis: Basis
    covariance: Array  # (m, m)

    def __call__(self, metres: Array) -> Array:
        terms = self.basis(metres)
        return np.maximum(np.einsum("ij,ij->i", row_product(terms, self.covariance), terms), 0)
