"""First guesses at the layers and fields, so that one click fits. The user sees each of them."""

from __future__ import annotations

from qgis.core import QgsProject, QgsVectorLayer, QgsWkbTypes

from ....core.matching import guess_name_columns
from ....core.pointfiles.headings import meaning_of
from ...layers.fields import make_field
from ...layers.points.point_table import PointTable

_SAMPLE = 1000
_AXES = (("east", "longitude", "x"), ("north", "latitude", "y"), ("height",))
_SIDES = ("source", "target")


def likely_layers(lines: bool = False) -> list[QgsVectorLayer]:
    """In the legend's order, with any whose name says source first and target second."""
    kinds = QgsWkbTypes.GeometryType
    layers = [
        layer
        for layer in QgsProject.instance().layerTreeRoot().layerOrder()
        if isinstance(layer, QgsVectorLayer)
        and layer.geometryType() == (kinds.LineGeometry if lines else kinds.PointGeometry)
        and not layer.customProperty("datumfit/results")
    ]
    for place, side in enumerate(_SIDES):
        if named := [layer for layer in layers if meaning_of(layer.name()).side == side]:
            layers.remove(named[0])
            layers.insert(place, named[0])
    return layers


def layers_with_two_heights() -> list[QgsVectorLayer]:
    return [layer for layer in likely_layers() if all(height_fields(layer, layer, True))]


def has_lines(layer: QgsVectorLayer) -> bool:
    return bool(layer.geometryType() == QgsWkbTypes.GeometryType.LineGeometry)


def name_fields(*layers: QgsVectorLayer) -> tuple[str, ...]:
    tables = (PointTable.of_layer(layer) for layer in layers)
    return guess_name_columns(*(t.read(t.fields.names(), most=_SAMPLE).values for t in tables))


def height_fields(
    source: QgsVectorLayer, target: QgsVectorLayer, any_name: bool
) -> tuple[str, str]:
    """Empty where the geometry has Z, or where it isn't plain."""
    if source is not target:
        return _only_height(source), _only_height(target)
    pair = _fields_of(source, "height")
    if len(pair) != 2 and any_name:
        # Heights are often named after their datums, such as N60 and N2000.
        pair = [
            field.name()
            for field in source.fields()
            if field.type() == make_field("", float).type()
            and (not meaning_of(field.name()).kind or any(map(str.isdigit, field.name()[1:])))
            and meaning_of(field.name()).kind not in ("x", "y", "other")
        ]
    if len(pair) != 2:
        return "", target_fields(source)[2]
    first, second = pair
    backwards = meaning_of(first).side == "target" or meaning_of(second).side == "source"
    return (second, first) if backwards else (first, second)


def target_fields(layer: QgsVectorLayer) -> tuple[str, ...]:
    """East, north and height, where the headings say that they are the target's."""
    found = (_fields_of(layer, *kinds, side="target") for kinds in _AXES)
    return tuple(names[0] if len(names) == 1 else "" for names in found)


def _only_height(layer: QgsVectorLayer) -> str:
    named = _fields_of(layer, "height")
    return named[0] if len(named) == 1 and not QgsWkbTypes.hasZ(layer.wkbType()) else ""


def _fields_of(layer: QgsVectorLayer, *kinds: str, side: str = "") -> list[str]:
    meanings = {name: meaning_of(name) for name in layer.fields().names()}
    return [name for name, m in meanings.items() if m.kind in kinds and side in ("", m.side)]
