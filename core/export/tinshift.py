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
from .mesh import Mesh, corners_of, refined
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
    """`endless` is for a field that fades to zero: four far corners then carry it everywhere."""
    box = field.box(whole_fade or endless)
    decimals = np.ceil(np.log10(field.units / min(goal.rms, 1e-3) * 20) - 0.01).astype(int)
    written = [0, 1, *field.columns]
    largest = max(np.abs(box).max(), 1)
    row_bytes = sum(decimals[written] + 3 + math.ceil(math.log10(2 * largest))) + 2
    most = int(0.99 * MOST_BYTES / (row_bytes + _TRIANGLE_BYTES))
    mesh = refined(field, box, goal, most, progress)
    summary = f"{len(mesh.vertices):,} vertices in {len(mesh.triangles):,} triangles"
    if endless:
        mesh = _with_far_corners(mesh, *box)
    values = mesh.shifts.copy()
    moves = 0 in field.columns
    if moves:
        values[:, :2] += mesh.vertices
    rows = np.column_stack([mesh.vertices, values])
    if len(rows) > 100:  # a few vertices may keep every digit
        rows = np.column_stack([c.round(d) for c, d in zip(rows.T, decimals[written])])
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


def _with_far_corners(mesh: Mesh, low: Array, high: Array) -> Mesh:
    added = np.vstack([corners_of(low, high), corners_of(low - _FAR, high + _FAR)])
    inner = len(mesh.vertices) + np.arange(4)
    following = np.roll(inner, -1)
    ring = [(inner, inner + 4, following + 4), (inner, following + 4, following)]
    return Mesh(
        np.vstack([mesh.vertices, added]),
        np.pad(mesh.shifts, ((0, 8), (0, 0))),
        np.vstack([mesh.triangles, *map(np.column_stack, ring)]),
    )


def _watertight(mesh: Mesh) -> Array:
    """PROJ allows for rounding on all but a triangle's first side, so no two may share that one.

    Neighbours run along their common side in opposite directions: each starts on its most eastward.
    """
    x = mesh.vertices[mesh.triangles, 0]
    first = (np.roll(x, -1, axis=1) - x).argmax(axis=1)
    return np.take_along_axis(mesh.triangles, (first[:, None] + np.arange(3)) % 3, axis=1)
