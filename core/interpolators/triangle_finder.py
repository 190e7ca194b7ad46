"""Finds each position's triangle by a walk that no other position influences.

SciPy starts each walk where the last one ended, so on a shared side its answer depends on the batch.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..numerics import Array

_OUTSIDE = -1
# Which of two possible sides a walk leaves by. Without a pattern in it, no walk can circle for long.
_COIN_TOSSES = np.random.RandomState(0).rand(1009) < 0.5


class TriangleFinder:
    """For anticlockwise triangles that fill a convex polygon."""

    def __init__(self, vertices: Array, triangles: Array) -> None:
        self._corners = np.ascontiguousarray(vertices[triangles].T)  # (2, 3, t)
        self._neighbours = _neighbours(triangles, len(vertices))
        self._low, self._high = vertices.min(axis=0), vertices.max(axis=0)
        self._cells = int(2 * np.sqrt(len(triangles)))
        self._step = (self._high - self._low) / self._cells
        middles = self._low + (np.indices((self._cells,) * 2).reshape(2, -1).T + 0.5) * self._step
        centroids = cKDTree(self._corners.mean(axis=1).T)
        self._starts = centroids.query(middles, eps=1)[1]

    def find(self, positions: Array) -> tuple[Array, Array]:
        """Triangles (m,) and their corners' shares (3, m), which are zero outside the polygon."""
        found, shares = np.zeros(len(positions), dtype=int), np.zeros((3, len(positions)))
        rows = np.flatnonzero(((positions > self._low) & (positions < self._high)).all(axis=1))
        cells = np.minimum(
            ((positions[rows] - self._low) / self._step).astype(int), self._cells - 1
        )
        current = self._starts[cells[:, 0] * self._cells + cells[:, 1]]
        for step in range(len(self._neighbours) + len(_COIN_TOSSES)):
            if not len(rows):
                break
            areas = self._areas(positions.take(rows, axis=0), current)
            beyond = areas < 0
            arrived = ~beyond.any(axis=0)
            done, areas = rows[arrived], areas[:, arrived]
            found[done] = current[arrived]
            shares[:, done] = areas / np.maximum(areas[0] + areas[1] + areas[2], 1e-300)
            first, last = np.where(beyond[0], 0, 2 - beyond[1]), np.where(beyond[2], 2, beyond[1])
            sides = first if _COIN_TOSSES[step % len(_COIN_TOSSES)] else last
            current = self._neighbours[current, sides]
            walking = ~arrived & (current != _OUTSIDE)
            rows, current = rows[walking], current[walking]
        return found, shares

    def _areas(self, positions: Array, triangles: Array) -> Array:
        """(3, m) twice the area that a position forms with the side opposite each corner.

        The two triangles of a side get the same figure with opposite signs, so there are no gaps.
        """
        x, y = self._corners.take(triangles, axis=2) - positions.T[:, None]
        return np.stack([x[i - 2] * y[i - 1] - x[i - 1] * y[i - 2] for i in range(3)])


def _neighbours(triangles: Array, vertex_count: int) -> Array:
    """(t, 3) the triangle across the side opposite each corner."""
    starts, ends = triangles[:, [1, 2, 0]].ravel(), triangles[:, [2, 0, 1]].ravel()
    sides, reversed_sides = starts * vertex_count + ends, ends * vertex_count + starts
    order = np.argsort(sides)
    matches = order.take(np.searchsorted(sides[order], reversed_sides), mode="clip")
    return np.where(sides[matches] == reversed_sides, matches // 3, _OUTSIDE).reshape(-1, 3)
