"""What the algorithms that apply a model share."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingParameterBoolean,
)

from ..layers.carried_style import CarriedStyle
from ..layers.outcomes import Outcome
from ..layers.transform_texts import switches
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

    def report(self, outcome: Outcome, feedback: QgsProcessingFeedback) -> None:
        for text in (outcome.summary, *outcome.notes):
            feedback.pushInfo(text)
        for text in outcome.warnings:
            feedback.pushWarning(text)

    def load_as(
        self,
        context: QgsProcessingContext,
        asked: str,
        written: str,
        style: CarriedStyle,
        outcome: Outcome,
    ) -> None:
        """Where the layer `asked` for is to be loaded, the one `written` is, in the input's style."""
        layers = context.layersToLoadOnCompletion()
        if asked != written and asked in layers:
            layers[written] = layers.pop(asked)
            context.setLayersToLoadOnCompletion(layers)
        crs, look = outcome.crs, outcome.keeps_look
        style_on_load(context, written, lambda layer: style.apply(layer, crs, look))
