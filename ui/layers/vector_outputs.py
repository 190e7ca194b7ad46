"""Where transformed features go. Nothing that exists is touched until all of them are written."""

from __future__ import annotations

from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import NamedTuple

import numpy as np
from osgeo import gdal, ogr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransformContext,
    QgsDataSourceUri,
    QgsFeature,
    QgsFeatureSink,
    QgsField,
    QgsFields,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ...core.errors import OutputError
from ...core.numerics import Array
from ...core.systems import System
from ..translation import tr
from . import geopackages
from .crs import wkt_of
from .fields import make_field
from .gdal_errors import gdal_errors
from .output_files import output_file
from .vector_sources import VectorSource

# Before GDAL 3.9, a GeoPackage layer with no CRS is marked as being in degrees.
_UNDEFINED_CARTESIAN = 'LOCAL_CS["Undefined Cartesian SRS",UNIT["metre",1]]'


# Opens the sink of a scratch layer, for its fields, geometry type and CRS.
Scratch = Callable[[QgsFields, QgsWkbTypes.Type, QgsCoordinateReferenceSystem], QgsFeatureSink]


@dataclass(frozen=True)
class Destination:
    """A file, or a table in a GeoPackage."""

    path: Path
    table: str = ""

    @classmethod
    def of(cls, text: str) -> Destination:
        """From a destination as Processing writes it."""
        if text.startswith("ogr:"):
            uri = QgsDataSourceUri(text[4:])
            return cls(Path(uri.database() or text[4:]), uri.table())
        provider, colon, _ = text.partition(":")
        if colon and len(provider) > 1 and provider.isalnum():
            raise OutputError(
                tr("DatumFit writes files and scratch layers. Save a GeoPackage and import that.")
            )
        file, _, table = text.partition("|layername=")
        return cls(Path(file if Path(file).suffix else f"{file}.gpkg"), table)

    def drafting(self, inputs: Sequence[str]) -> tuple[AbstractContextManager[Path], str, str]:
        """What yields the draft to write, the table's name in it, and the finished layer's URI."""
        path, shared = self.path, geopackages.table_to_replace(self.path, self.table)
        table = shared or self.table or path.stem
        draft = (
            geopackages.output_table(path, table, inputs) if shared else output_file(path, inputs)
        )
        return draft, table, f"{path}|layername={table}" if shared or self.table else str(path)


def free_name(wanted: str, taken: Sequence[str]) -> str:
    """Most formats ignore case."""
    used, name, number = {each.lower() for each in taken}, wanted, 1
    while name.lower() in used:
        number += 1
        name = f"{wanted}_{number}"
    return name


class VectorOutput:
    """`add` is called within `opened`. Afterwards a file has its `uri`."""

    def __init__(
        self,
        destination: Destination | Scratch,
        source: VectorSource,
        added: Sequence[QgsField],
        crs: QgsCoordinateReferenceSystem,
    ) -> None:
        self.uri = self._cut_short = ""
        self.notes: list[str] = []
        self._destination, self._source, self._crs = destination, source, crs
        self._path = destination.path if isinstance(destination, Destination) else None
        self._driver = "" if self._path is None else _driver_for(self._path)
        self._fields = self._unique_fields([*source.fields, *added])
        self._key = self._key_field()
        self._written, self._highest_id, self._without_geometry = 0, 0, array("q")

    @contextmanager
    def opened(self, inputs: Sequence[str]) -> Iterator[None]:
        """`inputs` are further files that must not be overwritten."""
        if not isinstance(self._destination, Destination):
            self._sink = self._destination(self._fields, self._source.wkb_type, self._crs)
            self._check = lambda: None
            try:
                yield
            finally:
                del self._sink
            return
        path, has_tables = self._destination.path, self._driver in geopackages.DRIVERS
        where = self._destination if has_tables else Destination(path)
        drafting, table, uri = where.drafting([self._source.uri, *inputs])
        watching = gdal_errors(tr("Can't write {}").format(path), warn=self._check_warning)
        with drafting as draft, watching as self._check:
            self._sink = self._writer(draft, table)
            try:
                if self._sink.hasError():
                    raise self._failure(self._sink.errorMessage())
                yield
            finally:
                del self._sink  # closes the file
            self._check()
            self._finish(draft, table)
        self.uri = uri

    def add(
        self, features: list[QgsFeature], ids: Array, columns: list[list[object]], empty: Array
    ) -> None:
        """`columns` are the added fields' values; `empty` marks the features with no vertex."""
        keys = self._keys(features, ids) if self._key else []
        for index in np.flatnonzero(empty) if self._key else ():
            if not features[index].hasGeometry():
                self._without_geometry.append(keys[index])
        new_key = self._key not in ("", self._source.key)
        if columns or new_key:
            firsts = zip(keys) if new_key else repeat(())
            lasts = zip(*columns) if columns else repeat(())
            has_own = self._source.fields.count() > 0
            for feature, first, last in zip(features, firsts, lasts):
                feature.setAttributes([*first, *(feature.attributes() if has_own else ()), *last])
        if not self._sink.addFeatures(features):
            self._check()
            raise self._failure(self._sink.lastError() or tr("a feature does not fit it"))
        self._written += len(features)

    def _check_warning(self, text: str) -> None:
        """GDAL only warns where it cuts a value short."""
        if text.startswith("Value") and ("truncated" in text or "not successfully" in text):
            self._cut_short = text

    def _keys(self, features: list[QgsFeature], ids: Array) -> list[int]:
        keys: list[int] = ids.tolist()
        self._highest_id = max(self._highest_id, int(ids.max()))
        for index in np.flatnonzero(ids < 0):  # not saved yet
            keys[index] = self._highest_id = self._highest_id + 1
            if self._key == self._source.key:
                features[index].setAttribute(self._fields.indexOf(self._key), keys[index])
        return keys

    def _unique_fields(self, wanted: list[QgsField]) -> QgsFields:
        fields, names = QgsFields(), [field.name() for field in wanted]
        taken = ["WKT"] if self._driver == "CSV" else []
        for field in map(QgsField, wanted):
            name = field.name()
            if free_name(name, taken) != name:
                field.setName(free_name(name, [*taken, *names]))
                text = tr("The name '{}' is taken, so that field is written as '{}'.")
                self.notes.append(text.format(name, field.name()))
            taken.append(field.name())
            fields.append(field)
        return fields

    def _key_field(self) -> str:
        """The field that carries the feature ids, in a format that can hold them."""
        if self._driver not in (*geopackages.DRIVERS, "GeoJSON"):
            return ""
        if self._source.key and self._driver != "GeoJSON":
            return self._source.key
        name = "fid" if self._driver != "GeoJSON" else "datumfit_id"  # written as the id alone
        field = make_field(free_name(name, self._fields.names()), int)
        field.setType(type(field.type()).LongLong)
        # It goes first: elsewhere, QGIS 3.44 writes the values into the wrong fields.
        fields, self._fields = self._fields, QgsFields()
        for each in (field, *fields):
            self._fields.append(each)
        return field.name()

    def _writer(self, draft: Path, table: str) -> QgsVectorFileWriter:
        options, crs = QgsVectorFileWriter.SaveVectorOptions(), self._crs
        options.driverName, options.layerName, options.fileEncoding = self._driver, table, "UTF-8"
        if self._driver in geopackages.DRIVERS:
            geometry = free_name("geom", self._fields.names())
            options.layerOptions = geopackages.layer_options(self._key, geometry)
        elif self._driver == "GeoJSON":
            options.layerOptions = [f"ID_FIELD={self._key}"]
        elif self._driver == "CSV":
            options.layerOptions = ["GEOMETRY=AS_WKT", "CREATE_CSVT=YES"]
        if self._driver == "GPKG" and not crs.isValid() and int(gdal.VersionInfo()) < 3090000:
            crs = QgsCoordinateReferenceSystem.fromWkt(_UNDEFINED_CARTESIAN)
        context = QgsCoordinateTransformContext()
        kind = self._source.wkb_type
        return QgsVectorFileWriter.create(str(draft), self._fields, kind, crs, context, options)

    def _finish(self, draft: Path, table: str) -> None:
        """Reads the draft back, since a format drops what it can't hold without failing."""
        if self._driver in geopackages.DRIVERS and self._without_geometry:
            geopackages.clear_geometries(draft, self._without_geometry)
        if not self._written:
            return
        if self._cut_short:
            text = tr("a value does not fit this format. Use a GeoPackage. {}")
            raise self._failure(text.format(self._cut_short.splitlines()[0][-160:]))
        held = _read_back(draft)
        if held is not None and not held.has_geometry:
            raise self._failure(tr("this format holds no geometry. Use a GeoPackage"))
        if held is None or held.features != self._written:
            raise self._failure(tr("it does not hold all {:,} features").format(self._written))
        if self._driver not in geopackages.DRIVERS:
            self._check_crs(held.wkt)
        self._note_losses(held)

    def _check_crs(self, written: str) -> None:
        found, wanted = wkt_of(QgsCoordinateReferenceSystem.fromWkt(written)), wkt_of(self._crs)
        if found is None and wanted is not None:
            self.notes.append(tr("This format does not record the CRS."))
        elif found and System.of(found).kind == "geographic":
            # GeoJSON, KML and GPX fall back on WGS 84: by a wrong label, or by PROJ's datum shift.
            system = System.of(wanted)
            if system.kind != "geographic" or not _alike(system, System.of(found)):
                raise self._failure(
                    tr("this format can't hold {}, and would claim {}. Use a GeoPackage").format(
                        system.label, System.of(found).name
                    )
                )

    def _note_losses(self, held: _Held) -> None:
        if QgsWkbTypes.isCurvedType(self._source.wkb_type) and not held.arcs:
            self.notes.append(tr("This format has no arcs: they became straight pieces."))
        if QgsWkbTypes.hasM(self._source.wkb_type) and not held.measures:
            self.notes.append(tr("This format has no M values: they were left out."))
        if self._driver == "ESRI Shapefile":
            for old, new in zip(self._fields.names(), held.names):
                if old != new:
                    self.notes.append(tr("The field '{}' is shortened to '{}'.").format(old, new))

    def _failure(self, cause: str) -> OutputError:
        where = self._path or tr("the scratch layer")
        return OutputError(tr("Can't write {}: {}.").format(where, cause.rstrip(".")))


class _Held(NamedTuple):
    features: int
    has_geometry: bool
    arcs: bool
    measures: bool
    wkt: str
    names: list[str]


def _read_back(path: Path) -> _Held | None:
    """Plain data, so that the file is closed before anything is raised."""
    dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR)
    layers = [dataset.GetLayer(index) for index in range(dataset.GetLayerCount() if dataset else 0)]
    if not layers:
        return None
    first, reference = layers[0], layers[0].GetSpatialRef()
    return _Held(
        sum(layer.GetFeatureCount() for layer in layers),
        first.GetLayerDefn().GetGeomFieldCount() > 0,
        first.TestCapability(ogr.OLCCurveGeometries),
        first.TestCapability(ogr.OLCMeasuredGeometries),
        reference.ExportToWkt(["FORMAT=WKT2_2018"]) if reference else "",
        [field.name for field in first.schema],
    )


def _alike(wanted: System, found: System) -> bool:
    return found.code not in ("EPSG:4326", "EPSG:4979") or wanted.shares_datum_with(found)


def _driver_for(path: Path) -> str:
    suffix = path.suffix.lower()
    driver = "GeoJSON" if suffix == ".json" else QgsVectorFileWriter.driverForExtension(suffix)
    if not driver:
        raise OutputError(tr("No vector format ends in '{}'. Use .gpkg.").format(path.suffix))
    if driver.startswith("MapInfo"):
        raise OutputError(tr("MapInfo files round the coordinates. Use a GeoPackage."))
    return driver
