"""Finds each position's triangle by a walk that no other position influences.

SciPy starts each walk where the last one ended, so on a shared side the batch decides its answer.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.spatial import cKDTree

from ..numerics import Array, picked

_NONE = -1
_SLACK = 1e-6  # cells, for rounding
_MOST_PIECES = 60_000
_MASK_SIDE = 512  # cells, at most, of the mask that spares most positions their walk
# Which of two possible sides a walk leaves by. Having no pattern, it lets no walk circle for long.
_COIN_TOSSES = np.random.RandomState(0).rand(1009) < 0.5


class TriangleFinder:
    """For anticlockwise triangles that fill a convex polygon.

    Walks start from a grid over the `busy` positions. None starts far from the `wanted` triangles.
    """

    def __init__(self, vertices: Array, triangles: Array, wanted: Array, busy: Array) -> None:
        self._corners = np.ascontiguousarray(vertices[triangles].T)  # (2, 3, t)
        self._neighbours = _neighbours(triangles, len(vertices))
        coarse = int(2 * np.sqrt(len(triangles))) + 16
        self._fineness = fineness = 1 if wanted.all() else min(max(_MASK_SIDE // coarse, 1), 4)
        step = np.maximum(np.ptp(busy, axis=0), 1.0)[:, None] / (coarse - 4)
        self._side, self._step = coarse * fineness, step / fineness
        self._low = busy.min(axis=0)[:, None] - 2 * step
        self._mask = self._cells_near(_quartered(self._corners[..., wanted], fineness - 1))
        lines = np.asarray(self._mask.reshape(coarse, fineness, coarse, -1).any(axis=1))
        live = np.nonzero(lines.any(axis=2))
        middles = self._low + (np.array(live) + 0.5) * step
        self._starts = np.full((coarse, coarse), _NONE)
        self._starts[live] = cKDTree(self._corners.mean(axis=1).T).query(middles.T, eps=1)[1]

    def find(self, positions: Array) -> Iterator[tuple[Array, Array, Array]]:
        """Lots of rows, with their triangles and the corners' shares (3, m)."""
        xy = np.ascontiguousarray(positions.T)
        columns, lines = self._cells(xy)
        rows = np.flatnonzero(picked(self._mask.ravel(), columns * self._side + lines))
        current = self._starts[columns[rows] // self._fineness, lines[rows] // self._fineness]
        for step in range(len(self._neighbours) + len(_COIN_TOSSES)):
            if not len(rows):
                break
            areas = self._areas(xy.take(rows, axis=1), current)
            beyond = areas < 0
            moving = beyond[0] | beyond[1] | beyond[2]
            done, left = np.flatnonzero(~moving), np.flatnonzero(moving)
            areas, beyond = areas.take(done, axis=1), beyond.take(left, axis=1)
            totals = np.maximum(areas[0] + areas[1] + areas[2], np.finfo(float).tiny)
            yield rows[done], current[done], areas / totals
            if _COIN_TOSSES[step % len(_COIN_TOSSES)]:
                sides = np.where(beyond[0], 0, 2 - beyond[1])
            else:
                sides = np.where(beyond[2], 2, beyond[1])
            current = self._neighbours.take(3 * current[left] + sides)
            inside = current != _NONE
            rows, current = rows[left[inside]], current[inside]

    def _cells(self, xy: Array, slack: float = 0.0) -> Array:
        """Positions off the grid get its nearest cell. Unlike clip, fmax takes NaN there too."""
        places = (xy - (self._low - slack * self._step)) / self._step
        return np.fmin(np.fmax(places, 0), self._side - 1).astype(np.intp)

    def _cells_near(self, corners: Array) -> Array:
        """A mask of the cells that meet the bounding box of any of these triangles."""
        low = self._cells(corners.min(axis=1), -_SLACK)
        high, side = self._cells(corners.max(axis=1), _SLACK) + 1, self._side + 1
        rising = np.concatenate([low[0] * side + low[1], high[0] * side + high[1]])
        falling = np.concatenate([low[0] * side + high[1], high[0] * side + low[1]])
        changes = np.bincount(rising, minlength=side**2) - np.bincount(falling, minlength=side**2)
        return changes.reshape(side, side).cumsum(axis=0).cumsum(axis=1)[:-1, :-1] > 0

    def _areas(self, xy: Array, triangles: Array) -> Array:
        """(3, m) twice the area that a position forms with the side opposite each corner.

        The two triangles of a side get the same figure with opposite signs, so there are no gaps.
        """
        x, y = self._corners.take(triangles, axis=2, mode="wrap") - xy[:, None]
        return np.stack([x[i - 2] * y[i - 1] - x[i - 1] * y[i - 2] for i in range(3)])


def _quartered(corners: Array, times: int) -> Array:
    """The same ground in smaller triangles, whose bounding boxes fit it more closely."""
    for _ in range(times):
        if not 0 < 4 * corners.shape[2] <= _MOST_PIECES:
            break
        pairs = (corners[:, :, None] + corners[:, None]) / 2
        corners = np.concatenate([*pairs.swapaxes(0, 1), pairs[:, [0, 1, 2], [1, 2, 0]]], axis=2)
    return corners


def _neighbours(triangles: Array, vertex_count: int) -> Array:
    """(t, 3) the triangle across the side opposite each corner."""
    starts, ends = triangles[:, [1, 2, 0]].ravel(), triangles[:, [2, 0, 1]].ravel()
    sides, reversed_sides = starts * vertex_count + ends, ends * vertex_count + starts
    order = np.argsort(sides)
    matches = order.take(np.searchsorted(sides[order], reversed_sides), mode="clip")
    return np.where(sides[matches] == reversed_sides, matches // 3, _NONE).reshape(-1, 3)
