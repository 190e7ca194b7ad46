"""Scalings of a network's inputs and outputs: ours, and the eight of Cakir and Konakoglu (2019)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .numerics import Array, rms
from .storage import stored

# These leave values in a sliver far from zero (0.99 to 1, say), or at any size at all.
UNCENTRED = ("maximize", "median", "statistical_column", "tanh")

_BELOW_ONE = 1 - 1e-12


@stored("normalizer")
@dataclass(frozen=True, eq=False)
class Normalizer:
    """x' = gain · z + shift for each column, where z = (x - centre) / divisor or its tanh."""

    centre: Array
    divisor: Array
    gain: Array
    shift: Array
    squashed: bool = False

    def forward(self, values: Array) -> Array:
        scaled = (values - self.centre) / self.divisor
        if self.squashed:
            np.tanh(scaled, out=scaled)
        return scaled * self.gain + self.shift

    def inverse(self, normalized: Array) -> Array:
        scaled = (normalized - self.shift) / self.gain
        if self.squashed:
            scaled = np.clip(scaled, -_BELOW_ONE, _BELOW_ONE)
            np.arctanh(scaled, out=scaled)
        return scaled * self.divisor + self.centre

    @property
    def units(self) -> Array:
        """Metres per normalised unit in each column, at the centre."""
        return np.abs(self.divisor / self.gain)

    def recentred(self, values: Array, tied: int) -> Normalizer:
        """The same, then centred and brought to unit size; the first `tied` columns as one."""
        second = fit_normalizer("isotropic", self.forward(values), tied)
        shift = (self.shift - second.centre) / second.divisor
        return replace(self, gain=self.gain / second.divisor, shift=shift)


def fit_normalizer(
    name: str, values: Array, tied: int = 2, limits: tuple[float, float] = (-1.0, 1.0)
) -> Normalizer:
    """The normaliser `name` from the statistics of (n, k) `values`.

    `isotropic` gives the first `tied` columns one scale. `min_max` maps onto `limits`.
    """
    zero = np.zeros(values.shape[1])
    mean = values.mean(axis=0)
    deviation = values.std(axis=0, ddof=min(1, len(values) - 1))
    gain, shift = 1.0, 0.0
    if name == "isotropic":
        centre, divisor = mean, deviation.copy()
        divisor[:tied] = rms(deviation[:tied])
    elif name == "maximize":
        centre, divisor = zero, values.max(axis=0)
    elif name == "min_max":
        centre, divisor = (values.min(axis=0) + values.max(axis=0)) / 2, np.ptp(values, axis=0)
        gain, shift = limits[1] - limits[0], (limits[0] + limits[1]) / 2
    elif name == "z_score":
        centre, divisor = mean, deviation
    elif name == "median":
        centre, divisor = zero, np.median(values, axis=0)
    elif name == "median_mad":
        centre = np.median(values, axis=0)
        divisor = np.median(np.abs(values - centre), axis=0)
    elif name == "mean_mad":
        centre, divisor = mean, np.abs(values - mean).mean(axis=0)
    elif name == "statistical_column":
        centre = divisor = np.linalg.norm(values, axis=0)
        gain = 0.1
    elif name == "tanh":
        centre, divisor, gain, shift = mean, 100 * deviation, 0.5, 0.5
    else:
        raise KeyError(name)

    # A divisor that is zero but for rounding gives way to the column's deviation, or else to 1.
    rounding = np.maximum(1e-13 * np.abs(values).max(axis=0), 1e-100)
    substitute = np.where(deviation > rounding, deviation, 1.0)
    usable = np.abs(divisor) > np.maximum(rounding, 1e-9 * deviation)
    divisor = np.where(usable, divisor, substitute)
    return Normalizer(centre, divisor, zero + gain, zero + shift, name == "tanh")
