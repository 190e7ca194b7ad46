"""What every algorithm shares. These modules load with QGIS: import numerics in `execute`."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFile,
)
from qgis.PyQt.QtGui import QIcon

from ...core.errors import DatumFitError
from ...core.progress import Progress
from ..requirements import missing_packages_text
from ..tasks import uncache_crss
from ..translation import tr

ICON = Path(__file__).parents[2] / "resources" / "icons" / "datumfit.svg"
MODEL_FILTER = "DatumFit model (*.json)"

Parameters = dict[str, Any]


class Algorithm(QgsProcessingAlgorithm):
    """A subclass gives `name`, `displayName`, `shortHelpString`, `initAlgorithm` and `execute`."""

    group_id = "fit"

    def createInstance(self) -> Algorithm:
        return type(self)()

    def groupId(self) -> str:
        return self.group_id

    def group(self) -> str:
        return {
            "fit": tr("Fit"),
            "apply": tr("Apply and export"),
            "points": tr("Point files"),
            "studies": tr("Studies"),
        }[self.group_id]

    def icon(self) -> QIcon:
        return QIcon(str(ICON))

    def canExecute(self) -> tuple[bool, str]:
        missing = missing_packages_text()
        return not missing, missing

    def execute(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        raise NotImplementedError

    def processAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> Parameters:
        if missing := missing_packages_text():
            raise QgsProcessingException(missing)
        try:
            return self.execute(parameters, context, feedback or QgsProcessingFeedback())
        except DatumFitError as error:
            raise QgsProcessingException(str(error)) from None
        finally:
            uncache_crss()

    def add(
        self, parameter: QgsProcessingParameterDefinition, help: str = "", advanced: bool = False
    ) -> None:
        parameter.setHelp(help)
        if advanced:
            parameter.setFlags(
                parameter.flags() | QgsProcessingParameterDefinition.Flag.FlagAdvanced
            )
        self.addParameter(parameter)

    def add_model_input(self) -> None:
        self.add(
            QgsProcessingParameterFile("MODEL", tr("Model file"), fileFilter=MODEL_FILTER),
            tr("A model saved by a fit."),
        )


def choice(
    name: str, label: str, ids: Iterable[str], default: str | None = None
) -> QgsProcessingParameterEnum:
    """A choice that is passed as its id, never as a list position. Optional without a default."""
    return QgsProcessingParameterEnum(
        name,
        label,
        list(ids),
        defaultValue=default,
        optional=default is None,
        usesStaticStrings=True,
    )


def progress_of(feedback: QgsProcessingFeedback) -> Progress:
    return Progress(lambda share: feedback.setProgress(100 * share), feedback.isCanceled)
