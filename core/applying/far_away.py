"""Why a layer lies far outside a model's control area."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..errors import InputError
from ..mistakes import ZONE, look_like_degrees
from ..numerics import Array
from ..units import FOOT
from .moving import Mover

_SAMPLE = 200


def far_away_error(mover: Mover, coordinates: Array) -> InputError:
    """The refusal of a layer with these far coordinates, (n, 3) in its own CRS."""
    coordinates = coordinates[np.isfinite(coordinates[:, :2]).all(axis=1)]
    coordinates = coordinates[:: len(coordinates) // _SAMPLE + 1]
    distance = _distance(mover, coordinates)
    where = f"{distance / 1000:,.0f} km" if np.isfinite(distance) else "far"
    cause = "Check its CRS, and that this is the right model."
    example = ""
    if len(coordinates):
        cause = next(_causes(mover, coordinates), cause)
        example = ", at ({:.10g}, {:.10g}) for example".format(*coordinates[0])
    return InputError(
        f"The layer lies {where} outside the model's control area{example}. {cause} "
        "If it really lies there, choose 'Extrapolate'."
    )


def _distance(mover: Mover, coordinates: Array) -> float:
    distances = np.nan_to_num(mover.distance_outside(mover.entered(coordinates)), nan=np.inf)
    distances = np.sort(distances)
    middle = float(distances[len(distances) // 2]) if len(distances) else np.inf
    return middle if middle < 1e12 else np.inf


def _causes(mover: Mover, coordinates: Array) -> Iterator[str]:
    """Each mistake is undone in turn, to see whether that brings the layer home."""
    model, given = mover.model, mover.given

    def fits(mended: Array, tried: Mover = mover) -> bool:
        return _distance(tried, mended) <= model.reach / 4

    if mover.converts and fits(coordinates, Mover(model, mover.inverse)):
        yield f"Its CRS, {given.label}, seems to be wrong: the coordinates fit {mover.start.label}."
    if model.job != "height" and fits(coordinates, Mover(model, not mover.inverse)):
        yield (
            f"Its coordinates fit {mover.end.label}, where the transformation ends: it seems to be "
            f"transformed already. {mover.how_to_go_back}"
        )
    swapped = coordinates[:, [1, 0, 2]]
    swap = "x and y are swapped: x must be east. 'Swap X and Y coordinates' mends it."
    if fits(swapped):
        yield f"It seems that {swap}"
    in_degrees = look_like_degrees(coordinates)
    if given.kind == "geographic":
        if not in_degrees:
            yield f"Its coordinates look like metres, but {given.label} is in degrees."
        return
    if in_degrees:
        yield (
            f"Its coordinates look like degrees, but {given.label} is in metres or feet. "
            "Set the CRS that they are really in."
        )
    home = np.median(mover.left(mover.control_points)[:, 0])
    for candidate, also in ((coordinates, ""), (swapped, f" Also, {swap}")):
        zones = np.round((np.median(candidate[:, 0]) - home) / ZONE)
        if zones and fits(candidate - [zones * ZONE, 0, 0]):
            size, prefix = ("large", "extra") if zones > 0 else ("small", "missing")
            yield (
                f"Its eastings are {abs(zones) * ZONE:,.0f} too {size}: a zone prefix is {prefix} "
                f"or wrong.{also}"
            )
    for factor, found in ((FOOT, "feet, not metres"), (1 / FOOT, "metres, not feet")):
        if fits(coordinates * [factor, factor, 1]):
            yield f"Its coordinates seem to be in {found}."
