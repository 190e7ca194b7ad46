"""The results panel: fit, look, doubt a point, fit again, and hand the model on."""

from __future__ import annotations

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProject
from qgis.gui import QgisInterface, QgsDockWidget
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QShowEvent
from qgis.PyQt.QtWidgets import (
    QHBoxLayout,
    QMessageBox,
    QStackedWidget,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import CancelledError, DatumFitError
from ...core.results import Fit, load_fit
from ..dialog.widgets import MessageStrip, ProgressRow, plain_label
from ..help import open_help
from ..toolbox.base import MODEL_FILTER
from ..translation import tr
from . import files, stored
from .add_point import AddPointDialog
from .controls import action, icon_button, narrow_combo
from .fit_page import FitPage
from .map_link import MapLink
from .outputs import Outputs
from .project_fits import ProjectFits
from .revision import Revision
from .study_page import StudyPage

if TYPE_CHECKING:
    from ...core.studies.run import StudyResult


_FIRST_WIDTH = 465  # shows every tab's name in any theme, and leaves a map on a small screen


class ResultsDock(QgsDockWidget):
    """`fit` is the one on show. While a change is being fitted, it is still the one before."""

    def __init__(self, iface: QgisInterface) -> None:
        super().__init__(tr("DatumFit results"), iface.mainWindow())
        self.setObjectName("DatumFitResults")
        self.project, self.name = QgsProject.instance(), ""
        self.fits, self.map = ProjectFits(self.project, self), MapLink(iface, self.project, self)
        self._settled: Revision | None = None  # gives the fit on show
        self._wanted: Revision | None = None  # the same, plus what is being fitted
        self._study_title, self._was_shown = "", False
        self.message, self.progress = MessageStrip(), ProgressRow()
        self.page, self.study, self.pages = FitPage(), StudyPage(), QStackedWidget()
        self.outputs = Outputs(iface, self.project, self.message)
        self.choice = narrow_combo(tr("The fits that are stored with this project"))
        self._lay_out()
        self._connect()
        self._choose("")

    @property
    def fit(self) -> Fit | None:
        return self.fits.fits.get(self.name)

    @property
    def busy(self) -> bool:
        return self.progress.busy or self.fits.busy or self.outputs.progress.busy

    def show_fit(self, fit: Fit, name: str) -> None:
        """It replaces the project's fit of that name, and its layers."""
        name = self.fits.free_name(name, may_replace=True)
        self.message.clear()
        self.fits.keep(name, fit)
        self._choose(name)
        stored.remember_shown(self.project, name)
        stored.keep_tolerance(self.project, stored.tolerance(self.project))
        self._draw()
        self.map.show_alone()
        self.outputs.use.warn_if_outdated(fit.model)
        self.setUserVisible(True)

    def show_study(self, result: StudyResult) -> None:
        self._study_title = tr("Study: {}").format(result.title)
        self.message.clear()
        self.study.show_study(result)
        self._list_choices()
        self.choice.setCurrentIndex(self.choice.count() - 1)
        self.pages.setCurrentWidget(self.study)
        self.setUserVisible(True)

    def open_model(self, path: str | os.PathLike[str]) -> None:
        def opened(result: Fit) -> None:
            self.show_fit(result, self.fits.free_name(Path(path).stem, may_replace=False))

        self._choose(self.name)
        self.setUserVisible(True)
        self.progress.run(
            tr("Opening a model"), lambda _: load_fit(path), opened, self.message.error
        )

    def restore_from_project(self) -> None:
        """Changes nothing in the project: it has the fits' layers already."""
        self.fits.restore()

    def close_down(self) -> None:
        """Before the plugin unloads. Nothing calls back afterwards."""
        self.project.cleared.disconnect(self._clear)
        self.fits.close_down()
        self._clear()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if not self._was_shown and self.width() < _FIRST_WIDTH:
            self.parentWidget().resizeDocks([self], [_FIRST_WIDTH], Qt.Orientation.Horizontal)
        self._was_shown = True

    def _lay_out(self) -> None:
        tip = tr("Open a model file, to look at it, add a point or refit")
        self.open_action = action(self, tr("Open a model…"), tip, self._open, "mActionFileOpen")
        tip, show_help = tr("Open the manual"), partial(open_help, "results")
        self.help_action = action(self, tr("Help"), tip, show_help, "mActionHelpContents")
        tip = tr("Draw the fit's layers again, where they were removed")
        self.draw_action = action(self, tr("Show on the map"), tip, self._draw)
        tip = tr("Take this fit out of the project. Its layers stay.")
        self.forget_action = action(self, tr("Forget this fit…"), tip, self._forget)
        self.outputs.menu.addSeparator()
        self.outputs.menu.addActions([self.draw_action, self.forget_action])
        top = QHBoxLayout()
        top.setSpacing(2)
        top.addWidget(self.choice, 1)
        for each in (self.open_action, self.outputs.save_action, self.help_action):
            top.addWidget(icon_button(each))
        self.empty = plain_label(tr("No fit yet. Fit a transformation, or open a model file."))
        self.empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        for page in (self.empty, self.page, self.study):
            self.pages.addWidget(page)
        self.message.setMinimumWidth(1)
        self.setWidget(QWidget())
        layout = QVBoxLayout(self.widget())
        layout.setContentsMargins(3, 3, 3, 3)
        layout.setSpacing(3)
        layout.addLayout(top)
        layout.addWidget(self.pages, 1)
        # Below the tables, so that no row moves under the pointer when these appear.
        for widget in (self.message, self.progress, self.outputs):
            layout.addWidget(widget)

    def _connect(self) -> None:
        self.project.cleared.connect(self._clear)
        self.fits.restored.connect(self._restored)
        for source in (self.fits, self.page, self.study):
            source.failed.connect(self.message.error)
        self.choice.activated.connect(self._chosen)
        self.pages.currentChanged.connect(self._enable)
        self.progress.busy_changed.connect(self._enable)
        self.page.answer.tolerance_changed.connect(self._tolerance_changed)
        self.page.ranking.picked.connect(self._pick_method)
        self.page.points.add_asked.connect(self._add_point)
        self.page.points.exaggeration.valueChanged.connect(self._exaggerate)
        self.map.names_picked.connect(self._select_rows)
        for page in (self.page.points, self.page.blunders):
            page.names_picked.connect(self.map.select)
            page.zoom_asked.connect(self._zoom_to)
            page.role_asked.connect(self._set_role)
        self.page.blunders.names_picked.connect(partial(self.page.points.select_names, scroll=True))
        self.page.points.names_picked.connect(self.page.blunders.select_names)

    def _choose(self, name: str) -> None:
        """Shows the fit of this name, if any. A change that is still being fitted is dropped."""
        self.progress.abandon()
        if name != self.name:
            self.page.clear()
        self.name, result = name, self.fits.fits.get(name)
        self._settled = self._wanted = Revision.of(result) if result else None
        self.map.follow(name if result else None)
        self.page.answer.set_tolerance(stored.tolerance(self.project))
        self.pages.setCurrentWidget(self.page if result else self.empty)
        self._list_choices()
        self._refresh()
        if result:
            self._select_rows(self.map.selected_names())

    def _list_choices(self) -> None:
        self.choice.clear()
        for name in sorted(self.fits.fits):
            self.choice.addItem(name, name)
        if self._study_title:
            self.choice.addItem(self._study_title)
        self.choice.setCurrentIndex(self.choice.findData(self.name))
        self._enable()

    def _chosen(self, index: int) -> None:
        if not (name := self.choice.itemData(index)):
            self.pages.setCurrentWidget(self.study)
        elif name == self.name:
            self.pages.setCurrentWidget(self.page)
        else:
            self.message.clear()
            self._choose(name)
            self.map.show_alone()
            stored.remember_shown(self.project, name)

    def _refresh(self) -> None:
        if self.fit and self._settled:
            self.page.show_fit(self.fit, self._settled)
            self._show_exaggeration()
        self._enable()

    def _enable(self, *_: object) -> None:
        """Nothing is handed on while it is being replaced."""
        on_show = self.pages.currentWidget() is self.page
        ready = self.fit if on_show and not self.progress.busy else None
        self.outputs.set_fit(ready, self.name, self.page.answer.tolerance)
        self.outputs.setVisible(on_show and not self.progress.busy)  # the bar takes its place
        self.choice.setEnabled(self.choice.count() > 0 and not self.progress.busy)
        self.open_action.setEnabled(not self.progress.busy)

    def _draw(self) -> None:
        if self.fit:
            try:
                self.map.show(self.fit, self.page.points.selected_names())
            except DatumFitError as error:
                self.message.error(tr("The map does not show this fit. {}").format(error))
            self._show_exaggeration()

    def _show_exaggeration(self) -> None:
        layers = self.map.layers if self.fit else None
        self.page.points.show_exaggeration(layers.exaggeration if layers else None)

    def _exaggerate(self, factor: float) -> None:
        if self.map.layers:
            self.map.layers.set_exaggeration(factor)

    def _select_rows(self, names: list[str]) -> None:
        for page in (self.page.points, self.page.blunders):
            page.select_names(names, scroll=True)

    def _zoom_to(self, name: str) -> None:
        if self.map.residuals is None:
            self._draw()
        self.map.zoom_to(name)

    def _tolerance_changed(self, metres: float) -> None:
        stored.remember_tolerance(self.project, metres)
        self._enable()

    def _pick_method(self, method: str) -> None:
        if self.fit and self._wanted:
            self._revise(self._wanted.with_pick(self.page.part_of(self.fit).space, method))

    def _set_role(self, names: list[str], role: str, both: bool) -> None:
        if not (self.fit and self._wanted):
            return
        space = None if both or len(self.fit.parts) == 1 else self.page.part_of(self.fit).space
        before = self._wanted.points
        points = before.with_roles(dict.fromkeys(names, role), space)
        if (points.roles, points.height_roles) != (before.roles, before.height_roles):
            self._revise(self._wanted.with_points(points))

    def _add_point(self) -> None:
        if wanted := self._wanted:
            dialog = AddPointDialog(wanted.points, self)
            if dialog.exec() and self.fit:
                self._revise(wanted.with_points(dialog.points))
            dialog.deleteLater()

    def _revise(self, wanted: Revision) -> None:
        """Each change builds on the last, whose task is abandoned: only the newest can show."""
        self._wanted = wanted
        self.message.clear()
        self.page.show_wanted(wanted)
        self.progress.run(tr("Refitting"), wanted.solved, self._revised, self._not_revised)

    def _revised(self, outcome: tuple[Revision, Fit]) -> None:
        self._settled = self._wanted = outcome[0]
        earlier = self.fit
        self.fits.keep(self.name, outcome[1])
        self._refresh()
        if self.fit is not earlier:
            self._draw()
            self.outputs.use.warn_if_outdated(outcome[1].model)

    def _not_revised(self, error: DatumFitError) -> None:
        self._wanted = self._settled
        self._refresh()
        say = self.message.info if isinstance(error, CancelledError) else self.message.error
        say(tr("{} The fit is as it was before the change.").format(error))

    def _open(self) -> None:
        if path := files.to_open(self, tr("Open a model"), MODEL_FILTER):
            self.open_model(path)

    def _forget(self) -> None:
        text = tr("Take this fit out of the project? Only a saved model file can bring it back.")
        if QMessageBox.question(self, self.windowTitle(), text) == QMessageBox.StandardButton.Yes:
            self.fits.remove(self.name)
            self._choose(min(self.fits.fits, default=""))
            self.map.show_alone()

    def _restored(self, names: list[str], errors: list[str]) -> None:
        if names and self.fit is None:
            last = stored.shown_name(self.project)
            self._choose(last if last in names else names[0])
        self._list_choices()
        if errors:
            self.message.error("\n".join([*errors, tr("It stays in the project as it is.")]))
        self.setUserVisible(True)

    def _clear(self) -> None:
        self.outputs.stop()
        self.fits.clear()
        self.message.clear()
        self._study_title = ""
        self.study.show_study(None)
        self._choose("")
