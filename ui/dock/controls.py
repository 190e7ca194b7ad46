"""Small widgets, made the same way all over the panel."""

from __future__ import annotations

from collections.abc import Callable

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QObject, Qt
from qgis.PyQt.QtWidgets import QAction, QComboBox, QToolButton


def action(
    parent: QObject, text: str, tip: str, run: Callable[[], object], icon: str = ""
) -> QAction:
    """`icon` names one of QGIS's own."""
    made = QAction(text, parent)
    made.setToolTip(tip)
    made.setIconText(text)  # or a button drops the ellipsis
    if icon:
        made.setIcon(QgsApplication.getThemeIcon(f"/{icon}.svg"))
    made.triggered.connect(lambda: run())
    return made


def icon_button(of: QAction) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(of)
    button.setAutoRaise(True)
    return button


def text_button(of: QAction) -> QToolButton:
    button = QToolButton()
    button.setDefaultAction(of)
    button.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextOnly)
    return button


def narrow_combo(tip: str) -> QComboBox:
    """Its longest item does not widen the panel."""
    combo = QComboBox()
    combo.setToolTip(tip)
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    combo.setMinimumContentsLength(8)
    return combo
