"""`datumfit:transformvector`."""

from __future__ import annotations

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterString,
    QgsVectorLayer,
)

from ..layers.applying.outcomes import JUNCTION_TOLERANCE, VectorOptions
from ..layers.applying.transform_texts import height_field_help
from ..translation import tr
from .base import Parameters, progress_of
from .scratch import ScratchOutput
from .transform_base import TransformAlgorithm


class TransformVector(TransformAlgorithm):
    def name(self) -> str:
        return "transformvector"

    def displayName(self) -> str:
        return tr("Transform vector layer")

    def shortHelpString(self) -> str:
        return tr(
            "Moves every vertex of a layer with a fitted model. Z, M, arcs, parts, attributes and "
            "feature ids are kept, and the output has the model's target CRS.\n"
            "A height model changes Z, or reads a height field and writes a new one.\n"
            "A layer in another CRS on the same datum is converted first. One on another datum, "
            "or far outside the control area, is refused with the likely cause."
        )

    def initAlgorithm(self, configuration: Parameters | None = None) -> None:
        any_geometry = QgsProcessing.SourceType.TypeVectorAnyGeometry
        self.add(
            QgsProcessingParameterFeatureSource("INPUT", tr("Layer"), [any_geometry]),
            tr("It is never changed."),
        )
        self.add_model_input()
        self.add_switch("inverse")
        self.add(
            QgsProcessingParameterField(
                "HEIGHT_FIELD", tr("Height field"), parentLayerParameterName="INPUT", optional=True
            ),
            height_field_help(),
        )
        for name in ("uncertainty", "area_change", "junctions"):
            self.add_switch(name)
        self.add(
            QgsProcessingParameterMultipleLayers(
                "NEIGHBOURS", tr("Adjoining layers"), any_geometry, optional=True
            ),
            tr("For T-junctions: other layers whose corners lie on this layer's edges."),
            advanced=True,
        )
        self.add(
            QgsProcessingParameterNumber(
                "JUNCTION_TOLERANCE",
                tr("T-junction tolerance (m)"),
                QgsProcessingParameterNumber.Type.Double,
                JUNCTION_TOLERANCE,
                minValue=1e-6,
                maxValue=1.0,
            ),
            tr("A corner this near to an edge lies on it."),
            advanced=True,
        )
        self.add(
            QgsProcessingParameterString("NEW_HEIGHT_FIELD", tr("New height field"), "new_height"),
            tr("The name of the field for the new heights."),
            advanced=True,
        )
        self.add_switch("extrapolate", advanced=True)
        self.add_switch("ignore_crs", advanced=True)
        self.add(
            QgsProcessingParameterFeatureSink("OUTPUT", tr("Transformed")),
            tr("A GeoPackage keeps everything. An old output is replaced only by a finished one."),
        )
        self.addOutput(QgsProcessingOutputNumber("FEATURES", tr("Features transformed")))
        self.addOutput(
            QgsProcessingOutputNumber("OUTSIDE", tr("Features outside the control area"))
        )

    def read_layers(
        self, parameters: Parameters, context: QgsProcessingContext
    ) -> QgsVectorLayer | None:
        from ..layers.vector_sources import VectorSource

        given, ids = parameters.get("INPUT"), None
        if isinstance(given, QgsProcessingFeatureSourceDefinition):  # a selection or a filter
            part = self.parameterAsSource(parameters, "INPUT", context)
            given, ids = given.source, None if part is None else part.allFeatureIds()
        layer = self.parameterAsVectorLayer({"INPUT": given}, "INPUT", context)
        self._source = VectorSource.of(layer, ids)
        neighbours = self.parameterAsLayerList(parameters, "NEIGHBOURS", context)
        self._neighbours = [VectorSource.of(each) for each in neighbours]
        return layer

    def execute(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        from ...core.model import load_model
        from ..layers.applying.vectors import junctions_among, transform_vector
        from ..layers.vector_outputs import Destination

        model_path = self.parameterAsFile(parameters, "MODEL", context)
        model, progress, junctions = load_model(model_path), progress_of(feedback), None
        options = VectorOptions(
            **self.switched(parameters, context, "uncertainty", "area_change"),
            height_field=self.parameterAsString(parameters, "HEIGHT_FIELD", context),
            new_height_field=self.parameterAsString(parameters, "NEW_HEIGHT_FIELD", context),
            junction_tolerance=self.parameterAsDouble(parameters, "JUNCTION_TOLERANCE", context),
        )
        asked = self.parameterAsOutputLayer(parameters, "OUTPUT", context)
        scratch = ScratchOutput(self, "OUTPUT", asked, context)
        destination = scratch if asked.startswith("memory:") else Destination.of(asked)
        if self.parameterAsBoolean(parameters, "JUNCTIONS", context):
            sources = [self._source, *self._neighbours]
            junctions = junctions_among(sources, model, options, progress.between(0, 0.2))
            progress = progress.between(0.2, 1)
        inputs = [model_path, *(each.uri for each in self._neighbours)]
        outcome = transform_vector(
            self._source, model, destination, options, progress, junctions, inputs
        )
        written = outcome.uri or scratch.layer_id
        self.hand_over(outcome, asked, written, context, feedback)
        return {"OUTPUT": written, "FEATURES": outcome.features, "OUTSIDE": outcome.outside}
