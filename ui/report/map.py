"""The report's residual map: the layers' own style, with a legend, a scale bar and north."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

import numpy as np
from qgis.core import (
    QgsFeature,
    QgsFields,
    QgsMapRendererCustomPainterJob,
    QgsMapSettings,
    QgsMemoryProviderUtils,
    QgsRectangle,
    QgsRenderContext,
    QgsRuleBasedRenderer,
    QgsSymbol,
    QgsVectorLayer,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QBuffer, QIODevice, QLineF, QPointF, QRectF, QSize, Qt
from qgis.PyQt.QtGui import QColor, QFont, QImage, QPainter, QPen

from ...core.maps.residual_map import CUT_STEPS, ResidualMap, in_use, round_number, shown_residuals
from ...core.maps.sheets import PaperSheet
from ...core.numerics import Array
from ...core.results import Fit
from ..layers.maps import styles
from ..layers.maps.isolines import AREA_GEOMETRY, area_features, area_fields
from ..layers.maps.residuals import RESIDUAL_GEOMETRY, residual_points
from ..layers.maps.symbols import GREY, INK
from ..translation import tr
from .blocks import Block, Figure, Paragraph

MOST_DRAWN = 800
_DOTS = 10  # per millimetre
_MAP_WIDTH, _LEGEND_WIDTH, _TALLEST = 128, 46, 175  # millimetres
_ROW = 4.6

Entry = tuple[str, "QgsSymbol | None"]


def map_figure(fit: Fit) -> Iterator[Block]:
    drawn = ResidualMap(fit, PaperSheet.of_target(fit.model))
    rows = drawn.thinned(MOST_DRAWN)
    yield Figure(_png(drawn, rows), tr("Map of the residuals"))
    if not np.isfinite(drawn.main.cross_validated).any():
        texts = [tr("Residuals are known minus predicted.")]
    else:
        texts = [
            tr("Each point shows its miss, known minus predicted, by the model fitted without it.")
        ]
    if not drawn.has_arrows:
        texts.append(tr("A bar points up where the known height is the greater."))
    texts.append(tr("The dashed outline is the control area."))
    if far := int((~drawn.near).sum()):
        texts.append(tr("Not drawn, being far away or without a position: {:,}.").format(far))
    if len(rows) < drawn.near.sum():
        text = tr("Of {1:,} points, {0:,} are drawn: an even spread, and the worst blunders.")
        texts.append(text.format(len(rows), len(fit.points)))
    yield Paragraph(" ".join(texts), "note")


def _png(drawn: ResidualMap, rows: Array) -> bytes:
    table = residual_points(drawn).subset(rows)
    points = _layer(table.fields(), RESIDUAL_GEOMETRY, table.features())
    area = _layer(area_fields(), AREA_GEOMETRY, area_features(drawn.sheet))
    styles.style_map(points, drawn, None, rows)
    styles.style_outline(area)
    factor = styles.exaggeration_of(points)
    longest = min(CUT_STEPS * drawn.step, drawn.reach / factor)  # metres of residual
    if rule := styles.rule_of(points, "cut"):  # in the legend only where it is on the map
        rule.setActive(bool((drawn.sizes[in_use(drawn.main)] > longest).any()))
    extent = _extent(drawn, rows, area.extent(), factor, longest)
    entries = list(_entries(points.renderer().rootRule()))
    least = max(80, (len(entries) + 5) * _ROW)
    height = max(least, min(_TALLEST, _MAP_WIDTH * extent.height() / extent.width()))

    settings = QgsMapSettings()
    settings.setLayers([points, area])
    settings.setOutputDpi(25.4 * _DOTS)
    settings.setOutputSize(QSize(_MAP_WIDTH * _DOTS, round(height * _DOTS)))
    settings.setExtent(extent)
    image = QImage(
        (_MAP_WIDTH + _LEGEND_WIDTH) * _DOTS, round(height * _DOTS), QImage.Format.Format_RGB32
    )
    image.setDotsPerMeterX(1000 * _DOTS)
    image.setDotsPerMeterY(1000 * _DOTS)
    image.fill(Qt.GlobalColor.white)
    painter = QPainter(image)
    try:
        QgsMapRendererCustomPainterJob(settings, painter).renderSynchronously()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.fillRect(_box(_MAP_WIDTH, 0, _LEGEND_WIDTH, height), Qt.GlobalColor.white)
        painter.setPen(QPen(QColor(GREY), 2))
        painter.drawRect(_box(0.1, 0.1, _MAP_WIDTH, height - 0.3))
        _draw_legend(painter, entries)
        up = tr("↑ North") if drawn.sheet.system.is_known else "↑ y"
        _draw_scale(painter, settings.mapUnitsPerPixel() * _DOTS, height, up)
    finally:
        painter.end()
    file = QBuffer()
    file.open(QIODevice.OpenModeFlag.WriteOnly)
    image.save(file, "PNG")
    return bytes(file.data())


def _layer(
    fields: QgsFields, geometry: QgsWkbTypes.Type, features: Iterable[QgsFeature]
) -> QgsVectorLayer:
    layer = QgsMemoryProviderUtils.createMemoryLayer("", fields, geometry)
    layer.dataProvider().addFeatures(list(features))
    layer.updateExtents()
    return layer


def _extent(
    drawn: ResidualMap, rows: Array, area: QgsRectangle, factor: float, longest: float
) -> QgsRectangle:
    """All of the control area, the arrows and the reference arrow."""
    shown = drawn.on_sheet(shown_residuals(drawn.main))[rows]
    arrows = factor * shown * np.minimum(1, longest / np.maximum(drawn.sizes[rows], 1e-12))[:, None]
    start = drawn.reference(rows)[1]
    places = [drawn.positions[rows], drawn.positions[rows] + arrows]
    places.append(start + [[0, 0], [2 * drawn.step * factor, 0]])
    corners = np.nanmin(np.vstack(places), axis=0), np.nanmax(np.vstack(places), axis=0)
    extent = QgsRectangle(*np.concatenate(corners).tolist())
    extent.combineExtentWith(area)
    extent.grow(0.05 * max(extent.width(), extent.height()))
    return extent


def _entries(root: QgsRuleBasedRenderer.Rule) -> Iterator[Entry]:
    for rule in root.children():
        if rule.active():
            yield rule.label(), rule.symbol()
            yield from _entries(rule)


def _box(x: float, y: float, width: float, height: float) -> QRectF:
    return QRectF(x * _DOTS, y * _DOTS, width * _DOTS, height * _DOTS)


def _write(painter: QPainter, x: float, y: float, text: str, bold: bool = False) -> None:
    """Smaller where it would run off the image."""
    font = QFont()
    font.setBold(bold)
    font.setPixelSize(round(2.5 * _DOTS))
    painter.setFont(font)
    room = painter.device().width() - x * _DOTS
    share = room / max(painter.fontMetrics().horizontalAdvance(text), room)
    font.setPixelSize(int(font.pixelSize() * share))
    painter.setFont(font)
    painter.setPen(QColor(INK))
    painter.drawText(QPointF(x * _DOTS, y * _DOTS), text)


def _draw_legend(painter: QPainter, entries: list[Entry]) -> None:
    left, top = _MAP_WIDTH + 2.5, 0.0
    for label, symbol in entries:
        if symbol is None:
            top += 1.5 * bool(top)
            _write(painter, left, top + 3.1, label, bold=True)
        else:
            painter.save()
            painter.translate(left * _DOTS, top * _DOTS)
            size = QSize(5 * _DOTS, round(_ROW * _DOTS))
            symbol.drawPreviewIcon(painter, size, QgsRenderContext.fromQPainter(painter))
            painter.restore()
            _write(painter, left + 6, top + 3.1, label)
        top += _ROW


def _draw_scale(painter: QPainter, metres_per_mm: float, bottom: float, up: str) -> None:
    metres = round_number(22 * metres_per_mm)
    left, y = _MAP_WIDTH + 3, bottom - 1
    right = left + metres / metres_per_mm
    painter.setPen(QPen(QColor(INK), 3))
    for ends in ((left, y, right, y), (left, y, left, y - 1.2), (right, y, right, y - 1.2)):
        painter.drawLine(QLineF(*(_DOTS * value for value in ends)))
    text = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    _write(painter, left, y - 2, text)
    _write(painter, left, y - 7, up)
