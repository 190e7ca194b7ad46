"""Builds a model's operation and proves it through PROJ, before any real file is touched."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from .. import proj
from ..model import Model
from ..progress import Progress
from . import bodies
from .accuracy import Accuracy, Goal, ToleranceError, measure
from .formats import FORMATS, refusal
from .operation import DataFile, Operation
from .pipeline import framed
from .tinshift import MOST_BYTES


@dataclass(frozen=True, eq=False)
class Proven:
    body: Operation  # within the frame
    operation: Operation  # from the source CRS to the target CRS
    accuracy: Accuracy
    warnings: tuple[str, ...]


def proven(
    model: Model,
    format_id: str,
    goal: Goal,
    folder: Path,
    progress: Progress,
    endless: bool = False,
) -> Proven:
    """`folder` is for drafts. `endless` is for drawing, where a view may reach anywhere."""
    if format_id not in ("proj", "wkt"):
        stage = progress.between(0, 0.9)
        if format_id == "tinshift":
            return _measured(model, bodies.by_triangles(model, goal, stage), goal, folder)
        body = bodies.by_grids(model, FORMATS[format_id].suffix, goal, stage)
        return _measured(model, body, goal, folder)
    try:
        body = bodies.by_trends(model, goal, progress.between(0, 0.7), endless)
        return _measured(model, body, goal, folder)
    except ToleranceError:
        if refusal(model, "geotiff"):
            raise
    # A grid may have forty times as many nodes as a triangulation.
    body = bodies.by_grids(model, ".tif", goal, progress.between(0.7, 0.95))
    return _measured(model, body, goal, folder)


def _measured(model: Model, body: Operation, goal: Goal, folder: Path) -> Proven:
    if any(file.suffix == ".json" and len(file.content) > MOST_BYTES for file in body.files):
        raise ToleranceError("The model's points alone make a triangulation too large for PROJ.")
    operation = framed(model, body)
    paths = written(operation.files, folder)
    text = operation.text(paths)
    try:
        accuracy = measure(model, lambda rows, back: proj.run(text, rows, back, cached=False))
    finally:
        remove(paths.values())
    accuracy.check(goal)
    return Proven(body, operation, accuracy, tuple(accuracy.warnings(goal)))


def written(files: Iterable[DataFile], folder: Path) -> dict[str, Path]:
    paths = {}
    for file in files:
        paths[file.name] = folder / file.name
        paths[file.name].write_bytes(file.content)
    return paths


def remove(paths: Iterable[Path]) -> None:
    for path in paths:
        path.unlink()
