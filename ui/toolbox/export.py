"""`datumfit:export`: a model as files that PROJ reads."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingUtils,
)

from ...core.export.formats import FORMATS, LEAST_TOLERANCE, MOST_TOLERANCE
from ..translation import tr
from .base import Algorithm, Parameters, choice, progress_of


class Export(Algorithm):
    group_id = "apply"

    def name(self) -> str:
        return "export"

    def displayName(self) -> str:
        return tr("Export a model")

    def tags(self) -> list[str]:
        return [*FORMATS, "pipeline", "towgs84", "grid", "geoid", "datum"]

    def shortHelpString(self) -> str:
        formats = (f"<b>{each.id}</b>: {tr(each.help)}" for each in FORMATS.values())
        about = tr(
            "Writes a model so that PROJ, GDAL and other programs apply it without DatumFit. The "
            "export is read back through PROJ, and its difference from the model is reported. A "
            "text file beside it has the pipeline and lines for cct, ogr2ogr and gdalwarp."
        )
        return "\n".join([about, *formats])

    def initAlgorithm(self, config: Any = None) -> None:
        self.add_model_input()
        self.add(
            choice("FORMAT", tr("Format"), FORMATS, "proj"),
            tr("A format that can't carry the model is refused, with those that can."),
        )
        tolerance = QgsProcessingParameterNumber(
            "TOLERANCE",
            tr("Tolerance (m, RMS)"),
            QgsProcessingParameterNumber.Type.Double,
            optional=True,
            minValue=LEAST_TOLERANCE,
            maxValue=MOST_TOLERANCE,
        )
        tolerance.setMetadata({"widget_wrapper": {"decimals": 5}})
        self.add(
            tolerance,
            tr("How far it may lie from the model. Unless set: 1 mm, and 0.01 mm for baselines."),
        )
        filters = ";;".join(f"{tr(each.label)} (*{each.suffix})" for each in FORMATS.values())
        self.add(
            QgsProcessingParameterFileDestination("OUTPUT", tr("Exported file"), filters),
            tr("Any grid or triangulation that it needs is written beside it."),
        )
        self.addOutput(QgsProcessingOutputString("PIPELINE", tr("PROJ pipeline, in x, y order")))
        self.addOutput(QgsProcessingOutputString("TOWGS84", tr("+towgs84, where it applies")))
        self.addOutput(QgsProcessingOutputNumber("RMS", tr("RMS difference from the model (m)")))
        self.addOutput(
            QgsProcessingOutputNumber("WORST", tr("Worst difference from the model (m)"))
        )

    def execute(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        from ...core.export import export
        from ...core.model import load_model

        model = load_model(self.parameterAsFile(parameters, "MODEL", context))
        # parameterAsEnumString would turn an unknown id into the default.
        format_id = self.parameterAsString(parameters, "FORMAT", context)
        path = Path(self.parameterAsFileOutput(parameters, "OUTPUT", context))
        is_temporary = Path(QgsProcessingUtils.tempFolder()) in path.parents
        if is_temporary and path.suffix == FORMATS["proj"].suffix and format_id in FORMATS:
            path = path.with_suffix(FORMATS[format_id].suffix)
        tolerance = None
        if self.parameterAsString(parameters, "TOLERANCE", context):
            tolerance = self.parameterAsDouble(parameters, "TOLERANCE", context)
        result = export(model, format_id, path, tolerance, progress_of(feedback))
        feedback.pushConsoleInfo(result.as_text())
        feedback.pushInfo(result.summary)
        for warning in result.warnings:
            feedback.pushWarning(warning)
        return {
            "OUTPUT": str(result.path),
            "PIPELINE": result.pipeline,
            "TOWGS84": result.towgs84,
            "RMS": result.rms,
            "WORST": result.worst,
        }
