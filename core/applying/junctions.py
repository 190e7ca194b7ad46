"""Keeps T-junctions closed: an edge gets a vertex wherever another's vertex lies on it.

A non-linear model bends a straight edge, but only its ends are moved. A neighbour's corner that lay
on it would leave it, and open a sliver.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..errors import InputError
from ..numerics import Array
from ..systems import System
from .wkb import ARCS, LINE, Vertices

MOST_VERTICES = 50_000_000
_NEIGHBOURS = 6
# Radians. An arc that turns less has no centre that float64 can hold.
_LEAST_TURN = 1e-6


@dataclass(frozen=True)
class _Edges:
    """Straight edges and arcs, with positions as complex numbers."""

    first: Array  # the index of the vertex that it starts at
    start: Array
    end: Array
    turn: Array  # radians swept, 0 if straight
    centre: Array

    @classmethod
    def of(cls, vertices: Vertices, at: Array) -> _Edges:
        kind, place = vertices.runs.kind[vertices.run], vertices.place
        following = vertices.runs.size[vertices.run] - place - 1
        lines = np.flatnonzero((kind == LINE) & (following >= 1))
        arcs = np.flatnonzero((kind == ARCS) & (following >= 2) & (place % 2 == 0))
        centre, turn = _circles(at[arcs], at[arcs + 1], at[arcs + 2])
        first, straight = np.r_[lines, arcs], np.zeros(len(lines))
        ends = at[np.r_[lines + 1, arcs + 2]]
        return cls(first, at[first], ends, np.r_[straight, turn], np.r_[straight, centre])

    @property
    def lengths(self) -> Array:
        along_arc = np.abs(self.turn * (self.start - self.centre))
        return np.where(self.turn, along_arc, np.abs(self.end - self.start))

    def at(self, edge: Array, share: Array) -> Array:
        start, centre, turn = self.start[edge], self.centre[edge], self.turn[edge]
        positions = start + share * (self.end[edge] - start)
        if turn.any():
            on_arc = centre + (start - centre) * np.exp(1j * turn * share)
            positions = np.where(turn, on_arc, positions)
        return positions

    def share_nearest(self, edge: Array, points: Array) -> Array:
        start, centre, turn = self.start[edge], self.centre[edge], self.turn[edge]
        with np.errstate(all="ignore"):
            swept = np.angle((points - centre) / (start - centre)) % np.copysign(2 * np.pi, turn)
            return np.where(turn, swept / turn, ((points - start) / (self.end[edge] - start)).real)


def _circles(start: Array, middle: Array, end: Array) -> tuple[Array, Array]:
    """The centre and the signed turn of the arc through each three points."""
    with np.errstate(all="ignore"):
        turn = 2 * np.angle((end - middle) / (middle - start))
        centre = start + (end - start) * (1 + 1j / np.tan(turn / 2)) / 2
    whole = start == end
    turn, centre = np.where(whole, 2 * np.pi, turn), np.where(whole, (start + middle) / 2, centre)
    curved = np.isfinite(centre) & (np.abs(turn) > _LEAST_TURN)
    return np.where(curved, centre, 0), np.where(curved, turn, 0)


class Junctions:
    """The corners of whole layers in one CRS. `tolerance` is in metres."""

    def __init__(self, batches: Iterable[Vertices], system: System, tolerance: float) -> None:
        radius = system.semi_axes[0] if system.kind == "geographic" else 1.0
        self._tolerance = tolerance / (system.unit * radius)
        corners, count = [np.empty(0, complex)], 0
        for vertices in batches:
            at = _positions(vertices)
            mid_arc = (vertices.runs.kind[vertices.run] == ARCS) & (vertices.place % 2 == 1)
            corners.append(np.unique(at[np.isfinite(at) & ~mid_arc]))
            if (count := count + len(corners[-1])) > MOST_VERTICES:
                raise InputError(
                    f"T-junctions can be kept among at most {MOST_VERTICES:,} vertices. "
                    "Transform the data district by district."
                )
        self._corners = np.unique(np.concatenate(corners))
        self._tree = cKDTree(_as_rows(self._corners), balanced_tree=False)

    def closed(self, vertices: Vertices) -> tuple[Vertices, int]:
        """The batch with the corners that lie on its edges, and how many those are."""
        at = _positions(vertices)
        edges = _Edges.of(vertices, at)
        edge, share, corner = self._on_edges(edges)
        runs = vertices.run[edges.first[edge]]
        replacements, added = {}, 0
        order = np.argsort(runs, kind="stable")
        for hits in np.split(order, np.flatnonzero(np.diff(runs[order])) + 1) if len(runs) else ():
            run = int(runs[hits[0]])
            first = vertices.firsts[run]
            own = at[first : first + vertices.runs.size[run]]
            if own[0] == own[-1] and vertices.runs.kind[run] == LINE:
                hits = hits[~np.isin(corner[hits], own)]  # a thin ring must not touch itself
            insert = _split_arcs if vertices.runs.kind[run] == ARCS else _split_lines
            found = edge[hits], share[hits], corner[hits]
            replacements[run] = insert(vertices.rows_of(run), first, edges, *found)
            added += len(hits)
        return (vertices.with_runs(replacements) if added else vertices), added

    def _on_edges(self, edges: _Edges) -> tuple[Array, Array, Array]:
        """Edges, shares along them and the corners there, in order along each edge."""
        lengths, count = edges.lengths, len(self._corners)
        edge = np.flatnonzero(np.isfinite(lengths) & (lengths > 2 * self._tolerance))
        middle, half, pairs = np.full(len(edge), 0.5), 0.5, [np.empty(0, np.int64)]
        # A piece of an edge is halved until a few neighbours are all that lies within its reach.
        while len(edge):
            reach = half * lengths[edge] + self._tolerance
            gaps, nearest = self._tree.query(_as_rows(edges.at(edge, middle)), _NEIGHBOURS)
            within = gaps <= reach[:, None]
            crowded = within[:, -1] & (reach > 1.25 * self._tolerance)
            piece, neighbour = np.nonzero(within & ~crowded[:, None])
            pairs.append(self._touching(edges, edge[piece], nearest[piece, neighbour]))
            half /= 2
            edge, middle = np.tile(edge[crowded], 2), middle[crowded]
            middle = np.r_[middle - half, middle + half]
        edge, corner = np.divmod(np.unique(np.concatenate(pairs)), max(count, 1))
        share = edges.share_nearest(edge, self._corners[corner])
        order = np.lexsort((share, edge))
        return edge[order], share[order], self._corners[corner[order]]

    def _touching(self, edges: _Edges, edge: Array, corner: Array) -> Array:
        """The pairs whose corner lies on the edge, clear of its ends, each as one number."""
        points = self._corners[corner]
        from_ends = np.minimum(abs(points - edges.start[edge]), abs(points - edges.end[edge]))
        clear = from_ends > self._tolerance
        edge, corner, points = edge[clear], corner[clear], points[clear]
        share = edges.share_nearest(edge, points)
        on = (share > 0) & (share < 1) & (abs(edges.at(edge, share) - points) <= self._tolerance)
        return edge[on].astype(np.int64) * len(self._corners) + corner[on]


def _split_lines(
    rows: Array, first: int, edges: _Edges, edge: Array, share: Array, corner: Array
) -> Array:
    before = edges.first[edge] - first
    new = rows[before] + share[:, None] * (rows[before + 1] - rows[before])  # for Z and M
    new[:, :2] = _as_rows(corner)
    return np.insert(rows, before + 1, new, axis=0)


def _split_arcs(
    rows: Array, first: int, edges: _Edges, edge: Array, share: Array, corner: Array
) -> Array:
    """Each piece of an arc gets a middle point of its own, on the same circle."""
    for arc in np.unique(edge)[::-1]:
        place, ends = edges.first[arc] - first, np.r_[0, share[edge == arc], 1]
        shares = np.interp(np.arange(1, 2 * len(ends) - 2) / 2, np.arange(len(ends)), ends)
        old = rows[place : place + 3]
        old_shares = np.r_[0, edges.share_nearest(arc, old[1:2, :2] @ [1, 1j]), 1]
        new = np.column_stack([np.interp(shares, old_shares, column) for column in old.T])
        new[:, :2] = _as_rows(edges.at(np.full(len(shares), arc), shares))
        new[1::2, :2] = _as_rows(corner[edge == arc])
        rows = np.vstack([rows[: place + 1], new, rows[place + 2 :]])
    return rows


def _positions(vertices: Vertices) -> Array:
    return np.ascontiguousarray(vertices.coordinates()[:, :2]).view(complex).ravel()


def _as_rows(positions: Array) -> Array:
    return np.ascontiguousarray(positions).view(float).reshape(-1, 2)
