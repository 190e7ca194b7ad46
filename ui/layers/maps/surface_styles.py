"""Plain QGIS styles for the surface maps."""

from __future__ import annotations

import math

import numpy as np
from qgis.core import (
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsPalLayerSettings,
    QgsRasterLayer,
    QgsRasterShader,
    QgsRuleBasedRenderer,
    QgsSingleBandPseudoColorRenderer,
    QgsVectorLayer,
    QgsVectorLayerSimpleLabeling,
)
from qgis.PyQt.QtGui import QColor

from ....core.maps.residual_map import round_number
from ....core.numerics import Array
from ...translation import tr
from . import symbols

# ColorBrewer's yellow to blue, and yellow to brown. Both are pale where the value is least.
SURFACE_COLOURS = ("#ffffd9", "#c7e9b4", "#7fcdbb", "#41b6c4", "#2c7fb8")
DOUBT_COLOURS = ("#ffffe5", "#fee391", "#fe9929", "#cc4c02", "#8c2d04")


def style_surface(layer: QgsRasterLayer, values: Array) -> None:
    """`values` are the first band's within the control area, which the colours span."""
    low, high = _range(values)
    if low < 0 < high and min(-low, high) > (high - low) / 5:
        _shade(layer, symbols.SIGNED_COLOURS, -max(-low, high), max(-low, high))
    else:
        _shade(layer, SURFACE_COLOURS, low, high)


def style_uncertainty(layer: QgsRasterLayer, values: Array) -> None:
    _shade(layer, DOUBT_COLOURS, *_range(values))


def style_contours(layer: QgsVectorLayer) -> None:
    root = symbols.rule()
    for label, major, width in ((tr("Contour (m)"), 0, 0.18), (tr("Every fifth"), 1, 0.45)):
        line = symbols.line(symbols.INK, width)
        root.appendChild(symbols.rule(label, f'"major" = {major}', line))
    layer.setRenderer(QgsRuleBasedRenderer(root))
    settings = symbols.labels('round("level", 6)')
    settings.placement = QgsPalLayerSettings.Placement.Line
    layer.setLabeling(QgsVectorLayerSimpleLabeling(settings))
    layer.setLabelsEnabled(True)


def _range(values: Array) -> tuple[float, float]:
    """Round numbers that hold all but the extremes, and at least a millimetre apart."""
    values = values[np.isfinite(values)]
    low, high = np.quantile(values, [0.002, 0.998]) if len(values) else (0.0, 0.0)
    step = round_number(max((high - low) / 10, 1e-3))
    first = math.floor(low / step)
    return first * step, max(math.ceil(high / step), first + 1) * step


def _shade(layer: QgsRasterLayer, colours: tuple[str, ...], low: float, high: float) -> None:
    shares = np.linspace(0, 1, len(colours)).tolist()
    stops = [QgsGradientStop(share, QColor(colour)) for share, colour in zip(shares, colours)]
    gradient = QgsGradientColorRamp(stops[0].color, stops[-1].color, False, stops[1:-1])
    ramp = QgsColorRampShader(low, high, gradient)
    values = [low + stop.offset * (high - low) for stop in stops]
    ramp.setColorRampItemList(
        [QgsColorRampShader.ColorRampItem(v, s.color, f"{v:.6g}") for v, s in zip(values, stops)]
    )
    legend = QgsColorRampLegendNodeSettings()
    legend.setMinimumLabel(f"≤ {low:.8g} m")
    legend.setMaximumLabel(f"≥ {high:.8g} m")
    ramp.setLegendSettings(legend)
    shader = QgsRasterShader(low, high)
    shader.setRasterShaderFunction(ramp)
    renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
    renderer.setClassificationMin(low)
    renderer.setClassificationMax(high)
    layer.setRenderer(renderer)
