"""Bursa-Wolf estimated from horizontal positions alone, each taken on its ellipsoid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from ..errors import UnsuitableMethodError
from ..frames import Conversion
from ..numerics import Array, row_product
from ..settings import Settings
from ..storage import stored
from . import parameters
from .least_squares import Adjustment, Observations, solve

# Rotations and scale are solved for as metres at this distance, so that all unknowns are alike.
_EARTH_RADIUS = 6.371e6
_LIKELY_SHIFT = 300.0  # metres: the size of published datum shifts


@stored("ellipsoidal_trend")
@dataclass(frozen=True, eq=False)
class EllipsoidalTrend:
    """Plane at height 0, to XYZ, through matrix and offset, and down to the target's plane."""

    source_to_xyz: Conversion
    target_to_xyz: Conversion
    matrix: Array
    offset: Array

    def moved(self, metres: Array) -> Array:
        xyz = self.source_to_xyz.forward(np.column_stack([metres[:, :2], np.zeros(len(metres))]))
        return row_product(xyz, self.matrix.T) + self.offset

    def shift(self, metres: Array) -> Array:
        return self.target_to_xyz.inverse(self.moved(metres))[:, :2] - metres[:, :2]


def _similarity(values: Array) -> tuple[Array, Array]:
    rotation = Rotation.from_rotvec(values[3:6] / _EARTH_RADIUS).as_matrix()
    return (1 + values[6] / _EARTH_RADIUS) * rotation, values[:3]


def _design(trend: EllipsoidalTrend, inputs: Array) -> Array:
    xyz, to_plane = trend.moved(inputs), trend.target_to_xyz.inverse
    at = to_plane(xyz)
    slopes = np.stack([to_plane(xyz + step) - at for step in np.eye(3)], axis=2)[:, :2]
    turns = np.stack([*(np.cross(axis, xyz) for axis in np.eye(3)), xyz], axis=2) / _EARTH_RADIUS
    return np.concatenate([slopes, slopes @ turns], axis=2)


def seven_parameter_2d(observations: Observations, settings: Settings) -> Adjustment:
    if observations.to_xyz is None:
        raise UnsuitableMethodError("it needs a known CRS on both sides")
    inputs, values = observations.inputs, np.zeros(7)
    trend = EllipsoidalTrend(*observations.to_xyz, *_similarity(values))
    design = _design(trend, inputs)
    if not np.isfinite(design).all() or np.abs(observations.shifts).max() > 20_000:
        raise UnsuitableMethodError("the two sides lie too far apart for a change of datum")
    for _ in range(3):  # the problem is all but linear
        misfit = observations.shifts - trend.shift(inputs)
        solution = solve(design, misfit + design @ values, observations, 0, _LIKELY_SHIFT)
        values = solution.values
        trend = EllipsoidalTrend(*observations.to_xyz, *_similarity(values))

    def listed() -> tuple[parameters.Parameter, ...]:
        named = parameters.with_deviations(
            lambda change: parameters.seven(*_similarity(values + change)),
            solution.root,
            solution.sigma0,
            step=1.0,
        )
        point = solution.sigma0 / np.median(observations.root_weights)
        return parameters.marked_if_diluted(named, point)

    basis = observations.basis(1)
    modes = np.linalg.lstsq(basis(inputs), design.reshape(len(inputs), -1), rcond=1e-6)[0]
    modes = modes.reshape(-1, 2, 7).transpose(2, 0, 1)
    return Adjustment(trend, observations, solution, basis, modes, listed)
