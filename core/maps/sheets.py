"""A map sheet: the two coordinates in which one side of a model is drawn."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..frames import Conversion, unwrapped, xyz_conversion
from ..model import Model
from ..numerics import Array
from ..parts import Part
from ..problem import east_north_up
from ..systems import System, inverted
from ..units import EARTH_RADIUS


@dataclass(frozen=True, eq=False)
class Sheet:
    """A side's own x and y. XYZ can't be drawn, so a geocentric side is shown in degrees."""

    model: Model
    system: System
    conversion: Conversion  # from the side's coordinates to the frame
    coordinates: Array  # of the common points on this side

    @classmethod
    def of_source(cls, model: Model) -> Sheet:
        return cls(model, model.source_system, model.frame.source, model.points.source)

    @classmethod
    def of_target(cls, model: Model) -> Sheet:
        return cls(model, model.target_system, model.frame.target, model.points.target)

    @property
    def in_degrees(self) -> bool:
        return self.system.kind in ("geographic", "geocentric")

    def of_coordinates(self, coordinates: Array) -> Array:
        """(n, 2), with no jump at 180°."""
        if self.system.kind == "geocentric":
            coordinates = self._to_degrees.forward(coordinates)
        xy = np.where(np.isfinite(coordinates[:, :2]), coordinates[:, :2], np.nan)
        if self.in_degrees:
            xy[:, 0] -= self._turn * np.round((xy[:, 0] - self._middle_longitude) / self._turn)
        return xy

    def of_frame(self, metres: Array) -> Array:
        with np.errstate(all="ignore"):
            return self.of_coordinates(self.conversion.inverse(metres))

    def to_frame(self, xy: Array) -> Array:
        """The frame's metres for places on the sheet, at the usual height of the common points."""
        coordinates = np.column_stack([xy, np.full(len(xy), self._usual_height)])
        if self.system.kind == "geocentric":
            coordinates = self._to_degrees.inverse(coordinates)
        elif (footprint := self.model.parts[0].footprint) and not self.system.is_known:
            # Cartesian points may lie on any slope, so take the Z of their plane.
            up, origin = footprint.axes[:, 2], footprint.origin
            if abs(up[2]) > 1e-3:
                z = origin[2] - (xy * self.system.unit - origin[:2]) @ up[:2] / up[2]
                coordinates[:, 2] = z / self.system.height_unit
        with np.errstate(all="ignore"):
            return self.conversion.forward(coordinates[:, : self.coordinates.shape[1]])

    def slopes(self, metres: Array) -> Array:
        """(n, 2, 2): the sheet's step for a metre along each of the residuals' first two axes."""
        directions = np.eye(metres.shape[1])[None]
        if self.model.part("xyz") and self.system.is_known:
            directions = east_north_up(metres)
        here = self.of_frame(metres)
        return np.stack([self.of_frame(metres + directions[..., i]) - here for i in (0, 1)], axis=2)

    @cached_property
    def _geodetic(self) -> Array:
        own = self.coordinates[np.isfinite(self.coordinates[:, :2]).all(axis=1)]
        return self._to_degrees.forward(own) if self.system.kind == "geocentric" else own

    @cached_property
    def _usual_height(self) -> float:
        heights = self._geodetic[:, 2:][np.isfinite(self._geodetic[:, 2:])]
        return float(np.median(heights)) if heights.size else 0.0

    @cached_property
    def _middle_longitude(self) -> float:
        given = self._geodetic[np.isfinite(self._geodetic[:, 0]), 0]
        return float(given[np.argsort(unwrapped(given, self._turn))[len(given) // 2]])

    @property
    def _turn(self) -> float:
        return 2 * np.pi / self.system.unit if self.system.kind == "geographic" else 360.0

    @cached_property
    def _to_degrees(self) -> Conversion:
        to_xyz = xyz_conversion(self.system)
        geodetic = System(kind="geographic", semi_axes=self.system.semi_axes)
        return Conversion((*to_xyz.all_steps, *inverted(xyz_conversion(geodetic).steps)))


class PaperSheet(Sheet):
    """Metres with north up, whatever the CRS: the frame's plane, or for XYZ the tangent plane."""

    def of_frame(self, metres: Array) -> Array:
        centre, axes = self._plane
        return (metres[:, : len(centre)] - centre) @ axes

    def to_frame(self, xy: Array) -> Array:
        centre, axes = self._plane
        return np.pad(centre + xy @ axes.T, ((0, 0), (0, self.coordinates.shape[1] - len(centre))))

    @cached_property
    def _plane(self) -> tuple[Array, Array]:
        footprint = self.model.parts[0].footprint
        if footprint is None or not self.system.is_known:
            return np.zeros(2), np.eye(2)
        centre = self.model.moved_in_frame(footprint.origin[None])
        return centre[0], east_north_up(centre)[0, :, :2]


def lifted(model: Model, part: Part, flat: Array) -> Array:
    """The source's frame metres for positions in the plane of the part's control area."""
    if part.footprint is None:
        return np.pad(flat, ((0, 0), (0, model.points.source.shape[1] - 2)))
    drop = np.zeros(len(flat))
    if model.source_system.is_known:
        drop = np.sqrt(np.maximum(EARTH_RADIUS**2 - (flat**2).sum(axis=1), 0)) - EARTH_RADIUS
    return part.unflattened(np.column_stack([flat, drop]))
