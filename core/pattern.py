"""Tests whether a baseline's residuals are noise, or alike at points that are near each other."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from .baselines.least_squares import Adjustment, design_of
from .numerics import Array

# The alternative: a linear variogram, with noise of this share of the signal.
_NOISE_SHARE = 0.1
_DRAWS = 2000


def chance_of_pattern(adjustment: Adjustment, positions: Array, rows: Array) -> float:
    """How often pure noise would look as smooth as the residuals of these rows do.

    This is the point-optimal invariant test: the ratio of the residuals' squares under the
    alternative to those under noise. Its null distribution depends on the geometry alone.
    """
    observations = adjustment.observations.subset(rows)
    design = design_of(adjustment.basis, observations.inputs, adjustment.modes)
    _, axes, unknowns = design.shape
    weights = np.repeat(observations.root_weights, axes)[:, None]
    if len(weights) < unknowns + 2:
        return 1.0
    free = np.linalg.qr(weights * design.reshape(-1, unknowns), "complete")[0][:, unknowns:]
    free = weights * free
    signal = -np.kron(cdist(positions[rows], positions[rows]), np.eye(axes))
    variances, directions = np.linalg.eigh(free.T @ signal @ free)
    seen = adjustment.residuals[rows].ravel() @ free @ directions
    if not (seen.any() and variances.mean() > 0):
        return 1.0
    noise = np.random.RandomState(0).normal(size=(_DRAWS, len(seen)))
    squares = np.square(np.vstack([seen, noise]))
    ratios = squares @ (1 / (variances / variances.mean() + _NOISE_SHARE)) / squares.sum(axis=1)
    return float(np.mean(ratios <= ratios[0]))
