"""What a report is made of. All text is plain: each format escapes or draws it as it is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, Union

from ...core.tables import Table


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2  # 1 is the title


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: Literal["plain", "note", "code", "pass", "fail", "warning"] = "plain"


@dataclass(frozen=True)
class Facts:
    rows: list[tuple[str, str]]


@dataclass(frozen=True)
class Figure:
    png: bytes
    description: str
    share: float = 1.0  # of the page's width; halves stand side by side


@dataclass(frozen=True)
class Signatures:
    labels: tuple[str, ...]


Block = Union[Heading, Paragraph, Facts, Figure, Signatures, Table]


def worded_columns(table: Table) -> list[bool]:
    """Which columns hold no number, and so are set to the left."""
    return [
        all(cell is None or isinstance(cell, str) for cell in cells) for cells in zip(*table.rows)
    ] or [True] * len(table.columns)
