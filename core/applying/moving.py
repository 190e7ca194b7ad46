"""A model made ready for one layer: its direction, the layer's CRS, and missing heights."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..errors import InputError
from ..frames import Conversion
from ..model import Model
from ..numerics import Array
from ..systems import System, simplified


@dataclass(frozen=True, eq=False)
class Mover:
    """Coordinates are (n, 3). `entered` takes the layer's to the model's; the rest takes those."""

    model: Model
    inverse: bool = False
    layer_system: System | None = None  # None where it is the model's own

    def __post_init__(self) -> None:
        layer, start = self.layer_system, self.start
        if layer is None or (layer.is_known and start.is_known and layer.shares_datum_with(start)):
            return
        if self.end.wkt != start.wkt and layer.shares_datum_with(self.end):
            cause = (
                "That is on the datum where it ends, so the layer seems to be transformed already. "
                + self.how_to_go_back
            )
        elif layer.is_known and start.is_known:
            cause = (
                "They are on different datums, and a conversion would need another "
                "transformation, which may be metres off."
            )
        else:
            cause = "No map projection leads from one to the other."
        origin = start.label if start.wkt else "a local grid with no CRS"
        raise InputError(
            f"The layer is in {layer.label}, but the {'inverse' if self.inverse else 'model'} "
            f"starts from {origin}. {cause} If the layer's CRS is wrong, correct it or choose "
            "'Ignore the layer's CRS'."
        )

    @property
    def start(self) -> System:
        return self.model.target_system if self.inverse else self.model.source_system

    @property
    def end(self) -> System:
        return self.model.source_system if self.inverse else self.model.target_system

    @property
    def given(self) -> System:
        """The system that the layer's coordinates are in."""
        return self.layer_system or self.start

    @property
    def how_to_go_back(self) -> str:
        return f"To take it back, switch 'Inverse' {'off' if self.inverse else 'on'}."

    @property
    def converts(self) -> bool:
        return bool(self._conversion.steps)

    @property
    def needs_z(self) -> bool:
        """Whether Z is a Cartesian axis, without which there is no position."""
        cartesian = self.model.part("xyz") and not (self.start.is_known and self.end.is_known)
        return bool(cartesian) or "geocentric" in (self.given.kind, self.start.kind, self.end.kind)

    @property
    def control_points(self) -> Array:
        """(n, 3) at the start, those with a position."""
        points = self.model.points.target if self.inverse else self.model.points.source
        points = points[np.isfinite(points[:, :2]).all(axis=1)]
        return np.pad(points, ((0, 0), (0, 3 - points.shape[1])))

    @cached_property
    def usual_height(self) -> float:
        """Stands in for a missing Z."""
        return float(np.nanmedian(self.control_points[:, 2]))

    def entered(self, coordinates: Array) -> Array:
        entered = np.array(coordinates, order="F")
        np.copyto(entered[:, 2], self.usual_height, where=np.isnan(coordinates[:, 2]))
        if self.converts or self._conversion.height_unit != 1:
            entered = self._conversion.forward(entered)
        return entered

    def left(self, entered: Array) -> Array:
        """Back in the layer's own CRS."""
        return self._conversion.inverse(entered)

    def moved(self, entered: Array) -> Array:
        """NaN where the model can't move a point."""
        return (self.model.inverse if self.inverse else self.model.transform)(entered, strict=False)

    def moved_back(self, moved: Array) -> Array:
        return (self.model.transform if self.inverse else self.model.inverse)(moved, strict=False)

    def distance_outside(self, entered: Array) -> Array:
        return self.model.distance_outside(entered, self.inverse)

    @cached_property
    def _conversion(self) -> Conversion:
        """By map projection alone. A horizontal model has no say in the unit of Z."""
        given, start = self.given, self.start
        ratio = 1.0 if self.model.job == "horizontal" else given.height_unit / start.height_unit
        steps = simplified((*given.to_degrees, *start.steps))
        if given.kind == "geocentric" and steps:  # its steps give heights in metres
            return Conversion((*steps, f"proj=affine s33={ratio!r}"))
        return Conversion(steps, height_unit=ratio)
