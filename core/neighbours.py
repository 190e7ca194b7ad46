"""Tests each point against what its trusted neighbours predict, by local kriging."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import chdtri

from .numerics import Array, in_chunks, lengths

_NEIGHBOURS = 14
# Variograms tried: (distance / spacing) ^ power + noise. The last level stands for pure noise.
_POWERS = (1.0, 1.9)
_NOISES = (0.003, 0.03, 0.3, 3.0, 100.0)
_MOSTLY_NOISE = 3.0
_MOST_FOR_CHOOSING = 300
_USUAL_GAP = 1.5  # spacings
_FEW = 10
_LEAST_SHARE = 0.4  # of the median miss


@dataclass(frozen=True, eq=False)
class Verdicts:
    misses: Array  # (n, k) metres from the prediction
    tests: Array  # their lengths in standard deviations
    degrees_of_freedom: float
    worst_nearby: Array  # a mask of the points that no neighbour outdoes
    seconded: Array  # a mask of the points whose miss another one nearby shares

    @property
    def sizes(self) -> Array:
        return lengths(self.misses)


class NeighbourTest:
    def __init__(self, positions: Array, sigma: Array | None, least_sigma: float) -> None:
        distances, nearest = cKDTree(positions).query(positions, 9)
        self.positions = positions / (np.median(distances[:, 4]) / 2 or 1.0)
        self.nearest = nearest[:, 1:]
        self.unit_sigma = 1.0 if sigma is None else float(np.median(sigma))
        self.noise = (
            np.ones(len(positions)) if sigma is None else np.square(sigma / self.unit_sigma)
        )
        self.least_sigma = least_sigma

    def verdicts(self, residuals: Array, trusted: Array, leverage: Array) -> Verdicts:
        axes, neighbours = residuals.shape[1], self._trusted_neighbours(trusted)
        power, noise = self._variogram(residuals, neighbours, np.flatnonzero(trusted))
        misses = in_chunks(
            lambda rows: self._misses(residuals, rows, neighbours[rows], power, noise),
            np.arange(len(residuals)),
            2048,
        )
        sizes = misses[:, 0]
        deviations = np.sqrt(misses[:, 1] + noise * leverage / self.unit_sigma**2)
        ratios = sizes / deviations
        typical = math.sqrt(chdtri(axes, 0.5))  # the median length of a unit normal vector
        general = np.median(ratios[trusted])
        local = np.median(ratios[neighbours[:, :10]], axis=1)
        scales = np.maximum(general, (general + 2 * local) / 3) / typical
        if noise < _MOSTLY_NOISE:
            # Distortion may grow faster than the variogram says, and few points tell little of it.
            gaps = lengths(self.positions[neighbours[:, 0]] - self.positions)
            scales *= np.maximum(gaps / _USUAL_GAP, 1) * (1 + (_FEW / trusted.sum()) ** 2)
        # Beside a close neighbour the variogram may promise more than any survey keeps.
        least = max(self.least_sigma, _LEAST_SHARE * float(np.median(sizes[trusted])))
        tests = sizes / np.maximum(scales * deviations, least)
        # Distortion is shared by the points around; a blunder is not.
        agreeing = np.linalg.norm(residuals[self.nearest] - residuals[:, None], axis=2)
        tests[(agreeing[:, :4] < sizes[:, None] / 3).sum(axis=1) >= 3] = 0
        seconded = (agreeing < sizes[:, None] / 2).any(axis=1)
        worst = ratios >= ratios[neighbours[:, :6]].max(axis=1)
        # A median is about half as efficient as a mean square.
        return Verdicts(misses[:, 2:], tests, axes * (trusted.sum() - 3) / 2, worst, seconded)

    def _trusted_neighbours(self, trusted: Array) -> Array:
        rows = np.flatnonzero(trusted)
        count = min(_NEIGHBOURS + 1, len(rows))
        found = rows[cKDTree(self.positions[rows]).query(self.positions, count)[1]]
        itself = found == np.arange(len(found))[:, None]
        return np.take_along_axis(found, np.argsort(itself, axis=1, kind="stable"), axis=1)[:, :-1]

    def _variogram(self, residuals: Array, neighbours: Array, rows: Array) -> tuple[float, float]:
        """The one under which the trusted points' misses are likeliest, their tails being heavy."""
        reach = lengths(self.positions[rows] - self.positions[rows].mean(axis=0))
        rows = rows[np.argsort(reach)[:: math.ceil(len(rows) / _MOST_FOR_CHOOSING)]]

        def cost(variogram: tuple[float, float]) -> float:
            sizes, variances = self._misses(residuals, rows, neighbours[rows], *variogram).T[:2]
            ratios = sizes / np.sqrt(variances)
            return float(
                np.log(variances).mean() / 2 + np.log(ratios + np.median(ratios) + 1e-12).mean()
            )

        return min(itertools.product(_POWERS, _NOISES), key=cost)

    def _misses(
        self, residuals: Array, rows: Array, neighbours: Array, power: float, noise: float
    ) -> Array:
        """Per row: the miss's length, its variance in the variogram's unit, and the miss."""
        around = (self.positions[neighbours] - self.positions[rows, None]) @ [1, 1j]
        to_point = np.abs(around) ** power
        between = np.abs(around[:, :, None] - around[:, None]) ** power
        # The covariance of each neighbour's difference from the point itself.
        covariance = to_point[:, :, None] + to_point[:, None] - between
        diagonal = np.einsum("nii->ni", covariance)
        diagonal += noise * self.noise[neighbours] + 1e-10 * diagonal
        weights = np.linalg.solve(covariance, np.ones((*neighbours.shape, 1)))[:, :, 0]
        total = weights.sum(axis=1)
        predicted = np.einsum("nj,njk->nk", weights / total[:, None], residuals[neighbours])
        variances = 1 / total + noise * self.noise[rows]
        misses = residuals[rows] - predicted
        return np.column_stack([lengths(misses), variances, misses])
