"""`datumfit:transformraster`."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingOutputNumber,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
)

from ..layers.applying.outcomes import RESAMPLINGS, RasterOptions
from ..layers.applying.transform_texts import resampling_help
from ..translation import tr
from .base import Parameters, choice, progress_of
from .transform_base import TransformAlgorithm


class TransformRaster(TransformAlgorithm):
    def name(self) -> str:
        return "transformraster"

    def displayName(self) -> str:
        return tr("Transform raster layer")

    def shortHelpString(self) -> str:
        return tr(
            "A horizontal model warps the raster into the target CRS. A height model corrects a "
            "DEM's heights on its own grid. A spatial model does both.\n"
            "Bands, no-data, scale, offset and colour tables are kept. A raster on another datum, "
            "or far outside the control area, is refused with the likely cause."
        )

    def initAlgorithm(self, configuration: Parameters | None = None) -> None:
        number = QgsProcessingParameterNumber
        self.add(
            QgsProcessingParameterRasterLayer("INPUT", tr("Layer")), tr("It is never changed.")
        )
        self.add_model_input()
        self.add_switch("inverse")
        self.add(choice("RESAMPLING", tr("Resampling"), RESAMPLINGS, "auto"), resampling_help())
        self.add(
            number("PIXEL_SIZE", tr("Pixel size"), number.Type.Double, optional=True, minValue=0),
            tr(
                "In the target CRS's units. The grid then lies on its multiples, so that tiles "
                "join. By default the pixels keep their size on the ground."
            ),
            advanced=True,
        )
        self.add(
            number(
                "HEIGHT_BAND", tr("Height band"), number.Type.Integer, optional=True, minValue=0
            ),
            tr(
                "The band that holds heights, or 0 for none. By default a lone band of more than "
                "8 bits does."
            ),
            advanced=True,
        )
        self.add_switch("extrapolate", advanced=True)
        self.add_switch("ignore_crs", advanced=True)
        self.add(
            QgsProcessingParameterRasterDestination("OUTPUT", tr("Transformed")),
            tr("A GeoTIFF keeps everything. An old output is replaced only by a finished one."),
        )
        self.addOutput(QgsProcessingOutputNumber("OUTSIDE", tr("Share outside the control area")))
        self.addOutput(QgsProcessingOutputNumber("WARP_ERROR", tr("Worst warp error in pixels")))

    def read_layers(
        self, parameters: Parameters, context: QgsProcessingContext
    ) -> QgsMapLayer | None:
        from ..layers.applying.raster_sources import RasterSource

        layer = self.parameterAsRasterLayer(parameters, "INPUT", context)
        self._source = RasterSource.of(layer)
        return layer

    def execute(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        from ...core.model import load_model
        from ..layers.applying.rasters import transform_raster

        has_band = self.parameterAsString(parameters, "HEIGHT_BAND", context)
        options = RasterOptions(
            **self.switched(parameters, context),
            resampling=self.parameterAsEnumString(parameters, "RESAMPLING", context),
            pixel_size=self.parameterAsDouble(parameters, "PIXEL_SIZE", context) or None,
            height_band=self.parameterAsInt(parameters, "HEIGHT_BAND", context)
            if has_band
            else None,
        )
        model_path = self.parameterAsFile(parameters, "MODEL", context)
        asked = self.parameterAsOutputLayer(parameters, "OUTPUT", context)
        model, progress = load_model(model_path), progress_of(feedback)
        outcome = transform_raster(
            self._source, model, Path(asked), options, progress, [model_path]
        )
        self.hand_over(outcome, asked, outcome.uri, context, feedback)
        return {
            "OUTPUT": outcome.uri,
            "OUTSIDE": outcome.outside_share,
            "WARP_ERROR": outcome.warp_error,
        }
