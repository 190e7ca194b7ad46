"""The export dialog's page for QGIS itself: "Use in this project" and "Save as CRS"."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import (
    QComboBox,
    QGridLayout,
    QGroupBox,
    QLabel,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from ...core.export.wkt import derived_side
from ..project import on_the_fly
from ..project import user_crs as on_the_fly_crs
from ..project.files import FOLDER
from ..project.operation import prepare
from ..translation import tr
from .export_work import Work
from .widgets import plain_label

if TYPE_CHECKING:
    from ...core.export.building import Proven
    from ...core.model import Model


class ProjectPage(QWidget):
    def __init__(self, work: Work, project: QgsProject) -> None:
        super().__init__()
        self._work, self._project = work, project
        self._model: Model | None = None
        self.use_state, self.crs_state = plain_label(), plain_label()
        self.use_button = work.button(
            tr("Use in this project"),
            tr("QGIS then reprojects between the model's two CRSs with this model."),
            self._use,
        )
        self.stop_button = work.button(
            tr("Stop using"), tr("Go back to the transformation that the project had."), self._stop
        )
        self.name, self.saved = QLineEdit(), QComboBox()
        self.name.setToolTip(tr("The name under which QGIS lists the CRS."))
        self.name.setPlaceholderText(tr("For example, North quarry site grid"))
        self.saved.setToolTip(tr("The user CRSs that DatumFit has saved."))
        self.save_button = work.button(
            tr("Save as CRS"), tr("Add it to the user CRSs. No layer is changed."), self._save
        )
        self.remove_button = work.button(
            tr("Remove"), tr("Take it off the list. Layers that have it keep it."), self._remove
        )
        self._lay_out()

    def set_model(self, model: Model | None) -> None:
        self._model = model
        self.refresh()

    def refresh(self, *_: object) -> None:
        model, project = self._model, self._project
        self.saved.clear()
        self.saved.addItems(on_the_fly_crs.saved_crs_names())
        self.remove_button.setEnabled(bool(self.saved.count()))
        if model is None:
            for widget in (self.use_button, self.stop_button, self.save_button, self.name):
                widget.setEnabled(False)
            self.use_state.clear()
            self.crs_state.clear()
            return
        refusal, used = (
            on_the_fly.project_refusal(model),
            on_the_fly.is_used_in_project(project, model),
        )
        self.use_button.setEnabled(not refusal and not used)
        self.stop_button.setEnabled(on_the_fly.uses_a_model_for(project, model))
        self.use_state.setText(refusal or self._use_text(model, used))
        refusal = on_the_fly_crs.crs_refusal(model)
        self.save_button.setEnabled(not refusal)
        self.name.setEnabled(not refusal)
        self.crs_state.setText(refusal or self._crs_text(model))

    def _use_text(self, model: Model, used: bool) -> str:
        if used:
            text = tr("This project reprojects between {} and {} with this model.")
        elif self.stop_button.isEnabled():
            text = tr("This project reprojects between {} and {} with another model.")
        else:
            text = tr("Draws layers in {} on a map in {}, or the other way, with this model.")
        return text.format(model.source_system.name, model.target_system.name)

    def _crs_text(self, model: Model) -> str:
        systems = model.source_system, model.target_system
        own, other = systems if derived_side(model) == "source" else systems[::-1]
        return tr(
            "Makes “{}” a CRS that this model ties to {}. A layer that is given it can be drawn in "
            "any other CRS. It carries positions, not heights."
        ).format(own.name, other.name)

    def _lay_out(self) -> None:
        use, crs = QGroupBox(tr("Reproject on the fly")), QGroupBox(tr("A site grid as a CRS"))
        grid = QGridLayout(use)
        grid.addWidget(self.use_state, 0, 0, 1, 3)
        grid.addWidget(self.use_button, 1, 0)
        grid.addWidget(self.stop_button, 1, 1)
        grid.setColumnStretch(2, 1)
        grid = QGridLayout(crs)
        grid.addWidget(self.crs_state, 0, 0, 1, 3)
        rows = (
            (tr("Name"), self.name, self.save_button),
            (tr("Saved"), self.saved, self.remove_button),
        )
        for row, (label, field, button) in enumerate(rows, 1):
            for column, widget in enumerate((QLabel(label), field, button)):
                grid.addWidget(widget, row, column)
        grid.setColumnStretch(1, 1)
        files = tr(
            "Both keep working without DatumFit. A model with a surface needs a file, which is "
            "kept in the folder {} beside the project: hand that folder on with the project."
        )
        layout = QVBoxLayout(self)
        for widget in (use, crs, plain_label(files.format(FOLDER))):
            layout.addWidget(widget)
        layout.addStretch()

    def _use(self) -> None:
        def apply(model: Model, prepared: Proven) -> None:
            self._say(on_the_fly.use_in_project(self._project, model, prepared), prepared)

        if model := self._model:
            self._work.run(
                tr("Preparing the model"), partial(prepare, model), partial(apply, model)
            )

    def _stop(self) -> None:
        if self._model:
            on_the_fly.stop_using_in_project(self._project, self._model)
            self._say(tr("The project is back to the transformation that it had."))

    def _save(self) -> None:
        def apply(model: Model, prepared: Proven) -> None:
            crs = on_the_fly_crs.save_as_crs(self._project, model, name, prepared)
            text = tr(
                "Saved “{}” as {}, within {:.2f} mm RMS of the model. Give it to a layer with "
                "Layer CRS › Set Layer CRS."
            ).format(name, crs.authid(), 1000 * prepared.accuracy.rms)
            self._say(" ".join([text, *prepared.warnings]), prepared)
            self.saved.setCurrentText(name)

        name = on_the_fly_crs.check_name(self.name.text())
        if model := self._model:
            work = partial(on_the_fly_crs.prepare_crs, model)
            self._work.run(tr("Preparing the CRS"), work, partial(apply, model))

    def _remove(self) -> None:
        name = self.saved.currentText()
        on_the_fly_crs.remove_saved_crs(name)
        self._say(tr("Removed “{}” from the user CRSs.").format(name))

    def _say(self, text: str, prepared: Proven | None = None) -> None:
        message = self._work.message
        (message.warning if prepared and prepared.warnings else message.success)(text)
        self.refresh()
