"""What a grid or a triangulation must hold for a pipeline to give the model's coordinates."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .. import proj
from ..geoid import Geoid
from ..numerics import Array, lengths
from ..parts import Part, flattened
from ..systems import Steps, inverted, simplified

# A file that ends somewhere reaches this share of the network's length beyond the control area.
_MARGIN = 0.15


@dataclass(frozen=True, eq=False)
class Field:
    """The shifts such that `before`, then the shifts, then `after` do the work of these parts.

    `before` leads from the frame's source to the file's coordinates, and `after` from there to the
    frame's target. So the field is whatever the steps leave undone: all of a shift, or a residual.
    """

    parts: tuple[Part, ...]
    before: Steps = ()
    after: Steps = ()
    geoid: Geoid | None = None
    turn: float = 0.0  # a full circle, where the file's x is a longitude

    @cached_property
    def columns(self) -> list[int]:
        return sorted(column for part in self.parts for column in range(3)[part.columns])

    def shifts(self, at: Array) -> Array:
        """(n, k) in the file's units, at the file's x, y. NaN where the model has no answer."""
        start = _with_heights(at)
        metres = _run(self.before, start, inverse=True)
        placed = np.isfinite(metres).all(axis=1)
        metres = metres[placed]
        moved = metres.copy()
        for part in self.parts:
            moved[:, part.columns] += part.shift(metres)
        if self.geoid is not None:
            moved[:, 2] += self.geoid.shift(metres)
        shifts = np.full(start.shape, np.nan)
        shifts[placed] = _run(self.after, moved, inverse=True) - start[placed]
        shifts[~np.isfinite(shifts)] = np.nan
        shifts[:, 0] = self._wrapped(shifts[:, 0])
        return shifts[:, self.columns]

    def place(self, metres: Array) -> Array:
        """The file's x, y for the frame's source metres."""
        at = _run(self.before, _with_heights(metres))[:, :2]
        at[~np.isfinite(at)] = np.nan
        at[:, 0] = self._centre[0] + self._wrapped(at[:, 0] - self._centre[0])
        return at

    def place_flat(self, flat: Array) -> Array:
        return self.place(self.parts[0].unflattened(_with_heights(flat)))

    def flat_of(self, at: Array) -> Array:
        """The reverse of `place_flat`."""
        metres = np.nan_to_num(_run(self.before, _with_heights(at), inverse=True), posinf=1e12)
        return flattened(metres, self.parts[0].footprint)[:, :2]

    def distance_outside(self, at: Array) -> Array:
        """From the nearest control area, as a share of its fade."""
        flat = self.flat_of(at)
        return np.min([p.area.distance(flat) / p.area.fade for p in self.parts], axis=0)

    def box(self, whole_fade: bool = False) -> tuple[Array, Array]:
        """The file's lowest and highest x, y."""
        corners = []
        for area in (part.area for part in self.parts):
            nodes, beyond = area.nodes()
            margin = area.fade + 1.5 * area.cell if whole_fade else _MARGIN * area.length
            corners.append(self.place_flat(nodes[beyond <= margin]))
        return np.nanmin(np.vstack(corners), axis=0), np.nanmax(np.vstack(corners), axis=0)

    @cached_property
    def units(self) -> Array:
        """Metres per unit of the file's x, y and z, at the centre."""
        return self._units_of(inverted(self.before), self._centre)

    @cached_property
    def shift_units(self) -> Array:
        """The same for each column of the shifts: the two sides' units may differ."""
        moved = self._centre.copy()
        moved[self.columns] += np.nan_to_num(self.shifts(moved[None, :2])[0])
        return self._units_of(self.after, moved)[self.columns]

    def sizes(self, shifts: Array) -> Array:
        """Metres."""
        return lengths(shifts * self.shift_units)

    def _units_of(self, to_frame: Steps, at: Array) -> Array:
        step = 1e-4 if self.turn else 1.0
        metres = _run(to_frame, at + step * np.eye(4, 3, -1))
        return lengths(metres[1:] - metres[0]) / step

    @cached_property
    def _centre(self) -> Array:
        part = self.parts[0]
        return _run(self.before, part.unflattened(_with_heights(part.area.centre[None])))[0]

    def _wrapped(self, angles: Array) -> Array:
        return angles - self.turn * np.round(angles / self.turn) if self.turn else angles


def _with_heights(rows: Array) -> Array:
    return np.pad(rows, ((0, 0), (0, 3 - rows.shape[1])))


def _run(steps: Steps, rows: Array, inverse: bool = False) -> Array:
    if not steps or not len(rows):
        return rows.copy()
    return proj.run(proj.pipeline_of(simplified(steps)), rows, inverse)
