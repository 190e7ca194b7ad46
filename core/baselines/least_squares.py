"""The weighted least squares that every baseline shares."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import stdtrit

from ..errors import UnsuitableMethodError
from ..frames import Conversion
from ..numerics import Array, rms
from .parameters import Parameter
from .trend import Basis, Trend, TrendVariance

# A direction is barely determined where the points span less than this share of their extent in it.
WEAK = 0.01
# What such a direction may hide, in metres per metre: a steep geoid slope, about 10 arc-seconds.
LIKELY_SLOPE = 5e-5
# Metres. Stands in for σ₀ where nothing is redundant and no sigma is stated.
_LIKELY_SIGMA = 0.01


@dataclass(frozen=True, eq=False)
class Observations:
    inputs: Array  # (n, 2) or (n, 3): the source in the frame
    shifts: Array  # (n, k): target - source
    sigma: Array | None = None
    # From each side's plane to its geocentric XYZ, where both CRSs are known.
    to_xyz: tuple[Conversion, Conversion] | None = None

    @cached_property
    def root_weights(self) -> Array:
        return np.ones(len(self.inputs)) if self.sigma is None else 1 / self.sigma

    @property
    def likely_sigma0(self) -> float:
        return _LIKELY_SIGMA if self.sigma is None else 1.0

    def basis(self, degree: int) -> Basis:
        return Basis.around(self.inputs, self.root_weights**2, degree)

    def subset(self, rows: Array | slice) -> Observations:
        sigma = None if self.sigma is None else self.sigma[rows]
        return Observations(self.inputs[rows], self.shifts[rows], sigma, self.to_xyz)


@dataclass(frozen=True, eq=False)
class Solution:
    values: Array  # (p,)
    root: Array  # (p, p): the values' covariance is σ₀² · root @ root.T
    damped: Array  # (p,) mask of root's columns
    redundancy: Array  # (n, k)
    sigma0: float  # NaN where nothing is redundant
    degrees_of_freedom: int


def solve(
    design: Array, shifts: Array, observations: Observations, firm: int, likely_size: float
) -> Solution:
    """Fits design (n, k, p) to shifts (n, k), and damps the directions that the points barely fix.

    The first `firm` unknowns are never damped. In a weak direction the unknown is taken to be of
    `likely_size` metres, or as large as in the others, unless the points prove it larger.
    """
    weights = observations.root_weights
    matrix = (design * weights[:, None, None]).reshape(-1, design.shape[2])
    wanted = (shifts * weights[:, None]).ravel()
    q, r = np.linalg.qr(matrix[:, :firm])
    if not r.diagonal().all():
        raise UnsuitableMethodError("the points are all at one position")
    overlap, firm_part = q.T @ matrix[:, firm:], q.T @ wanted
    u, singular, vt = np.linalg.svd(matrix[:, firm:] - q @ overlap, full_matrices=False)
    singular = np.maximum(singular, 1e-12 * np.linalg.norm(weights))
    left = wanted - q @ firm_part
    seen = u.T @ left
    weak = singular < WEAK * np.linalg.norm(weights)
    if weak.any() and observations.sigma is not None:
        # One tightly held point outweighs the rest, yet leaves the geometry as strong as it was.
        weak &= _spans(design, firm, vt) < WEAK
    kept = np.ones(len(singular))
    if weak.any():
        spare = len(wanted) - matrix.shape[1]
        misfit = np.linalg.norm(left - u @ seen)
        sigma0 = misfit / np.sqrt(spare) if spare else observations.likely_sigma0
        estimates = seen / singular
        size = max(likely_size, rms(estimates[~weak]) if not weak.all() else 0)
        kept[weak] = share_kept(estimates[weak], sigma0 / singular[weak], size, spare)
    r_inverse = np.linalg.inv(r)
    directions = np.vstack([-r_inverse @ overlap @ vt.T, vt.T])
    firm_directions = np.vstack([r_inverse, np.zeros((len(singular), firm))])
    freedom = round(len(wanted) - firm - kept.sum())
    misfit = np.linalg.norm(left - u @ (kept * seen))
    return Solution(
        firm_directions @ firm_part + directions @ (kept * seen / singular),
        np.hstack([firm_directions, directions * np.sqrt(kept) / singular]),
        np.concatenate([np.zeros(firm, bool), weak]),
        np.maximum(1 - np.square(q).sum(axis=1) - np.square(u) @ kept, 0).reshape(shifts.shape),
        float(misfit / np.sqrt(freedom)) if freedom else np.nan,
        freedom,
    )


def _spans(design: Array, firm: int, directions: Array) -> Array:
    """How far each direction moves the points, beyond what the firm unknowns can, unweighted."""
    matrix = design.reshape(-1, design.shape[2])
    q, moves = np.linalg.qr(matrix[:, :firm])[0], matrix[:, firm:] @ directions.T
    return np.linalg.norm(moves - q @ (q.T @ moves), axis=0) / np.sqrt(len(design))


def share_kept(estimate: Array, deviation: Array, likely_size: float, spare: int) -> Array:
    """The Wiener factor of a weak unknown, with its likely size raised by what is beyond doubt."""
    beyond_doubt = np.zeros_like(estimate)
    if spare:
        beyond_doubt = np.maximum(estimate**2 - (stdtrit(spare, 1 - 5e-5) * deviation) ** 2, 0)
    signal = likely_size**2 + beyond_doubt
    return signal / (signal + np.maximum(deviation, 1e-12) ** 2)


@dataclass(frozen=True, eq=False)
class Adjustment:
    """A fitted baseline with its statistics."""

    trend: Trend
    observations: Observations
    solution: Solution
    basis: Basis
    modes: Array  # (p, m, k): what one unit of each unknown adds to the basis's coefficients
    parameters: Callable[[], tuple[Parameter, ...]]  # on demand: folds never ask

    @cached_property
    def residuals(self) -> Array:
        return self.observations.shifts - self.trend.shift(self.observations.inputs)

    def reliability(self, axes: Array | None = None) -> tuple[Array, Array]:
        """Each residual over its own standard deviation, and its redundancy number.

        `axes` (n, k, k) gives each point directions of its own, as columns, to take them along.
        """
        solution, weights = self.solution, self.observations.root_weights[:, None]
        residuals, redundancy = self.residuals, solution.redundancy
        if axes is not None:
            design = design_of(self.basis, self.observations.inputs, self.modes)
            leverage = np.square(axes.transpose(0, 2, 1) @ design @ solution.root).sum(axis=2)
            redundancy = np.maximum(1 - weights**2 * leverage, 0)
            residuals = np.einsum("ni,nij->nj", residuals, axes)
        checked = np.where(redundancy > 1e-9, redundancy, np.nan)
        return residuals * weights / (max(solution.sigma0, 1e-9) * np.sqrt(checked)), redundancy

    def variance(self, sigma0: float, damped_only: bool = False) -> TrendVariance:
        root = self.solution.root[:, self.solution.damped if damped_only else slice(None)]
        changes = sigma0 * np.einsum("pmk,pq->mkq", self.modes, root)
        return TrendVariance(self.basis, np.einsum("mkq,nkq->mn", changes, changes))


def design_of(basis: Basis, inputs: Array, modes: Array) -> Array:
    return np.tensordot(basis(inputs), modes, (1, 1)).transpose(0, 2, 1)
