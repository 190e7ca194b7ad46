"""The toolbox beside its peers on layers and rasters, with the model of 684 Finnish points.

Our times include reading the model and preparing it, as the splines' include solving them.
"""

from functools import partial
from pathlib import Path
from unittest import SkipTest

import numpy as np
from measuring import Comparison, timed, timed_in_turn
from osgeo import gdal
from qgis import analysis, core
from qgis_inputs import csv_file, geopackage, geotiff, model_file, new_file, run_algorithm
from real_points import finnish_model
from window import application

from datumfit.ui.toolbox.import_points import ImportPoints
from datumfit.ui.toolbox.transform_raster import TransformRaster
from datumfit.ui.toolbox.transform_vector import TransformVector


def seconds(algorithm, suffix, **parameters):
    return timed(lambda: run_algorithm(algorithm, suffix, **parameters))[0]


def native(name):
    registry = application().processingRegistry()
    if registry.providerById("native") is None:
        registry.addProvider(analysis.QgsNativeAlgorithms())
    return registry.algorithmById(f"native:{name}")


def beside_reprojection(path):
    ours = partial(run_algorithm, TransformVector(), "gpkg", MODEL=model_file())
    theirs = partial(run_algorithm, native("reprojectlayer"), "gpkg", TARGET_CRS="EPSG:3067")
    return timed_in_turn(partial(ours, INPUT=path), partial(theirs, INPUT=path), rounds=4)


def warper_seconds(path):
    """QGIS 3.22 has no QgsVectorWarper; its loop is then run on the transformer that it uses."""
    layer, points = core.QgsVectorLayer(path), finnish_model().points
    source, target = ([core.QgsPointXY(*at) for at in s] for s in (points.source, points.target))
    method = analysis.QgsGcpTransformerInterface.TransformMethod.ThinPlateSpline
    crs, context = core.QgsCoordinateReferenceSystem("EPSG:3067"), layer.transformContext()

    def warp():
        options = core.QgsVectorFileWriter.SaveVectorOptions()
        sink = core.QgsVectorFileWriter.create(
            new_file("gpkg"), layer.fields(), layer.wkbType(), crs, context, options
        )
        if hasattr(analysis, "QgsVectorWarper"):
            ties = [analysis.QgsGcpPoint(*pair, crs, True) for pair in zip(source, target)]
            warper = analysis.QgsVectorWarper(method, ties, crs)
            assert warper.transformFeatures(layer.getFeatures(), sink, context)
            return
        transformer = analysis.QgsGcpGeometryTransformer(method, source, target)
        for feature in layer.getFeatures():
            feature.setGeometry(transformer.transform(feature.geometry())[0])
            sink.addFeature(feature)

    return timed_in_turn(warp, rounds=2)[0]


def polygons_beside_the_vector_warper():
    work, path = "20,000 polygons of 50 vertices", geopackage(20_000, 50)
    taken, theirs = beside_reprojection(path)
    yield Comparison(work, "`native:reprojectlayer`", taken, theirs, at_most=2)
    if hasattr(analysis, "QgsVectorWarper"):
        yield Comparison(work, "`QgsVectorWarper`, spline", taken, warper_seconds(path), 10)
    else:
        yield Comparison(work, "a loop over QGIS's spline transformer", taken, warper_seconds(path))
        raise SkipTest("this QGIS has no such class")


def points():
    times = beside_reprojection(geopackage(200_000, 0))
    yield Comparison("200,000 points", "`native:reprojectlayer`", *times, at_most=1.5)


def gdalwarp_seconds(path, resampling):
    """gdalwarp -tps, with the common points as control points."""
    points, file = finnish_model().points, gdal.Open(path)
    inverse = gdal.InvGeoTransform(file.GetGeoTransform())
    pairs = zip(points.source.tolist(), points.target.tolist())
    ties = [gdal.GCP(*to, 0, *gdal.ApplyGeoTransform(inverse, *at)) for at, to in pairs]
    gdal.Translate(tied := new_file("vrt"), file, GCPs=ties, outputSRS="EPSG:3067")

    def warp():
        gdal.Warp(output := new_file("tif"), tied, tps=True, resampleAlg=resampling)
        Path(output).unlink()

    return timed(warp)[0]


def rasters():
    for name, dtype, bands, resampling in (
        ("one byte band, nearest", np.uint8, 1, "near"),
        ("RGB, nearest", np.uint8, 3, "near"),
        ("float32, bilinear", np.float32, 1, "bilinear"),
    ):
        path = geotiff(8000, 10.0, dtype, bands)
        taken = seconds(TransformRaster(), "tif", INPUT=path, MODEL=model_file())
        peer = gdalwarp_seconds(path, resampling)
        Path(path).unlink()
        yield Comparison(f"8,000 × 8,000 raster, {name}", "`gdalwarp -tps`", taken, peer, at_most=1)


def importing():
    path, saving = csv_file(100_000), native("savefeatures")
    uri = f"{Path(path).as_uri()}?xField=east&yField=north&zField=height&crs=EPSG:2393"

    def by_qgis():
        run_algorithm(saving, "gpkg", INPUT=core.QgsVectorLayer(uri, "points", "delimitedtext"))

    taken = seconds(ImportPoints(), "gpkg", INPUT=path, CRS="EPSG:2393")
    work = "100,000 points, CSV to GeoPackage"
    yield Comparison(work, "QGIS's delimited text, saved", taken, timed(by_qgis)[0])


BENCHMARKS = (polygons_beside_the_vector_warper, points, rasters, importing)
