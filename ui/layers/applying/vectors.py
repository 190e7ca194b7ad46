"""Transforms a vector layer, a batch at a time. Safe in a task."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from qgis.core import (
    NULL,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsGeometry,
)

from ....core.applying.junctions import Junctions
from ....core.applying.moving import Mover
from ....core.applying.moving_geometries import GeometryMover, MovedBatch
from ....core.errors import InputError
from ....core.model import Model
from ....core.numerics import Array
from ....core.progress import SILENT, Progress
from ...translation import tr
from ..fields import make_field
from ..vector_outputs import Destination, Scratch, VectorOutput
from ..vector_sources import VectorSource
from .json_fields import JsonFields
from .layer_systems import conversion_notes, height_notes, mover_for, output_crs
from .outcomes import Outcome, VectorOptions


def transform_vector(
    source: VectorSource,
    model: Model,
    destination: Destination | Scratch,
    options: VectorOptions,
    progress: Progress = SILENT,
    junctions: Junctions | None = None,
    inputs: Sequence[str] = (),
) -> Outcome:
    """`junctions` come from `junctions_among`. `inputs` are further files to leave untouched."""
    mover = _mover(source, model, options)
    by_field = bool(options.height_field)
    height_index = _height_index(source, model, options)
    geometries = GeometryMover(mover, source.count, options.extrapolate, by_field)
    crs = output_crs(mover)
    keeps_objects = not isinstance(destination, Destination) or destination.path.suffix == ".gpkg"
    json_fields = JsonFields(source, keeps_objects)
    source = replace(source, fields=json_fields.fields)
    output = VectorOutput(destination, source, _added_fields(options), crs)
    count = inserted = 0
    with output.opened(inputs):
        for features, vertices in source.batches(progress):
            if junctions is not None:
                vertices, added = junctions.closed(vertices)
                inserted += added
            ids = np.fromiter(map(QgsFeature.id, features), np.int64, len(features))
            heights = _heights(features, height_index) if by_field else None
            batch = geometries.moved(vertices, ids, heights)
            _set_geometries(features, vertices.patched(batch.coordinates))
            json_fields.set_texts(features)
            output.add(
                features, ids, _added_columns(geometries, batch, options), vertices.counts == 0
            )
            count += len(features)
            features.clear()  # so that the next batch is read into the same memory
        geometries.finish()
    notes = conversion_notes(mover) + height_notes(mover) + output.notes
    if junctions is not None:
        notes.append(tr("Vertices added at T-junctions: {:,}.").format(inserted))
    outside = geometries.outside.count
    summary = tr("Features transformed: {:,}. Outside the control area: {:,}.").format(
        count, outside
    )
    return Outcome(output.uri, crs, summary, notes, _warnings(geometries), count, outside)


def junctions_among(
    sources: Sequence[VectorSource],
    model: Model,
    options: VectorOptions,
    progress: Progress = SILENT,
) -> Junctions:
    """The corners of these layers, which must be in one CRS: an edge is straight in that alone."""
    first, *others = movers = [_mover(source, model, options) for source in sources]
    if first.needs_z:
        raise InputError(tr("Cartesian XYZ has no plan, so it has no T-junctions."))
    for source, mover in zip(sources[1:], others):
        if mover.given.steps != first.given.steps:
            text = tr("T-junctions are kept between layers in one CRS, but {} and {} differ.")
            raise InputError(text.format(sources[0].name, source.name))
    batches = (
        vertices
        for index, source in enumerate(sources)
        for _, vertices in source.batches(progress.step(index, len(movers)))
    )
    return Junctions(batches, first.given, options.junction_tolerance)


def _mover(source: VectorSource, model: Model, options: VectorOptions) -> Mover:
    crs = QgsCoordinateReferenceSystem() if options.ignore_crs else source.crs
    return mover_for(model, options.inverse, crs, source.extent)


def _height_index(source: VectorSource, model: Model, options: VectorOptions) -> int:
    name = options.height_field
    if name and model.job == "horizontal":
        raise InputError(tr("A horizontal model changes no heights. Clear the height field."))
    if name and source.fields.lookupField(name) < 0:
        raise InputError(tr("{} has no field '{}'.").format(source.name, name))
    return source.fields.lookupField(name)


def _heights(features: list[QgsFeature], index: int) -> Array:
    heights = np.full(len(features), np.nan)
    for row, feature in enumerate(features):
        value = feature.attribute(index)
        if value is None or value == NULL or not str(value).strip():
            continue
        try:
            heights[row] = float(value)
        except (TypeError, ValueError):
            text = tr("The height of feature {}, '{}', is not a number with a decimal point.")
            raise InputError(text.format(feature.id(), value)) from None
    return heights


def _set_geometries(features: list[QgsFeature], geometries: list[bytes]) -> None:
    geometry = QgsGeometry()
    read, set_geometry = geometry.fromWkb, QgsFeature.setGeometry
    for feature, wkb in zip(features, geometries):
        if wkb:
            read(wkb)
            set_geometry(feature, geometry)


def _added_fields(options: VectorOptions) -> list[QgsField]:
    """Names of at most ten letters, which a Shapefile keeps."""
    wanted = (
        (options.height_field, options.new_height_field or "new_height", float),
        (options.uncertainty, "radius_95", float),
        (options.uncertainty, "outside", int),
        (options.area_change, "area_diff", float),
    )
    return [make_field(name, kind) for asked, name, kind in wanted if asked]


def _added_columns(
    geometries: GeometryMover, batch: MovedBatch, options: VectorOptions
) -> list[list[object]]:
    columns = [] if batch.heights is None else [batch.heights]
    if options.uncertainty:
        columns += [geometries.uncertainty(batch), batch.outside.astype(int)]
    if options.area_change:
        before, after = (
            _areas(batch.vertices.patched(side)) for side in geometries.in_square_metres(batch)
        )
        columns.append(after - before)
    return [[v if math.isfinite(v) else None for v in column.tolist()] for column in columns]


def _areas(geometries: list[bytes]) -> Array:
    areas, geometry = np.full(len(geometries), np.nan), QgsGeometry()
    for row, wkb in enumerate(geometries):
        if wkb:
            geometry.fromWkb(wkb)
            areas[row] = geometry.constGet().area() or np.nan
    return areas


def _warnings(geometries: GeometryMover) -> list[str]:
    mover = geometries.mover
    if mover.model.job == "height":
        without_z = tr("Features with no Z get no new height (ids: {}).")
    elif mover.model.part("xyz"):
        without_z = tr(
            "Features with no Z were moved at the control points' median height, {height:.0f}, "
            "and stay without one (ids: {})."
        )
    else:
        without_z = tr("Features with no Z were moved in plan only (ids: {}).")
    found = (
        (geometries.outside, tr("Errors are larger outside the control area (ids: {}).")),
        (geometries.far, tr("Some lie so far outside that they are probably misplaced (ids: {}).")),
        (geometries.without_z, without_z),
        (
            geometries.without_height,
            tr("Features with no height or position get no new one (ids: {})."),
        ),
    )
    texts = [text.format(tally, height=mover.usual_height) for tally, text in found if tally]
    if geometries.moved_only_zeros:
        texts.append(tr("Every Z was 0. If that meant no height, the new Z values are no heights."))
    return texts
