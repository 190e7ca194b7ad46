"""How methods and their settings are declared. Standard library only: read at start-up."""

from __future__ import annotations

import importlib
import math
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

from .errors import SettingError

Settings = Mapping[str, Any]

# What one part of a model predicts: east and north, a height, or Cartesian X, Y and Z.
Space = Literal["position", "height", "xyz"]
ALL_SPACES: tuple[Space, ...] = ("position", "height", "xyz")

MOST_POINTS = 100_000


@dataclass(frozen=True)
class Setting:
    """One thing that a user may set. A default of None means that DatumFit chooses."""

    id: str
    label: str
    help: str
    kind: Literal["flag", "integer", "number", "choice", "file"]
    default: Any = None
    minimum: float = -math.inf
    maximum: float = math.inf
    choices: Mapping[str, str] = field(default_factory=dict)  # id: label
    unit: str = ""

    def checked(self, value: Any) -> Any:
        """The value as a plain Python one; None gives the default."""
        if value is None:
            return self.default
        if self.kind == "file":
            return os.fspath(value) if isinstance(value, os.PathLike) else value
        if self.kind == "flag":
            if value in (True, False):
                return bool(value)
            wanted = "True or False"
        elif self.kind == "choice":
            if isinstance(value, str) and value in self.choices:
                return str(value)
            wanted = "one of " + ", ".join(self.choices)
        else:
            whole = self.kind == "integer"
            number = float(value) if isinstance(value, numbers.Real) else math.nan
            in_range = math.isfinite(number) and self.minimum <= number <= self.maximum
            if in_range and (number.is_integer() or not whole):
                return int(number) if whole else number
            wanted = f"a {'whole ' * whole}number from {self.minimum:.10g} to {self.maximum:.10g}"
        raise SettingError(f"The setting '{self.id}' must be {wanted}, not {value!r}.")


@dataclass(frozen=True)
class Method:
    """A catalogue entry. `code` is 'module:function' below `core`, imported on first use."""

    id: str
    label: str
    help: str
    family: Literal["auto", "baseline", "network", "interpolator"]
    code: str = ""
    settings: tuple[Setting, ...] = ()
    spaces: tuple[Space, ...] = ALL_SPACES
    least_points: int = 1
    most_points: int = MOST_POINTS
    # The ranking leaves the method out above this many points; with 0 it runs on request only.
    most_ranked_points: int = MOST_POINTS
    # Settings that hold the method to a fixed budget of work in the ranking.
    ranking_settings: Settings = field(default_factory=dict)
    # Cross-validation folds when the method is fitted alone.
    folds: int = 10

    @property
    def is_correction(self) -> bool:
        return self.family in ("network", "interpolator")

    def load(self) -> Any:
        module, function = self.code.split(":")
        return getattr(importlib.import_module(f".{module}", __package__), function)

    def own_settings(self, given: Settings) -> dict[str, Any]:
        """Each of this method's settings, checked, with defaults for those not given."""
        return {setting.id: setting.checked(given.get(setting.id)) for setting in self.settings}
