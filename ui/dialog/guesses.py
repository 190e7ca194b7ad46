"""First guesses at the layers and fields, so that one click fits. The user sees each of them."""

from __future__ import annotations

import re

from qgis.core import QgsProject, QgsVectorLayer, QgsWkbTypes

from ...core.matching import guess_name_columns
from ..layers.point_table import PointTable

_SAMPLE = 1000
_SOURCE = re.compile(r"source|src|(?<![a-z])(old|from|local)|eski|原|源|旧")
_TARGET = re.compile(r"target|dst|(?<![a-z])new|yeni|新|目标")
_HEIGHT = re.compile(r"(^|[\W_])(z|h|kot)($|[\W_])|height|elev|altitude|höhe|高")
_NOT_A_HEIGHT = re.compile(
    r"(^|[\W_])(x|y|e|n|f?id|no|east\w*|north\w*|lat\w*|lon\w*|sigma\w*|check)($|[\W_])"
)


def likely_layers(lines: bool, heights: bool) -> list[QgsVectorLayer]:
    """In the legend's order, with any whose name says source first and target second."""
    kinds = QgsWkbTypes.GeometryType
    layers = [
        layer
        for layer in QgsProject.instance().layerTreeRoot().layerOrder()
        if isinstance(layer, QgsVectorLayer)
        and layer.geometryType() == (kinds.LineGeometry if lines else kinds.PointGeometry)
        and not layer.customProperty("datumfit/results")
    ]
    if heights:
        return sorted(layers, key=lambda layer: not all(height_fields(layer, layer)))
    for place, side in enumerate((_SOURCE, _TARGET)):
        if named := [layer for layer in layers if side.search(layer.name().lower())]:
            layers.remove(named[0])
            layers.insert(place, named[0])
    return layers


def name_fields(*layers: QgsVectorLayer) -> tuple[str, ...]:
    tables = (PointTable.of_layer(layer) for layer in layers)
    return guess_name_columns(*(t.read(t.fields.names(), most=_SAMPLE).values for t in tables))


def height_fields(source: QgsVectorLayer, target: QgsVectorLayer) -> tuple[str, str]:
    """Empty where the geometry has Z, or where it isn't plain."""
    if source is not target:
        return _only_height(source), _only_height(target)
    numbers = [
        field.name()
        for field in source.fields()
        if field.isNumeric() and not _NOT_A_HEIGHT.search(field.name().lower())
    ]
    named = [name for name in numbers if _HEIGHT.search(name.lower())]
    pair = named if len(named) == 2 else numbers
    if len(pair) != 2:
        return "", ""
    backwards = _TARGET.search(pair[0].lower()) or _SOURCE.search(pair[1].lower())
    return (pair[1], pair[0]) if backwards else (pair[0], pair[1])


def target_fields(layer: QgsVectorLayer) -> tuple[str, ...]:
    """x, y and z, where the layer has fields such as target_x."""
    titles = {re.sub(r"[\W_]", "", name.lower()): name for name in layer.fields().names()}
    return tuple(titles.get(f"target{axis}", "") for axis in "xyz")


def _only_height(layer: QgsVectorLayer) -> str:
    named = [name for name in layer.fields().names() if _HEIGHT.search(name.lower())]
    return named[0] if len(named) == 1 and not QgsWkbTypes.hasZ(layer.wkbType()) else ""
