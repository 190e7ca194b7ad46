"""A file as rows of text cells, before any of them means anything."""

from __future__ import annotations

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from ..errors import InputError
from ..progress import SILENT, Progress
from .numbers import is_number
from .options import (
    MOST_BYTES,
    MOST_CELLS,
    MOST_COLUMNS,
    MOST_ROWS,
    SEPARATORS,
    ChoiceNeededError,
    ReadOptions,
    with_bom,
)
from .sheets import DRIVERS, Row, open_sheets

SAMPLE = 200  # rows that are looked at to tell a file's layout
_LONGEST_LINE = 20_000
_WORD = re.compile(r'"([^"]*)"(?!\S)|(\S+)')
_GAP_IN_ANGLE = re.compile(r"""(?<=[°'′]) (?=[\d.,]{1,20}['′"″])|(?<=[°'′"″]) (?=[NSEW]\b)""")


@dataclass(frozen=True)
class Cells:
    path: Path
    rows: list[Row]  # none empty; cells are stripped
    separator: str  # empty for a spreadsheet
    crs: str = ""  # from a Georeferencer file's first line
    sheet: str = ""
    sheets: tuple[str, ...] = ()


def read_cells(
    path: str | os.PathLike[str], options: ReadOptions, progress: Progress = SILENT
) -> Cells:
    file = Path(path)
    try:
        if not file.is_file():
            raise InputError(f"There is no file {file}.")
        if (size := file.stat().st_size) > MOST_BYTES:
            raise InputError(
                f"{file.name} has {size / 1e6:,.0f} MB; a point file may have "
                f"{MOST_BYTES / 1e6:.0f} MB."
            )
        read = _from_sheet if file.suffix.lower() in DRIVERS else _from_text
        return read(file, options, progress)
    except OSError as error:
        raise InputError(f"Can't read {file}: {error.strerror or error}.") from error


def holds_numbers(cells: Iterable[str]) -> bool:
    return sum(map(is_number, cells)) >= 2


def _from_sheet(file: Path, options: ReadOptions, progress: Progress) -> Cells:
    with open_sheets(file) as sheets:
        names = tuple(sheets)
        if options.sheet and options.sheet not in sheets:
            raise ChoiceNeededError(
                "sheet", f"There is no sheet '{options.sheet}'. Choose from {', '.join(names)}."
            )
        for name in [options.sheet] if options.sheet else names:
            count, lines = sheets[name]()
            rows = _kept(lines, count, options.skip_lines, progress)
            if options.sheet or any(holds_numbers(cells) for _, cells in rows[:SAMPLE]):
                return Cells(file, rows, "", sheet=name, sheets=names)
    raise InputError(f"No sheet of {file.name} has rows with two coordinates.")


def _from_text(file: Path, options: ReadOptions, progress: Progress) -> Cells:
    try:
        text = file.read_text(encoding=with_bom(options.encoding))
    except UnicodeError:
        raise ChoiceNeededError(
            "encoding",
            f"{file.name} is not {options.encoding} text. Choose its encoding, such as GBK, "
            "Windows-1254 or UTF-16.",
        ) from None
    if "\0" in text:
        raise ChoiceNeededError(
            "encoding",
            f"{file.name} holds NUL bytes. If it is text, choose its encoding, such as UTF-16.",
        )
    count = text.count("\n")
    _check_count(count - SAMPLE)  # titles and headings aside
    lines = text.split("\n")
    crs = ""
    if lines[0].startswith("#CRS:"):
        crs, lines[0] = lines[0][5:].strip(), ""
    if max(map(len, lines)) > _LONGEST_LINE:
        number = next(n for n, line in enumerate(lines, 1) if len(line) > _LONGEST_LINE)
        raise InputError(f"Line {number} has over {_LONGEST_LINE:,} characters: it is no point.")
    skipped = min(max(options.skip_lines, 0), len(lines))
    lines[:skipped] = [""] * skipped
    separator = SEPARATORS.get(options.separator) or _best_separator(lines)
    # Told from a sample, before the cells take their memory.
    stride = count // SAMPLE + 1
    sample = (line.split(separator.strip(" ") or None) for line in lines[::stride])
    if stride * sum(map(len, sample)) > MOST_CELLS:
        raise InputError(f"The file has over {MOST_CELLS:,} cells, the most that DatumFit reads.")
    return Cells(file, _kept(_split(lines, separator), count, 0, progress), separator, crs)


def _best_separator(lines: list[str]) -> str:
    """The one that leaves the most digits in whole cells that are numbers."""
    sample = [line[:1000] for line in islice(filter(str.strip, lines), SAMPLE)]

    def digits(separator: str) -> int:
        rows = (cells for line in sample for _, cells in _split([line], separator))
        numbers = ([cell for cell in map(str.strip, row) if is_number(cell)] for row in rows)
        return sum(sum(map(str.isdigit, "".join(row))) for row in numbers if len(row) >= 2)

    # The full-width comma comes from Chinese keyboards.
    used = [mark for mark in (*SEPARATORS.values(), "，") if any(mark in line for line in sample)]
    return max(used, key=digits, default=",")


def _split(lines: list[str], separator: str) -> Iterator[Row]:
    if separator == " ":
        for number, line in enumerate(lines, 1):
            if '"' in line or "°" in line:
                yield number, [a or b for a, b in _WORD.findall(_GAP_IN_ANGLE.sub("", line))]
            else:
                yield number, line.split()
        return
    reader = csv.reader(io.StringIO("\n".join(lines)), delimiter=separator, skipinitialspace=True)
    number = 1
    unclosed = "A quotation mark on line {} is not closed, and swallows the rows below it."
    try:
        for cells in reader:
            if reader.line_num > number:
                quoted = [part for cell in cells for part in cell.split("\n")[1:]]
                if any(holds_numbers(part.split(separator)) for part in quoted):
                    raise InputError(unclosed.format(number))
            yield number, cells
            number = reader.line_num + 1
    except csv.Error:
        raise InputError(unclosed.format(number)) from None


def _check_count(count: int) -> None:
    if count > MOST_ROWS:
        raise InputError(f"The file has over {MOST_ROWS:,} rows, the most that DatumFit reads.")


def _kept(rows: Iterable[Row], count: int, skipped: int, progress: Progress) -> list[Row]:
    """The rows that hold anything, each without its empty last cells."""
    _check_count(count - SAMPLE)
    kept: list[Row] = []
    width = 0
    for number, raw in rows:
        if not number % 4096:
            progress(min(number / (count + 1), 1))
        cells = tuple(map(str.strip, raw))  # the garbage collector stops visiting tuples
        end = len(cells)
        while end and not cells[end - 1]:
            end -= 1
        cells = cells[:end]
        if cells and number > skipped:
            kept.append((number, cells))
            width = max(width, len(cells))
            if width > MOST_COLUMNS or width * len(kept) > MOST_CELLS:
                raise InputError(
                    f"By line {number} the table is too large: DatumFit reads {MOST_COLUMNS} "
                    f"columns and {MOST_CELLS:,} cells."
                )
    return kept
