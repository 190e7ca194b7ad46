"""Writes one layer to a new GeoPackage."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterable
from contextlib import closing

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsFeature,
    QgsFields,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ....core.errors import OutputError
from ....core.numerics import Array
from ...translation import tr
from .residuals import PointColumns

TABLE = "results"
# A GeoPackage point: its header with no envelope, then little-endian WKB.
_POINT = np.dtype(
    [("magic", "S4"), ("srs", "<i4"), ("order", "u1"), ("type", "<u4"), ("xy", "<2f8")]
)


def write_features(
    path: str,
    fields: QgsFields,
    geometry: QgsWkbTypes.Type,
    crs: QgsCoordinateReferenceSystem,
    features: Iterable[QgsFeature],
) -> None:
    """With no spatial index, whose triggers plain SQLite could not run."""
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName, options.layerName = "GPKG", TABLE
    options.layerOptions = ["SPATIAL_INDEX=NO"]
    context = QgsCoordinateTransformContext()
    writer = QgsVectorFileWriter.create(path, fields, geometry, crs, context, options)
    failed = writer.hasError() != QgsVectorFileWriter.WriterError.NoError
    problem = writer.errorMessage() if failed or not writer.addFeatures(list(features)) else None
    del writer  # closes the file
    if problem is not None:
        raise OutputError(tr("Can't write the result layers: {}").format(problem))


def write_points(path: str, table: PointColumns, crs: QgsCoordinateReferenceSystem) -> None:
    """GDAL makes the table and SQLite fills it: feature by feature would freeze the window."""
    write_features(path, table.fields(), QgsWkbTypes.Type.Point, crs, [])
    placed = table.positions[np.isfinite(table.positions).all(axis=1)]
    box = [*placed.min(axis=0), *placed.max(axis=0)] if len(placed) else [None] * 4
    columns = table.columns()
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.execute("PRAGMA synchronous = OFF")
            (srs,) = database.execute("SELECT srs_id FROM gpkg_contents").fetchone()
            database.execute("UPDATE gpkg_contents SET min_x=?, min_y=?, max_x=?, max_y=?", box)
            marks = ", ?" * len(columns)
            database.executemany(
                f"INSERT INTO {TABLE} VALUES (NULL, ?{marks})",  # nosec B608
                zip(_blobs(table.positions, srs), *columns),
            )
    except sqlite3.Error as error:
        raise OutputError(tr("Can't write the result layers: {}").format(error)) from error


def _blobs(positions: Array, srs: int) -> list[bytes | None]:
    points = np.zeros(len(positions), _POINT)
    points["magic"], points["srs"], points["order"], points["type"] = b"GP\0\1", srs, 1, 1
    points["xy"] = positions
    blobs = points.view(f"V{_POINT.itemsize}").astype(object)
    blobs[~np.isfinite(positions).all(axis=1)] = None
    return list(blobs)
