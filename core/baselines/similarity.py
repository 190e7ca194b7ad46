"""Helmert, rigid and Bursa-Wolf transformations, in closed form for any rotation."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np
from scipy.spatial.transform import Rotation

from ..numerics import Array
from ..settings import Settings
from . import parameters
from .least_squares import LIKELY_SLOPE, Adjustment, Observations, design_of, solve
from .linear import adjustment_of, conformal_modes, fit_modes, solid_modes
from .trend import Basis, PolynomialTrend


def helmert(observations: Observations, settings: Settings) -> Adjustment:
    basis = observations.basis(1)
    return fit_modes(observations, basis, conformal_modes(basis, 1), 2, parameters.plane_similarity)


def rigid(observations: Observations, settings: Settings) -> Adjustment:
    if observations.inputs.shape[1] == 3:
        return _solid(observations, False, partial(parameters.bursa_wolf, scaled=False))
    basis = observations.basis(1)
    matrix = _procrustes(observations, basis, scaled=False)
    turn = np.vstack([[0, 0], matrix.T @ [[0, 1], [-1, 0]]])
    modes = np.array([*conformal_modes(basis, 0), turn])
    trend = _trend(observations, basis, matrix)
    residuals = observations.shifts - trend.shift(observations.inputs)
    solution = solve(design_of(basis, observations.inputs, modes), residuals, observations, 2, 1.0)
    naming = partial(parameters.plane_similarity, scaled=False)
    return adjustment_of(trend, observations, solution, modes, naming)


def bursa_wolf(observations: Observations, settings: Settings) -> Adjustment:
    adjustment = _solid(observations, True, parameters.bursa_wolf)
    point = adjustment.solution.sigma0 / np.median(observations.root_weights)
    return replace(
        adjustment, parameters=lambda: parameters.marked_if_diluted(adjustment.parameters(), point)
    )


def molodensky_badekas(observations: Observations, settings: Settings) -> Adjustment:
    return _solid(observations, True, parameters.molodensky_badekas)


def _procrustes(observations: Observations, basis: Basis, scaled: bool) -> Array:
    """The rotation, times a scale, that best takes the centred source onto the centred target."""
    weights = observations.root_weights**2
    source = observations.inputs - basis.origin
    target = source + observations.shifts - np.average(observations.shifts, 0, weights)
    u, singular, vt = np.linalg.svd((target.T * weights) @ source)
    signs = np.ones(len(singular))
    signs[-1] = np.sign(np.linalg.det(u @ vt))
    spread = weights @ np.square(source).sum(axis=1)
    return (singular @ signs / spread if scaled and spread else 1.0) * (u * signs) @ vt


def _trend(observations: Observations, basis: Basis, matrix: Array) -> PolynomialTrend:
    shift = np.average(observations.shifts, 0, observations.root_weights**2)
    slopes = (matrix - np.eye(len(matrix))).T * basis.scale
    return PolynomialTrend(basis, np.vstack([shift, slopes]))


def _solid(observations: Observations, scaled: bool, naming: parameters.Naming) -> Adjustment:
    basis = observations.basis(1)
    matrix = _procrustes(observations, basis, scaled)
    modes = solid_modes(matrix)[: 6 + scaled]
    design = design_of(basis, observations.inputs, modes)
    residuals = observations.shifts - _trend(observations, basis, matrix).shift(observations.inputs)
    # The roll about a corridor is barely determined. Stating the whole rotation as the unknown lets
    # the solver damp it towards none; elsewhere the solver gives back the same rotation.
    whole = np.zeros(len(modes))
    whole[3:6] = Rotation.from_matrix(_procrustes(observations, basis, False)).as_rotvec()
    whole *= basis.scale
    solution = solve(
        design, residuals + design @ whole, observations, 3, LIKELY_SLOPE * basis.scale
    )
    if solution.damped.any():
        undone = (solution.values - whole)[3:6] / basis.scale
        matrix = Rotation.from_rotvec(undone).as_matrix() @ matrix
    return adjustment_of(_trend(observations, basis, matrix), observations, solution, modes, naming)
