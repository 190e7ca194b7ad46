"""Fields, for QGIS before and after 3.38."""

from __future__ import annotations

from qgis.core import Qgis, QgsField
from qgis.PyQt.QtCore import QMetaType


def make_field(name: str, kind: type) -> QgsField:
    """`kind` is str, float, int or bool."""
    if Qgis.QGIS_VERSION_INT >= 33800:
        types, text = QMetaType.Type, "QString"
    else:
        from qgis.PyQt.QtCore import QVariant

        types, text = QVariant.Type, "String"  # noqa: QGS402
    return QgsField(
        name, getattr(types, {str: text, float: "Double", int: "Int", bool: "Bool"}[kind])
    )
