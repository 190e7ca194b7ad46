"""A field on the widest regular grid, in degrees, that follows it closely enough."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from ..geoid import Geoid
from ..numerics import Array, rms
from ..progress import Progress
from .accuracy import Goal
from .fields import Field

MOST_NODES = 3_000_000  # 48 MB of NTv2
MOST_GTX_NODES = 16_000_000  # 64 MB; it has no sub-grids
# Past this many nodes, sub-grids are the cheaper way to follow a few sharp places.
_FEW_NODES = 500_000
_FEW_PLACES = 0.01
_LEAST_CELLS = 24  # along the longer side
_FINER = 2**0.25  # from one trial spacing to the next
_SAFETY = 0.8  # the read-back has other places
_GOOD_ENOUGH = 1.25  # times the best within the size limit, where that misses the goal
CHUNK = 65_536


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


def chosen(
    field: Field, places: Sequence[Array], goal: Goal, most: int, nests: bool, progress: Progress
) -> tuple[Lattice, bool]:
    """The lattice, and whether it needs sub-grids, which it may have if `nests`.

    A trial takes only the nodes around `places`: those of the control area, then those near points.
    """
    at, lattices = np.vstack(places), list(_candidates(field, most))
    wanted = field.shifts(at)

    @cache
    def misses(index: int) -> list[Array]:
        progress(1 - 0.8 ** misses.cache_info().currsize)
        sizes = field.sizes(_sampled(field, lattices[index], at) - wanted)
        return np.split(np.nan_to_num(sizes), [len(places[0])])

    def excess(index: int) -> float:
        return max(max(rms(m) / goal.rms, m.max() / goal.worst) for m in misses(index)) / _SAFETY

    def is_mostly_fine(index: int) -> bool:
        inside = misses(index)[0]
        usual = inside[inside <= 3 * goal.rms]
        return len(usual) >= (1 - _FEW_PLACES) * len(inside) and rms(usual) <= goal.rms / 2

    last = len(lattices) - 1
    few = max(sum(lattice.counts.prod() <= _FEW_NODES for lattice in lattices) - 1, 0)
    if nests and excess(few) > 1:
        return lattices[_first(is_mostly_fine, few, last)], True
    last = few if nests else last
    enough = 1.0 if excess(last) <= 1 else _GOOD_ENOUGH * excess(last)
    return lattices[_first(lambda index: excess(index) <= enough, 0, last)], False


def _first(suits: Callable[[int], bool], low: int, high: int) -> int:
    """By bisection; `high` if none does."""
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if suits(middle) else (middle + 1, high)
    return high


def values_on(field: Field, lattice: Lattice, progress: Progress) -> Array:
    """(rows, columns, k), from the south-west."""
    columns, rows = lattice.counts
    values = np.empty((rows * columns, len(field.columns)))
    for start in range(0, len(values), CHUNK):
        progress(start / len(values))
        row, column = np.divmod(np.arange(start, min(start + CHUNK, len(values))), columns)
        nodes = lattice.corner + lattice.step * np.column_stack([column, row])
        # A node on the very edge of a geoid's cut must not be rounded out of it.
        nodes = np.clip(nodes, lattice.corner + 1e-9, lattice.far_corner - 1e-9)
        values[start : start + CHUNK] = field.shifts(nodes)
    return values.reshape(rows, columns, -1)


def _sampled(field: Field, lattice: Lattice, at: Array) -> Array:
    cells, shares = np.divmod((at - lattice.corner) / lattice.step, 1)
    corners = np.array([(0, 0), (0, 1), (1, 0), (1, 1)])[:, None]
    nodes, index = np.unique(((cells + corners) @ [1, 1j]).ravel(), return_inverse=True)
    stored = field.shifts(lattice.corner + lattice.step * np.column_stack([nodes.real, nodes.imag]))
    weights = np.where(corners, shares, 1 - shares).prod(axis=2)
    return (weights[..., None] * stored.astype(np.float32)[index.reshape(4, -1)]).sum(axis=0)


def _candidates(field: Field, most: int) -> Iterator[Lattice]:
    """Ever finer, up to the size limit."""
    low, high = field.box()
    if 0 in field.columns:  # backward, PROJ starts where the point has been moved to
        shift = np.nan_to_num(field.shifts((low + high)[None] / 2)[0])
        low, high = np.minimum(low, low + shift), np.maximum(high, high + shift)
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
        if last is not None and lattice.counts.prod() > most:
            return
        if last is None or (lattice.step != last.step).any():
            yield lattice
        metres, last = metres / _FINER, lattice
