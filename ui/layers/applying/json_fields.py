"""JSON attributes as text, where QGIS would refuse or drop them."""

from __future__ import annotations

import json
from contextlib import suppress

from osgeo import gdal
from qgis.core import NULL, Qgis, QgsFeature, QgsFields

from ...translation import tr
from ..fields import make_field
from ..gdal_errors import gdal_errors
from ..vector_sources import VectorSource


class JsonFields:
    """`fields` are the source's, with text for JSON wherever the output needs it.

    A GeoJSON property that mixes 5 and '5a' is a JSON field too. QGIS reads such plain values as
    NULL or reads '1.10' as 1.1, so they are taken from the file.
    """

    def __init__(self, source: VectorSource, keeps_objects: bool) -> None:
        names = [field.name() for field in source.fields if field.typeName().upper() == "JSON"]
        plain = _plain_values(source, names) if names and source.path else {}
        keeps_objects &= Qgis.QGIS_VERSION_INT >= 32800
        self.fields, self._plain = QgsFields(), {}
        for index, field in enumerate(source.fields):
            name = field.name()
            if as_text := name in names and (plain.get(name) or not keeps_objects):
                self._plain[index] = plain.get(name, {})
            self.fields.append(make_field(name, str) if as_text else field)

    def set_texts(self, features: list[QgsFeature]) -> None:
        for index, plain in self._plain.items():
            for feature in features:
                feature.setAttribute(
                    index, _text(feature.attribute(index), plain.get(feature.id()))
                )


def _text(value: object, stored: str | None) -> str | None:
    if value is None or value == NULL:
        return stored
    if isinstance(value, str):
        return value
    with suppress(ValueError):
        if stored and json.loads(stored) == value:  # or else it was edited
            return stored
    return json.dumps(value, ensure_ascii=False, default=lambda null: None)


def _plain_values(source: VectorSource, names: list[str]) -> dict[str, dict[int, str]]:
    """By field and feature id, the values that are neither objects nor lists."""
    with gdal_errors(tr("Can't read all of {}").format(source.name)):
        dataset = gdal.OpenEx(source.path, gdal.OF_VECTOR)
        layer = dataset and dataset.GetLayer(source.table or 0)
        if layer is None:
            return {}
        found: dict[str, dict[int, str]] = {f.name: {} for f in layer.schema if f.name in names}
        for feature in layer:
            for name, values in found.items():
                text = feature.GetField(name)
                if isinstance(text, str) and not text.lstrip().startswith(("{", "[")):
                    values[feature.GetFID()] = text
    return found
