"""Models and layers for the tests of applying a model."""

import functools
import json

import numpy as np
import planted

from datumfit.core import CommonPoints, fit
from datumfit.core.systems import System

SOURCE, TARGET = "EPSG:23036", "EPSG:32636"  # ED50 and WGS 84, both in UTM zone 36
X, Y = planted.ORIGIN


@functools.cache
def model(kind="bent"):
    if kind == "bent":
        return fit(planted.distorted(40, source_crs=SOURCE, target_crs=TARGET), "spline").model
    if kind == "local":
        return fit(CommonPoints.horizontal(*planted.noisy_helmert(12, 0)), "helmert").model
    if kind == "site":  # from a site grid around (1000, 2000)
        source, target = planted.noisy_helmert(12, 0, size=1000.0)
        source = source - planted.ORIGIN + [1000, 2000]
        return fit(CommonPoints.horizontal(source, target, target_crs=TARGET), "helmert").model
    if kind == "height":
        return fit(planted.heights(40, crs=SOURCE), "spline").model
    points = planted.spatial(40, source_crs=SOURCE, target_crs=TARGET)
    return fit(points, {"spatial": "spline", "xyz": "bursa_wolf"}[kind]).model


def saved(folder, kind="bent"):
    path = folder / f"{kind}.json"
    model(kind).save(path)
    return str(path)


def geometry(wkt, origin=(X, Y)):
    """From WKT in metres around the control area's centre."""
    from qgis.core import QgsGeometry

    if wkt is None:
        return QgsGeometry()
    made = QgsGeometry.fromWkt(wkt)
    assert not made.isNull(), wkt
    made.translate(*origin)
    return made


def layer_of(*wkts, crs=SOURCE, fields="", rows=(), origin=(X, Y), name="input"):
    from qgis.core import QgsFeature, QgsVectorLayer, QgsWkbTypes

    from datumfit.ui.layers.crs import crs_of

    geometries = [geometry(wkt, origin) for wkt in wkts]
    kind = QgsWkbTypes.displayString(geometries[0].wkbType())
    layer = QgsVectorLayer(f"{kind}?crs={SOURCE}&{fields}", name, "memory")
    layer.setCrs(crs_of(System.of(crs)))
    features = [QgsFeature(layer.fields()) for _ in wkts]
    for feature, made in zip(features, geometries):
        feature.setGeometry(made)
    for feature, row in zip(features, rows):
        feature.setAttributes(list(row))
    assert layer.dataProvider().addFeatures(features)[0]
    return layer


def written(layer, path, table=None):
    from qgis.core import QgsCoordinateTransformContext, QgsVectorFileWriter

    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = QgsVectorFileWriter.driverForExtension(path.suffix)
    options.layerName = table or path.stem
    if path.exists():
        options.actionOnExistingFile = (
            QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
        )
    context = QgsCoordinateTransformContext()
    assert not QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(path), context, options)[0]
    return f"{path}|layername={table}" if table else str(path)


def opened(output):
    from qgis.core import QgsVectorLayer

    layer = QgsVectorLayer(str(output)) if not isinstance(output, QgsVectorLayer) else output
    assert layer.isValid(), output
    return layer


def vertices(output):
    """x, y, z and m of every vertex, read by QGIS itself."""
    features = opened(output).getFeatures()
    rows = [(v.x(), v.y(), v.z(), v.m()) for f in features for v in f.geometry().vertices()]
    return np.array(rows).reshape(-1, 4)


def listener():
    """A Processing feedback that keeps its messages in `said`."""
    from qgis.core import QgsProcessingFeedback

    class Listener(QgsProcessingFeedback):
        said = ""

        def pushInfo(self, text):  # noqa: N802
            self.said += text + "\n"

        pushWarning = pushInfo  # noqa: N815

    return Listener()


def contents(folder):
    return {path.name: path.is_file() and path.read_bytes() for path in folder.iterdir()}


def raster(
    path,
    values,
    size=2.0,
    corner=(X - 200, Y + 150),
    crs=SOURCE,
    nodata=None,
    turn=0.0,
    colours=None,
):
    """A GeoTIFF of (bands, rows, columns), still open so that more can be set."""
    from osgeo import gdal, gdal_array

    values = np.reshape(values, (-1, *np.shape(values)[-2:]))
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *values.shape[::-1], kind)
    if colours is not None:
        dataset.GetRasterBand(1).SetColorTable(colours)
    gdal_array.DatasetWriteArray(dataset, values)
    cos, sin = size * np.cos(turn), size * np.sin(turn)
    dataset.SetGeoTransform((corner[0], cos, sin, corner[1], sin, -cos))
    dataset.SetProjection(System.of(crs).wkt)
    for number in range(dataset.RasterCount if nodata is not None else 0):
        dataset.GetRasterBand(number + 1).SetNoDataValue(nodata)
    return dataset


def pixel_centres(dataset):
    """(rows, columns, 2)."""
    rows, columns = np.indices((dataset.RasterYSize, dataset.RasterXSize)) + 0.5
    x, a, b, y, c, d = dataset.GetGeoTransform()
    return np.dstack([x + a * columns + b * rows, y + c * columns + d * rows])


def mixed_file(folder):
    """A point and a line in one layer."""
    shapes = [("Point", [X, Y]), ("LineString", [[X, Y], [X + 9, Y]])]
    features = [
        {"type": "Feature", "properties": {}, "geometry": {"type": kind, "coordinates": at}}
        for kind, at in shapes
    ]
    crs = {"type": "name", "properties": {"name": SOURCE}}
    path = folder / "mixed.geojson"
    path.write_text(json.dumps({"type": "FeatureCollection", "crs": crs, "features": features}))
    return str(path)
