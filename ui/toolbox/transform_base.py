"""What the algorithms that apply a model share."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingParameterBoolean,
)

from ...core.errors import DatumFitError
from ..layers.applying.carried_style import CarriedStyle
from ..layers.applying.outcomes import Outcome
from ..layers.applying.transform_texts import switches
from .base import Algorithm, Parameters
from .styling import style_on_load


class TransformAlgorithm(Algorithm):
    group_id = "apply"

    def add_switch(self, name: str, advanced: bool = False) -> None:
        label, help = switches()[name]
        self.add(QgsProcessingParameterBoolean(name.upper(), label, False), help, advanced)

    def switched(
        self, parameters: Parameters, context: QgsProcessingContext, *more: str
    ) -> dict[str, Any]:
        names = ("inverse", "extrapolate", "ignore_crs", *more)
        return {name: self.parameterAsBoolean(parameters, name.upper(), context) for name in names}

    def read_layers(
        self, parameters: Parameters, context: QgsProcessingContext
    ) -> QgsMapLayer | None:
        """Takes what `execute` needs from the layers, and gives the input."""
        raise NotImplementedError

    def prepareAlgorithm(
        self, parameters: Parameters, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> bool:
        """All that touches a layer, before the run leaves the layer's thread."""
        try:
            self._style = CarriedStyle(self.read_layers(parameters, context))
        except DatumFitError as error:
            raise QgsProcessingException(str(error)) from None
        return True

    def hand_over(
        self,
        outcome: Outcome,
        asked: str,
        written: str,
        context: QgsProcessingContext,
        feedback: QgsProcessingFeedback,
    ) -> None:
        """If the layer `asked` for is to be loaded, the one `written` is, in the input's style."""
        for text in (outcome.summary, *outcome.notes):
            feedback.pushInfo(text)
        for text in outcome.warnings:
            feedback.pushWarning(text)
        layers = context.layersToLoadOnCompletion()
        if asked != written and asked in layers:
            layers[written] = layers.pop(asked)
            context.setLayersToLoadOnCompletion(layers)
        style, crs, look = self._style, outcome.crs, outcome.keeps_look
        style_on_load(context, written, lambda layer: style.apply(layer, crs, look))
