"""Writes a model's surfaces as GeoTIFFs, a strip at a time, and traces its contours."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from osgeo import gdal
from qgis.core import QgsFeature, QgsFields, QgsGeometry

from ....core.maps.surfaces import Cells, Surfaces, contour_levels
from ....core.numerics import Array
from ....core.progress import Progress
from ...translation import tr
from ..crs import wkt_of
from ..fields import make_field
from ..gdal_errors import gdal_errors
from .isolines import isolines, line_string
from .residuals import sheet_crs

Measure = Callable[[Array], Array]

_SINGLE_PRECISION_UP_TO = 200.0  # metres, within which it keeps a hundredth of a millimetre


def write_surface(
    path: Path,
    surfaces: Surfaces,
    cells: Cells,
    measure: Measure,
    names: list[str],
    progress: Progress,
) -> None:
    """`measure` gives a value per band for source metres."""
    large = (np.abs(measure(surfaces.samples)) > _SINGLE_PRECISION_UP_TO).any()
    kind, numbers = (gdal.GDT_Float64, np.float64) if large else (gdal.GDT_Float32, np.float32)
    options = ["COMPRESS=DEFLATE", "PREDICTOR=3", "ZLEVEL=1", "INTERLEAVE=BAND"]
    with gdal_errors(tr("Can't write {}").format(path.name)) as check:
        driver = gdal.GetDriverByName("GTiff")
        raster = driver.Create(str(path), cells.columns, cells.rows, len(names), kind, options)
        check()
        try:
            raster.SetGeoTransform((cells.left, cells.size[0], 0, cells.top, 0, -cells.size[1]))
            raster.SetProjection(wkt_of(sheet_crs(surfaces.sheet)) or "")
            for number, name in enumerate(names, 1):
                raster.GetRasterBand(number).SetDescription(name)
                raster.GetRasterBand(number).SetNoDataValue(np.nan)
            for first, values in _strips(surfaces, cells, measure, len(names), progress):
                rows = len(values) // cells.columns
                raster.WriteRaster(
                    0, first, cells.columns, rows, values.T.astype(numbers).tobytes()
                )
                raster.FlushCache()
                check()
        finally:
            del raster  # closes the file


def contour_fields() -> QgsFields:
    fields = QgsFields()
    fields.append(make_field("level", float))
    fields.append(make_field("major", int))
    return fields


def contours(
    surfaces: Surfaces, cells: Cells, interval: float, progress: Progress
) -> list[QgsFeature]:
    """Of the height band, within the control area: beyond it nothing supports them."""

    def supported(metres: Array) -> Array:
        heights = np.full((len(metres), 1), np.nan)
        inside = surfaces.model.parts[-1].distance_outside(metres) == 0
        if inside.any():
            heights[inside] = surfaces.corrections(metres[inside])[:, -1:]
        return heights

    heights = np.concatenate([v for _, v in _strips(surfaces, cells, supported, 1, progress)])
    if np.isnan(heights).all():
        return []
    interval, levels = contour_levels(
        float(np.nanmin(heights)), float(np.nanmax(heights)), interval
    )
    if not levels or np.nanmax(heights) - np.nanmin(heights) < 1e-6:
        return []
    features: list[QgsFeature] = []
    fields = contour_fields()
    for level, line in isolines(heights.reshape(cells.rows, cells.columns), levels):
        if (line[0] != line[-1]).any():  # GDAL guesses the last half cell of an open line
            line = line[1:-1]
        if len(line) < 2:
            continue
        features.append(QgsFeature(fields))
        features[-1].setAttributes([level, int(round(level / interval) % 5 == 0)])
        features[-1].setGeometry(QgsGeometry(line_string(cells.places(line))))
    return features


def _strips(
    surfaces: Surfaces, cells: Cells, measure: Measure, bands: int, progress: Progress
) -> Iterator[tuple[int, Array]]:
    for first, places in cells.strips():
        progress(first / cells.rows)
        metres = surfaces.sheet.to_frame(places)
        placed, values = (np.abs(metres) < 1e12).all(axis=1), np.full((len(metres), bands), np.nan)
        if placed.any():
            values[placed] = measure(metres[placed])
        yield first, values
