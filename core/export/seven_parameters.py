"""Seven parameters for programs that take no pipeline: a bound CRS, and +towgs84.

Both use the small-angle formula, which the model's exact rotation would miss by millimetres. So
the parameters are fitted again, to the model itself, and then measured like any export.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .. import proj
from ..baselines.parameters import ARC_SECONDS
from ..frames import Conversion, xyz_conversion
from ..model import Model
from ..numerics import Array, lengths, rms
from ..systems import System, inverted
from . import wkt
from .accuracy import BUILDING_SEED, places
from .pipeline import SIMILARITIES, is_formula, matrix_of, number

_WGS84_AXES = (6378137.0, 6356752.3142)
_SAME_PLACE = 2.5  # metres: national realisations of the ITRS lie this near WGS 84
_NAMES = (
    *(f"{axis}-axis {what}" for what in ("translation", "rotation") for axis in "XYZ"),
    "Scale difference",
)


@dataclass(frozen=True, eq=False)
class Binding:
    """Takes one side to the other side's datum, the hub."""

    bound: System
    hub: System
    values: Array  # metres, arc-seconds as a position vector, ppm
    rms: float  # metres from the model
    worst: float
    hub_is_wgs84: bool

    @property
    def towgs84(self) -> str:
        if not self.hub_is_wgs84:
            return ""
        return "+towgs84=" + ",".join(map(number, self.values))

    @property
    def wkt(self) -> str:
        values = [*self.values[:6], 1 + self.values[6] / 1e6]  # an abridged form has a factor
        parameters = [
            wkt.parameter(n, v, "", 8605 + i) for i, (n, v) in enumerate(zip(_NAMES, values))
        ]
        method = 'METHOD["Position Vector transformation (geog2D domain)",ID["EPSG",9606]]'
        if self.bound.kind == "geocentric":
            method = 'METHOD["Position Vector transformation (geocentric domain)",ID["EPSG",1033]]'
        return (
            f"BOUNDCRS[\n  SOURCECRS[{proj.horizontal_wkt(self.bound.wkt)}],\n"
            f"  TARGETCRS[{proj.horizontal_wkt(self.hub.wkt, geodetic=True)}],\n"
            f'  ABRIDGEDTRANSFORMATION["DatumFit",{",".join([method, *parameters])}]]'
        )


def binding_of(model: Model) -> Binding | None:
    """None unless the model is seven parameters, or fewer, between two datums."""
    part, systems = model.parts[0], (model.source_system, model.target_system)
    solid = part.space == "xyz" or part.method == "seven_parameter_2d"
    similar = solid and part.method in SIMILARITIES and is_formula(part)
    if not (similar and len(model.parts) == 1 and all(system.is_known for system in systems)):
        return None
    source = model.frame.source.inverse(places(model, part, BUILDING_SEED)[0][:1000])
    sides = [source, model.transform(source)]
    worldwide = [_is_wgs84(system, at[:2]) for system, at in zip(systems, sides)]
    backward = worldwide[0] and not worldwide[1]
    matrix, offset = matrix_of(part)
    xyz = xyz_conversion(systems[0]).forward(_solid(source))
    ends = [xyz, xyz @ matrix.T + offset]
    if backward:
        systems, sides, ends = systems[::-1], sides[::-1], ends[::-1]
    values = _small_angles(*ends)
    misses = _misses(values, systems, sides)
    return Binding(*systems, values, rms(misses), float(misses.max()), any(worldwide))


def _solid(rows: Array) -> Array:
    return np.pad(rows, ((0, 0), (0, 3 - rows.shape[1])))


def _small_angles(source: Array, target: Array) -> Array:
    centre = source.mean(axis=0)

    def design(xyz: Array) -> Array:
        return np.stack([*(np.cross(axis, xyz) for axis in np.eye(3)), xyz], axis=-1)

    shifts = target - source
    mean = shifts.mean(axis=0)
    found = np.linalg.lstsq(design(source - centre).reshape(-1, 4), (shifts - mean).ravel(), None)[
        0
    ]
    turns, scale = (found[:3] / (1 + found[3]) * ARC_SECONDS).round(7), round(found[3] * 1e6, 7)
    rounded = np.append(turns / ARC_SECONDS * (1 + scale / 1e6), scale / 1e6)
    return np.array([*(mean - design(centre) @ rounded).round(6), *turns, scale])


def _misses(values: Array, systems: tuple[System, ...], sides: list[Array]) -> Array:
    helmert = "proj=helmert x={} y={} z={} rx={} ry={} rz={} s={} convention=position_vector"
    first, second = map(xyz_conversion, systems)
    steps = (*first.all_steps, helmert.format(*map(number, values)), *inverted(second.all_steps))
    moved = proj.run(proj.pipeline_of(steps), _solid(sides[0]))[:, : sides[0].shape[1]]
    return lengths(second.forward(_solid(moved)) - second.forward(_solid(sides[1])))


def _is_wgs84(system: System, at: Array) -> bool:
    """Whether PROJ takes this datum as good as WGS 84. The ellipsoid alone does not tell."""
    if not np.allclose(system.semi_axes, _WGS84_AXES, rtol=0, atol=0.01):
        return False
    at = _solid(at)
    own = Conversion(system.to_degrees).forward(at)[:, :2]
    world = proj.run_between(proj.horizontal_wkt(system.wkt), "EPSG:4326", at)[:, :2]
    return bool(np.radians(np.abs(world - own).max()) * _WGS84_AXES[0] < _SAME_PLACE)
