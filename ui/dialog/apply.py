"""The dialog that applies a model to many layers at once."""

from __future__ import annotations

import html
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingUtils, QgsProject
from qgis.gui import QgisInterface, QgsCollapsibleGroupBoxBasic, QgsFileWidget
from qgis.PyQt.QtWidgets import (
    QCheckBox,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QMessageBox,
    QPushButton,
    QTextBrowser,
    QVBoxLayout,
    QWidget,
)

from ...core.errors import CancelledError, DatumFitError, InputError, listed
from ..layers.applying.outcomes import RESAMPLINGS, RasterOptions, VectorOptions
from ..layers.applying.transform_texts import resampling_help, switches
from ..translation import tr
from .apply_jobs import Batch, Job, plan_jobs
from .apply_layers import LayerList
from .widgets import MessageStrip, ModelPicker, ProgressRow, add_help_button

if TYPE_CHECKING:
    from ...core.model import Model


class ApplyDialog(QDialog):
    def __init__(
        self, iface: QgisInterface, model: Model | None = None, parent: QWidget | None = None
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Transform layers"))
        self.resize(700, 640)
        self._project = QgsProject.instance()
        self.picker, self.direction, self.message = ModelPicker(model), QComboBox(), MessageStrip()
        self.layers, self.progress, self.results = (
            LayerList(self._project),
            ProgressRow(),
            QTextBrowser(),
        )
        self.direction.setToolTip(tr("Forward, or back from the model's target to its source."))
        self.direction.setSizeAdjustPolicy(
            QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon
        )
        self.layers.setMinimumHeight(7 * self.fontMetrics().lineSpacing())
        self.results.setMaximumHeight(11 * self.fontMetrics().lineSpacing())
        self.results.hide()
        self.folder = QgsFileWidget()
        self.folder.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)
        self.folder.lineEdit().setPlaceholderText(tr("Temporary layers"))
        self.folder.setToolTip(tr("Each layer becomes a GeoPackage or a GeoTIFF in this folder."))
        self._inputs = self._input_panel()
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        self.run_button = buttons.addButton(tr("Transform"), QDialogButtonBox.ButtonRole.ActionRole)
        self.run_button.setDefault(True)
        self.run_button.clicked.connect(self.run)
        buttons.rejected.connect(self.reject)
        add_help_button(buttons, "transforming")
        layout = QVBoxLayout(self)
        layout.addWidget(self._inputs, 3)
        layout.addWidget(self.message)
        layout.addWidget(self.results, 1)
        layout.addWidget(self.progress)
        layout.addWidget(buttons)
        self.picker.changed.connect(self._model_changed)
        self.progress.busy_changed.connect(self._set_busy)
        self._project.cleared.connect(self.progress.abandon)
        self.finished.connect(self.progress.abandon)
        if (active := iface.activeLayer()) is not None:
            self.layers.tick({active.id()})
        self._model_changed()

    def run(self) -> None:
        self.message.clear()
        self.results.hide()
        try:
            batch = self._batch(self.picker.model())
        except DatumFitError as error:
            self.message.error(error)
            return
        if self._may_replace([job.path for job in batch.jobs if job.path and job.path.exists()]):
            self.progress.run(
                tr("Transforming layers"),
                batch.run,
                lambda _: self._show_results(batch.jobs),
                lambda error: self._show_results(batch.jobs, error),
            )

    def _input_panel(self) -> QWidget:
        self.switches = {}
        for name, (label, help) in switches().items():
            if name != "inverse":
                self.switches[name] = QCheckBox(label)
                self.switches[name].setToolTip(help)
        self.selected_only = QCheckBox(tr("Selected features only"))
        self.selected_only.setToolTip(tr("A layer with no selection is transformed whole."))
        self.resampling = QComboBox()
        self.resampling.addItems(RESAMPLINGS)
        self.resampling.setToolTip(resampling_help())
        top, row, bottom = QFormLayout(), QHBoxLayout(), QFormLayout()
        top.addRow(tr("Model"), self.picker)
        top.addRow(tr("Direction"), self.direction)
        for label, ids in ((tr("Tick all"), None), (tr("Tick none"), set())):
            row.addWidget(button := QPushButton(label))
            button.setAutoDefault(False)
            button.clicked.connect(lambda _, ids=ids: self.layers.tick(ids))
        row.addStretch()
        row.addWidget(self.selected_only)
        bottom.addRow(tr("Save in folder"), self.folder)
        panel = QWidget()
        layout = QVBoxLayout(panel)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addLayout(top)
        layout.addWidget(self.layers, 1)
        layout.addLayout(row)
        layout.addWidget(self._options_box())
        layout.addLayout(bottom)
        return panel

    def _options_box(self) -> QWidget:
        box = QgsCollapsibleGroupBoxBasic(tr("Options"))
        grid, resampling = QGridLayout(box), QFormLayout()
        for column, names in enumerate(
            (("uncertainty", "area_change", "junctions"), ("extrapolate", "ignore_crs"))
        ):
            for row, name in enumerate(names):
                grid.addWidget(self.switches[name], row, column)
        resampling.addRow(tr("Raster resampling"), self.resampling)
        grid.addLayout(resampling, 2, 1)
        return box

    def _model_changed(self) -> None:
        self.message.clear()
        self.direction.clear()
        try:
            model = self.picker.model()
        except DatumFitError as error:
            (self.message.error if self.picker.path else self.message.info)(error)
            self.layers.show_heights(False)
            return
        sides = [model.source_system.label, model.target_system.label]
        if model.job == "height":
            sides = [tr("source heights"), tr("target heights")]
        self.direction.addItem(tr("Forward: {} → {}").format(*sides))
        self.direction.addItem(tr("Inverse: {} → {}").format(*sides[::-1]))
        self.layers.show_heights(model.job != "horizontal")

    def _batch(self, model: Model) -> Batch:
        layers, folder = self.layers.ticked(model.job != "horizontal"), self.folder.filePath()
        if not layers:
            raise InputError(tr("Tick the layers to transform."))
        if folder and not Path(folder).is_dir():
            raise InputError(tr("The folder {} does not exist.").format(folder))
        inverse = self.direction.currentIndex() == 1
        jobs = plan_jobs(
            layers,
            Path(folder) if folder else None,
            Path(tempfile.mkdtemp(dir=QgsProcessingUtils.tempFolder())),
            "back" if inverse else "transformed",
            self.selected_only.isChecked(),
        )
        on = {name: box.isChecked() for name, box in self.switches.items()}
        shared = inverse, on["extrapolate"], on["ignore_crs"]
        vectors = VectorOptions(*shared, on["uncertainty"], on["area_change"])
        rasters = RasterOptions(*shared, self.resampling.currentText())
        return Batch(jobs, model, vectors, rasters, on["junctions"])

    def _may_replace(self, paths: Sequence[Path]) -> bool:
        if not paths:
            return True
        names = html.escape(listed(path.name for path in paths))
        question = f"<p>{tr('These files exist. Replace them?')}</p><p>{names}</p>"
        answer = QMessageBox.question(self, self.windowTitle(), question)
        return answer == QMessageBox.StandardButton.Yes

    def _set_busy(self, busy: bool) -> None:
        self._inputs.setEnabled(not busy)
        self.run_button.setEnabled(not busy)

    def _show_results(self, jobs: Sequence[Job], error: DatumFitError | None = None) -> None:
        layers = [layer for job in jobs if (layer := job.loaded()) is not None]
        self._project.addMapLayers(layers)
        # What is left ticked is what needs another try.
        self.layers.tick({job.layer_id for job in jobs if job.outcome is None})
        refused_first = sorted(jobs, key=lambda job: job.outcome is not None)
        self.results.setHtml("".join(map(_described, refused_first)))
        self.results.setVisible(any(job.outcome or job.error for job in jobs))
        count = tr("{} of {} layers transformed and added to the project.")
        count = count.format(len(layers), len(jobs))
        if error is not None:
            say = self.message.info if isinstance(error, CancelledError) else self.message.error
            say(f"{error} {count}")
        elif len(layers) < len(jobs):
            self.message.error(count)
        elif any(job.outcome and job.outcome.warnings for job in jobs):
            self.message.warning(count)
        else:
            self.message.success(count)


def _described(job: Job) -> str:
    if job.outcome is not None:
        texts = [job.outcome.summary, *job.outcome.warnings, *job.outcome.notes]
    else:
        texts = [tr("Not transformed."), str(job.error or "")]
    return f"<p><b>{html.escape(job.source.name)}</b>: {html.escape(' '.join(texts))}</p>"
