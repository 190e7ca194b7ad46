"""Tables as plain data, for the dock, the report, the log and CSV files alike."""

from __future__ import annotations

import csv
import io
import math
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Union

from .files import replacing

Cell = Union[str, float, None]  # None and NaN show as empty


@dataclass(frozen=True)
class Column:
    label: str
    unit: str = ""
    decimals: int | None = 4  # None shows up to 12 significant digits

    @property
    def heading(self) -> str:
        return f"{self.label} ({self.unit})" if self.unit else self.label

    def text(self, cell: Cell) -> str:
        if isinstance(cell, str):
            return cell
        if cell is None or math.isnan(cell):
            return ""
        if self.decimals is None:
            return f"{cell:.12g}"
        return f"{round(cell, self.decimals) + 0.0:.{self.decimals}f}"  # + 0.0 drops a minus zero


@dataclass(frozen=True)
class Table:
    title: str
    columns: tuple[Column, ...]
    rows: Sequence[Sequence[Cell]]
    note: str = ""

    def texts(self) -> list[list[str]]:
        return [[c.text(cell) for c, cell in zip(self.columns, row)] for row in self.rows]

    def as_text(self) -> str:
        """Aligned columns, for a terminal or a log."""
        lines = [[column.heading for column in self.columns], *self.texts()]
        widths = [max(map(len, texts)) for texts in zip(*lines)]
        worded = [any(isinstance(row[i], str) for row in self.rows) for i in range(len(widths))]
        body = (
            "  ".join(
                t.ljust(w) if left else t.rjust(w) for t, w, left in zip(line, widths, worded)
            )
            for line in lines
        )
        return "\n".join([self.title, *map(str.rstrip, body), self.note]).rstrip()

    def as_csv(self, separator: str = ",") -> str:
        text = io.StringIO()
        writer = csv.writer(text, delimiter=separator)
        writer.writerow(inert(column.heading) for column in self.columns)
        for row, texts in zip(self.rows, self.texts()):
            writer.writerow(inert(t) if isinstance(c, str) else t for c, t in zip(row, texts))
        return text.getvalue()

    def save_csv(self, path: str | os.PathLike[str]) -> None:
        with replacing(path) as draft:
            draft.write_bytes(self.as_csv().encode("utf-8-sig"))  # Excel needs the BOM


def inert(text: str) -> str:
    """Text that a spreadsheet won't run as a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text
