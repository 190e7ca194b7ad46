"""Takes each side to metres by map projection alone, on that side's own ellipsoid."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from . import proj
from .numerics import Array
from .storage import stored
from .systems import TO_RADIANS, Steps, System, check_steps, inverted, simplified


@stored("conversion")
@dataclass(frozen=True)
class Conversion:
    """From a CRS to the frame: z × height_unit, the steps, x and y × scale + offset."""

    steps: Steps = ()
    scale: float = 1.0
    offset: tuple[float, float] = (0.0, 0.0)
    height_unit: float = 1.0

    def __post_init__(self) -> None:
        check_steps(self.steps)

    def forward(self, coordinates: Array) -> Array:
        metres = np.array(coordinates, dtype=float, order="F")
        metres[:, 2:] *= self.height_unit
        self._project(metres, inverse=False)
        if self._is_rescaled:
            metres[:, :2] *= self.scale
            metres[:, :2] += self.offset
        return metres

    def inverse(self, metres: Array) -> Array:
        coordinates = np.array(metres, dtype=float, order="F")
        if self._is_rescaled:
            coordinates[:, :2] -= self.offset
            coordinates[:, :2] /= self.scale
        self._project(coordinates, inverse=True)
        coordinates[:, 2:] /= self.height_unit
        return coordinates

    @property
    def all_steps(self) -> Steps:
        """The whole conversion as PROJ steps."""
        height = (f"proj=affine s33={self.height_unit!r}",) if self.height_unit != 1 else ()
        plane = "proj=affine xoff={!r} yoff={!r} s11={s!r} s22={s!r}"
        rescale = (plane.format(*self.offset, s=self.scale),) if self._is_rescaled else ()
        return (*height, *self.steps, *rescale)

    @property
    def _is_rescaled(self) -> bool:
        return self.scale != 1 or any(self.offset)

    def _project(self, values: Array, inverse: bool) -> None:
        if self.steps and len(values):
            # A missing height must not spoil a position, so z goes along only where it matters.
            columns = values if any("proj=cart" in step for step in self.steps) else values[:, :2]
            columns[:] = proj.run(proj.pipeline_of(self.steps), columns, inverse)


@stored("frame")
@dataclass(frozen=True)
class Frame:
    """Where a model's parameters hold: a plane with heights, or Cartesian XYZ."""

    name: str
    source: Conversion
    target: Conversion


def xyz_conversion(system: System) -> Conversion:
    if system.kind in ("geocentric", "local"):
        return Conversion(scale=system.unit, height_unit=system.height_unit)
    steps = (*system.to_degrees, TO_RADIANS, f"proj=cart {system.ellipsoid}")
    return Conversion(simplified(steps), height_unit=system.height_unit)


def xyz_frame(source: System, target: System) -> Frame:
    name = "geocentric XYZ" if target.is_known else "Cartesian XYZ"
    return Frame(name, xyz_conversion(source), xyz_conversion(target))


def plane_to_degrees(conversion: Conversion, system: System) -> Conversion:
    """From the frame's plane to Greenwich degrees on that side's datum."""
    flat = Conversion(conversion.steps, conversion.scale, conversion.offset)
    return Conversion(simplified((*inverted(flat.all_steps), *system.to_degrees)))


def plane_frame(source: System, target: System, source_at: Array, target_at: Array) -> Frame:
    """One shared plane where both CRSs are known; otherwise each side's own."""
    if not (source.is_known and target.is_known):
        (first, from_name), (second, to_name) = _own(source, source_at), _own(target, target_at)
        return Frame(
            to_name if target.is_known or not source.is_known else from_name, first, second
        )
    centre = _centre(target, target_at)
    # Two grids of one projection share its distortion, so it need not be conformal.
    alike = _same_projection(source, target)
    for grid in (side for side in (target, source) if side.kind == "projected"):
        conversions = _onto(grid, source), _onto(grid, target)
        pairs = zip(conversions, (source, target))
        if all(_is_true_to_shape(*pair, centre, conformal=not alike) for pair in pairs):
            return Frame(f"the plane of {grid.name}", *conversions)
    return Frame(_local_name(centre), _local(source, centre), _local(target, centre))


def _own(system: System, coordinates: Array) -> tuple[Conversion, str]:
    as_it_is = Conversion(scale=system.unit, height_unit=system.height_unit)
    if system.is_known:
        centre = _centre(system, coordinates)
        if system.kind != "projected" or not _is_true_to_shape(as_it_is, system, centre):
            return _local(system, centre), _local_name(centre)
    return as_it_is, f"the plane of {system.name}" if system.wkt else "the local grid"


def _centre(system: System, coordinates: Array) -> tuple[float, float]:
    """The median longitude and latitude, right across 180° too."""
    degrees = Conversion(system.to_degrees).forward(coordinates)[:, :2]
    degrees = degrees[np.isfinite(degrees).all(axis=1)]
    if not len(degrees):
        return 0.0, 0.0  # the points are refused by name once they are in the frame
    longitude = np.median(unwrapped(degrees[:, 0]))
    return round(float((longitude + 180) % 360 - 180), 2), round(float(np.median(degrees[:, 1])), 2)


def unwrapped(longitudes: Array, turn: float = 360.0) -> Array:
    """Longitudes without the jump at 180°."""
    middle = np.angle(np.exp(2j * np.pi * longitudes / turn).sum()) * turn / (2 * np.pi)
    return longitudes - turn * np.round((longitudes - middle) / turn)


def _is_true_to_shape(
    conversion: Conversion, system: System, centre: tuple[float, float], conformal: bool = True
) -> bool:
    """Whether a Helmert in this plane is a Helmert on the ground, and its metres are real."""
    nearby = 100.0 * np.vstack([np.eye(2, 3), -np.eye(2, 3)])
    at = conversion.forward(_local(system, centre).inverse(nearby))
    # Some projections, such as Krovak, have their ellipsoid built in and go astray on another.
    if (
        not np.isfinite(at).all()
        or abs(conversion.forward(conversion.inverse(at)) - at).max() > 2e-5
    ):
        return False
    at = at[:, :2]
    slopes = (at[:2] - at[2:]) / 200
    most, least = np.linalg.svd(slopes, compute_uv=False)
    near_one = least > 0.98 and most < 1.02 and np.linalg.det(slopes) > 0
    return bool(near_one and (most - least < 1e-6 or not conformal))


def _same_projection(first: System, second: System) -> bool:
    """Whether two grids differ at most in ellipsoid, unit, false origin and central scale."""

    def essence(system: System) -> tuple[dict[str, str], list[str]]:
        free = ("x_0", "y_0", "k") if system.projection.get("proj") == "tmerc" else ("x_0", "y_0")
        others = [step for step in system.steps if "axisswap" in step or "longlat" in step]
        return {k: v for k, v in system.projection.items() if k not in free}, others

    plain = first.projection and "axis" not in first.projection and not essence(first)[1]
    return bool(plain) and essence(first) == essence(second)


def _onto(grid: System, system: System) -> Conversion:
    """From `system` to the projection of `grid`, on the system's own ellipsoid."""
    if system.steps == grid.steps:
        return Conversion(scale=system.unit, height_unit=system.height_unit)
    if _same_projection(grid, system):
        old, new = system.projection, grid.projection
        ratio = float(new["k"]) / float(old["k"])
        east, north = (float(new[key]) - ratio * float(old[key]) for key in ("x_0", "y_0"))
        return Conversion((), ratio * system.unit, (east, north), system.height_unit)
    steps = simplified((*system.to_degrees, *grid.steps_on(system)))
    return Conversion(steps, grid.unit, height_unit=_height_unit(system))


def _local(system: System, centre: tuple[float, float]) -> Conversion:
    mercator = f"proj=tmerc lon_0={centre[0]!r} lat_0={centre[1]!r} {system.ellipsoid}"
    steps = simplified((*system.to_degrees, TO_RADIANS, mercator))
    return Conversion(steps, height_unit=_height_unit(system))


def _height_unit(system: System) -> float:
    return 1.0 if system.kind == "geocentric" else system.height_unit  # its steps convert Z


def _local_name(centre: tuple[float, float]) -> str:
    return "a transverse Mercator centred on longitude {:g}°, latitude {:g}°".format(*centre)
