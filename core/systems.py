"""A CRS as plain data, and the PROJ steps that are written from it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from . import proj
from .errors import InputError
from .storage import stored

Steps = tuple[str, ...]

TO_RADIANS = "proj=unitconvert xy_in=deg xy_out=rad"
_ELLIPSOID_KEYS = ("a", "b", "rf", "f", "R", "ellps")
_STEP = re.compile(r"(inv )?proj=\w+( \w+(=[\w.,+-]+)?)*", re.ASCII)
_READS_A_FILE = re.compile(r"\b(\w*grid\w*|file|init|model|datum|step)\b")
_REMOTE_FILE = re.compile(r"(PARAMETERFILE\s*[\[(][^\])]*|(grids|file|model)\s*=\S*)://", re.I)


@stored("system")
@dataclass(frozen=True)
class System:
    """One side's coordinate system. The defaults are a local grid in metres."""

    wkt: str = ""
    name: str = "Local grid"
    code: str = ""  # such as EPSG:3067
    kind: Literal["projected", "geographic", "geocentric", "local"] = "local"
    steps: Steps = ()  # from Greenwich degrees on its own ellipsoid to its x, y
    semi_axes: tuple[float, float] = (0.0, 0.0)
    unit: float = 1.0  # metres, or radians, per unit of x and y
    height_unit: float = 1.0
    left_handed: bool = False

    def __post_init__(self) -> None:
        check_steps(self.steps)
        if _REMOTE_FILE.search(self.wkt):
            raise InputError(f"The CRS {self.name} refers to a file on the network.")

    @classmethod
    def of(cls, crs: Any, height_unit: float | None = None) -> System:
        """From anything that `pyproj.CRS` takes, or None."""
        if not isinstance(crs, System):
            crs = cls() if crs is None else cls(**proj.describe(crs))
        if height_unit is not None and not height_unit > 0:
            raise InputError(f"A height unit is its length in metres, not {height_unit}.")
        return replace(crs, height_unit=float(height_unit)) if height_unit else crs

    @property
    def label(self) -> str:
        return f"{self.name} ({self.code})" if self.code else self.name

    @property
    def is_known(self) -> bool:
        """Whether its coordinates can be placed on an ellipsoid."""
        return self.kind != "local"

    @property
    def ellipsoid(self) -> str:
        return "a={!r} b={!r}".format(*self.semi_axes)

    @property
    def to_degrees(self) -> Steps:
        return inverted(self.steps)

    @property
    def projection(self) -> dict[str, str]:
        """The projection's parameters without the ellipsoid; empty unless it is one plain step."""
        steps = [
            step for step in self.steps if "unitconvert" not in step and "axisswap" not in step
        ]
        if self.kind != "projected" or not steps:
            return {}
        values = {"lat_0": "0", "k": "1", "x_0": "0", "y_0": "0", **_parameters(steps[-1])}
        if values["proj"] == "utm":
            lon_0, south = 6 * int(values.pop("zone")) - 183, values.pop("south", None) is not None
            values.update(proj="tmerc", lon_0=str(lon_0), k="0.9996", x_0="500000")
            values["y_0"] = "10000000" if south else "0"
        return {key: value for key, value in values.items() if key not in _ELLIPSOID_KEYS}

    def steps_on(self, other: System) -> Steps:
        """This system's steps, on the other's ellipsoid."""

        def moved(step: str) -> str:
            kept = [word for word in step.split() if word.split("=")[0] not in _ELLIPSOID_KEYS]
            return step if kept == step.split() else " ".join([*kept, other.ellipsoid])

        return tuple(map(moved, self.steps))

    def shares_datum_with(self, other: System) -> bool:
        return bool(self.wkt and other.wkt) and proj.same_datum(self.wkt, other.wkt)


def _parameters(step: str) -> dict[str, str]:
    return dict(word.partition("=")[::2] for word in step.split())


def inverted(steps: Sequence[str]) -> Steps:
    return tuple(s[4:] if s.startswith("inv ") else f"inv {s}" for s in reversed(steps))


def simplified(steps: Sequence[str]) -> Steps:
    """Without the neighbours that undo each other."""
    kept: list[str] = []
    for step in steps:
        if kept and inverted([step])[0] == kept[-1]:
            kept.pop()
        else:
            kept.append(step)
    return tuple(kept)


def check_steps(steps: Sequence[str]) -> None:
    """Steps come from model files too, so they may compute but never name a file."""
    for step in steps:
        if not _STEP.fullmatch(step) or _READS_A_FILE.search(step):
            raise InputError(f"This is not a plain map projection: {step[:200]}")
