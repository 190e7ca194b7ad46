"""The report as one HTML file that loads nothing and runs nothing."""

from __future__ import annotations

import base64
from collections.abc import Sequence
from html import escape
from pathlib import Path

from ...core.progress import Progress
from ...core.tables import Table
from .blocks import Block, Facts, Figure, Heading, Paragraph, Signatures, worded_columns

_STYLESHEET = Path(__file__).parents[2] / "resources" / "report.css"
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_FOLDED_FROM = 1000  # rows; a browser lays a folded table out only when it is opened


def as_html(blocks: Sequence[Block], title: str, progress: Progress) -> bytes:
    lines = [
        "<!DOCTYPE html>",
        '<html><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title>",
        f"<style>\n{_STYLESHEET.read_text(encoding='utf-8')}</style></head><body>",
    ]
    for index, block in enumerate(blocks):
        progress(index / len(blocks))
        lines.append(_element(block))
    return "\n".join([*lines, "</body></html>\n"]).encode("utf-8", "replace")


def _element(block: Block) -> str:
    if isinstance(block, Heading):
        return f"<h{block.level}>{escape(block.text)}</h{block.level}>"
    if isinstance(block, Paragraph):
        return f'<p class="{block.style}">{escape(block.text)}</p>'
    if isinstance(block, Facts):
        rows = (f"<tr><th>{escape(a)}</th><td>{escape(b)}</td></tr>" for a, b in block.rows)
        return "\n".join(['<table class="facts">', *rows, "</table>"])
    if isinstance(block, Figure):
        source = f"data:image/png;base64,{base64.b64encode(block.png).decode()}"
        width = f"width: {block.share * 100 - 1:g}%"
        return f'<img style="{width}" alt="{escape(block.description)}" src="{source}">'
    if isinstance(block, Signatures):
        places = "".join(f"<span>{escape(label)}</span>" for label in block.labels)
        return f'<p class="signatures">{places}</p>'
    return _table(block)


def _table(table: Table) -> str:
    kinds = [' class="text"' * worded for worded in worded_columns(table)]

    def row(tag: str, texts: Sequence[str]) -> str:
        cells = (f"<{tag}{kind}>{escape(text)}</{tag}>" for kind, text in zip(kinds, texts))
        return f"<tr>{''.join(cells)}</tr>"

    head = row("th", [column.heading for column in table.columns])
    body = "\n".join(row("td", texts) for texts in table.texts())
    text = f'<table class="figures"><thead>{head}</thead><tbody>\n{body}\n</tbody></table>'
    if len(table.rows) >= _FOLDED_FROM:
        summary = escape(f"{table.title} ({len(table.rows):,})")
        text = f"<details><summary>{summary}</summary>{text}</details>"
    return text + f'<p class="note">{escape(table.note)}</p>' * bool(table.note)
