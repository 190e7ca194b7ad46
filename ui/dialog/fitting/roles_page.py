"""Which points are check points, and how much each point counts."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsVectorLayer
from qgis.gui import QgsSpinBox
from qgis.PyQt.QtWidgets import QGridLayout, QLabel, QWidget

from ....core.catalogue import Job
from ....core.errors import InputError
from ...layers.points.point_choices import tips
from ...translation import tr
from .editors import choice_box, field_box, with_tip
from .values import value_of


class RolesPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        ways = {
            "": tr("None (cross-validation only)"),
            "field": tr("Marked in a source field"),
            "selection": tr("Selected on the map"),
            "share": tr("A random share"),
        }
        tip = tr("Check points take no part in the fit, so their errors are an independent test.")
        self.check_from = with_tip(choice_box(ways), tip)
        self.check_share = with_tip(QgsSpinBox(), tips()["check_share"])
        self.check_share.setRange(1, 99)
        self.check_share.setSuffix(" %")
        self.check_share.setClearValue(20)
        self.check_share.clear()
        self.check_field = field_box("check")
        rows = (
            ("source_sigma", tr("Source sigma field"), "sigma"),
            ("target_sigma", tr("Target sigma field"), "sigma"),
            ("source_height_sigma", tr("Source height sigma field"), "height_sigma"),
            ("target_height_sigma", tr("Target height sigma field"), "height_sigma"),
            ("role", tr("Role field"), "role"),
            ("height_role", tr("Role field for heights"), "role"),
        )
        self.fields = {name: field_box(tip) for name, _, tip in rows}
        self._labels = {name: QLabel(label) for name, label, _ in rows}
        self.editors = {
            "check_from": self.check_from,
            "check_field": self.check_field,
            "check_share": self.check_share,
            **self.fields,
        }
        grid = QGridLayout(self)
        grid.addWidget(QLabel(tr("Check points")), 0, 0)
        grid.addWidget(self.check_from, 0, 1)
        for editor in (self.check_field, self.check_share):
            grid.addWidget(editor, 0, 2, 1, 2)
        for index, (name, box) in enumerate(self.fields.items(), 2):
            grid.addWidget(self._labels[name], index // 2, index % 2 * 2)
            grid.addWidget(box, index // 2, index % 2 * 2 + 1)
        for column in (1, 3):
            grid.setColumnStretch(column, 1)
        grid.setRowStretch(4, 1)
        self.check_from.currentIndexChanged.connect(self._show_check_editor)
        self._show_check_editor()

    def arrange(self, job: Job) -> None:
        for name, box in self.fields.items():
            for widget in (box, self._labels[name]):
                widget.setHidden("height" in name and job != "spatial")

    def read_from(self, side: str, layer: QgsVectorLayer | None) -> None:
        for name, box in {**self.fields, "check": self.check_field}.items():
            if name.startswith("target") == (side == "target"):
                box.setLayer(layer)
                box.setField("")
        if side == "source" and layer is not None:
            # A point that the layer itself says is off must not slip into the fit.
            self.fields["role"].setField("role")

    def field(self, name: str) -> str:
        return "" if self.fields[name].isHidden() else self.fields[name].currentField()

    def choices(self) -> dict[str, Any]:
        """Its part of `PointChoices`."""
        way = value_of(self.check_from)
        if way == "field" and not self.check_field.currentField():
            raise InputError(tr("Choose the field that marks the check points."))
        return {
            "role": self.field("role"),
            "height_role": self.field("height_role"),
            "check": self.check_field.currentField() if way == "field" else "",
            "check_selected": way == "selection",
            "check_share": self.check_share.value() / 100 if way == "share" else 0.0,
        }

    def _show_check_editor(self) -> None:
        self.check_field.setVisible(value_of(self.check_from) == "field")
        self.check_share.setVisible(value_of(self.check_from) == "share")
