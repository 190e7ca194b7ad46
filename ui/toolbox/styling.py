"""Styles an algorithm's output once QGIS has loaded it."""

from __future__ import annotations

from collections.abc import Callable

from qgis.core import (
    QgsMapLayer,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsProcessingLayerPostProcessorInterface,
)
from qgis.PyQt import sip

# QGIS keeps only the C++ half, which without the Python half silently does nothing.
_waiting: list[_Styler] = []


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: Callable[[QgsMapLayer], object]) -> None:
        super().__init__()
        self._style: Callable[[QgsMapLayer], object] | None = style

    def postProcessLayer(
        self, layer: QgsMapLayer, context: QgsProcessingContext, feedback: QgsProcessingFeedback
    ) -> None:
        style, self._style = self._style, None  # it may hold a whole fit
        if style is not None:
            style(layer)
            layer.triggerRepaint()


def style_on_load(
    context: QgsProcessingContext, destination_id: str, style: Callable[[QgsMapLayer], object]
) -> None:
    """`style(layer)` runs on the main thread, and only if that output is to be loaded."""
    if destination_id and context.willLoadLayerOnCompletion(destination_id):
        _waiting[:] = [styler for styler in _waiting if not sip.isdeleted(styler)]
        _waiting.append(styler := _Styler(style))
        context.layerToLoadOnCompletionDetails(destination_id).setPostProcessor(styler)
