"""The dialog that writes a point layer for the field."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsMapLayerProxyModel, QgsWkbTypes
from qgis.gui import QgisInterface, QgsFieldComboBox, QgsFileWidget, QgsMapLayerComboBox
from qgis.PyQt.QtGui import QFontDatabase
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QGridLayout,
    QLabel,
    QPlainTextEdit,
    QSpinBox,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import DatumFitError, InputError, OutputError
from ...core.pointfiles.options import WriteOptions
from ...core.pointfiles.writing import text_of
from ...core.pointfiles.zones import zones_at
from ...core.progress import SILENT
from ...core.systems import System
from ..layers.crs import wkt_of
from ..layers.points.field_points import PointExport
from ..layers.points.point_file_texts import writing_texts
from ..layers.points.point_table import PointTable
from ..layers.vector_sources import VectorSource
from ..translation import tr
from .fitting.editors import choice_box, narrow, with_tip
from .fitting.guesses import name_fields
from .import_points_form import angle_labels, encoding_box, order_labels
from .widgets import MessageStrip, ProgressRow, add_help_button

_PREVIEWED = 20
_ENDINGS = {"cass": ".dat", "pnezd": ".txt", "penzd": ".txt", "csv": ".csv"}
_PLACES = (
    ("layer",),
    ("name", "form"),
    ("code", "axis_order"),
    ("height", "angles"),
    ("decimals", "zone_prefix"),
    ("encoding", "zone"),
    ("file",),
)


class ExportPointsDialog(QDialog):
    """`editors` are named as in `WriteOptions`, with the layer, its fields and the file."""

    def __init__(self, iface: QgisInterface, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Export point file"))
        self._confirmed = ""  # the file that the user has agreed to replace
        self._form = ""
        prefixes = {"keep": tr("As in the layer"), "add": tr("Add"), "remove": tr("Remove")}
        self.editors = {
            "layer": narrow(QgsMapLayerComboBox()),
            **{name: narrow(QgsFieldComboBox()) for name in ("name", "code", "height")},
            "form": choice_box({form: form.upper() for form in ("csv", "cass", "pnezd", "penzd")}),
            "axis_order": choice_box(order_labels()),
            "angles": choice_box(angle_labels()),
            "zone_prefix": choice_box(prefixes),
            "zone": QSpinBox(),
            "decimals": QSpinBox(),
            "encoding": encoding_box(),
            "file": QgsFileWidget(),
        }
        self.selected = with_tip(
            QCheckBox(tr("Selected only")), tr("Write only the selected points.")
        )
        self.preview = with_tip(QPlainTextEdit(), tr("The file's first lines."))
        self.message, self.progress = MessageStrip(), ProgressRow()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.run_button = self.buttons.addButton(
            tr("Export"), QDialogButtonBox.ButtonRole.AcceptRole
        )
        add_help_button(self.buttons, "point-files")
        self._set_up(iface)
        self._lay_out()
        self._connect()
        self._take_layer()

    def _set_up(self, iface: QgisInterface) -> None:
        editors = self.editors
        editors["layer"].setFilters(QgsMapLayerProxyModel.Filter.PointLayer)
        active = iface.activeLayer()
        if any(editors["layer"].layer(i) is active for i in range(editors["layer"].count())):
            editors["layer"].setLayer(active)
        for name in ("name", "code", "height"):
            editors[name].setAllowEmptyFieldName(True)
        editors["zone"].setRange(0, 120)
        editors["zone"].setSpecialValueText(" ")
        editors["decimals"].setRange(0, 8)
        editors["decimals"].setValue(WriteOptions().decimals)
        editors["file"].setStorageMode(QgsFileWidget.StorageMode.SaveFile)
        editors["file"].setConfirmOverwrite(False)  # asked on export, also for a typed name
        self.preview.setReadOnly(True)
        self.preview.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.preview.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))

    def _lay_out(self) -> None:
        grid, layout, texts = QGridLayout(), QVBoxLayout(self), writing_texts()
        for row, names in enumerate(_PLACES):
            for place, name in enumerate(names):
                label, help = texts[name]
                span = {"layer": 2, "file": 3}.get(name, 1)
                grid.addWidget(QLabel(label), row, 2 * place)
                grid.addWidget(with_tip(self.editors[name], help), row, 2 * place + 1, 1, span)
                grid.setColumnStretch(2 * place + 1, 1)
        grid.addWidget(self.selected, 0, 3)
        layout.addLayout(grid)
        layout.addWidget(self.preview, 1)
        for widget in (self.message, self.progress, self.buttons):
            layout.addWidget(widget)
        self.resize(640, 500)

    def _connect(self) -> None:
        editors = self.editors
        editors["layer"].layerChanged.connect(self._take_layer)
        for name in ("name", "code", "height"):
            editors[name].fieldChanged.connect(self._preview)
        for name in ("form", "axis_order", "angles", "zone_prefix", "encoding"):
            editors[name].currentTextChanged.connect(self._preview)
        for name in ("zone", "decimals"):
            editors[name].valueChanged.connect(self._preview)
        self.selected.toggled.connect(self._preview)
        self.buttons.accepted.connect(self._export)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self.progress.abandon)

    def _take_layer(self) -> None:
        layer = self.editors["layer"].currentLayer()
        fields = {name.lower(): name for name in layer.fields().names()} if layer else {}
        guesses = {"name": fields.get("name"), "code": fields.get("code")}
        if layer is not None and layer.isValid():
            guesses["name"] = guesses["name"] or name_fields(layer)[0]
            if not QgsWkbTypes.hasZ(layer.wkbType()):
                guesses["height"] = fields.get("new_height") or fields.get("height")
        for name in ("name", "code", "height"):
            box = self.editors[name]
            box.blockSignals(True)
            box.setLayer(layer)
            box.setField(guesses.get(name) or "")
            box.blockSignals(False)
        self._preview()

    def _job(self) -> tuple[PointExport, WriteOptions]:
        editors = self.editors
        if (layer := editors["layer"].currentLayer()) is None:
            raise InputError(tr("The project has no point layer."))
        source = PointTable.of_layer(layer, self.selected.isChecked()), VectorSource.of(layer).path
        fields = (editors[name].currentField() for name in ("name", "code", "height"))
        chosen = {
            name: editors[name].currentData()
            for name in ("form", "axis_order", "angles", "zone_prefix")
            if editors[name].isEnabled()
        }
        numbers = {name: editors[name].value() for name in ("zone", "decimals")}
        encoding = editors["encoding"].currentText().strip()
        return PointExport(*source, *fields), WriteOptions(**chosen, **numbers, encoding=encoding)

    def _offer_what_applies(self) -> None:
        editors, layer = self.editors, self.editors["layer"].currentLayer()
        system = System.of(wkt_of(layer.crs()) if layer else None)
        form = editors["form"].currentData()
        editors["axis_order"].setEnabled(form in ("cass", "csv"))
        if form in ("pnezd", "penzd"):
            editors["axis_order"].setCurrentIndex(int(form == "pnezd"))
        elif form != self._form:
            editors["axis_order"].setCurrentIndex(0)
        self._form = form
        editors["angles"].setEnabled(system.kind == "geographic")
        editors["zone_prefix"].setEnabled(system.kind != "geographic")
        adding = editors["zone_prefix"].currentData() == "add" and system.kind != "geographic"
        editors["zone"].setEnabled(adding)
        if adding and not editors["zone"].value() and len(zones := zones_at(system)) == 1:
            editors["zone"].setValue(zones[0])
        editors["file"].setFilter(f"{form.upper()} (*{_ENDINGS[form]});;{tr('All files')} (*)")

    def _preview(self) -> None:
        try:
            self._offer_what_applies()
            export, options = self._job()
            text = text_of(export.points(SILENT, _PREVIEWED), options)[0]
        except DatumFitError as error:
            self.preview.clear()
            self.message.warning(error)
        else:
            self.preview.setPlainText(text)
            self.message.clear()

    def _path(self, form: str) -> Path:
        path = Path(self.editors["file"].filePath())
        if not path.is_absolute() or path.is_dir():
            raise OutputError(tr("Choose the file to write, with its folder."))
        path = path if path.suffix else path.with_suffix(_ENDINGS[form])
        if path.exists() and str(path) != self._confirmed:
            self._confirmed = str(path)
            raise OutputError(tr("{} exists. Press Export again to replace it.").format(path.name))
        return path

    def _export(self) -> None:
        if self.progress.busy:
            return
        try:
            export, options = self._job()
            path = self._path(options.form)
        except DatumFitError as error:
            self.message.warning(error)
            return

        def done(outcome: tuple[int, list[str]]) -> None:
            count, notes = outcome
            text = tr("Points written to {}: {:,}.").format(path.name, count)
            (self.message.warning if notes else self.message.success)(" ".join([text, *notes]))

        self.progress.run(
            tr("Exporting points"),
            lambda progress: export.write(path, options, progress),
            done,
            self.message.error,
        )
