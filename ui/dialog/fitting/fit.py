"""The fit dialog."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from qgis.core import QgsProject
from qgis.gui import QgisInterface
from qgis.PyQt.QtCore import QTimer, pyqtSignal
from qgis.PyQt.QtGui import QHideEvent, QShowEvent
from qgis.PyQt.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QHBoxLayout,
    QLabel,
    QLineEdit,
    QPlainTextEdit,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from ....core.catalogue import SEED
from ....core.errors import CancelledError, DatumFitError
from ....core.fitting import fit
from ....core.points import CommonPoints
from ....core.progress import Progress
from ....core.studies.run import run_study
from ...layers.points.common_points import read_common_points
from ...layers.points.point_choices import PointChoices
from ...translation import tr
from ..widgets import MessageStrip, ProgressRow, add_help_button
from . import remembered
from .editors import with_tip
from .match_preview import MatchPreview
from .method_page import MethodPage, StudyPage
from .points_panel import PointsPanel

_MOST_HEIGHT = 660  # that the dialog grows to by itself: it fits a screen of 768 pixels


class FitDialog(QDialog):
    """Not modal, so that points can be selected on the map. It closes once it has a result."""

    fitted = pyqtSignal(object, str)  # the Fit and its name
    studied = pyqtSignal(object)

    def __init__(self, iface: QgisInterface, parent: QWidget | None = None) -> None:
        super().__init__(parent or iface.mainWindow())
        self.setWindowTitle(tr("Fit a transformation"))
        self._iface, self._imports = iface, 0
        self.points, self.method, self.study = PointsPanel(), MethodPage(), StudyPage()
        self.preview = MatchPreview(self._choices)
        self.message, self.progress = MessageStrip(), ProgressRow()
        self.tabs, self.notes = QTabWidget(), QPlainTextEdit()
        self.notes.setReadOnly(True)
        self.notes.setPlaceholderText(
            tr("Points with no partner or an empty value are listed here.")
        )
        tip = tr("Names the fit and its layers. A fit of the same name is replaced.")
        self.name = with_tip(QLineEdit(), tip)
        self.buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.fit_button = self.buttons.addButton(tr("Fit"), QDialogButtonBox.ButtonRole.ActionRole)
        self.fit_button.setDefault(True)
        self.buttons.button(QDialogButtonBox.StandardButton.Close).setAutoDefault(False)
        add_help_button(self.buttons, "fitting")
        self._growing = QTimer(self, singleShot=True, interval=30)  # once the page is laid out
        self._lay_out()
        self._connect()
        state = remembered.recall(QgsProject.instance())
        for name, part in self._parts().items():
            part.restore(state.get(name, {}))

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.points.guess_layers()
        self._points_changed()
        self._growing.start()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.preview.stop()

    def done(self, result: int) -> None:
        self.progress.abandon()
        super().done(result)

    def _parts(self) -> dict[str, Any]:
        return {"points": self.points, "method": self.method, "study": self.study}

    def _lay_out(self) -> None:
        self.tabs.addTab(self.method, tr("Method"))
        self.tabs.addTab(self.points.roles, tr("Check points and weights"))
        self.tabs.addTab(self.study, tr("Studies"))
        self.tabs.addTab(self.notes, tr("Notes"))
        bottom, layout = QHBoxLayout(), QVBoxLayout(self)
        bottom.addWidget(QLabel(tr("Name")))
        bottom.addWidget(self.name, 1)
        bottom.addWidget(self.buttons)
        for widget in (self.points, self.preview, self.tabs, self.message, self.progress):
            layout.addWidget(widget, int(widget is self.tabs))
        layout.addLayout(bottom)
        self.resize(880, 480)

    def _connect(self) -> None:
        self.points.job_box.currentIndexChanged.connect(self._job_changed)
        self.points.changed.connect(self._points_changed)
        self.points.import_button.clicked.connect(self._import)
        self.preview.notes_changed.connect(self._show_notes)
        self.progress.busy_changed.connect(self._set_busy)
        self.fit_button.clicked.connect(self._fit)
        self.study.run_button.clicked.connect(self._run_study)
        self.buttons.rejected.connect(self.reject)
        self._growing.timeout.connect(self._grow)
        for signal in (self.method.entry_shown, self.study.entry_shown, self.tabs.currentChanged):
            signal.connect(lambda *_: self._growing.start())

    def _grow(self) -> None:
        """Makes room for the settings on show, and stays on the screen."""
        missing = max(page.missing_height for page in (self.method, self.study))
        if (more := min(missing, _MOST_HEIGHT - self.height())) > 0:
            room = self.screen().availableGeometry().bottom() - self.frameGeometry().bottom()
            rise = max(more - room, 0)
            self.setGeometry(self.geometry().adjusted(0, -rise, 0, more - rise))

    def _choices(self) -> PointChoices:
        return self.points.choices(SEED.checked(self.method.form.values().get("seed")))

    def _job_changed(self) -> None:
        for page in (self.method, self.study):
            page.set_job(self.points.job)

    def _points_changed(self) -> None:
        self.name.setPlaceholderText(self.points.title())
        if self.isVisible():
            self.message.clear()
            self.preview.refresh()

    def _show_notes(self, notes: list[str]) -> None:
        self.notes.setPlainText("\n\n".join(notes))
        title = tr("Notes ({})").format(len(notes)) if notes else tr("Notes")
        self.tabs.setTabText(self.tabs.indexOf(self.notes), title)

    def _import(self) -> None:
        """The first file is the source and the next the target, and so on in turn."""
        from ..import_points import ImportDialog

        dialog = ImportDialog(self._iface, self)
        if dialog.exec():
            self.points.take_imported(dialog.layers, as_target=bool(self._imports % 2))
            self._imports += len(dialog.layers)
        dialog.deleteLater()

    def _fit(self) -> None:
        method, settings = self.method.chosen, self.method.form.values()
        name = self.name.text().strip() or self.points.title()
        self._run(
            tr("Fitting a transformation"),
            lambda points, progress: fit(points, method, progress=progress, **settings),
            lambda result: self.fitted.emit(result, name),
        )

    def _run_study(self) -> None:
        study, settings = self.study.chosen, self.study.form.values()
        self._run(
            tr("Running a study"),
            lambda points, progress: run_study(study, points, progress, **settings),
            self.studied.emit,
        )

    def _run(
        self, title: str, work: Callable[[CommonPoints, Progress], Any], show: Callable[[Any], None]
    ) -> None:
        def read_and_work(progress: Progress) -> Any:
            points = read_common_points(choices, progress.between(0, 0.05))
            return work(points, progress.between(0.05, 1))

        def finish(result: Any) -> None:
            remembered.remember(QgsProject.instance(), state)
            self.accept()
            show(result)

        self.message.clear()
        try:
            choices = self._choices()
        except DatumFitError as error:
            self._failed(error)
        else:
            state = {name: part.state() for name, part in self._parts().items()}
            self.progress.run(title, read_and_work, finish, self._failed)

    def _failed(self, error: DatumFitError) -> None:
        if isinstance(error, CancelledError):
            self.message.info(error)
        elif str(error) == self.preview.text():
            self.preview.error(error)
            self.message.error(tr("Nothing was fitted, for the reason given above."))
        else:
            self.message.error(error)

    def _set_busy(self, busy: bool) -> None:
        for widget in (self.points, self.tabs, self.name, self.fit_button):
            widget.setEnabled(not busy)
