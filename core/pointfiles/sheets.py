"""Spreadsheets through GDAL, with every cell as text."""

from __future__ import annotations

import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from ..errors import InputError
from .options import MOST_CELLS, MOST_UNPACKED_BYTES

Row = tuple[int, Sequence[str]]  # the line's number, and its cells
Sheet = Callable[[], tuple[int, Iterator[Row]]]  # gives the number of rows, and the rows

DRIVERS = {".xlsx": "XLSX", ".xlsm": "XLSX", ".ods": "ODS", ".xls": "XLS"}
# 30.2 is stored as 30.199999999999999, which as a name or a packed angle is something else.
_BINARY_FRACTION = re.compile(r"-?(?=[\d.]{17})\d+\.\d+([eE]-\d+)?", re.ASCII)


@contextmanager
def open_sheets(file: Path) -> Iterator[dict[str, Sheet]]:
    """The sheets that hold anything, by name, each read when it is called."""
    try:
        from osgeo import gdal
    except ImportError:
        raise InputError("Reading a spreadsheet needs GDAL. Save the sheet as CSV.") from None
    driver = DRIVERS[file.suffix.lower()]
    settings = {f"OGR_{driver}_HEADERS": "DISABLE", f"OGR_{driver}_FIELD_TYPES": "STRING"}
    before = {key: gdal.GetThreadLocalConfigOption(key, None) for key in settings}
    unreadable = (
        f"{file.name} can't be read as a spreadsheet: it is damaged, has a password or is in "
        "another format. Save it again as .xlsx or CSV."
    )
    problems: list[int] = []
    gdal.PushErrorHandler(lambda level, *_: problems.append(level))
    try:
        for key, value in settings.items():
            gdal.SetThreadLocalConfigOption(key, value)
        if driver != "XLS":
            _check_unpacked_size(file)
        book = gdal.OpenEx(str(file.absolute()), gdal.OF_VECTOR, allowed_drivers=[driver])
        if book is None:
            raise InputError(unreadable)
        layers = map(book.GetLayer, range(book.GetLayerCount()))
        yield {
            layer.GetName(): partial(_rows, layer) for layer in layers if layer.GetFeatureCount()
        }
        # GDAL hands over the rows before a fault, as if they were all.
        if any(level >= gdal.CE_Failure for level in problems):
            raise InputError(unreadable)
    except (RuntimeError, UnicodeError, zipfile.BadZipFile) as error:
        raise InputError(unreadable) from error
    finally:
        gdal.PopErrorHandler()
        for key, value in before.items():
            gdal.SetThreadLocalConfigOption(key, value)


def _check_unpacked_size(file: Path) -> None:
    with zipfile.ZipFile(file) as archive:
        size = sum(member.file_size for member in archive.infolist())
        if size > MOST_UNPACKED_BYTES:
            raise InputError(
                f"{file.name} unpacks to {size / 1e6:,.0f} MB; a spreadsheet may unpack to "
                f"{MOST_UNPACKED_BYTES / 1e6:.0f} MB. Save the sheet as CSV."
            )


def _rows(layer: Any) -> tuple[int, Iterator[Row]]:
    columns = range(layer.GetLayerDefn().GetFieldCount())
    if len(columns) * layer.GetFeatureCount() > MOST_CELLS:
        raise InputError(f"The sheet {layer.GetName()} spans over {MOST_CELLS:,} cells.")
    rows = ((row.GetFID(), [_text(row.GetFieldAsString(i)) for i in columns]) for row in layer)
    return layer.GetFeatureCount(), rows


def _text(cell: str) -> str:
    return f"{float(cell):.15g}" if len(cell) > 16 and _BINARY_FRACTION.fullmatch(cell) else cell
