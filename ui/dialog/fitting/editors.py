"""Small editors for the fit dialog."""

from __future__ import annotations

import html
from collections.abc import Mapping
from typing import Any

from qgis.gui import QgsFieldComboBox
from qgis.PyQt.QtWidgets import QComboBox

from ...layers.points.point_choices import tips


def with_tip(editor: Any, tip: str) -> Any:
    editor.setToolTip(f"<p>{html.escape(tip)}</p>")  # only rich text wraps
    return editor


def narrow(box: QComboBox) -> Any:
    """Its longest item no longer widens the dialog."""
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(8)
    return box


def choice_box(labels: Mapping[str, str]) -> QComboBox:
    """Its items hold these ids."""
    box = narrow(QComboBox())
    for name, label in labels.items():
        box.addItem(label, name)
    return box


def field_box(tip: str) -> QgsFieldComboBox:
    box = with_tip(narrow(QgsFieldComboBox()), tips()[tip])
    box.setAllowEmptyFieldName(True)
    return box
