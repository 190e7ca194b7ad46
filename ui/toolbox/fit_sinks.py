"""A fit's output layers. An old file is replaced only by a finished one, and an input never."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureSink,
    QgsFields,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorFileWriter,
    QgsWkbTypes,
)

from ...core.errors import OutputError
from ...core.tables import inert
from ..layers.vector_outputs import Destination
from ..translation import tr
from .base import Algorithm, Parameters
from .scratch import ScratchOutput

_NOT_A_FILE = re.compile(r"(?!ogr:)\w{2,}:")  # memory:, postgres: and the like


@dataclass(frozen=True)
class Sinks:
    algorithm: Algorithm
    parameters: Parameters
    context: QgsProcessingContext

    def inputs(self) -> list[str]:
        """The input layers' files, as 'file' or 'file|layername=table'."""
        found = []
        for name in ("SOURCE", "TARGET", "INPUT"):
            given = self.parameters.get(name)
            if isinstance(given, QgsProcessingFeatureSourceDefinition):
                given = given.source
            if given and (
                layer := self.algorithm.parameterAsVectorLayer({name: given}, name, self.context)
            ):
                parts = QgsProviderRegistry.instance().decodeUri(
                    layer.providerType(), layer.source()
                )
                path, table = parts.get("path"), parts.get("layerName")
                found += [f"{path}|layername={table}" if table else path] * bool(path)
        return found

    def check_apart(self, names: Sequence[str]) -> None:
        """A later output would replace an earlier one."""
        files = [text for text in map(self.asked, names) if text and not _is_scratch(text)]
        if twice := next((file for file in files if files.count(file) > 1), ""):
            raise OutputError(tr("{} is given for two outputs. Each needs its own.").format(twice))

    def write(
        self,
        name: str,
        fields: QgsFields,
        kind: QgsWkbTypes.Type,
        crs: QgsCoordinateReferenceSystem,
        features: Iterable[QgsFeature],
    ) -> str:
        """Returns the output's id."""
        text = self.asked(name)
        if _is_scratch(text):
            scratch = ScratchOutput(self.algorithm, name, self.parameters[name], self.context)
            _fill(scratch(fields, kind, crs), list(features), name)
            return scratch.layer_id
        where = Destination.of(text)
        if not QgsVectorFileWriter.driverForExtension(suffix := where.path.suffix):
            raise OutputError(tr("No vector format ends in '{}'. Use .gpkg.").format(suffix))
        drafting, table, written = where.drafting(self.inputs())
        with drafting as draft:
            sink, _ = QgsProcessingUtils.createFeatureSink(
                str(draft), self.context, fields, kind, crs, {"layerName": table}
            )
            _fill(sink, _for_format(features, where.path), name)
            del sink  # closes the file
        given = self.parameters[name]
        if isinstance(given, QgsProcessingOutputLayerDefinition) and given.destinationProject:
            title = given.destinationName or self.algorithm.parameterDefinition(name).description()
            details = QgsProcessingContext.LayerDetails(title, given.destinationProject, name)
            self.context.addLayerToLoadOnCompletion(written, details)
        return written

    def asked(self, name: str) -> str:
        """Where the output is to go; empty where it is not wanted."""
        given = self.parameters.get(name)
        given = given.sink if isinstance(given, QgsProcessingOutputLayerDefinition) else given
        return str(self.algorithm.parameterAsString({name: given}, name, self.context))


def _is_scratch(text: str) -> bool:
    return text == QgsProcessing.TEMPORARY_OUTPUT or bool(_NOT_A_FILE.match(text))


def _for_format(features: Iterable[QgsFeature], path: Path) -> list[QgsFeature]:
    features = list(features)
    for feature in features if path.suffix.lower() == ".csv" else ():
        feature.setAttributes([inert(v) if isinstance(v, str) else v for v in feature.attributes()])
    return features


def _fill(sink: QgsFeatureSink, features: Sequence[QgsFeature], name: str) -> None:
    if not sink.addFeatures(features, QgsFeatureSink.Flag.FastInsert):
        raise OutputError(tr("Can't write {}: {}").format(name, sink.lastError()))
