"""Contour lines of a grid, and from them the control area's outline."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np
from osgeo import gdal, ogr
from qgis.core import QgsFeature, QgsFields, QgsGeometry, QgsLineString, QgsPolygon, QgsWkbTypes

from ....core.maps.sheets import Sheet, lifted
from ....core.numerics import Array
from ....core.parts import Part
from ....core.problem import SPACE_NAMES
from ..fields import make_field

AREA_GEOMETRY = QgsWkbTypes.Type.MultiPolygon
_EMPTY = -3e38


def isolines(values: Array, levels: Sequence[float]) -> Iterator[tuple[float, Array]]:
    """Each line's level and its (n, 2) fractional columns and rows. Lines stop at NaN."""
    rows, columns = values.shape
    raster = gdal.GetDriverByName("MEM").Create("", columns, rows, 1, gdal.GDT_Float64)
    raster.SetGeoTransform((-0.5, 1, 0, -0.5, 0, 1))
    raster.WriteRaster(0, 0, columns, rows, np.nan_to_num(values, nan=_EMPTY).tobytes())
    # The vector driver "Memory" became part of "MEM" in GDAL 3.11.
    driver = "MEM" if int(gdal.VersionInfo()) >= 3_110_000 else "Memory"
    store = gdal.GetDriverByName(driver).Create("", 0, 0, 0, gdal.GDT_Unknown)
    lines = store.CreateLayer("lines", geom_type=ogr.wkbLineString)
    lines.CreateField(ogr.FieldDefn("level", ogr.OFTReal))
    gdal.ContourGenerate(raster.GetRasterBand(1), 0, 0, list(levels), 1, _EMPTY, lines, -1, 0)
    for line in lines:
        yield line.GetField(0), np.array(line.GetGeometryRef().GetPoints())[:, :2]


def line_string(xy: Array) -> QgsLineString:
    return QgsLineString(*xy[np.isfinite(xy).all(axis=1)].T.tolist())


def area_fields() -> QgsFields:
    fields = QgsFields()
    fields.append(make_field("part", str))
    return fields


def area_features(sheet: Sheet) -> list[QgsFeature]:
    """The control area of each part; one feature where positions and heights share theirs."""
    features: list[QgsFeature] = []
    for part in sheet.model.parts:
        shape, name = _outline(sheet, part), SPACE_NAMES[part.space]
        if features and features[0].geometry().equals(shape):
            features[0].setAttributes([f"{features[0][0]} and {name}"])
            continue
        features.append(QgsFeature(area_fields()))
        features[-1].setAttributes([name])
        features[-1].setGeometry(shape)
    return features


def _outline(sheet: Sheet, part: Part) -> QgsGeometry:
    """The part's control area on a sheet of the target, as a multipolygon."""
    nodes, beyond = part.area.nodes()
    steps = np.array([nodes[0, 1], nodes[1, 0]]) - nodes[0, 0]
    rings = []
    for _, cells in isolines(beyond, [0.0]):
        metres = lifted(sheet.model, part, nodes[0, 0] + _smoothed(cells) @ steps)
        moving = sheet.model.parts[0]
        metres[:, moving.columns] += moving.base.shift(metres)
        polygon = QgsPolygon()
        polygon.setExteriorRing(line_string(sheet.of_frame(metres)))
        rings.append(QgsGeometry(polygon))
    area = reduce(QgsGeometry.symDifference, rings)  # a ring inside another is a hole
    area.convertToMultiType()
    return area


def _smoothed(ring: Array) -> Array:
    """Without the steps of the grid that it was traced on."""
    ring = ring[:-1]
    for _ in range(3):
        ring = (np.roll(ring, 1, axis=0) + 2 * ring + np.roll(ring, -1, axis=0)) / 4
    return np.vstack([ring, ring[:1]])
