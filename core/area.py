"""The control area: where a model interpolates, and how it fades beyond."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import minimum_spanning_tree
from scipy.spatial import Delaunay

from .grids import Grid
from .numerics import Array, lengths
from .storage import stored

_CELLS = 160
# A triangle belongs to the network where no side is longer than this many spacings.
_LONGEST_SIDE = 4.0
_LONE_POINT_LENGTH = 1000.0


@stored("control_area")
@dataclass(frozen=True, eq=False)
class ControlArea:
    """All within `buffer` of the network: its well-shaped triangles and its shortest links.

    So it follows a corridor's bends and a county's bays. It is kept as a grid along the
    points' principal axes, whose distances make a position's weight one look-up.
    """

    centre: Array  # (2,)
    direction: Array  # (2,) unit vector of the long axis
    cell: float
    shape: tuple[int, ...]  # rows, columns
    run_ends: Array  # where the flattened grid changes between off and on the network
    length: float
    spacing: float
    buffer: float
    fade: float  # metres beyond the buffer over which the weight falls from 1 to 0

    def __post_init__(self) -> None:
        if len(self.shape) != 2 or max(self.shape) > 2 * _CELLS:
            raise ValueError(f"a control area has the shape {self.shape}")

    @classmethod
    def around(cls, positions: Array) -> ControlArea:
        positions = np.unique(positions, axis=0)
        centred = positions - positions.mean(axis=0)
        direction = np.linalg.eigh(centred.T @ centred)[1][:, -1]
        turned = _turned(centred, direction)
        low, high = turned.min(axis=0), turned.max(axis=0)
        centre = positions.mean(axis=0) + _turned([(low + high) / 2], direction * [1, -1])[0]
        length = float((high - low).max()) or _LONE_POINT_LENGTH
        network = _Network(turned - (low + high) / 2, length)
        buffer = float(np.clip(network.spacing / 2, 0.02 * length, 0.15 * length))
        # Just outside the points a surface still beats its trend, so the fade starts gently.
        fade = float(np.clip(8 * network.spacing, length / 2, length))
        reach = (high - low) / 2 + buffer + fade
        cell = float(2 * reach.max() / _CELLS)
        covered = network.raster(np.ceil(reach / cell).astype(int) + 2, cell)
        run_ends = np.flatnonzero(np.diff(covered.ravel())) + 1
        return cls(
            centre, direction, cell, covered.shape, run_ends, length, network.spacing, buffer, fade
        )

    def distance(self, positions: Array) -> Array:
        """Metres outside the area; 0 inside it."""
        along, across = self._in_cells(positions)
        x, y, weights = self._on_grid(along, across)
        distances, out = np.zeros(len(x)), np.flatnonzero(weights != 1)
        x, y = x[out], y[out]
        off_grid = self.cell * np.hypot(along[out] - x, across[out] - y)
        distances[out] = np.maximum(self._beyond.at(x, y), 0) + off_grid
        return distances

    def weight(self, positions: Array) -> Array:
        """1 inside the area, falling smoothly to 0."""
        x, y, weights = self._on_grid(*self._in_cells(positions))
        fading = np.flatnonzero(weights < 0)
        share = np.clip(self._beyond.at(x[fading], y[fading]) / self.fade, 0, 1)
        weights[fading] = 1 - share * share * share * (10 + share * (6 * share - 15))
        return weights

    def nodes(self) -> tuple[Array, Array]:
        """Positions (rows, columns, 2) and their signed distances from the outline."""
        rows, columns = np.indices(self.shape)
        offsets = (np.column_stack([columns.ravel(), rows.ravel()]) - self._half) * self.cell
        positions = self.centre + _turned(offsets, self.direction * [1, -1])
        return positions.reshape(*rows.shape, 2), self._beyond.values

    def box(self, margin: float = 0.0) -> tuple[Array, Array]:
        """The lowest and highest x, y of all within `margin` (at most `fade`) of the area."""
        positions, beyond = self.nodes()
        near = positions[beyond <= margin]
        return near.min(axis=0) - 1.5 * self.cell, near.max(axis=0) + 1.5 * self.cell

    @cached_property
    def _half(self) -> Array:
        return np.array(self.shape[::-1]) // 2

    @cached_property
    def _beyond(self) -> Grid:
        runs = np.searchsorted(self.run_ends, np.arange(np.prod(self.shape)), "right")
        cells = ndimage.distance_transform_edt((runs % 2 == 0).reshape(self.shape))
        return Grid(cells * self.cell - self.buffer)

    @cached_property
    def _flat_weights(self) -> Array:
        """Per cell: 1 or 0 where that is the weight all over it, else -1."""
        values = np.pad(self._beyond.values, ((0, 1), (0, 1)), "edge")
        corners = np.array([values[:-1, :-1], values[1:, :-1], values[:-1, 1:], values[1:, 1:]])
        inside, outside = corners.max(axis=0) <= 0, corners.min(axis=0) >= self.fade
        return np.select([inside, outside], [1.0, 0.0], -1.0).ravel()

    def _on_grid(self, along: Array, across: Array) -> tuple[Array, Array, Array]:
        """The nearest place on the grid, and its cell's flat weight."""
        columns, rows = self._half * 2
        x, y = np.clip(along, 0, columns), np.clip(across, 0, rows)
        return x, y, self._flat_weights.take(y.astype(np.intp) * (columns + 1) + x.astype(np.intp))

    def _in_cells(self, positions: Array) -> tuple[Array, Array]:
        x, y = positions[:, 0] - self.centre[0], positions[:, 1] - self.centre[1]
        (cos, sin), (columns, rows) = self.direction / self.cell, self._half
        return cos * x + sin * y + columns, cos * y - sin * x + rows


def _turned(offsets: Array | list[Array], direction: Array) -> Array:
    cos, sin = direction
    return np.asarray(offsets) @ np.array([[cos, -sin], [sin, cos]])


class _Network:
    def __init__(self, positions: Array, length: float) -> None:
        count = len(positions)
        # Four far corners let points on a line, or a lone point, be triangulated too.
        corners = 20 * length * np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]])
        self.positions = positions
        self.mesh = Delaunay(np.vstack([positions, corners]))
        triangles = self.mesh.simplices
        starts, ends = triangles.ravel(), np.roll(triangles, 1, axis=1).ravel()
        sides = lengths(self.mesh.points[starts] - self.mesh.points[ends])
        real = (starts < ends) & (ends < count)
        tree = minimum_spanning_tree(
            coo_matrix((sides[real], (starts[real], ends[real])), (count, count))
        ).tocoo()
        self.links = positions[tree.row], positions[tree.col]
        # Weighted by length, so that reference marks beside their stations don't count.
        self.spacing = float(tree.data @ tree.data / tree.data.sum()) if tree.nnz else length
        short = sides.reshape(-1, 3).max(axis=1) <= _LONGEST_SIDE * self.spacing
        self.kept = short & (triangles.max(axis=1) < count)

    def raster(self, half: Array, cell: float) -> Array:
        rows, columns = np.indices(2 * half[::-1] + 1)
        nodes = (np.column_stack([columns.ravel(), rows.ravel()]) - half) * cell
        covered = self.kept[self.mesh.find_simplex(nodes)].reshape(rows.shape)
        starts, ends = self.links
        steps = np.ceil(2 * lengths(ends - starts) / cell).astype(int)
        link = np.repeat(np.arange(len(steps)), steps)
        share = (np.arange(len(link)) - (np.cumsum(steps) - steps)[link]) / steps[link]
        marks = np.vstack([self.positions, starts[link] + share[:, None] * (ends - starts)[link]])
        column, row = (np.rint(marks / cell).astype(int) + half).T
        covered[row, column] = True
        return ndimage.binary_fill_holes(covered)
