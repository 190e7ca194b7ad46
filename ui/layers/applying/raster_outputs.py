"""A GeoTIFF that is described as its input is, and its copy in another format."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

from osgeo import gdal, gdal_array
from qgis.core import QgsRasterFileWriter

from ....core.applying.raster_grids import PixelGrid
from ....core.errors import OutputError
from ...translation import tr
from .raster_sources import bands_of

FLOATS = (gdal.GDT_Float32, gdal.GDT_Float64)
_TILE = 256


@dataclass(frozen=True)
class Layout:
    """How the output stores its pixels, and marks those that the input does not cover."""

    data_type: int
    nodata: float | None
    masked: bool

    @property
    def dtype(self) -> type:
        return gdal_array.GDALTypeCodeToNumericTypeCode(self.data_type)

    @classmethod
    def of(cls, source: gdal.Dataset, heights: bool, warped: bool) -> Layout:
        bands = bands_of(source)
        # Whole numbers would round a correction away.
        data_type = gdal.GDT_Float32 if heights else bands[0].DataType
        for band in bands:
            data_type = gdal.DataTypeUnion(data_type, band.DataType)
        if len({repr(band.GetNoDataValue()) for band in bands}) > 1:
            raise OutputError(
                tr("The bands have different no-data values. Transform them one at a time.")
            )
        nodata, flags = bands[0].GetNoDataValue(), bands[0].GetMaskFlags()
        has_alpha = bands[-1].GetColorInterpretation() == gdal.GCI_AlphaBand
        bare = warped and nodata is None and not has_alpha
        if bare and data_type in FLOATS and flags == gdal.GMF_ALL_VALID:
            return cls(data_type, math.nan, False)
        return cls(data_type, nodata, bare or flags == gdal.GMF_PER_DATASET)


def driver_for(path: Path) -> str:
    driver = QgsRasterFileWriter.driverForExtension(path.suffix.lower())
    # A virtual raster has no pixels of its own, and a GeoPackage may hold other layers.
    if driver in ("", "VRT", "GPKG"):
        raise OutputError(tr("Rasters can't be written as '{}'. Use .tif.").format(path.suffix))
    return "GTiff" if driver == "COG" else driver


def create_geotiff(
    path: Path, source: gdal.Dataset, grid: PixelGrid, layout: Layout, wkt: str, corrected: int
) -> gdal.Dataset:
    """`corrected` is the band whose values change, or 0."""
    bands = bands_of(source)
    options = ["BIGTIFF=IF_SAFER"]
    if min(grid.width, grid.height) > _TILE:
        options.append("TILED=YES")
    if source.GetMetadataItem("COMPRESSION", "IMAGE_STRUCTURE"):
        options += ["COMPRESS=DEFLATE", "ZLEVEL=2"]  # lossless, whatever the input's was
    meanings = [band.GetColorInterpretation() for band in bands]
    if bands[0].GetColorTable() is None:
        rgb = meanings[:3] == [gdal.GCI_RedBand, gdal.GCI_GreenBand, gdal.GCI_BlueBand]
        options.append("PHOTOMETRIC=RGB" if rgb else "PHOTOMETRIC=MINISBLACK")
    if bands[0].GetMetadataItem("PIXELTYPE", "IMAGE_STRUCTURE") and not corrected:
        options.append("PIXELTYPE=SIGNEDBYTE")
    driver = gdal.GetDriverByName("GTiff")
    output = driver.Create(
        str(path), grid.width, grid.height, len(bands), layout.data_type, options
    )
    if output is None:
        raise OutputError(tr("Can't write {}: {}").format(path.name, gdal.GetLastErrorMsg()))
    output.SetMetadata(source.GetMetadata())
    output.SetGeoTransform(grid.geotransform)
    if wkt:
        output.SetProjection(wkt)
    for old, new in zip(bands, bands_of(output)):
        _describe(old, new, layout)
    if layout.masked:
        before = gdal.GetThreadLocalConfigOption("GDAL_TIFF_INTERNAL_MASK", None)
        gdal.SetThreadLocalConfigOption("GDAL_TIFF_INTERNAL_MASK", "YES")
        output.CreateMaskBand(gdal.GMF_PER_DATASET)
        gdal.SetThreadLocalConfigOption("GDAL_TIFF_INTERNAL_MASK", before)
    return output


def _describe(old: gdal.Band, new: gdal.Band, layout: Layout) -> None:
    metadata = old.GetMetadata()
    new.SetMetadata({k: v for k, v in metadata.items() if not k.startswith("STATISTICS_")})
    kept = (
        (old.GetColorTable(), new.SetColorTable),
        (old.GetColorInterpretation(), new.SetColorInterpretation),
        (old.GetDescription(), new.SetDescription),
        (old.GetUnitType(), new.SetUnitType),
        (old.GetScale(), new.SetScale),
        (old.GetOffset(), new.SetOffset),
        (old.GetCategoryNames(), new.SetCategoryNames),
        (old.GetDefaultRAT(), new.SetDefaultRAT),
    )
    for value, write in kept:
        if value:
            write(value)
    if layout.nodata is not None:
        new.SetNoDataValue(layout.nodata)
