"""Makes a model's site grid a user CRS, which QGIS can chain to any other."""

from __future__ import annotations

from qgis.core import (
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsProject,
)

from ...core import proj
from ...core.errors import InputError, OutputError
from ...core.export import wkt
from ...core.export.building import Proven
from ...core.model import Model
from ...core.progress import SILENT, Progress
from ..translation import tr
from .operation import check_in_qgis, prepare, stored_files

_MARK = 'DERIVINGCONVERSION["DatumFit"'


def crs_refusal(model: Model) -> str:
    """Why neither side of this model can be saved as a CRS; empty where one can."""
    reason = wkt.crs_refusal(model)
    return tr("This model can't be saved as a CRS: {}.").format(reason) if reason else ""


def prepare_crs(
    model: Model, tolerance: float | None = None, progress: Progress = SILENT
) -> Proven:
    """The slow half, which is safe in a task. A CRS carries positions alone."""
    if reason := crs_refusal(model):
        raise OutputError(reason)
    return prepare(wkt.positions_of(model), tolerance, progress)


def check_name(name: str) -> str:
    """A saved CRS is never replaced: layers that have it would keep the old one under its name."""
    name = " ".join(name.split())
    if not name:
        raise InputError(tr("Give the CRS a name."))
    registry = QgsApplication.coordinateReferenceSystemRegistry()
    if any(saved.name == name for saved in registry.userCrsList()):
        text = tr("There is a user CRS “{}” already. Remove it, or choose another name.")
        raise InputError(text.format(name))
    return name


def save_as_crs(
    project: QgsProject, model: Model, name: str, prepared: Proven | None = None
) -> QgsCoordinateReferenceSystem:
    """Of the local grid or, where there is none, of the source. No layer is changed."""
    name = check_name(name)
    prepared, model = prepared or prepare_crs(model), wkt.positions_of(model)
    derived = wkt.DerivedCrs.of(model, prepared.body)
    crs = QgsCoordinateReferenceSystem.fromWkt(derived.wkt(name, stored_files(project, prepared)))
    known = QgsCoordinateReferenceSystem.fromWkt(proj.horizontal_wkt(derived.known.wkt))
    ends = (crs, known) if derived.side == "source" else (known, crs)
    check_in_qgis(QgsCoordinateTransform(*ends, QgsCoordinateTransformContext()), model, prepared)
    number = QgsApplication.coordinateReferenceSystemRegistry().addUserCrs(crs, name)
    if number < 0:
        raise OutputError(tr("QGIS could not write to its list of user CRSs."))
    return QgsCoordinateReferenceSystem(f"USER:{number}")


def saved_crs_names() -> list[str]:
    """The user CRSs that DatumFit made."""
    registry = QgsApplication.coordinateReferenceSystemRegistry()
    return sorted(saved.name for saved in registry.userCrsList() if _MARK in saved.wkt)


def remove_saved_crs(name: str) -> None:
    """Layers that have the CRS keep their own copy of it, so its file stays too."""
    registry = QgsApplication.coordinateReferenceSystemRegistry()
    found = [each for each in registry.userCrsList() if each.name == name and _MARK in each.wkt]
    if not found:
        raise InputError(tr("DatumFit has saved no CRS named “{}”.").format(name))
    if not all(registry.removeUserCrs(saved.id) for saved in found):
        raise OutputError(tr("QGIS could not write to its list of user CRSs."))
