"""Between the points of a file and a layer. Safe in a task."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
from qgis.core import QgsFeature, QgsFields, QgsGeometry, QgsRectangle, QgsWkbTypes

from ....core.errors import InputError, listed
from ....core.matching import name_text
from ....core.pointfiles.numbers import NumberReader
from ....core.pointfiles.options import MOST_ROWS, ChoiceNeededError, WriteOptions
from ....core.pointfiles.reading import FieldPoints
from ....core.pointfiles.writing import write_points
from ....core.progress import Progress
from ....core.systems import System
from ...translation import tr
from ..crs import crs_of
from ..fields import make_field
from ..output_files import check_not_input
from ..vector_outputs import Destination, Scratch, VectorOutput, free_name
from ..vector_sources import VectorSource
from .common_points import vertex_of
from .point_table import PointTable

_BATCH = 4096


def free_path(folder: Path, name: str) -> Path:
    """A GeoPackage that doesn't exist yet."""
    stem = re.sub(r'[\\/:*?"<>|\x00-\x1f]|^\.|^(?i:gpkg)', "_", name)
    return folder / f"{free_name(stem, [file.stem for file in folder.glob('*.[gG][pP]*')])}.gpkg"


def save_layer(
    points: FieldPoints,
    name: str,
    destination: Destination | Scratch,
    file: str,
    progress: Progress,
) -> VectorOutput:
    """With the fields name, code, height where there is any, and the other columns of `file`."""
    columns: list[tuple[str, list[str] | list[float]]] = [
        ("name", points.names),
        ("code", points.codes),
    ]
    if points.has_heights:
        columns.append(("height", points.coordinates[:, 2].tolist()))
    columns += points.attributes
    fields = QgsFields()
    for heading, values in columns:
        fields.append(
            make_field(free_name(" ".join(heading.split()), fields.names()), type(values[0]))
        )
    width = 3 if points.has_heights else 2

    def features() -> Iterator[QgsFeature]:
        # WKB is quicker than QgsPoint, which also drops the Z of a point that has no height.
        head = b"\x01" + int(kind).to_bytes(4, "little")
        positions = np.ascontiguousarray(points.coordinates[:, :width], "<f8")
        for position in positions.view(f"V{8 * width}").ravel().tolist():
            geometry, feature = QgsGeometry(), QgsFeature()
            geometry.fromWkb(head + position)
            feature.setGeometry(geometry)
            yield feature

    kind = QgsWkbTypes.Type.PointZ if width == 3 else QgsWkbTypes.Type.Point
    crs, count = crs_of(points.system), len(points.names)
    source = VectorSource(name, features, QgsFields(), kind, crs, QgsRectangle(), count)
    output, remaining = VectorOutput(destination, source, list(fields), crs), features()
    if isinstance(destination, Destination):
        check_not_input(destination.path, [file])
    with output.opened([]):
        for done in range(0, count, _BATCH):
            progress(done / count)
            batch = list(islice(remaining, _BATCH))
            ids = np.arange(len(batch)) + done + 1
            cells = (values[done : done + _BATCH] for _, values in columns)
            filled: list[list[object]] = [[c if c == c else None for c in each] for each in cells]
            output.add(batch, ids, filled, np.zeros(len(batch), dtype=bool))
    return output


@dataclass(frozen=True)
class PointExport:
    """A layer, and the fields that hold its names, codes and heights."""

    table: PointTable
    file: str  # the layer's own, which is never written over
    name: str = ""
    code: str = ""
    height: str = ""

    def write(self, path: Path, options: WriteOptions, progress: Progress) -> tuple[int, list[str]]:
        """Gives the number of points written, and notes."""
        check_not_input(path, [self.file])
        points = self.points(progress.between(0, 0.6))
        notes = write_points(points, path, options, progress.between(0.6, 1))
        if not points.has_heights:
            notes.append(tr("The points have no heights, so that column is empty."))
        return int(points.placed.sum()), notes

    def points(self, progress: Progress, most: int = MOST_ROWS + 1) -> FieldPoints:
        columns = self.table.read([self.name, self.code, self.height], progress, most)
        if (count := len(columns.geometries)) > MOST_ROWS:
            text = tr("'{}' has over {:,} features, the most that a point file takes.")
            raise InputError(text.format(self.table.title, MOST_ROWS))
        names = list(map(name_text, columns.values.get(self.name, range(1, count + 1))))
        codes = list(map(name_text, columns.values.get(self.code, [""] * count)))
        positions = list(map(vertex_of, columns.geometries))
        if wrong := [name for name, position in zip(names, positions) if position is None]:
            text = tr("In '{}' these features are not one point each: {}.")
            raise InputError(text.format(self.table.title, listed(wrong)))
        coordinates = np.array(positions, dtype=float).reshape(-1, 3)
        if self.height:
            coordinates[:, 2] = _heights(columns.values[self.height], names, self.height)
        return FieldPoints(names, codes, coordinates, System.of(self.table.crs))


def _heights(values: list[object], names: list[str], field: str) -> list[float]:
    texts = [value.strip() for value in values if isinstance(value, str)]
    reader, heights = NumberReader([texts], "auto", in_sheet=False), []
    for name, value in zip(names, values):
        try:
            if not isinstance(value, (int, float)):
                value = reader.value(name_text(value).strip())
            heights.append(float(value))
        except (ValueError, ChoiceNeededError):
            text = tr("The height of {} in the field '{}' is not plainly a number: {}")
            raise InputError(text.format(name, field, value)) from None
    return heights
