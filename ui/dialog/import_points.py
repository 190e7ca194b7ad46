"""The dialog that reads a point file into layers."""

from __future__ import annotations

import html
import os
from pathlib import Path

from qgis.core import Qgis, QgsProject, QgsVectorLayer
from qgis.gui import QgisInterface, QgsFileWidget
from qgis.PyQt.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import DatumFitError, OutputError
from ...core.pointfiles.cells import read_cells
from ...core.pointfiles.columns import find_columns
from ...core.pointfiles.options import ChoiceNeededError
from ...core.pointfiles.reading import FieldPoints, PointFile, points_of
from ...core.pointfiles.table import PointTable, find_table
from ...core.progress import Progress
from ...core.tables import Column
from ..layers.points.field_points import free_path, save_layer
from ..layers.points.point_file_texts import point_file_filter, reading_texts, role_labels
from ..layers.vector_outputs import Destination
from ..translation import tr
from .fitting.editors import with_tip
from .import_points_form import ImportForm
from .import_points_grid import SHOWN_ROWS, ColumnGrid, Grid
from .widgets import MessageStrip, ProgressRow, add_help_button

_PREVIEWED_ROWS = 5000  # read at every change, so few enough to feel instant
_SPLITS_THE_FILE = ("encoding", "separator", "sheet", "skip_lines")

Saved = list[tuple[str, str, FieldPoints]]  # each layer's source, name and points


class ImportDialog(QDialog):
    """Once it is accepted, `layers` are in the project: the points, then any target points."""

    def __init__(self, iface: QgisInterface, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Import point file"))
        self.layers: list[QgsVectorLayer] = []
        self._iface = iface
        self._table: PointTable | None = None
        self.file = with_tip(QgsFileWidget(), reading_texts()["file"][1])
        self.file.setFilter(point_file_filter())
        self.file.setDialogTitle(self.windowTitle())
        self.form, self.columns, self.preview = ImportForm(), ColumnGrid(), Grid()
        self.preview.verticalHeader().hide()
        self.name = with_tip(QLineEdit(), tr("The name of the layer, and of its GeoPackage."))
        self.folder = with_tip(
            QgsFileWidget(),
            tr("The layer is saved here, so that it stays with the project. No file is replaced."),
        )
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.message, self.progress = MessageStrip(), ProgressRow()
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.run_button = self.buttons.addButton(
            tr("Import"), QDialogButtonBox.ButtonRole.AcceptRole
        )
        self.run_button.setEnabled(False)
        add_help_button(self.buttons, "point-files")
        self._lay_out()
        self.message.info(
            tr("Choose a file: CASS, PNEZD, CSV, a spreadsheet or Georeferencer points.")
        )
        self.file.fileChanged.connect(self._open)
        self.form.changed.connect(self._changed)
        self.columns.changed.connect(self._preview)
        self.buttons.accepted.connect(self._import)
        self.buttons.rejected.connect(self.reject)
        self.finished.connect(self.progress.abandon)

    def _lay_out(self) -> None:
        top, bottom, layout = QFormLayout(), QHBoxLayout(), QVBoxLayout(self)
        top.addRow(reading_texts()["file"][0], self.file)
        for label, editor, stretch in (
            (tr("Layer name"), self.name, 1),
            (tr("Save in"), self.folder, 2),
        ):
            bottom.addWidget(QLabel(label))
            bottom.addWidget(editor, stretch)
        layout.addLayout(top)
        layout.addWidget(self.form)
        layout.addWidget(QLabel(tr("In the file")))
        layout.addWidget(self.columns, 1)
        layout.addWidget(QLabel(tr("As it will be read")))
        layout.addWidget(self.preview, 1)
        layout.addWidget(self.message)
        layout.addLayout(bottom)
        layout.addWidget(self.progress)
        layout.addWidget(self.buttons)
        self.resize(900, 660)

    def _open(self, path: str) -> None:
        file = Path(path)
        self.name.setText(file.stem)
        home = QgsProject.instance().homePath()
        self.folder.setFilePath(
            home or str(file.parent if os.access(file.parent, os.W_OK) else Path.home())
        )
        self.form.forget_file()
        self._load()

    def _changed(self, option: str) -> None:
        if option in _SPLITS_THE_FILE:
            self._load()
            return
        if option in ("form", "axis_order"):
            # The choice would have no effect on columns that were set one by one.
            self._release_columns(everything=option == "form")
        self._preview()

    def _release_columns(self, everything: bool) -> None:
        chosen, order = self.columns.chosen, self.form.editors["axis_order"].currentData()
        if everything or order == "auto":
            chosen.clear()
        for east, north in (("east", "north"), ("target_east", "target_north")):
            if chosen.get(east) and chosen.get(north):
                pair = sorted((chosen[east], chosen[north]), reverse=order == "north_east")
                chosen[east], chosen[north] = pair

    def _load(self) -> None:
        self._table, self.columns.chosen = None, {}
        self.columns.show_table(None)
        self._show(None)
        self.progress.abandon()
        if not (path := self.file.filePath()):
            return
        try:
            options = self.form.options({})
        except DatumFitError as error:
            self._refuse(error)
            return
        self.progress.run(
            tr("Reading a point file"),
            lambda progress: find_table(read_cells(path, options, progress)),
            self._loaded,
            self._refuse,
        )

    def _loaded(self, table: PointTable) -> None:
        self._table = table
        self.form.show_sheets(table.cells.sheets, table.cells.sheet)
        self.columns.show_table(table)
        self._preview()

    def _preview(self) -> None:
        if (table := self._table) is None:
            return
        self._show(None)
        columns, whole = None, len(table.rows) <= _PREVIEWED_ROWS
        try:
            options = self.form.options(self.columns.chosen)
            columns = find_columns(table, options)
            read = points_of(table, options, most=_PREVIEWED_ROWS)
        except DatumFitError as error:
            self._refuse(error)
        else:
            self._show(read)
            count = tr("Points: {:,}.").format(len(read.points.names))
            if not whole:
                count = tr("Rows: {:,}, of which the first {:,} are checked here.")
                count = count.format(len(table.rows), _PREVIEWED_ROWS)
            say = self.message.warning if read.notes else self.message.success
            say(" ".join([count, *read.notes]))
        self.columns.show_columns(columns)
        self.form.show_target(bool(columns and "target" in columns.sides), table.cells.crs)

    def _show(self, read: PointFile | None) -> None:
        self._previewed_notes = read.notes if read else ()
        self.run_button.setEnabled(read is not None)
        self.form.ask_for("")
        headings, rows = [], []
        for prefix, points in (("", read.points), ("target_", read.target)) if read else ():
            if points is not None:
                labels, side = _texts(points, prefix)
                headings += labels
                rows += side
        numeric = [heading not in (tr("Name"), tr("Code")) for heading in headings]
        longest = max(map(len, rows), default=0)
        padded = (column + [""] * (longest - len(column)) for column in rows)
        self.preview.fill(headings, list(zip(*padded)), numeric)

    def _refuse(self, error: DatumFitError) -> None:
        if isinstance(error, ChoiceNeededError):
            self.form.ask_for(error.option)
            self.message.warning(error)
        else:
            self.message.error(error)

    def _import(self) -> None:
        if (table := self._table) is None or self.progress.busy:
            return
        options, folder = self.form.options(self.columns.chosen), Path(self.folder.filePath())
        name = self.name.text().strip() or table.cells.path.stem

        def work(progress: Progress) -> tuple[Saved, tuple[str, ...]]:
            if not (folder.is_absolute() and folder.is_dir()):
                raise OutputError(tr("Choose a folder that exists to save the layer in."))
            read = points_of(table, options, progress.between(0, 0.3))
            sides = [(name, read.points)]
            if read.target:
                sides = [(f"{name} source", read.points), (f"{name} target", read.target)]
            saved = []
            for step, (title, points) in enumerate(sides):
                stage = progress.between(0.3, 1).step(step, len(sides))
                destination = Destination(free_path(folder, title))
                output = save_layer(points, title, destination, str(table.cells.path), stage)
                saved.append((output.uri, title, points))
            return saved, read.notes

        self.progress.run(tr("Importing points"), work, self._imported, self._refuse)

    def _imported(self, outcome: tuple[Saved, tuple[str, ...]]) -> None:
        saved, notes = outcome
        layer_options = QgsVectorLayer.LayerOptions()
        layer_options.skipCrsValidation = True  # a local grid must not be given the project's CRS
        self.layers = [QgsVectorLayer(uri, name, "ogr", layer_options) for uri, name, _ in saved]
        for layer in filter(QgsVectorLayer.isValid, self.layers):
            layer.renderer().symbol().setSize(1.2)  # mm: they will lie under a fit's residuals
        QgsProject.instance().addMapLayers(self.layers)
        text = " ".join([tr("Points imported: {:,}.").format(len(saved[0][2].names)), *notes])
        level = Qgis.MessageLevel.Warning if notes else Qgis.MessageLevel.Success
        # It stays only where it may say more than the preview did.
        seconds = 0 if any(note not in self._previewed_notes for note in notes) else 5
        self._iface.messageBar().pushMessage("DatumFit", html.escape(text), level, seconds)
        self.accept()


def _texts(points: FieldPoints, prefix: str) -> tuple[list[str], list[list[str]]]:
    """The headings and the columns of one side's first points."""
    labels = role_labels()
    columns = {labels["name"]: points.names[:SHOWN_ROWS]}
    if not prefix and any(points.codes):
        columns[labels["code"]] = points.codes[:SHOWN_ROWS]
    for axis, role in enumerate(("east", "north", "height")[: 2 + points.has_heights]):
        angle = axis < 2 and points.system.kind == "geographic"
        text = Column("", decimals=9 if angle else 4).text
        values = points.coordinates[:SHOWN_ROWS, axis].tolist()
        columns[labels[prefix + role]] = list(map(text, values))
    return list(columns), list(columns.values())
