"""`datumfit:importpoints`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import (
    QgsApplication,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFile,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsProcessingUtils,
)

from ...core.errors import InputError, OutputError
from ...core.pointfiles import options as choices
from ...core.progress import Progress
from ..layers.crs import wkt_of
from ..layers.points.point_file_texts import point_file_filter, reading_texts, role_labels
from ..translation import tr
from .base import Algorithm, Parameters, choice, progress_of
from .scratch import ScratchOutput

if TYPE_CHECKING:
    from ...core.pointfiles.reading import FieldPoints

_CHOICES = {
    "form": choices.FORMS,
    "axis_order": choices.AXIS_ORDERS,
    "angles": choices.ANGLES,
    "separator": ("auto", *choices.SEPARATORS),
    "decimal_mark": choices.DECIMAL_MARKS,
}


class ImportPoints(Algorithm):
    group_id = "points"

    def name(self) -> str:
        return "importpoints"

    def displayName(self) -> str:
        return tr("Import point file")

    def shortHelpString(self) -> str:
        return tr(
            "Reads CASS, PNEZD, PENZD, CSV, spreadsheets and Georeferencer points into a layer "
            "with the fields name, code and height. A table with two systems gives two layers.\n"
            "Where the file can be read in more than one way, as with headings X and Y or packed "
            "angles, the run stops and names the choice to make. Lines that are not read as "
            "points are listed in the log."
        )

    def initAlgorithm(self, configuration: Parameters | None = None) -> None:
        texts = reading_texts()
        label, help = texts["file"]
        self.add(QgsProcessingParameterFile("INPUT", label, fileFilter=point_file_filter()), help)
        for name, ids in _CHOICES.items():
            label, help = texts[name]
            rare = name in ("separator", "decimal_mark")
            self.add(choice(name.upper(), label, ids, "auto"), help, rare)
        for name, kind, more, rare in (
            ("crs", QgsProcessingParameterCrs, {"optional": True}, False),
            ("target_crs", QgsProcessingParameterCrs, {"optional": True}, False),
            ("encoding", QgsProcessingParameterString, {"defaultValue": "UTF-8"}, False),
            ("match_zone_prefix", QgsProcessingParameterBoolean, {"defaultValue": False}, True),
            ("sheet", QgsProcessingParameterString, {"optional": True}, True),
            ("skip_lines", QgsProcessingParameterNumber, {"defaultValue": 0, "minValue": 0}, True),
        ):
            self.add(kind(name.upper(), texts[name][0], **more), texts[name][1], rare)
        for role, label in role_labels().items():
            column = QgsProcessingParameterString(
                f"{role.upper()}_COLUMN", tr("{} column").format(label), optional=True
            )
            self.add(column, tr("Its heading, or its number from 1. 0 is no column."), True)
        points = QgsProcessing.SourceType.TypeVectorPoint
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", tr("Points"), points),
            tr("A temporary layer that joins the project is kept in the QGIS profile's folder."),
        )
        self.add(
            QgsProcessingParameterFeatureSink(
                "TARGET_OUTPUT", tr("Target points"), points, optional=True
            ),
            tr("Written only where the table holds two systems."),
        )
        self.addOutput(QgsProcessingOutputNumber("POINTS", tr("Points read")))
        self.addOutput(QgsProcessingOutputString("NOTES", tr("What was left out")))

    def execute(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        from ...core.pointfiles.reading import read_points

        file, progress = self.parameterAsFile(parameters, "INPUT", context), progress_of(feedback)
        read = read_points(file, self._options(parameters, context), progress.between(0, 0.4))
        notes, stem = list(read.notes), Path(file).stem
        layers = {"OUTPUT": (read.points, f"{stem} source" if read.target else stem)}
        if read.target and parameters.get("TARGET_OUTPUT"):
            layers["TARGET_OUTPUT"] = read.target, f"{stem} target"
        elif read.target:
            notes.append(
                tr("The table's second system was not saved: give the target points an output.")
            )
        asked = {key: self.parameterAsOutputLayer(parameters, key, context) for key in layers}
        if len(set(asked.values())) < len(asked) and not asked["OUTPUT"].startswith("memory:"):
            raise OutputError(tr("The points and the target points need an output each."))
        outputs: Parameters = {"POINTS": len(read.points.names)}
        for step, (key, (points, name)) in enumerate(layers.items()):
            stage = progress.between(0.4, 1).step(step, len(layers))
            output = ScratchOutput(self, key, asked[key], context)
            outputs[key] = _save(points, name, output, file, stage, notes)
        feedback.pushInfo(read.reading)
        for note in notes:
            feedback.pushWarning(note)
        return {**outputs, "NOTES": "\n".join(notes)}

    def _options(
        self, parameters: Parameters, context: QgsProcessingContext
    ) -> choices.ReadOptions:
        def text(name: str) -> str:
            return self.parameterAsString(parameters, name.upper(), context).strip()

        def crs(name: str) -> str | None:
            given, wkt = (
                parameters.get(name),
                wkt_of(self.parameterAsCrs(parameters, name, context)),
            )
            if isinstance(given, str) and given and not wkt:
                raise InputError(tr("{} is not a CRS that QGIS knows: {}").format(name, given))
            return wkt

        columns = {role: text(f"{role}_column") for role in choices.COLUMN_ROLES}
        return choices.ReadOptions(
            **{name: text(name) for name in (*_CHOICES, "encoding", "sheet")},
            skip_lines=self.parameterAsInt(parameters, "SKIP_LINES", context),
            columns={role: column for role, column in columns.items() if column},
            crs=crs("CRS"),
            target_crs=crs("TARGET_CRS"),
            match_zone_prefix=self.parameterAsBoolean(parameters, "MATCH_ZONE_PREFIX", context),
        )


def _save(
    points: FieldPoints,
    name: str,
    asked: ScratchOutput,
    file: str,
    progress: Progress,
    notes: list[str],
) -> str:
    from ..layers.points.field_points import free_path, save_layer
    from ..layers.vector_outputs import Destination

    text, loading = str(asked.value), asked.context.layersToLoadOnCompletion()
    destination = None if text.startswith("memory:") else Destination.of(text)
    temporary = Path(QgsProcessingUtils.tempFolder())
    if text in loading and (destination is None or temporary in destination.path.parents):
        # A scratch layer would be empty, and a temporary file gone, when the project is reopened.
        folder = Path(QgsApplication.qgisSettingsDirPath()) / "datumfit" / "points"
        folder.mkdir(parents=True, exist_ok=True)
        destination = Destination(free_path(folder, name))
    output = save_layer(points, name, destination or asked, file, progress)
    notes += output.notes
    written = output.uri or asked.layer_id
    if text in loading:
        details = loading.pop(text)
        details.name, details.forceName = name, True
        asked.context.setLayersToLoadOnCompletion({**loading, written: details})
    return written
