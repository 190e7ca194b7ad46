"""The report as a PDF, with a footer that numbers its pages."""

from __future__ import annotations

from collections.abc import Sequence

from qgis.PyQt.QtCore import QBuffer, QIODevice, QMarginsF, QPointF, QRectF
from qgis.PyQt.QtGui import QColor, QPageSize, QPainter, QPdfWriter

from ...core.progress import Progress
from ..translation import tr
from .blocks import Block
from .pages import DOTS, FAINT, HEIGHT, RULE, WIDTH, Face, Fill, Page, Strip, Text, pages_of

_LEFT, _TOP = 51.0, 48.0


def as_pdf(blocks: Sequence[Block], title: str, progress: Progress) -> bytes:
    pages, small = pages_of(blocks, progress.between(0, 0.3)), Face(7.5, FAINT)
    file = QBuffer()
    file.open(QIODevice.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(file)
    writer.setTitle(title)
    writer.setCreator("DatumFit")
    writer.setPageSize(QPageSize(QPageSize.PageSizeId.A4))
    writer.setPageMargins(QMarginsF())
    writer.setResolution(72 * DOTS)
    painter = QPainter(writer)
    try:
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        for index, page in enumerate(pages):
            progress(0.3 + 0.7 * index / len(pages))
            if index:
                writer.newPage()
            number = tr("Page {} of {}").format(index + 1, len(pages))
            _paint(painter, [*page, (HEIGHT + 10, _footer(title, number, small))])
    finally:
        painter.end()
    return bytes(file.data())


def _footer(title: str, number: str, face: Face) -> Strip:
    first, *more = face.wrapped(title, 0.75 * WIDTH)
    return Strip(
        0,
        [
            Fill(0, 0, WIDTH, 0.5, RULE),
            Text(0, 11, first + " …" * bool(more), face),
            Text(WIDTH - face.width(number), 11, number, face),
        ],
    )


def _paint(painter: QPainter, page: Page) -> None:
    face = None
    for top, strip in page:
        for step in strip.steps:
            x, y = (_LEFT + step.x) * DOTS, (_TOP + top + step.y) * DOTS
            if isinstance(step, Text):
                if step.face is not face:
                    face = step.face
                    painter.setFont(face.font)
                    painter.setPen(QColor(face.colour))
                painter.drawText(QPointF(x, y), step.text)
                continue
            box = QRectF(x, y, step.width * DOTS, step.height * DOTS)
            if isinstance(step.paint, str):
                painter.fillRect(box, QColor(step.paint))
            else:
                painter.drawImage(box, step.paint)
