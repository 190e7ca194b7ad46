"""What can be done with the fit on show: save it, apply it, export it, report it."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from qgis.core import QgsProcessingUtils, QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt, QUrl
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import (
    QDialog,
    QHBoxLayout,
    QMenu,
    QPushButton,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import CancelledError, DatumFitError
from ...core.progress import Progress
from ...core.results import Fit
from ..dialog.widgets import MessageStrip, ProgressRow
from ..layers.maps.result_layers import ResultLayers
from ..toolbox.base import MODEL_FILTER
from ..translation import tr
from . import files
from .controls import action
from .project_use import ProjectUse


class Outputs(QWidget):
    def __init__(self, iface: QgisInterface, project: QgsProject, message: MessageStrip) -> None:
        super().__init__()
        self._iface, self._project, self._message = iface, project, message
        self._fit: Fit | None = None
        self._name = ""
        self._tolerance: float | None = None
        self.dialog: QDialog | None = None
        self.progress, self.menu = ProgressRow(), QMenu(self)
        tip = tr("Save the model, with its points and figures, as a file")
        self.save_action = action(self, tr("Save model…"), tip, self._save, "mActionFileSave")
        tip = tr("Rasters of the correction and of the uncertainty: see where a point is needed")
        self.surface_action = action(self, tr("Surface maps…"), tip, self._map_surfaces)
        self.menu.setToolTipsVisible(True)
        self.menu.addActions([self.save_action, self.surface_action])
        self.menu.addSeparator()
        self.use = ProjectUse(project, self.menu, message, self._run)
        row = QHBoxLayout()
        row.setSpacing(3)
        self.transform_button, self.export_button, self.report_button, self.more_button = (
            _button(row, *each)
            for each in (
                (tr("Transform layers…"), tr("Move layers with this model")),
                (tr("Export…"), tr("Write the model for PROJ, GDAL and other software")),
                (tr("Report…"), tr("Write the report as PDF or HTML")),
                (tr("More"), tr("Surface maps, use in this project, save as a CRS")),
            )
        )
        self.transform_button.clicked.connect(self._transform)
        self.export_button.clicked.connect(self._export)
        self.report_button.clicked.connect(self._report)
        self.more_button.setMenu(self.menu)
        self.progress.busy_changed.connect(self._enable)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.progress)
        layout.addLayout(row)

    def set_fit(self, result: Fit | None, name: str, tolerance: float | None) -> None:
        """None disables all."""
        self._fit, self._name, self._tolerance = result, name, tolerance
        self.use.model, self.use.name = result.model if result else None, name
        self._enable()

    def stop(self) -> None:
        self.progress.abandon()
        self._close_dialog()

    def _enable(self, *_: object) -> None:
        buttons = self.transform_button, self.export_button, self.report_button, self.more_button
        for each in (*buttons, self.save_action):
            each.setEnabled(self._fit is not None and not self.progress.busy)

    def _run(
        self, title: str, work: Callable[[Progress], Any], done: Callable[[Any], None]
    ) -> None:
        self._message.clear()
        self.progress.run(title, work, done, self._failed)

    def _failed(self, error: DatumFitError) -> None:
        (self._message.info if isinstance(error, CancelledError) else self._message.error)(error)

    def _say_saved(self, path: str) -> None:
        self._message.success(tr("Saved {}").format(path))

    def _save(self) -> None:
        result = self._fit
        if result and (path := files.to_save(self, tr("Save the model"), self._name, MODEL_FILTER)):
            self._run(
                tr("Saving the model"), lambda _: result.save(path), lambda _: self._say_saved(path)
            )

    def _report(self) -> None:
        from ..report.report import write_report

        def written(_: None) -> None:
            self._say_saved(path)
            QDesktopServices.openUrl(QUrl.fromLocalFile(path))

        result, name, tolerance = self._fit, self._name, self._tolerance
        kinds = "PDF (*.pdf);;HTML (*.html)"
        if result and (path := files.to_save(self, tr("Save the report"), name, kinds)):
            title = tr("Writing the report")
            self._run(title, partial(write_report, result, path, tolerance, name), written)

    def _transform(self) -> None:
        from ..dialog.apply import ApplyDialog

        if self._fit:
            self._open(ApplyDialog(self._iface, self._fit.model, self))

    def _export(self) -> None:
        from ..dialog.export import ExportDialog

        if self._fit:
            self._open(ExportDialog(self._iface, self._fit.model, self))

    def _map_surfaces(self) -> None:
        def ask(_: None) -> None:
            from qgis import processing

            dialog = processing.createAlgorithmDialog("datumfit:surfacemap", {"MODEL": path})
            if dialog is None:
                self._message.error(tr("Surface maps need the Processing plugin: switch it on."))
            else:
                self._close_dialog()
                self.dialog = dialog
                # New layers go in above the active one: so the rasters don't hide the points.
                if (area := ResultLayers(self._project, self._name).area) is not None:
                    self._iface.setActiveLayer(area)
                dialog.show()

        if result := self._fit:
            path = QgsProcessingUtils.generateTempFilename("model.json")
            self._run(tr("Saving the model"), lambda _: result.model.save(path), ask)

    def _open(self, dialog: QDialog) -> None:
        """Modal, so that a refit can't leave it holding an earlier model."""
        self._close_dialog()
        self.dialog = dialog
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.open()

    def _close_dialog(self) -> None:
        if self.dialog is not None and not sip.isdeleted(self.dialog):
            self.dialog.close()
        self.dialog = None


def _button(row: QHBoxLayout, text: str, tip: str) -> QPushButton:
    button = QPushButton(text)
    button.setToolTip(tip)
    row.addWidget(button)
    return button
