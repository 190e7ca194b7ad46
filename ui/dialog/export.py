"""Hands a model to other programs as a file, or to QGIS itself."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QDoubleSpinBox,
    QFormLayout,
    QLabel,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import DatumFitError
from ...core.export.formats import DEFAULT_TOLERANCE, LEAST_TOLERANCE, MOST_TOLERANCE
from ..translation import tr
from .export_file import FilePage
from .export_project import ProjectPage
from .export_work import Work
from .widgets import MessageStrip, ModelPicker, ProgressRow, add_help_button, plain_label

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from ...core.model import Model


class ExportDialog(QDialog):
    def __init__(
        self, iface: QgisInterface, model: Model | None = None, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Export a model"))
        self.picker, self.about = ModelPicker(model), plain_label()
        self.message, self.progress = MessageStrip(), ProgressRow()
        self.tolerance = QDoubleSpinBox()
        self.tolerance.setRange(1000 * LEAST_TOLERANCE, 1000 * MOST_TOLERANCE)
        self.tolerance.setValue(1000 * DEFAULT_TOLERANCE)
        self.tolerance.setSuffix(tr(" mm RMS"))
        self.tolerance.setMaximumWidth(170)
        self.tolerance.setToolTip(
            tr("How far the export may lie from the model. A larger one gives a smaller file.")
        )
        work = Work(self.message, self.progress, lambda: self.tolerance.value() / 1000)
        self.file_page = FilePage(work)
        self.project_page = ProjectPage(work, QgsProject.instance())
        self.tabs = QTabWidget()
        self.tabs.addTab(self.file_page, tr("To a file"))
        self.tabs.addTab(self.project_page, tr("Into QGIS"))
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        buttons.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)
        buttons.rejected.connect(self.reject)
        add_help_button(buttons, "exports")
        form = QFormLayout()
        form.addRow(tr("Model"), self.picker)
        form.addRow(QLabel(), self.about)
        form.addRow(tr("Tolerance"), self.tolerance)
        layout = QVBoxLayout(self)
        layout.addLayout(form)
        layout.addWidget(self.tabs, 1)
        for widget in (self.message, self.progress, buttons):
            layout.addWidget(widget)
        self.resize(720, 620)
        self.picker.changed.connect(self._read_model)
        self.progress.busy_changed.connect(self._set_busy)
        self.tabs.currentChanged.connect(self.project_page.refresh)
        self._read_model()

    def done(self, result: int) -> None:
        self.progress.abandon()
        super().done(result)

    def _read_model(self) -> None:
        self.message.clear()
        model = None
        try:
            model = self.picker.model()
        except DatumFitError as error:
            (self.message.error if self.picker.path else self.message.info)(error)
        systems = (model.source_system.label, model.target_system.label) if model else ()
        self.about.setText(f"{' → '.join(dict.fromkeys(systems))}\n{model.name}" if model else "")
        self.file_page.set_model(model)
        self.project_page.set_model(model)

    def _set_busy(self, busy: bool) -> None:
        for widget in (self.picker, self.tolerance, self.tabs):
            widget.setEnabled(not busy)
