"""A fit's residuals and transformed points as map features."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFields,
    QgsGeometry,
    QgsPoint,
    QgsWkbTypes,
)

from ....core.maps.residual_map import ResidualMap, shown_residuals
from ....core.maps.sheets import Sheet
from ....core.numerics import Array, lengths
from ....core.results import Fit, PartFit
from ..crs import crs_of
from ..fields import make_field

RESIDUAL_GEOMETRY = QgsWkbTypes.Type.Point


@dataclass(frozen=True, eq=False)
class PointColumns:
    """Columns of text, or of numbers in which NaN is empty. A NaN position has no geometry."""

    positions: Array
    texts: Mapping[str, Sequence[str]]
    numbers: Mapping[str, Array]

    def fields(self) -> QgsFields:
        fields = QgsFields()
        for names, kind in ((self.texts, str), (self.numbers, float)):
            for name in names:
                fields.append(make_field(name, kind))
        return fields

    def columns(self) -> list[Sequence[Any]]:
        empty: Any = None
        numbers = (np.where(np.isfinite(each), each, empty) for each in self.numbers.values())
        return [*self.texts.values(), *(each.tolist() for each in numbers)]

    def features(self) -> Iterator[QgsFeature]:
        fields, placed = self.fields(), np.isfinite(self.positions.sum(axis=1)).tolist()
        for position, is_placed, *values in zip(self.positions.tolist(), placed, *self.columns()):
            feature = QgsFeature(fields)
            feature.setAttributes(values)
            if is_placed:
                feature.setGeometry(QgsGeometry(QgsPoint(*position)))
            yield feature

    def subset(self, rows: Array) -> PointColumns:
        return PointColumns(
            self.positions[rows],
            {name: [texts[row] for row in rows] for name, texts in self.texts.items()},
            {name: numbers[rows] for name, numbers in self.numbers.items()},
        )


def residual_fields(fit: Fit) -> QgsFields:
    return residual_points(ResidualMap.of(fit)).fields()


def residual_features(fit: Fit) -> Iterator[QgsFeature]:
    """A feature per common point, in the points' order."""
    return residual_points(ResidualMap.of(fit)).features()


def residual_crs(fit: Fit) -> QgsCoordinateReferenceSystem:
    return sheet_crs(Sheet.of_target(fit.model))


def sheet_crs(sheet: Sheet) -> QgsCoordinateReferenceSystem:
    if sheet.system.kind != "geocentric":
        return crs_of(sheet.system)
    shape = "+a={!r} +b={!r}".format(*sheet.system.semi_axes)
    return QgsCoordinateReferenceSystem.fromProj(f"+proj=longlat {shape} +no_defs")


def residual_points(drawn: ResidualMap) -> PointColumns:
    """Names have at most 10 letters, so that a Shapefile keeps them."""
    fit, main = drawn.fit, drawn.main
    numbers: dict[str, Array] = {}
    for prefix, kind in (("", "residuals"), ("cv_", "cross_validated")):
        for part in fit.parts:
            numbers.update(zip((f"{prefix}d{axis}" for axis in part.axes), getattr(part, kind).T))
        numbers[f"{prefix}length"] = lengths(getattr(main, kind))
    for name, part in zip(("test", "test_h"), fit.parts):
        numbers[name] = _test_values(fit, part)
    numbers["arrow_m"] = drawn.sizes
    for prefix, residuals in (("arrow", shown_residuals(main)), ("fit", main.residuals)):
        numbers[f"{prefix}_x"], numbers[f"{prefix}_y"] = drawn.on_sheet(residuals).T
    return PointColumns(drawn.positions, _names_and_roles(fit), numbers)


def transformed_points(fit: Fit) -> PointColumns:
    moved = fit.model.transform(fit.points.source, strict=False)
    positions = Sheet.of_target(fit.model).of_coordinates(moved)
    return PointColumns(positions, _names_and_roles(fit), dict(zip("xyz", moved.T)))


def _names_and_roles(fit: Fit) -> dict[str, Sequence[str]]:
    roles = zip(("role", "role_h"), (part.roles for part in fit.parts))
    return {"name": fit.points.ids, **dict(roles)}


def _test_values(fit: Fit, part: PartFit) -> Array:
    tests = {suspect.id: suspect.test for suspect in part.suspects}
    return np.array([tests.get(name, np.nan) for name in fit.points.ids])
