"""Moves batches of geometries, and keeps count of what the user must be told."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..errors import InputError, TransformError, listed
from ..frames import Conversion
from ..numerics import Array
from ..settings import Space
from ..systems import TO_RADIANS, System, simplified
from .far_away import far_away_error
from .moving import Mover
from .wkb import Vertices

_MOST_NAMED = 12


@dataclass
class Tally:
    """A number of features, and the ids of the first few."""

    count: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, ids: Array) -> None:
        self.count += len(ids)
        self.first += ids[: _MOST_NAMED - len(self.first)].tolist()

    def __bool__(self) -> bool:
        return self.count > 0

    def __str__(self) -> str:
        more = self.count - len(self.first)
        return listed(self.first, _MOST_NAMED) + (f" and {more:,} more" if more else "")


@dataclass(frozen=True)
class MovedBatch:
    vertices: Vertices
    given: Array  # (vertices, 3) in the layer's CRS
    source: Array  # (vertices, 3) on the model's source side, with a height for each
    coordinates: Array  # (vertices, 3) results
    outside: Array  # for each geometry
    heights: Array | None  # for each geometry


class GeometryMover:
    """`count` is the layer's number of features, or negative. `by_field`: heights come from one."""

    def __init__(self, mover: Mover, count: int, extrapolate: bool, by_field: bool) -> None:
        self.mover, self._count, self._extrapolate = mover, count, extrapolate
        self._by_field = by_field
        job = mover.model.job
        self._changes_z = job == "spatial" or mover.needs_z or (job == "height" and not by_field)
        self.placed = 0
        self.outside, self.far, self.without_z, self.without_height = (Tally() for _ in range(4))
        self._far_sample = np.empty((0, 3))
        self._has_relief = False

    def moved(self, vertices: Vertices, ids: Array, heights: Array | None = None) -> MovedBatch:
        mover, given = self.mover, vertices.coordinates()
        z = given[:, 2].copy()
        if heights is not None:
            # A lone point's position follows its own height. A shared vertex can't.
            lone = np.repeat(vertices.counts == 1, vertices.counts) & np.isnan(z)
            given[lone, 2] = np.repeat(heights, vertices.counts)[lone]
        placed = ~np.isnan(given[:, 0] + given[:, 1])
        self._check_z(vertices, ids, placed & np.isnan(given[:, 2]))
        entered = mover.entered(given)
        outside = self._outside(vertices, ids, given, entered, placed)
        moved = mover.moved(entered)
        lost = ~np.isfinite(moved[:, 0] + moved[:, 1])
        source = moved.copy() if mover.inverse else entered
        if self._changes_z:
            lost |= ~np.isnan(z) & ~np.isfinite(moved[:, 2])
            moved[np.isnan(z), 2] = np.nan
            self._has_relief = self._has_relief or bool((np.abs(z) > 0).any())
        else:
            moved[:, 2] = z
        if (lost := placed & lost).any():
            self._check_lost(ids, vertices.per_geometry(np.maximum, lost) == 1)
        if heights is not None:
            # A point's Z that repeats the field is the same height, and must not stay behind.
            old = np.repeat(np.where(vertices.counts == 1, heights, np.nan), vertices.counts)
            heights = self._new_heights(vertices, ids, given, heights)
            np.copyto(moved[:, 2], np.repeat(heights, vertices.counts), where=z == old)
        return MovedBatch(vertices, given, source, moved, outside, heights)

    def finish(self) -> None:
        """The refusals that need the whole layer."""
        self._refuse_if_far(self.placed)
        if self.mover.model.job == "height" and self.placed and self.without_z.count == self.placed:
            raise InputError(
                "A height model changes heights, and this layer has no Z. Choose the field that "
                "holds its heights."
            )

    @property
    def moved_only_zeros(self) -> bool:
        """CAD files and Shapefiles often write a Z of 0 for "no height"."""
        return self._changes_z and not self._has_relief and self.without_z.count < self.placed

    def uncertainty(self, batch: MovedBatch) -> Array:
        """Each geometry's largest 95% radius; of the position alone where no height is moved."""
        model = self.mover.model
        has_heights = self._by_field or batch.vertices.has_z.any()
        space: Space | None = None if has_heights or not model.part("position") else "position"
        return batch.vertices.per_geometry(np.fmax, model.uncertainty(batch.source, space))

    def in_square_metres(self, batch: MovedBatch) -> tuple[Array, Array]:
        """The vertices before and after, in planes whose areas are the ones to compare."""
        before, after = self._area_planes
        return before.forward(batch.given), after.forward(batch.coordinates)

    @cached_property
    def _area_planes(self) -> tuple[Conversion, Conversion]:
        mover = self.mover
        if mover.needs_z:
            raise InputError("Cartesian XYZ has no plan, so there is no change of area.")
        point = mover.control_points[:1]
        point[:, 2] = mover.usual_height
        before, after = mover.left(point), mover.moved(point)
        return _area_plane(mover.given, before), _area_plane(mover.end, after)

    def _check_z(self, vertices: Vertices, ids: Array, missing: Array) -> None:
        if self._changes_z:
            self.without_z.add(ids[vertices.per_geometry(np.minimum, missing) == 1])
        if self.mover.needs_z and missing.any():
            lacking = ids[vertices.per_geometry(np.maximum, missing) == 1]
            raise InputError(
                "In Cartesian XYZ a vertex needs its Z, and these features have none: "
                f"{listed(lacking)}. For points, choose the field that holds it."
            )

    def _outside(
        self, vertices: Vertices, ids: Array, given: Array, entered: Array, placed: Array
    ) -> Array:
        distances = self.mover.distance_outside(entered)
        distances[placed & np.isnan(distances)] = np.inf
        nearest, farthest = (vertices.per_geometry(f, distances) for f in (np.fmin, np.fmax))
        reach = self.mover.model.reach
        self.placed += int(np.count_nonzero(~np.isnan(nearest)))
        self.outside.add(ids[farthest > 0])
        self.far.add(ids[nearest > reach])
        if self.far and not len(self._far_sample):
            self._far_sample = given[np.repeat(nearest > reach, vertices.counts)]
        if self._count > 0:
            self._refuse_if_far(self._count)
        return farthest > 0

    def _refuse_if_far(self, count: int) -> None:
        if not self._extrapolate and self.far and 2 * self.far.count >= count + 1:
            raise far_away_error(self.mover, self._far_sample)

    def _check_lost(self, ids: Array, lost: Array) -> None:
        if not lost.any():
            return
        self._refuse_if_far(self.placed)
        geoid = self.mover.model.geoid
        beyond = f", beyond the model's cut of {geoid.name}," if geoid else ""
        raise TransformError(
            f"Nothing was written, because these features can't be moved: {listed(ids[lost])}. "
            f"They lie outside the CRS's range{beyond} or where the inverse does not converge. "
            "Correct them or leave them out."
        )

    def _new_heights(self, vertices: Vertices, ids: Array, given: Array, heights: Array) -> Array:
        """A line or polygon has one height, which is taken at its middle vertex."""
        filled = np.flatnonzero(vertices.counts)
        at = np.full((len(ids), 3), np.nan)
        at[filled] = given[(np.cumsum(vertices.counts) - (vertices.counts + 1) // 2)[filled]]
        at[:, 2] = heights
        known = ~np.isnan(at).any(axis=1)
        new = np.where(known, self.mover.moved(self.mover.entered(at))[:, 2], np.nan)
        self._check_lost(ids, known & np.isnan(new))
        self.without_height.add(ids[~known])
        return new


def _area_plane(system: System, near: Array) -> Conversion:
    """A grid as it is; for degrees, an equal-area projection of the ellipsoid."""
    if system.kind != "geographic":
        return Conversion(scale=system.unit)
    longitude, latitude, _ = Conversion(system.to_degrees).forward(near)[0]
    plane = f"proj=laea lon_0={longitude:.3f} lat_0={latitude:.3f} {system.ellipsoid}"
    return Conversion(simplified((*system.to_degrees, TO_RADIANS, plane)))
