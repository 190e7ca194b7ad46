"""Between QGIS's CRSs and the core's."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsCoordinateReferenceSystem

if TYPE_CHECKING:
    from ...core.systems import System


def wkt_of(crs: QgsCoordinateReferenceSystem) -> str | None:
    """What the core takes as a CRS: None is a local grid."""
    if not crs.isValid():
        return None
    return crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)


def crs_of(system: System) -> QgsCoordinateReferenceSystem:
    """Invalid for a local grid."""
    if not system.wkt:
        return QgsCoordinateReferenceSystem()
    return QgsCoordinateReferenceSystem.fromWkt(system.wkt)
