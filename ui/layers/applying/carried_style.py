"""An input's style, for its transformed copy."""

from __future__ import annotations

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsMapLayer,
    QgsRasterLayer,
    QgsReadWriteContext,
)
from qgis.PyQt.QtXml import QDomDocument

_CATEGORIES = (
    "Symbology",
    "Symbology3D",
    "Labeling",
    "Diagrams",
    "Rendering",
    "Fields",
    "Forms",
    "MapTips",
    "AttributeTable",
)


class CarriedStyle:
    """Taken before the run, since the input may be gone by its end."""

    def __init__(self, layer: QgsMapLayer | None) -> None:
        self._document = QDomDocument()
        self._categories = QgsMapLayer.StyleCategories()
        for name in _CATEGORIES:
            self._categories |= getattr(QgsMapLayer.StyleCategory, name)
        self._bands = layer.bandCount() if isinstance(layer, QgsRasterLayer) else 0
        if layer is not None:
            layer.exportNamedStyle(self._document, QgsReadWriteContext(), self._categories)
            # Virtual fields are real ones in the copy.
            root = self._document.documentElement()
            root.removeChild(root.firstChildElement("expressionfields"))

    def apply(
        self, layer: QgsMapLayer, crs: QgsCoordinateReferenceSystem, look: bool = True
    ) -> None:
        """Sets the CRS too: a format may not record it, or QGIS may invent one."""
        layer.setCrs(crs)
        if look and not self._document.documentElement().isNull():
            layer.importNamedStyle(self._document, self._categories)
            # QGIS shows the mask around a warped image as one more band.
            if isinstance(layer, QgsRasterLayer) and layer.bandCount() > self._bands:
                layer.renderer().setAlphaBand(layer.bandCount())
        layer.triggerRepaint()
