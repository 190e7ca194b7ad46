"""Finer grids within a grid, where a model bends too sharply for any one spacing.

A block of cells is replaced by a sub-grid four times as dense, and so on down. Where a sub-grid
borders on coarser cells its nodes follow those, as NTv2 requires, so the surface has no step.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..numerics import Array, in_chunks
from ..progress import Progress
from .accuracy import Goal
from .fields import Field
from .lattice import CHUNK, Lattice

MOST_SUBGRIDS = 1500
_BLOCK, _DENSER = 8, 4
_SIDE = _BLOCK * _DENSER  # cells of a sub-grid
_MOST_LEVELS = 6
_LEVEL_SHARE = 0.5  # of the sub-grids that are left
# Users' data reaches a little past the control area, so this share of the fade counts as inside.
_RIM = 0.08
_AROUND = np.array([(-1, -1), (-1, 1), (1, -1), (1, 1)])


@dataclass(frozen=True, eq=False)
class Patch:
    """A grid as a file holds it. The first is the whole; each other lies within its parent."""

    lattice: Lattice
    values: Array  # (rows, columns, k), from the south-west
    parent: int | None = None


@dataclass(frozen=True, eq=False)
class _Level:
    """Grids of one size and spacing. Positions are in its cells, from the whole grid's corner."""

    step: Array
    size: Array  # cells of each grid, along x and y
    keys: Array  # (m,) sorted: column + i row of each grid
    values: Array  # (m, rows, columns, k)

    @property
    def origins(self) -> Array:
        return np.column_stack([self.keys.real, self.keys.imag]) * self.size

    def owners(self, cells: Array) -> Array:
        """The grid that holds each position, or -1."""
        keys = np.floor(cells / self.size) @ [1, 1j]
        found = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[found] == keys, found, -1)

    def sample(self, cells: Array) -> Array:
        """NaN outside its grids."""
        owners = self.owners(cells)
        corners, shares = np.divmod(cells % self.size, 1)
        total = np.zeros((len(cells), self.values.shape[-1]))
        for corner in (_AROUND + 1) // 2:
            column, row = (corners.astype(int) + corner).T
            weights = np.where(corner, shares, 1 - shares).prod(axis=1)
            total += weights[:, None] * self.values[owners, row, column]
        return np.where(owners[:, None] < 0, np.nan, total)

    def spread(self, offsets: Array) -> Array:
        """(m, rows, columns, 2) positions at these offsets along both axes of each grid."""
        axes = (offsets[offsets <= length] for length in self.size)
        return self.origins[:, None, None] + np.stack(np.meshgrid(*axes), axis=2)


def nested(
    field: Field, whole: Patch, probes: Array, goal: Goal, progress: Progress
) -> list[Patch]:
    """`probes` are places at and near the points, whose cusps may be narrower than a cell."""
    corner, patches, first = whole.lattice.corner, [whole], 0
    level = _Level(
        whole.lattice.step, whole.lattice.counts - 1, np.zeros(1, complex), whole.values[None]
    )
    for depth in range(_MOST_LEVELS):
        progress(depth / _MOST_LEVELS)
        keys = _worst_blocks(field, corner, level, probes, goal)
        keys = np.sort(keys[: int(_LEVEL_SHARE * (MOST_SUBGRIDS + 1 - len(patches)))])
        if not len(keys):
            break
        finer = _finer(field, corner, level, keys)
        parents = first + level.owners(finer.origins / _DENSER + 0.5)
        first, level = len(patches), finer
        patches += [
            Patch(Lattice(corner + origin * level.step, level.step, level.size + 1), values, parent)
            for origin, values, parent in zip(level.origins, level.values, parents.tolist())
        ]
    return patches


def _worst_blocks(field: Field, corner: Array, level: _Level, probes: Array, goal: Goal) -> Array:
    """The keys of the blocks that need a sub-grid, the neediest first."""
    centres = level.spread(np.arange(level.size.max()) + 0.5).reshape(-1, 2)
    cells = np.vstack([centres, (probes - corner) / level.step])

    def missed(chunk: Array) -> Array:
        return field.sizes(level.sample(chunk) - field.shifts(corner + chunk * level.step))

    # A crease may miss a cell's centre by half of what it misses at worst.
    allowed = np.repeat([0.4 * goal.worst, 2 * goal.rms], [len(centres), len(probes)])
    excess = np.nan_to_num(in_chunks(missed, cells, CHUNK)) / allowed
    bad = np.flatnonzero(excess > 1)
    bad = bad[np.argsort(-excess[bad])]
    bad = bad[field.distance_outside(corner + cells[bad] * level.step) < _RIM]
    spots = [cells[bad]]
    if 0 in field.columns:
        # Backward, PROJ stays in the grid where the shifted point lies: that must be as fine.
        spots.append(spots[0] + level.sample(spots[0]) / level.step)
    blocks = np.floor((np.stack(spots, axis=1)[:, :, None] + _AROUND) / _BLOCK).reshape(-1, 2)
    blocks = blocks[np.sort(np.unique(blocks @ [1, 1j], return_index=True)[1])]
    ends = [level.owners(blocks * _BLOCK + offset) for offset in (0.5, _BLOCK - 0.5)]
    return blocks[np.minimum(*ends) >= 0] @ [1, 1j]


def _finer(field: Field, corner: Array, level: _Level, keys: Array) -> _Level:
    finer = _Level(level.step / _DENSER, np.full(2, _SIDE), keys, np.empty(0))
    nodes = finer.spread(np.arange(_SIDE + 1.0))
    cells = nodes.reshape(-1, 2)
    values = in_chunks(field.shifts, corner + cells * finer.step, CHUNK)
    rim = np.any([finer.owners(cells + offset / 2) < 0 for offset in _AROUND], axis=0)
    inward = nodes + 1e-9 * (nodes.mean(axis=(1, 2), keepdims=True) - nodes)
    values[rim] = level.sample(inward.reshape(-1, 2)[rim] / _DENSER)
    return replace(finer, values=values.reshape(*nodes.shape[:3], -1))
