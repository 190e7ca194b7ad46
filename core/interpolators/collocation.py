"""Least-squares collocation: values = drift + signal + Gaussian and heavy-tailed noise.

The signal's covariance is a sum of Hirvonen functions (`spectrum`), with variances estimated from
the points (`variances`). For east and north the drift includes conformal polynomials, the shape in
which a triangulation gathers its errors of scale and bearing. Where neighbours agree on what looks
like noise, as along a step between two adjustments, it is given back to them (`pins`).
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..correction import Learned, Samples, Surface
from ..numerics import Array, lengths, rms
from ..progress import Progress
from ..settings import Settings
from .drift import Drift, as_complex, as_real
from .equations import Equations, relative_variances
from .kernel_sum import KernelSum
from .patches import MOST_IN_ONE_PATCH, cover, without_folds
from .pins import MendedSurface, PinnedSurface, mending, support
from .spectrum import CONFORMAL, Spectrum
from .tin import triangulate
from .variances import Estimate, Field

# The prior standard deviations of z², z³ and z⁴, relative to each other.
_CONFORMAL_SIZES = np.array([1.0, 0.3, 0.1])
# From here on, tuning on all points flatters the cross-validated error by too little to measure.
_LEAST_POINTS_FOR_FOLDS = 300
_GROSS = 5.0  # times the median residual from a linear fit
_DOUBTFUL = 10.0  # times the usual noise variance
_SMALLEST_SIZE = 1e-7  # metres


def learn(samples: Samples, settings: Settings, progress: Progress) -> Learned:
    problem = _Problem.of(samples)
    estimate, size = problem.first_estimate()
    patches = cover(samples.inputs)
    estimate.refine(patches, progress.between(0, 0.55))
    smooth = problem.solve(estimate, progress.between(0.55, 0.8))
    # At a point the surface falls short by exactly its noise variance times its weight.
    noise, excess = estimate.noise()[:, None], estimate.noise() / estimate.usual_noise()
    residuals = noise * smooth.weights
    giving_back = _GivingBack(samples, excess, settings["exact"])
    shares = giving_back.shares(residuals, np.arange(len(residuals)))
    details = _details(estimate, size, problem.drift.reach, shares)
    learned = Learned(giving_back.surface(smooth, residuals * shares[:, None]), details)
    folds, values = samples.folds, size * estimate.field.values
    if folds is None or len(folds) < _LEAST_POINTS_FOR_FOLDS:
        return learned
    misses, weights = without_folds(
        patches, estimate.misfit_weights, values, folds, progress.between(0.8, 0.9)
    )
    predictions = samples.values - as_real(misses)
    for fold, own_weights in enumerate(weights):
        progress(0.9 + 0.1 * fold / len(weights))
        predictions[folds == fold] += giving_back.held_out(
            noise * as_real(own_weights), folds == fold
        )
    return replace(learned, fold_predictions=predictions)


@dataclass(frozen=True, eq=False)
class _Problem:
    samples: Samples
    values: Array  # east and north as one complex column; anything else as it is
    drift: Drift
    linear: Array  # patterns of the drift
    conformal: Array

    @classmethod
    def of(cls, samples: Samples) -> _Problem:
        if samples.values.shape[1] != 2:
            drift = Drift.at(samples.inputs)
            return cls(samples, samples.values, drift, drift.tilts(), np.empty((2, 0)))
        drift = Drift.at(samples.inputs, 1 + len(_CONFORMAL_SIZES))
        linear, conformal = np.hsplit(drift.powers(), [1])
        # A large network needs no conformal part: its points pin down every long wave.
        is_small = len(samples.inputs) <= MOST_IN_ONE_PATCH
        conformal = conformal * _CONFORMAL_SIZES if is_small else conformal[:, :0]
        return cls(samples, as_complex(samples.values), drift, linear, conformal)

    @property
    def linear_basis(self) -> Array:
        return np.column_stack([np.ones(len(self.values)), self.drift.terms @ self.linear])

    def first_estimate(self) -> tuple[Estimate, float]:
        """The prior, with gross errors weighted down; and the size in metres that is its unit."""
        positions, basis = self.samples.inputs, self.linear_basis
        held = np.zeros(len(positions), bool) if self.samples.held is None else self.samples.held
        stated, inflations = relative_variances(self.samples), np.ones(len(positions))
        for _ in range(10):
            coefficients = _least_squares(basis, self.values, inflations * np.maximum(stated, 1))
            residuals: Array = self.values - basis @ coefficients
            sizes = lengths(as_real(residuals))
            excess = sizes / (_GROSS * max(float(np.median(sizes)), _SMALLEST_SIZE))
            inflations = np.where(held, 1, np.maximum(excess, 1) ** 4)
        size = max(rms(as_real(residuals)[(excess <= 2) | held]), _SMALLEST_SIZE)
        conformal_basis = self.drift.terms @ self.conformal
        field = Field(positions, residuals / size, stated, held, basis, conformal_basis)
        return Estimate(field, Spectrum.suiting(positions, self.drift.reach), inflations), size

    def solve(self, estimate: Estimate, progress: Progress) -> KernelSum:
        variances = estimate.variances
        patterns = self.linear, self.conformal
        priors = np.repeat([np.inf, variances[CONFORMAL]], [each.shape[1] for each in patterns])
        kernel, noise = estimate.spectrum.kernel(variances), estimate.noise()
        equations = Equations(
            self.samples.inputs, kernel, noise, self.drift, np.hstack(patterns), priors
        )
        return equations.surface(self.values, progress)


@dataclass(frozen=True, eq=False)
class _GivingBack:
    """Decides how much each point gets back of what the smooth surface leaves there."""

    samples: Samples
    excess: Array  # each point's noise variance over the usual one
    exact: bool

    def shares(self, residuals: Array, rows: Array) -> Array:
        """For these points, with no others to go by."""
        if self.exact:
            return np.ones(len(rows))
        doubt = np.maximum(1 - _DOUBTFUL / self.excess[rows], 0)
        if not doubt.any():
            return doubt
        inputs, values, groups = self.samples.inputs, self.samples.values, self.samples.groups
        return doubt * support(inputs[rows], values[rows], residuals[rows], groups[rows], doubt)

    def held_out(self, residuals: Array, out: Array) -> Array | float:
        """What the points of this mask get from the residuals of the others."""
        others, inputs = np.flatnonzero(~out), self.samples.inputs
        amounts = residuals[others] * self.shares(residuals, others)[:, None]
        return triangulate(inputs[others], amounts).predict(inputs[out]) if amounts.any() else 0.0

    def surface(self, smooth: KernelSum, amounts: Array) -> Surface:
        if self.exact:
            return PinnedSurface.through(self.samples, smooth)
        if not amounts.any():
            return smooth
        return MendedSurface(smooth, mending(self.samples.inputs, amounts))


def _least_squares(basis: Array, values: Array, variances: Array) -> Array:
    deviations = np.sqrt(variances)[:, None]
    return np.linalg.lstsq(basis / deviations, values / deviations, rcond=None)[0]


def _details(estimate: Estimate, size: float, reach: float, shares: Array) -> dict[str, float]:
    """The correlation length is where the semivariance is half of that across the whole area."""
    variances = estimate.variances
    distances = np.geomspace(1e-6 * reach, 2 * reach, 400)
    semivariances = -estimate.spectrum.kernel(variances)(distances**2)
    noise, usual = estimate.noise(), estimate.usual_noise()
    doubtful = noise > _DOUBTFUL * usual
    typical = np.mean(np.where(doubtful, usual, noise) / estimate.field.noise_shape)
    return {
        "Noise (m)": float(size * np.sqrt(typical)),
        "Correlation length (m)": float(np.interp(semivariances[-1] / 2, semivariances, distances)),
        "Points weighted down": int((doubtful & (shares < 0.5)).sum()),
    }
