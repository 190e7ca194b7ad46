"""Builds a model's operation and proves it through PROJ, before any real file is touched."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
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
    ways = _ways(model, format_id, goal, endless)
    results, failure = [], None
    for index, way in enumerate(ways):
        stage = progress.between(0.7, 0.95) if index else progress.between(0, 0.7)
        try:
            results.append(_measured(model, way(stage), goal, folder))
        except ToleranceError as error:
            failure = failure or error
            continue
        if not results[-1].warnings or endless:
            break
    if not results and failure:
        raise failure
    return min(results, key=lambda result: result.accuracy.worst)


def _ways(
    model: Model, format_id: str, goal: Goal, endless: bool
) -> list[Callable[[Progress], Operation]]:
    """The handiest first. The second is for a model too rough for the first's size limit."""
    if format_id == "tinshift":
        # A crease that is straight in the plane is curved in degrees, and takes many triangles.
        curved = model.source_system.kind == model.target_system.kind == "geographic"
        frames = (False, True) if curved else (False,)
        return [partial(bodies.by_triangles, model, goal, in_frame=each) for each in frames]
    if format_id not in ("proj", "wkt"):
        return [partial(bodies.by_grids, model, FORMATS[format_id].suffix, goal)]
    grids = [] if refusal(model, "geotiff") else [partial(bodies.by_grids, model, ".tif", goal)]
    return [partial(bodies.by_trends, model, goal, endless=endless), *grids]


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
