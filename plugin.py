"""The plugin's life cycle and menu. Each window's code loads when it is first opened."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from qgis.core import QgsApplication, QgsProject
from qgis.PyQt import sip
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtWidgets import QAction, QDialog, QMessageBox

from .core.errors import DatumFitError
from .ui.dock.stored import project_has_fit
from .ui.help import close_help, open_help
from .ui.layers.attached import AttachedLayerReader
from .ui.requirements import missing_packages_text
from .ui.tasks import abandon_all
from .ui.toolbox.base import ICON
from .ui.toolbox.provider import Provider
from .ui.translation import tr

if TYPE_CHECKING:
    from qgis.gui import QgisInterface

    from .core.model import Model
    from .ui.dialog.fitting.fit import FitDialog
    from .ui.dock.dock import ResultsDock

MENU = "&DatumFit"


class DatumFitPlugin:
    def __init__(self, iface: QgisInterface | None) -> None:
        """qgis_process has no `iface`, and calls `initProcessing` alone."""
        self.iface: Any = iface
        self.provider: Provider | None = None
        self.actions: dict[str, QAction] = {}
        self.dock: ResultsDock | None = None
        self.fit_dialog: FitDialog | None = None
        self.dialogs: list[QDialog] = []

    def initProcessing(self) -> None:
        if self.provider is None:
            self.provider = Provider()
            QgsApplication.processingRegistry().addProvider(self.provider)

    def initGui(self) -> None:
        self.initProcessing()
        for name, text, icon, run in (
            ("fit", tr("&Fit a transformation…"), "", self._fit),
            ("results", tr("&Results"), "mActionOpenTable", self._show_results),
            ("open", tr("&Open a model…"), "mActionFileOpen", self._open_model),
            ("apply", tr("&Transform layers…"), "mActionMoveFeature", self._apply),
            ("export", tr("&Export a model…"), "mActionSharingExport", self._export),
            ("import_points", tr("&Import points…"), "mActionAddDelimitedTextLayer", self._import),
            ("export_points", tr("Export &points…"), "mActionFileSaveAs", self._export_points),
            ("sample", tr("Load &sample data"), "mActionAddOgrLayer", self._load_sample),
            ("help", tr("&Help"), "mActionHelpContents", open_help),
        ):
            picture = QgsApplication.getThemeIcon(f"/{icon}.svg") if icon else QIcon(str(ICON))
            action = self.actions[name] = QAction(picture, text, self.iface.mainWindow())
            action.setObjectName(f"datumfit_{name}")
            action.triggered.connect(partial(self._run, run))
            self.iface.addPluginToVectorMenu(MENU, action)
        self.actions["fit"].setToolTip(tr("DatumFit: fit a transformation from common points"))
        self.iface.addToolBarIcon(self.actions["fit"])
        self._attached = AttachedLayerReader(QgsProject.instance())
        self.iface.projectRead.connect(self._project_read)
        QgsProject.instance().cleared.connect(self._close_dialogs)
        if QgsProject.instance().fileName() or project_has_fit(QgsProject.instance()):
            self._project_read()

    def unload(self) -> None:
        if self.actions:
            self._unload_gui()
        abandon_all()
        # At exit QGIS may have deleted the provider already.
        if self.provider is not None and not sip.isdeleted(self.provider):
            QgsApplication.processingRegistry().removeProvider(self.provider)
        self.provider = None
        if proj := sys.modules.get(f"{__package__}.core.proj"):
            proj.shut_down()

    def _unload_gui(self) -> None:
        self._attached.stop()
        self.iface.projectRead.disconnect(self._project_read)
        QgsProject.instance().cleared.disconnect(self._close_dialogs)
        self._close_dialogs()
        close_help()
        if files := sys.modules.get(f"{__package__}.ui.project.files"):
            files.stop_watching()
        if self.dock is not None:
            self.dock.close_down()
            self.iface.removeDockWidget(self.dock)
            self.dock.deleteLater()
            self.dock = None
        self.iface.removeToolBarIcon(self.actions["fit"])
        while self.actions:
            _, action = self.actions.popitem()
            self.iface.removePluginVectorMenu(MENU, action)
            action.deleteLater()

    def _run(self, run: Callable[[], object], *_: object) -> None:
        problem = "" if run is open_help else missing_packages_text()
        try:
            if not problem:
                run()
        except DatumFitError as error:
            problem = str(error)
        if problem:
            box = QMessageBox(self.iface.mainWindow())
            box.setWindowTitle("DatumFit")
            box.setIcon(QMessageBox.Icon.Warning)
            box.setTextFormat(Qt.TextFormat.PlainText)
            box.setText(problem)
            self._open(box)

    def _project_read(self) -> None:
        from .ui.project.check import check_project

        check_project(self.iface)
        if project_has_fit(QgsProject.instance()):
            self._run(lambda: self._results().restore_from_project())

    def _results(self) -> ResultsDock:
        if self.dock is None:
            from .ui.dock.dock import ResultsDock

            self.dock = ResultsDock(self.iface)
            self.iface.addDockWidget(Qt.DockWidgetArea.RightDockWidgetArea, self.dock)
        return self.dock

    def _model(self) -> Model | None:
        result = self.dock.fit if self.dock is not None else None
        return result.model if result else None

    def _fit(self) -> None:
        """The dialog is kept, with its choices, until the project closes."""
        if self.fit_dialog is None:
            from .ui.dialog.fitting.fit import FitDialog

            self.fit_dialog = FitDialog(self.iface)
            self.fit_dialog.fitted.connect(lambda *fit: self._results().show_fit(*fit))
            self.fit_dialog.studied.connect(lambda result: self._results().show_study(result))
        self.fit_dialog.show()
        self.fit_dialog.raise_()
        self.fit_dialog.activateWindow()

    def _show_results(self) -> None:
        self._results().setUserVisible(True)

    def _open_model(self) -> None:
        self._results().open_action.trigger()

    def _apply(self) -> None:
        from .ui.dialog.apply import ApplyDialog

        self._open(ApplyDialog(self.iface, self._model(), self.iface.mainWindow()))

    def _export(self) -> None:
        from .ui.dialog.export import ExportDialog

        self._open(ExportDialog(self.iface, self._model(), self.iface.mainWindow()))

    def _import(self) -> None:
        from .ui.dialog.import_points import ImportDialog

        self._open(ImportDialog(self.iface, self.iface.mainWindow()))

    def _export_points(self) -> None:
        from .ui.dialog.export_points import ExportPointsDialog

        self._open(ExportPointsDialog(self.iface, self.iface.mainWindow()))

    def _load_sample(self) -> None:
        from .ui.sample import load_sample

        self.iface.setActiveLayer(load_sample(QgsProject.instance())["ykj"])
        self.iface.zoomToActiveLayer()

    def _open(self, dialog: QDialog) -> None:
        self.dialogs = [each for each in self.dialogs if not sip.isdeleted(each)]
        self.dialogs.append(dialog)
        dialog.finished.connect(dialog.deleteLater)
        dialog.show()

    def _close_dialogs(self) -> None:
        """They point at the project's layers, and what they are fitting belongs to that project."""
        for dialog in (self.fit_dialog, *self.dialogs):
            if dialog is not None and not sip.isdeleted(dialog):
                dialog.reject()
                dialog.deleteLater()
        self.fit_dialog, self.dialogs = None, []
