"""`datumfit:exportpoints`."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
)

from ...core.errors import InputError
from ...core.pointfiles import options as choices
from ..layers.points.point_file_texts import writing_texts
from ..layers.points.point_table import PointTable
from ..translation import tr
from .base import Algorithm, Parameters, choice, progress_of

_CHOICES = {
    "form": choices.OUTPUT_FORMS,
    "axis_order": choices.AXIS_ORDERS,
    "zone_prefix": choices.ZONE_PREFIXES,
    "angles": choices.ANGLES[1:],
}
_NUMBERS = {"zone": 120, "decimals": 8}  # with their largest values


class ExportPoints(Algorithm):
    group_id = "points"

    def name(self) -> str:
        return "exportpoints"

    def displayName(self) -> str:
        return tr("Export point file")

    def shortHelpString(self) -> str:
        return tr(
            "Writes a point layer for the field, as CASS, PNEZD, PENZD or CSV. Fields called name "
            "and code are used unless others are chosen.\n"
            "A missing height stays empty. A name that the form or the encoding can't hold is "
            "refused, never changed."
        )

    def initAlgorithm(self, configuration: Parameters | None = None) -> None:
        texts, defaults = writing_texts(), choices.WriteOptions()
        label, help = texts["layer"]
        points = [QgsProcessing.SourceType.TypeVectorPoint]
        self.add(QgsProcessingParameterFeatureSource("INPUT", label, points), help)
        for name in ("name", "code", "height"):
            label, help = texts[name]
            key = f"{name.upper()}_FIELD"
            self.add(QgsProcessingParameterField(key, label, None, "INPUT", optional=True), help)
        for name in ("form", "axis_order", "zone_prefix", "zone", "decimals", "angles", "encoding"):
            (label, help), key, default = texts[name], name.upper(), getattr(defaults, name)
            if name in _CHOICES:
                self.add(choice(key, label, _CHOICES[name], default), help)
            elif name in _NUMBERS:
                limits = {"defaultValue": default, "minValue": 0, "maxValue": _NUMBERS[name]}
                self.add(QgsProcessingParameterNumber(key, label, **limits), help)
            else:
                self.add(QgsProcessingParameterString(key, label, default), help)
        label, help = texts["file"]
        endings = "Text (*.txt);;CSV (*.csv);;CASS (*.dat)"
        self.add(QgsProcessingParameterFileDestination("OUTPUT", label, endings), help)
        self.addOutput(QgsProcessingOutputNumber("POINTS", tr("Points written")))

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """All that touches the layer, before the run leaves its thread."""
        from ..layers.vector_sources import VectorSource

        given = parameters.get("INPUT")
        if isinstance(given, QgsProcessingFeatureSourceDefinition):
            given = given.source
        layer = self.parameterAsVectorLayer({"INPUT": given}, "INPUT", context)
        readable = layer is not None and layer.isValid() and layer.isSpatial()
        self._file = VectorSource.of(layer).path if readable else ""
        return True

    def execute(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        from ..layers.points.field_points import PointExport

        if (source := self.parameterAsSource(parameters, "INPUT", context)) is None:
            raise InputError(self.invalidSourceError(parameters, "INPUT"))

        def text(name: str) -> str:
            return self.parameterAsString(parameters, name.upper(), context)

        def field(name: str) -> str:
            return text(f"{name}_field") or name * (source.fields().lookupField(name) >= 0)

        chosen: Parameters = {name: text(name) for name in (*_CHOICES, "encoding")}
        for name in _NUMBERS:
            chosen[name] = self.parameterAsInt(parameters, name.upper(), context)
        options = choices.WriteOptions(**chosen)
        fields = field("name"), field("code"), text("height_field")
        export = PointExport(PointTable.of_source(source), self._file, *fields)
        path = self.parameterAsFileOutput(parameters, "OUTPUT", context)
        count, notes = export.write(Path(path), options, progress_of(feedback))
        if not export.name:
            notes.append(tr("No name field was chosen, so the points are numbered."))
        for note in notes:
            feedback.pushWarning(note)
        return {"OUTPUT": path, "POINTS": count}
