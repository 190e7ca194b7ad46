"""The export dialog's page for files: the format, the place, and afterwards the proof."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProject
from qgis.gui import QgsFileWidget
from qgis.PyQt.QtGui import QFontDatabase
from qgis.PyQt.QtWidgets import (
    QApplication,
    QComboBox,
    QFormLayout,
    QHBoxLayout,
    QLabel,
    QMessageBox,
    QPlainTextEdit,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import InputError
from ...core.export.formats import FORMATS, Format, checked_format, formats_for
from ..translation import tr
from .export_work import Work
from .widgets import plain_label

if TYPE_CHECKING:
    from ...core.export import Export
    from ...core.model import Model

_SUFFIXES = {each.suffix for each in FORMATS.values()}


class FilePage(QWidget):
    def __init__(self, work: Work) -> None:
        super().__init__()
        self._work = work
        self._model: Model | None = None
        self.result: Export | None = None
        self.format, self.hint, self.file = QComboBox(), plain_label(), QgsFileWidget()
        self.format.setToolTip(tr("The kind of file. The line below says what it is for."))
        for each in FORMATS.values():
            self.format.addItem(tr(each.label), each.id)
        self.file.setStorageMode(QgsFileWidget.StorageMode.SaveFile)
        self.file.setConfirmOverwrite(False)  # asked on export, for a typed name too
        self.file.setDialogTitle(tr("Export to"))
        self.file.setToolTip(tr("Any grid or triangulation that it needs is written beside it."))
        self.export_button = work.button(
            tr("Export"), tr("Write the file, and check it through PROJ."), self._export
        )
        self.export_button.setDefault(True)
        self.report = QPlainTextEdit()
        self.report.setReadOnly(True)
        self.report.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self.report.setPlaceholderText(
            tr("The measured accuracy, the PROJ pipeline and ready command lines appear here.")
        )
        self.copy_buttons = {
            name: work.button(name, tr("Copy it to the clipboard."), partial(self._copy, name))
            for name in ("Pipeline", "+towgs84", "cct", "ogr2ogr", "gdalwarp")
        }
        self._lay_out()
        self.format.currentIndexChanged.connect(self._format_changed)

    def set_model(self, model: Model | None) -> None:
        self._model = model
        usable = formats_for(model) if model else FORMATS
        for index, each in enumerate(FORMATS.values()):
            label = tr(each.label) if each.id in usable else tr("{} (not for this model)")
            self.format.setItemText(index, label.format(tr(each.label)))
        self._show(None)
        self._format_changed()

    @property
    def _format(self) -> Format:
        return FORMATS[self.format.currentData()]

    def _lay_out(self) -> None:
        place, copies = QHBoxLayout(), QHBoxLayout()
        place.addWidget(self.file, 1)
        place.addWidget(self.export_button)
        copies.addWidget(QLabel(tr("Copy:")))
        for button in self.copy_buttons.values():
            copies.addWidget(button)
        copies.addStretch()
        form = QFormLayout()
        form.addRow(tr("Format"), self.format)
        form.addRow(QLabel(), self.hint)
        form.addRow(tr("File"), place)
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        layout.addWidget(self.report, 1)
        layout.addLayout(copies)

    def _format_changed(self) -> None:
        kind, model = self._format, self._model
        self.hint.setText(tr(kind.help))
        self.file.setFilter(f"{tr(kind.label)} (*{kind.suffix})")
        if Path(self.file.filePath()).suffix in _SUFFIXES:
            self.file.setFilePath(str(Path(self.file.filePath()).with_suffix(kind.suffix)))
        self.export_button.setEnabled(model is not None and kind.id in formats_for(model))
        if model is not None:
            self._work.message.clear()
            self._work.attempt(lambda: checked_format(model, kind.id))

    def _path(self) -> Path:
        if not self.file.filePath().strip():
            raise InputError(tr("Choose a file to export to."))
        home = QgsProject.instance().homePath() or Path.home()
        path = Path(home, Path(self.file.filePath().strip()).expanduser())
        if path.suffix.lower() in (self._format.suffix, ".tiff", ".txt") or path.is_dir():
            return path
        return path.with_name(path.name + self._format.suffix)

    def _export(self) -> None:
        from ...core.export import export

        model, kind, path = self._model, self._format, self._path()
        if model is None or path.is_file() and not self._may_replace(path):
            return
        self._show(None)
        self._work.run(
            tr("Exporting the model"),
            lambda tolerance, progress: export(model, kind.id, path, tolerance, progress),
            self._show,
        )

    def _may_replace(self, path: Path) -> bool:
        question = tr("The file exists already. Replace it?")
        return QMessageBox.question(self, path.name, question) == QMessageBox.StandardButton.Yes

    def _show(self, result: Export | None) -> None:
        self.result = result
        self.report.setPlainText(result.as_text() if result else "")
        for name, button in self.copy_buttons.items():
            button.setEnabled(bool(self._lines().get(name)))
        if result is not None:
            say = self._work.message.warning if result.warnings else self._work.message.success
            saved = tr("Saved {}.").format(result.path.name)
            say(" ".join([saved, result.summary, *result.warnings]))

    def _lines(self) -> dict[str, str]:
        result = self.result
        if result is None:
            return {}
        return {"Pipeline": result.pipeline, "+towgs84": result.towgs84, **result.commands}

    def _copy(self, name: str) -> None:
        QApplication.clipboard().setText(self._lines()[name])
