"""A field on the widest regular grid, in degrees, that follows it closely enough."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..geoid import Geoid
from ..numerics import Array, rms
from ..progress import Progress
from .accuracy import Goal
from .fields import Field

MOST_NODES = 4_000_000
_LEAST_CELLS = 24  # along the longer side
_FINER = 2**0.25  # from one trial spacing to the next
_SAFETY = 0.8  # the read-back has other places
_GOOD_ENOUGH = 1.25  # times the best within the size limit, where that misses the goal
_CHUNK = 65_536


@dataclass(frozen=True, eq=False)
class Lattice:
    corner: Array  # longitude and latitude of the south-west node
    step: Array  # degrees
    counts: Array  # columns and rows

    @property
    def far_corner(self) -> Array:
        return self.corner + self.step * (self.counts - 1)

    @property
    def summary(self) -> str:
        east, north = self.step * 3600
        return "{:,} × {:,} nodes, ".format(*self.counts) + f"{east:.4g}″ × {north:.4g}″ apart"

    @classmethod
    def of_geoid(cls, geoid: Geoid) -> Lattice:
        return cls(geoid.corner, geoid.step, np.array(geoid.undulations.shape[::-1]))


def chosen(field: Field, places: Sequence[Array], goal: Goal, progress: Progress) -> Lattice:
    """A trial needs only the nodes around `places`: sets of source metres, each to meet the goal."""
    groups = [field.place(metres[:: 1 + len(metres) // 6000]) for metres in places]
    at = np.vstack(groups)
    wanted, ends = field.shifts(at), np.cumsum([len(group) for group in groups])[:-1]
    lattices = list(_candidates(field))
    excesses: dict[int, float] = {}

    def excess(index: int) -> float:
        if index not in excesses:
            progress(len(excesses) / (len(excesses) + 4))
            misses = np.nan_to_num(field.sizes(_sampled(field, lattices[index], at) - wanted))
            typical = max(rms(group) for group in np.split(misses, ends))
            excesses[index] = max(typical / goal.rms, misses.max() / goal.worst) / _SAFETY
        return excesses[index]

    low, high = 0, len(lattices) - 1
    enough = 1.0 if excess(high) <= 1 else _GOOD_ENOUGH * excess(high)
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if excess(middle) <= enough else (middle + 1, high)
    return lattices[high]


def values_on(field: Field, lattice: Lattice, progress: Progress) -> Array:
    """(rows, columns, k), from the south-west."""
    columns, rows = lattice.counts
    values = np.empty((rows * columns, len(field.columns)))
    for start in range(0, len(values), _CHUNK):
        progress(start / len(values))
        row, column = np.divmod(np.arange(start, min(start + _CHUNK, len(values))), columns)
        nodes = lattice.corner + lattice.step * np.column_stack([column, row])
        values[start : start + _CHUNK] = field.shifts(nodes)
    return values.reshape(rows, columns, -1)


def _sampled(field: Field, lattice: Lattice, at: Array) -> Array:
    cells, shares = np.divmod((at - lattice.corner) / lattice.step, 1)
    total = np.zeros((len(at), len(field.columns)))
    for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
        stored = field.shifts(lattice.corner + lattice.step * (cells + corner)).astype(np.float32)
        total += np.where(corner, shares, 1 - shares).prod(axis=1)[:, None] * stored
    return total


def _candidates(field: Field) -> Iterator[Lattice]:
    """Ever finer, up to the size limit."""
    low, high = field.box()
    units, origin = field.units[:2], np.zeros(2)
    floor, ceiling = np.array([-720, -90]), np.array([720, 90])
    if field.geoid is not None:
        cut = Lattice.of_geoid(field.geoid)
        origin = cut.corner + [360 * np.round((low[0] - cut.corner[0]) / 360), 0]
        floor, ceiling = origin, origin + cut.far_corner - cut.corner
    metres, last = ((high - low) * units).max() / _LEAST_CELLS, None
    while True:
        if field.geoid is None:
            step = np.array([float(f"{seconds:.2g}") for seconds in 3600 * metres / units]) / 3600
        else:  # on the geoid's own nodes, its bilinear surface is carried over exactly
            step = field.geoid.step / np.ceil(field.geoid.step * units / metres)
        first = np.maximum(np.floor((low - origin) / step), np.ceil((floor - origin) / step - 1e-9))
        end = np.minimum(
            np.ceil((high - origin) / step), np.floor((ceiling - origin) / step + 1e-9)
        )
        lattice = Lattice(origin + first * step, step, (end - first + 1).astype(int))
        if last is not None and lattice.counts.prod() > MOST_NODES:
            return
        if last is None or (lattice.step != last.step).any():
            yield lattice
        metres, last = metres / _FINER, lattice
