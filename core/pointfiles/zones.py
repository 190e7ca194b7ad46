"""The zone number that Gauss-Krüger eastings may carry in their millions."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..errors import InputError, listed
from ..mistakes import ZONE
from ..numerics import Array
from ..systems import System


def zone_of(system: System) -> int | None:
    """The prefix in the CRS's eastings: 0 for none, None where it has no such zones."""
    false_easting = float(system.projection.get("x_0", 0))
    if system.projection.get("proj") != "tmerc" or false_easting % ZONE != ZONE / 2:
        return None
    return int(false_easting // ZONE) if system.unit == 1 else None


def zones_at(system: System) -> list[int]:
    """The numbers by which a zone with the CRS's central meridian is known."""
    if (own := zone_of(system)) != 0:
        return [own] if own else []
    meridian = float(system.projection.get("lon_0", 0))
    numbers = [meridian % 360 / 3 or 120, (meridian % 360 + 3) / 6]
    if system.projection.get("k") == "0.9996":
        numbers = [(meridian + 183) / 6]  # UTM counts from 180°
    return [int(number) for number in numbers if number == int(number)]


def with_prefix(eastings: Array, zone: int, system: System, names: Sequence[str]) -> Array:
    """The eastings with this prefix, or none for 0. Another zone's prefix is refused."""
    present = np.floor(eastings / ZONE)
    if system.is_known:
        if zone_of(system) is None:
            raise InputError(f"{system.label} has no zones, so its eastings take no zone prefix.")
        allowed = zones_at(system)
        if zone and zone not in allowed:
            numbers = " or ".join(map(str, allowed)) or "unnumbered"
            raise InputError(f"The zone of {system.label} is {numbers}, not {zone}.")
        # Far from the meridian an easting passes a million without being in another zone.
        wrong = ~np.isin(present, [0, *allowed])
    else:
        wrong = ~np.isin(present, [0, zone or present.max(initial=0)])
    if wrong.any():
        points = (f"{names[row]} ({eastings[row]:.3f})" for row in np.flatnonzero(wrong).tolist())
        raise InputError(
            f"These eastings belong to another zone, or are northings: {listed(points, 8)}. "
            "Changing their prefix would move them."
        )
    return eastings + (zone - present) * ZONE
