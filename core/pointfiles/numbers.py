"""Cells as numbers: decimal commas, grouped thousands, and the ways of saying 'no value'."""

from __future__ import annotations

import math
import re
from collections.abc import Iterable, Sequence

from .angles import WRITTEN, plain_signs
from .options import ChoiceNeededError

PLAIN = re.compile(r"[+-]?\d{1,20}(\.\d{0,30})?", re.ASCII)
_PLAIN_WITH_COMMA = re.compile(r"[+-]?\d{1,20}(,\d{1,30})?", re.ASCII)
_EITHER_MARK = re.compile(r"[+-]?(\d{1,20}|\d{0,20}([.,])(\d{1,30}))\.?([eE][+-]?\d{1,2})?", re.A)
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}([., '])\d{3}(?:\1\d{3}){0,4}(?:(?!\1)([.,])\d{1,30})?", re.ASCII
)
_DOUBTFUL = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_MISSING = frozenset(["", "-", "--", "—", "/", "?", "nan", "na", "n/a", "#n/a", "null", "none"])
_OTHER = {".": ",", ",": "."}
_MARKS = {"point": ".", "comma": ","}


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_number(cell: str) -> bool:
    """Whether the cell could be a coordinate, under any decimal mark or angle notation."""
    if PLAIN.fullmatch(cell) or _PLAIN_WITH_COMMA.fullmatch(cell):
        return True
    text = plain_signs(cell)
    return any(form.fullmatch(text) for form in (_EITHER_MARK, _GROUPED, WRITTEN))


def is_whole(cell: str) -> bool:
    return cell.lstrip("+-").isdecimal()


def has_decimals(cell: str) -> bool:
    return is_number(cell) and not is_whole(cell)


def _only_mark(cells: Sequence[str]) -> str:
    """The mark of a column of nothing but plain numbers; otherwise empty."""
    for mark, form in ((".", PLAIN), (",", _PLAIN_WITH_COMMA)):
        if all(map(form.fullmatch, cells)):
            return mark
    return ""


class NumberReader:
    """Reads one file's numbers. Its clear cells settle the doubtful ones, such as 1,234."""

    def __init__(self, columns: Iterable[Sequence[str]], decimal_mark: str, in_sheet: bool) -> None:
        self._chosen = _MARKS.get(decimal_mark)
        # A spreadsheet's true numbers come with a point, whatever its text cells use.
        self._in_sheet = in_sheet
        self._decimal: set[str] = set()
        self._grouping: set[str] = set()
        for cells in columns:
            mark = _only_mark(cells)
            for cell in cells:
                if mark in self._decimal:
                    break  # the rest of the column can tell nothing new
                self._learn_from(plain_signs(cell))
        commas = "," in self._decimal or "." in self._grouping
        self._points_are_decimal = self._chosen == "." or not (self._chosen or commas)
        self._points_are_decimal |= in_sheet and "." not in self._grouping
        points = "," in self._grouping or ("." in self._decimal and not in_sheet)
        self._commas_are_decimal = self._chosen == "," or (
            not self._chosen and "," in self._decimal and not points
        )

    def _learn_from(self, text: str) -> None:
        if _DOUBTFUL.fullmatch(text):
            return
        if match := _GROUPED.fullmatch(text):
            self._grouping.add(match[1])
        if (match := match or _EITHER_MARK.fullmatch(text)) and match[2]:
            self._decimal.add(match[2])

    def at_once(self, cells: Sequence[str]) -> list[float] | None:
        """What `value` gives for each cell, where all are plain numbers with a settled mark."""
        mark = _only_mark(cells)
        if not (self._points_are_decimal if mark == "." else mark and self._commas_are_decimal):
            return None
        return list(map(float, "\n".join(cells).replace(",", ".").split()))

    def value(self, cell: str) -> float:
        """NaN where the cell says that there is none. Raises ValueError with the reason."""
        if self._points_are_decimal and PLAIN.fullmatch(cell):
            return float(cell)
        if is_missing(cell):
            return math.nan
        text = plain_signs(cell)
        if _DOUBTFUL.fullmatch(text):
            mark = text[-4]
            return float(text.replace(mark, "." if self._is_decimal(mark, text) else ""))
        if match := _GROUPED.fullmatch(text):
            group, mark = match.groups()
            if group == self._chosen or (not self._chosen and not mark and group in self._decimal):
                raise ValueError("has more than one decimal mark")
            return float(text.replace(group, "").replace(",", "."))
        if not (match := _EITHER_MARK.fullmatch(text)) or (
            match[2] and "." in text[match.end(1) :]
        ):
            raise ValueError("is not a number")
        _, mark, decimals, exponent = match.groups()
        if mark and self._chosen == _OTHER[mark] and not self._in_sheet:
            raise ValueError("doesn't have the chosen decimal mark")
        value = float(text.replace(",", "."))
        if exponent and int(exponent[1:]) > len(decimals or "") and abs(value) >= 1e5:
            raise ValueError("has lost its last digits, as when a spreadsheet shortens a number")
        return value

    def _is_decimal(self, mark: str, text: str) -> bool:
        if self._points_are_decimal if mark == "." else self._commas_are_decimal:
            return True
        if mark == "." and self._in_sheet:
            raise ValueError("may hold decimals or thousands: store the column as numbers")
        if self._chosen:
            return False
        decimal, other = ("point", "comma") if mark == "." else ("comma", "point")
        raise ChoiceNeededError(
            "decimal_mark",
            f"may mean {text.replace(mark, '.')} or {text.replace(mark, '')}. Choose the decimal "
            f"mark: {decimal} for the first, {other} for the second",
        )
