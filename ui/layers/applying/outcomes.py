"""What a layer's transformation is asked, and what it answers. Light enough to load with QGIS."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import QgsCoordinateReferenceSystem

JUNCTION_TOLERANCE = (
    0.002  # metres: what rounding to millimetres can put between a line and a point
)
RESAMPLINGS = ("auto", "nearest", "bilinear", "cubic")


@dataclass(frozen=True)
class Options:
    inverse: bool = False
    extrapolate: bool = False
    ignore_crs: bool = False


@dataclass(frozen=True)
class VectorOptions(Options):
    uncertainty: bool = False
    area_change: bool = False
    height_field: str = ""
    new_height_field: str = ""
    junction_tolerance: float = JUNCTION_TOLERANCE


@dataclass(frozen=True)
class RasterOptions(Options):
    resampling: str = "auto"
    pixel_size: float | None = None
    height_band: int | None = None  # 0 for none; by default the only band of a DEM


@dataclass(frozen=True)
class Outcome:
    uri: str  # empty for a scratch layer
    crs: QgsCoordinateReferenceSystem
    summary: str
    notes: list[str]
    warnings: list[str]
    features: int = 0
    outside: int = 0  # features
    outside_share: float = 0.0  # of a raster
    warp_error: float = 0.0  # pixels
    keeps_look: bool = True  # false where the input's style no longer suits the values
