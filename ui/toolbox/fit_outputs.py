"""What a fit algorithm writes: the model, the residuals, the metrics, the report and the log."""

from __future__ import annotations

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFields,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputBoolean,
    QgsProcessingOutputFile,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsWkbTypes,
)

from ..layers.fields import make_field
from ..translation import tr
from .base import MODEL_FILTER, Algorithm, Parameters, progress_of
from .fit_inputs import log_table
from .styling import style_on_load

if TYPE_CHECKING:
    from ...core.results import Fit, PartFit
    from .fit_sinks import Sinks


def add_outputs(algorithm: Algorithm) -> None:
    kinds = QgsProcessing.SourceType
    tolerance = QgsProcessingParameterNumber(
        "TOLERANCE",
        tr("Tolerance (m)"),
        QgsProcessingParameterNumber.Type.Double,
        optional=True,
        minValue=1e-4,
    )
    algorithm.add(tolerance, tr("The fit passes where 95% of its errors are within this."))
    algorithm.add(
        QgsProcessingParameterFileDestination("MODEL", tr("Model"), MODEL_FILTER),
        tr("The model file, with its points, settings and figures."),
    )
    algorithm.add(
        QgsProcessingParameterFeatureSink(
            "RESIDUALS", tr("Residuals"), kinds.TypeVectorPoint, optional=True
        ),
        tr("Each common point with its role and its residuals in metres, known minus predicted."),
    )
    algorithm.add(
        QgsProcessingParameterFeatureSink(
            "METRICS", tr("Metrics"), kinds.TypeVector, optional=True, createByDefault=False
        ),
        tr("A table of errors in metres: the method in use first, then the rest of the ranking."),
    )
    report = QgsProcessingParameterFileDestination(
        "REPORT", tr("Report"), "HTML (*.html);;PDF (*.pdf)", None, True, False
    )
    report.setHelp(tr("The full report, as HTML or PDF by the file's ending."))
    # Left to itself it would become an HTML output, on which QGIS 3.22's batch dialog fails.
    algorithm.addParameter(report, createOutput=False)
    for output in (
        QgsProcessingOutputFile("REPORT", tr("Report")),
        QgsProcessingOutputString("FITTED_METHOD", tr("Method in use")),
        QgsProcessingOutputNumber("EXPECTED_ERROR", tr("Cross-validated RMSE (m)")),
        QgsProcessingOutputString("BLUNDERS", tr("Points left out as blunders")),
        QgsProcessingOutputBoolean("PASSED", tr("Within the tolerance")),
    ):
        algorithm.addOutput(output)


def write_outputs(
    algorithm: Algorithm,
    result: Fit,
    parameters: Parameters,
    context: QgsProcessingContext,
    feedback: QgsProcessingFeedback,
) -> Parameters:
    from ...core.verdict import verdict
    from ..layers.output_files import check_not_input
    from .fit_sinks import Sinks

    _log(result, feedback)
    outputs: Parameters = {
        "FITTED_METHOD": result.method,
        "EXPECTED_ERROR": _cell(result.expected_error),
        "BLUNDERS": ", ".join(result.blunders),
    }
    if tolerance := algorithm.parameterAsDouble(parameters, "TOLERANCE", context):
        verdicts = [verdict(part, tolerance) for part in result.parts]
        outputs["PASSED"] = all(each.passed for each in verdicts)
        for each in verdicts:
            (feedback.pushInfo if each.passed else feedback.pushWarning)(each.text)
    progress_of(feedback)(0.9)  # the last chance to cancel: from here on, files change
    sinks = Sinks(algorithm, parameters, context)
    sinks.check_apart(("MODEL", "REPORT", "RESIDUALS", "METRICS"))
    for name in ("MODEL", "REPORT")[: 1 + bool(sinks.asked("REPORT"))]:
        outputs[name] = algorithm.parameterAsFileOutput(parameters, name, context)
        check_not_input(Path(outputs[name]), sinks.inputs())
    if sinks.asked("RESIDUALS"):
        outputs["RESIDUALS"] = _write_residuals(sinks, result)
    if sinks.asked("METRICS"):
        outputs["METRICS"] = _write_metrics(sinks, result)
    if "REPORT" in outputs:
        from ..report.report import write_report

        write_report(result, outputs["REPORT"], tolerance or None)
    result.save(outputs["MODEL"])  # last, so that a run that fails leaves the old model
    return outputs


def _log(result: Fit, feedback: QgsProcessingFeedback) -> None:
    from ...core.result_tables import accuracy_table, parameter_table, ranking_table

    for part in result.parts:
        tables = [ranking_table(part)] * (len(part.ranking) > 1)
        for table in (*tables, accuracy_table(part), parameter_table(result, part)):
            log_table(feedback, table.as_text())
    for warning in result.warnings:
        feedback.pushWarning(warning)
    (feedback.pushWarning if result.blunders else feedback.pushInfo)(result.summary)


def _write_residuals(sinks: Sinks, result: Fit) -> str:
    from ..layers.maps import residuals
    from ..layers.maps.styles import style_residuals

    fields, crs = residuals.residual_fields(result), residuals.residual_crs(result)
    features = residuals.residual_features(result)
    written = sinks.write("RESIDUALS", fields, residuals.RESIDUAL_GEOMETRY, crs, features)
    style_on_load(sinks.context, written, lambda layer: style_residuals(layer, result))
    return written


def _write_metrics(sinks: Sinks, result: Fit) -> str:
    rows = [row for part in result.parts for row in _metric_rows(part)]
    kinds = {name: type(value) for row in rows for name, value in row.items()}
    fields = QgsFields()
    for name, kind in kinds.items():
        fields.append(make_field(name, kind))
    features = [QgsFeature(fields) for _ in rows]
    for feature, row in zip(features, rows):
        feature.setAttributes([_cell(row.get(name)) for name in kinds])
    no_crs = QgsCoordinateReferenceSystem()
    return sinks.write("METRICS", fields, QgsWkbTypes.Type.NoGeometry, no_crs, features)


def _metric_rows(part: PartFit) -> list[dict[str, Any]]:
    """The first row has the stated errors, which for `auto` include the making of the choice."""
    first: dict[str, Any] = {"part": part.space, "method": part.method, "in_use": 1}
    errors = {"cv": part.cross_validated_error, "fit": part.fit_error, "check": part.check_error}
    for figure in ("rmse", "mean_length", "worst"):
        for kind, error in errors.items():
            name = f"{kind}_{figure.partition('_')[0]}"
            first[name] = getattr(error, figure) if error else math.nan
    for kind, error in errors.items():
        first[f"{kind}_points"] = error.count if error else 0
        for index, axis in enumerate(part.axes):
            first[f"{kind}_rmse_{axis.lower()}"] = (
                float(error.axis_rmse[index]) if error else math.nan
            )
    first["cv_rmse_with_blunders"] = getattr(part.error_with_blunders, "rmse", math.nan)
    first["note"] = part.reason
    others = (
        {
            "part": part.space,
            "method": row.method,
            "in_use": 0,
            "cv_rmse": float(row.cross_validated),
            "fit_rmse": float(row.fit),
            "check_rmse": float(row.check),
            "cv_mean": float(row.mean_cross_validated),
            "note": row.left_out,
        }
        for row in part.ranking
        if row.method != part.method
    )
    return [first, *others]


def _cell(value: Any) -> Any:
    return None if isinstance(value, float) and math.isnan(value) else value
