"""What "Use in this project" and "Save as CRS" share: a proven operation, and QGIS's own proof."""

from __future__ import annotations

import tempfile
from pathlib import Path
from weakref import WeakKeyDictionary

import numpy as np
from qgis.core import QgsCoordinateTransform, QgsCsException, QgsPoint, QgsProject

from ...core.errors import OutputError
from ...core.export.accuracy import Goal
from ...core.export.building import Proven, proven
from ...core.export.formats import checked_format
from ...core.model import Model
from ...core.model_file import checksum
from ...core.numerics import lengths
from ...core.progress import SILENT, Progress
from ...core.storage import to_data
from ..translation import tr
from .files import PREFIX, store, watch

_fingerprints: WeakKeyDictionary[Model, str] = WeakKeyDictionary()


def prepare(model: Model, tolerance: float | None = None, progress: Progress = SILENT) -> Proven:
    """The slow half, which is safe in a task."""
    checked_format(model, "proj")
    fingerprint(model)
    with tempfile.TemporaryDirectory() as folder:
        return proven(
            model, "proj", Goal.of(model, tolerance), Path(folder), progress, endless=True
        )


def fingerprint(model: Model) -> str:
    """The same for the same function, also after it was saved and read again."""
    if model not in _fingerprints:
        _fingerprints[model] = checksum(to_data((model.frame, model.parts, model.geoid)))[:16]
    return _fingerprints[model]


def stored_files(project: QgsProject, prepared: Proven) -> dict[str, Path]:
    watch(project)
    files = prepared.operation.files
    return {file.name: store(project, PREFIX + file.name, file.content) for file in files}


def check_in_qgis(transform: QgsCoordinateTransform, model: Model, prepared: Proven) -> None:
    """QGIS falls back on another operation without a word, so it is tried on the model's points."""
    source = model.points.source[np.isfinite(model.points.source).all(axis=1)]
    source = source[model.distance_outside(source) == 0][:20]
    wanted, moved = model.transform(source, strict=False), []
    try:
        for row, goal in zip(source.tolist(), wanted.tolist()):
            point = QgsPoint(*row)
            point.transform(transform)
            moved.append([point.x(), point.y(), *goal[2:]])
    except QgsCsException as error:
        raise OutputError(tr("QGIS can't apply the model: {}").format(error)) from error
    to_metres = model.frame.target.forward
    misses = lengths(to_metres(np.reshape(moved, wanted.shape)) - to_metres(wanted))
    if (misses > 2 * prepared.accuracy.worst + 1e-3).any():
        text = tr("QGIS would draw points {:.3f} m from the model's, so nothing was changed.")
        raise OutputError(text.format(np.nanmax(misses)))
