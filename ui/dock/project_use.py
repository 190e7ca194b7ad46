"""Makes QGIS itself reproject with the model, and undoes that."""

from __future__ import annotations

from qgis.core import QgsProject
from qgis.PyQt.QtCore import QObject

from ...core.errors import DatumFitError
from ...core.model import Model
from ...core.results import Fit
from ..dialog.widgets import MessageStrip
from ..translation import tr
from .controls import action


class ProjectUse(QObject):
    def __init__(self, project: QgsProject, message: MessageStrip, parent: QObject) -> None:
        super().__init__(parent)
        self._project, self._message = project, message
        self._model: Model | None = None
        tip = tr("QGIS then reprojects between the model's two CRSs with this model")
        self.use_action = action(self, tr("Use in this project"), tip, self._toggle)
        self.actions = [self.use_action]

    def set_model(self, model: Model | None, name: str) -> None:
        self._model = model

    def update(self) -> None:
        from ..on_the_fly import is_used_in_project

        self.use_action.setCheckable(True)
        self.use_action.setChecked(
            bool(self._model and is_used_in_project(self._project, self._model))
        )

    def warn_if_in_use(self, earlier: Fit | None) -> None:
        if earlier and self._project.transformContext().coordinateOperations():
            self._message.warning(tr("The project may still reproject with the earlier model."))

    def _toggle(self) -> None:
        from ..on_the_fly import stop_using_in_project, use_in_project

        try:
            (use_in_project if self.use_action.isChecked() else stop_using_in_project)(
                self._project, self._model
            )
        except DatumFitError as error:
            self._message.error(error)
