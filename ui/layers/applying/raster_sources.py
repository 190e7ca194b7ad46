"""A raster layer as a task can read it."""

from __future__ import annotations

from dataclasses import dataclass

from osgeo import gdal
from qgis.core import QgsCoordinateReferenceSystem, QgsRasterLayer, QgsRectangle

from ....core.applying.raster_grids import PixelGrid
from ....core.errors import InputError
from ...translation import tr
from ..gdal_errors import gdal_errors


@dataclass(frozen=True)
class RasterSource:
    """Made on the layer's thread. It outlives the layer."""

    name: str
    uri: str
    crs: QgsCoordinateReferenceSystem
    extent: QgsRectangle
    nodata: float | None = None  # one that was declared in QGIS, not in the file

    @classmethod
    def of(cls, layer: QgsRasterLayer | None) -> RasterSource:
        if layer is None or not layer.isValid():
            raise InputError(tr("The layer can't be read. Check that its file is still there."))
        if layer.providerType() != "gdal":
            text = tr("{} is not a raster file. Export it as a GeoTIFF first.")
            raise InputError(text.format(layer.name()))
        declared = layer.dataProvider().userNoDataValues(1)
        nodata = next((each.min() for each in declared if each.min() == each.max()), None)
        return cls(layer.name(), layer.source(), layer.crs(), layer.extent(), nodata)

    def opened(self) -> tuple[gdal.Dataset, PixelGrid]:
        """A virtual copy, which can be changed without touching the file."""
        with gdal_errors(tr("Can't read {}").format(self.name), InputError):
            dataset = gdal.Translate("", self.uri, format="VRT", noData=self.nodata)
        geotransform = dataset.GetGeoTransform(can_return_null=True)
        if (
            not geotransform
            or geotransform[1] * geotransform[5] == geotransform[2] * geotransform[4]
        ):
            text = tr("{} has no position on the map. Georeference it first.")
            raise InputError(text.format(self.name))
        return dataset, PixelGrid(geotransform, dataset.RasterXSize, dataset.RasterYSize)


def bands_of(dataset: gdal.Dataset) -> list[gdal.Band]:
    return [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
