"""Ties the panel to one fit's layers, any of which the user may remove at any time."""

from __future__ import annotations

import math
from collections.abc import Iterable

from qgis.core import QgsFeatureRequest, QgsProject, QgsRectangle, QgsVectorLayer
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QObject, pyqtSignal

from ...core.results import Fit
from ..layers.maps.result_layers import ResultLayers


class MapLink(QObject):
    names_picked = pyqtSignal(list)  # on the map

    def __init__(self, iface: QgisInterface, project: QgsProject, parent: QObject) -> None:
        super().__init__(parent)
        self._iface, self._project = iface, project
        self.layers: ResultLayers | None = None
        self._watched: QgsVectorLayer | None = None
        self._quiet = False
        self._names: dict[int, str] = {}
        self._names_source = ""

    @property
    def residuals(self) -> QgsVectorLayer | None:
        return self.layers.residuals if self.layers else None

    def follow(self, name: str | None) -> None:
        self.layers = None if name is None else ResultLayers(self._project, name)
        self._watch()

    def show(self, result: Fit, selected: Iterable[str]) -> None:
        if self.layers is None:
            return
        is_new, self._quiet = self.residuals is None, True
        try:
            self.layers.show(result)
        finally:
            self._quiet = False
        self._watch()
        self.select(selected)
        if is_new:
            self._iface.setActiveLayer(self.residuals)  # so that the select tool picks its points
            self._zoom_to_network()

    def show_alone(self) -> None:
        if self.layers is not None:
            self.layers.show_alone()

    def select(self, names: Iterable[str]) -> None:
        if (layer := self.residuals) is not None:
            self._quiet = True
            layer.selectByIds(self._ids(layer, names))
            self._quiet = False

    def selected_names(self) -> list[str]:
        layer = self.residuals
        if layer is None or not layer.selectedFeatureCount():
            return []
        names = self._names_in(layer)
        return [names[each] for each in layer.selectedFeatureIds() if each in names]

    def zoom_to(self, name: str) -> None:
        """Near enough to see the point with a few of its neighbours."""
        layer, canvas = self.residuals, self._iface.mapCanvas()
        if layer is None or not (ids := self._ids(layer, [name])):
            return
        geometry, extent = layer.getFeature(ids[0]).geometry(), layer.extent()
        if geometry.isEmpty():
            return
        spacing = max(extent.width(), extent.height()) / math.sqrt(layer.featureCount())
        around = QgsRectangle.fromCenterAndSize(geometry.boundingBox().center(), *[2 * spacing] * 2)
        self._zoom(layer, around)
        canvas.flashGeometries([geometry], layer.crs())

    def _zoom_to_network(self) -> None:
        """With room for the arrows at its rim."""
        if (layer := self.residuals) is not None and not layer.extent().isEmpty():
            self._zoom(layer, layer.extent().scaled(1.25))

    def _zoom(self, layer: QgsVectorLayer, extent: QgsRectangle) -> None:
        canvas = self._iface.mapCanvas()
        canvas.setExtent(canvas.mapSettings().layerExtentToOutputExtent(layer, extent))
        canvas.refresh()

    def _watch(self) -> None:
        if self._watched is not None and not sip.isdeleted(self._watched):
            self._watched.selectionChanged.disconnect(self._picked)
        self._watched, self._names_source = self.residuals, ""
        if self._watched is not None:
            self._watched.selectionChanged.connect(self._picked)

    def _picked(self, *_: object) -> None:
        if not self._quiet:
            self.names_picked.emit(self.selected_names())

    def _ids(self, layer: QgsVectorLayer, names: Iterable[str]) -> list[int]:
        wanted = set(names)
        return (
            [at for at, name in self._names_in(layer).items() if name in wanted] if wanted else []
        )

    def _names_in(self, layer: QgsVectorLayer) -> dict[int, str]:
        """By feature id. An expression would not do: it takes the name 007 for 7."""
        if layer.source() != self._names_source and layer.isValid():  # the source holds any filter
            request = QgsFeatureRequest().setFlags(QgsFeatureRequest.Flag.NoGeometry)
            request.setSubsetOfAttributes(["name"], layer.fields())
            self._names = {each.id(): each["name"] for each in layer.getFeatures(request)}
            self._names_source = layer.source()
        return self._names
