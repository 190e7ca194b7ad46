"""The five studies as algorithms, made from their catalogue entries."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputFile,
    QgsProcessingOutputString,
    QgsProcessingParameterFolderDestination,
)

from ...core.errors import OutputError
from ...core.files import replacing
from ...core.studies.entries import STUDIES, Study
from ..translation import tr
from .base import Algorithm, Parameters, progress_of
from .fit_inputs import PointsAlgorithm, log_table
from .settings import add_setting, given_settings

if TYPE_CHECKING:
    from ...core.studies.run import StudyResult

_FIGURE_PIXELS = 1200, 750


class StudyAlgorithm(PointsAlgorithm):
    group_id = "studies"
    study: Study

    def name(self) -> str:
        return f"study{self.study.id.replace('_', '')}"

    def displayName(self) -> str:
        return tr(self.study.label)

    def shortHelpString(self) -> str:
        how = tr(
            "Repeats the paper's experiment, with its settings, on your own points. The tables are "
            "saved as CSV and the figures as PNG. Where no check points are marked, some are drawn "
            "at random."
        )
        return f"{tr(self.study.help)}\n{how}"

    def initAlgorithm(self, configuration: Any = None) -> None:
        self.add_points()
        for setting in self.study.settings:
            add_setting(self, setting, advanced=True)
        self.add(
            QgsProcessingParameterFolderDestination("OUTPUT", tr("Folder for tables and figures")),
            tr("The files are named after the study, so that studies can share a folder."),
        )
        self.addOutput(QgsProcessingOutputString("FINDING", tr("Finding")))
        self.addOutput(QgsProcessingOutputFile("TABLE", tr("Main table")))
        self.addOutput(QgsProcessingOutputFile("FIGURE", tr("Main figure")))

    def execute(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        from ...core.studies.run import run_study

        progress = progress_of(feedback)
        settings = given_settings(self, self.study.settings, parameters, context)
        points = self.read_points(parameters, context, progress.between(0, 0.05))
        result = run_study(self.study.id, points, progress.between(0.05, 0.95), **settings)
        for table in result.tables:
            log_table(feedback, table.as_text())
        for text in (*result.notes, result.finding):
            feedback.pushInfo(text)
        folder = self.parameterAsFileOutput(parameters, "OUTPUT", context)
        return {"OUTPUT": folder, "FINDING": result.finding, **self._save(result, folder, feedback)}

    def _save(self, result: StudyResult, to: str, feedback: QgsProcessingFeedback) -> Parameters:
        from .. import charts

        folder, stem = Path(to), self.study.id
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise OutputError(
                tr("Can't make the folder {}: {}.").format(to, error.strerror)
            ) from None
        outputs = {"TABLE": str(folder / f"{stem}-table-1.csv")}
        with replacing(outputs["TABLE"]) as draft:
            for number, table in enumerate(result.tables, 1):
                table.save_csv(draft.with_name(f"{stem}-table-{number}.csv"))
            if not charts.can_draw():
                feedback.pushWarning(tr("There are no figures, since matplotlib is not installed."))
                return outputs
            for number, chart in enumerate(result.charts, 1):
                name = f"{stem}-figure-{number}.png"
                draft.with_name(name).write_bytes(charts.png(chart, *_FIGURE_PIXELS))
                outputs.setdefault("FIGURE", str(folder / name))
        return outputs


STUDY_ALGORITHMS: tuple[type[Algorithm], ...] = tuple(
    type(f"Study_{study.id}", (StudyAlgorithm,), {"study": study, "job": study.job})
    for study in STUDIES.values()
)
