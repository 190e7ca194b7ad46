"""Scratch layers of points for the interface's tests."""

import time

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsPoint,
    QgsVectorLayer,
)
from qgis.PyQt.QtWidgets import QApplication

_TYPES = {str: "string", float: "double", int: "integer", bool: "boolean"}


def layer_of(kind, geometries, crs="", title="points", **columns):
    """`geometries` are WKT, geometries or None. A field has the type of its first value."""
    kinds = {
        name: next((_TYPES[type(value)] for value in values if value is not None), "double")
        for name, values in columns.items()
    }
    fields = "&".join(f"field={name}:{kind}" for name, kind in kinds.items())
    layer = QgsVectorLayer(f"{kind}?{fields}", title, "memory")
    layer.setCrs(QgsCoordinateReferenceSystem(crs))
    features = []
    for geometry, *values in zip(geometries, *columns.values()):
        features.append(feature := QgsFeature(layer.fields()))
        feature.setAttributes(values)
        if geometry is not None:
            feature.setGeometry(
                QgsGeometry.fromWkt(geometry) if isinstance(geometry, str) else geometry
            )
    assert layer.dataProvider().addFeatures(features)[0]
    return layer


def point_layer(coordinates, crs="", title="points", **columns):
    """The points are named P1, P2 and so on, unless there is a `name` column."""
    rows = [list(map(float, row)) for row in coordinates]
    columns = {"name": [f"P{n}" for n in range(1, len(rows) + 1)], **columns}
    geometries = [QgsGeometry(QgsPoint(*row)) for row in rows]
    return layer_of("PointZ" if len(rows[0]) == 3 else "Point", geometries, crs, title, **columns)


def wait_until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "timed out"
        QApplication.processEvents()
        time.sleep(0.002)
