"""A field as PROJ's triangulation file."""

from __future__ import annotations

import json
import math
from collections.abc import Mapping

import numpy as np

from ..numerics import Array
from ..progress import Progress
from .accuracy import Goal
from .fields import Field
from .mesh import Mesh, refined, surrounded
from .operation import DataFile, Operation

MOST_BYTES = 10 * 2**20  # older PROJ refuses more
_TRIANGLE_BYTES = 2 * 21  # a vertex brings two triangles
_FAR = 1e8  # metres


def triangulated(
    field: Field,
    goal: Goal,
    about: Mapping[str, str],
    progress: Progress,
    whole_fade: bool = False,
    endless: bool = False,
) -> Operation:
    """`endless` is for a field that fades to zero: a far ring then carries it everywhere."""
    box = field.box(whole_fade or endless)
    units = np.append(field.units[:2], field.shift_units)
    decimals = np.ceil(np.log10(units / min(goal.rms, 1e-3) * 20) - 0.01).astype(int)
    largest = max(np.abs(box).max(), np.nanmax(np.abs(field.shifts(np.array(box))), initial=1))
    row_bytes = sum(decimals + 3 + math.ceil(math.log10(2 * largest))) + 2
    most = int(0.97 * MOST_BYTES / (row_bytes + _TRIANGLE_BYTES))
    mesh = refined(field, box, goal, most, progress)
    mesh = _where_known(_carried_far(mesh) if endless else mesh)
    summary = f"{len(mesh.vertices):,} vertices in {len(mesh.triangles):,} triangles"
    values = mesh.shifts.copy()
    moves = 0 in field.columns
    if moves:
        values[:, :2] += mesh.vertices
    rows = np.column_stack([mesh.vertices, values])
    if len(rows) > 100:  # a few vertices may keep every digit
        rows = np.column_stack([c.round(d) for c, d in zip(rows.T, decimals)])
    document = {
        "file_type": "triangulation_file",
        "format_version": "1.0",
        **about,
        "transformed_components": ["horizontal"] * moves + ["vertical"] * (2 in field.columns),
        "vertices_columns": ["source_x", "source_y"]
        + [("target_x", "target_y", "offset_z")[column] for column in field.columns],
        "triangles_columns": ["idx_vertex1", "idx_vertex2", "idx_vertex3"],
        "vertices": rows.tolist(),
        "triangles": _watertight(mesh).tolist(),
    }
    content = json.dumps(document, separators=(",", ":"), allow_nan=False).encode()
    file = DataFile(".json", content, summary)
    step = Operation((f"proj=tinshift file={file.name}",), (file,), bounded=not endless)
    return step.between(field.before, field.after)


def _carried_far(mesh: Mesh) -> Mesh:
    factor = 2 + _FAR / np.ptp(mesh.vertices, axis=0).max()
    vertices, triangles = surrounded(mesh.vertices, mesh.triangles, factor)
    shifts = np.pad(mesh.shifts, ((0, len(vertices) - len(mesh.shifts)), (0, 0)))
    return Mesh(vertices, shifts, triangles)


def _where_known(mesh: Mesh) -> Mesh:
    known: Array = np.asarray(np.isfinite(mesh.shifts).all(axis=1))
    triangles = mesh.triangles[known[mesh.triangles].all(axis=1)]
    return Mesh(mesh.vertices[known], mesh.shifts[known], (np.cumsum(known) - 1)[triangles])


def _watertight(mesh: Mesh) -> Array:
    """PROJ allows for rounding on all but a triangle's first side, so no two may share that one.

    Neighbours run along their common side in opposite directions: each starts on its most eastward.
    """
    x = mesh.vertices[mesh.triangles, 0]
    first = (np.roll(x, -1, axis=1) - x).argmax(axis=1)
    return np.take_along_axis(mesh.triangles, (first[:, None] + np.arange(3)) % 3, axis=1)
