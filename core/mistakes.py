"""The mistakes that a fit would hide, each refused with its cause."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from .errors import InputError, listed
from .frames import unwrapped
from .numerics import Array, lengths
from .points import CommonPoints
from .systems import System
from .units import EARTH_RADIUS, FOOT

ZONE = 1e6
# Metres. The same mark observed twice may differ by this much, or by five sigmas.
_REOBSERVED = 0.05
_SWAP = (
    "One side is a mirror image of the other: x and y are swapped on one side. x must be east and "
    "y north, also where a survey calls north X. Tick 'Swap x and y' for that side in the "
    "fit, or swap its columns in the import."
)


def check_coordinates(points: CommonPoints, rows: Array) -> None:
    """The checks that need no frame, on the rows that serve the fit."""
    names = np.array(points.ids)[rows]
    sides = [("source", points.source_system, points.source[rows])]
    if points.job != "height":
        sides.append(("target", points.target_system, points.target[rows]))
    for side, system, coordinates in sides:
        _check_units(f"{side} " * (len(sides) - 1), system, coordinates)
    upright = not any(is_solid(system, at) for _, system, at in sides)
    # Between two Cartesian frames any rotation is possible, also one that turns the plan over.
    cartesian = points.job == "spatial" and not any(system.is_known for _, system, _ in sides)
    if len(sides) == 2 and upright and not cartesian:
        source, target = (_upright(system, at) for _, system, at in sides)
        check_mirror(source, target, thinnest=np.inf)  # degrees bend thin triangles over
    for side, system, coordinates in sides:
        if not is_solid(system, coordinates):
            _check_zone(f"{side} ", system, coordinates, names)
    if points.job != "horizontal" and upright and not cartesian:
        _check_height_units(points, rows)


def check_side(side: str, system: System, coordinates: Array, names: Array) -> None:
    """What one side shows by itself, as a file is read. `side` is empty, or ends in a space."""
    _check_units(side, system, coordinates)
    if not is_solid(system, coordinates):
        _check_zone(side, system, coordinates, names)


def is_solid(system: System, coordinates: Array) -> bool:
    """Whether the third coordinate is a Cartesian Z that can't be a height."""
    z = np.abs(coordinates[:, 2:])
    far_up = system.kind == "local" and np.isfinite(z).any() and np.nanmedian(z) > 3e4
    return system.kind == "geocentric" or bool(far_up)


def _upright(system: System, coordinates: Array) -> Array:
    """Rough metres, east and north."""
    x, y = coordinates[:, :2].T * system.unit
    if system.kind == "geographic":
        x, y = EARTH_RADIUS * unwrapped(x, 2 * np.pi) * np.cos(np.median(y)), EARTH_RADIUS * y
    return np.column_stack([y, x] if system.left_handed else [x, y])


def look_like_degrees(coordinates: Array) -> bool:
    xy = np.abs(coordinates[:, :2])
    return bool(np.mean((xy.max(axis=1) <= 360) & (xy.min(axis=1) <= 90)) > 0.5)


def _check_units(side: str, system: System, coordinates: Array) -> None:
    x, y = np.median(np.abs(coordinates[:, :2]), axis=0)
    example = "({:.10g}, {:.10g})".format(*coordinates[0])
    if system.kind == "geographic":
        quarter = np.pi / 2 / system.unit
        if y > quarter >= x and y <= 4 * quarter:
            raise InputError(
                f"The {side}latitudes are beyond the pole, as in {example}: x and y are swapped. "
                "x must be the longitude."
            )
        if y > quarter or x > 4 * quarter:
            raise InputError(
                f"The {side}CRS, {system.label}, is in degrees, but coordinates such as {example} "
                "look like metres. Set the CRS that they are really in."
            )
    elif system.is_known and look_like_degrees(coordinates):
        spread = np.median(lengths(coordinates[:, :2] - np.median(coordinates[:, :2], axis=0)))
        if spread < 20:
            raise InputError(
                f"The {side}CRS, {system.label}, is in metres or feet, but coordinates such as "
                f"{example} look like degrees. Set the geographic CRS that they are really in."
            )


def check_mirror(source: Array, target: Array, thinnest: float = 1.0) -> None:
    """Triangles vote, so that a few blunders neither fake nor hide a mirror image.

    A triangle counts where it is a tenth as high as long, or `thinnest` metres high.
    """
    order = np.lexsort(source.T)
    corners = order[np.random.RandomState(0).randint(len(order), size=(3, 500))]
    heights = []
    for side in (source, target):
        first, second, third = side[corners, :2] @ [1, 1j]
        longest = np.abs([second - first, third - first, third - second]).max(axis=0)
        height = ((second - first).conj() * (third - first)).imag / np.maximum(longest, 1e-30)
        heights.append(np.where(np.abs(height) > np.minimum(0.1 * longest, thinnest), height, 0))
    votes = np.sign(heights[0] * heights[1])
    if (votes < 0).sum() > 4 * (votes > 0).sum() and not _one_point_is_off(source, target):
        few = " With so few points, two exchanged names look the same."
        raise InputError(_SWAP + few * (len(order) <= 4))


def _one_point_is_off(source: Array, target: Array) -> bool:
    """A mirror keeps every distance. Among a few points, one gross error keeps all but its own."""
    if len(source) > 5:
        return False
    before, after = (cdist(side[:, :2], side[:, :2]) for side in (source, target))
    changed = np.abs(after - before) > 0.01 * before
    return bool(changed.any() and 2 * changed.sum(axis=0).max() == changed.sum())


def check_solid_mirror(source: Array, target: Array) -> None:
    """A rotation in space can turn a flat network over, so only its relief shows a mirror image."""
    if len(source) < 4:
        return
    source, target = source - source.mean(axis=0), target - target.mean(axis=0)
    u, _, vt = np.linalg.svd(target.T @ source)
    scale = np.linalg.norm(target) / (np.linalg.norm(source) or 1)
    best, other = (
        np.linalg.norm(target - scale * source @ ((u * [1, 1, sign]) @ vt).T) for sign in (1, -1)
    )
    if np.linalg.det(u @ vt) < 0 and other > max(20 * best, 0.05):
        raise InputError(_SWAP)


def _check_zone(side: str, system: System, coordinates: Array, names: Array) -> None:
    x, y = coordinates[:, :2].T * system.unit
    zones = np.floor(x / ZONE)
    # A point with x and y swapped is a blunder, which its northing gives away.
    in_line = np.abs(y - np.median(y)) < np.maximum(np.abs(x - np.median(x)) / 2, 1)
    in_line |= np.abs(x - np.median(x)) < ZONE / 2
    false_easting = float(system.projection.get("x_0", 0))
    if system.projection.get("proj") == "tmerc" and false_easting % ZONE == ZONE / 2:
        zone = false_easting // ZONE
        wrong = in_line & (zones != zone) & ((zones >= 2) | (zone > 0))
        wrong &= np.abs(x - false_easting) > 0.55 * ZONE
        wanted = f"the zone prefix {zone:.0f}" if zone else "no zone prefix"
        cause = f"{system.label} has {wanted}, and these {side}eastings disagree"
    elif system.kind == "local" and np.max(zones[in_line], initial=0) >= 2:
        usual = np.sort(zones)[len(zones) // 2]
        wrong = in_line & (zones != usual) & (np.abs(x - np.median(x)) > 0.4 * ZONE)
        wrong &= np.abs(x % ZONE - ZONE / 2) < 0.35 * ZONE
        wrong &= np.ptp(y[in_line]) < 0.4 * ZONE
        cause = f"These {side}eastings have another zone prefix than the rest"
    else:
        return
    if wrong.any():
        eastings = (f"{n} ({e:.3f})" for n, e in zip(names[wrong], coordinates[wrong, 0]))
        raise InputError(
            f"{cause}: {listed(eastings, 8)}. Check the prefix, the CRS and that x is east."
        )


def _check_height_units(points: CommonPoints, rows: Array) -> None:
    source = points.source[rows, 2] * points.source_system.height_unit
    target = points.target[rows, 2] * points.target_system.height_unit
    known = np.isfinite(source + target)
    if known.sum() < 3 or np.ptp(source[known]) < 1:
        return
    source, target = (side[known] - np.median(side[known]) for side in (source, target))
    for side, ratio in (("target", 1 / FOOT), ("source", FOOT)):
        if np.quantile(abs(target - ratio * source), 0.75) < 0.1 * np.median(abs(target - source)):
            raise InputError(
                f"The {side} heights vary 3.28 times as much as the others: they look like feet "
                "against metres. Set the height units."
            )


def check_scale(points: CommonPoints, source: Array, target: Array, rows: Array) -> list[str]:
    """Compares the sides in the frame. Refuses degrees taken for metres, and warns of the rest."""
    sizes = [np.median(lengths(side - np.median(side, axis=0))) for side in (source, target)]
    sides = (
        ("source", points.source_system, points.source),
        ("target", points.target_system, points.target),
    )
    for (side, system, coordinates), own, other in zip(sides, sizes, sizes[::-1]):
        if not system.is_known and other > 2e4 * own > 0 and look_like_degrees(coordinates[rows]):
            raise InputError(
                f"The {side} has no CRS, so it counts as metres, but its coordinates look like "
                "degrees. Set its geographic CRS."
            )
    warnings = []
    if np.array_equal(points.source[rows], points.target[rows]):
        warnings.append("Both sides have the same coordinates. Is one layer chosen twice?")
    if min(sizes) > 0 and abs(sizes[1] / sizes[0] - 1) > 0.5:
        warnings.append(
            f"The target network is {sizes[1] / sizes[0]:.4g} times the size of the source. "
            "Check the units of both."
        )
    apart = np.median(lengths(target - source))
    if points.source_system.is_known and points.target_system.is_known and apart > 5000:
        warnings.append(
            f"By their CRSs the two sides lie {apart / 1000:,.0f} km apart, more than datums "
            "differ. One CRS is probably wrong."
        )
    return warnings


def check_repeats(source: Array, target: Array, names: Array, sigma: Array | None) -> list[str]:
    """One position twice with different partners: refused, or noted if it is a re-observation."""
    limit = _REOBSERVED if sigma is None else max(_REOBSERVED, 5 * float(sigma.max()))
    notes = []
    for side, own, partners in (("source", source, target), ("target", target, source)):
        order = np.lexsort(own.round(4).T)
        first, second = order[:-1], order[1:]
        same = lengths(own[first] - own[second]) < 1e-4
        gaps = lengths(partners[first] - partners[second])
        for wrong, refused in ((same & (gaps > limit), True), (same & (gaps > 1e-4), False)):
            pairs = zip(names[first[wrong]], names[second[wrong]], gaps[wrong])
            if text := listed(f"{a} and {b} ({gap:.3f} m apart)" for a, b, gap in pairs):
                message = f"One {side} position appears twice with different partners: {text}."
                if refused:
                    raise InputError(f"{message} Correct one of each pair, or switch it off.")
                notes.append(message)
    return notes
