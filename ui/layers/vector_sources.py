"""A vector layer as a task can read it: batches of features with their vertices."""

from __future__ import annotations

import gc
from collections.abc import Callable, Collection, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import chain, islice

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureIterator,
    QgsFeatureRequest,
    QgsFields,
    QgsGeometry,
    QgsProviderRegistry,
    QgsRectangle,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QByteArray

from ...core.applying.wkb import Vertices
from ...core.errors import InputError
from ...core.progress import Progress
from ..translation import tr
from .gdal_errors import gdal_errors

_BATCH_FEATURES = 16_384
_BATCH_BYTES = 1_000_000
_STEP = 64  # features read between looks at the batch's size


@dataclass(frozen=True)
class VectorSource:
    """Made on the layer's thread. It outlives the layer, and any thread may read it."""

    name: str
    features: Callable[[], QgsFeatureIterator]
    fields: QgsFields
    wkb_type: QgsWkbTypes.Type
    crs: QgsCoordinateReferenceSystem
    extent: QgsRectangle
    count: int  # negative where it is unknown
    key: str = ""  # the field that holds the feature ids
    path: str = ""
    table: str = ""  # the layer's name within its file

    @classmethod
    def of(cls, layer: QgsVectorLayer | None, ids: Collection[int] | None = None) -> VectorSource:
        """The whole layer, or these features of it. Invalid geometries are read like any other."""
        if layer is None or not layer.isValid():
            raise InputError(tr("The layer can't be read. Check that its file is still there."))
        if layer.wkbType() == QgsWkbTypes.Type.NoGeometry:
            raise InputError(tr("{} has no geometry to transform.").format(layer.name()))
        reader, request = QgsVectorLayerFeatureSource(layer), QgsFeatureRequest()
        if ids is not None:
            request.setFilterFids(list(ids))
        return cls(
            layer.name(),
            lambda: reader.getFeatures(request),
            layer.fields(),
            layer.wkbType(),
            # QGIS regards a layer of geometry collections as not spatial, and gives it no CRS.
            layer.crs() if layer.isSpatial() else layer.dataProvider().crs(),
            layer.extent(),
            layer.featureCount() if ids is None else len(ids),
            *_origin(layer),
        )

    @property
    def uri(self) -> str:
        return f"{self.path}|layername={self.table}" if self.table else self.path

    def batches(self, progress: Progress) -> Iterator[tuple[list[QgsFeature], Vertices]]:
        failing = tr("Can't read all of {}").format(self.name)
        # QGIS crashes if a removed layer's source is freed before an iterator that is still open.
        with closing(self.features()) as iterator:
            reader, done = _saved_first(iterator), 0
            while True:
                progress(done / max(self.count, done, 1))
                # QGIS stops at a damaged record as if it were the end.
                with gdal_errors(failing, InputError), _collector_paused():
                    features, geometries = _next_batch(reader)
                if not features:
                    break
                done += len(features)
                yield features, Vertices(geometries)


def _saved_first(features: QgsFeatureIterator) -> Iterator[QgsFeature]:
    """Unsaved features come first and have no id yet. They get the ones after all others."""
    unsaved: list[QgsFeature] = []
    for feature in features:
        if feature.id() >= 0:
            return chain([feature], features, unsaved)
        unsaved.append(feature)
    return iter(unsaved)


def _next_batch(reader: Iterator[QgsFeature]) -> tuple[list[QgsFeature], list[bytes]]:
    features: list[QgsFeature] = []
    geometries: list[bytes] = []
    size = 0
    while size < _BATCH_BYTES and len(features) < _BATCH_FEATURES:
        if not (more := list(islice(reader, min(_STEP, _BATCH_FEATURES)))):
            break
        # These loops run in C: a Python one would cost as much as the model.
        wkb = list(map(QByteArray.data, map(QgsGeometry.asWkb, map(QgsFeature.geometry, more))))
        features += more
        geometries += wkb
        size += sum(map(len, wkb))
    return features, geometries


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Thousands of new features would make it search all of QGIS's objects, again and again."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def _origin(layer: QgsVectorLayer) -> tuple[str, str, str]:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    key, table = "", parts.get("layerName") or ""
    if layer.providerType() == "ogr":
        provider = layer.dataProvider()
        key = next((provider.fields()[index].name() for index in provider.pkAttributeIndexes()), "")
        key = key if key in layer.fields().names() else ""  # an unsaved edit may have removed it
    return key, parts.get("path") or "", table
