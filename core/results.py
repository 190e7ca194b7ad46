"""What a fit found: the model, and the figures that prove it."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from . import model_file
from .baselines.parameters import Parameter
from .blunders import Suspect
from .metrics import Metrics
from .model import Model
from .numerics import Array
from .points import CommonPoints
from .settings import Space
from .storage import stored

if TYPE_CHECKING:
    from .estimation import Estimate


@stored("ranked")
@dataclass(frozen=True)
class Ranked:
    """A row of the ranking. RMSEs are in metres, NaN where there is none."""

    method: str
    fit: float = np.nan
    cross_validated: float = np.nan
    check: float = np.nan
    mean_cross_validated: float = np.nan
    left_out: str = ""  # why it was not ranked


@stored("part_fit")
@dataclass(frozen=True, eq=False)
class PartFit:
    """The figures of one part. Arrays have a row per common point, NaN where it has no value."""

    space: Space
    method: str
    trend: str
    reason: str  # why `auto` chose the method; empty where the user did
    axes: tuple[str, ...]  # E, N or H or E, N, U or X, Y, Z
    roles: tuple[str, ...]  # fit, held, check, off, blunder or missing
    residuals: Array  # (n, k) known - predicted, metres
    cross_validated: Array  # (n, k) for the fit points
    standardised: Array | None  # (n, k) for a baseline
    redundancy: Array | None
    fit_error: Metrics | None  # None where nothing is redundant
    cross_validated_error: Metrics | None
    check_error: Metrics | None
    error_with_blunders: Metrics | None  # cross-validated, plus the points left out
    parameters: tuple[Parameter, ...]  # of the trend
    sigma0: float  # of the trend: metres, or a ratio to the stated sigmas
    degrees_of_freedom: int
    suspects: tuple[Suspect, ...]
    details: Mapping[str, str | float]
    ranking: tuple[Ranked, ...]  # best first; one row where the method was fitted alone


@stored("results")
@dataclass(frozen=True, eq=False)
class Results:
    parts: tuple[PartFit, ...]
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Fit:
    model: Model
    parts: tuple[PartFit, ...]  # in the order of `model.parts`
    warnings: tuple[str, ...]
    # By space and method: all that was fitted, so that switching method is quick. Not saved.
    estimates: Mapping[Space, Mapping[str, Estimate]] = field(default_factory=dict, repr=False)

    @property
    def points(self) -> CommonPoints:
        return self.model.points

    @property
    def method(self) -> str:
        return self.model.method

    @property
    def blunders(self) -> list[str]:
        """The ids of the points left out, worst first."""
        return self._named(dropped=True)

    @property
    def suspects(self) -> list[str]:
        """The ids of the points that fail the blunder test and are still in the fit."""
        return self._named(dropped=False)

    @property
    def expected_error(self) -> float:
        """The cross-validated RMSE of all parts together, in metres; NaN where there is none."""
        errors = [part.cross_validated_error for part in self.parts]
        return float(np.linalg.norm([error.rmse if error else np.nan for error in errors]))

    @property
    def summary(self) -> str:
        from .verdict import summary

        return summary(self)

    def traces(self, space: Space | None = None) -> Mapping[str, Any]:
        """A network's curves, such as its loss. A fit that was loaded has none."""
        part = next(part for part in self.parts if space in (None, part.space))
        estimate = self.estimates.get(part.space, {}).get(part.method)
        return estimate.learned.traces if estimate and estimate.learned else {}

    def save(self, path: str | os.PathLike[str]) -> None:
        """A model file that also holds these figures."""
        model_file.save(path, self.model, Results(self.parts, self.warnings))

    def to_text(self) -> str:
        return model_file.to_text(self.model, Results(self.parts, self.warnings))

    @classmethod
    def from_text(cls, text: str, name: str = "The saved fit") -> Fit:
        return _restored(*model_file.from_text(text, name))

    def __repr__(self) -> str:
        return f"<Fit: {self.summary}>"

    def _named(self, dropped: bool) -> list[str]:
        suspects = (suspect for part in self.parts for suspect in part.suspects)
        return list(dict.fromkeys(s.id for s in suspects if s.dropped == dropped))


def load_fit(path: str | os.PathLike[str]) -> Fit:
    """A saved fit. A file that holds a model alone is fitted again from its points and settings."""
    return _restored(*model_file.load(path))


def _restored(model: Model, results: Results | None) -> Fit:
    if results is None:
        from .fitting import refit

        return refit(model)
    return Fit(model, results.parts, results.warnings)
