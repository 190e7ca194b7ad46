"""An algorithm's output as a scratch layer, or through another of QGIS's own sinks."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeatureSink,
    QgsFields,
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsWkbTypes,
)


@dataclass
class ScratchOutput:
    """Call it for the sink. Afterwards it has its `layer_id`."""

    algorithm: QgsProcessingAlgorithm
    name: str
    value: object  # the parameter's
    context: QgsProcessingContext
    layer_id: str = ""

    def __call__(
        self, fields: QgsFields, kind: QgsWkbTypes.Type, crs: QgsCoordinateReferenceSystem
    ) -> QgsFeatureSink:
        sink, self.layer_id = self.algorithm.parameterAsSink(
            {self.name: self.value}, self.name, self.context, fields, kind, crs
        )
        layer = self.context.getMapLayer(self.layer_id)
        if layer is not None and not crs.isValid():  # QGIS 3.22 would call it WGS 84
            layer.setCrs(crs)
        return sink
