"""Error statistics. Residuals are known minus predicted, in metres."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .numerics import Array, lengths, rms
from .storage import stored


@stored("metrics")
@dataclass(frozen=True, eq=False)
class Metrics:
    count: int
    rmse: float  # of the lengths: √(RMSE_E² + RMSE_N²) for positions
    mean_length: float
    worst: float
    # Each of these has one value per axis.
    axis_rmse: Array
    mean_absolute: Array
    mean_bias: Array
    minimum: Array
    maximum: Array
    # 1 - Σ residual² / Σ (difference - mean)², on target - source. Whole coordinates give 1.
    efficiency: Array

    @classmethod
    def of(cls, residuals: Array, differences: Array) -> Metrics | None:
        """None where there is no residual."""
        known = np.isfinite(residuals).all(axis=1)
        if not known.any():
            return None
        residuals, variance = residuals[known], differences[known].var(axis=0)
        sizes, squares = lengths(residuals), np.square(residuals).mean(axis=0)
        return cls(
            len(sizes),
            rms(sizes),
            float(sizes.mean()),
            float(sizes.max()),
            np.sqrt(squares),
            np.abs(residuals).mean(axis=0),
            residuals.mean(axis=0),
            residuals.min(axis=0),
            residuals.max(axis=0),
            1 - squares / np.where(variance > 1e-16, variance, np.nan),
        )
