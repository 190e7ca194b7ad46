"""Asks for one more common point."""

from __future__ import annotations

import math

from qgis.PyQt.QtWidgets import (
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QLineEdit,
    QWidget,
)

from ...core.errors import DatumFitError, InputError
from ...core.points import ROLES, CommonPoints
from ...core.systems import System
from ..dialog.widgets import MessageStrip, plain_label
from ..translation import tr


class AddPointDialog(QDialog):
    """Once it is accepted, `points` has the new point last."""

    def __init__(self, points: CommonPoints, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Add a common point"))
        self.setMinimumWidth(380)
        self.points, self._form = points, QFormLayout(self)
        self.name, self.role, self.message = QLineEdit(), QComboBox(), MessageStrip()
        self.name.setToolTip(tr("A name that no other point has"))
        self.role.addItems(ROLES)
        self.role.setToolTip(tr("A held point is never left out; a check point only tests the fit"))
        self._form.addRow(tr("Name"), self.name)
        self._form.addRow(tr("Role"), self.role)
        self.source = self._side(tr("Source: {}"), points.source_system, 0)
        self.target = self._side(
            tr("Target: {}"), points.target_system, 2 * (points.job == "height")
        )
        standard = QDialogButtonBox.StandardButton
        buttons = QDialogButtonBox(standard.Ok | standard.Cancel)
        buttons.button(standard.Ok).setText(tr("Add and refit"))
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        self._form.addRow(self.message)
        self._form.addRow(buttons)

    def accept(self) -> None:
        try:
            self.points = self._with_new_point()
        except DatumFitError as error:
            self.message.error(error)
        else:
            super().accept()

    def _side(self, title: str, system: System, first: int) -> list[QLineEdit]:
        heading = plain_label(title.format(system.label))
        heading.setStyleSheet("font-weight: bold")
        self._form.addRow(heading)
        edits = []
        for label in _axis_labels(system)[first : self.points.source.shape[1]]:
            edits.append(QLineEdit(accessibleName=label))
            edits[-1].setToolTip(tr("In the same units as the other points, with a decimal point"))
            self._form.addRow(label, edits[-1])
        return edits

    def _with_new_point(self) -> CommonPoints:
        name = self.name.text().strip()
        if not name:
            raise InputError(tr("Give the point a name."))
        if name in self.points.ids:
            raise InputError(tr("There is already a point named {}.").format(name))
        source, target = list(map(_number, self.source)), list(map(_number, self.target))
        spatial = self.points.job == "spatial"
        # A spatial point may lack a height, and a bench mark its target position.
        needed = source[:2] if spatial else source + target
        if any(map(math.isnan, needed)) or all(map(math.isnan, target)):
            raise InputError(tr("A coordinate is empty."))
        if self.points.job == "height":
            target = source[:2] + target
        return self.points.with_point(name, source, target, self.role.currentText())


def _axis_labels(system: System) -> tuple[str, str, str]:
    if system.kind == "geocentric":
        return "X", "Y", "Z"
    if system.kind == "geographic":
        return tr("Longitude (decimal)"), tr("Latitude (decimal)"), tr("Height")
    return tr("East (x)"), tr("North (y)"), tr("Height")


def _number(edit: QLineEdit) -> float:
    try:
        return float(edit.text().strip() or math.nan)
    except ValueError as error:
        text = tr("{}: “{}” is not a number. Write it as 1234.567.")
        raise InputError(text.format(edit.accessibleName(), edit.text())) from error
