"""What a user says about where the common points are. Empty text means "no field"."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from ....core.catalogue import Job
from ....core.units import FOOT, US_SURVEY_FOOT
from ...translation import tr

if TYPE_CHECKING:
    from .point_table import PointTable

HEIGHT_UNITS = {"metre": 1.0, "foot": FOOT, "us_survey_foot": US_SURVEY_FOOT}


@dataclass(frozen=True)
class SideChoices:
    """The source or the target. Coordinates that no field gives come from the geometry."""

    name: str = ""
    x: str = ""
    y: str = ""
    z: str = ""
    sigma: str = ""
    height_sigma: str = ""
    # WKT, or "" for a local grid. None: the layer's for its geometry, a local grid for fields.
    crs: str | None = None
    swap: bool = False
    height_unit: str = ""  # one of HEIGHT_UNITS; else the CRS's vertical unit, or metres

    def fields(self) -> list[str]:
        return [self.name, *self.number_fields()]

    def number_fields(self) -> list[str]:
        return [self.x, self.y, self.z, self.sigma, self.height_sigma]


@dataclass(frozen=True)
class PointChoices:
    """Two tables are joined by name. One table holds both sides: in fields, or as link lines."""

    job: Job
    source_table: PointTable
    target_table: PointTable | None
    source: SideChoices
    target: SideChoices
    # Fields of the source table.
    role: str = ""
    height_role: str = ""
    check: str = ""
    check_selected: bool = False
    check_share: float = 0.0
    seed: int = 0


@cache
def tips() -> dict[str, str]:
    """What each choice means: the dialog's tooltips and the toolbox's help."""
    return {
        "source": tr("The points in the system to transform from, or link lines to the target."),
        "target": tr(
            "The same points in the system to transform to. Leave it out where the source layer "
            "has the target's coordinates in fields, or holds link lines."
        ),
        "bench_marks": tr("Points whose height is known in both systems."),
        "name": tr("Two layers are joined by this name. Case and outer spaces don't matter."),
        "own_name": tr("Names the points in the results. Without it they get their feature ids."),
        "xy": tr("Read the position from fields, not from the geometry. x is east and y is north."),
        "z": tr("The height, or Z for Cartesian coordinates. Without a field, the geometry's Z."),
        "target_z": tr("The target height, where one layer holds both sides."),
        "crs": tr(
            "The CRS that the coordinates are really in; nothing is reprojected. By default the "
            "layer's for its geometry, and none for coordinates in fields."
        ),
        "no_crs": tr("Take the coordinates as a local grid in metres, whatever the layer's CRS."),
        "swap": tr("For points whose x is north and whose y is east, so that they map mirrored."),
        "height_unit": tr("By default the CRS's vertical unit, or metres where it has none."),
        "sigma": tr(
            "Each point's standard deviation in metres. Sigmas on both sides add as variances."
        ),
        "height_sigma": tr("Each height's standard deviation, where it isn't the position's."),
        "role": tr(
            "A field with fit, held (never left out as a blunder), check or off. Empty is fit."
        ),
        "check": tr(
            "1, true, yes or check marks a point that is kept out of the fit, to test it with."
        ),
        "check_share": tr("This share of the fit points is drawn at random, by the seed."),
    }
