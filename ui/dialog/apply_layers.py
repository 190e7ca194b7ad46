"""The list of layers to tick, each with its CRS and, for heights, its field."""

from __future__ import annotations

from qgis.core import QgsIconUtils, QgsMapLayer, QgsProject, QgsRasterLayer, QgsVectorLayer
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QComboBox, QHeaderView, QTreeWidget, QTreeWidgetItem, QWidget

from ..layers.applying.transform_texts import height_field_help
from ..layers.crs import wkt_of
from ..layers.maps.result_layers import is_result_layer
from ..translation import tr

_NAME, _CRS, _HEIGHTS = range(3)
_ID = Qt.ItemDataRole.UserRole


class LayerList(QTreeWidget):
    """Holds ids, never layers: a layer may be removed at any time."""

    def __init__(self, project: QgsProject, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._project = project
        self.setHeaderLabels([tr("Layer"), tr("CRS"), tr("Heights from")])
        self.setToolTip(tr("Tick the layers to transform. They are never changed."))
        self.setRootIsDecorated(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.header().setSectionResizeMode(_NAME, QHeaderView.ResizeMode.Stretch)
        project.layersAdded.connect(self.refresh)
        project.layersRemoved.connect(self.refresh)
        self.refresh()

    def refresh(self) -> None:
        ticked = {layer.id(): field for layer, field in self.ticked(with_fields=True)}
        self.clear()
        for layer in sorted(self._project.mapLayers().values(), key=lambda x: x.name().lower()):
            is_file = isinstance(layer, QgsRasterLayer) and layer.providerType() == "gdal"
            is_vector = isinstance(layer, QgsVectorLayer) and layer.isSpatial()
            if layer.isValid() and (is_file or is_vector) and not is_result_layer(layer):
                self._add(layer, ticked.get(layer.id()))

    def tick(self, ids: set[str] | None = None) -> None:
        """These layers and no others; by default all."""
        for item in self._items():
            on = ids is None or item.data(_NAME, _ID) in ids
            item.setCheckState(_NAME, Qt.CheckState.Checked if on else Qt.CheckState.Unchecked)

    def ticked(self, with_fields: bool) -> list[tuple[QgsMapLayer, str]]:
        """Each with its height field, or ''."""
        chosen = []
        for item in self._items():
            layer, fields = self._project.mapLayer(item.data(_NAME, _ID)), self.fields_of(item)
            if layer is not None and item.checkState(_NAME) == Qt.CheckState.Checked:
                chosen.append((layer, fields.currentData() if fields and with_fields else ""))
        return chosen

    def fields_of(self, item: QTreeWidgetItem) -> QComboBox | None:
        return self.itemWidget(item, _HEIGHTS)

    def show_heights(self, shown: bool) -> None:
        self.setColumnHidden(_HEIGHTS, not shown)

    def _items(self) -> list[QTreeWidgetItem]:
        return [self.topLevelItem(row) for row in range(self.topLevelItemCount())]

    def _add(self, layer: QgsMapLayer, field: str | None) -> None:
        crs = layer.crs()
        label = (crs.authid() or tr("Custom")) if wkt_of(crs) else tr("None")
        item = QTreeWidgetItem(self, [layer.name(), label])
        item.setIcon(_NAME, QgsIconUtils.iconForLayer(layer))
        item.setData(_NAME, _ID, layer.id())
        item.setCheckState(
            _NAME, Qt.CheckState.Unchecked if field is None else Qt.CheckState.Checked
        )
        if not isinstance(layer, QgsVectorLayer):
            item.setText(_HEIGHTS, tr("Pixel values"))
            return
        fields = QComboBox()
        fields.setToolTip(height_field_help())
        fields.addItem(tr("Z of the geometry"), "")
        for name in layer.fields().names():
            fields.addItem(name, name)
        fields.setCurrentIndex(max(fields.findData(field), 0))
        self.setItemWidget(item, _HEIGHTS, fields)
