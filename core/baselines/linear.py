"""The baselines that are linear in their unknowns: each is a set of modes of a polynomial."""

from __future__ import annotations

import math

import numpy as np

from ..numerics import Array
from ..settings import Settings
from . import parameters
from .least_squares import LIKELY_SLOPE, Adjustment, Observations, Solution, design_of, solve
from .trend import Basis, PolynomialTrend


def adjustment_of(
    trend: PolynomialTrend,
    observations: Observations,
    solution: Solution,
    modes: Array,
    naming: parameters.Naming,
) -> Adjustment:
    def named(change: Array) -> list[parameters.Parameter]:
        changed = trend.coefficients + np.tensordot(change, modes, 1)
        return naming(PolynomialTrend(trend.basis, changed))

    def listed() -> tuple[parameters.Parameter, ...]:
        step = 1e-6 * trend.basis.scale
        return parameters.with_deviations(named, solution.root, solution.sigma0, step)

    return Adjustment(trend, observations, solution, trend.basis, modes, listed)


def fit_modes(
    observations: Observations,
    basis: Basis,
    modes: Array,
    firm: int,
    naming: parameters.Naming,
    start: Array | None = None,
) -> Adjustment:
    """`start` holds the coefficients that weak directions are damped towards; by default zeros."""
    start = np.zeros(modes.shape[1:]) if start is None else start
    design = design_of(basis, observations.inputs, modes)
    left = observations.shifts - basis(observations.inputs) @ start
    solution = solve(design, left, observations, firm, LIKELY_SLOPE * basis.scale)
    trend = PolynomialTrend(basis, start + np.tensordot(solution.values, modes, 1))
    return adjustment_of(trend, observations, solution, modes, naming)


def conformal_modes(basis: Basis, degree: int) -> Array:
    """z⁰, i z⁰, z¹, i z¹ and so on, with z = x + i y."""
    modes = []
    for power in range(degree + 1):
        terms = np.array(
            [math.comb(power, y) * 1j**y * (x + y == power) for x, y in basis.powers.tolist()]
        )
        modes += [np.column_stack([turned.real, turned.imag]) for turned in (terms, 1j * terms)]
    return np.array(modes)


def solid_modes(matrix: Array) -> Array:
    """Three shifts, three small rotations and a scale, about a map with this matrix."""
    modes = np.zeros((7, 4, 3))
    modes[:3, 0] = np.eye(3)
    modes[3:6, 1:] = [np.cross(axis, matrix.T) for axis in np.eye(3)]
    modes[6, 1:] = matrix.T
    return modes


def fit_free(
    observations: Observations, degree: int, naming: parameters.Naming, start: Array | None = None
) -> Adjustment:
    """Every coefficient is an unknown. Weak ones are damped towards a similarity or a constant."""
    basis, axes = observations.basis(degree), observations.shifts.shape[1]
    size = len(basis.powers) * axes
    if degree == 0 or axes != 2:
        firm = np.eye(size)[:axes]
    else:
        firm = conformal_modes(basis, 1).reshape(4, size)
    others = np.linalg.svd(firm)[2][len(firm) :]
    modes = np.vstack([firm, others]).reshape(size, -1, axes)
    return fit_modes(observations, basis, modes, len(firm), naming, start)


def translation(observations: Observations, settings: Settings) -> Adjustment:
    return fit_free(observations, 0, parameters.translation)


def polynomial(observations: Observations, settings: Settings) -> Adjustment:
    return fit_free(observations, settings["degree"], parameters.coefficients)


def conformal(observations: Observations, settings: Settings) -> Adjustment:
    basis = observations.basis(settings["degree"])
    modes = conformal_modes(basis, settings["degree"])
    return fit_modes(observations, basis, modes, 4, parameters.coefficients)


def constant(observations: Observations, settings: Settings) -> Adjustment:
    return fit_free(observations, 0, parameters.constant)


def plane(observations: Observations, settings: Settings) -> Adjustment:
    return fit_free(observations, 1, parameters.plane)


def quadratic(observations: Observations, settings: Settings) -> Adjustment:
    return fit_free(observations, 2, parameters.coefficients)


def cubic(observations: Observations, settings: Settings) -> Adjustment:
    return fit_free(observations, 3, parameters.coefficients)
