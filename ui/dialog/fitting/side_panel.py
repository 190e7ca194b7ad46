"""Where the source's, or the target's, coordinates are."""

from __future__ import annotations

from qgis.core import QgsCoordinateReferenceSystem, QgsMapLayerProxyModel, QgsVectorLayer
from qgis.gui import QgsMapLayerComboBox, QgsProjectionSelectionWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QGridLayout, QGroupBox, QHBoxLayout, QLabel, QWidget

from ....core.catalogue import Job
from ....core.errors import InputError
from ...layers.points.point_choices import SideChoices, tips
from ...layers.points.point_table import PointTable
from ...translation import tr
from .editors import choice_box, field_box, narrow, with_tip
from .values import on_change, value_of


class SidePanel(QGroupBox):
    changed = pyqtSignal()

    def __init__(self, title: str, layer_tip: str) -> None:
        super().__init__(title)
        self.layer = with_tip(narrow(QgsMapLayerComboBox()), layer_tip)
        self.layer.setFilters(QgsMapLayerProxyModel.Filter.VectorLayer)
        self.layer.setAllowEmptyLayer(True)
        self.layer.setLayer(None)
        self.selected_only = with_tip(
            QCheckBox(tr("Selected only")), tr("Use only the layer's selected features.")
        )
        self.name, self.height_field = field_box("name"), field_box("z")
        self.x_field, self.y_field = field_box("xy"), field_box("xy")
        self.position = with_tip(
            choice_box({"geometry": tr("The geometry"), "fields": tr("Fields")}), tips()["xy"]
        )
        units = {"": tr("CRS unit or m"), "metre": tr("Metres"), "foot": tr("Feet")}
        units["us_survey_foot"] = tr("US survey feet")
        self.height_unit = with_tip(choice_box(units), tips()["height_unit"])
        self.crs = QgsProjectionSelectionWidget()  # it sets its own tooltip
        self.crs.setNotSetText(tr("No CRS (a local grid in metres)"))
        self.crs.setOptionVisible(QgsProjectionSelectionWidget.CrsOption.CrsNotSet, True)
        self.swap = with_tip(QCheckBox(tr("Swap x and y")), tips()["swap"])
        self.editors: dict[str, QWidget] = {
            "layer": self.layer,
            "selected_only": self.selected_only,
            "name": self.name,
            "position": self.position,
            "x": self.x_field,
            "y": self.y_field,
            "z": self.height_field,
            "height_unit": self.height_unit,
            "crs": self.crs,
            "swap": self.swap,
        }
        self._lay_out()
        self._read_from: QgsVectorLayer | None = None
        self._shown = {"layer", "name", "position", "crs"}
        self.position.currentIndexChanged.connect(self._position_changed)
        for editor in self.editors.values():
            on_change(editor, self._changed)

    def _lay_out(self) -> None:
        rows = {
            "layer": (tr("Layer"), self.layer, self.selected_only),
            "name": (tr("Point name"), self.name),
            "position": (tr("Position from"), self.position, self.swap),
            "xy": (tr("x (east), y (north)"), self.x_field, self.y_field),
            "height": (tr("Height field"), self.height_field, self.height_unit),
            "crs": (tr("CRS"), self.crs),
        }
        grid, self._rows = QGridLayout(self), {}
        grid.setVerticalSpacing(4)
        for index, (key, (text, *editors)) in enumerate(rows.items()):
            label, holder = QLabel(text), QWidget()
            row = QHBoxLayout(holder)
            row.setContentsMargins(0, 0, 0, 0)
            for editor in editors:
                row.addWidget(editor, int(not isinstance(editor, QCheckBox)))
            grid.addWidget(label, index, 0)
            grid.addWidget(holder, index, 1)
            self._rows[key] = label, holder
        with_tip(self._rows["crs"][0], tips()["crs"])
        grid.setColumnStretch(1, 1)
        grid.setRowStretch(len(rows), 1)

    def arrange(self, job: Job, own_layer: bool, has_position: bool) -> None:
        self._shown = {"layer", "name"} if own_layer else set()
        self._shown |= {"position", "crs"} if has_position else set()
        self._shown |= {"height"} if job != "horizontal" else set()
        self._show_rows()

    def read_from(self, layer: QgsVectorLayer | None) -> None:
        """Starts afresh: what was said of one layer must not pass to the next unseen."""
        self._read_from = layer
        for box in (self.name, self.x_field, self.y_field, self.height_field):
            box.setLayer(layer)
            box.setField("")
        self.swap.setChecked(False)
        self.height_unit.setCurrentIndex(0)
        self.position.setCurrentIndex(int(layer is not None and not layer.isSpatial()))
        self.follow_crs()

    def follow_crs(self) -> None:
        layer, none = self._read_from, QgsCoordinateReferenceSystem()
        self.crs.setLayerCrs(none if layer is None else layer.crs())
        self.crs.setCrs(none if layer is None or self._in_fields else layer.crs())

    def table(self) -> PointTable:
        if (layer := self.layer.currentLayer()) is None:
            text = tr("{}: choose a layer of points, or import a point file.")
            raise InputError(text.format(self.title()))
        return PointTable.of_layer(layer, self.selected_only.isChecked())

    def choices(self, sigma: str, height_sigma: str) -> SideChoices:
        x, y = (value_of(box) if self._in_fields else "" for box in (self.x_field, self.y_field))
        if self._in_fields and not (x and y):
            raise InputError(tr("{}: choose the fields that hold x and y.").format(self.title()))
        return SideChoices(
            self.name.currentField(),
            x,
            y,
            self.height_field.currentField() if "height" in self._shown else "",
            sigma,
            height_sigma,
            value_of(self.crs),
            self.swap.isChecked() and "position" in self._shown,
            value_of(self.height_unit),
        )

    @property
    def _in_fields(self) -> bool:
        return "position" in self._shown and value_of(self.position) == "fields"

    def _position_changed(self) -> None:
        self.follow_crs()
        self._show_rows()

    def _show_rows(self) -> None:
        for key, widgets in self._rows.items():
            for widget in widgets:
                widget.setVisible(self._in_fields if key == "xy" else key in self._shown)

    def _changed(self) -> None:
        self.changed.emit()
