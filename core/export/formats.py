"""The export formats, and which models each can carry. Standard library only."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import OutputError, SettingError

if TYPE_CHECKING:
    from ..model import Model

DEFAULT_TOLERANCE = 0.001  # metres, RMS
LEAST_TOLERANCE, MOST_TOLERANCE = 1e-5, 10.0


@dataclass(frozen=True)
class Format:
    id: str
    label: str
    suffix: str
    help: str


FORMATS = {
    each.id: each
    for each in (
        Format(
            "proj",
            "PROJ pipeline",
            ".proj",
            "For PROJ, GDAL and QGIS. A surface goes into a file beside it.",
        ),
        Format(
            "wkt",
            "WKT2",
            ".wkt",
            "A site grid as a CRS, or the operation between two CRSs, with +towgs84 where seven "
            "parameters apply.",
        ),
        Format(
            "ntv2",
            "NTv2 grid",
            ".gsb",
            "The whole shift in latitude and longitude, for GNSS controllers, CAD and other GIS.",
        ),
        Format(
            "geotiff",
            "Geodetic GeoTIFF",
            ".tif",
            "PROJ's own compressed grid, for shifts in latitude and longitude or for heights.",
        ),
        Format("gtx", "GTX height grid", ".gtx", "Source minus target height, as a geoid grid."),
        Format(
            "tinshift",
            "Triangulation (tinshift JSON)",
            ".json",
            "PROJ's triangles, for any coordinates, local grids included.",
        ),
    )
}


def refusal(model: Model, format_id: str) -> str:
    """Why this format can't carry the model; empty where it can."""
    if any(part.uses_height for part in model.parts):
        return (
            "its correction depends on the height, and PROJ interpolates by position alone. Fit it "
            "again without the height as an input"
        )
    if format_id in ("proj", "wkt", "tinshift"):
        return ""
    if model.part("xyz"):
        return "it works in XYZ, where a shift depends on the height too"
    if format_id == "gtx" and model.part("position"):
        return "the format holds heights alone, and the model moves positions"
    if format_id == "ntv2" and model.part("height"):
        return "the format holds positions alone, and the model changes heights"
    if not (model.source_system.is_known and model.target_system.is_known):
        return "the format is laid out in latitude and longitude, and the model has a local grid"
    return ""


def formats_for(model: Model) -> list[str]:
    return [format_id for format_id in FORMATS if not refusal(model, format_id)]


def checked_format(model: Model, format_id: str) -> Format:
    if format_id not in FORMATS:
        raise SettingError(f"There is no format {format_id!r}. Choose from {', '.join(FORMATS)}.")
    if reason := refusal(model, format_id):
        usable = formats_for(model)
        others = f" These formats can: {', '.join(usable)}." if usable else ""
        raise OutputError(f"{FORMATS[format_id].label} can't carry this model: {reason}.{others}")
    return FORMATS[format_id]
