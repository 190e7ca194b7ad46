"""The product of a kernel matrix with weights, in linear time and memory.

This is the black-box fast multipole method. On a quadtree of the occupied boxes, the weights in a
box are moved to its Chebyshev nodes, boxes that don't touch interact through their nodes alone, and
points in touching boxes of the last level interact directly.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist

from ..numerics import Array, in_chunks
from .kernel_sum import Kernel

_ORDER = 10
_NODES = (1 - np.cos(np.pi * (np.arange(_ORDER) + 0.5) / _ORDER)) / 2  # in a box of unit width
_NODE_GRID = np.array(list(product(_NODES, repeat=2)))
_MOST_NEAR_PAIRS = 200  # per point
_DEEPEST = 24
_TOUCHING = list(product((-1, 0, 1), repeat=2))
_SEPARATED = [step for step in product(range(-3, 4), repeat=2) if step not in _TOUCHING]


class KernelMatrix:
    """`matrix @ weights` is Σⱼ kernel(|xᵢ - xⱼ|²) weights[j], to about nine digits of its terms."""

    def __init__(self, positions: Array, kernel: Kernel) -> None:
        corner = positions.min(axis=0)
        width = 1.001 * max(float((positions - corner).max()), 1.0)
        self._levels: list[_Level] = []
        boxes = _Boxes((positions - corner) / width, 1)
        while boxes.depth < 2 or boxes.is_crowded():
            parents, boxes = boxes, _Boxes(boxes.places, boxes.depth + 1)
            self._levels.append(_Level.of(boxes, parents, kernel, width))
        self._near = _near_matrix(boxes, positions, kernel)
        self._to_points = _interpolation_matrix(boxes)

    def __matmul__(self, weights: Array) -> Array:
        """Arrays at the nodes are shaped (boxes, columns, nodes)."""
        columns = weights.shape[1]
        at_nodes = (self._to_points.T @ weights).reshape(-1, _ORDER**2, columns).swapaxes(1, 2)
        charges = [np.ascontiguousarray(at_nodes)]
        for level in self._levels[::-1]:
            charges.append(level.gathered(charges[-1]))
        field = np.zeros_like(charges.pop())
        for level in self._levels:
            field = level.field(field, charges.pop())
        return self._near @ weights + self._to_points @ field.swapaxes(1, 2).reshape(-1, columns)


class _Boxes:
    """The occupied boxes when the unit square is halved `depth` times."""

    def __init__(self, places: Array, depth: int) -> None:
        self.places, self.depth = places, depth
        cells = (places * 2**depth).astype(np.int64)
        self._keys, self.first_points, self.homes, self.counts = np.unique(
            _key(cells), return_index=True, return_inverse=True, return_counts=True
        )
        self.cells = cells[self.first_points]

    def pairs(self, step: tuple[int, ...]) -> tuple[Array, Array]:
        """The boxes that have another at this step from them, and those others."""
        wanted = _key(self.cells + step)
        found = np.minimum(np.searchsorted(self._keys, wanted), len(wanted) - 1)
        boxes = np.flatnonzero(self._keys[found] == wanted)
        return boxes, found[boxes]

    def is_crowded(self) -> bool:
        near = sum(self.counts[a] @ self.counts[b] for a, b in map(self.pairs, _TOUCHING))
        return self.depth < _DEEPEST and bool(near > _MOST_NEAR_PAIRS * len(self.places))


@dataclass(frozen=True, eq=False)
class _Transfer:
    """One matrix that takes the nodes of each source box to those of its target box."""

    targets: Array
    sources: Array
    matrix: Array

    def add(self, given: Array, result: Array) -> None:
        moved = given[self.sources].reshape(-1, _ORDER**2) @ self.matrix
        result[self.targets] += moved.reshape(-1, *given.shape[1:])

    def reversed(self) -> _Transfer:
        return _Transfer(self.sources, self.targets, self.matrix.T)


@dataclass(frozen=True, eq=False)
class _Level:
    parent_count: int
    from_parents: list[_Transfer]
    from_separated: list[_Transfer]

    @classmethod
    def of(cls, boxes: _Boxes, parents: _Boxes, kernel: Kernel, width: float) -> _Level:
        inherited = list(_parent_transfers(boxes, parents))
        return cls(len(parents.cells), inherited, list(_far_transfers(boxes, kernel, width)))

    def gathered(self, charges: Array) -> Array:
        """The parents' charges."""
        result = np.zeros((self.parent_count, *charges.shape[1:]))
        for transfer in self.from_parents:
            transfer.reversed().add(charges, result)
        return result

    def field(self, parent_field: Array, charges: Array) -> Array:
        """The sum, at each box's nodes, over all points in boxes that don't touch it."""
        result = np.zeros_like(charges)
        for transfer in self.from_parents:
            transfer.add(parent_field, result)
        for transfer in self.from_separated:
            transfer.add(charges, result)
        return result


def _parent_transfers(boxes: _Boxes, parents: _Boxes) -> Iterator[_Transfer]:
    for quarter in product((0, 1), repeat=2):
        children = np.flatnonzero((boxes.cells % 2 == quarter).all(axis=1))
        matrix = _node_weights((_NODE_GRID + quarter) / 2).T
        yield _Transfer(children, parents.homes[boxes.first_points[children]], matrix)


def _far_transfers(boxes: _Boxes, kernel: Kernel, width: float) -> Iterator[_Transfer]:
    """Between boxes that don't touch although their parents do."""
    for step in _SEPARATED[: len(_SEPARATED) // 2]:  # the others are these reversed
        targets, sources = boxes.pairs(step)
        new = (np.abs(boxes.cells[targets] // 2 - boxes.cells[sources] // 2) <= 1).all(axis=1)
        if new.any():
            squares = cdist(_NODE_GRID + step, _NODE_GRID, "sqeuclidean")
            matrix = kernel(squares * (width / 2**boxes.depth) ** 2)
            transfer = _Transfer(targets[new], sources[new], matrix)
            yield from (transfer, transfer.reversed())


def _near_matrix(boxes: _Boxes, positions: Array, kernel: Kernel) -> csr_matrix:
    count, box_count = len(positions), len(boxes.cells)
    touching = tuple(np.concatenate(side) for side in zip(*map(boxes.pairs, _TOUCHING)))
    links = csr_matrix((np.ones(len(touching[0]), bool), touching), (box_count, box_count))
    homes = csr_matrix((np.ones(count, bool), (np.arange(count), boxes.homes)))
    near = (homes @ links @ homes.T).tocsr()
    rows = np.repeat(np.arange(count, dtype=np.int32), np.diff(near.indptr))

    def values(pairs: Array) -> Array:
        return kernel(np.square(positions[pairs[:, 0]] - positions[pairs[:, 1]]).sum(axis=1))

    data = in_chunks(values, np.column_stack([rows, near.indices]), 32_768)
    return csr_matrix((data, near.indices, near.indptr), near.shape)


def _interpolation_matrix(boxes: _Boxes) -> csr_matrix:
    """Takes values at all boxes' nodes to the points."""
    weights = _node_weights(boxes.places * 2**boxes.depth - boxes.cells[boxes.homes])
    nodes = boxes.homes[:, None] * _ORDER**2 + np.arange(_ORDER**2)
    return csr_matrix((weights.ravel(), nodes.ravel(), np.arange(0, weights.size + 1, _ORDER**2)))


def _node_weights(places: Array) -> Array:
    """(m, nodes) the Lagrange polynomials of a unit box's nodes, at these places in it."""
    at_nodes, at_places = (
        np.polynomial.chebyshev.chebvander(2 * each - 1, _ORDER - 1) for each in (_NODES, places.T)
    )
    along_x, along_y = at_places @ np.linalg.inv(at_nodes)
    return (along_x[:, :, None] * along_y[:, None]).reshape(len(places), -1)


def _key(cells: Array) -> Array:
    return (cells[:, 0] << 32) + cells[:, 1]
