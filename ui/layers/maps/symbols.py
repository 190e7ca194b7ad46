"""The symbols, colours and lettering of the maps. All are plain QGIS ones."""

from __future__ import annotations

from qgis.core import (
    QgsArrowSymbolLayer,
    QgsFillSymbol,
    QgsFontMarkerSymbolLayer,
    QgsGeometryGeneratorSymbolLayer,
    QgsLineSymbol,
    QgsMarkerLineSymbolLayer,
    QgsMarkerSymbol,
    QgsPalLayerSettings,
    QgsProperty,
    QgsRuleBasedLabeling,
    QgsRuleBasedRenderer,
    QgsSymbol,
    QgsSymbolLayer,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QPointF
from qgis.PyQt.QtGui import QColor, QFont, QFontInfo

# Viridis, ColorBrewer's blue to red, and Okabe and Ito's vermilion: all safe for the colour-blind.
SIZE_COLOURS = ("#7ad151", "#22a884", "#2a788e", "#414487", "#440154")
SIGNED_COLOURS = ("#2166ac", "#67a9cf", "#d1e5f0", "#f7f7f7", "#fddbc7", "#ef8a62", "#b2182b")
ALARM = "#d55e00"
INK = "#222222"
MARK = "#6b6b6b"  # shows on white paper and in a dark theme's legend
GREY = "#999999"
CLEAR = "0,0,0,0"


def rule(
    label: str = "", condition: str = "", symbol: QgsSymbol | None = None
) -> QgsRuleBasedRenderer.Rule:
    """A clone: Python never learns when QGIS deletes a rule of its making, and writes into it."""
    return QgsRuleBasedRenderer.Rule(symbol, 0, 0, condition, label).clone()


def label_rule(
    title: str = "", condition: str = "", settings: QgsPalLayerSettings | None = None
) -> QgsRuleBasedLabeling.Rule:
    return QgsRuleBasedLabeling.Rule(settings, 0, 0, condition, title).clone()


def marker(
    shape: str, size: float, fill: str = CLEAR, stroke: str = MARK, width: float = 0.2
) -> QgsMarkerSymbol:
    properties = {"name": shape, "size": size, "color": fill, "outline_color": stroke}
    properties["outline_width"] = width
    return QgsMarkerSymbol.createSimple({key: str(value) for key, value in properties.items()})


def line(colour: str, width: float, style: str = "solid") -> QgsLineSymbol:
    return QgsLineSymbol.createSimple(
        {"color": colour, "width": str(width), "line_style": style, "capstyle": "flat"}
    )


def arrow(colour: str, width: float = 0.35) -> QgsLineSymbol:
    """Its tip is the end of the line, and its head shrinks on a short one."""
    layer = QgsArrowSymbolLayer()
    layer.setIsCurved(False)
    layer.setArrowStartWidth(width)
    layer.setArrowWidth(width)
    layer.setHeadLength(4.5 * width)
    layer.setHeadThickness(1.7 * width)
    layer.setSubSymbol(QgsFillSymbol.createSimple({"color": colour, "outline_style": "no"}))
    symbol = QgsLineSymbol()
    symbol.changeSymbolLayer(0, layer)
    return symbol


def broken_arrow(colour: str) -> QgsLineSymbol:
    symbol, head = (
        line(colour, 0.35, "dash"),
        QgsMarkerLineSymbolLayer.create({"placement": "lastvertex"}),
    )
    head.setSubSymbol(marker("arrowhead", 2.2, stroke=colour, width=0.35))
    symbol.appendSymbolLayer(head)
    return symbol


def drawing(expression: str, symbol: QgsSymbol) -> QgsMarkerSymbol:
    """Nothing but a generated line. A stroke stands in for it in the legend."""
    whole = marker("line", 4.0, width=0.4)
    whole.setAngle(90)
    _enable(whole.symbolLayer(0), "$id IS NULL")
    whole.appendSymbolLayer(generated(expression, symbol))
    return whole


def generated(expression: str, symbol: QgsSymbol) -> QgsSymbolLayer:
    """Draws `symbol` on a geometry that is worked out in the layer's CRS."""
    # A legend has no feature. There a line would stretch across the panel and hide the text.
    expression = f"if($id IS NULL, $geometry, {expression})"
    layer = QgsGeometryGeneratorSymbolLayer.create({"geometryModifier": expression})
    layer.setSymbolType(symbol.type())
    layer.setSubSymbol(symbol)
    return layer


def _enable(layer: QgsSymbolLayer, condition: str) -> None:
    enabled = QgsSymbolLayer.Property.PropertyLayerEnabled
    layer.setDataDefinedProperty(enabled, QgsProperty.fromExpression(condition))


def _font() -> QFont:
    """The default font by its real name: QGIS warns of an alias when the project opens."""
    return QFont(QFontInfo(QFont()).family())


def caption(expression: str) -> QgsMarkerSymbol:
    """Text just below its point."""
    layer = QgsFontMarkerSymbolLayer(_font().family(), " ", 2.8, QColor(INK))
    layer.setDataDefinedProperty(
        QgsSymbolLayer.Property.PropertyCharacter, QgsProperty.fromExpression(expression)
    )
    layer.setOffset(QPointF(0, 2.2))
    symbol = QgsMarkerSymbol()
    symbol.changeSymbolLayer(0, layer)
    return symbol


def area_outline() -> QgsFillSymbol:
    return QgsFillSymbol.createSimple(
        {"style": "no", "outline_color": GREY, "outline_width": "0.3", "outline_style": "dash"}
    )


def labels(expression: str, colour: str = INK, size: float = 7.0) -> QgsPalLayerSettings:
    text = QgsTextFormat()
    text.setFont(_font())
    text.setSize(size)
    text.setColor(QColor(colour))
    halo = text.buffer()
    halo.setEnabled(True)
    halo.setSize(0.5)
    text.setBuffer(halo)
    settings = QgsPalLayerSettings()
    settings.fieldName, settings.isExpression = expression, True
    settings.setFormat(text)
    return settings
