"""The parameters that say where the common points are, for the fits and the studies."""

from __future__ import annotations

from typing import TYPE_CHECKING

from qgis.core import (
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
)

from ...core.catalogue import Job
from ...core.errors import InputError
from ...core.progress import Progress
from ..layers.crs import wkt_of
from ..layers.points.point_choices import HEIGHT_UNITS, PointChoices, SideChoices, tips
from ..layers.points.point_table import PointTable
from ..translation import tr
from .base import Algorithm, Parameters, choice

if TYPE_CHECKING:
    from ...core.points import CommonPoints


class PointsAlgorithm(Algorithm):
    """An algorithm that starts from common points."""

    job: Job

    def add_points(self) -> None:
        if self.job == "height":
            self._add_bench_marks()
        else:
            self._add_two_sides()
        self._add_field("CHECK", tr("Field that marks check points"), "check")
        self._add_field("ROLE", tr("Role field"), "role", advanced=True)
        if self.job == "spatial":
            self._add_field("HEIGHT_ROLE", tr("Role field for heights"), "role", advanced=True)

    def _add_bench_marks(self) -> None:
        self._add_layer("INPUT", tr("Points with both heights"), tips()["bench_marks"])
        self._add_field("ID", tr("Name field"), "own_name")
        self._add_field("SOURCE_HEIGHT", tr("Source height field"), "z")
        self._add_field("TARGET_HEIGHT", tr("Target height field"), "z")
        self._add_position("", tr("Position"), "INPUT")
        self._add_field("SIGMA", tr("Sigma field (m)"), "sigma", advanced=True)
        self._add_unit("SOURCE_", tr("Source"))
        self._add_unit("TARGET_", tr("Target"))

    def _add_two_sides(self) -> None:
        sides = (("SOURCE", tr("Source")), ("TARGET", tr("Target")))
        for layer, side in sides:
            label = tr("{} points").format(side)
            self._add_layer(layer, label, tips()[layer.lower()], optional=layer == "TARGET")
            self._add_field(f"{layer}_ID", tr("{} name field").format(side), "name", layer)
            if self.job == "spatial":
                self._add_field(f"{layer}_HEIGHT", tr("{} height field").format(side), "z", layer)
        for layer, side in sides:
            # Without a target layer, the target's x and y are fields of the source layer.
            self._add_position(f"{layer}_", side, "SOURCE")
            self._add_field(
                f"{layer}_SIGMA", tr("{} sigma field (m)").format(side), "sigma", layer, True
            )
            if self.job == "spatial":
                label = tr("{} height sigma field (m)").format(side)
                self._add_field(f"{layer}_HEIGHT_SIGMA", label, "height_sigma", layer, True)
                self._add_unit(f"{layer}_", side)
        if self.job == "spatial":
            label = tr("Target: height field of the source layer")
            self._add_field("TARGET_Z", label, "target_z", advanced=True)

    def _add_layer(self, name: str, label: str, help: str, optional: bool = False) -> None:
        # Any table is let in: its coordinates may be in fields, and a refusal should say why.
        kinds = [QgsProcessing.SourceType.TypeVector]
        self.add(QgsProcessingParameterFeatureSource(name, label, kinds, optional=optional), help)

    def _add_field(
        self, name: str, label: str, tip: str, layer: str = "", advanced: bool = False
    ) -> None:
        layer = layer or ("INPUT" if self.job == "height" else "SOURCE")
        field = QgsProcessingParameterField(name, label, None, layer, optional=True)
        self.add(field, tips()[tip], advanced)

    def _add_position(self, prefix: str, side: str, layer: str) -> None:
        self._add_field(f"{prefix}X", tr("{}: x (east) field").format(side), "xy", layer, True)
        self._add_field(f"{prefix}Y", tr("{}: y (north) field").format(side), "xy", layer, True)
        crs = QgsProcessingParameterCrs(f"{prefix}CRS", tr("{}: CRS").format(side), optional=True)
        self.add(crs, tips()["crs"], True)
        for name, label, tip in (
            ("NO_CRS", tr("{}: no CRS (a local grid)"), "no_crs"),
            ("SWAP", tr("{}: swap x and y"), "swap"),
        ):
            flag = QgsProcessingParameterBoolean(prefix + name, label.format(side), False)
            self.add(flag, tips()[tip], True)

    def _add_unit(self, prefix: str, side: str) -> None:
        unit = choice(f"{prefix}HEIGHT_UNIT", tr("{}: height unit").format(side), HEIGHT_UNITS)
        self.add(unit, tips()["height_unit"], True)

    def read_points(
        self,
        parameters: Parameters,
        context: QgsProcessingContext,
        progress: Progress,
        check_share: float = 0.0,
        seed: int = 0,
    ) -> CommonPoints:
        from ..layers.points.common_points import read_common_points

        def text(name: str) -> str:
            known = self.parameterDefinition(name) is not None
            return self.parameterAsString(parameters, name, context) if known else ""

        def table(name: str) -> PointTable | None:
            source = self.parameterAsSource(parameters, name, context)
            if source is None and (name != "TARGET" or parameters.get(name)):
                raise InputError(self.invalidSourceError(parameters, name))
            return None if source is None else PointTable.of_source(source)

        def side(prefix: str, heights: str) -> SideChoices:
            return SideChoices(
                name=text(f"{prefix}ID"),
                x=text(f"{prefix}X"),
                y=text(f"{prefix}Y"),
                z=text(f"{heights}HEIGHT") or text(f"{prefix}Z"),
                sigma=text(f"{prefix}SIGMA"),
                height_sigma=text(f"{prefix}HEIGHT_SIGMA"),
                crs=self._crs(prefix, parameters, context),
                swap=self.parameterAsBoolean(parameters, f"{prefix}SWAP", context),
                height_unit=text(f"{heights}HEIGHT_UNIT"),
            )

        alone = self.job == "height"
        choices = PointChoices(
            self.job,
            table("INPUT" if alone else "SOURCE"),  # type: ignore[arg-type]
            None if alone else table("TARGET"),
            side("" if alone else "SOURCE_", "SOURCE_"),
            side("TARGET_", "TARGET_"),
            text("ROLE"),
            text("HEIGHT_ROLE"),
            text("CHECK"),
            check_share=check_share,
            seed=seed,
        )
        return read_common_points(choices, progress)

    def _crs(
        self, prefix: str, parameters: Parameters, context: QgsProcessingContext
    ) -> str | None:
        name = f"{prefix}CRS"
        given, wkt = parameters.get(name), wkt_of(self.parameterAsCrs(parameters, name, context))
        if self.parameterAsBoolean(parameters, f"{prefix}NO_CRS", context):
            if wkt:
                raise InputError(tr("Give {0}CRS or {0}NO_CRS, not both.").format(prefix))
            return ""
        if isinstance(given, str) and given and not wkt:
            raise InputError(tr("{} is not a CRS that QGIS knows: {}").format(name, given))
        return wkt


def log_table(feedback: QgsProcessingFeedback, text: str) -> None:
    """The console style has a fixed pitch. Line by line, since the log window joins lines."""
    for line in text.splitlines():
        feedback.pushConsoleInfo(line)
