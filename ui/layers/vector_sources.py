"""A vector layer as a task can read it: batches of features with their vertices."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsFields,
    QgsProcessingFeatureSource,
    QgsProviderRegistry,
    QgsRectangle,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)

from ...core.errors import InputError
from ...core.progress import Progress
from ...core.wkb import Vertices
from ..translation import tr

_BATCH_FEATURES = 4096
_BATCH_BYTES = 1_000_000


@dataclass(frozen=True)
class VectorSource:
    """Made on the layer's thread. It outlives the layer, and any thread may read it."""

    name: str
    features: Callable[[], Iterable[QgsFeature]]
    fields: QgsFields
    wkb_type: QgsWkbTypes.Type
    crs: QgsCoordinateReferenceSystem
    extent: QgsRectangle
    count: int  # negative where it is unknown
    key: str = ""  # the field that holds the feature ids
    path: str = ""
    table: str = ""  # the layer's name within its file

    @classmethod
    def of(
        cls,
        layer: QgsVectorLayer | None,
        part: QgsProcessingFeatureSource | None = None,
        selected: bool = False,
    ) -> VectorSource:
        """The layer, its `selected` features, or the `part` of it that Processing hands over."""
        if part is not None:
            every = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
            whole, count = part, part.featureCount()
            reader, arguments = part, (QgsFeatureRequest(), every)
        elif layer is not None and layer.isValid():
            request = QgsFeatureRequest()
            if selected:
                request.setFilterFids(layer.selectedFeatureIds())
            whole, count = layer, layer.selectedFeatureCount() if selected else layer.featureCount()
            reader, arguments = QgsVectorLayerFeatureSource(layer), (request,)
        else:
            raise InputError(tr("The layer can't be read. Check that its file is still there."))
        if whole.wkbType() == QgsWkbTypes.Type.NoGeometry:
            raise InputError(tr("{} has no geometry to transform.").format(whole.sourceName()))
        crs = whole.sourceCrs()
        if layer is not None and not layer.isSpatial():  # as QGIS regards geometry collections
            crs = layer.dataProvider().crs()
        return cls(
            whole.sourceName(),
            lambda: reader.getFeatures(*arguments),
            whole.fields(),
            whole.wkbType(),
            crs,
            whole.sourceExtent(),
            count,
            *(_origin(layer) if layer is not None else ()),
        )

    @property
    def uri(self) -> str:
        return f"{self.path}|layername={self.table}" if self.table else self.path

    def batches(self, progress: Progress) -> Iterator[tuple[list[QgsFeature], Vertices]]:
        features: list[QgsFeature] = []
        geometries: list[bytes] = []
        size = done = 0
        progress(0)
        for feature in self._saved_first():
            geometry = feature.geometry().asWkb().data()
            features.append(feature)
            geometries.append(geometry)
            size += len(geometry)
            if size > _BATCH_BYTES or len(features) == _BATCH_FEATURES:
                yield features, Vertices(geometries)
                done += len(features)
                progress(done / max(self.count, done + 1))
                features, geometries, size = [], [], 0
        if features:
            yield features, Vertices(geometries)
        progress(1)

    def _saved_first(self) -> Iterator[QgsFeature]:
        """Unsaved features come first and have no id yet. They get the ones after all others."""
        features, unsaved = iter(self.features()), []
        for feature in features:
            if feature.id() >= 0:
                yield feature
                break
            unsaved.append(feature)
        yield from features
        yield from unsaved


def _origin(layer: QgsVectorLayer) -> tuple[str, str, str]:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    key, table = "", parts.get("layerName") or ""
    if layer.providerType() == "ogr":
        provider = layer.dataProvider()
        key = next((provider.fields()[index].name() for index in provider.pkAttributeIndexes()), "")
    return key, parts.get("path") or "", table
