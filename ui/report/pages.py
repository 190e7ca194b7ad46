"""Lays the report out on A4 pages, as plain drawing steps. Lengths are in points.

Qt's rich text takes minutes over a table of thousands of rows, and strands headings.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, zip_longest
from typing import NamedTuple

from qgis.PyQt.QtGui import QFont, QFontMetricsF, QImage

from ...core.progress import Progress
from ...core.tables import Table
from .blocks import Block, Facts, Figure, Heading, Paragraph, Signatures, worded_columns

WIDTH, HEIGHT = 493.0, 735.0  # of the text on a page
DOTS = 10  # the device's units per point
INK, FAINT, DARK, RULE = "#222222", "#595959", "#17405c", "#c8d0d6"
_HEAD, _STRIPE = "#e3e9ee", "#f3f5f7"
_BOXES = {
    "code": (_STRIPE, RULE),
    "pass": ("#e1f0fa", "#0072b2"),
    "fail": ("#fbe6d8", "#d55e00"),
    "warning": ("#fdf4dc", "#e69f00"),
}
_PAD = 4.0
_TALLEST_ROW = 60  # lines, which fill a page
_WHOLE_UP_TO = 22  # rows of a table that is never split


@dataclass(frozen=True, eq=False)
class Face:
    size: float
    colour: str = INK
    bold: bool = False
    fixed: bool = False
    _widths: dict[str, float] = field(default_factory=dict)

    @cached_property
    def font(self) -> QFont:
        font = QFont("monospace") if self.fixed else QFont()
        font.setStyleHint(QFont.StyleHint.Monospace if self.fixed else QFont.StyleHint.SansSerif)
        font.setPixelSize(round(self.size * DOTS))
        font.setBold(self.bold)
        # With no ligatures, a search for 'fit' finds it. Scripts that need shaping still get it.
        font.setStyleStrategy(QFont.StyleStrategy.PreferNoShaping)
        font.setKerning(False)  # so that a text is as wide as its letters
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
        return font

    @property
    def leading(self) -> float:
        return 1.38 * self.size

    def width(self, text: str) -> float:
        try:
            return sum(map(self._widths.__getitem__, text))
        except KeyError:
            metrics = QFontMetricsF(self.font)
            self._widths.update((each, metrics.horizontalAdvance(each) / DOTS) for each in text)
            return self.width(text)

    def wrapped(self, text: str, room: float) -> list[str]:
        """Breaks between words, and within one only where it fills a line alone."""
        lines = [""]
        for word in text.split():
            if lines[-1] and self.width(f"{lines[-1]} {word}") <= room:
                lines[-1] += f" {word}"
                continue
            lines += [""] * bool(lines[-1])
            for letter in word:
                if lines[-1] and self.width(lines[-1] + letter) > room:
                    lines.append("")
                lines[-1] += letter
        return lines


class Text(NamedTuple):
    x: float
    y: float  # of the baseline
    text: str
    face: Face


class Fill(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    paint: str | QImage


class Strip(NamedTuple):
    """What is never split across pages. Its steps count y from its top."""

    height: float
    steps: Sequence[Text | Fill] = ()
    keeps_next: bool = False
    header: Strip | None = None  # repeated above it, where it starts a page


Page = list[tuple[float, Strip]]


def pages_of(blocks: Sequence[Block], progress: Progress) -> list[Page]:
    strips = list(_Setter().strips(blocks, progress))
    needed = [strip.height for strip in strips]
    for index in reversed(range(len(strips) - 1)):
        if strips[index].keeps_next:
            needed[index] += needed[index + 1]
    pages: list[Page] = [[]]
    y = 0.0
    for strip, need in zip(strips, needed):
        if y + (need if need <= HEIGHT else strip.height) > HEIGHT and y:
            pages.append([(0.0, strip.header)] if strip.header else [])
            y = strip.header.height if strip.header else 0.0
        if y or strip.steps:  # a page starts with no gap
            pages[-1].append((y, strip))
            y += strip.height
    return [page for page in pages if page]


class _Setter:
    def __init__(self) -> None:
        self.body, self.bold, self.note = Face(9), Face(9, bold=True), Face(7.8, FAINT)
        self.cell, self.head, self.code = Face(7.6), Face(7.6, bold=True), Face(7.6, fixed=True)
        self.headings = {n: Face(size, DARK, True) for n, size in ((1, 18), (2, 12), (3, 9.5))}

    def strips(self, blocks: Sequence[Block], progress: Progress) -> Iterator[Strip]:
        beside: list[Figure] = []
        for index, (block, after) in enumerate(zip(blocks, [*blocks[1:], None])):
            progress(index / len(blocks))
            captioned = isinstance(after, Paragraph) and after.style == "note"
            if isinstance(block, Figure):
                beside.append(block)
                if not isinstance(after, Figure) or sum(f.share for f in [*beside, after]) > 1:
                    yield _figures(beside, captioned)
                    beside = []
            elif isinstance(block, Heading):
                yield from self._heading(block)
            elif isinstance(block, Paragraph):
                yield from self._paragraph(block)
            elif isinstance(block, Facts):
                yield from self._facts(block, isinstance(after, Signatures))
            elif isinstance(block, Signatures):
                yield self._signatures(block)
            else:
                yield from self._table(block)

    def _heading(self, heading: Heading) -> Iterator[Strip]:
        face = self.headings[heading.level]
        yield Strip({1: 0, 2: 13, 3: 4}[heading.level], keeps_next=True)
        for line in face.wrapped(heading.text, WIDTH):
            yield Strip(face.leading, [Text(0, face.size, line, face)], True)
        yield Strip(
            6 if heading.level == 2 else 2,
            [Fill(0, 0, WIDTH, 0.6, RULE)] * (heading.level == 2),
            True,
        )

    def _paragraph(self, paragraph: Paragraph) -> Iterator[Strip]:
        faces = {"note": self.note, "code": self.code, "pass": self.bold, "fail": self.bold}
        face, box = faces.get(paragraph.style, self.body), _BOXES.get(paragraph.style)
        inset = 10 if box else 0

        def strip(height: float, texts: list[Text], keeps_next: bool) -> Strip:
            # A little taller than its place, or a viewer shows a hairline between two strips.
            fills = [Fill(0, 0, w, height + 0.5, c) for w, c in zip((WIDTH, 3), box or ())]
            return Strip(height, [*fills, *texts], keeps_next)

        lines = face.wrapped(paragraph.text, WIDTH - 2 * inset)
        yield from [strip(5, [], True)] * bool(box)
        for line in lines:
            yield strip(face.leading, [Text(inset, face.size, line, face)], len(lines) < 8)
        yield strip(5 if box else 0, [], False)
        yield Strip(5)

    def _facts(self, facts: Facts, keeps_next: bool) -> Iterator[Strip]:
        indent = 0.25 * WIDTH
        for label, text in facts.rows:
            left = self.bold.wrapped(label, indent - 2 * _PAD)
            right = self.body.wrapped(text, WIDTH - indent)
            for pair in zip_longest(left, right, fillvalue=""):
                placed = zip((0, indent), pair, (self.bold, self.body))
                texts = [Text(x, face.size, line, face) for x, line, face in placed]
                yield Strip(self.body.leading, texts, True)
            yield Strip(2, keeps_next=True)
        yield Strip(3, keeps_next=keeps_next)

    def _signatures(self, signatures: Signatures) -> Strip:
        each = WIDTH / len(signatures.labels)
        steps: list[Text | Fill] = []
        for index, label in enumerate(signatures.labels):
            steps.append(Fill(index * each, 34, each - 20, 0.5, INK))
            steps.append(Text(index * each, 44, label, self.note))
        return Strip(50, steps)

    def _table(self, table: Table) -> Iterator[Strip]:
        headings, rows = [column.heading for column in table.columns], table.texts()
        worded = worded_columns(table)
        widths = self._column_widths(headings, rows, worded)
        edges = list(accumulate(widths, initial=0.0))
        starts = [edge + gap for edge, gap in zip(edges, _gaps(worded))]

        def strip(texts: Sequence[str], face: Face, shade: str | None) -> tuple[float, list]:
            steps: list[Text | Fill] = []
            count = 1
            for text, left, start, end in zip(texts, worded, starts, edges[1:]):
                size, room = face.width(text), end - start - 2 * _PAD + 0.01
                fits = size <= room and text.isprintable()
                lines = [text] if fits else face.wrapped(text, room)[:_TALLEST_ROW]
                count = max(count, len(lines))
                for index, line in enumerate(filter(None, lines)):
                    x = start + _PAD if left else end - _PAD - (size if fits else face.width(line))
                    steps.append(Text(x, face.size + 0.9 + index * face.leading, line, face))
            height = count * face.leading + 1.2
            return height, [Fill(0, 0, WIDTH, height, shade), *steps] if shade else steps

        header = Strip(*strip(headings, self.head, _HEAD), True)
        yield header
        for index, texts in enumerate(rows):
            together = len(rows) <= _WHOLE_UP_TO or index < 3 or index >= len(rows) - 3
            shade = _STRIPE if index % 2 else None
            yield Strip(*strip(texts, self.cell, shade), together, header)
        yield Strip(4, [Fill(0, 0, WIDTH, 0.5, RULE)], bool(table.note))
        if table.note:
            yield from self._paragraph(Paragraph(table.note, "note"))

    def _column_widths(
        self, headings: list[str], rows: list[list[str]], worded: list[bool]
    ) -> list[float]:
        """Figures get the room they need. Where the page is too narrow, the widest texts wrap."""
        widths = []
        for index, (heading, gap) in enumerate(zip(headings, _gaps(worded))):
            cells = max((self.cell.width(row[index]) for row in rows), default=0.0)
            word = max(map(self.head.width, heading.split()), default=0.0)
            widths.append(max(cells, word) + 2 * _PAD + gap)
        for flexible in (worded, [True] * len(worded)):
            while (excess := sum(widths) - WIDTH) > 0.01 and any(flexible):
                widest = max((w, index) for index, w in enumerate(widths) if flexible[index])[1]
                if widths[widest] < 50 and flexible is worded:
                    break
                widths[widest] -= min(excess, max(2.0, widths[widest] / 20))
        # Spare room unwraps the headings first.
        wanted = [max(self.head.width(h) + 2 * _PAD - w, 0) for h, w in zip(headings, widths)]
        share = min(1.0, (WIDTH - sum(widths)) / (sum(wanted) or 1))
        widths = [width + share * more for width, more in zip(widths, wanted)]
        return [width + (WIDTH - sum(widths)) / len(widths) for width in widths]


def _gaps(worded: list[bool]) -> list[float]:
    """Words set left would touch the figures set right before them."""
    return [8.0 * (left and not before) for before, left in zip([True, *worded], worded)]


def _figures(figures: list[Figure], captioned: bool) -> Strip:
    steps, x = [], 0.0
    for figure in figures:
        image, width = QImage.fromData(figure.png), figure.share * WIDTH
        steps.append(Fill(x, 0, width, width * image.height() / image.width(), image))
        x += width
    return Strip(max(step.height for step in steps) + 5, steps, captioned)
