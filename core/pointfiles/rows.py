"""The rows of a table that are points, each with its cells under the right columns."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ..errors import InputError, listed
from .columns import Columns
from .numbers import PLAIN, has_decimals, is_number, is_whole
from .options import ChoiceNeededError, ReadOptions
from .sheets import Row
from .table import PointTable

_TOTALS = (
    "total",
    "totals",
    "sum",
    "mean",
    "average",
    "toplam",
    "ortalama",
    "合计",
    "总计",
    "平均",
)


@dataclass(frozen=True)
class PointRows:
    table: PointTable
    lines: list[int]
    columns: list[Sequence[str]]

    def values(self, column: int, read: Callable[[str], float]) -> list[float]:
        """A column through `read`. A cell that it refuses is named with its line."""
        values: list[float] = []
        try:
            values.extend(map(read, self.columns[column]))
        except (ValueError, ChoiceNeededError) as error:
            cell = self.columns[column][len(values)]
            place = f"Line {self.lines[len(values)]}, {self.table.label(column)}"
            message = f"{place}: '{cell[:40]}' {error}."
            if isinstance(error, ChoiceNeededError):
                raise ChoiceNeededError(error.option, message) from None
            raise InputError(message) from None
        return values


def point_rows(
    table: PointTable, columns: Columns, options: ReadOptions, notes: list[str], most: int | None
) -> PointRows:
    """Adds to `notes` the lines that hold no point."""
    position = sorted(index for side in columns.sides for index in columns.pair(side))
    first, code, separator = position[0], columns.of.get("code"), table.cells.separator
    # An unquoted description runs to the end of its line.
    open_ended = code is not None and code == max(columns.of.values()) and bool(separator)
    if table.headings:
        open_ended = separator == " " and code == len(table.headings) - 1
    widest = len(table.headings) if table.headings and separator else table.width
    kept: list[Row] = []
    left_out = list(table.titles)
    for row in table.rows[:most]:
        line, cells = row
        plain = first < len(cells) and PLAIN.fullmatch(cells[first])
        if not plain and _is_remark(cells, position):
            left_out.append(row)
            continue
        if separator in (",", " ") and plain and "." not in cells[first]:
            _check_not_shifted(row, columns, first, options, table)
        if open_ended and code is not None and len(cells) > code + 1:
            row = line, (*cells[:code], separator.join(cells[code:]))
        elif len(cells) > widest:
            raise InputError(
                f"Line {line} has {len(cells)} cells under {widest} headings. A decimal comma or "
                "a name may have been split at the separator, or a heading is missing."
            )
        kept.append(row)
    if kept and _is_total(kept[-1][1], columns):
        left_out.append(kept.pop())
    if not kept:
        raise InputError(f"There are no numbers in {table.label(first)}.")
    if left_out:
        lines = (f"line {line} ({' '.join(cells).strip()[:40]})" for line, cells in left_out)
        notes.append(f"Not read as points: {listed(lines, 8)}.")
    if others := [name for name in table.cells.sheets if name != table.cells.sheet]:
        notes.append(f"Read the sheet {table.cells.sheet}, and not {listed(others)}.")
    found: list[Sequence[str]] = [
        [cells[index] if index < len(cells) else "" for _, cells in kept]
        for index in range(table.width)
    ]
    return PointRows(table, [line for line, _ in kept], found)


def _is_remark(cells: Sequence[str], position: list[int]) -> bool:
    """Such as units, a repeated heading or a signature: nothing like a number where one belongs."""
    values = [cells[index] for index in position if index < len(cells)]
    if any(map(is_number, values)):
        return False
    return cells[0].startswith(("#", "//")) or not any(value[:1].isdigit() for value in values)


def _is_total(cells: Sequence[str], columns: Columns) -> bool:
    labels = (cells[index] for index in (0, columns.of.get("name", 0)) if index < len(cells))
    return any(label.lower().rstrip(":：") in _TOTALS for label in labels)


def _check_not_shifted(
    row: Row, columns: Columns, first: int, options: ReadOptions, table: PointTable
) -> None:
    """For a row whose first coordinate is whole: it may be a piece of a name or of a number."""
    if options.decimal_mark == "point":
        return
    line, cells = row
    last = max(index for role, index in columns.of.items() if role not in ("name", "code"))
    four = cells[first : first + 4]
    halves = len(four) == 4 and all(map(is_whole, four)) and len(four[1]) == len(four[3])
    halves &= table.cells.separator == "," and last < first + 3
    beyond = cells[last + 1 :] if not table.headings or columns.of.get("code") == last + 1 else []
    if halves or any(map(has_decimals, beyond)):
        raise ChoiceNeededError(
            "decimal_mark",
            f"Line {line} seems to have a name or a number split at the separator, which would "
            f"shift its coordinates: {table.cells.separator.join(cells)[:80]}. Correct it or, if "
            f"{cells[first]} is a coordinate, set the decimal mark to point.",
        )
