"""The fit dialog's editors as plain values, for remembering and restoring them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsProject
from qgis.gui import (
    QgsFieldComboBox,
    QgsFileWidget,
    QgsMapLayerComboBox,
    QgsProjectionSelectionWidget,
)
from qgis.PyQt.QtWidgets import QCheckBox, QComboBox, QDoubleSpinBox, QSpinBox, QWidget

from ...layers.crs import wkt_of


def value_of(editor: QWidget) -> Any:
    return _kind(editor)[0](editor)


def set_value(editor: QWidget, value: Any) -> None:
    """A value of another type, as an edited project or profile may hold, changes nothing."""
    wanted = type(value_of(editor))
    if isinstance(value, (int, float) if wanted is float else wanted):
        _kind(editor)[1](editor, value)


def on_change(editor: QWidget, slot: Callable[[], None]) -> None:
    getattr(editor, _kind(editor)[2]).connect(slot)


def values_of(editors: Mapping[str, QWidget]) -> dict[str, Any]:
    return {name: value_of(editor) for name, editor in editors.items()}


def set_values(editors: Mapping[str, QWidget], values: Mapping[str, Any]) -> None:
    """In the editors' order, so that a layer is set before its fields."""
    for name, editor in editors.items():
        set_value(editor, values.get(name))


def _set_layer(box: QgsMapLayerComboBox, layer_id: str) -> None:
    layer = QgsProject.instance().mapLayer(layer_id)
    if layer is not None or not layer_id:
        box.setLayer(layer)


def _set_choice(box: QComboBox, name: str) -> None:
    if (index := box.findData(name)) >= 0:
        box.setCurrentIndex(index)


_Kind = tuple[Callable[[Any], Any], Callable[[Any, Any], None], str]  # get, set, signal
_KINDS: dict[type, _Kind] = {
    QgsMapLayerComboBox: (
        lambda box: box.currentLayer().id() if box.currentLayer() else "",
        _set_layer,
        "layerChanged",
    ),
    QgsFieldComboBox: (QgsFieldComboBox.currentField, QgsFieldComboBox.setField, "fieldChanged"),
    QComboBox: (lambda box: box.currentData() or "", _set_choice, "currentIndexChanged"),
    QCheckBox: (QCheckBox.isChecked, QCheckBox.setChecked, "toggled"),
    QSpinBox: (QSpinBox.value, lambda box, v: box.setValue(v), "valueChanged"),
    QDoubleSpinBox: (QDoubleSpinBox.value, lambda box, v: box.setValue(v), "valueChanged"),
    QgsFileWidget: (QgsFileWidget.filePath, QgsFileWidget.setFilePath, "fileChanged"),
    QgsProjectionSelectionWidget: (
        lambda box: wkt_of(box.crs()) or "",
        lambda box, wkt: box.setCrs(QgsCoordinateReferenceSystem.fromWkt(wkt)),
        "crsChanged",
    ),
}


def _kind(editor: QWidget) -> _Kind:
    return next(kind for base, kind in _KINDS.items() if isinstance(editor, base))
