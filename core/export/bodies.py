"""A model's work within its frame, as steps and files, in each of the ways to carry it."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .. import proj
from ..baselines.trend import PolynomialTrend
from ..errors import OutputError
from ..frames import Conversion, plane_to_degrees
from ..model import Model
from ..parts import Part
from ..progress import Progress
from ..systems import TO_RADIANS, Steps, inverted
from . import grid_files, lattice
from .accuracy import BUILDING_SEED, Goal, places
from .fields import Field
from .operation import DataFile, Operation
from .pipeline import affine_step, in_order, is_formula, polynomial_steps, trend_steps
from .subgrids import Patch, nested
from .tinshift import triangulated

# A float32 holds a shift of this many metres to half a millimetre.
_LARGEST_GRID_SHIFT = 10_000.0


def by_trends(model: Model, goal: Goal, progress: Progress, endless: bool = False) -> Operation:
    """Each trend as a formula, after triangles for what it leaves.

    A polynomial is exact only in a form that ends near the points; `endless` prefers to go on.
    """
    body, parts = _geoid(model), in_order(model.parts)
    goal = goal.shared_by(max(sum(not is_formula(part) for part in parts), 1))
    about = _about(model, "What the trend leaves. It is valid only within its pipeline.")
    for index, part in enumerate(parts):
        stage = progress.step(index, len(parts))
        trend = part.trend
        if is_formula(part):
            body += Operation(trend_steps(part))
        elif isinstance(trend, PolynomialTrend) and not (part.correction or endless) and _inverts():
            field = Field((part,), after=polynomial_steps(part, trend))
            body += triangulated(field, goal.for_a_baseline(), about, stage)
        else:
            body += triangulated(_residual(part), goal, about, stage, endless=True)
    return body


def by_triangles(model: Model, goal: Goal, progress: Progress, in_frame: bool = False) -> Operation:
    """One triangulation of the whole shift, in the CRSs' own coordinates where that can be."""
    field = None if in_frame else _in_own_coordinates(model)
    if field is not None and model.geoid is None:
        about = _about(model, "The whole shift, in x, y = east, north order.")
        for key, system in (("input", model.source_system), ("output", model.target_system)):
            about.update({f"{key}_crs": system.code} if system.code and 0 in field.columns else {})
        # A polynomial's closer aim needs the vertices that the fade would take.
        wide = not field.turn and not any(p.far_trend and not p.correction for p in model.parts)
        return triangulated(field, goal, about, progress, whole_fade=wide)
    solid = model.part("xyz")
    # In XYZ the trend depends on the height, which triangles can't: it stays a step of its own.
    field = _residual(solid) if solid else Field(model.parts)
    rest = " and without the trend" if solid else " and without the geoid" if model.geoid else ""
    note = f"The triangles are in {model.frame.name}{rest}: use them through their pipeline alone."
    triangles = triangulated(field, goal, _about(model, note), progress, whole_fade=True)
    return _geoid(model) + replace(triangles, notes=(note,))


def by_grids(model: Model, suffix: str, goal: Goal, progress: Progress) -> Operation:
    """A grid of the whole shift for each part, in Greenwich degrees on the source's datum."""
    body, parts = Operation(), in_order(model.parts)
    goal, source = goal.shared_by(len(parts)), _to_degrees(model)
    target = plane_to_degrees(model.frame.target, model.target_system).steps
    for index, part in enumerate(parts):
        stage, heights = progress.step(index, len(parts)), part.space == "height"
        after = inverted(source if heights else target)
        field = Field((part,), source, after, model.geoid if heights else None, 360.0)
        patches = _patches(model, field, suffix, goal, stage)
        write = _height_grid if heights else _position_grid
        body += write(model, suffix, patches).between(source, after)
    return body


def _patches(
    model: Model, field: Field, suffix: str, goal: Goal, progress: Progress
) -> list[Patch]:
    (part,) = field.parts
    inside, near = map(field.place, places(model, part, BUILDING_SEED)[:2])
    if part.space == "position":
        _check_datum_shift(field.sizes(field.shifts(inside[:100])).max())
    most = lattice.MOST_GTX_NODES if suffix == ".gtx" else lattice.MOST_NODES
    nests = suffix != ".gtx" and part.correction is not None
    trials = [inside[:6000], near]
    nodes, nests = lattice.chosen(field, trials, goal, most, nests, progress.between(0, 0.2))
    whole = Patch(nodes, lattice.values_on(field, nodes, progress.between(0.2, 0.6)))
    return nested(field, whole, near, goal, progress.between(0.6, 1)) if nests else [whole]


def _check_datum_shift(metres: float) -> None:
    if not metres < _LARGEST_GRID_SHIFT:
        raise OutputError(
            f"The model moves points by {metres / 1000:,.0f} km on the globe, too far for a grid "
            "of datum shifts. These formats can carry it: proj, wkt, tinshift."
        )


def _position_grid(model: Model, suffix: str, patches: list[Patch]) -> Operation:
    if np.isnan(patches[0].values).any():
        raise OutputError("A grid around this model would leave the range of its map projection.")
    if suffix == ".gsb":
        content = grid_files.ntv2(patches, model.source_system, model.target_system)
    else:
        content = grid_files.geotiff(patches, model.source_system, title_of(model))
    return _grid_step("proj=hgridshift", DataFile(suffix, content, _summary("positions", patches)))


def _height_grid(model: Model, suffix: str, patches: list[Patch]) -> Operation:
    patches = [replace(patch, values=-patch.values) for patch in patches]
    if suffix != ".gtx":
        content = grid_files.geotiff(patches, model.source_system, title_of(model))
    elif np.nanmax(np.abs(patches[0].values)) > 1000:
        raise OutputError("PROJ reads a GTX value over 1,000 m as empty. Use geotiff.")
    else:
        content = grid_files.gtx(patches[0].lattice, patches[0].values)
    file = DataFile(suffix, content, _summary("heights", patches))
    note = "The height grid holds source minus target in metres: subtract it, as a geoid."
    return replace(_grid_step("proj=vgridshift multiplier=-1", file), notes=(note,))


def _summary(what: str, patches: list[Patch]) -> str:
    finer = f", with {len(patches) - 1:,} sub-grids" if len(patches) > 1 else ""
    return f"{what}, {patches[0].lattice.summary}{finer}"


def _grid_step(step: str, file: DataFile) -> Operation:
    steps = (TO_RADIANS, f"{step} grids={file.name}", f"inv {TO_RADIANS}")
    return Operation(steps, (file,), bounded=True)


def _geoid(model: Model) -> Operation:
    geoid = model.geoid
    if geoid is None:
        return Operation()
    patches = [Patch(lattice.Lattice.of_geoid(geoid), geoid.undulations[..., None])]
    content = grid_files.geotiff(patches, model.source_system, f"A cut of {geoid.name}")
    file = DataFile(".tif", content, _summary("the base geoid", patches))
    step = _grid_step(f"proj=vgridshift multiplier={geoid.sign:g}", file)
    return step.between(geoid.to_degrees.all_steps, inverted(geoid.to_degrees.all_steps))


def _to_degrees(model: Model) -> Steps:
    return plane_to_degrees(model.frame.source, model.source_system).steps


def _residual(part: Part) -> Field:
    """What the low-order trend leaves. XYZ is first turned onto the plane of the points."""
    flat: Steps = ()
    if part.footprint is not None:
        axes = part.footprint.axes.T
        flat = (affine_step(axes, -axes @ part.footprint.origin),)
    return Field((part,), flat, (*inverted(flat), *trend_steps(part)))


def _in_own_coordinates(model: Model) -> Field | None:
    """None where the triangles would have to follow a map projection, or the jump at 180°."""
    source, target = model.frame.source, model.frame.target
    systems = model.source_system, model.target_system
    if model.part("xyz") or source.height_unit != target.height_unit:
        return None
    field = Field(model.parts, inverted(source.all_steps), target.all_steps)
    if all(system.kind == "geographic" for system in systems):
        field = replace(field, turn=2 * np.pi / systems[0].unit)
        return field if np.abs(field.box()).max() < 0.499 * field.turn else None
    return field if model.job == "height" or _is_affine(source, target) else None


def _is_affine(*conversions: Conversion) -> bool:
    return not any(conversion.steps for conversion in conversions)


def _inverts() -> bool:
    """Whether this PROJ can run a polynomial backward."""
    return [int(part) for part in proj.versions()["PROJ"].split(".")[:2]] >= [9, 1]


def title_of(model: Model) -> str:
    return f"{model.source_system.name} to {model.target_system.name} (DatumFit)"


def _about(model: Model, use: str) -> dict[str, str]:
    return {"name": title_of(model), "description": f"{model.name}. {use}"}
