"""A model in WKT2: as an operation between two CRSs, or as the CRS of one side."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .. import proj
from ..frames import Conversion, plane_to_degrees
from ..model import Model
from ..numerics import Array
from ..systems import System, inverted
from .accuracy import Runner
from .bodies import title_of
from .operation import Operation
from .pipeline import number
from .quoting import in_quotes, wkt_text

METRE = 'LENGTHUNIT["metre",1]'
_UNITY = 'SCALEUNIT["coefficient",1]'
_SWAP = ("proj=axisswap order=2,1",)


def parameter(name: str, value: float, unit: str, code: int) -> str:
    return f'PARAMETER["{name}",{number(value).upper()},{unit}{"," * bool(unit)}ID["EPSG",{code}]]'


def _axes(unit: str = METRE) -> str:
    return f'CS[Cartesian,2],AXIS["(E)",east,ORDER[1],{unit}],AXIS["(N)",north,ORDER[2],{unit}]'


def crs_wkt(system: System, side: str) -> str:
    """An engineering CRS stands in where there is none."""
    return system.wkt or f'ENGCRS["Local grid ({side})",EDATUM["Local {side}"],{_axes()}]'


def _north_first(system: System) -> bool:
    return bool(system.wkt) and proj.is_north_first(system.wkt)


def in_authority_order(model: Model, operation: Operation) -> Operation:
    """As WKT and GDAL's -ct take it: with each CRS's own first axis first."""
    source, target = model.source_system, model.target_system
    return operation.between(_SWAP * _north_first(source), _SWAP * _north_first(target))


def _method(operation: Operation, paths: Mapping[str, Path]) -> str:
    return f"METHOD[{in_quotes('PROJ-based operation method: ' + operation.text(paths))}]"


def operation_wkt(model: Model, operation: Operation, paths: Mapping[str, Path]) -> str:
    return (
        f"COORDINATEOPERATION[{wkt_text(title_of(model))},\n"
        f"  SOURCECRS[{crs_wkt(model.source_system, 'source')}],\n"
        f"  TARGETCRS[{crs_wkt(model.target_system, 'target')}],\n"
        f"  {_method(in_authority_order(model, operation), paths)},\n"
        f"  REMARK[{wkt_text(model.name)}]]"
    )


def operation_runner(model: Model, wkt: str) -> Runner:
    source, target = (
        [1, 0, 2] if _north_first(system) else [0, 1, 2]
        for system in (model.source_system, model.target_system)
    )

    def run(rows: Array, backward: bool) -> Array:
        given, wanted = (target, source) if backward else (source, target)
        width = rows.shape[1]
        return proj.run(wkt, rows[:, given[:width]], backward, cached=False)[:, wanted[:width]]

    return run


def crs_refusal(model: Model) -> str:
    """Why neither side can be made a CRS; empty where one can."""
    if not model.part("position"):
        return "a CRS of this kind holds plane positions, and the model works in " + (
            "XYZ" if model.part("xyz") else "heights"
        )
    if not (model.source_system.is_known or model.target_system.is_known):
        return "both sides are local grids, so nothing ties them to the Earth"
    if derived_side(model) is None:
        return "neither side is a plane grid in metres"
    return ""


def derived_side(model: Model) -> str | None:
    """The local grid if there is one; else the source, else the target, where that is a grid."""
    pairs = {
        "source": (model.source_system, model.target_system),
        "target": (model.target_system, model.source_system),
    }
    for side, (own, other) in pairs.items():
        # PROJ's versions disagree on a derived CRS in any other unit.
        if other.is_known and own.kind in ("local", "projected") and own.unit == 1:
            return side
    return None


def positions_of(model: Model) -> Model:
    return replace(model, parts=model.parts[:1], geoid=None)


@dataclass(frozen=True, eq=False)
class DerivedCrs:
    """One side of a model as a CRS, derived from a projected CRS on the other side's datum."""

    side: str
    known: System
    base_wkt: str
    operation: Operation  # from the base

    @classmethod
    def of(cls, model: Model, body: Operation) -> DerivedCrs:
        """`body` is that of `positions_of(model)`."""
        side = derived_side(model) or "source"
        own, other = (replace(c, height_unit=1.0) for c in (model.frame.source, model.frame.target))
        known = model.target_system
        if side == "source":
            body = replace(body, steps=inverted(body.steps))
        else:
            own, other, known = other, own, model.source_system
        if known.kind == "projected" and known.unit == 1 and not _north_first(known):
            base, onto_plane = proj.horizontal_wkt(known.wkt), other.all_steps
        else:
            base, onto_plane = _mercator_base(model, known, other, side)
        return cls(side, known, base, body.between(onto_plane, inverted(own.all_steps)))

    def wkt(self, name: str, paths: Mapping[str, Path]) -> str:
        return (
            f"DERIVEDPROJCRS[{wkt_text(name)},\n  {_as_base(self.base_wkt)},\n"
            f'  DERIVINGCONVERSION["DatumFit",{self._conversion(paths)}],\n  {_axes()}]'
        )

    def runner(self, wkt: str) -> Runner:
        known = proj.horizontal_wkt(self.known.wkt)
        ends = (wkt, known) if self.side == "source" else (known, wkt)
        return lambda rows, backward: proj.run_between(*ends[:: -1 if backward else 1], rows)

    def _conversion(self, paths: Mapping[str, Path]) -> str:
        if not all("proj=affine" in step for step in self.operation.steps):
            return _method(self.operation, paths)
        # EPSG's own method, which programs without PROJ may know too.
        origin, *moved = proj.run(self.operation.text(), 2.0**20 * np.eye(3, 2, -1))
        values = np.column_stack([origin, (np.array(moved) - origin).T / 2.0**20])
        parameters = (
            parameter(f"{'AB'[row]}{column}", value, _UNITY if column else METRE, code + column)
            for row, code in enumerate((8623, 8639))
            for column, value in enumerate(values[row])
        )
        return ",".join(['METHOD["Affine parametric transformation",ID["EPSG",9624]]', *parameters])


def _mercator_base(
    model: Model, known: System, conversion: Conversion, side: str
) -> tuple[str, tuple[str, ...]]:
    to_degrees = plane_to_degrees(conversion, known)
    part = model.parts[0]
    centre = part.area.centre[None]
    centre = centre + part.base.shift(centre) if side == "source" else centre
    base = proj.mercator_on(known.wkt, *to_degrees.forward(centre)[0].round(2).tolist())
    return base, (*System.of(base).to_degrees, *inverted(to_degrees.steps))


def _as_base(projected: str) -> str:
    """A PROJCRS as the BASEPROJCRS of another: all before its coordinate system."""
    return f"BASE{projected[: projected.rindex(',CS[')]}]"
