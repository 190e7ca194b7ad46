"""Evaluates finished tiles. Every step works element by element, so no batch can change a bit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from ...numerics import Array, in_chunks, picked
from .formula import Formula
from .smoothing import NearTable
from .splines import basis

ORDER = 4  # of the splines that are evaluated
LIST_CELLS = 2  # a square of this many cells a side shares one list of near centres
BAND = 1 / 16  # neighbours are blended this far each side of their edge, in the smallest cells
OUTSIDE = -1

_CHUNK = 8192
_CACHED_BYTES = 4e6
_MOST_PAIRS = 40_000
_MAP_DEPTH = 6


class Quadtree:
    """Finds a position's tile. An entry is its number, OUTSIDE, or -2 - a row of `branches`."""

    def __init__(self, corner: Array, width: float, roots: Array, branches: Array) -> None:
        self.branches = branches  # (m, 2, 2) entries
        # The first levels are unrolled into one map, which most positions need go no further than.
        entries = roots
        for _ in range(_MAP_DEPTH):
            divided = entries < OUTSIDE
            if not divided.any():
                break
            children = np.repeat(entries, 4).reshape(*entries.shape, 2, 2)
            children[divided] = branches[-2 - entries[divided]]
            entries = children.transpose(0, 2, 1, 3).reshape(2 * len(entries), -1)
        self.step = width / len(entries)
        self.corner = corner[:, None] - self.step
        self.map = np.pad(entries, 1, constant_values=OUTSIDE)

    def find(self, xy: Array) -> Array:
        # Unlike clip, fmin and fmax send NaN outside too.
        places = np.fmin(np.fmax((xy - self.corner) / self.step, 0), len(self.map) - 1)
        cells = places.astype(np.intp)
        entries = picked(self.map.ravel(), cells[0] * len(self.map) + cells[1])
        rows = np.flatnonzero(entries < OUTSIDE)
        while len(rows):
            places *= 2
            halves = places[:, rows].astype(np.intp) & 1
            entries[rows] = self.branches[-2 - entries[rows], halves[0], halves[1]]
            rows = rows[entries[rows] < OUTSIDE]
        return entries


@dataclass(frozen=True, eq=False)
class Tiles:
    """A kernel sum made ready to evaluate. Positions are held as (2, m), values as (k, m)."""

    formula: Formula
    tree: Quadtree
    cells: int  # along a tile's side
    frames: Array  # (3, tiles): the corner's x and y, and the size of a cell
    coefficients: Array  # (tiles, side, side, k)
    near_table: NearTable
    near_offsets: Array  # (tiles,) into the near table
    near_starts: Array  # where each square's list starts in `near_centres`
    near_centres: Array
    finest: float  # the size of the smallest cell

    def __call__(self, positions: Array) -> Array:
        return in_chunks(self._batch, np.ascontiguousarray(positions, dtype=float), 16 * _CHUNK)

    def _batch(self, positions: Array) -> Array:
        tiles = in_chunks(lambda some: self.tree.find(_by_axis(some)), positions, _CHUNK)
        if self.coefficients.nbytes <= _CACHED_BYTES:
            return self._values(positions, tiles)
        # Tile by tile, each one's coefficients are fetched from memory once.
        order = np.argsort(tiles.astype(np.int16), kind="stable")  # a radix sort
        ranks = np.empty_like(order)
        ranks[order] = np.arange(len(order))
        return picked(self._values(picked(positions, order), picked(tiles, order)), ranks)

    def _values(self, positions: Array, tiles: Array) -> Array:
        result = np.empty((len(positions), self.formula.weights.shape[1]))
        doubtful = tiles == OUTSIDE
        for start in range(0, len(positions), _CHUNK):
            rows = slice(start, start + _CHUNK)
            xy, outside = _by_axis(positions[rows]), doubtful[rows]
            if outside.any():  # a stand-in keeps the arithmetic finite until the second pass
                xy = np.where(outside, self.frames[:2, :1], xy)
                tiles[rows][outside] = 0
            result[rows], on_edge = self.within(tiles[rows], xy)
            doubtful[rows] |= on_edge
        if len(again := np.flatnonzero(doubtful)):
            result[again] = in_chunks(self._blended, picked(positions, again), _CHUNK // 2)
        return result

    def _blended(self, positions: Array) -> Array:
        """Weights each tile by its share of a small square about the position."""
        band, pitch = BAND * self.finest, self.cells * self.finest
        corner = self.tree.corner + self.tree.step
        xy = _by_axis(positions)
        # Every edge lies on the lattice of the smallest tiles.
        lines = corner + np.rint((xy - corner) / pitch) * pitch
        with np.errstate(invalid="ignore"):
            above = np.fmin(np.fmax(0.5 + (xy - lines) / (2 * band), 0), 1)
        shares = np.stack([1 - above, above])
        shares = (shares[:, None, 0] * shares[None, :, 1]).reshape(4, -1)
        quarter, rows = np.nonzero(shares)
        sides = np.stack([quarter // 2, quarter % 2]) - 0.5
        tiles = self.tree.find(lines[:, rows] + sides * pitch)
        inside = tiles != OUTSIDE
        values = np.empty((len(rows), self.formula.weights.shape[1]))
        values[inside] = self.within(tiles[inside], xy[:, rows[inside]])[0]
        if not inside.all():
            values[~inside] = self.formula(positions[rows[~inside]])
        values *= shares[quarter, rows, None]
        return np.stack([np.bincount(rows, column) for column in values.T], axis=1)

    def within(self, tiles: Array, xy: Array) -> tuple[Array, Array]:
        """The values by these tiles, and whether each position is in the band along their edge."""
        frames = self.frames.take(tiles, axis=1, mode="wrap")
        places = (xy - frames[:2]) / frames[2]
        from_middle = np.abs(places - self.cells / 2)
        on_edge = np.maximum(*from_middle) > self.cells / 2 - BAND * self.finest / frames[2]
        cells = np.minimum(places.astype(np.intp), self.cells - 1)
        values = self._spline(tiles, cells, places - cells)
        across = self.cells // LIST_CELLS
        cells //= LIST_CELLS
        lists = (tiles * across + cells[0]) * across + cells[1]
        starts = picked(self.near_starts, lists)
        counts = picked(self.near_starts[1:], lists) - starts
        values += self._near(xy, starts, counts, picked(self.near_offsets, tiles))
        return values, on_edge

    def _spline(self, tiles: Array, cells: Array, fractions: Array) -> Array:
        _, side, _, columns = self.coefficients.shape
        table = self.coefficients.reshape(-1, columns)
        first = (tiles * side + cells[0]) * side + cells[1]
        weights = basis(np.stack([fractions] * columns, axis=-1), ORDER)
        total, line, term = np.zeros((3, len(tiles), columns))
        for i in range(ORDER):
            for j in range(ORDER):
                target = term if j else line
                picked(table[i * side + j :], first, target)
                target *= weights[j, 1]
                if j:
                    line += term
            line *= weights[i, 0]
            total += line
        return total

    def _near(self, xy: Array, starts: Array, counts: Array, offsets: Array) -> Array:
        bounds = np.zeros(len(counts) + 1, dtype=np.intp)
        np.cumsum(counts, out=bounds[1:])
        if bounds[-1] > _MOST_PAIRS and len(counts) > 1:
            halves = slice(len(counts) // 2), slice(len(counts) // 2, None)
            parts = [self._near(xy[:, h], starts[h], counts[h], offsets[h]) for h in halves]
            return np.concatenate(parts)
        rows = np.bincount(bounds[1:]).cumsum()[:-1]  # each row `counts` times; quicker than repeat
        entries = picked(starts - bounds[:-1], rows) + np.arange(len(rows))
        centres = picked(self.near_centres, entries)
        steps = picked(self.formula.centres, centres)
        steps -= picked(np.column_stack([*xy]), rows)
        steps *= steps
        terms = self.near_table(steps[:, 0] + steps[:, 1], picked(offsets, rows))
        # A sparse product adds each row's terms in order, whatever the other rows hold.
        shape = len(counts), len(self.formula.centres)
        return csr_matrix((terms, centres, bounds.astype(np.int32)), shape) @ self.formula.weights


def _by_axis(positions: Array) -> Array:
    return np.ascontiguousarray(positions.T)
