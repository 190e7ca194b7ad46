"""Puts common points into their frame, as one estimation problem per part of the model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from . import mistakes
from .area import ControlArea
from .baselines.least_squares import Observations
from .catalogue import METHODS
from .errors import InputError, listed
from .folds import site_groups
from .frames import Conversion, Frame, plane_frame, plane_to_degrees, xyz_conversion, xyz_frame
from .geoid import Geoid, cut_geoid
from .numerics import Array, lengths
from .parts import COLUMNS, Footprint, flattened
from .points import CommonPoints
from .settings import Settings, Space
from .systems import System, inverted, simplified

SPACE_NAMES: dict[Space, str] = {"position": "positions", "height": "heights", "xyz": "XYZ"}


@dataclass(frozen=True, eq=False)
class Problem:
    """Arrays hold every point, in the user's order. `rows` picks those that the fit uses."""

    space: Space
    ids: Array
    metres: Array  # the source in the frame; infinite where the frame can't place a point
    shifts: Array  # (n, k) what the part is to add
    sigma: Array | None
    roles: Array  # those of CommonPoints, and "missing" and "blunder"
    footprint: Footprint | None = None
    to_xyz: tuple[Conversion, Conversion] | None = None
    # XYZ residuals are shown as east, north and up: (n, 3, 3), or None to keep X, Y, Z.
    local_axes: Array | None = None

    @cached_property
    def placed(self) -> Array:
        """A mask of the points that have a residual."""
        return np.asarray(np.isfinite(np.hstack([self.metres[:, :2], self.shifts])).all(axis=1))

    @cached_property
    def rows(self) -> Array:
        """In an order of their own, so that the user's order changes nothing."""
        rows = np.flatnonzero(np.isin(self.roles, ("fit", "held")) & self.placed)
        return rows[np.lexsort((*self.shifts[rows].T, *self.metres[rows, :2].T))]

    @cached_property
    def flat(self) -> Array:
        return flattened(self.metres[self.rows], self.footprint)

    @cached_property
    def observations(self) -> Observations:
        inputs = self.metres[:, : 3 if self.space == "xyz" else 2]
        return Observations(inputs, self.shifts, self.sigma, self.to_xyz).subset(self.rows)

    @cached_property
    def held(self) -> Array:
        return self.roles[self.rows] == "held"

    @cached_property
    def area(self) -> ControlArea:
        return ControlArea.around(self.flat[:, :2])

    @cached_property
    def groups(self) -> Array:
        return site_groups(self.flat[:, :2])

    @cached_property
    def is_on_a_line(self) -> bool:
        """To within the rounding of their coordinates."""
        centred = self.flat[:, :2] - self.flat[:, :2].mean(axis=0)
        width, length = np.sqrt(np.abs(np.linalg.eigvalsh(centred.T @ centred / len(centred))))
        return bool(width <= min(max(1e-3, 1e-7 * length), 1e-3 * length))

    @property
    def axes(self) -> tuple[str, ...]:
        if self.space == "xyz":
            return ("X", "Y", "Z") if self.local_axes is None else ("E", "N", "U")
        return ("E", "N") if self.space == "position" else ("H",)

    def shown(self, residuals: Array) -> Array:
        if self.local_axes is None:
            return residuals
        return np.einsum("ni,nij->nj", residuals, self.local_axes)

    def without(self, blunders: Array) -> Problem:
        roles = self.roles.astype(object)
        roles[blunders] = "blunder"
        return replace(self, roles=roles)


@dataclass(frozen=True, eq=False)
class Setup:
    points: CommonPoints
    frame: Frame
    geoid: Geoid | None
    problems: tuple[Problem, ...]
    warnings: tuple[str, ...]


def set_up(points: CommonPoints, method: str, settings: Settings, geoid: Geoid | None) -> Setup:
    """`geoid` is a cut that an earlier model kept; it stands in for the file."""
    main: Space = "height" if points.job == "height" else "position"
    used = np.isin(points.roles_in(main), ("fit", "held"))
    used |= np.isin(points.height_roles, ("fit", "held"))
    used &= np.isfinite(points.source[:, :2] + points.target[:, :2]).all(axis=1)
    if not used.any():
        raise InputError(
            "No point is left to fit: each is a check point, off, or has an empty value."
        )
    mistakes.check_coordinates(points, used)
    spaces = _spaces(points, used, {method, settings.get("trend")})
    frame = _frame(points, used, spaces)
    with np.errstate(all="ignore"):
        source, target = frame.source.forward(points.source), frame.target.forward(points.target)
        differences = target - source
    warnings = _compare_sides(points, spaces, source, target, used)
    if geoid or settings.get("geoid"):
        geoid = _geoid(points, frame, spaces, geoid or settings["geoid"], source, differences)
        differences[:, 2] -= geoid.shift(source)
        warnings += [f"{geoid.name} is added: the target heights are ellipsoidal."] * (
            geoid.sign > 0
        )
    problems = tuple(_problem(points, frame, space, source, differences) for space in spaces)
    for problem in problems:
        if (missing := problem.roles == "missing").any():
            warnings.append(
                f"Left out of the {SPACE_NAMES[problem.space]} for an empty value: "
                f"{listed(problem.ids[missing], 50)}."
            )
    return Setup(points, frame, geoid, problems, (*points.notes, *warnings))


def _spaces(points: CommonPoints, used: Array, methods: set[str | None]) -> tuple[Space, ...]:
    if points.job != "spatial":
        return ("position",) if points.job == "horizontal" else ("height",)
    source, target = points.source_system, points.target_system
    allowed = [METHODS[method].spaces for method in methods if method]
    cartesian = any(
        not system.is_known and mistakes.is_solid(system, at[used])
        for system, at in ((source, points.source), (target, points.target))
    )
    if cartesian or ("xyz",) in allowed:
        return ("xyz",)
    if any("xyz" not in spaces for spaces in allowed):
        # A Helmert between two Cartesian frames can only mean the seven-parameter one.
        solid = target.kind == "geocentric" or not (source.is_known or target.is_known)
        return ("xyz",) if solid and "helmert" in methods else ("position", "height")
    on_a_grid = target.kind == "projected" or source.is_known != target.is_known
    return ("position", "height") if on_a_grid else ("xyz",)


def _frame(points: CommonPoints, used: Array, spaces: tuple[Space, ...]) -> Frame:
    source, target = points.source_system, points.target_system
    if spaces == ("xyz",):
        return xyz_frame(source, target)
    return plane_frame(source, target, points.source[used], points.target[used])


def _compare_sides(
    points: CommonPoints, spaces: tuple[Space, ...], source: Array, target: Array, used: Array
) -> list[str]:
    width = 2 if "position" in spaces else 3
    used = used & np.isin(points.roles, ("fit", "held"))
    used &= np.isfinite(source[:, :width]).all(axis=1) & np.isfinite(target[:, :width]).all(axis=1)
    if not used.any():
        return []
    names, sigma = np.array(points.ids)[used], None if points.sigma is None else points.sigma[used]
    warnings = mistakes.check_repeats(source[used, :width], target[used, :width], names, sigma)
    if "position" in spaces:
        mistakes.check_mirror(source[used], target[used])
    elif spaces == ("xyz",):
        mistakes.check_solid_mirror(source[used], target[used])
    if points.job != "height":
        warnings += mistakes.check_scale(points, source[used, :width], target[used, :width], used)
    return warnings


def _geoid(
    points: CommonPoints,
    frame: Frame,
    spaces: tuple[Space, ...],
    given: Geoid | str,
    source: Array,
    differences: Array,
) -> Geoid:
    if "height" not in spaces:
        raise InputError(
            "A geoid needs heights fitted apart from positions; this model works in XYZ."
        )
    if not points.source_system.is_known:
        raise InputError("A geoid grid needs the CRS of the source positions, to find them in it.")
    to_degrees = plane_to_degrees(frame.source, points.source_system)
    rows = np.isin(points.height_roles, ("fit", "held")) & np.isfinite(differences[:, 2])
    rows &= np.isfinite(source).all(axis=1)
    if not rows.any():
        raise InputError("No fit point has both heights.")
    degrees = to_degrees.forward(source[rows, :2])
    geoid = given if isinstance(given, Geoid) else cut_geoid(given, degrees)
    undulations = geoid.undulation(degrees)
    if np.isnan(undulations).mean() > 0.2:
        outside = np.array(points.ids)[rows][np.isnan(undulations)]
        raise InputError(f"The geoid grid {geoid.name} does not cover {listed(outside)}.")
    added, removed = (np.nanmedian(np.abs(differences[rows, 2] - s * undulations)) for s in (1, -1))
    return replace(geoid, to_degrees=to_degrees, sign=1.0 if added < 0.2 * removed else -1.0)


def _problem(
    points: CommonPoints, frame: Frame, space: Space, source: Array, differences: Array
) -> Problem:
    width = 2 if space == "position" and points.source_system.kind != "geocentric" else 3
    needed = np.column_stack([points.source[:, :width], points.target[:, COLUMNS[space]]])
    roles = np.where(np.isfinite(needed).all(axis=1), points.roles_in(space), "missing")
    shifts, sigma = differences[:, COLUMNS[space]], points.sigma_in(space)
    problem = Problem(space, np.array(points.ids, dtype=object), source, shifts, sigma, roles)
    if not len(problem.rows):
        raise InputError(
            f"No point is left to fit the {SPACE_NAMES[space]}: each is a check point, off, has an "
            "empty value or lies outside the range of its CRS."
        )
    systems = points.source_system, points.target_system
    if space == "position" and all(system.is_known for system in systems):
        first, second = map(_plane_to_xyz, (frame.source, frame.target), systems)
        return replace(problem, to_xyz=(first, second))
    if space != "xyz":
        return problem
    inputs = source[problem.rows]
    origin = np.median(inputs, axis=0)
    if systems[0].is_known:
        axes = east_north_up(origin[None])[0]
    else:
        nearest = inputs[lengths(inputs - origin) <= 10 * np.median(lengths(inputs - origin))]
        axes = np.linalg.eigh(np.cov(nearest.T, bias=True).reshape(3, 3))[1][:, ::-1]
    local_axes = east_north_up(source + shifts) if systems[1].is_known else None
    return replace(problem, footprint=Footprint(origin, axes), local_axes=local_axes)


def _plane_to_xyz(conversion: Conversion, system: System) -> Conversion:
    flat = replace(conversion, height_unit=1.0)
    return Conversion(simplified((*inverted(flat.all_steps), *xyz_conversion(system).steps)))


def east_north_up(xyz: Array) -> Array:
    """(n, 3, 3), the directions as columns. The mean flattening is ample for turning residuals."""
    with np.errstate(all="ignore"):
        longitude = np.arctan2(xyz[:, 1], xyz[:, 0])
        up = xyz * [1, 1, 1.00674]
        up /= lengths(up)[:, None]
        east = np.column_stack([-np.sin(longitude), np.cos(longitude), np.zeros(len(xyz))])
        return np.stack([east, np.cross(up, east), up], axis=2)
