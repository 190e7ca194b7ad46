"""Makes QGIS itself reproject with a model, without the plugin and without editing proj.db."""

from __future__ import annotations

from pathlib import Path

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsProject,
)

from ...core.errors import OutputError
from ...core.export.building import Proven
from ...core.model import Model
from ...core.systems import System
from ..layers.crs import crs_of
from ..translation import tr
from .files import with_paths
from .operation import check_in_qgis, fingerprint, prepare, stored_files
from .records import Pair, Record, keep_records, name_of, records_of
from .user_crs import remove_saved_crs, save_as_crs

__all__ = [
    "is_used_in_project",
    "project_refusal",
    "remove_saved_crs",
    "save_as_crs",
    "stop_using_in_project",
    "use_in_project",
    "uses_a_model_for",
]


def project_refusal(model: Model) -> str:
    """Why a project can't reproject with this model; empty where it can."""
    source, target = _pair(model)
    if model.job == "height":
        return tr("QGIS does not change heights as it draws. Transform the layers instead.")
    if not (model.source_system.is_known and model.target_system.is_known):
        return tr("One side is a local grid, with no CRS to reproject. Use “Save as CRS” for it.")
    if "geocentric" in (model.source_system.kind, model.target_system.kind):
        return tr("QGIS does not draw geocentric coordinates. Transform the layers instead.")
    if source == target:
        return tr("Both sides have the same CRS, so QGIS would not reproject. Use “Save as CRS”.")
    return ""


def use_in_project(project: QgsProject, model: Model, prepared: Proven | None = None) -> str:
    """Returns what was done, for the user. `prepared` comes from `prepare`, run in a task."""
    if reason := project_refusal(model):
        raise OutputError(reason)
    prepared, pair = prepared or prepare(model), _pair(model)
    pipeline = prepared.operation.text(stored_files(project, prepared))
    context, earlier = project.transformContext(), _record_for(project, pair)
    replaced = _taken_out(context, pair)
    context.addCoordinateOperation(*pair, pipeline, False)
    check_in_qgis(QgsCoordinateTransform(*pair, context), model, prepared)
    project_crs = earlier.project_crs if earlier else None
    if earlier and _is_in_force(project, earlier):
        turned = earlier.pair != pair
        replaced = [[reverse != turned, *rest] for reverse, *rest in earlier.replaced]
    text = tr("QGIS now reprojects between {} and {} with this model, to {:.2f} mm RMS.").format(
        model.source_system.name, model.target_system.name, 1000 * prepared.accuracy.rms
    )
    project.setTransformContext(context)
    if project.crs() not in pair:  # the operation serves this pair of CRSs alone
        project_crs = name_of(project.crs())
        project.setCrs(pair[1])
        text += " " + tr("For that, the project's CRS is now {}.").format(model.target_system.name)
    source, target = map(name_of, pair)
    record = Record(fingerprint(model), source, target, _bare(pipeline), replaced, project_crs)
    keep_records(project, [*(r for r in records_of(project) if not r.joins(pair)), record])
    return " ".join([text, *prepared.warnings])


def stop_using_in_project(project: QgsProject, model: Model) -> None:
    """Puts back what the project had between this model's CRSs before any model was used.

    The files stay, since the project as last saved may name them.
    """
    record = _record_for(project, _pair(model))
    if record is None:
        return
    if _is_in_force(project, record):  # an operation that the user chose since is left alone
        context = project.transformContext()
        _taken_out(context, record.pair)
        for reverse, pipeline, may_fall_back in record.replaced:
            pair = record.pair[::-1] if reverse else record.pair
            context.addCoordinateOperation(*pair, pipeline, may_fall_back)
        project.setTransformContext(context)
    if record.project_crs is not None and project.crs() in record.pair:
        project.setCrs(QgsCoordinateReferenceSystem(record.project_crs))
    keep_records(project, (other for other in records_of(project) if other != record))


def is_used_in_project(project: QgsProject, model: Model) -> bool:
    record = _record_for(project, _pair(model))
    return bool(record and record.model == fingerprint(model) and _is_in_force(project, record))


def uses_a_model_for(project: QgsProject, model: Model) -> bool:
    """Whether this model or another, such as an earlier fit, serves this model's CRSs."""
    record = _record_for(project, _pair(model))
    return bool(record and _is_in_force(project, record))


def _pair(model: Model) -> Pair:
    def crs(system: System) -> QgsCoordinateReferenceSystem:
        coded = QgsCoordinateReferenceSystem(system.code)
        return coded if coded.isValid() else crs_of(system)

    return crs(model.source_system), crs(model.target_system)


def _record_for(project: QgsProject, pair: Pair) -> Record | None:
    return next((record for record in records_of(project) if record.joins(pair)), None)


def _is_in_force(project: QgsProject, record: Record) -> bool:
    pipeline = project.transformContext().calculateCoordinateOperation(*record.pair)
    return _bare(pipeline) == record.pipeline


def _bare(pipeline: str) -> str:
    return with_paths(pipeline, lambda path: Path(path.name))


def _taken_out(context: QgsCoordinateTransformContext, pair: Pair) -> list[list[object]]:
    """Removes the operations between these CRSs, in both directions, and describes them."""
    taken: list[list[object]] = []
    for reverse, ends in ((False, pair), (True, pair[::-1])):
        pipeline = context.calculateCoordinateOperation(*ends)
        if pipeline and not context.mustReverseCoordinateOperation(*ends):
            taken.append([reverse, pipeline, context.allowFallbackTransform(*ends)])
    # Adding parts a context from its copies; removing alone would change the project's too.
    context.addCoordinateOperation(*pair, "+proj=noop", False)
    for ends in (pair, pair[::-1]):
        context.removeCoordinateOperation(*ends)
    return taken
