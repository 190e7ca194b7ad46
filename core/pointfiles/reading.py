"""A point file as points: every row becomes one, is listed as left out, or stops the reading."""

from __future__ import annotations

import math
import os
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, compress
from typing import Any

import numpy as np

from ..errors import InputError, listed
from ..mistakes import check_side, look_like_degrees
from ..numerics import Array
from ..progress import SILENT, Progress
from ..systems import System
from ..tables import inert
from . import angles
from .cells import read_cells
from .columns import Columns, find_columns
from .numbers import NumberReader
from .options import SIDES, ChoiceNeededError, ReadOptions
from .rows import PointRows, point_rows
from .table import PointTable, find_table
from .zones import with_prefix, zone_of


@dataclass(frozen=True, eq=False)
class FieldPoints:
    """Named points in one system."""

    names: list[str]
    codes: list[str]
    coordinates: Array  # (n, 3): east, north and height, which is NaN where there is none
    system: System
    # The file's other columns, by heading: all text, or all numbers.
    attributes: tuple[tuple[str, list[Any]], ...] = ()

    @property
    def placed(self) -> Array:
        """Marks the points that have a position."""
        return np.isfinite(self.coordinates[:, 0]) & np.isfinite(self.coordinates[:, 1])

    @property
    def has_heights(self) -> bool:
        return bool(np.isfinite(self.coordinates[:, 2]).any())


@dataclass(frozen=True)
class PointFile:
    points: FieldPoints
    target: FieldPoints | None  # where the table holds two systems
    reading: str  # which column was taken for what
    notes: tuple[str, ...]  # what was left out, and what deserves a look


def read_points(
    path: str | os.PathLike[str], options: ReadOptions | None = None, progress: Progress = SILENT
) -> PointFile:
    options = options or ReadOptions()
    table = find_table(read_cells(path, options, progress.between(0, 0.4)))
    return points_of(table, options, progress.between(0.4, 1))


def points_of(
    table: PointTable, options: ReadOptions, progress: Progress = SILENT, most: int | None = None
) -> PointFile:
    """From the `most` first rows, for a preview, or from all."""
    columns = find_columns(table, options)
    systems = _systems(table, columns, options)
    _settle_order(table, columns, systems)
    notes = [*columns.notes]
    rows = point_rows(table, columns, options, notes, most)
    names = _names(rows, columns, notes)
    codes = _texts(rows, columns.of.get("code"))
    if columns.enable is not None:
        enabled = _switches(rows, columns.enable)
        if not all(enabled):
            off = listed(name for name, on in zip(names, enabled) if not on)
            notes.append(f"Left out, as they are switched off in the file: {off}.")
    else:
        enabled = [True] * len(names)
    numeric = [index for role, index in columns.of.items() if role not in ("name", "code")]
    cells = (rows.columns[index] for index in numeric)
    numbers = NumberReader(cells, options.decimal_mark, in_sheet=not table.cells.separator)
    attributes = _attributes(rows, columns, numbers)
    sides = []
    for step, (side, system) in enumerate(systems.items()):
        stage = progress.step(step, len(systems))
        coordinates = _coordinates(rows, columns, side, system, numbers, options, stage)
        everything = FieldPoints(names, codes, coordinates, system, attributes)
        word = f"{side} " * (len(systems) - 1)
        sides.append(_checked(_placed(everything, enabled, word, notes), word, options, notes))
    target = sides[1] if len(sides) == 2 else None
    return PointFile(sides[0], target, _reading(table, columns), tuple(notes))


def _systems(table: PointTable, columns: Columns, options: ReadOptions) -> dict[str, System]:
    given = {"source": options.crs, "target": options.target_crs or table.cells.crs or None}
    systems = {side: System.of(given[side]) for side in columns.sides}
    for side, system in systems.items():
        written = all(any(map(angles.is_written, table.samples[i])) for i in columns.pair(side))
        if (written or side in columns.angular) and system.kind != "geographic":
            first, second = map(table.label, sorted(columns.pair(side)))
            now = f"{system.label} is in metres or feet" if system.wkt else "no CRS is set"
            raise ChoiceNeededError(
                "crs" if side == "source" else "target_crs",
                f"There are degrees in {first} and {second}, but {now}. "
                "Choose their geographic CRS.",
            )
    if options.angles == "packed" and all(s.kind != "geographic" for s in systems.values()):
        raise ChoiceNeededError("crs", "Packed angles need a geographic CRS. Choose theirs.")
    return systems


def _settle_order(table: PointTable, columns: Columns, systems: dict[str, System]) -> None:
    for side in sorted(columns.unordered):
        first, second = columns.pair(side)
        if systems[side].kind == "geocentric" and table.heading(first).upper().endswith("X"):
            continue
        example = f", with {table.samples[first][0][:30]}," if table.samples[first] else ""
        doubt = (
            "The headings don't tell east from north: in many countries X is north."
            if table.headings
            else "The file doesn't say whether east or north comes first (PENZD or PNEZD)."
        )
        raise ChoiceNeededError(
            "axis_order",
            f"{doubt} Choose the axis order: is {table.label(first)}{example} east or north?",
        )


def _reading(table: PointTable, columns: Columns) -> str:
    roles = sorted(columns.of, key=columns.of.__getitem__)
    parts = (f"{role.replace('_', ' ')} from {table.label(columns.of[role])}" for role in roles)
    return f"Read {', '.join(parts)}."


def _texts(rows: PointRows, column: int | None) -> list[str]:
    if column is None:
        return [""] * len(rows.lines)
    # An apostrophe that only keeps a spreadsheet from running the text is not part of it.
    return [c[1:] if c[:1] == "'" and inert(c[1:]) == c else c for c in rows.columns[column]]


def _names(rows: PointRows, columns: Columns, notes: list[str]) -> list[str]:
    if "name" not in columns.of:
        if columns.enable is None:
            notes.append("No column holds names, so the points are numbered from 1.")
        return [str(number) for number in range(1, len(rows.lines) + 1)]
    names = _texts(rows, columns.of["name"])
    if unnamed := [line for line, name in zip(rows.lines, names) if not name]:
        notes.append(f"No name on line {listed(unnamed)}.")
    if repeated := {name for name, times in Counter(names).items() if times > 1 and name}:
        places = (f"{n} (line {line})" for line, n in zip(rows.lines, names) if n in repeated)
        notes.append(f"A name is used more than once: {listed(places)}.")
    return names


def _switches(rows: PointRows, column: int) -> list[bool]:
    def switch(cell: str) -> float:
        if cell not in ("0", "1"):
            raise ValueError("is neither 0 nor 1")
        return float(cell)

    return [bool(value) for value in rows.values(column, switch)]


def _attributes(
    rows: PointRows, columns: Columns, numbers: NumberReader
) -> tuple[tuple[str, list[Any]], ...]:
    def values(index: int) -> list[str] | list[float]:
        cells = rows.columns[index]
        # Whole numbers may be identifiers, such as 007.
        if rows.table.numeric[index] and not any(c[:1] == "0" and c[1:2].isdigit() for c in cells):
            try:
                return list(map(numbers.value, cells))
            except (ValueError, ChoiceNeededError):
                return _texts(rows, index)
        return _texts(rows, index)

    used = {*columns.of.values(), columns.enable}
    return tuple(
        (rows.table.heading(index) or f"column_{index + 1}", values(index))
        for index, cells in enumerate(rows.columns)
        if index not in used and any(cells)
    )


def _coordinates(
    rows: PointRows,
    columns: Columns,
    side: str,
    system: System,
    numbers: NumberReader,
    options: ReadOptions,
    progress: Progress,
) -> Array:
    readers: list[Callable[[str], float]] = [numbers.value] * 3
    if system.kind == "geographic" and columns.enable is None:
        per_degree = round(math.radians(1) / system.unit, 12)
        if options.angles == "auto" and per_degree == 1:
            _check_notation(rows, columns.pair(side))
        read = partial(_angle, numbers, options.angles == "packed", per_degree)
        readers[:2] = partial(read, "EW"), partial(read, "NS")
    coordinates = np.full((len(rows.lines), 3), np.nan)
    for axis, (role, reader) in enumerate(zip(SIDES[side], readers)):
        progress(axis / 3)
        if role in columns.of:
            index = columns.of[role]
            quick = reader == numbers.value and numbers.at_once(rows.columns[index])
            coordinates[:, axis] = quick or rows.values(index, reader)
    return coordinates


def _angle(
    numbers: NumberReader, packed: bool, per_degree: float, hemispheres: str, cell: str
) -> float:
    """In the CRS's own unit, which a bare decimal number is in already."""
    if not angles.WRITTEN.fullmatch(angles.plain_signs(cell)):
        value = numbers.value(cell)
        if packed and abs(value) <= 360:
            raise ValueError("is not a packed angle")
        return value  # metres among them are told of later
    scale = per_degree if packed or (per_degree != 1 and angles.is_written(cell)) else 1
    return scale * angles.degrees(cell, packed, hemispheres)


def _check_notation(rows: PointRows, pair: tuple[int, int]) -> None:
    for cell in chain.from_iterable(rows.columns[index] for index in pair):
        bare = angles.WRITTEN.fullmatch(angles.plain_signs(cell)) and not angles.is_written(cell)
        if bare and ("." in cell or "," in cell):
            raise ChoiceNeededError(
                "angles",
                f"{cell} may be decimal degrees, or degrees, minutes and seconds packed as "
                "D.MMSS. Choose the angle notation: decimal or packed.",
            )


def _placed(points: FieldPoints, enabled: list[bool], side: str, notes: list[str]) -> FieldPoints:
    """Without the points that have no position."""
    known = np.isfinite(points.coordinates)
    kept = points.placed & enabled
    if not kept.any():
        raise InputError(f"No point has both {side}coordinates, or all are switched off.")
    if lacking := listed(compress(points.names, ~kept & enabled)):
        notes.append(f"Left out, for want of a {side}coordinate: {lacking}.")
    if points.has_heights and (lacking := listed(compress(points.names, kept & ~known[:, 2]))):
        notes.append(f"No {side}height: {lacking}.")
    if kept.all():
        return points
    return FieldPoints(
        list(compress(points.names, kept)),
        list(compress(points.codes, kept)),
        points.coordinates[kept],
        points.system,
        tuple((heading, list(compress(values, kept))) for heading, values in points.attributes),
    )


def _checked(points: FieldPoints, side: str, options: ReadOptions, notes: list[str]) -> FieldPoints:
    system, coordinates, zone = points.system, points.coordinates, zone_of(points.system)
    zoned = zone is not None and not look_like_degrees(coordinates)
    if options.match_zone_prefix and zoned:
        eastings = with_prefix(coordinates[:, 0], zone or 0, system, points.names)
        if changed := listed(compress(points.names, eastings != coordinates[:, 0])):
            notes.append(f"The {side}zone prefix was {'added' if zone else 'removed'}: {changed}.")
        coordinates = np.column_stack([eastings, coordinates[:, 1:]])
    try:
        check_side(side, system, coordinates, np.array(points.names, dtype=object))
    except InputError as error:
        if not zoned:
            raise
        advice = "If only the prefix differs, choose to match zone prefixes to the CRS."
        raise ChoiceNeededError("match_zone_prefix", f"{error} {advice}") from None
    plan = coordinates[:, :2]
    finer_than_metres = (plan.round(4) != plan).any() and np.ptp(plan, axis=0).max() < 20
    if not system.wkt and finer_than_metres and look_like_degrees(plan):
        notes.append(
            f"The {side}coordinates look like degrees, but with no CRS they count as metres. "
            "If they are degrees, choose their geographic CRS and notation."
        )
    return replace(points, coordinates=coordinates)
