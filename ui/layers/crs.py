"""Between QGIS's CRSs and the core's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsCoordinateReferenceSystem

if TYPE_CHECKING:
    from ...core.systems import System

# How a GeoPackage says that it has no CRS. QGIS takes these for real ones.
_UNDEFINED = ("undefined geographic srs", "undefined cartesian srs", "undefined srs")


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str | None:
    """What the core takes as a CRS: None is a local grid."""
    if not crs.isValid() or crs.description().lower() in _UNDEFINED:
        return None
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)


def crs_of(system: System) -> QgsCoordinateReferenceSystem:
    """Invalid for a local grid."""
    if not system.wkt:
        return QgsCoordinateReferenceSystem()
    return QgsCoordinateReferenceSystem.fromWkt(system.wkt)
