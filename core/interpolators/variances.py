"""Estimates collocation's variances, and each point's own noise, from the points.

The variances maximise the restricted likelihood times their prior, by Newton steps with the average
information matrix. Between steps, each point's noise is revised from how far the others miss it.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from ..numerics import Array
from ..progress import Progress
from .drift import as_real, as_type_of
from .patches import Patch, misfit_weights
from .spectrum import CONFORMAL, PLAIN_NOISE, SIGNAL, TAILED_NOISE, Spectrum

_STEPS = 12
_LONGEST_STEP = 1.5
_DAMPING = 0.3
_FREE = 1e6  # the variance of a coefficient that the trend has taken out

# A point's tailed noise variance is the usual one times one of these, with odds that give the
# tails of Student's t with 2.5 degrees of freedom.
_INFLATIONS = 4.0 ** np.arange(20)
_LOG_ODDS = -2.5 / 2 * np.log(_INFLATIONS)


@dataclass(frozen=True, eq=False)
class Field:
    """What the variances are estimated from."""

    positions: Array
    values: Array  # (n, k) real or (n, 1) complex, of about unit size
    noise_shape: Array  # (n,) relative variances, as stated
    held: Array  # (n,)
    free_basis: Array  # (n, q) functions of which the values tell nothing
    conformal_basis: Array  # (n, q) functions whose coefficients share the conformal variance


class Estimate:
    def __init__(self, field: Field, spectrum: Spectrum, inflations: Array) -> None:
        self.field, self.spectrum = field, spectrum
        self.log_variances = spectrum.mean.copy()
        self.inflations = inflations  # (n,) of each point's tailed noise variance
        self._columns = as_real(field.values).shape[1]
        self._latest: tuple[Patch, Array] | None = None

    @property
    def variances(self) -> Array:
        return np.exp(self.log_variances)

    def noise(self, rows: Array | slice = slice(None)) -> Array:
        """The points' noise variances."""
        plain, tailed = self._noises(rows)
        return plain + tailed * self.inflations[rows]

    def usual_noise(self) -> Array:
        """The same without any inflation."""
        return np.add(*self._noises(slice(None)))

    def _noises(self, rows: Array | slice) -> tuple[Array, Array]:
        """The tailed noise has a floor that keeps the equations well conditioned."""
        variances, shape = self.variances, self.field.noise_shape[rows]
        floor = 1e-8 + 1e-12 * variances[SIGNAL].sum()
        return variances[PLAIN_NOISE] * shape, variances[TAILED_NOISE] * shape + floor

    def misfit_weights(self, patch: Patch) -> Array:
        """The patch's matrix P under the present variances."""
        variances, rows = self.variances, patch.rows
        covariance = np.tensordot(variances[SIGNAL], self._correlations(patch), 1)
        covariance[np.diag_indices(len(rows))] += self.noise(rows)
        bases = self.field.free_basis[rows], self.field.conformal_basis[rows]
        priors = np.repeat([_FREE, variances[CONFORMAL]], [basis.shape[1] for basis in bases])
        return misfit_weights(covariance, np.hstack(bases), priors)

    def refine(self, patches: list[Patch], progress: Progress) -> None:
        for step in range(_STEPS):
            self._step(patches, 1.0 if step < _STEPS / 2 else 0.7, progress.step(step, _STEPS))

    def _step(self, patches: list[Patch], boldness: float, progress: Progress) -> None:
        count, size = len(self.inflations), len(self.log_variances)
        gradient, information = np.zeros(size), np.zeros((size, size))
        misses, miss_variances = np.empty(count), np.empty(count)
        for index, patch in enumerate(patches):
            progress(index / len(patches))
            matrix = self.misfit_weights(patch)
            weights = matrix @ self.field.values[patch.rows]
            slopes, curvatures = self._derivatives(patch, matrix, weights)
            gradient += slopes
            information += curvatures
            core = patch.rows[: patch.core]
            miss_variances[core] = 1 / np.maximum(matrix.diagonal().real[: patch.core], 1e-30)
            squares = np.square(as_real(weights[: patch.core])).sum(axis=1)
            misses[core] = squares * miss_variances[core] ** 2
        overlap = sum(len(patch.rows) for patch in patches) / count
        gradient /= overlap
        gradient[TAILED_NOISE] = self._revise_inflations(misses, miss_variances)
        self.log_variances += boldness * self._newton_step(gradient, information / overlap)

    def _derivatives(self, patch: Patch, matrix: Array, weights: Array) -> tuple[Array, Array]:
        """The gradient and the average information with respect to the log variances.

        For the part Cᵢ of the covariance and w = P y, they are (wᴴCᵢw - k tr PCᵢ) / 2 and
        (Cᵢw)ᴴ P (Cⱼw) / 2.
        """
        rows, variances = patch.rows, self.variances
        correlations, conformal = self._correlations(patch), self.field.conformal_basis[rows]
        noises = self.field.noise_shape[rows] * [np.ones(len(rows)), self.inflations[rows]]
        others = [*(noises[..., None] * weights), conformal @ (conformal.conj().T @ weights)]
        signals = as_type_of(weights, correlations @ as_real(weights))
        parts = np.concatenate([signals, others]) * variances[:, None, None]
        traces = np.append(
            correlations.reshape(len(correlations), -1) @ matrix.real.ravel(),
            [*(noises @ matrix.diagonal().real), np.vdot(conformal, matrix @ conformal).real],
        )
        flat = parts.reshape(len(parts), -1).conj()
        gradient = (flat @ weights.ravel()).real - self._columns * variances * traces
        information = (flat @ (matrix @ parts).reshape(len(parts), -1).T).real
        return gradient / 2, information / 2

    def _revise_inflations(self, misses: Array, miss_variances: Array) -> float:
        """Weighs each inflation by how well it explains a point's squared leave-one-out miss.

        Returns the gradient for the tailed noise's log variance under that mixture.
        """
        usual = self._noises(slice(None))[1]
        unexplained = np.maximum(miss_variances - usual * self.inflations, 1e-12)
        own = usual[:, None] * _INFLATIONS
        totals = unexplained[:, None] + own
        surprises = misses[:, None] / totals
        log_odds = _LOG_ODDS - (self._columns * np.log(totals) + surprises) / 2
        log_odds[self.field.held, 1:] = -np.inf
        odds = np.exp(log_odds - log_odds.max(axis=1, keepdims=True))
        odds /= odds.sum(axis=1, keepdims=True)
        # The one variance that pulls the surface as far as the mixture does on average.
        wanted = np.maximum((1 / (odds / totals).sum(axis=1) - unexplained) / usual, 1)
        self.inflations = np.where(self.field.held, 1, self.inflations**0.3 * wanted**0.7)
        return float((odds * own / totals * (surprises - self._columns)).sum() / 2)

    def _newton_step(self, gradient: Array, information: Array) -> Array:
        prior = self.spectrum
        curvature = information + prior.precision + _DAMPING * np.eye(len(gradient))
        pull = prior.precision @ (self.log_variances - prior.mean)
        step = np.linalg.solve(curvature, gradient - pull)
        return step / max(1, np.abs(step).max() / _LONGEST_STEP)

    def _correlations(self, patch: Patch) -> Array:
        if self._latest is None or self._latest[0] is not patch:
            places = self.field.positions[patch.rows]
            self._latest = patch, self.spectrum.correlations(cdist(places, places, "sqeuclidean"))
        return self._latest[1]
