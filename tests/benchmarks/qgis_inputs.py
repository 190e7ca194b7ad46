"""QGIS itself, and files for it to work on."""

import itertools
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array, ogr, osr
from qgis import core
from real_points import about, finnish_model
from window import application

FOLDER = tempfile.TemporaryDirectory()
NUMBERS = itertools.count()


def new_file(suffix):
    return str(Path(FOLDER.name) / f"{next(NUMBERS)}.{suffix}")


@cache
def model_file():
    finnish_model().save(path := new_file("json"))
    return path


def ykj():
    crs = osr.SpatialReference()
    crs.ImportFromEPSG(2393)
    return crs


@cache
def geopackage(count, corners):
    """Points, or polygons of so many vertices, all over Finland."""
    file = ogr.GetDriverByName("GPKG").CreateDataSource(path := new_file("gpkg"))
    layer = file.CreateLayer("features", ykj(), ogr.wkbPolygon if corners else ogr.wkbPoint)
    layer.CreateField(ogr.FieldDefn("name", ogr.OFTString))
    turns = np.arange(corners) % max(corners - 1, 1) * 2 * np.pi / max(corners - 1, 1)
    ring = 60 * np.column_stack([np.cos(turns), np.sin(turns)]) if corners else np.zeros(2)
    head = b"\x01" + np.array([3, 1, corners] if corners else [1], "<u4").tobytes()
    file.StartTransaction()
    for number, centre in enumerate(about(finnish_model().points.source, count, 8000)):
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetField(0, f"feature {number}")
        feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(head + (centre + ring).tobytes()))
        layer.CreateFeature(feature)
    file.CommitTransaction()
    return path


def geotiff(size, pixel, dtype, bands):
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(dtype)
    file = gdal.GetDriverByName("GTiff").Create(path := new_file("tif"), size, size, bands, kind)
    file.SetGeoTransform(
        (3_430_000 - size * pixel / 2, pixel, 0, 6_950_000 + size * pixel / 2, 0, -pixel)
    )
    file.SetSpatialRef(ykj())
    strip = np.random.RandomState(0).randint(1, 250, (bands, 500, size)).astype(dtype)
    for top in range(0, size, 500):
        gdal_array.DatasetWriteArray(file, strip, 0, top)
    return path


@cache
def csv_file(count):
    positions = about(finnish_model().points.source, count, 8000)
    rows = (f"P{n},{x:.3f},{y:.3f},{n % 997 / 7:.3f},TREE" for n, (x, y) in enumerate(positions))
    Path(path := new_file("csv")).write_text("\n".join(["name,east,north,height,code", *rows]))
    return path


def run_algorithm(algorithm, suffix, output="OUTPUT", **parameters):
    """Into a new file, which is then removed."""
    application()
    context, feedback = core.QgsProcessingContext(), core.QgsProcessingFeedback()
    path = new_file(suffix)
    algorithm.create().run({**parameters, output: path}, context, feedback, {}, False)
    Path(path).unlink()
