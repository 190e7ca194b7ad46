"""Local corrections that give back to some points what a smooth surface leaves at them.

They are linear in triangles, so marks that disagree make no waves, and they reach no further than
a point's neighbours.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.spatial import Delaunay, cKDTree

from ..correction import Samples
from ..numerics import Array
from ..progress import Progress
from ..storage import stored
from .kernel_surface import KernelSurface
from .tin import Tin, merge_coincident

_NEIGHBOURS = 10
_SUPPORTERS = 2
# A neighbour supports a residual in full once its own accounts for this share of the square.
_FULL_AGREEMENT = 2 / 3
_FENCE_DIRECTIONS = np.exp(2j * np.pi * np.arange(6) / 6)
_FENCE_CLEARANCE = 0.7  # from every mark, as a share of the fence's radius


@stored("pinned_surface")
@dataclass(frozen=True, eq=False)
class PinnedSurface:
    """Passes exactly through the points, whatever the evaluation of the smooth part rounds off."""

    smooth: KernelSurface
    pins: Tin  # of the values themselves

    @classmethod
    def through(cls, samples: Samples, smooth: KernelSurface) -> PinnedSurface:
        return cls(smooth, fenced_tin(samples, np.ones(len(samples.inputs), dtype=bool)))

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

    smooth: KernelSurface
    mending: Tin

    def formula(self, inputs: Array) -> Array:
        return self.smooth.formula(inputs) + self.mending.predict(inputs)

    def predict(self, inputs: Array) -> Array:
        return self.smooth.predict(inputs) + self.mending.predict(inputs)


def agreement(positions: Array, residuals: Array, groups: Array) -> Array:
    """0 to 1: how far two nearby sites show the same residual, which a blunder would not explain.

    A neighbour j supports point i by 1 - |rᵢ - rⱼ|² / |rᵢ|².
    """
    count = min(_NEIGHBOURS + 1, len(positions))
    if count <= _SUPPORTERS:
        return np.zeros(len(positions))
    neighbours = cKDTree(positions).query(positions, count)[1]
    differences = np.square(residuals[:, None] - residuals[neighbours]).sum(axis=2)
    support = 1 - differences / (np.square(residuals).sum(axis=1, keepdims=True) + 1e-30)
    sites = groups[neighbours]
    support[sites == groups[:, None]] = 0
    for _ in range(_SUPPORTERS - 1):
        best = np.take_along_axis(sites, support.argmax(axis=1)[:, None], axis=1)
        support[sites == best] = 0
    return np.clip(support.max(axis=1) / _FULL_AGREEMENT, 0, 1)


def fenced_tin(samples: Samples, wanted: Array) -> Tin:
    """The values of the wanted points, falling to zero at their neighbours or at a fence.

    The samples' other values must be zero.
    """
    marks, merged = merge_coincident(
        replace(samples, values=np.column_stack([samples.values, wanted]))
    )
    values, active = merged[:, :-1], np.flatnonzero(merged[:, -1])
    vertices = np.vstack([marks, _fence(marks, active)])
    triangles = _delaunay(vertices)
    # The triangles about the active marks stay as they are when all other vertices are dropped.
    used = np.unique(triangles[np.isin(triangles, active).any(axis=1)])
    if len(active) < len(marks):
        vertices, values = vertices[used], values[used[used < len(marks)]]
        triangles = _delaunay(vertices)
    zeros = np.zeros((len(vertices) - len(values), values.shape[1]))
    return Tin(vertices, triangles, np.vstack([values, zeros]), len(values))


def fold_corrections(
    residuals: Samples, folds: Array, shares_of: Callable[[Array], Array], progress: Progress
) -> Array:
    """What each point would get from the other folds, if rows gave back `shares_of(rows)`."""
    corrections = np.zeros_like(residuals.values)
    for index, fold in enumerate(labels := np.unique(folds)):
        progress(index / len(labels))
        others, own = np.flatnonzero(folds != fold), folds == fold
        if (shares := shares_of(others)).any():
            given = replace(
                residuals,
                inputs=residuals.inputs[others],
                values=residuals.values[others] * shares[:, None],
                sigma=None,
            )
            corrections[own] = fenced_tin(given, shares > 0).predict(residuals.inputs[own])
    return corrections


def _fence(marks: Array, active: Array) -> Array:
    """Vertices about the active marks, wherever no mark encloses them: at edges and gaps."""
    tree = cKDTree(marks)
    distances, neighbours = tree.query(marks[active], [min(_NEIGHBOURS, len(marks))])
    places = marks @ [1, 1j]
    radii = np.maximum(distances, 1.0)
    bearings = np.exp(1j * np.angle(places[neighbours] - places[active, None]))
    posts = places[active, None] + radii * bearings * _FENCE_DIRECTIONS
    posts = np.stack([posts.real, posts.imag], axis=2)
    return posts[tree.query(posts)[0] > _FENCE_CLEARANCE * radii]


def _delaunay(vertices: Array) -> Array:
    return Delaunay(vertices - vertices.mean(axis=0)).simplices.astype(int)
