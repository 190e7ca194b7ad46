"""Triangles that are halved, longest side first, until they follow a field closely enough.

Halving keeps every old edge. So the mesh starts from the fit points' own triangles: a cusp then
sits on a vertex and a TIN's crease on an edge, and neither costs anything.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import Delaunay

from ..interpolators.tin import Tin
from ..numerics import Array
from ..progress import Progress
from .accuracy import Goal
from .fields import Field

# Shares of the three corners: the middles of the sides, and a place towards each corner.
_PROBES = np.vstack([(1 - np.eye(3)) / 2, (1 + 3 * np.eye(3)) / 6])
# A triangle is kept up to this many times the RMS wanted; most end well below that.
_LARGEST_OVER_RMS = 1.6
# Halfway through the fade, where the model is far less certain, this much more is allowed.
_LOOSER_OUTSIDE = 6.0
_SHORTEST_SIDE = 0.01  # metres
_MOST_ROUNDS = 120


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array  # (n, 2) in the file's coordinates
    shifts: Array  # (n, k)
    triangles: Array  # (t, 3), anticlockwise


def refined(
    field: Field, box: tuple[Array, Array], goal: Goal, most: int, progress: Progress
) -> Mesh:
    """At most `most` vertices, unless the fit points alone are more. Shifts may be NaN."""
    mesh = _first(field, box)
    # What is required comes first, and a closer aim gets the vertices that are left.
    goals = list(dict.fromkeys([goal.required(), goal]))
    for index, each in enumerate(goals):
        mesh = _halved(field, mesh, each, most, progress.step(index, len(goals)))
    return mesh


def _halved(field: Field, mesh: Mesh, goal: Goal, most: int, progress: Progress) -> Mesh:
    excess = _excess(field, mesh, mesh.triangles, goal)
    for done in range(_MOST_ROUNDS):
        progress(max(done / (done + 15), min(len(mesh.vertices) / most, 1)))
        room = most - len(mesh.vertices)
        count = min(int((excess > 1).sum()), room // 2, max(len(excess) // 3, 500))
        while count > 0:
            split = _split(mesh, np.argpartition(-excess, count - 1)[:count], field.units[:2])
            if len(split[0]) <= room:
                break
            count //= 2
        if count <= 0 or room < most / 100:
            break
        middles, kept, children = split
        mesh = Mesh(
            np.vstack([mesh.vertices, middles]),
            np.vstack([mesh.shifts, field.shifts(middles)]),
            np.vstack([mesh.triangles[kept], children]),
        )
        excess = np.concatenate([excess[kept], _excess(field, mesh, children, goal)])
    return mesh


def surrounded(vertices: Array, triangles: Array, factor: float) -> tuple[Array, Array]:
    """A convex mesh with a ring of triangles around it, which makes it `factor` times as wide."""
    sides = np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2).reshape(-1, 2)
    keys = sides @ [[len(vertices), 1], [1, len(vertices)]]
    start, end = sides[~np.isin(keys[:, 0], keys[:, 1])].T
    rim = np.union1d(start, end)
    far_start, far_end = len(vertices) + np.searchsorted(rim, [start, end])
    centre = (vertices[rim].min(axis=0) + vertices[rim].max(axis=0)) / 2
    ring = map(np.column_stack, [(start, far_start, far_end), (start, far_end, end)])
    far = centre + factor * (vertices[rim] - centre)
    return np.vstack([vertices, far]), np.vstack([triangles, *ring])


def _first(field: Field, box: tuple[Array, Array]) -> Mesh:
    (low, high), tin = box, _tin_within(field.parts[0].correction)
    corners = np.array([low, [high[0], low[1]], high, [low[0], high[1]]])
    if tin is not None and not field.turn and len(field.parts) == 1:
        # Its slivers and its skirt are creases that no new triangulation would keep.
        vertices, triangles = field.place_flat(tin.vertices), tin.triangles
        if np.isfinite(vertices).all():
            while Delaunay(vertices - low).find_simplex(corners - low).min() < 0:
                vertices, triangles = surrounded(vertices, triangles, 1.5)
            return Mesh(vertices, field.shifts(vertices), triangles)
    marks = [p.uncertainty.positions for p in field.parts if p.correction and p.uncertainty]
    flat = np.vstack([np.empty((0, 2)), *marks])
    flat = flat[np.unique(flat.round(3), axis=0, return_index=True)[1]]
    vertices = np.vstack([corners, field.place_flat(flat)])
    flat = np.vstack([field.flat_of(corners), flat])
    triangles = Delaunay(flat - flat.mean(axis=0)).simplices
    return Mesh(vertices, field.shifts(vertices), triangles.astype(np.int64))


def _tin_within(surface: object) -> Tin | None:
    """The surface itself, or the triangles that it adds to a smooth part."""
    pieces = (surface, *getattr(surface, "__dict__", {}).values())
    return next((piece for piece in pieces if isinstance(piece, Tin)), None)


def _sides(corners: Array, units: Array) -> Array:
    """(t, 3) metres. Side i runs from corner i to the next."""
    return np.linalg.norm((np.roll(corners, -1, axis=1) - corners) * units, axis=2)


def _excess(field: Field, mesh: Mesh, triangles: Array, goal: Goal) -> Array:
    """Each triangle's largest miss, over what is allowed where it lies."""
    corners = mesh.vertices[triangles]
    probes = (_PROBES @ corners).reshape(-1, 2)
    linear = (_PROBES @ mesh.shifts[triangles]).reshape(len(probes), -1)
    misses = field.sizes(field.shifts(probes) - linear).reshape(len(triangles), -1)
    longest = _sides(corners, field.units[:2]).max(axis=1)
    size = longest / min(part.area.fade for part in field.parts)
    # No part of a triangle is further from its centre than two thirds of its longest side.
    away = field.distance_outside(corners.mean(axis=1)) - size / 1.5
    inside = min(_LARGEST_OVER_RMS * goal.rms, goal.worst / 2)
    looser = 1 + (_LOOSER_OUTSIDE - 1) * np.minimum(2 * away, 1) ** 2
    allowed = np.where(away <= 0, inside, _LARGEST_OVER_RMS * goal.tolerance * looser)
    excess = np.nan_to_num(misses).max(axis=1) / allowed
    # A large triangle's few probes could miss a whole hill, or the edge of the model's range.
    doubtful = np.isnan(misses).any(axis=1) | any(p.correction or p.far_trend for p in field.parts)
    excess[doubtful & (away < 1) & (size > 0.2)] += 2
    return np.where(longest > _SHORTEST_SIDE, excess, 0)


def _split(mesh: Mesh, chosen: Array, units: Array) -> tuple[Array, Array, Array]:
    """The new vertices, a mask of the triangles that stay, and those that replace the others."""
    count = len(mesh.vertices)
    first = _sides(mesh.vertices[mesh.triangles], units).argmax(axis=1)
    starts = np.take_along_axis(mesh.triangles, (first[:, None] + np.arange(3)) % 3, axis=1)
    ends = np.roll(starts, -1, axis=1)
    keys = np.minimum(starts, ends) * count + np.maximum(starts, ends)
    edges, sides = np.unique(keys, return_inverse=True)
    sides, halved = sides.reshape(-1, 3), np.zeros(len(edges), dtype=bool)
    while len(chosen):  # a triangle with any side halved has its longest halved too
        halved[sides[chosen, 0]] = True
        marks = halved[sides]
        chosen = np.flatnonzero(~marks[:, 0] & (marks[:, 1] | marks[:, 2]))
    middles = mesh.vertices[np.array(np.divmod(edges[halved], count))].mean(axis=0)
    numbers = np.where(halved, count + np.cumsum(halved) - 1, -1)
    kept = ~halved[sides[:, 0]]
    (a, b, c), (ab, bc, ca) = starts[~kept].T, numbers[sides[~kept]].T
    children = []
    for start, end, middle in ((b, c, bc), (c, a, ca)):
        whole = middle < 0
        children += [
            np.column_stack([start, end, ab])[whole],
            np.column_stack([start, middle, ab])[~whole],
            np.column_stack([middle, end, ab])[~whole],
        ]
    return middles, kept, np.vstack(children)
