"""What a user may choose about a point file. Standard library only: QGIS reads this at start-up."""

from __future__ import annotations

import codecs
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import Any

from ..errors import InputError, SettingError

MOST_BYTES = 100_000_000
MOST_UNPACKED_BYTES = 200_000_000  # of a spreadsheet
MOST_ROWS = 1_000_000
MOST_COLUMNS = 256
MOST_CELLS = 20_000_000

FORMS = ("auto", "cass", "pnezd", "penzd")
OUTPUT_FORMS = ("cass", "pnezd", "penzd", "csv")
AXIS_ORDERS = ("auto", "east_north", "north_east")
ANGLES = ("auto", "decimal", "packed")
DECIMAL_MARKS = ("auto", "point", "comma")
ZONE_PREFIXES = ("keep", "add", "remove")
# In the order in which they win a tie.
SEPARATORS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "spaces": " "}

# The east, north and height columns of each system in a table.
SIDES = {
    "source": ("east", "north", "height"),
    "target": ("target_east", "target_north", "target_height"),
}
COLUMN_ROLES = ("name", "code", *SIDES["source"], *SIDES["target"])
# The forms whose columns are fixed.
FORM_COLUMNS = {
    "cass": ("name", "code", "east", "north", "height"),
    "pnezd": ("name", "north", "east", "height", "code"),
    "penzd": ("name", "east", "north", "height", "code"),
}


class ChoiceNeededError(InputError):
    """The file can be read in more than one way. `option` names the choice that settles it."""

    def __init__(self, option: str, message: str) -> None:
        super().__init__(message)
        self.option = option


@dataclass(frozen=True)
class ReadOptions:
    """With "auto" the file must leave no doubt, or a `ChoiceNeededError` asks."""

    form: str = "auto"
    axis_order: str = "auto"  # which of the two comes first in a row
    angles: str = "auto"
    encoding: str = "UTF-8"
    separator: str = "auto"
    decimal_mark: str = "auto"
    sheet: str = ""
    skip_lines: int = 0
    # By role: a column's heading, or its number from 1. 0 is no column.
    columns: Mapping[str, int | str] = field(default_factory=dict)
    crs: Any = None
    target_crs: Any = None
    match_zone_prefix: bool = False

    def __post_init__(self) -> None:
        _check("form", self.form, FORMS)
        _check("axis order", self.axis_order, AXIS_ORDERS)
        _check("angle notation", self.angles, ANGLES)
        _check("separator", self.separator, ("auto", *SEPARATORS))
        _check("decimal mark", self.decimal_mark, DECIMAL_MARKS)
        _check_encoding(self.encoding)
        for role in self.columns:
            _check("role of a column", role, COLUMN_ROLES)


@dataclass(frozen=True)
class WriteOptions:
    form: str = "csv"
    axis_order: str = "auto"  # the form's own; east first in CSV
    zone_prefix: str = "keep"
    zone: int = 0  # the prefix to add
    decimals: int = 4  # of metres or feet; angles get six more
    angles: str = "decimal"
    encoding: str = "UTF-8"

    def __post_init__(self) -> None:
        _check("form", self.form, OUTPUT_FORMS)
        _check("axis order", self.axis_order, AXIS_ORDERS)
        _check("zone prefix", self.zone_prefix, ZONE_PREFIXES)
        _check("angle notation", self.angles, ANGLES[1:])
        _check_encoding(self.encoding)
        if self.decimals not in range(9):
            raise SettingError(f"The decimals must be from 0 to 8, not {self.decimals}.")
        if self.zone_prefix == "add" and self.zone not in range(1, 121):
            raise SettingError("To add a zone prefix, give the zone's number, from 1 to 120.")


def _check(what: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise SettingError(f"The {what} is one of {', '.join(choices)}, not '{value}'.")


def _check_encoding(name: str) -> None:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise SettingError(
            f"'{name}' is not an encoding. Common ones are UTF-8, GBK and Windows-1254."
        ) from None


def with_bom(encoding: str) -> str:
    """The codec that skips, or writes, UTF-8's byte-order mark."""
    return "utf-8-sig" if codecs.lookup(encoding).name == "utf-8" else encoding
