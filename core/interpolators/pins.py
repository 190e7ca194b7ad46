"""Local corrections that give back to some points what a smooth surface leaves at them.

They are linear in triangles, so marks that disagree make no waves, and within the network they
reach no further than a point's neighbours.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import cKDTree

from ..correction import Samples
from ..numerics import Array, lengths
from ..storage import stored
from .kernel_sum import KernelSum
from .tin import Tin, triangulate
from .validation import require_same_columns

_NEIGHBOURS = 10
# Shares of a point's residual from which a neighbour supports it in full.
_FULL_SIDING, _FULL_MISFIT = 2 / 3, 1 / 2
_BY_CHANCE = 0.2  # the support that counts for nothing
_MOSTLY_CLEARED = (0.5, 0.75)  # shares of the doubtful points, between which trust sets in


@stored("pinned_surface")
@dataclass(frozen=True, eq=False)
class PinnedSurface:
    """Passes exactly through the points, whatever the evaluation of the smooth part rounds off."""

    smooth: KernelSum
    pins: Tin  # of the values themselves

    def __post_init__(self) -> None:
        require_same_columns(self.smooth.weights, self.pins.values)

    @classmethod
    def through(cls, samples: Samples, smooth: KernelSum) -> PinnedSurface:
        return cls(smooth, triangulate(samples.inputs, samples.values, samples.sigma))

    def formula(self, inputs: Array) -> Array:
        return self.smooth.formula(inputs) + self.pins.less(self.smooth.formula).predict(inputs)

    def predict(self, inputs: Array) -> Array:
        return self.smooth.predict(inputs) + self._remainder.predict(inputs)

    @cached_property
    def _remainder(self) -> Tin:
        return self.pins.less(self.smooth.predict)


@stored("mended_surface")
@dataclass(frozen=True, eq=False)
class MendedSurface:
    """A smooth surface, plus the steps and local shifts that it could not follow."""

    smooth: KernelSum
    mending: Tin

    def __post_init__(self) -> None:
        require_same_columns(self.smooth.weights, self.mending.values)

    def formula(self, inputs: Array) -> Array:
        return self.smooth.formula(inputs) + self.mending.predict(inputs)

    def predict(self, inputs: Array) -> Array:
        return self.smooth.predict(inputs) + self.mending.predict(inputs)


def support(
    positions: Array, values: Array, residuals: Array, groups: Array, doubt: Array
) -> Array:
    """0 to 1: how far the sites nearby show that a point's residual is no error of its own.

    Two must have values that side with the point against the surface. As a slope alone does that,
    two must also be missed by a like amount, as they are on both sides of a step. In a survey where
    most of the doubtful points are cleared in this way, one site that sides with a point will do.
    Any mark at its own site that sides with the surface overrules them all.
    """
    count = min(_NEIGHBOURS + 1, len(positions))
    neighbours = cKDTree(positions).query(positions, np.arange(count) + 1)[1]
    sizes = np.maximum(lengths(residuals), 1e-12)[:, None]
    siding = 1 + np.einsum("njk,nk->nj", values[neighbours] - values[:, None], residuals) / sizes**2
    misfit = sizes[neighbours, 0] / sizes
    one_siding, two_siding = _best_two(siding / _FULL_SIDING, groups, neighbours)
    two_missed = _best_two(misfit / _FULL_MISFIT, groups, neighbours)[1]
    cleared = np.interp(two_siding * two_missed, (_BY_CHANCE, 1), (0, 1))
    trust = np.interp(doubt @ cleared / (doubt.sum() + 1), _MOSTLY_CLEARED, (0, 1))
    at_its_site = np.where(groups[neighbours] == groups[:, None], siding / _FULL_SIDING, 1)
    return (cleared + (1 - cleared) * trust * one_siding) * np.clip(at_its_site.min(axis=1), 0, 1)


def _best_two(scores: Array, groups: Array, neighbours: Array) -> tuple[Array, Array]:
    """The scores, from 0 to 1, of the two best other sites. A site counts once."""
    sites = groups[neighbours]
    scores = np.where(sites == groups[:, None], 0, np.clip(scores, 0, 1))
    best = np.take_along_axis(sites, scores.argmax(axis=1)[:, None], axis=1)
    return scores.max(axis=1), np.where(sites == best, 0, scores).max(axis=1)


def mending(positions: Array, amounts: Array) -> Tin:
    """The TIN of these amounts, without the points that are far from any that isn't zero."""
    whole = triangulate(positions, amounts)
    used = np.unique(whole.triangles[whole.sloping])
    used = used[used < whole.marks]
    if len(used) in (0, whole.marks):
        return whole
    return triangulate(whole.vertices[used], whole.values[used])
