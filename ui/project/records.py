"""What a project remembers of each model that it reprojects with, so that it can be undone."""

from __future__ import annotations

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsProject

_SCOPE, _KEY = "DatumFit", "on_the_fly"

Pair = tuple[QgsCoordinateReferenceSystem, QgsCoordinateReferenceSystem]


@dataclass(frozen=True)
class Record:
    """CRSs are kept as their code, or as WKT where they have none."""

    model: str  # its fingerprint
    source: str
    target: str
    pipeline: str  # with its files' bare names
    # The operations that it replaced: whether reversed, the PROJ string, whether it may fall back.
    replaced: list[Any]
    project_crs: str | None  # before it was changed; None if it wasn't

    @property
    def pair(self) -> Pair:
        return QgsCoordinateReferenceSystem(self.source), QgsCoordinateReferenceSystem(self.target)

    def joins(self, pair: Pair) -> bool:
        return self.pair in (pair, pair[::-1])


def name_of(crs: QgsCoordinateReferenceSystem) -> str:
    """A user CRS's code means nothing on another computer."""
    if crs.authid() and not crs.authid().startswith("USER"):
        return crs.authid()
    wkt = crs.toWkt(QgsCoordinateReferenceSystem.WktVariant.WKT_PREFERRED)
    return f"WKT:{wkt}" if wkt else ""


def records_of(project: QgsProject) -> list[Record]:
    """Empty where nothing, or nothing readable, was kept."""
    try:
        return [Record(**each) for each in json.loads(project.readEntry(_SCOPE, _KEY, "[]")[0])]
    except (ValueError, TypeError):
        return []


def keep_records(project: QgsProject, records: Iterable[Record]) -> None:
    if data := [asdict(record) for record in records]:
        project.writeEntry(_SCOPE, _KEY, json.dumps(data))
    else:
        project.removeEntry(_SCOPE, _KEY)
