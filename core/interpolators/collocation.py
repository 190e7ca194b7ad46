"""Least-squares collocation: values = drift + signal + heavy-tailed noise.

The signal's covariance is a sum of Hirvonen functions (`spectrum`), with variances estimated from
the points (`variances`). For east and north the drift includes conformal polynomials, the shape in
which a triangulation gathers its errors of scale and bearing.
"""

from __future__ import annotations

import numpy as np

from ..correction import Learned, Samples
from ..numerics import Array, lengths, rms
from ..progress import Progress
from ..settings import Settings
from .drift import Drift, as_complex, as_real
from .kernel_surface import Equations, PinnedSurface, relative_variances
from .patches import MOST_IN_ONE_PATCH, cover, fold_misses
from .spectrum import CONFORMAL, NOISE, Spectrum
from .variances import Estimate, Field

# The prior standard deviations of z, z², z³ and z⁴, relative to each other.
_CONFORMAL_SIZES = np.array([1.0, 1.0, 0.3, 0.1])
_LEAST_POINTS_FOR_FOLDS = 300
_GROSS = 10.0  # times the median residual
_DOUBTFUL = 10.0  # times the usual noise variance
_SMALLEST_SIZE = 1e-7  # metres


def learn(samples: Samples, settings: Settings, progress: Progress) -> Learned:
    count, columns = samples.values.shape
    values = as_complex(samples.values) if columns == 2 else samples.values
    drift = Drift.at(samples.inputs, len(_CONFORMAL_SIZES) if columns == 2 else 1)
    linear, conformal = _patterns(drift, columns)
    free_basis = np.column_stack([np.ones(count), drift.terms @ linear])
    noise_shape = relative_variances(samples)
    held = np.zeros(count, dtype=bool) if samples.held is None else samples.held

    residuals, size, inflations = _first_look(free_basis, values, noise_shape, held)
    field = Field(
        samples.inputs, residuals / size, noise_shape, held, free_basis, drift.terms @ conformal
    )
    estimate = Estimate(field, Spectrum.suiting(samples.inputs, drift.reach), inflations)
    patches = cover(samples.inputs)
    estimate.refine(patches, progress.between(0, 0.6))

    variances, noise = estimate.variances, estimate.noise()
    kernel = estimate.spectrum.kernel(variances)
    signal = -kernel(np.array([drift.reach**2]))
    plane = _least_squares(free_basis, values, signal + noise)
    priors = np.full(conformal.shape[1], variances[CONFORMAL])
    surface = Equations(samples.inputs, kernel, noise, drift, conformal, priors).surface(
        values - free_basis[:, 1:] @ plane[1:], progress.between(0.6, 0.95), linear @ plane[1:]
    )
    details = _details(estimate, size, drift.reach)
    if settings["exact"]:
        return Learned(PinnedSurface.through(samples, surface), details)
    if samples.folds is None or count < _LEAST_POINTS_FOR_FOLDS:
        return Learned(surface, details)
    misses = fold_misses(
        patches, estimate.misfit_weights, residuals, samples.folds, progress.between(0.95, 1)
    )
    return Learned(surface, details, fold_predictions=samples.values - as_real(misses))


def _patterns(drift: Drift, columns: int) -> tuple[Array, Array]:
    """The linear part of the drift, and the conformal part.

    A large network needs no conformal part: its points pin down every long wave.
    """
    if columns != 2:
        return drift.tilts(), np.empty((2, 0))
    powers = drift.powers() * _CONFORMAL_SIZES
    return powers[:, :1], powers if len(drift.terms) <= MOST_IN_ONE_PATCH else powers[:, :0]


def _least_squares(basis: Array, values: Array, variances: Array) -> Array:
    deviations = np.sqrt(variances)[:, None]
    return np.linalg.lstsq(basis / deviations, values / deviations, rcond=None)[0]


def _first_look(
    basis: Array, values: Array, noise_shape: Array, held: Array
) -> tuple[Array, float, Array]:
    """Residuals from a linear fit that gross errors don't tilt, their size, and first inflations."""
    inflations = np.ones(len(values))
    for _ in range(10):
        variances = inflations * np.maximum(noise_shape, 1)
        residuals = values - basis @ _least_squares(basis, values, variances)
        sizes = lengths(as_real(residuals))
        usual = max(float(np.median(sizes)), _SMALLEST_SIZE)
        inflations = np.where(held, 1, np.maximum(sizes / (_GROSS / 2 * usual), 1) ** 4)
    size = rms(as_real(residuals)[(sizes <= _GROSS * usual) | held])
    return residuals, max(size, _SMALLEST_SIZE), inflations


def _details(estimate: Estimate, size: float, reach: float) -> dict[str, float]:
    variances = estimate.variances
    distances = np.geomspace(1e-6 * reach, 2 * reach, 400)
    semivariances = -estimate.spectrum.kernel(variances)(distances**2)
    return {
        "Noise (m)": float(size * np.sqrt(variances[NOISE])),
        "Correlation length (m)": float(np.interp(semivariances[-1] / 2, semivariances, distances)),
        "Points weighted down": int((estimate.inflations > _DOUBTFUL).sum()),
    }
