"""`datumfit:surfacemap`."""

from __future__ import annotations

from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterExtent,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterVectorDestination,
)

from ...core.errors import OutputError
from ..translation import tr
from .base import Algorithm, Parameters, choice, progress_of
from .styling import style_on_load

if TYPE_CHECKING:
    from ...core.maps.surfaces import Cells, Surfaces
    from ...core.progress import Progress


class SurfaceMap(Algorithm):
    def name(self) -> str:
        return "surfacemap"

    def displayName(self) -> str:
        return tr("Map the correction and the uncertainty")

    def shortHelpString(self) -> str:
        return tr(
            "Draws a model as rasters in its source CRS, with values in metres.\n"
            "The correction shows the distortion that the model has learned; for heights, the "
            "whole surface from source to target, with contours.\n"
            "The uncertainty is the radius that holds 95% of the errors. Where it is dark, another "
            "control point helps most.\n"
            "A map may have 25 million cells."
        )

    def initAlgorithm(self, configuration: Parameters | None = None) -> None:
        self.add_model_input()
        self.add(
            choice("SHOW", tr("Surface"), ("auto", "correction", "shift"), "auto"),
            tr(
                "'shift' is the whole of target minus source, and 'correction' what is left of it "
                "after the low-order trend. 'auto' is the shift for heights and where the trend is "
                "all there is, else the correction."
            ),
        )
        self.add(
            QgsProcessingParameterExtent("EXTENT", tr("Extent"), optional=True),
            tr("Unless set, the control area and its surroundings."),
        )
        for name, label, help in (
            (
                "CELL_SIZE",
                tr("Cell size (m)"),
                tr("Unless set, a round size that suits the points."),
            ),
            ("INTERVAL", tr("Contour interval (m)"), tr("Unless set, about 15 levels.")),
        ):
            kind = QgsProcessingParameterNumber.Type.Double
            self.add(QgsProcessingParameterNumber(name, label, kind, None, True, 0), help)
        self.add(
            QgsProcessingParameterRasterDestination("CORRECTION", tr("Correction"), None, True),
            tr("A GeoTIFF: the length and each component for positions, and dH for heights."),
        )
        self.add(
            QgsProcessingParameterRasterDestination("UNCERTAINTY", tr("Uncertainty"), None, True),
            tr("A GeoTIFF of the 95% radius, with a band each for positions and heights."),
        )
        lines = QgsProcessing.SourceType.TypeVectorLine
        self.add(
            QgsProcessingParameterVectorDestination("CONTOURS", tr("Contours"), lines, None, True),
            tr("Of the height surface, within the control area. A horizontal model has none."),
        )

    def execute(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        from ...core.maps.surfaces import Surfaces
        from ...core.model import load_model
        from ...core.problem import SPACE_NAMES
        from ..layers.maps import surface_styles
        from ..layers.maps.surface_files import write_surface
        from ..layers.output_files import output_file

        model_path = self.parameterAsFile(parameters, "MODEL", context)
        show = self.parameterAsEnumString(parameters, "SHOW", context)
        surfaces, progress = Surfaces(load_model(model_path), show), progress_of(feedback)
        cells = self._cells(surfaces, parameters, context)
        paths = self._paths(surfaces, parameters, context, feedback)
        radii = [f"95% radius, {SPACE_NAMES[part.space]} (m)" for part in surfaces.uncertain_parts]
        rasters = {
            "CORRECTION": (surfaces.corrections, surfaces.band_names, surface_styles.style_surface),
            "UNCERTAINTY": (surfaces.radii, radii, surface_styles.style_uncertainty),
        }
        with ExitStack() as drafts:  # no old file goes before every new one is ready
            for index, (name, path) in enumerate(paths.items()):
                step = progress.step(index, len(paths))
                if name == "CONTOURS":
                    interval = self.parameterAsDouble(parameters, "INTERVAL", context)
                    _draft_contours(drafts, path, surfaces, cells, interval, step, model_path)
                    style_on_load(context, path, surface_styles.style_contours)
                    continue
                measure, names, style = rasters[name]
                draft = drafts.enter_context(output_file(Path(path), [model_path]))
                write_surface(draft, surfaces, cells, measure, names, step)
                style_on_load(context, path, partial(style, values=measure(surfaces.samples)[:, 0]))
                feedback.pushInfo(tr("Bands of {}: {}.").format(draft.name, "; ".join(names)))
            progress(1)
        return dict(paths)

    def _cells(
        self, surfaces: Surfaces, parameters: Parameters, context: QgsProcessingContext
    ) -> Cells:
        from ..layers.maps.residuals import sheet_crs

        box = None
        if parameters.get("EXTENT"):
            extent = self.parameterAsExtent(
                parameters, "EXTENT", context, sheet_crs(surfaces.sheet)
            )
            box = extent.xMinimum(), extent.yMinimum(), extent.xMaximum(), extent.yMaximum()
        return surfaces.cells(box, self.parameterAsDouble(parameters, "CELL_SIZE", context))

    def _paths(
        self,
        surfaces: Surfaces,
        parameters: Parameters,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> dict[str, str]:
        """Of the outputs that are asked for and that this model has. No other is loaded."""
        asked = [name for name in ("CORRECTION", "UNCERTAINTY", "CONTOURS") if parameters.get(name)]
        if not asked:
            raise OutputError(tr("Choose an output: CORRECTION, UNCERTAINTY or CONTOURS."))
        if "UNCERTAINTY" in asked and not surfaces.uncertain_parts:
            asked.remove("UNCERTAINTY")
            feedback.pushWarning(tr("The fit has no redundancy, so its uncertainty is unknown."))
        if "CONTOURS" in asked and surfaces.model.job == "horizontal":
            asked.remove("CONTOURS")
            feedback.pushInfo(tr("A horizontal model has no height surface, so no contours."))
        paths = {name: self.parameterAsOutputLayer(parameters, name, context) for name in asked}
        if len({Path(path).resolve() for path in paths.values()}) < len(paths):
            raise OutputError(tr("Two outputs have the same file. Give each its own."))
        for name, path in paths.items():
            if name != "CONTOURS" and Path(path).suffix.lower() not in (".tif", ".tiff"):
                raise OutputError(tr("The rasters are GeoTIFFs: end {} in .tif.").format(path))
        return paths


def _draft_contours(
    drafts: ExitStack,
    path: str,
    surfaces: Surfaces,
    cells: Cells,
    interval: float,
    progress: Progress,
    model_path: str,
) -> None:
    import numpy as np
    from qgis.core import QgsRectangle, QgsWkbTypes

    from ..layers.maps.residuals import sheet_crs
    from ..layers.maps.surface_files import contour_fields, contours
    from ..layers.vector_outputs import Destination, VectorOutput
    from ..layers.vector_sources import VectorSource

    lines, crs = contours(surfaces, cells, interval, progress), sheet_crs(surfaces.sheet)
    kind = QgsWkbTypes.Type.LineString
    source = VectorSource(
        "", lambda: lines, contour_fields(), kind, crs, QgsRectangle(), len(lines)
    )
    output = VectorOutput(Destination.of(path), source, [], crs)
    drafts.enter_context(output.opened([model_path]))
    if lines:
        output.add(lines, np.arange(len(lines)) + 1, [], np.zeros(len(lines), dtype=bool))
