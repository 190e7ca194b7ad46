"""A layer's features as columns, readable in a background task."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from qgis.core import (
    QgsFeature,
    QgsFeatureRequest,
    QgsFields,
    QgsGeometry,
    QgsProcessingFeatureSource,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
    QgsWkbTypes,
)

from ....core.errors import InputError
from ....core.progress import SILENT, Progress
from ...translation import tr
from ..crs import wkt_of

_PLAIN = (str, float, int, bool)


@dataclass(frozen=True)
class Columns:
    feature_ids: list[int]
    values: dict[str, list[Any]]  # by field; NULL is None
    geometries: list[QgsGeometry]


@dataclass(frozen=True)
class PointTable:
    """A snapshot: it stays readable when its layer is edited or removed."""

    title: str
    fields: QgsFields
    geometry_type: QgsWkbTypes.GeometryType
    crs: str | None
    features: Callable[[QgsFeatureRequest], Iterable[QgsFeature]]
    selected: frozenset[int] = frozenset()

    @classmethod
    def of_layer(cls, layer: QgsVectorLayer, selected_only: bool = False) -> PointTable:
        source, selected = QgsVectorLayerFeatureSource(layer), layer.selectedFeatureIds()
        if selected_only and not selected:
            raise InputError(tr("No feature of '{}' is selected.").format(layer.name()))

        def features(request: QgsFeatureRequest) -> Iterable[QgsFeature]:
            if not selected_only:
                return source.getFeatures(request)
            return sorted(source.getFeatures(request.setFilterFids(selected)), key=QgsFeature.id)

        described = layer.name(), layer.fields(), layer.geometryType(), wkt_of(layer.crs())
        return cls(*described, features, frozenset(selected))

    @classmethod
    def of_source(cls, source: QgsProcessingFeatureSource) -> PointTable:
        # An empty position is listed by name later; Processing would stop at it, or skip it.
        unchecked = QgsProcessingFeatureSource.Flag.FlagSkipGeometryValidityChecks
        return cls(
            source.sourceName(),
            source.fields(),
            QgsWkbTypes.geometryType(source.wkbType()),
            wkt_of(source.sourceCrs()),
            lambda request: source.getFeatures(request, unchecked),
        )

    def read(self, names: Sequence[str], progress: Progress = SILENT, most: int = -1) -> Columns:
        """These fields, skipping empty names, and the geometries."""
        indexes = {name: self._index(name) for name in names if name}
        request = QgsFeatureRequest().setSubsetOfAttributes(list(indexes.values())).setLimit(most)
        columns = Columns([], {name: [] for name in indexes}, [])
        for count, feature in enumerate(self.features(request)):
            if not count % 2000:
                progress(0)
            columns.feature_ids.append(feature.id())
            columns.geometries.append(feature.geometry())
            for name, index in indexes.items():
                columns.values[name].append(_plain(feature.attribute(index)))
        return columns

    def _index(self, name: str) -> int:
        if (index := self.fields.lookupField(name)) < 0:
            text = tr("'{}' has no field '{}'. It has {}.")
            raise InputError(text.format(self.title, name, ", ".join(self.fields.names())))
        return int(index)


def _plain(value: Any) -> Any:
    if value is None or isinstance(value, _PLAIN):
        return value
    return None if hasattr(value, "isNull") and value.isNull() else str(value)
