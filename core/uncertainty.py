"""The radius that holds 95% of a model's errors at a new point."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import fdtri

from .area import ControlArea
from .baselines.trend import TrendVariance
from .numerics import Array
from .storage import stored

CONFIDENCE = 0.95
# From this many errors on, their own 95% quantile is steadier than a bell curve's.
ENOUGH_TO_CALIBRATE = 40
_NEIGHBOURS = 16
# The network's general level counts as this many neighbours.
_GENERAL_WEIGHT = 3.0
_GROWTH_POWER = 1.5
# The trend's misfit is reached anew within the network's length over this.
_AWAY_RATE = 5.0
# A point left out with less than this many median errors is the errors' own tail, not a mistake.
_TAIL = 15.0
_HIGHEST_QUANTILE = 0.98


@stored("uncertainty")
@dataclass(frozen=True, eq=False)
class Uncertainty:
    """radius = factor · √(near + trend + away), each a variance in m² summed over the axes.

    near:  the error among the points. It grows with the distance to the nearest one, and follows
           the size of the neighbours' cross-validated errors.
    trend: the variance of the trend's parameters.
    away:  the distortion that the trend alone leaves, growing outside the control area.
    """

    factor: float
    variance: float
    misfit: float  # the low-order trend's mean squared residual
    trend_variance: TrendVariance
    # What of the trend's variance cross-validation can't see, and so counts inside the area too.
    unseen_variance: TrendVariance
    positions: Array  # (n, 2)
    doubling_distance: float = np.inf  # from a point, at which `variance` has doubled
    roughness: Array | None = None  # (n,) each point's error over the general level

    def radius(self, metres: Array, flat: Array, area: ControlArea) -> Array:
        faded, outside = 1 - area.weight(flat), area.distance(flat)
        unseen = self.unseen_variance(metres)
        trend = unseen + faded * np.maximum(self.trend_variance(metres) - unseen, 0)
        away = faded * max(self.misfit - self.variance, 0)
        beyond = _AWAY_RATE * outside / area.length
        away += self.misfit * beyond * (1 + beyond)
        return self.factor * np.sqrt(self._near(flat) + trend + away)

    def _near(self, flat: Array) -> Array:
        if self.roughness is None and self.doubling_distance == np.inf:
            return np.full(len(flat), self.variance)
        distances, neighbours = self._nearest(flat)
        variances = self.variance * _growth(distances[:, 0], self.doubling_distance)
        if self.roughness is None:
            return variances
        return variances * _local_level(distances, self.roughness[neighbours]) ** 2

    def _nearest(self, flat: Array) -> tuple[Array, Array]:
        count = 1 if self.roughness is None else _NEIGHBOURS
        return self._tree.query(flat, list(range(1, count + 1)))

    @cached_property
    def _tree(self) -> cKDTree:
        return cKDTree(self.positions)

    def calibrated(
        self, errors: Array, gaps: Array, groups: Array, axes: int, left_out: Array
    ) -> Uncertainty:
        """Fitted to cross-validated errors, made at `gaps` from the nearest point of another fold.

        `left_out` are the errors at the blunders.
        """
        errors = np.maximum(errors, 1e-9)
        tail = left_out[left_out < _TAIL * np.median(errors)]
        doubling = _doubling_distance(errors, gaps)
        growth = np.sqrt(_growth(gaps, doubling))
        scaled = errors / growth
        fitted = replace(self, doubling_distance=doubling)
        if len(errors) < ENOUGH_TO_CALIBRATE:
            # Neighbouring errors are alike, so half of them count as free.
            factor = student_factor(axes, axes * len(errors) / 2)
            variance = np.mean(np.square(np.append(scaled, tail / growth.mean())))
            return replace(fitted, factor=factor, variance=float(variance))
        # One wild error must not mark its whole neighbourhood as rough.
        roughness = np.minimum(scaled, np.quantile(scaled, 0.98))
        fitted = replace(fitted, roughness=roughness / roughness.mean())
        distances, neighbours = fitted._nearest(self.positions)
        distances = np.where(groups[neighbours] == groups[:, None], distances[:, -1:], distances)
        ratios = scaled / _local_level(distances, (roughness / roughness.mean())[neighbours])
        level = CONFIDENCE * (1 + (1 + len(tail)) / len(ratios))
        radius = np.quantile(ratios, min(level, _HIGHEST_QUANTILE))
        factor = student_factor(axes, 1e6)
        return replace(fitted, factor=factor, variance=float(radius / factor) ** 2)


def student_factor(axes: int, degrees_of_freedom: float) -> float:
    """The 95% radius over the estimated RMS length: Student's t for one axis, √F for more."""
    return float(np.sqrt(fdtri(axes, degrees_of_freedom, CONFIDENCE)))


def _growth(distances: Array, doubling_distance: float | Array) -> Array:
    return 1 + (distances / doubling_distance) ** _GROWTH_POWER


def _local_level(distances: Array, roughness: Array) -> Array:
    # The farthest neighbour has no weight, so the level doesn't jump where the neighbours change.
    weights = 1 - np.square(distances / np.maximum(distances[:, -1:], 1e-9))
    return ((weights * roughness).sum(axis=1) + _GENERAL_WEIGHT) / (
        weights.sum(axis=1) + _GENERAL_WEIGHT
    )


def _doubling_distance(errors: Array, gaps: Array) -> float:
    """The likeliest, taking errors as heavy-tailed, with a mild preference for the usual gap."""
    octaves = np.arange(-3, 6)
    candidates = max(float(np.mean(gaps)), 1e-3) * 2.0**octaves
    scales = np.sqrt(_growth(gaps, candidates[:, None]))
    cost = (
        2 * len(errors) * (np.log(np.mean(errors / scales, axis=1)) + np.log(scales).mean(axis=1))
    )
    return float(candidates[np.argmin(cost + np.square(octaves - 1) / 4)])
