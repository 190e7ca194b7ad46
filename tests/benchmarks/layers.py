"""Times the toolbox on layers and rasters beside its peers, with the model of 684 Finnish points.

Each of BENCHMARKS returns rows of (work, peer, our seconds, peer seconds, goal), where the goal is
how many times faster we mean to be. Seconds are processor time, and include reading the model.
`memory` gives the peak memory of a run at two sizes.
"""

import itertools
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
from osgeo import gdal, gdal_array, ogr, osr
from qgis import analysis, core

sys.path.insert(0, str(Path(__file__).resolve().parents[1]))

from interpolators import about, finnish_model  # noqa: E402
from networks import timed  # noqa: E402

from datumfit.ui.toolbox.transform_raster import TransformRaster  # noqa: E402
from datumfit.ui.toolbox.transform_vector import TransformVector  # noqa: E402

FOLDER = tempfile.TemporaryDirectory()
NUMBERS = itertools.count()


@cache
def application():
    if (running := core.QgsApplication.instance()) is None:
        running = core.QgsApplication([], False)
        running.initQgis()
    providers = core.QgsApplication.processingRegistry()
    if providers.providerById("native") is None:
        providers.addProvider(analysis.QgsNativeAlgorithms())
    return running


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


def seconds(algorithm, suffix, repeats=3, **parameters):
    def run():
        context, feedback = core.QgsProcessingContext(), core.QgsProcessingFeedback()
        asked = {**parameters, "OUTPUT": (output := new_file(suffix))}
        algorithm.create().run(asked, context, feedback, {}, False)
        Path(output).unlink()

    application()
    return timed(run, repeats)[0]


def ours(path):
    return seconds(TransformVector(), "gpkg", INPUT=path, MODEL=model_file())


def reprojection(path):
    application()
    native = core.QgsApplication.processingRegistry().algorithmById("native:reprojectlayer")
    return seconds(native, "gpkg", INPUT=path, TARGET_CRS="EPSG:3067")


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

    return timed(warp)[0]


def polygons():
    work, path = "20,000 polygons of 50 vertices", geopackage(20_000, 50)
    taken = ours(path)
    return [
        (work, "QgsVectorWarper, spline", taken, warper_seconds(path), 10),
        (work, "native:reprojectlayer", taken, reprojection(path), 0.5),
    ]


def points():
    path = geopackage(200_000, 0)
    return [("200,000 points", "native:reprojectlayer", ours(path), reprojection(path), 0.67)]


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

    return timed(warp, 2)[0]


def rasters():
    rows = []
    for name, dtype, bands, resampling in (
        ("one byte band, nearest", np.uint8, 1, "near"),
        ("RGB, nearest", np.uint8, 3, "near"),
        ("float32, bilinear", np.float32, 1, "bilinear"),
    ):
        path = geotiff(8000, 10.0, dtype, bands)
        taken = seconds(TransformRaster(), "tif", 2, INPUT=path, MODEL=model_file())
        peer = gdalwarp_seconds(path, resampling)
        rows.append((f"Warping 8,000 × 8,000, {name}", "gdalwarp -tps", taken, peer, 1))
        Path(path).unlink()
    return rows


def memory():
    """Rows of (work, seconds, peak megabytes), each from a process of its own."""
    inputs = {f"{n:,} polygons": geopackage(n, 50) for n in (20_000, 200_000)}
    inputs |= {f"{n:,} × {n:,} RGB": geotiff(n, 10.0, np.uint8, 3) for n in (4000, 12_500)}
    rows = []
    for work, path in inputs.items():
        command = [sys.executable, __file__, path, model_file()]
        rows.append((work, *map(float, subprocess.check_output(command, text=True).split())))
    return rows


def print_peak(path, model):
    suffix = Path(path).suffix[1:]
    algorithm = TransformRaster() if suffix == "tif" else TransformVector()
    taken = seconds(algorithm, suffix, 1, INPUT=path, MODEL=model)
    # ru_maxrss would count the parent's memory too.
    status = Path("/proc/self/status").read_text()
    print(taken, int(status.split("VmHWM:")[1].split()[0]) / 1024)


BENCHMARKS = (polygons, points, rasters)

if __name__ == "__main__" and len(sys.argv) == 3:
    print_peak(*sys.argv[1:])
elif __name__ == "__main__":
    for benchmark in BENCHMARKS:
        for work, peer, taken, theirs, goal in benchmark():
            ratio = f"{theirs / taken:.2f} × (goal {goal} ×)"
            print(f"{work}: {taken:.2f} s; {peer}: {theirs:.2f} s; {ratio}", flush=True)
    for row in memory():
        print("{}: {:.1f} s, {:.0f} MB".format(*row), flush=True)
