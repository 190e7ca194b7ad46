"""Points back to the field, as CASS, PNEZD, PENZD or CSV."""

from __future__ import annotations

import csv
import io
import math
import os
import re
from itertools import compress
from pathlib import Path

import numpy as np

from ..errors import InputError, OutputError, SettingError, listed
from ..files import replacing
from ..progress import SILENT, Progress
from ..tables import Column, inert
from .angles import packed_text
from .options import FORM_COLUMNS, WriteOptions, with_bom
from .reading import FieldPoints
from .zones import with_prefix

_ANGLE_DECIMALS = 6  # a millionth of a degree is a tenth of a metre
_BREAKS_A_LINE = re.compile(r'[,\x00-\x1f\x7f\x85\u2028\u2029]|^\s*"')
_HEADINGS = {
    "geographic": {"east": "longitude", "north": "latitude"},
    "geocentric": {"east": "X", "north": "Y", "height": "Z"},
}


def write_points(
    points: FieldPoints,
    path: str | os.PathLike[str],
    options: WriteOptions | None = None,
    progress: Progress = SILENT,
) -> list[str]:
    """Gives notes on the points that were left out, or have no height."""
    options = options or WriteOptions()
    if Path(path).suffix.lower() == ".csv" and options.form != "csv":
        _check_no_formulas(points)
    text, notes = text_of(points, options, progress)
    # Excel needs UTF-8's byte-order mark; an instrument would take it for part of the first name.
    encoding = with_bom(options.encoding) if options.form == "csv" else options.encoding
    progress(1)
    with replacing(path) as draft:
        draft.write_bytes(text.encode(encoding))
    return notes


def text_of(
    points: FieldPoints, options: WriteOptions, progress: Progress = SILENT
) -> tuple[str, list[str]]:
    """The file's text, and the notes."""
    roles = _roles(options)
    known = np.isfinite(points.coordinates)
    placed = points.placed
    if not placed.any():
        raise InputError("There are no points with a position to write.")
    notes = []
    if lacking := listed(compress(points.names, ~placed)):
        notes.append(f"Left out, for want of a position: {lacking}.")
    if points.has_heights and (lacking := listed(compress(points.names, placed & ~known[:, 2]))):
        notes.append(f"Written with an empty height: {lacking}.")
    names, codes = (list(compress(texts, placed)) for texts in (points.names, points.codes))
    kept = FieldPoints(names, codes, points.coordinates[placed], points.system)
    _check_texts(kept, options)
    cells = {"name": names, "code": codes, **_numbers(kept, options, progress.between(0, 0.9))}
    text = io.StringIO()
    if options.form == "csv":
        cells.update(name=list(map(inert, names)), code=list(map(inert, codes)))
        writer = csv.writer(text)
        writer.writerow(_HEADINGS.get(points.system.kind, {}).get(role, role) for role in roles)
        writer.writerows(zip(*(cells[role] for role in roles)))
    else:
        text.writelines(",".join(row) + "\r\n" for row in zip(*(cells[role] for role in roles)))
    return text.getvalue(), notes


def _roles(options: WriteOptions) -> list[str]:
    roles = list(FORM_COLUMNS.get(options.form, FORM_COLUMNS["penzd"]))
    east, north = roles.index("east"), roles.index("north")
    if options.axis_order != "auto" and (east < north) != (options.axis_order == "east_north"):
        if options.form in ("pnezd", "penzd"):
            raise SettingError(
                f"{options.form.upper()} has {roles[1]} first, against the chosen axis order. "
                "Choose the other of PNEZD and PENZD, or set the order to auto."
            )
        roles[east], roles[north] = "north", "east"
    return roles


def _check_texts(points: FieldPoints, options: WriteOptions) -> None:
    pairs = list(zip(points.names, points.codes))
    if wrong := [name for name, code in pairs if not _encodable(name + code, options.encoding)]:
        raise OutputError(
            f"{options.encoding} lacks letters in the name or code of {listed(wrong)}. "
            "Choose another encoding, such as UTF-8."
        )
    if options.form == "csv":
        return
    if wrong := [pair[0] for pair in pairs if any(map(_BREAKS_A_LINE.search, pair))]:
        raise OutputError(
            f"{options.form.upper()} can't hold a comma, a line break or a leading quote, "
            f"as in the name or code of {listed(map(repr, wrong))}. Change them, or write CSV."
        )


def _check_no_formulas(points: FieldPoints) -> None:
    """An instrument would read the apostrophe that keeps them text, so they can't have one."""
    pairs = zip(points.names, points.codes)
    if wrong := [pair[0] for pair in pairs if any(inert(text) != text for text in pair)]:
        raise OutputError(
            f"A spreadsheet would run the name or code of {listed(wrong)} as a formula. "
            "Give the file the ending .txt or .dat, or write the CSV form."
        )


def _encodable(text: str, encoding: str) -> bool:
    try:
        text.encode(encoding)
    except UnicodeError:
        return False
    return True


def _numbers(
    points: FieldPoints, options: WriteOptions, progress: Progress
) -> dict[str, list[str]]:
    east, north, height = points.coordinates.T
    height = np.where(np.isfinite(height), height, np.nan)
    if options.zone_prefix != "keep":
        zone = options.zone if options.zone_prefix == "add" else 0
        east = with_prefix(east, zone, points.system, points.names)
    geographic = points.system.kind == "geographic"
    decimals = options.decimals + _ANGLE_DECIMALS * geographic
    cells = {"height": list(map(Column("", decimals=options.decimals).text, height.tolist()))}
    for step, (role, values) in enumerate((("east", east), ("north", north)), 1):
        progress(step / 3)
        if geographic and options.angles == "packed":
            degrees = values * round(math.degrees(points.system.unit), 12)
            cells[role] = [packed_text(angle, decimals) for angle in degrees.tolist()]
        else:
            cells[role] = list(map(Column("", decimals=decimals).text, values.tolist()))
    return cells
