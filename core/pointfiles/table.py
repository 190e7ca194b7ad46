"""The table in a file: its headings and rows, without the titles above them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

from ..errors import InputError
from .cells import SAMPLE, Cells, holds_numbers
from .headings import meaning_of
from .numbers import has_decimals, is_missing, is_number
from .sheets import Row

# The kinds of heading that make a position together.
PAIRS = (("east", "north"), ("longitude", "latitude"), ("x", "y"))


@dataclass(frozen=True)
class PointTable:
    cells: Cells
    titles: list[Row]
    headings: list[str]  # empty where there are none
    rows: list[Row]

    @cached_property
    def width(self) -> int:
        return max(len(self.headings), *(len(cells) for _, cells in self.rows))

    @cached_property
    def samples(self) -> list[list[str]]:
        """For each column, values from all along the table."""
        rows = [list(cells) for _, cells in self.rows[:: len(self.rows) // SAMPLE + 1]]
        return _values([cells for cells in rows if holds_numbers(cells)] or rows, self.width)

    @cached_property
    def numeric(self) -> list[bool]:
        return list(map(_mostly_numbers, self.samples))

    def heading(self, column: int) -> str:
        return self.headings[column] if column < len(self.headings) else ""

    def label(self, column: int) -> str:
        """A column as messages name it."""
        heading = self.heading(column)[:40]
        return f"column {column + 1} ({heading})" if heading else f"column {column + 1}"


def find_table(cells: Cells) -> PointTable:
    rows = cells.rows
    top = [list(row) for _, row in rows[:SAMPLE]]
    numbered = [row for row in top if holds_numbers(row)]
    if not numbered:
        raise InputError(
            f"{cells.path.name} has no row with two coordinates"
            + (f" in its first {SAMPLE}. Check the separator." if rows else ": it is empty.")
        )
    columns = _values(numbered, max(map(len, numbered)))
    numeric = [index for index, values in enumerate(columns) if _mostly_numbers(values)]
    usual_width = Counter(map(len, numbered)).most_common(1)[0][0]

    def is_point(row: list[str]) -> bool:
        values = [row[index] for index in numeric if index < len(row)]
        if len(row) >= usual_width and all(map(is_number, values)):
            return True
        return len(row) >= min(usual_width, 3) and any(map(has_decimals, values))

    first = next((i for i, row in enumerate(top) if is_point(row)), top.index(numbered[0]))
    named = [index for index in range(first) if _names_a_position(top[index])]
    above = top[first - 1] if first else []
    worded = all(i < len(above) and not is_missing(above[i]) for i in numeric[-1:])
    if named:
        at = named[-1]
    elif worded and len(above) >= usual_width and not any(map(is_number, above)):
        at = first - 1
    else:
        return PointTable(cells, rows[:first], [], rows[first:])
    if cells.separator == " " and not _one_word_each(top[at]):
        return PointTable(cells, rows[:first], [], rows[first:])
    if at and len(set(top[at])) < len(top[at]) and sum(map(bool, top[at - 1])) > 1:
        return PointTable(cells, rows[: at - 1], _grouped(top[at - 1], top[at]), rows[at + 1 :])
    return PointTable(cells, rows[:at], top[at], rows[at + 1 :])


def _values(rows: list[list[str]], width: int) -> list[list[str]]:
    return [
        [row[index] for row in rows if index < len(row) and not is_missing(row[index])]
        for index in range(width)
    ]


def _mostly_numbers(values: list[str]) -> bool:
    return 2 * sum(map(is_number, values)) >= max(len(values), 1)


def _names_a_position(row: list[str]) -> bool:
    kinds = {meaning_of(cell).kind for cell in row}
    return any(kinds.issuperset(pair) for pair in PAIRS) and not any(map(has_decimals, row))


def _one_word_each(headings: list[str]) -> bool:
    """Split at spaces, 'Point No' or 'North (m)' puts later headings over the wrong columns."""
    kinds = [meaning_of(heading).kind for heading in headings]
    repeated = any(first == second for first, second in zip(kinds, kinds[1:]))
    return all(kinds) and not repeated and not {"name", "number"} <= set(kinds)


def _grouped(groups: list[str], headings: list[str]) -> list[str]:
    """Headings such as X, Y, X, Y, each with the name of the merged cell above it."""
    padded = groups + [""] * (len(headings) - len(groups))
    spread: Iterator[str] = accumulate(padded, lambda last, group: group or last)
    return [
        f"{group} {heading}".strip() if not heading or headings.count(heading) > 1 else heading
        for group, heading in zip(spread, headings)
    ]
