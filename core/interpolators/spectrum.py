"""Collocation's covariance as a spectrum: one variance for each of a ladder of lengths."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag
from scipy.spatial import cKDTree

from ..numerics import Array
from .kernels import HirvonenSum

# Places among the variances: those of the lengths, of Gaussian noise, of heavy-tailed noise, and of
# the conformal polynomials.
SIGNAL, PLAIN_NOISE, TAILED_NOISE, CONFORMAL = slice(-3), -3, -2, -1

_LENGTH_RATIO = 3.0
_LONGEST = 10.0  # in units of the points' reach

# What is believed before the points are seen, on natural logarithms of variances.
_SLOPE, _SLOPE_VARIANCE = 1.8, 1.0  # against ln length: 1 is a random walk, 2 a thin plate
_BEND_VARIANCE = 3.0  # the slope's own random walk, per unit of ln length
_JITTER_VARIANCE = 0.3
_LEVEL_VARIANCE = 100.0
# Of the plain and the tailed noise, against the signal at the points' spacing.
_NOISE_LEVELS, _NOISE_VARIANCES = (-3.5, -2.5), (16.0, 4.0)
_CONFORMAL_LEVEL, _CONFORMAL_VARIANCE = -4.0, 9.0  # against the values' own variance


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The lengths, and a Gaussian prior for the logarithms of all the variances.

    The prior is a power law that may bend. A dozen points stay close to it; thousands overrule it.
    Variances are in units of the values' own.
    """

    lengths: Array
    mean: Array
    precision: Array

    @classmethod
    def suiting(cls, positions: Array, reach: float) -> Spectrum:
        spacing, shortest = _spacing_and_shortest(positions, reach)
        count = int(np.ceil(np.log(_LONGEST * reach / shortest) / np.log(_LENGTH_RATIO))) + 1
        lengths = _LONGEST * reach / _LENGTH_RATIO ** np.arange(count)[::-1]
        rungs = np.log(lengths / spacing)
        mean = np.append(_SLOPE * rungs, _NOISE_LEVELS)
        mean -= np.log(np.exp(mean) @ np.append(reach**2 / (reach**2 + lengths**2), [1, 1]))
        covariance = block_diag(_ladder_covariance(rungs), *_NOISE_VARIANCES) + _LEVEL_VARIANCE
        precision = np.linalg.inv(block_diag(covariance, _CONFORMAL_VARIANCE))
        return cls(lengths, np.append(mean, _CONFORMAL_LEVEL), precision)

    def correlations(self, squared_distances: Array) -> Array:
        """(lengths, m, m) Hirvonen's 1 / (1 + r² / length²)."""
        squares = np.square(self.lengths)[:, None, None]
        sums = squares + squared_distances
        return np.divide(squares, sums, out=sums)

    def kernel(self, variances: Array) -> HirvonenSum:
        return HirvonenSum(self.lengths, variances[SIGNAL])


def _spacing_and_shortest(positions: Array, reach: float) -> tuple[float, float]:
    """The usual distance between sites, and the shortest length that the points say anything of."""
    neighbours = min(8, len(positions) - 1)
    distances = cKDTree(positions).query(positions, neighbours + 1)[0]
    spacing = max(np.median(distances[:, -1]) / np.sqrt(neighbours), 1e-4 * reach)
    return spacing, np.clip(np.quantile(distances[:, 1], 0.1), spacing / 300, spacing / 10)


def _ladder_covariance(rungs: Array) -> Array:
    """An uncertain slope, plus an integrated random walk each way from rung zero, plus jitter."""
    products, sizes = np.outer(rungs, rungs), np.abs(rungs)
    shared = np.where(products > 0, np.minimum.outer(sizes, sizes), 0)
    bends = shared**2 * (3 * np.maximum.outer(sizes, sizes) - shared) / 12
    jitter = _JITTER_VARIANCE * np.eye(len(rungs))
    return _SLOPE_VARIANCE * products + _BEND_VARIANCE * bends + jitter
