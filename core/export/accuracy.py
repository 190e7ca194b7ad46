"""How close an export must be to its model, and how close PROJ shows it to be."""

from __future__ import annotations

import numbers
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ..errors import OutputError, SettingError
from ..model import Model
from ..numerics import Array, lengths, rms
from ..parts import Part, flattened
from ..tables import Column, Table
from .formats import DEFAULT_TOLERANCE, LEAST_TOLERANCE, MOST_TOLERANCE

_WORST_OVER_RMS = 10
_BASELINE_AIM = 1e-5
_PROBES = 10_000
# A spacing is chosen on one set of places and proved on another.
BUILDING_SEED, _PROVING_SEED = 1, 2

# PROJ's answer for these coordinates, forward or, where the flag is set, backward.
Runner = Callable[[Array, bool], Array]


class ToleranceError(OutputError):
    """The format's size limit does not allow the tolerance."""


@dataclass(frozen=True)
class Goal:
    """Metres. An export aims at `rms` and `worst`; an RMS over `tolerance` is refused."""

    tolerance: float
    rms: float
    worst: float

    @classmethod
    def of(cls, model: Model, tolerance: float | None) -> Goal:
        if tolerance is None and all(part.correction is None for part in model.parts):
            return cls(DEFAULT_TOLERANCE, _BASELINE_AIM, _BASELINE_AIM)
        tolerance = DEFAULT_TOLERANCE if tolerance is None else tolerance
        if not (
            isinstance(tolerance, numbers.Real) and LEAST_TOLERANCE <= tolerance <= MOST_TOLERANCE
        ):
            raise SettingError(
                f"The tolerance is in metres, from {LEAST_TOLERANCE:.5f} to {MOST_TOLERANCE:g}, "
                f"not {tolerance!r}."
            )
        return cls(float(tolerance), float(tolerance), _WORST_OVER_RMS * float(tolerance))

    def required(self) -> Goal:
        return Goal(self.tolerance, self.tolerance, _WORST_OVER_RMS * self.tolerance)

    def for_a_baseline(self) -> Goal:
        return Goal(self.tolerance, _BASELINE_AIM, _BASELINE_AIM)

    def shared_by(self, count: int) -> Goal:
        """For each of this many parts, whose differences add in squares."""
        return Goal(*(value / count**0.5 for value in (self.tolerance, self.rms, self.worst)))


@dataclass(frozen=True)
class Figure:
    label: str
    count: int
    rms: float
    worst: float

    @classmethod
    def of(cls, label: str, differences: Array) -> Figure:
        return cls(label, len(differences), rms(differences), float(differences.max()))


@dataclass(frozen=True)
class Accuracy:
    """Metres between PROJ's answer and the model's."""

    area: Figure
    near_points: Figure
    inverse: Figure
    outside: Figure | None  # of those that the export reaches

    @property
    def rms(self) -> float:
        return self.area.rms

    @property
    def worst(self) -> float:
        return max(self.area.worst, self.near_points.worst, self.inverse.worst)

    def table(self) -> Table:
        figures = (self.area, self.near_points, self.inverse, self.outside)
        return Table(
            "Difference from the model, read back through PROJ",
            (
                Column("Where"),
                Column("Places", "", 0),
                Column("RMS", "mm", 3),
                Column("Worst", "mm", 3),
            ),
            [(f.label, f.count, 1000 * f.rms, 1000 * f.worst) for f in figures if f],
        )

    def check(self, goal: Goal) -> None:
        reached = max(self.area.rms, self.inverse.rms)
        if reached > goal.tolerance:
            raise ToleranceError(
                f"Within its size limit this export is {1000 * reached:.3g} mm RMS from the model, "
                f"and the tolerance is {1000 * goal.tolerance:g} mm. Allow "
                f"{1200 * reached:.2g} mm, or try another format."
            )

    def warnings(self, goal: Goal) -> list[str]:
        near = self.near_points
        if self.worst <= _WORST_OVER_RMS * goal.tolerance and near.rms <= goal.tolerance:
            return []
        return [
            "The model bends more sharply than this format can follow within its size limit: near "
            f"the common points it differs by {1000 * near.rms:.2g} mm RMS, and by "
            f"{1000 * self.worst:.1f} mm at worst."
        ]


def places(model: Model, part: Part, seed: int) -> tuple[Array, Array, Array]:
    """Source metres: all over the control area, at and near the points, and in the fade."""
    draws, area = np.random.RandomState(seed), part.area
    marks = model.frame.source.forward(model.points.source)
    marks[:, 2:] = np.nan_to_num(marks[:, 2:])
    marks = flattened(marks[np.isfinite(marks).all(axis=1)], part.footprint)
    marks = marks[area.distance(marks) == 0]
    nodes, beyond = area.nodes()

    def around(chosen: Array, count: int) -> Array:
        starts = nodes[chosen][draws.randint(chosen.sum(), size=count)]
        flat = starts + area.cell * draws.uniform(-0.5, 0.5, (count, 2))
        return np.column_stack([flat, marks[cKDTree(marks[:, :2]).query(flat)[1], 2:]])

    inside = around(beyond <= area.cell, _PROBES)
    fading = around((beyond > 0) & (beyond <= area.fade), _PROBES // 4)
    near = marks[draws.randint(len(marks), size=_PROBES // 2)]
    near[:, :2] += draws.normal(size=(len(near), 2)) * (
        area.spacing * 10 ** draws.uniform(-2, -0.5, (len(near), 1))
    )
    near = np.vstack([marks[draws.permutation(len(marks))[:_PROBES]], near])
    inside, near = (flat[area.distance(flat) == 0] for flat in (inside, near))
    return part.unflattened(inside), part.unflattened(near), part.unflattened(fading)


def measure(model: Model, run: Runner, width: int = 3) -> Accuracy:
    """`width` is 2 for an export that carries positions alone."""
    frame = model.frame
    groups = zip(*(places(model, part, _PROVING_SEED) for part in model.parts))

    def paired(metres: tuple[Array, ...]) -> tuple[Array, Array]:
        source = frame.source.inverse(np.vstack(metres))
        target = model.transform(source, strict=False)
        known = np.isfinite(target).all(axis=1)  # not beyond the geoid, say
        return source[known], target[known]

    def differences(source: Array, target: Array, backward: bool = False) -> Array:
        given, wanted = (target, source) if backward else (source, target)
        to_metres = (frame.source if backward else frame.target).forward
        with np.errstate(all="ignore"):
            return lengths((to_metres(run(given, backward)) - to_metres(wanted))[:, :width])

    inside, near, fading = map(paired, groups)
    figures = (
        Figure.of("Control area", differences(*inside)),
        Figure.of("At and near the common points", differences(*near)),
        Figure.of("Control area, inverse", differences(*inside, backward=True)),
    )
    if not all(np.isfinite(figure.worst) for figure in figures):
        raise OutputError(
            "PROJ can't apply this export everywhere in the control area. Try proj or tinshift."
        )
    outside = differences(*fading)
    outside = outside[np.isfinite(outside)]
    return Accuracy(
        *figures, Figure.of("Outside the control area", outside) if len(outside) else None
    )
