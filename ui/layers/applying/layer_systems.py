"""A layer's CRS against a model's: what it starts in, and what its copy is labelled with."""

from __future__ import annotations

from dataclasses import replace

from osgeo import osr
from qgis.core import QgsCoordinateReferenceSystem, QgsRectangle

from ....core.applying.moving import Mover
from ....core.errors import InputError
from ....core.model import Model
from ....core.systems import System
from ...translation import tr
from ..crs import crs_of, wkt_of

_NO_DEGREES = 720.0


def mover_for(
    model: Model, inverse: bool, crs: QgsCoordinateReferenceSystem, extent: QgsRectangle
) -> Mover:
    """A layer with no CRS is taken to be in the system that the model starts from."""
    plain, wkt = Mover(model, inverse), wkt_of(crs)
    if wkt is None or crs == crs_of(plain.start):
        return plain
    if crs.isGeographic() and _beyond_degrees(extent):
        # GeoJSON and scratch layers claim WGS 84 where they have no CRS.
        if not plain.start.is_known:
            return plain
        raise InputError(
            tr(
                "The layer's CRS, {}, is in degrees, but its coordinates look like metres. Set the "
                "CRS that they are really in, or choose 'Ignore the layer's CRS'."
            ).format(crs.description())
        )
    system, own = System.of(wkt), _vertical_datum(wkt)
    if not own:
        system = replace(system, height_unit=plain.start.height_unit)
    mover = Mover(model, inverse, system)
    # A height model's one CRS describes its source heights only.
    if own and model.job != "horizontal" and not (model.job == "height" and inverse):
        wanted = _vertical_datum(plain.start.wkt)
        if wanted and wanted != own:
            raise InputError(
                tr(
                    "The layer's heights are on {}, but the model starts from heights on {}."
                ).format(own, wanted)
            )
    return mover


def output_crs(mover: Mover, system: System | None = None) -> QgsCoordinateReferenceSystem:
    """The target CRS, or `system`, without a vertical part that is not true of the new heights."""
    system, given, job = system or mover.end, mover.given, mover.model.job
    datum = _vertical_datum(system.wkt)
    # A horizontal model leaves Z as it was.
    as_before = (datum, system.height_unit) == (_vertical_datum(given.wkt), given.height_unit)
    if datum and (job == "height" or (job == "horizontal" and not as_before)):
        reference = osr.SpatialReference(system.wkt)
        reference.DemoteTo2D(None)
        system = replace(system, wkt=reference.ExportToWkt(["FORMAT=WKT2_2018"]))
    return crs_of(system)


def conversion_notes(mover: Mover) -> list[str]:
    if not mover.converts:
        return []
    text = tr("Converted from {} to {} first, by map projection alone.")
    return [text.format(mover.given.label, mover.start.label)]


def height_notes(mover: Mover) -> list[str]:
    """The units, wherever there is room for doubt."""
    sides = mover.given, mover.end
    units = {side.height_unit for side in sides}
    units |= {side.unit for side in sides if side.kind == "projected"}
    if mover.model.job == "horizontal" or units == {1}:
        return []
    text = tr("Heights were read in {} and written in {}.")
    return [text.format(*(unit_name(side.height_unit) for side in sides))]


def unit_name(metres: float) -> str:
    names = {1: tr("metres"), 0.3048: tr("feet"), 0.3048006: tr("US survey feet")}
    return names.get(round(metres, 7)) or tr("units of {:g} m").format(metres)


def _beyond_degrees(extent: QgsRectangle) -> bool:
    x, y = abs(extent.center().x()), abs(extent.center().y())
    return not extent.isNull() and _NO_DEGREES < max(x, y) < 1e12


def _vertical_datum(wkt: str) -> str:
    """Empty where the CRS says nothing of heights."""
    reference = osr.SpatialReference(wkt) if wkt else None
    if reference is None or reference.GetAxesCount() < 3:
        return ""
    if reference.IsCompound():
        return reference.GetAttrValue("VERT_DATUM") or reference.GetName()
    return "the ellipsoid"
