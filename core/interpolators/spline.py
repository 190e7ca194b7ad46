"""The smoothing thin-plate spline: the least bent surface for its misfit at the points."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
from scipy.spatial.distance import cdist

from ..correction import Learned, Samples
from ..numerics import Array, lengths
from ..progress import Progress
from ..settings import Settings
from .drift import Drift
from .equations import Equations, relative_variances
from .kernels import ThinPlate
from .patches import MOST_IN_ONE_PATCH, Patch, cover, without_folds
from .pins import PinnedSurface

# Noise variances to try, in the kernel's units: up to a bare plane. The first only keeps the
# equations of coincident marks solvable.
_SMOOTHINGS = np.geomspace(1e-12, 1e2, 113)


def learn(samples: Samples, settings: Settings, progress: Progress) -> Learned:
    drift = Drift.at(samples.inputs)
    # From about this length on, the kernel is a valid covariance even without a free plane.
    radius = max(lengths(samples.inputs - drift.centre).max(), drift.reach)
    kernel, tilts = ThinPlate(8 * radius), drift.tilts()
    free = np.full(tilts.shape[1], np.inf)
    equations = Equations(samples.inputs, kernel, relative_variances(samples), drift, tilts, free)
    patches = [patch for patch in cover(samples.inputs) if patch.core]
    if settings["exact"]:
        equations = _scaled(equations, _SMOOTHINGS[0])
        surface = equations.surface(samples.values, progress.between(0, 0.8))
        learned = Learned(PinnedSurface.through(samples, surface))
    else:
        smoothing, noise = _likeliest(equations, samples.values, patches, progress.between(0, 0.3))
        equations = _scaled(equations, smoothing)
        surface = equations.surface(samples.values, progress.between(0.3, 0.8))
        learned = Learned(surface, {"Noise (m)": noise})
    if samples.folds is None or len(samples.inputs) <= MOST_IN_ONE_PATCH:
        return learned
    misses, _ = without_folds(
        patches,
        lambda patch: _misfit_weights(equations, patch),
        samples.values,
        samples.folds,
        progress.between(0.8, 1),
    )
    return replace(learned, fold_predictions=samples.values - misses)


def _scaled(equations: Equations, smoothing: float) -> Equations:
    return replace(equations, noise=smoothing * equations.noise)


def _likeliest(
    equations: Equations, values: Array, patches: list[Patch], progress: Progress
) -> tuple[float, float]:
    """The smoothing λ of greatest restricted likelihood, and the noise in metres that it implies.

    With eigenvalues e and the values' squared components s along their vectors, λ minimises
    mean ln(e + λ) + ln mean(s / (e + λ)).
    """
    logs, misfits, count = np.zeros_like(_SMOOTHINGS), np.zeros_like(_SMOOTHINGS), 0
    for index, patch in enumerate(patches):
        progress(index / len(patches))
        contrasts, bending = _bending(equations, patch)
        eigenvalues, vectors = np.linalg.eigh(bending)
        squares = np.square(vectors.T @ (contrasts.T @ values[patch.rows])).mean(axis=1)
        variances = np.maximum(eigenvalues, 0)[:, None] + _SMOOTHINGS
        logs += np.log(variances).sum(axis=0)
        misfits += squares @ (1 / variances)
        count += len(squares)
    if not misfits.all():
        return float(_SMOOTHINGS[-1]), 0.0
    # Where the points can't tell, as with one degree of freedom, the least smoothing wins.
    costs = logs + count * np.log(misfits)
    best = np.argmax(costs <= costs.min() + 0.01)
    return float(_SMOOTHINGS[best]), float(np.sqrt(_SMOOTHINGS[best] * misfits[best] / count))


def _bending(equations: Equations, patch: Patch) -> tuple[Array, Array]:
    """Combinations Q of the values, of unit noise and blind to the plane; and QᵀKQ."""
    places = equations.positions[patch.rows]
    deviations = np.sqrt(equations.noise[patch.rows, None])
    drift = Drift.at(places)
    plane = np.column_stack([np.ones(len(places)), drift.terms @ drift.tilts()])
    contrasts = np.linalg.qr(plane / deviations, "complete")[0][:, plane.shape[1] :] / deviations
    kernel = equations.kernel(cdist(places, places, "sqeuclidean"))
    return contrasts, contrasts.T @ kernel @ contrasts


def _misfit_weights(equations: Equations, patch: Patch) -> Array:
    contrasts, bending = _bending(equations, patch)
    return contrasts @ np.linalg.solve(bending + np.eye(len(bending)), contrasts.T)
