"""Makes QGIS itself reproject with the model, in this project or as a user CRS, and undoes it."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QInputDialog, QMenu

from ...core.errors import DatumFitError
from ...core.export.wkt import derived_side
from ...core.model import Model
from ...core.progress import Progress
from ..dialog.widgets import MessageStrip
from ..project import on_the_fly
from ..project import user_crs as on_the_fly_crs
from ..project.operation import prepare
from ..translation import tr
from .controls import action

if TYPE_CHECKING:
    from ...core.export.building import Proven

Run = Callable[[str, Callable[[Progress], Any], Callable[[Any], None]], None]  # title, work, done


class ProjectUse:
    """Adds its actions to the menu. The grids that they need are built by `run`, in a task."""

    def __init__(self, project: QgsProject, menu: QMenu, message: MessageStrip, run: Run) -> None:
        self._project, self._message, self._run = project, message, run
        self.model: Model | None = None
        self.name = ""
        tip = tr("QGIS then reprojects between the model's two CRSs with this model")
        self.use_action = action(menu, tr("Use in this project"), tip, self._use)
        tip = tr("Put back the transformation that the project had before")
        self.stop_action = action(menu, tr("Stop using in this project"), tip, self._stop)
        tip = tr("Make the site grid a user CRS, which QGIS can chain to any other")
        self.crs_action = action(menu, tr("Save as CRS…"), tip, self._save_crs)
        tip = tr("Remove a user CRS that DatumFit made")
        self.remove_action = action(menu, tr("Remove a saved CRS…"), tip, self._remove_crs)
        menu.addActions([self.use_action, self.stop_action, self.crs_action, self.remove_action])
        menu.aboutToShow.connect(self._enable)

    def warn_if_outdated(self, model: Model) -> None:
        if self._is_served(model) and not on_the_fly.is_used_in_project(self._project, model):
            self._message.warning(
                tr(
                    "The project still reprojects with an earlier model. To switch to this one, "
                    "choose More, Use in this project."
                )
            )

    def _is_served(self, model: Model) -> bool:
        return not on_the_fly.project_refusal(model) and on_the_fly.uses_a_model_for(
            self._project, model
        )

    def _enable(self) -> None:
        self.stop_action.setEnabled(self.model is not None and self._is_served(self.model))
        self.remove_action.setEnabled(bool(on_the_fly_crs.saved_crs_names()))

    def _use(self) -> None:
        if (model := self.model) is None or self._refused(on_the_fly.project_refusal(model)):
            return

        def use(prepared: Proven) -> None:
            self._say(lambda: on_the_fly.use_in_project(self._project, model, prepared))

        self._run(tr("Preparing the model"), lambda progress: prepare(model, None, progress), use)

    def _stop(self) -> None:
        if self.model is not None:
            on_the_fly.stop_using_in_project(self._project, self.model)
            self._message.info(tr("The project reprojects as it did before."))

    def _save_crs(self) -> None:
        if (model := self.model) is None or self._refused(on_the_fly_crs.crs_refusal(model)):
            return
        title = tr("Save as CRS")
        name, accepted = QInputDialog.getText(self._message, title, tr("Name"), text=self.name)

        def saved(prepared: Proven) -> str:
            crs = on_the_fly.save_as_crs(self._project, model, name, prepared)
            text = tr("Saved as {} “{}”. Give this CRS to the layers that are in {}.")
            side = model.target_system if derived_side(model) == "target" else model.source_system
            return text.format(crs.authid(), crs.description(), side.name)

        if accepted:
            self._run(
                title,
                lambda progress: on_the_fly_crs.prepare_crs(model, None, progress),
                lambda prepared: self._say(lambda: saved(prepared)),
            )

    def _remove_crs(self) -> None:
        names, title = on_the_fly_crs.saved_crs_names(), tr("Remove a saved CRS")
        name, accepted = QInputDialog.getItem(
            self._message, title, tr("CRS"), names, editable=False
        )

        def removed() -> str:
            on_the_fly.remove_saved_crs(name)
            return tr("Removed “{}”. Layers that have this CRS keep it.").format(name)

        if accepted:
            self._say(removed)

    def _refused(self, reason: str) -> bool:
        if reason:
            self._message.error(reason)
        return bool(reason)

    def _say(self, change: Callable[[], str]) -> None:
        try:
            self._message.success(change())
        except DatumFitError as error:
            self._message.error(error)
