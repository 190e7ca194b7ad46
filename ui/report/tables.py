"""The core's tables, shaped for a page, and the few that only the report has."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from pathlib import PureWindowsPath

import numpy as np

from ...core import result_tables
from ...core.catalogue import all_settings
from ...core.maps.residual_map import in_use, shown_residuals
from ...core.numerics import lengths
from ...core.results import Fit, PartFit
from ...core.systems import System
from ...core.tables import Cell, Column, Table
from ..translation import tr


def transposed(table: Table) -> Table:
    columns = (Column(""), *(Column(str(row[0])) for row in table.rows))
    rows: list[list[Cell]] = [
        [column.heading, *(column.text(cell) if column.decimals == 0 else cell for cell in cells)]
        for column, cells in list(zip(table.columns, zip(*table.rows)))[1:]
    ]
    return replace(table, columns=columns, rows=rows)


def without_empty_columns(table: Table) -> Table:
    kept = [
        index
        for index, column in enumerate(table.columns)
        if any(column.text(row[index]) for row in table.rows)
    ]
    rows = [[row[index] for index in kept] for row in table.rows]
    return replace(table, columns=tuple(table.columns[index] for index in kept), rows=rows)


def role_counts(part: PartFit) -> str:
    counts = Counter(part.roles)
    texts = {
        "fit": tr("{} fit"),
        "held": tr("{} held"),
        "check": tr("{} check"),
        "blunder": tr("{} left out"),
        "off": tr("{} switched off"),
        "missing": tr("{} with an empty value"),
    }
    listed = (text.format(f"{counts[role]:,}") for role, text in texts.items() if counts[role])
    return ", ".join(listed) + "."


def system_text(system: System) -> str:
    """A CRS with no code is spelt out, since its name alone may say nothing."""
    if system.code or not system.steps:
        return system.label
    steps = [step for step in system.steps if "unitconvert" not in step] or [system.ellipsoid]
    return f"{system.name} ({'; '.join(steps)})"


def settings(fit: Fit) -> list[tuple[str, str]]:
    """A file is given by its name alone: its folder is nobody's business."""
    known = all_settings(fit.points.job)
    # A Windows path splits at both kinds of slash, wherever the model was fitted.
    values = {
        name: PureWindowsPath(value).name if known[name].kind == "file" else value
        for name, value in fit.model.settings.items()
    }
    table = result_tables.settings_table(replace(fit, model=replace(fit.model, settings=values)))
    return [(label, value) for label, value in table.texts()]


def residuals(fit: Fit, part: PartFit, tolerance: float | None) -> Table:
    table = result_tables.residual_table(fit, part)
    if tolerance:
        over = (in_use(part) & (lengths(shown_residuals(part)) > tolerance)).tolist()
        marks = ("", tr("exceeded"))
        rows = [[*row, marks[flag]] for row, flag in zip(table.rows, over)]
        table = replace(table, columns=(*table.columns, Column(tr("Tolerance"))), rows=rows)
    return without_empty_columns(table)


def coordinates(fit: Fit) -> Table:
    points = fit.points
    source = _coordinate_columns(points.source_system, tr("Source {}"))
    target = _coordinate_columns(points.target_system, tr("Target {}"))
    width = points.source.shape[1]
    columns, values = [*source[:width], *target[:width]], [points.source, points.target]
    if points.job == "height":
        columns = [*_coordinate_columns(points.source_system, "{}")[:2], source[2], target[2]]
        values = [points.source, points.target[:, 2]]
    for part in fit.parts:
        if (sigma := points.sigma_in(part.space)) is not None:
            columns.append(Column(f"σ {''.join(part.axes)}", "m"))
            values.append(sigma)
    rows = [[name, *row] for name, row in zip(points.ids, np.column_stack(values).tolist())]
    note = tr("As given, in each CRS's own units.")
    return Table(tr("Coordinates"), (Column(tr("Name")), *columns), rows, note)


def _coordinate_columns(system: System, label: str) -> list[Column]:
    if system.kind == "geocentric":
        return [Column(label.format(axis)) for axis in "XYZ"]
    if system.kind == "geographic":
        flat = [
            Column(label.format(axis), decimals=9) for axis in (tr("longitude"), tr("latitude"))
        ]
    else:
        flat = [Column(label.format(axis)) for axis in "xy"]
    return [*flat, Column(label.format(tr("height") if system.is_known else "z"))]
