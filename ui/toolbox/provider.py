"""The `datumfit` Processing provider."""

from __future__ import annotations

from qgis.core import QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .base import ICON, Algorithm
from .export import Export
from .export_points import ExportPoints
from .fit import FitHeight, FitHorizontal, FitSpatial
from .import_points import ImportPoints
from .study import STUDY_ALGORITHMS
from .surface_map import SurfaceMap
from .transform_raster import TransformRaster
from .transform_vector import TransformVector

ALGORITHMS: tuple[type[Algorithm], ...] = (
    FitHorizontal,
    FitSpatial,
    FitHeight,
    *STUDY_ALGORITHMS,
    TransformVector,
    SurfaceMap,
    TransformRaster,
    Export,
    ImportPoints,
    ExportPoints,
)


class Provider(QgsProcessingProvider):
    def id(self) -> str:
        return "datumfit"

    def name(self) -> str:
        return "DatumFit"

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def loadAlgorithms(self) -> None:
        for algorithm in ALGORITHMS:
            self.addAlgorithm(algorithm())
