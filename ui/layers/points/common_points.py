"""Common points from layers, for the dialog and the toolbox alike."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from qgis.core import QgsGeometry, QgsWkbTypes

from ....core import matching
from ....core.catalogue import Job
from ....core.errors import InputError, listed
from ....core.numerics import Array
from ....core.pointfiles.numbers import NumberReader
from ....core.pointfiles.options import ChoiceNeededError
from ....core.points import ROLES, CommonPoints, check_count
from ....core.progress import SILENT, Progress
from ....core.settings import MOST_POINTS
from ...translation import tr
from .point_choices import HEIGHT_UNITS, PointChoices, SideChoices
from .point_table import Columns, PointTable

_POINT = QgsWkbTypes.GeometryType.PointGeometry
_LINE = QgsWkbTypes.GeometryType.LineGeometry
_NOWHERE = (math.nan,) * 3

_ROLE_WORDS = {"": "fit", **{role: role for role in ROLES}}
_CHECK_WORDS = {
    **dict.fromkeys(("1", "true", "t", "yes", "y", "x", "check"), "check"),
    **dict.fromkeys(("0", "false", "f", "no", "n", "", "fit"), ""),
}


@dataclass(frozen=True)
class _Rows:
    """One side's features, in the order of the common points."""

    choices: SideChoices
    table: PointTable
    columns: Columns
    rows: Sequence[int]
    names: Sequence[str]

    def values(self, field: str) -> list[Any]:
        column = self.columns.values[field]
        return [column[row] for row in self.rows]

    def numbers(self, field: str) -> Array:
        """NaN where empty. Text is read as in a point file."""
        numbers = self.values(field)
        for row, value in enumerate(numbers):
            if isinstance(value, str):
                try:
                    numbers[row] = self._reader.value(value.strip())
                except (ValueError, ChoiceNeededError) as error:
                    text = tr("The field '{}' of point {}: '{}' {}.")
                    text = text.format(field, self.names[row], value[:40], error)
                    if isinstance(error, ChoiceNeededError):
                        text += " " + tr("Import points has that choice.")
                    raise InputError(text) from None
        return np.array(numbers, dtype=float)

    @cached_property
    def _reader(self) -> NumberReader:
        """One for all the fields, so that the coordinates' decimal mark settles the heights'."""
        columns = (self.values(field) for field in self.choices.number_fields() if field)
        texts = ([cell.strip() for cell in each if isinstance(cell, str)] for each in columns)
        return NumberReader(filter(None, texts), "", in_sheet=False)

    def words(self, field: str, meanings: Mapping[str, str]) -> list[str]:
        words = [matching.loose(matching.name_text(value)) for value in self.values(field)]
        if unknown := [f"{n} ({w})" for n, w in zip(self.names, words) if w not in meanings]:
            text = tr("The field '{}' may hold {} or nothing. See {}.")
            raise InputError(text.format(field, ", ".join(filter(None, meanings)), listed(unknown)))
        return [meanings[word] for word in words]

    def selected(self) -> list[bool]:
        return [self.columns.feature_ids[row] in self.table.selected for row in self.rows]

    def crs(self) -> str | None:
        if self.choices.crs is not None:
            return self.choices.crs or None
        return None if self.choices.x else self.table.crs


def read_common_points(choices: PointChoices, progress: Progress = SILENT) -> CommonPoints:
    """What was left out, and why, is in the points' notes. Safe in a task."""
    source, target, notes = _joined(choices, progress)
    job, links = choices.job, _are_links(choices)
    first = _coordinates(source, job, 0 if links else None)
    second = _coordinates(target, job, -1 if links else None, heights_only=job == "height")
    progress(0.8)
    _check_heights(job, (source, target), (first, second))
    for side, rows in (("source", source), ("target", target)):
        if rows.choices.swap:
            notes.append(
                tr(
                    "The {} x and y were swapped on reading. The model works in east, north: a "
                    "layer that is stored the other way round must be swapped before it is used."
                ).format(side)
            )
    roles = _roles(choices, source, target, choices.role)
    more: dict[str, Any] = {"ids": source.names, "notes": notes, "roles": roles}
    more["sigma"] = _sigma(source, target, "sigma")
    units = (
        HEIGHT_UNITS.get(source.choices.height_unit),
        HEIGHT_UNITS.get(target.choices.height_unit),
    )
    if job == "horizontal":
        points = CommonPoints.horizontal(
            first[:, :2], second[:, :2], source.crs(), target.crs(), **more
        )
    elif job == "height":
        points = CommonPoints.height(
            first[:, :2], first[:, 2], second[:, 2], source.crs(), height_units=units, **more
        )
    else:
        more["height_sigma"] = _sigma(source, target, "height_sigma")
        if choices.height_role:
            more["height_roles"] = _roles(choices, source, target, choices.height_role)
        points = CommonPoints.spatial(
            first, second, source.crs(), target.crs(), height_units=units, **more
        )
    return points.with_check_share(choices.check_share, choices.seed)


def _joined(choices: PointChoices, progress: Progress) -> tuple[_Rows, _Rows, list[str]]:
    first, second = choices.source_table, choices.target_table
    own = [*choices.source.fields(), choices.role, choices.height_role, choices.check]
    if second is None:
        columns = _read(first, [*own, *choices.target.fields()], progress, MOST_POINTS + 1)
        if len(columns.feature_ids) > MOST_POINTS:
            text = tr(
                "'{}' has more than {:,} features, the most common points that DatumFit takes."
            )
            raise InputError(text.format(first.title, MOST_POINTS))
        names, rows = _own_names(columns, choices.source.name), range(len(columns.feature_ids))
        return (
            _Rows(choices.source, first, columns, rows, names),
            _Rows(choices.target, first, columns, rows, names),
            [],
        )
    sides, read = [], []
    for table, side, fields in ((first, choices.source, own), (second, choices.target, [])):
        _check_geometry(table, side, choices.job == "height" and table is second)
        if not side.name:
            text = tr(
                "Choose the field that names the points of '{}': the layers are joined by it."
            )
            raise InputError(text.format(table.title))
        read.append(_read(table, [*side.fields(), *fields], progress))
        names = [matching.name_text(value) for value in read[-1].values[side.name]]
        sides.append(matching.Side(f"'{table.title}'", names, read[-1].feature_ids))
    pairs = matching.match(*sides)
    check_count(len(pairs.names))
    return (
        _Rows(choices.source, first, read[0], pairs.source_rows, pairs.names),
        _Rows(choices.target, second, read[1], pairs.target_rows, pairs.names),
        list(pairs.notes),
    )


def _read(table: PointTable, fields: list[str], progress: Progress, most: int = -1) -> Columns:
    columns = table.read(fields, progress, most)
    if not columns.feature_ids:
        raise InputError(tr("'{}' has no features to read.").format(table.title))
    return columns


def _own_names(columns: Columns, field: str) -> list[str]:
    if not field:
        return [str(number) for number in columns.feature_ids]
    return [
        matching.name_text(value).strip() or f"feature {number}"
        for value, number in zip(columns.values[field], columns.feature_ids)
    ]


def _are_links(choices: PointChoices) -> bool:
    """Also refuses one layer that gives both sides the same coordinates."""
    table, source, target = choices.source_table, choices.source, choices.target
    if choices.target_table is not None:
        return False
    if choices.job != "height" and table.geometry_type == _LINE and not (source.x or target.x):
        return True
    _check_geometry(table, source, False)
    if choices.job != "height" and (source.x, source.y) == (target.x, target.y):
        text = tr(
            "'{}' gives one side only. Choose a target layer, or the fields that hold the other "
            "side's x and y."
        )
        raise InputError(text.format(table.title))
    _check_geometry(table, target, choices.job == "height")
    if choices.job != "horizontal" and source.z == target.z:
        raise InputError(
            tr("The source and the target height are the same. Choose a field for each.")
        )
    return False


def _check_geometry(table: PointTable, side: SideChoices, heights_only: bool) -> None:
    if bool(side.x) != bool(side.y) or (side.x and side.x == side.y):
        raise InputError(tr("Choose one field for x and another for y, or neither."))
    kinds = QgsWkbTypes.GeometryType
    if side.x or (heights_only and side.z):
        return
    cause = {
        kinds.PolygonGeometry: tr("'{}' holds polygons, and common points must be points."),
        kinds.LineGeometry: tr("'{}' holds lines, which serve only as link lines, on their own."),
        kinds.NullGeometry: tr("'{}' has no geometry."),
    }.get(table.geometry_type)
    if cause:
        advice = tr("Choose a point layer, or the fields that hold x and y.")
        raise InputError(f"{cause.format(table.title)} {advice}")


def _coordinates(side: _Rows, job: Job, end: int | None, heights_only: bool = False) -> Array:
    """(n, 3), NaN where empty. `end` picks a link line's first or last vertex."""
    choices, wants_z = side.choices, job != "horizontal"
    coordinates = np.full((len(side.rows), 3), np.nan)
    if not (choices.x or heights_only) or (wants_z and not choices.z):
        vertices = [vertex_of(side.columns.geometries[row], end) for row in side.rows]
        if wrong := [name for name, vertex in zip(side.names, vertices) if vertex is None]:
            text = tr("In '{}' these features are not one point each: {}.")
            if end is not None:
                text = tr("In '{}' these features are not one line each: {}.")
            raise InputError(text.format(side.table.title, listed(wrong)))
        coordinates[:] = vertices
    for axis, field in enumerate((choices.x, choices.y, choices.z)[: 2 + wants_z]):
        if field:
            coordinates[:, axis] = side.numbers(field)
    if wants_z and np.isnan(coordinates[:, 2]).all():
        text = tr("'{}' has no heights in {}. Choose the field that holds them.")
        raise InputError(text.format(side.table.title, f"'{choices.z}'" if choices.z else "Z"))
    return coordinates[:, [1, 0, 2]] if choices.swap else coordinates


def vertex_of(geometry: QgsGeometry, end: int | None = None) -> tuple[float, float, float] | None:
    """None for a geometry of another kind, or of several parts."""
    if geometry.isEmpty():
        return _NOWHERE
    shape = geometry.constGet()
    if geometry.type() != (_POINT if end is None else _LINE):
        return None
    if geometry.isMultipart():
        if shape.numGeometries() > 1:
            return None
        shape = shape.geometryN(0)
    if end is not None:
        shape = shape.endPoint() if end else shape.startPoint()
    return shape.x(), shape.y(), shape.z()


def _check_heights(job: Job, sides: Sequence[_Rows], coordinates: Sequence[Array]) -> None:
    """Many formats write Z = 0 for 'no height', and keep the real one in a field."""
    flat = [not np.nan_to_num(each[:, 2]).any() for each in coordinates]
    on_earth = job == "height" or any(side.crs() for side in sides)
    if job != "horizontal" and on_earth and flat[0] != flat[1]:
        side = sides[flat[1]]
        if not side.choices.z:
            text = tr("Every Z of '{}' is 0. Choose the field that holds its heights.")
            raise InputError(text.format(side.table.title))


def _sigma(source: _Rows, target: _Rows, kind: str) -> Array | None:
    """The sigma of the difference. A negative one stays negative, for the core to refuse."""
    fields = [(side, getattr(side.choices, kind)) for side in (source, target)]
    given = [side.numbers(field) for side, field in fields if field]
    if len(given) < 2:
        return given[0] if given else None
    return np.where(np.minimum(*given) < 0, -1, np.hypot(*given))


def _roles(choices: PointChoices, source: _Rows, target: _Rows, field: str) -> list[str]:
    roles = source.words(field, _ROLE_WORDS) if field else ["fit"] * len(source.rows)
    marked = np.zeros(len(roles), dtype=bool)
    if choices.check:
        marked |= [bool(word) for word in source.words(choices.check, _CHECK_WORDS)]
    if choices.check_selected:
        if not (selected := np.logical_or(source.selected(), target.selected())).any():
            raise InputError(tr("No common point is selected. Select the check points on the map."))
        marked |= selected
    return ["check" if mark and role != "off" else role for role, mark in zip(roles, marked)]
