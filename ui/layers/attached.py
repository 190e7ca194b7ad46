"""Layers whose files are saved inside the project. This module loads with QGIS."""

from __future__ import annotations

from qgis.core import QgsMapLayer, QgsProject, QgsReadWriteContext, QgsVectorLayer
from qgis.PyQt.QtXml import QDomElement


class AttachedLayer(QgsVectorLayer):
    def isTemporary(self) -> bool:
        """QGIS unpacks attachments in the temp folder, and would warn that they will be lost."""
        return False


class AttachedLayerReader:
    """Makes our layers `AttachedLayer`s again while a project is read.

    Each keeps its id, and is exchanged before the legend, themes, joins and layouts look it up.
    """

    def __init__(self, project: QgsProject) -> None:
        self._project = project
        self._elements: dict[str, QDomElement] = {}
        project.readMapLayer.connect(self._note)
        project.layerLoaded.connect(self._exchange)

    def stop(self) -> None:
        self._project.readMapLayer.disconnect(self._note)
        self._project.layerLoaded.disconnect(self._exchange)

    def _note(self, layer: QgsMapLayer, element: QDomElement) -> None:
        is_ours = any(key.startswith("datumfit/") for key in layer.customPropertyKeys())
        is_attached = element.firstChildElement("datasource").text().startswith("attachment:")
        if is_ours and is_attached and layer.isTemporary():
            self._elements[layer.id()] = QDomElement(element)

    def _exchange(self, *_: int) -> None:
        while self._elements:
            layer_id, element = self._elements.popitem()
            if (plain := self._project.mapLayer(layer_id)) is None:
                continue
            context, layer = QgsReadWriteContext(), AttachedLayer()
            context.setPathResolver(self._project.pathResolver())
            context.setProjectTranslator(self._project)
            context.setTransformContext(self._project.transformContext())
            if layer.readLayerXml(element, context):
                layer.setOriginalXmlProperties(plain.originalXmlProperties())
                # Removing it would delete its file and its moved labels.
                self._project.takeMapLayer(plain)
                self._project.addMapLayer(layer, False)
